import numpy as np
import pytest
from PIL import Image

from klgui.core.errors import Cancelled, KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import run
from klgui.evaluation.splits import Plan
from klgui.evaluation.statistics import interval
from klgui.exploration.measures.sweeps import AXES, Gap, Point, Sweep, axes_for, sweep_finding, thinned_splits
from klgui.features.loading import open_data

SPLIT = "kfold:2"


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    rows = [f"s{n},c{n % 3},{v:.3f}" for n in range(36) for v in random.normal(n % 3 * 0.7, 1, 8)]
    (tmp_path / "table.csv").write_text("\n".join(["sample,label,value", *rows]))
    return open_data(DataSource(str(tmp_path / "table.csv")), Progress())


@pytest.fixture
def stripes(tmp_path):
    """Fine stripes against flat grey of the same mean, which no small copy can tell apart."""
    random = np.random.default_rng(0)
    for label, contrast in (("flat", 0), ("striped", 60)):
        (tmp_path / label).mkdir()
        for number in range(8):
            pixels = random.normal(128, 4, (40, 40)) + random.normal(0, 6) + contrast * (-1) ** np.arange(40)
            Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / label / f"{number}.png")
    return open_data(DataSource(str(tmp_path)), Progress())


def described(dataset, method, **settings):
    return RunDescription(dataset.source, dataset.labelling, method, settings, split=SPLIT)


def swept(key, dataset, *methods):
    return list(Sweep.of(AXES[key], dataset, [described(dataset, m) for m in methods]).points(Progress()))


@pytest.mark.parametrize(("key", "method"), [("bins", "js"), ("alpha", "bayes")])
def test_a_point_is_the_run_with_that_setting(table, key, method):
    points = swept(key, table, method)
    assert len({point.score for point in points}) > 1
    for point in points:
        result = run(described(table, method, **{key: point.value}), table, Progress())
        assert (point.score, point.low, point.high) == (result.balanced_accuracy, *interval(result))


def test_training_size_ends_at_the_plain_run(table):
    points = swept("training", table, "emd")
    assert [point.value for point in points] == [1, 2, 4, 6]
    assert points[-1].score == run(described(table, "emd"), table, Progress()).balanced_accuracy
    assert points[0].score < points[-1].score


def test_thinning_is_nested_and_leaves_the_test_samples(table):
    splits = Plan.parse(SPLIT).split(table, 0)
    small, large = (thinned_splits(splits, table.targets, most, 0) for most in (2, 4))
    for whole, few, more in zip(splits, small, large, strict=True):
        assert set(few.train) < set(more.train) < set(whole.train)
        assert np.bincount(table.targets[few.train]).tolist() == [2, 2, 2]
        assert np.array_equal(few.test, whole.test)


def test_resolution_reads_the_images_again(stripes):
    scores = {point.value: point.score for point in swept("size", stripes, "js")}
    assert list(scores) == [8, 16, 40]
    assert scores[40] == 1 and scores[8] < 0.85


def test_occlusion_is_that_of_a_run(stripes):
    last = swept("occlusion", stripes, "rbf-svm")[-1]
    assert (
        last.score == run(described(stripes, "rbf-svm", occlusion=0.6), stripes, Progress()).balanced_accuracy
    )


def test_an_unaffected_method_is_a_level_line_and_cannot_be_alone(table):
    level = [point for point in swept("alpha", table, "bayes", "js") if point.method == "js"]
    assert len(level) == 6 and len({point.score for point in level}) == 1 and level[0].constant
    with pytest.raises(KlguiError, match="Sequential Bayes"):
        swept("alpha", table, "js")
    assert [axis.key for axis in axes_for("table")] == ["training", "bins", "alpha"]
    with pytest.raises(KlguiError, match="is for images"):
        swept("size", table, "js")


def test_a_refused_point_does_not_stop_the_rest(table):
    found = list(Sweep(AXES["bins"], table, (described(table, "js"),), (1, 4)).points(Progress()))
    assert [type(each) for each in found] == [Gap, Point]
    assert "bins" in found[0].reason


def test_a_cancel_stops_it(table):
    progress = Progress()
    points = Sweep.of(AXES["bins"], table, [described(table, "js")]).points(progress)
    next(points)
    progress.cancel()
    with pytest.raises(Cancelled):
        next(points)


def test_the_finding_claims_no_more_than_the_intervals_allow():
    best = Point("js", 8, 0.8, 0.7, 0.9)
    assert "does not clearly matter" in sweep_finding(AXES["bins"], [Point("js", 2, 0.7, 0.6, 0.8), best])[0]
    finding, detail = sweep_finding(AXES["bins"], [Point("js", 2, 0.4, 0.3, 0.5), best])
    assert "80%" in finding and "8 bins" in finding and detail == "With 2 bins it scores 40%."
    chosen = sweep_finding(AXES["bins"], [best, Point("js", 16, 0.78, 0.68, 0.88, optimism=0.03)])
    assert "77%" in chosen[0] and "allows for choosing" in chosen[1]


def test_under_occlusion_the_finding_names_the_sturdiest_and_not_the_best_start():
    lines = {"rbf-svm": (0.99, 0.3), "chi2-svm": (0.8, 0.7)}
    points = [Point(name, place / 2, line[place], 0, 1) for place in (0, 1) for name, line in lines.items()]
    finding, detail = sweep_finding(AXES["occlusion"], points)
    assert finding.startswith("Chi-square SVM") and "70% with 50% hidden" in detail
