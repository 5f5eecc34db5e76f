"""A run's method fitted to a training part, with its alarm where a class is marked as normal."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.alarm import FALSE_ALARMS, Alarm, anomalies, limit_for
from klgui.classifiers.catalogue import learner_from
from klgui.classifiers.model import Branching, Model, Stage, branchings
from klgui.classifiers.one_class import SHARPNESS, NormalWindows, OneClassHead, OneClassLearner
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.errors import KlguiError
from klgui.core.parallel import single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.densities.encoder import Training
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import resolve
from klgui.features.pretrained.weights import PRETRAINED

_FOLDS = 3  # within the training part, for the threshold
_LEAST_GOOD = 3


def fit_model(
    method: ResolvedMethod,
    description: RunDescription,
    tree: ClassTree,
    training: Training,
    progress: Progress,
    locating: Dataset | None = None,
) -> Model:
    """Down `tree` if hierarchical. Targets and answers are places among the description's classes.

    With a normal class and the `locating` images that it trains on, it also learns where defects lie.
    """
    if not (good := description.normal):
        return _classifier(method, description, tree, training, progress)
    classes, share = tuple(description.tree.classes()), FALSE_ALARMS.read(description.settings)
    is_good = training.targets == (normal := classes.index(good.name))
    if is_good.sum() < _LEAST_GOOD:
        text = f"It takes at least {_LEAST_GOOD} training samples of '{good.name}' to learn what is good."
        raise KlguiError(text, "too_few_good")
    if description.is_one_class:
        windows = _windows(method, training.take(is_good), progress)
        stage = Stage(branchings(tree.active())[0], np.arange(2), OneClassHead())
        limit = limit_for(SHARPNESS * windows.held_out, np.zeros(0), share)
        return Model(classes, windows, (stage,), Alarm(normal, limit))
    fitting, placing, *judging = progress.parts(3, 3 * bool(locating), *[2] * _FOLDS)
    model, held_out = _classifier(method, description, tree, training, fitting), np.full(len(is_good), np.nan)
    folds = _folds(training)
    for fold, step in enumerate(judging):
        rest, held = training.take(folds != fold), np.flatnonzero(folds == fold)
        if len(held) and normal in rest.targets and (rest.targets != normal).any():
            fitting, testing = step.parts(3, 1)
            inner = _classifier(method, description, tree, rest, fitting)
            made = inner.predict(training.batch.take(held), testing, rest.batch)
            sums = np.bincount(made.owners, anomalies(made.scores, normal, 1e-300))
            held_out[held] = sums / np.bincount(made.owners)
    own, others = (held_out[part & ~np.isnan(held_out)] for part in (is_good, ~is_good))
    alarm = Alarm(normal, limit_for(own, others, share) if len(own) else 0.0)
    if locating:
        network = {PRETRAINED.key: source} if (source := PRETRAINED.read(description.settings)) else {}
        plain = resolve(OneClassLearner.name, locating, network)
        alarm = replace(alarm, windows=_windows(plain, training.take(is_good), placing))
    return replace(model, alarm=alarm)


def _windows(method: ResolvedMethod, good: Training, progress: Progress) -> NormalWindows:
    with single_threaded_blas():
        return OneClassLearner(method).fit_transform(good, progress)[0]


def _folds(training: Training) -> np.ndarray:
    """Whole units, dealt out class by class."""
    units = np.arange(len(training.targets)) if training.groups is None else training.groups
    _, first, owner = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(training.targets[first], kind="stable"))[owner] % _FOLDS


def _classifier(
    method: ResolvedMethod,
    description: RunDescription,
    tree: ClassTree,
    training: Training,
    progress: Progress,
) -> Model:
    classes, tree = description.tree.classes(), tree.active()
    if not description.hierarchical:  # in the data's own class order, so that no tree changes the score
        leaves = tree.leaves()
        tree = ClassTree(children=tuple(leaves[place] for place in tree.own_order()))
    place_of = {name: place for place, name in enumerate(tree.classes())}
    places = np.array([place_of[name] for name in classes])
    in_order = dataclasses.replace(training, targets=places[training.targets])
    model = Model.fit(learner_from(method), tree, in_order, progress)

    def in_class_order(fork: Branching) -> Branching:
        return replace(fork, choice_of=tuple(np.array(fork.choice_of)[places].tolist()))

    stages = tuple(replace(stage, branching=in_class_order(stage.branching)) for stage in model.stages)
    return replace(model, classes=tuple(classes), stages=stages)
