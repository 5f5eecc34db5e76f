"""The window's experiment as it would run on the open data."""

from weakref import WeakKeyDictionary

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.evaluation.description import DEFAULT_SPLIT
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.methods import METHODS
from klgui.evaluation.splits import Plan, default_plan
from klgui.ui.context.settings import decoded

# Finding one looks for copies and deals out the groups, which is too slow to repeat at every click.
_DEFAULT_SPLITS: WeakKeyDictionary[Dataset, dict[int, str]] = WeakKeyDictionary()


def default_split(dataset: Dataset, seed: int, progress: Progress | None = None) -> str:
    """Until `knows_default_split`, it belongs in a job."""
    known = _DEFAULT_SPLITS.setdefault(dataset, {})
    if seed not in known:
        try:
            known[seed] = str(default_plan(dataset, seed, progress))
        except KlguiError:  # the samples cannot be read, which a run will say
            return DEFAULT_SPLIT
    return known[seed]


def knows_default_split(dataset: Dataset) -> bool:
    return bool(_DEFAULT_SPLITS.get(dataset))


def resolved(experiment: Experiment | None, dataset: Dataset, progress: Progress | None = None) -> Experiment:
    """With its split filled in, and flat where the classes form no tree."""
    experiment = experiment or Experiment()
    split = experiment.split or default_split(dataset, experiment.seed, progress)
    return replace(experiment, split=split, mode=experiment.mode if dataset.tree.has_stages() else "flat")


def following_data(experiment: Experiment, dataset: Dataset) -> Experiment:
    """A split that is the default counts as not chosen, so that it follows the classes and groups."""
    is_default = experiment.split and experiment.split == default_split(dataset, experiment.seed)
    return replace(experiment, split=None) if is_default else experiment


def read_experiment(stored: object) -> Experiment | None:
    """From a project. Methods and splits that this version does not know are left out."""
    if stored is None:
        return None
    experiment = decoded(stored, Experiment, Experiment())
    try:
        split = experiment.split and str(Plan.parse(experiment.split))
    except KlguiError:
        split = None
    return replace(experiment, split=split, methods=[name for name in experiment.methods if name in METHODS])
