"""A run under way, as the Results page shows it."""

import threading

import pytest

from klgui.core.errors import KlguiError
from klgui.core.parallel import set_jobs
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.results import PartialRun
from klgui.evaluation.run import Trial
from klgui.ui.services import runner


@pytest.fixture
def gate(monkeypatch):
    """A run waits after each partial result until the gate is released."""
    gate, original = threading.Semaphore(0), Trial.steps
    gate.error = None

    def steps(trial, progress):
        for step in original(trial, progress):
            yield step
            while isinstance(step, PartialRun) and not gate.acquire(timeout=0.01):
                progress.check()
            if gate.error:
                raise gate.error

    monkeypatch.setattr(Trial, "steps", steps)
    monkeypatch.setattr(runner, "_WORTH_WATCHING", 0)
    set_jobs(1)
    yield gate
    set_jobs(None)


@pytest.fixture
def start(window, drop, track_file, click, settle, gate, qtbot):
    def start(*methods):
        drop(track_file)
        window.state.set_experiment(Experiment(list(methods), split="kfold:3"))
        click(window.top_bar.steps["classify"])
        settle(window.jobs)
        click(window.page("classify").run_button)
        qtbot.waitUntil(lambda: window.navigator.step == "results")
        return window.page("results")

    return start


def counts(page):
    return page.partial.view.content[0].confusion.counts


def test_the_matrix_fills_in_and_is_marked_until_the_run_ends(window, start, gate, qtbot, settle):
    page = start("js")
    assert page.partial.isVisible() and counts(page).sum() == 8
    assert page.partial.heading.finding.text() == "Partial result: 1 of 3 splits"
    assert window.state.runs == () and page.export_actions() == [] and not page.finished_button.isVisible()
    gate.release()
    qtbot.waitUntil(lambda: counts(page).sum() == 16)
    earlier = counts(page)
    gate.release()
    settle(window.jobs)
    assert page.matrices.isVisible() and not page.partial.isVisible() and not page.watch_button.isVisible()
    assert page.matrix.confusion.counts.sum() == 24 and (page.matrix.confusion.counts >= earlier).all()


@pytest.mark.parametrize("end", ["cancel", "error"])
def test_a_run_that_stops_leaves_no_partial_matrix(window, start, gate, click, settle, end):
    page = start("js")
    if end == "cancel":
        click(window.status_bar.cancel_button)
    else:
        gate.error = KlguiError("It broke.", "unsuited_data")
        gate.release()
    settle(window.jobs)
    assert not page.partial.isVisible() and window.state.runs == ()
    assert page.heading.finding.text() == "No results yet" and page.start_button.isVisible()


def test_a_later_run_does_not_push_a_finished_one_aside(window, start, gate, qtbot, click, settle):
    page = start("js", "emd")
    gate.release(2)
    qtbot.waitUntil(lambda: page.matrices.isVisible() and page.watch_button.isVisible())
    click(page.watch_button)
    assert "earth mover" in page.partial.heading.subline.text() and page.export_actions() == []
    click(page.finished_button)
    assert page.matrices.isVisible() and page.export_actions()
    gate.release(2)
    settle(window.jobs)
    assert len(window.state.runs) == 2 and not page.watch_button.isVisible()
