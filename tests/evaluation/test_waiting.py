"""What a run gives before it ends, and what its trial may and may not change."""

from dataclasses import replace

import numpy as np
import pytest

from klgui.core import memory
from klgui.core.parallel import set_jobs
from klgui.core.progress import Progress
from klgui.evaluation import planning
from klgui.evaluation.planning import estimate_seconds
from klgui.evaluation.run import Trial
from tests.synthetic import blobs, described, evaluated, stripes


@pytest.mark.parametrize(("jobs", "finished"), [(1, [1, 2, 3, 4]), (2, [1, 3])])
def test_partial_results_are_the_first_splits_of_the_whole(jobs, finished):
    dataset = blobs(10)
    set_jobs(jobs)
    try:
        *partial, whole = Trial.of(described(dataset, "js", split="kfold:5"), dataset, Progress()).steps(
            Progress()
        )
    finally:
        set_jobs(None)
    assert [(len(run.so_far.splits), run.splits) for run in partial] == [(done, 5) for done in finished]
    for run, done in zip(partial, finished, strict=True):
        first = whole.decisions.split < done
        assert np.array_equal(run.so_far.decisions.sample, whole.decisions.sample[first])
        assert np.array_equal(run.so_far.decisions.predicted, whole.decisions.predicted[first])


@pytest.mark.parametrize("kind", ["images", "table"])
def test_a_trial_changes_no_result(tmp_path, monkeypatch, kind):
    dataset, found = stripes(tmp_path, 8, 16) if kind == "images" else blobs(10), []
    for tried in (False, True):
        monkeypatch.setenv("KLGUI_CACHE", str(tmp_path / f"cache{tried}"))
        memory.forget()
        estimate_seconds(described(dataset, "auto"), dataset, Progress(), tried)
        found.append(evaluated(dataset, "auto").decisions.confidence)
    assert np.array_equal(*found)


def test_the_estimate_follows_what_the_trial_measured(monkeypatch):
    """Each of five splits reads all 50 samples, at a second a sample."""
    dataset, real = blobs(10), planning.measured_rates
    monkeypatch.setattr(
        planning, "measured_rates", lambda *given: tuple(replace(rates, each=1.0) for rates in real(*given))
    )
    seconds = estimate_seconds(described(dataset, "js", split="kfold:5"), dataset, Progress())
    assert seconds == pytest.approx(250, rel=0.05)
