import pytest

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import run
from klgui.features.loading import open_data
from klgui.ui.context.state import FinishedRun


@pytest.fixture(scope="session")
def runs_on():
    def runs_on(location, *methods, split="holdout:0.3x2"):
        """A method that ends in + runs hierarchically."""
        dataset = open_data(DataSource(str(location)), Progress())
        plans = (
            RunDescription(dataset.source, dataset.labelling, m.rstrip("+"), {}, "+" in m, split)
            for m in methods
        )
        return [FinishedRun(run(plan, dataset, Progress()), dataset) for plan in plans]

    return runs_on


@pytest.fixture(scope="session")
def pair_runs(runs_on):
    return runs_on("demo:pairs", "js+", "kl")


@pytest.fixture
def show_runs(window, settle):
    def show_runs(runs):
        window.state.set_dataset(runs[0].dataset)
        window.state.set_runs(runs)
        window.navigator.go("results")
        settle(window.jobs)
        return window.page("results")

    return show_runs


@pytest.fixture
def click_cell(click, settle):
    def click_cell(page, row, column):
        view = page.matrices.first
        click(view.viewport(), view.box_of((row, column)).center().toPoint())
        settle(page.jobs)

    return click_cell
