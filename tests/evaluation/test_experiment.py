import dataclasses
import html

import msgspec
import numpy as np
import pytest
from msgspec import structs

from klgui.core.diagnostics import ChooseColumn, UseSplit
from klgui.core.progress import Progress
from klgui.data.labelling import Labelling
from klgui.evaluation.experiment import Experiment, FailedRun, run_all
from klgui.evaluation.splits import default_plan
from klgui.evaluation.statistics import paired_test
from klgui.exploration.explanations.leaderboard import headline, leaderboard, score_text
from klgui.storage.report.page import report_html
from klgui.storage.report.prose import methods_paragraph
from tests.synthetic import blobs, table

CLOSE = {"a": (0, 0), "b": (0.2, 0), "c": (0, 0.2), "d": (0.2, 0.2)}


def subjects(count=12, each=4, seed=0):
    """Only the subject shows in the values, and it says nothing of its class."""
    random = np.random.default_rng(seed)
    bags = [
        random.normal(centre, 0.1, (20, 2)) for centre in random.normal(size=(count, 2)) for _ in range(each)
    ]
    numbers = np.arange(count).repeat(each)
    return table(bags, ["ab"[n % 2] for n in numbers], [f"g{n}" for n in numbers])


def with_fields(dataset, **columns):
    samples = tuple(
        structs.replace(s, fields={**s.fields, **{k: str(v[place]) for k, v in columns.items()}})
        for place, s in enumerate(dataset.samples)
    )
    return dataclasses.replace(dataset, samples=samples)


def finished(dataset, *methods, **choices):
    return list(run_all(Experiment(list(methods), **choices).runs(dataset), dataset, Progress()))


def codes(diagnostics):
    return [found.code for found in diagnostics]


def test_the_default_plan_follows_the_data():
    def parted(dataset, parts):
        samples = (structs.replace(s, part=parts[n % len(parts)]) for n, s in enumerate(dataset.samples))
        return dataclasses.replace(dataset, samples=tuple(samples))

    assert str(default_plan(blobs(8))) == "kfold:5"
    assert str(default_plan(blobs(3))) == "kfold:3"
    assert str(default_plan(subjects())) == "grouped:5"
    assert str(default_plan(subjects(4))) == "grouped:4"
    assert str(default_plan(subjects(3, 6))) == "blocks:5"  # a class lies in one group
    assert str(default_plan(parted(blobs(8), ["train", "test"]))) == "given"
    assert str(default_plan(parted(subjects(), ["train"] * 8 + ["test"] * 8))) == "given"
    assert str(default_plan(parted(subjects(), ["train", "test"]))) == "grouped:5"


def test_a_plan_that_splits_groups_says_so_and_is_never_the_best():
    dataset = subjects(20)
    (sound,), (leaking,) = finished(dataset, "emd-svm"), finished(dataset, "emd-svm", split="kfold:4")
    assert leaking.result.balanced_accuracy > 0.85 > sound.result.balanced_accuracy
    (said,) = leaking.result.diagnostics
    assert (said.code, type(said.fix), said.fix.split) == ("shared_groups", UseSplit, "grouped:5")
    assert sound.result.diagnostics == ()
    board = leaderboard([leaking, sound], dataset.labelling, Experiment(split="kfold:4").plan(dataset))
    assert [row.result for row in board] == [sound.result, leaking.result] and board[1].flag
    page = report_html([sound, leaking], Progress())
    assert score_text(sound.result.balanced_accuracy) in headline(board)[0] and headline(board)[
        0
    ] in html.unescape(page)
    assert "lie on both sides" in page and "lie on both sides" not in page.partition("<h2>Methods")[2]
    assert "lie on both sides" in methods_paragraph(leaking)
    assert "may be too high" in headline(leaderboard([leaking], dataset.labelling, {}))[0]


def test_too_few_groups_run_with_a_warning():
    (run,) = finished(subjects(3, 6), "js")
    assert codes(run.result.diagnostics) == ["blocks", "confounded"]
    assert (
        "may reflect 'group' and not the class" in headline(leaderboard([run], run.dataset.labelling, {}))[0]
    )


def test_the_best_of_equal_methods_is_not_called_best_and_its_score_allows_for_the_choice():
    dataset = blobs(30, {"a": (0, 0), "b": (0, 0)})
    board = leaderboard(finished(dataset, "kl", "js", "emd", "knn", "gauss-svm"), dataset.labelling, {})
    assert board[0].verdict == "highest" and board[0].fair_score < board[0].result.balanced_accuracy
    assert headline(board)[0].startswith(
        f"No method is clearly best; expect {score_text(board[0].fair_score)}"
    )


def test_only_runs_with_the_same_tests_are_ranked_together():
    dataset = blobs(20, CLOSE)
    (one,), (other,) = finished(dataset, "gauss-svm"), finished(dataset, "js", split="views:1")
    for earlier, latest in ((one, other), (other, one)):
        board = leaderboard([earlier, latest], dataset.labelling, {})
        assert board[0].result is latest.result and board[1].verdict == "not comparable"
        assert " reaches " in headline(board)[0] and not board[0].optimism


def test_a_failed_method_does_not_stop_the_others():
    failed, run = finished(blobs(), "linear-svm", "js")
    assert isinstance(failed, FailedRun) and failed.diagnostic.code == "unsuited_method"
    assert run.result.balanced_accuracy == 1


def test_the_report_says_that_a_learned_tree_was_derived_in_training():
    dataset = blobs()
    groups = tuple(msgspec.structs.replace(node, learned=True) for node in dataset.tree.children)
    flat, staged = finished(dataset.with_tree(type(dataset.tree)(children=groups)), "js", mode="both")
    assert (codes(flat.result.diagnostics), codes(staged.result.diagnostics)) == ([], ["derived_tree"])
    assert "All that the method learned" in report_html([flat], Progress())
    page = report_html([staged], Progress())
    assert "derived anew" in page and "All that the method learned" in page


@pytest.mark.parametrize("method", ["kl", "knn", "emd-svm", "auto"])
@pytest.mark.parametrize("split", ["holdout:0.5x2", "kfold:3", "grouped:3"])
def test_a_tree_changes_no_flat_score(method, split):
    plain = blobs(12, CLOSE)
    groups = [f"g{place // 2}" for place in range(48)] if split.startswith("grouped") else None
    dataset = table([s.content.values for s in plain.samples], [s.label for s in plain.samples], groups)
    arranged = dataset.with_tree(dataset.tree.with_parents([("x", ["d", "b"]), ("y", ["c", "a"])]))
    first, second = (finished(data, method, split=split)[0].result for data in (dataset, arranged))
    assert second.classes == ("d", "b", "c", "a") and first.balanced_accuracy < 1
    order = [second.classes.index(name) for name in first.classes]
    assert second.confusion.counts[np.ix_(order, order)].tolist() == first.confusion.counts.tolist()
    assert paired_test(first, second).p_value == 1


def test_renaming_outdates_no_run_and_other_edits_do():
    dataset = with_fields(blobs(), day=[place % 2 for place in range(40)])
    (run,), chosen = finished(dataset, "js", mode="hierarchical"), dataset.labelling
    renamed = chosen.with_tree(dataset.tree.renamed("a/x", "first").renamed("b", "others"))
    assert run.outdated(renamed, {}) is None
    shown = run.renamed(renamed).result
    assert (shown.classes[0], shown.branchings[0].choices) == ("first", ("a", "others"))
    assert shown.confusion.counts.tolist() == run.result.confusion.counts.tolist()
    edits = {
        "other_classes": chosen.with_tree(dataset.tree.switched("a/x", False)),
        "other_class_field": chosen.with_class("day"),
        "other_groups": chosen.with_group("day"),
        "other_samples": chosen.with_filter("day", ("0",)),
    }
    assert [run.outdated(edit, {}).code for edit in edits.values()] == list(edits)
    assert run.outdated(chosen, Experiment(seed=1).plan(dataset)).code == "older_settings"


def test_a_field_that_gives_the_class_away_is_named():
    dataset, place = subjects(20), np.arange(80)
    random = np.random.default_rng(0)
    dataset = with_fields(
        dataset,
        camera=place // 4 % 2,
        day=place // 4 % 4,
        operator=random.integers(3, size=20).repeat(4),
        shot=place % 4,
        tag=place // 4,  # only numbers the groups
        weight=random.normal(size=80),
    )
    camera, day = dataset.diagnostics
    assert codes([camera, day]) == ["confounded"] * 2 and "'camera'" in camera.text and camera.fix is None
    assert (type(day.fix), day.fix.choices) == (ChooseColumn, ("day",))
    assert finished(dataset, "js")[0].result.diagnostics == (camera, day)
    ungrouped = dataset.with_labelling(Labelling("label"))
    assert any(found.fix and found.fix.choices == ("group",) for found in ungrouped.diagnostics)


def test_a_field_that_gives_one_class_away_is_named():
    dataset = blobs(12)
    site = ["own" if sample.label == "b/v" else "shared" for sample in dataset.samples]
    (said,) = with_fields(dataset, site=site).diagnostics
    assert "gives the class b/v away" in said.text


def test_fields_unrelated_to_the_class_seldom_warn():
    dataset, random = blobs(20, {"a": (0, 0), "b": (1, 1)}), np.random.default_rng(0)
    columns = {f"f{n}": random.integers(2 + n % 20, size=40) for n in range(200)}
    assert len(with_fields(dataset, **columns).diagnostics) <= 2
