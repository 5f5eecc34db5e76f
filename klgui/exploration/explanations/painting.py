"""Painting over an image, before models that see it as a bag, as votes and as a whole."""

from dataclasses import dataclass

import numpy as np

from klgui.classifiers.model import Model
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.densities.encoder import Training
from klgui.densities.typical_windows import TypicalWindows
from klgui.evaluation.methods import method_named
from klgui.exploration.explanations.case import ExplanationInput
from klgui.features.batch import Batch, evenly

MOST_TRAINING = 400  # whole images are large, and a wait would spoil the game
_VOTES, _WHOLE = "As a bag of voting windows", "As a whole image"
_METHODS = {_VOTES: "kl-vote", _WHOLE: "rbf-svm"}


@dataclass(frozen=True, eq=False)
class Viewer:
    title: str
    note: str
    model: Model | None


def viewers(case: ExplanationInput, progress: Progress) -> list[Viewer]:
    """The case's own model, and of voting windows and the whole image whichever it is not."""
    encoders = case.encoders
    title = "With its views fused" if len(encoders) > 1 else "As a bag" if encoders[0].uses_bag else _WHOLE
    own = Viewer(_VOTES if isinstance(encoders[0], TypicalWindows) else title, "This classifier.", case.model)
    others = [title for title in _METHODS if title != own.title]
    steps = progress.parts(*[1] * len(others))
    return [own, *(_trained(case, title, step) for title, step in zip(others, steps, strict=True))]


def _trained(case: ExplanationInput, title: str, progress: Progress) -> Viewer:
    """On the case's training images, or on some of them."""
    if case.training_part is None or case.training is None:
        return Viewer(title, "Another classifier would need the training images.", None)
    method = method_named(_METHODS[title])
    batch, targets = case.training_part.batch, case.training_part.targets
    members = [np.flatnonzero(targets == target) for target in np.unique(targets)]
    each = len(batch) if len(batch) <= MOST_TRAINING else max(MOST_TRAINING // len(members), 2)
    places = np.concatenate([rows[evenly(len(rows), each)] for rows in members])
    some = Batch.of([batch.contents[index] for index in batch.indices[places]], remember=False)
    tree, training = case.training.tree.active().flattened(), Training(some, targets[places], 0)
    try:
        model = Model.fit(method.learner(case.training, {}), tree, training, progress)
    except KlguiError as error:
        return Viewer(title, error.diagnostic.text, None)
    whole = len(case.batch or batch)  # the training part may hold only landmarks
    count = "the same" if len(some) == whole else f"{len(some):,} of the {whole:,}"
    return Viewer(title, f"{method.title}, trained on {count} training images.", model)


def answer(model: Model, picture: Picture, progress: Progress) -> tuple[int, np.ndarray]:
    """The class, and every class's score."""
    made = model.predict(Batch.of([picture], remember=False), progress)
    return int(made.labels[0]), made.scores[0]


def patched(shape: tuple[int, ...], centre: tuple[float, float], share: float) -> np.ndarray:
    """A mask with a rectangle that covers `share` of the image, as near `centre` as fits."""
    mask, whole = np.zeros(shape, bool), np.array(shape)
    sides = np.rint(whole * np.sqrt(share)).astype(int)
    top, left = np.clip(np.rint(np.subtract(centre, sides / 2)), 0, whole - sides).astype(int)
    mask[top : top + sides[0], left : left + sides[1]] = True
    return mask


def stroked(
    mask: np.ndarray, start: tuple[float, float], end: tuple[float, float], radius: float
) -> np.ndarray:
    """The mask with a round brush drawn along a line. Points are (row, column), in its own pixels."""
    offsets = np.moveaxis(np.indices(mask.shape), 0, -1) + 0.5 - start
    step = np.subtract(end, start)
    along = (offsets @ step / max(step @ step, 1e-12)).clip(0, 1)
    return mask | (np.linalg.norm(offsets - along[..., None] * step, axis=-1) <= max(radius, 0.71))
