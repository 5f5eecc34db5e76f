"""The Classify page's work, as it runs off the window's thread."""

from collections.abc import Iterator, Sequence

from klgui.core.errors import Cancelled
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.evaluation import planning
from klgui.evaluation.methods import METHODS
from klgui.evaluation.run import Trial
from klgui.features.loading import open_data
from klgui.ui.context.choices import Request
from klgui.ui.context.state import FinishedRun
from klgui.ui.log import explain


def estimate(requests: Sequence[Request], dataset: Dataset, progress: Progress) -> float:
    """Seconds for all. Raises the first error that would stop one of them."""
    return sum(planning.estimate_seconds(each.description, dataset) for each in progress.each(requests))


def run_all(requests: Sequence[Request], dataset: Dataset, progress: Progress) -> Iterator[FinishedRun | str]:
    """Each run as it ends, or a message where one fails: that does not stop the others."""
    weights = [estimate([request], dataset, progress.silent()) for request in requests]
    for request, part in zip(requests, progress.parts(*weights), strict=True):
        try:
            opening, running = part.parts(1 if request.description.test else 0, 10)
            trial = Trial.of(request.description, dataset, opening)
            tested = trial.tested if request.description.test else None
            yield FinishedRun(trial.run(running), dataset, tested, request.plan)
        except Cancelled:
            raise
        except Exception as error:
            yield f"{METHODS[request.description.method].title} did not finish. {explain(error)}"


def run_preset(name: str, dataset: Dataset, progress: Progress) -> Iterator[FinishedRun | str]:
    """A paper also says how data is read, so its runs get a copy of their own."""
    opening, running = progress.parts(1, 9)
    copy = open_data(planning.preset_source(dataset.source, name), opening).with_tree(dataset.tree)
    yield from run_all(preset_requests(name, copy), copy, running)


def preset_requests(name: str, dataset: Dataset) -> list[Request]:
    return [Request(run) for run in planning.preset_runs(dataset, name)]
