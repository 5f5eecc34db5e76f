"""A model fitted to all of a data set, with everything needed to treat new data in the same way."""

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from klgui.classifiers.model import Model
from klgui.core.cache import digest
from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset, Dimension, Kind
from klgui.data.pieces.stretches import mean_bout
from klgui.data.plan import ImportPlan
from klgui.densities.encoder import Training
from klgui.evaluation import planning
from klgui.evaluation.description import RunDescription
from klgui.evaluation.fitting import fit_model
from klgui.evaluation.methods import method_named, resolve
from klgui.evaluation.splits import Plan, Split, class_members
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.models.unknown import NoveltyDetector, UnknownDetector


class ModelBundle(Struct, frozen=True, eq=False):
    title: str
    description: RunDescription  # its split and test data play no part
    data_name: str
    data_digest: str
    kind: Kind
    plan: ImportPlan  # as far as it holds for new data
    dimensions: tuple[Dimension, ...]
    counts: dict[str, int]  # of training samples, by class
    model: Model
    novelty: NoveltyDetector = field(name="familiar")
    unknown: UnknownDetector
    fingerprints: np.ndarray | None  # of the training samples' contents; without them, their profiles tell
    model_labels: int  # how many of the training labels an earlier model made
    # Where it was trained on windows:
    mean_bout: float  # seconds that a class lasted
    diagnostics: tuple[Diagnostic, ...] = ()  # to be told with every prediction

    @property
    def sentence(self) -> str:
        samples, classes = sum(self.counts.values()), counted(len(self.counts), "class", "classes")
        title = f"{self.title} (hierarchical)" if self.description.hierarchical else self.title
        made = f" An earlier model made {self.model_labels:,} of their labels." if self.model_labels else ""
        if (landmarks := self.model.transformer.landmarks) is not None:
            made += f" It compares new samples with {len(landmarks):,} landmarks among them."
        return f"{title}, trained on {counted(samples, 'sample')} in {classes} from {self.data_name}.{made}"

    def __post_init__(self) -> None:
        classes, stages = self.model.classes, self.model.stages
        if not (
            list(classes) == self.description.tree.classes()
            and stages
            and all(len(stage.branching.choice_of) == len(classes) for stage in stages)
        ):
            raise ValueError("its classes do not fit its stages")


def fingerprints(batch: Batch) -> np.ndarray:
    """A number for each sample's content, from which nothing of that can be read."""
    return np.array([int(digest(batch.contents[index].digest)[:15], 16) for index in batch.indices], np.int64)


def train(description: RunDescription, dataset: Dataset, progress: Progress) -> ModelBundle:
    """Fit to every sample of the classes in use. `dataset` is the description's source, opened."""
    dataset = dataset.with_labelling(description.labelling)
    description = replace(description, labelling=dataset.labelling)
    if description.is_one_class:
        dataset = dataset.with_tree(description.tree)
    members = class_members(dataset, 2)[: 1 if description.is_one_class else None]
    used = np.sort(np.concatenate(members))
    title = method_named(description.method).caption(dataset, description.settings)
    planning.cost(description, dataset, [Split(used, used[:1])], progress).require_memory(title)
    batch = Batch.of_dataset(dataset).limited_to(used)
    fitting, profiling, judging = progress.part(0, 1, f"Training {title}").parts(8, 2, 1)
    method = resolve(description.method, dataset, description.settings)
    units = Plan("given").units(dataset)
    training = Training.of(dataset, batch, description.seed, units)
    images = dataset if dataset.kind == "images" else None
    model = fit_model(method, description, description.tree, training, fitting, images)
    if (landmarks := model.transformer.landmarks) is not None:
        # `unknown` judges by both the divergences and the profiles of the same samples.
        training = Training.of(dataset, batch.take(landmarks), description.seed, units)
    novelty = NoveltyDetector.fit(dataset, description.settings, training, profiling)
    return ModelBundle(
        title=title,
        description=description,
        data_name=dataset.name,
        data_digest=dataset.digest,
        kind=dataset.kind,
        plan=dataset.plan.for_new_data(),
        dimensions=Extractor.of(dataset, {}).dimensions,
        counts={name: len(rows) for name, rows in zip(dataset.classes, members, strict=False)},
        model=model,
        novelty=novelty,
        unknown=UnknownDetector.fit(model, novelty, training, judging),
        fingerprints=np.unique(fingerprints(batch)),
        model_labels=int((dataset.truth[used] < 0).sum()),
        mean_bout=mean_bout(dataset),
    )
