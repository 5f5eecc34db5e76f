"""A class marked as normal, and learning from it alone."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.stats import norm
from sklearn.metrics import precision_recall_curve, roc_auc_score

from klgui.classifiers.alarm import limit_for
from klgui.core.progress import Progress
from klgui.data.demos.parts import plate
from klgui.evaluation.detection import Detection
from klgui.evaluation.run import Trial
from klgui.exploration.explanations.case import Refit
from klgui.exploration.explanations.why import explain
from tests.synthetic import described, evaluated, table, timed


def write_plates(folder, counts, seed=0, masks=False):
    """The centre of each one's defect, by name."""
    random, centres = np.random.default_rng(seed), {}
    for kind, count in counts.items():
        (folder / kind).mkdir(parents=True)
        for number in range(count):
            name = f"{kind}/p{seed}x{number}.jpg"
            pixels, centres[name] = plate(kind, random)
            pixels = np.hstack([pixels, pixels[:, ::-1][:, :8]])  # so that x cannot pass for y
            Image.fromarray(pixels).save(folder / name, quality=98)
            if masks:
                near = np.hypot(*(np.indices(pixels.shape)[::-1].T - centres[name]).T) < 8
                Image.fromarray(255 * (near & (kind != "good")).astype(np.uint8)).save(
                    folder / f"{name[:-3]}png"
                )
    return centres


def detection(anomaly, is_bad, units=None):
    units = np.arange(len(anomaly)) if units is None else units
    return Detection("good", "bad", anomaly, is_bad, np.ones(len(anomaly)), units, 1.0, None)


def test_the_curves_agree_with_scikit_learn_also_with_ties():
    is_bad = np.arange(300) < 60
    anomaly = np.random.default_rng(0).normal(is_bad * 1.0).round(1)
    found = detection(anomaly, is_bad)
    assert found.auc == pytest.approx(roc_auc_score(is_bad, anomaly))
    precision, recall, _ = precision_recall_curve(is_bad, anomaly)
    thresholds, false, caught, own = found.curve
    np.testing.assert_allclose([own[1:], caught[1:]], [precision[-2::-1], recall[-2::-1]])
    np.testing.assert_allclose([found.at(limit) for limit in thresholds], np.column_stack([caught, false]))


@pytest.mark.parametrize(("size", "gap", "shared"), [(1, 1.0, 0), (1, 2.5, 0), (5, 1.0, 0.8)])
def test_the_interval_of_the_auc_holds_the_truth(size, gap, shared):
    random, units = np.random.default_rng(0), np.arange(100 * size) // size
    is_bad, hits = units < 30, []
    for _ in range(300):
        noise = shared * random.normal(size=100)[units] + (1 - shared**2) ** 0.5 * random.normal(
            size=len(units)
        )
        low, high = detection(gap * is_bad + noise, is_bad, units).interval
        hits.append(low <= norm.cdf(gap / 2**0.5) <= high)
    assert 0.92 <= np.mean(hits) <= 0.99


def test_the_threshold_gives_its_false_alarms_and_no_needless_ones():
    random = np.random.default_rng(0)
    limits = [limit_for(random.normal(size=60), np.zeros(0), 0.05) for _ in range(400)]
    assert norm.sf(limits).mean() == pytest.approx(0.05, abs=0.006)
    assert 5 < limit_for(random.normal(size=60), np.array([10.0, 12.0]), 0.05) < 6.5


@pytest.mark.parametrize("method", ["one-class", "js", "auto"])
def test_new_good_samples_raise_about_the_share_of_alarms_asked_for(method):
    random = np.random.default_rng(0)
    bags = random.normal(np.repeat([0, 0.25, -0.25], [400, 60, 60])[:, None, None], 1, (520, 20, 2))
    dataset = table(bags, ["fine"] * 400 + ["high"] * 60 + ["low"] * 60)
    result = evaluated(dataset, method, "kfold:2", normal="FINE", false_alarms=0.2)
    caught, false_alarms = Detection.of(result).at()
    assert false_alarms == pytest.approx(0.2, abs=0.06) and caught > false_alarms + 0.05
    assert 1 - result.confusion.recall[result.classes.index("fine")] == pytest.approx(false_alarms)


def test_one_class_learns_nothing_from_bad_or_from_test_samples():
    bags = np.random.default_rng(0).normal(size=(40, 10, 2))
    limits = []
    for shift in (0, 5):
        dataset = table(bags + shift * (np.arange(40) >= 15)[:, None, None], "a" * 30 + "b" * 10)
        trial = Trial.of(described(dataset, "one-class", normal="a"), dataset, Progress())
        split = replace(trial.splits[0], train=np.r_[:15, 30:35])
        limits.append(replace(trial, splits=[split]).fit(0, Progress()).alarm.limit)
    assert limits[0] == limits[1]


def test_a_short_fault_in_a_recording_is_found_and_placed():
    bags = np.sin(np.arange(160) / 4)[:, None] + np.random.default_rng(0).normal(0, 0.1, (50, 160, 1))
    bags[40:, 124:132] += np.tile([[0.5], [-0.5]], (4, 1))
    dataset = timed(bags, ["good"] * 40 + ["rattle"] * 10)
    result = evaluated(dataset, "one-class", "kfold:2", normal="good")
    assert result.classes == ("good", "not good") and Detection.of(result).auc > 0.97
    decision = int(np.flatnonzero(result.decisions.truth * result.decisions.predicted)[0])
    refit = Refit.of(result, int(result.decisions.split[decision]), dataset, Progress())
    *_, found = explain(refit.case(decision), Progress())
    assert "late in the series" in found.sentence() and not found.trace.departs


@pytest.mark.parametrize("method", ["one-class", "js"])
def test_masks_score_the_peak(tmp_path, call, method):
    write_plates(tmp_path, {"good": 24, "pit": 12}, masks=True)
    (run,) = call("run", tmp_path, "--method", method, "--normal", "good", "--split", "kfold:2")["runs"]
    assert run["detection"]["peak_on_defect"] >= 0.9


def test_good_images_alone_train_and_unseen_defects_test(tmp_path, call):
    write_plates(tmp_path / "train", {"good": 30})
    write_plates(tmp_path / "test", {"good": 12, "pit": 6, "scratch": 6}, 1)
    second = call("run", tmp_path / "train", "--method", "one-class", "--test", tmp_path / "test")["runs"][0]
    given = call("run", tmp_path, "--method", "one-class", "--normal", "good")["runs"][0]
    assert second["detection"] == given["detection"] and second["detection"]["auc"] > 0.95
    assert not second["warnings"] and not given["warnings"]
    assert given["split"] == "given" and np.sum(given["confusion"], 1).tolist() == [12, 12]
    alone = call("run", tmp_path / "train", "--method", "one-class", "--split", "kfold:2")["runs"][0]
    assert alone["detection"]["auc"] is None and alone["detection"]["false_alarms"] < 0.25
    assert "normal=good" in call("run", tmp_path / "test", "--method", "one-class", status=2)


@pytest.mark.parametrize("method", ["one-class", "auto"])
def test_a_model_keeps_its_threshold_and_points_at_the_defect(tmp_path, call, method):
    write_plates(tmp_path / "old", {"good": 30} | ({"pit": 16} if method == "auto" else {}))
    centres = write_plates(tmp_path / "new", {"good": 8, "pit": 8}, 1)
    model = tmp_path / "m.klmodel"
    call("train", tmp_path / "old", "--method", method, "--normal", "good", "--output", model)
    found = call("predict", model, tmp_path / "new")["predictions"]
    is_bad, anomaly = [r["sample"].startswith("pit") for r in found], [r["anomaly"] for r in found]
    assert roc_auc_score(is_bad, anomaly) > 0.9
    assert [r["label"] != "good" for r in found] == [value > 0 for value in anomaly]
    gaps = [np.hypot(*(r["peak"] - centres[r["sample"]])) for r in found if r["sample"].startswith("pit")]
    assert max(gaps) < 6
