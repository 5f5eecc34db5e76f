from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.spatial.distance import jensenshannon

from klgui.classifiers.declaration import shapley
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension, Observations
from klgui.evaluation.methods import methods_for
from klgui.exploration.explanations.case import Refit, trace_prediction
from klgui.exploration.explanations.painting import answer, stroked, viewers
from klgui.exploration.explanations.replay import replay
from klgui.exploration.explanations.saliency import DecodedPicture, MaskedPicture
from klgui.exploration.explanations.swaps import matched
from klgui.exploration.explanations.why import explain
from tests.synthetic import blobs


def explained(case):
    return list(explain(case, Progress()))[-1]


def surest(result, right=True):
    made = result.decisions
    return int(np.argmax(made.confidence * ((made.truth == made.predicted) == right) * (made.split == 0)))


@pytest.fixture
def case_of(evaluate):
    def case_of(dataset, method, hierarchical=False, right=True, **settings):
        result = evaluate(dataset, method, hierarchical, "holdout:0.5x1", **settings)
        return Refit.of(result, 0, dataset, Progress()).case(surest(result, right))

    return case_of


@pytest.mark.parametrize("hierarchical", [False, True])
@pytest.mark.parametrize("method", [method.name for method in methods_for("tracks")])
def test_every_method_repeats_its_decisions_and_credits_speed(tracks, evaluate, method, hierarchical):
    result = evaluate(tracks, method, hierarchical, "holdout:0.5x1")
    refit, made = Refit.of(result, 0, tracks, Progress()), result.decisions
    for decision in range(0, len(made.sample), 5):
        trace = trace_prediction(refit.case(decision), Progress())
        assert trace.predicted == made.predicted[decision]
        assert trace.scores[trace.predicted] == pytest.approx(made.confidence[decision], abs=1e-3)
    found = explained(refit.case(surest(result), 0))
    assert "speed" in found.shares.titles[found.shares.values.argmax()].lower()
    assert found.shares.note.startswith("Exact" if found.shares.exact else "Approximate")
    assert set(found.nearest.samples) <= set(refit.trial.splits[0].train)
    assert all(profile.classes.sum(1) == pytest.approx(1) for profile in found.profiles)
    assert replay(found, Progress()).posteriors.sum(1) == pytest.approx(1)


@pytest.mark.parametrize("method", [method.name for method in methods_for("images")])
def test_every_method_finds_the_square_in_the_image(images, case_of, method):
    found = explained(case_of(images, method))
    pulls = found.pulls.values
    quarters = pulls.reshape(2, len(pulls) // 2, 2, -1).mean((1, 3))
    assert quarters.argmax() == 0 and quarters[0, 0] > 0
    assert found.nearest is not None and found.profiles


@pytest.mark.parametrize("method", ["emd", "bayes", "emd-svm", "knn", "auto"])
def test_a_tree_that_reorders_the_classes_changes_no_flat_explanation(tracks, case_of, method):
    flat = tracks.tree.flattened()
    turned = tracks.with_tree(structs.replace(flat, children=(*flat.children[1:], flat.children[0])))
    assert turned.classes != tracks.classes
    first, second = (explained(case_of(data, method)) for data in (tracks.with_tree(flat), turned))
    assert first.sentence() == second.sentence()
    np.testing.assert_allclose(first.shares.values, second.shares.values)
    np.testing.assert_array_equal(first.nearest.samples, second.nearest.samples)
    np.testing.assert_allclose(first.profiles[0].classes, second.profiles[0].classes)
    played = [replay(found, Progress()) for found in (first, second)]
    beliefs = [dict(zip(each.classes, each.posteriors[-1], strict=True)) for each in played]
    assert beliefs[0] == pytest.approx(beliefs[1])


def test_exact_shares_add_up_to_the_log_odds(tracks, case_of):
    found = explained(case_of(tracks, "emd", right=False))
    trace = found.trace
    assert trace.pair.rival == trace.case.truth
    odds = trace.scores[trace.predicted] / trace.scores[trace.case.truth]
    assert found.shares.exact and found.shares.values.sum() == pytest.approx(np.log(odds))


def test_shapley_values_of_a_linear_rule_are_its_terms():
    random = np.random.default_rng(0)
    terms, weights = random.random((5, 9)), random.normal(size=9)
    values = shapley(terms, np.arange(9), lambda stack: stack.sum(1) @ weights)
    assert values == pytest.approx((terms - terms.mean(1, keepdims=True)) @ weights)


def test_matching_takes_the_distribution_and_keeps_the_ranks():
    result = matched(np.array([5.0, np.nan, 1.0, 3.0]), np.array([30.0, 10.0, np.nan, 20.0]))
    np.testing.assert_array_equal(result, [30, np.nan, 10, 20])


def test_neighbours_are_the_nearest_by_scipy(tracks, case_of):
    case = case_of(tracks, "js-svm")
    encoder, train = case.encoders[0], case.batch.indices
    own = encoder.encode_content(case.sample.content)

    def divergence(index):
        other = encoder.encode_content(tracks.samples[index].content)
        return sum(jensenshannon(own[part], other[part], 2) ** 2 for part in encoder.parts)

    assert explained(case).nearest.samples[:3].tolist() == sorted(train, key=divergence)[:3]


def test_a_hierarchical_mistake_is_explained_where_it_was_made(tracks, evaluate):
    result = evaluate(tracks, "js", True, "holdout:0.3x1")
    refit, made, stages = Refit.of(result, 0, tracks, Progress()), result.decisions, set()
    for decision in np.flatnonzero(made.truth != made.predicted):
        trace = trace_prediction(refit.case(decision), Progress())
        true, said = result.classes[made.truth[decision]], result.classes[made.predicted[decision]]
        groups = said.split("/")[0], true.split("/")[0]
        assert trace.pair.names == (groups if groups[0] != groups[1] else (said, true))
        stages.add(trace.step.stage > 0)
    assert stages == {False, True}


@pytest.mark.parametrize(("method", "has_shares"), [("js", True), ("emd-svm", True), ("kl-svm", False)])
def test_without_training_samples_or_a_true_class(tracks, case_of, method, has_shares):
    found = explained(replace(case_of(tracks, method), training=None, batch=None, truth=None))
    assert found.sentence().startswith("Classified as")
    assert bool(found.shares.titles) == has_shares and found.nearest is None
    assert (found.profiles[0].classes is not None) == (method == "js")
    assert replay(found, Progress()).classes == ()


@pytest.mark.parametrize("method", ["js-svm", "gauss-svm"])
def test_one_telling_column_among_many(tracks, case_of, method):
    random, samples = np.random.default_rng(0), []
    for sample in tracks.samples:
        values = random.normal(size=(150, 70))
        values[:, 66] += 3 * sample.label.startswith("slow")
        samples.append(structs.replace(sample, content=Observations(values)))
    columns = tuple(Dimension(f"c{place}") for place in range(70))
    case = case_of(
        replace(tracks.with_plan(measured=columns), kind="table", samples=tuple(samples)), method, True
    )
    assert explained(replace(case, stage=0)).shares.titles[0] == "c66"


def test_changed_data_or_another_answer_is_reported(tracks, evaluate):
    result = evaluate(tracks, "js")
    with pytest.raises(KlguiError, match="has changed"):
        Refit.of(result, 0, replace(tracks, samples=tracks.samples[1:]), Progress())
    case = Refit.of(result, 0, tracks, Progress()).case(0)
    assert "otherwise" not in explained(case).sentence()
    assert "otherwise" in explained(replace(case, recorded=(case.recorded + 1) % 4)).sentence()


@pytest.mark.parametrize("settings", [{}, {"scoring": "event"}, {"ranges": "acceleration:0:0.5"}])
def test_replay_follows_bayes_rule_and_fills_the_histograms(tracks, case_of, settings):
    found = explained(case_of(tracks, "bayes", **settings))
    shown, case = replay(found, Progress()), found.trace.case
    bag, kept = case.encoders[0].extractor.bag_and_rows(case.sample.content)
    steps = np.zeros((30, 4))
    steps[kept] = case.model.stages[0].head.log_likelihood[case.encoders[0].cells(bag)].sum(0)
    belief = np.exp(steps.cumsum(0) - steps.cumsum(0).max(1, keepdims=True))
    assert shown.posteriors == pytest.approx(belief / belief.sum(1, keepdims=True), abs=1e-9)
    tempered = np.exp(steps.cumsum(0) / kept.sum())
    assert shown.smoothed == pytest.approx(tempered / tempered.sum(1, keepdims=True), abs=1e-9)
    assert f"1/{kept.sum()} of an observation" in shown.smoothing
    early, late = shown.profiles_at(9, 1)[0].own, shown.profiles_at(29, 1)[0].own
    assert early.sum() < 0.6 and (early <= late + 1e-12).all()
    assert late == pytest.approx(shown.profiles[0].own)


@pytest.mark.parametrize("method", ["js", "rbf-svm"])
def test_painting_out_the_square_leaves_all_viewers_less_sure(images, case_of, method):
    case = case_of(images, method)
    picture, mask = DecodedPicture(case.sample.content), stroked(np.zeros((32, 32), bool), (8, 4), (8, 12), 8)
    assert mask[2:14, 2:14].all() and not mask[17:].any()
    found = viewers(case, Progress())
    titles = {viewer.title for viewer in found}
    assert len(titles) == len(found) and titles - {"As a bag"} == {
        "As a bag of voting windows",
        "As a whole image",
    }
    for viewer in found:
        label, scores = answer(viewer.model, picture, Progress())
        assert label == case.truth
        assert answer(viewer.model, MaskedPicture(picture, mask, 120.0), Progress())[1][label] < scores[label]


@pytest.mark.parametrize("method", ["auto", "js", "bayes", "emd-svm", "gauss-svm"])
def test_two_columns_with_one_caption_each_get_their_own_explanation(case_of, method):
    twins = tuple(Dimension(f"Intensity ({colour})", colour, "Intensity") for colour in ("red", "green"))
    dataset = blobs(10, {"dim": (0, 0), "bright": (0, 3)}).with_plan(measured=twins)
    found = explained(case_of(dataset, method))
    assert found.shares.parts == twins[::-1] and found.shares.values[0] > 3 * abs(found.shares.values[1])
    assert tuple(profile.dimension for profile in found.ranked_profiles) == twins[::-1]
    if method == "auto":
        assert list(found.trace.head.shares)[:2] == ["Intensity", "Intensity (2)"]
