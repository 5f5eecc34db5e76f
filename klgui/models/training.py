"""A model fitted to all of a data set, with everything needed to treat new data in the same way."""

import numpy as np
from msgspec import Struct, field

from klgui.classifiers.model import Model
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset, Dimension, Kind
from klgui.evaluation import planning
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named
from klgui.evaluation.run import fit_model
from klgui.evaluation.splits import Split, class_members
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.models.novelty import NoveltyDetector


class ModelBundle(Struct, frozen=True, eq=False):
    title: str
    description: RunDescription  # its split and test data play no part
    data_name: str
    data_digest: str
    kind: Kind
    resolved_settings: dict[str, Value] = field(name="settled")
    roles: dict[str, str]
    dimensions: tuple[Dimension, ...]
    counts: dict[str, int]  # of training samples, by class
    model: Model
    novelty: NoveltyDetector = field(name="familiar")

    @property
    def sentence(self) -> str:
        samples, classes = sum(self.counts.values()), counted(len(self.counts), "class", "classes")
        title = self.title + " (hierarchical)" * self.description.hierarchical
        return f"{title}, trained on {counted(samples, 'sample')} in {classes} from {self.data_name}."

    def __post_init__(self) -> None:
        classes, stages = self.model.classes, self.model.stages
        if not (
            list(classes) == self.description.tree.classes()
            and stages
            and all(len(stage.branching.choice_of) == len(classes) for stage in stages)
        ):
            raise ValueError("its classes do not fit its stages")


def train(description: RunDescription, dataset: Dataset, progress: Progress) -> ModelBundle:
    """Fit to every sample of the classes in use. `dataset` is the description's source, opened."""
    dataset = dataset.with_labelling(description.labelling)
    members = class_members(dataset)
    used = np.flatnonzero(dataset.targets >= 0)
    title = method_named(description.method).caption(dataset, description.settings)
    planning.cost(description, dataset, [Split(used, used)]).require_memory(title)
    batch = Batch.of_dataset(dataset).limited_to(used)
    fitting, profiling = progress.part(0, 1, f"Training {title}").parts(4, 1)
    return ModelBundle(
        title,
        description,
        dataset.name,
        dataset.digest,
        dataset.kind,
        dict(dataset.resolved_settings),
        dict(dataset.roles),
        Extractor.of(dataset, {}).dimensions,
        {name: len(rows) for name, rows in zip(dataset.classes, members, strict=True)},
        fit_model(description, dataset, batch, fitting),
        NoveltyDetector.fit(dataset, description.settings, batch, profiling),
    )
