"""From a run or a model file to the window that labels new data."""

from functools import partial
from pathlib import Path

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.finished import FinishedRun
from klgui.models.training import ModelBundle, train
from klgui.storage.model_file import load_model
from klgui.ui.predict.labeller import Labeller
from klgui.ui.preferences import remember
from klgui.ui.window import Window


def use_run(window: Window, run: FinishedRun, threshold: float) -> None:
    """Labels under the `threshold` of confidence are marked as not sure."""
    work = partial(train, run.result.description, run.dataset)
    window.jobs.start(
        "model",
        work,
        partial(_show, window, run.dataset, threshold=threshold),
        message="Training on all the data",
    )


def open_model(window: Window, path: Path) -> None:
    at_hand = window.state.dataset

    def read(progress: Progress) -> tuple[Dataset | None, ModelBundle]:
        trained = load_model(path)
        return at_hand if at_hand and at_hand.digest == trained.data_digest else None, trained

    def opened(found: tuple[Dataset | None, ModelBundle]) -> None:
        remember(DataSource(str(path)))
        _show(window, *found)

    window.jobs.start("model", read, opened, message=f"Opening {path.name}", lasting=True)


def _show(window: Window, training: Dataset | None, trained: ModelBundle, threshold: float = 0.0) -> None:
    Labeller(trained, training, window.jobs, window, threshold).show()
