"""From a run or a model file to the window that labels new data."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.data.images.settings import EVEN_OUT
from klgui.evaluation.finished import FinishedRun
from klgui.features.loading import open_data
from klgui.models.prediction import Predictions
from klgui.models.training import ModelBundle, train
from klgui.storage.model_file import load_model, training_data
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import download_remedy
from klgui.ui.context.preferences import remember
from klgui.ui.tools.predict.window import PredictionWindow
from klgui.ui.widgets.dialogs import InputFiles


def use_run(context: AppContext, run: FinishedRun, threshold: float) -> None:
    """Labels under the `threshold` of confidence are marked as not sure."""
    work = partial(train, run.result.description, run.dataset)
    show = partial(_show, context, run.dataset, threshold=threshold)
    failed = partial(_failed, context, partial(use_run, context, run, threshold))
    context.jobs.start("model", work, show, message="Training on all the data", on_error=failed)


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


def _failed(context: AppContext, retry: Callable[[], object], fault: Diagnostic) -> None:
    if fault.code == "needs_download":
        context.notifier.show(fault.text, "info", download_remedy(context, retry))
    else:
        context.notifier.show(fault.text)


def _show(
    context: AppContext, training: Dataset | None, trained: ModelBundle, threshold: float = 0.0
) -> PredictionWindow:
    window = PredictionWindow(trained, training, context.jobs, context.dialog_parent, threshold)
    if training:
        window.adding.connect(partial(_add, context, window, training))
        window.evening_out.connect(partial(_even_out, context, window, training, trained))
    window.show()
    return window


def _add(
    context: AppContext,
    window: PredictionWindow,
    training: Dataset,
    paths: Sequence[str],
    given: DataSource,
    found: Predictions,
) -> None:
    study = context.state.dataset
    if study is None or study.source.location != training.source.location:
        return window.banner.say(f"The study of {training.name} is no longer open.")
    labels, guessed = found.for_study()
    context.commands.add_data(paths, labels, given, guessed)
    context.dialog_parent.raise_()


def _even_out(
    context: AppContext,
    window: PredictionWindow,
    training: Dataset,
    trained: ModelBundle,
    how: str,
    paths: Sequence[str],
    given: DataSource,
) -> None:
    """A new model, in a window of its own, labels the same files. The study stays as it is."""
    source = replace(training.source, settings={**training.source.settings, EVEN_OUT.key: how})

    def work(progress: Progress) -> tuple[Dataset, ModelBundle]:
        reading, fitting = progress.parts(1, 4)
        evened = open_data(source, reading, False).with_labelling(trained.description.labelling)
        return evened, train(replace(trained.description, source=source), evened, fitting)

    def done(found: tuple[Dataset, ModelBundle]) -> None:
        _show(context, *found, threshold).open_paths(paths, given)

    threshold = window.listing.threshold.value()
    context.jobs.start("model", work, done, message=f"Training with the {how} evened out")
