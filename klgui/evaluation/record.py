"""A run as the plain values of the command line's JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

from klgui.evaluation.detection import Detection
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import VIEWS, Confusion, RunResult, grade_scores
from klgui.evaluation.statistics import interval, paired_test
from klgui.features.order import HEADING_KEPT


def run_record(run: FinishedRun, field: str = "") -> dict[str, Any]:
    """`by` is for each value of `field`, or else for each group."""
    result = run.result
    description, confusion = result.description, result.confusion
    record = {
        "method": description.method,
        "parameters": result.parameters,
        "hierarchical": description.hierarchical,
        "split": None if description.test else description.split,
        "seed": description.seed,
        "accuracy": result.accuracy,
        "balanced_accuracy": result.balanced_accuracy,
        "interval": interval(result),
        "by": [asdict(score) for score in run.scores_by(field)],
        **_matrix(confusion),
        "tuned": [
            [{**chosen, VIEWS: _by_key(chosen[VIEWS])} if VIEWS in chosen else chosen for chosen in split]
            for split in result.tuned
        ],
        "warnings": result.warnings,
        "diagnostics": [found.record() for found in result.diagnostics],
        "seconds": result.seconds,
    }
    if description.hierarchical:
        record["stages"] = [_stage(result, place) for place in range(len(result.branchings))]
    if detection := Detection.of(result):
        record["detection"] = detection.record()
    if views := result.view_shares():
        record["views"] = _by_key(views)
    if graded := grade_scores(result):
        record["ordered"] = asdict(graded)
    return record


def _by_key(shares: Mapping[str, float]) -> dict[str, float]:
    """A view's key is its title. One has a key of its own, after the name that settings know it by."""
    return {
        "Straightness" if title == HEADING_KEPT.title else title: share for title, share in shares.items()
    }


def comparison_records(results: Sequence[RunResult]) -> list[dict[str, Any]]:
    """Every two runs, by method and by place. `p` is None where they were not tested on the same samples."""
    return [
        {
            "a": a.description.method,
            "b": b.description.method,
            "runs": [first, second],
            "difference": a.balanced_accuracy - b.balanced_accuracy,
            "p": (test := paired_test(a, b)) and test.p_value,
            "test": test and test.name,
            "too_few_groups": test and test.too_few,
        }
        for (first, a), (second, b) in combinations(enumerate(results), 2)
    ]


def _matrix(confusion: Confusion) -> dict[str, Any]:
    return {
        "classes": confusion.columns,
        "confusion": confusion.counts.tolist(),
        "recall": confusion.recall.tolist(),
        "precision": confusion.precision.tolist(),
    }


def _stage(result: RunResult, place: int) -> dict[str, Any]:
    detail = result.stage_in_detail(place)
    return {
        "node": result.branchings[place].node,
        **_matrix(result.stage(place)),
        "detail": {"rows": detail.rows, "confusion": detail.counts.tolist()},
    }
