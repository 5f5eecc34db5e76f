"""From a run or a model file to the window that labels new data."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.finished import FinishedRun
from klgui.models.training import ModelBundle, train
from klgui.storage.model_file import load_model, training_data
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.network import download_remedy
from klgui.ui.context.preferences import remember
from klgui.ui.jobs import Failure
from klgui.ui.tools.predict.window import PredictionWindow
from klgui.ui.widgets.input_files import InputFiles


def use_run(context: AppContext, run: FinishedRun, threshold: float) -> None:
    """Labels under the `threshold` of confidence are marked as not sure."""
    work = partial(train, run.result.description, run.dataset)
    context.jobs.start(
        "model",
        work,
        partial(_show, context, run.dataset, threshold=threshold),
        message="Training on all the data",
        on_error=partial(_failed, context, partial(use_run, context, run, threshold)),
    )


def open_model(context: AppContext, path: Path, data: Sequence[str] = ()) -> None:
    at_hand = context.state.dataset if context.state.has_data else None

    def read(progress: Progress) -> tuple[Dataset | None, ModelBundle]:
        trained = load_model(path)
        return at_hand and training_data(trained, at_hand), trained

    def opened(found: tuple[Dataset | None, ModelBundle]) -> None:
        remember(DataSource(str(path)))
        InputFiles(window := _show(context, *found), lambda: [path])
        if data:
            window.open_paths(data)

    failed = partial(_failed, context, partial(open_model, context, path, data))
    context.jobs.start("model", read, opened, message=f"Opening {path.name}", on_error=failed, lasting=True)


def _failed(context: AppContext, retry: Callable[[], object], failure: Failure) -> None:
    if failure.diagnostic.code == "needs_download":
        context.notifier.show(failure.message, "info", download_remedy(context, retry))
    else:
        context.notifier.show(failure.message)


def _show(
    context: AppContext, training: Dataset | None, trained: ModelBundle, threshold: float = 0.0
) -> PredictionWindow:
    window = PredictionWindow(trained, training, context.jobs, context.dialog_parent, threshold)
    window.show()
    return window
