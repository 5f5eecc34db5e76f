"""Painting over an image, before a model that sees a bag and one that sees the whole."""

from dataclasses import dataclass

import numpy as np

from klgui.classifiers.model import Model
from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.densities.encoder import Training
from klgui.evaluation.methods import method_named
from klgui.exploration.explanations.case import ExplanationInput
from klgui.features.batch import Batch, evenly

MOST_TRAINING = 400  # whole images are large, and a wait would spoil the game
BAG_METHOD, WHOLE_METHOD = "kl-svm", "rbf-svm"


@dataclass(frozen=True, eq=False)
class Viewer:
    title: str
    note: str
    model: Model | None


def viewers(case: ExplanationInput, progress: Progress) -> tuple[Viewer, Viewer]:
    """The case's own model, and one of the other kind trained on the same images or on some of them."""
    whole = [not encoder.uses_bag for encoder in case.encoders]
    bag_title, whole_title = "As a bag", "As a whole image"
    own_title = whole_title if all(whole) else "With its views fused" if len(whole) > 1 else bag_title
    own = Viewer(own_title, "This classifier.", case.model)
    title, method = (
        (bag_title, method_named(BAG_METHOD)) if all(whole) else (whole_title, method_named(WHOLE_METHOD))
    )
    if case.training_part is None or case.training is None:
        return own, Viewer(title, "A second classifier would need the training images.", None)
    batch, targets = case.training_part.batch, case.training_part.targets
    members = [np.flatnonzero(targets == target) for target in np.unique(targets)]
    each = len(batch) if len(batch) <= MOST_TRAINING else max(MOST_TRAINING // len(members), 2)
    places = np.concatenate([rows[evenly(len(rows), each)] for rows in members])
    some = Batch.of([batch.contents[index] for index in batch.indices[places]], remember=False)
    tree = case.training.tree.active().flattened()
    model = Model.fit(method.learner(case.training, {}), tree, Training(some, targets[places], 0), progress)
    count = "the same" if len(some) == len(batch) else f"{len(some):,} of the {len(batch):,}"
    return own, Viewer(title, f"{method.title}, for comparison, trained on {count} training images.", model)


def answer(model: Model, picture: Picture, progress: Progress) -> tuple[int, np.ndarray]:
    """The class, and every class's score."""
    made = model.predict(Batch.of([picture], remember=False), progress)
    return int(made.labels[0]), made.scores[0]


def stroked(
    mask: np.ndarray, start: tuple[float, float], end: tuple[float, float], radius: float
) -> np.ndarray:
    """The mask with a round brush drawn along a line. Points are (row, column), in its own pixels."""
    offsets = np.moveaxis(np.indices(mask.shape), 0, -1) + 0.5 - start
    step = np.subtract(end, start)
    along = (offsets @ step / max(step @ step, 1e-12)).clip(0, 1)
    return mask | (np.linalg.norm(offsets - along[..., None] * step, axis=-1) <= max(radius, 0.71))
