"""The model file: the table of all that it may hold, and the check that its arrays fit each other."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from klgui.classifiers.alarm import Alarm
from klgui.classifiers.bayes import BayesHead, EventTransformer
from klgui.classifiers.calibration import Calibration
from klgui.classifiers.fusion import FusedMachine, FusedTransformer
from klgui.classifiers.known_classes import KnownClasses
from klgui.classifiers.least_squares import LeastSquaresMachine
from klgui.classifiers.likelihood import BagTransformer, LikelihoodHead
from klgui.classifiers.model import Model, Stage
from klgui.classifiers.nearest_class import DensityTransformer, NearestClassHead
from klgui.classifiers.one_class import Bank, NormalWindows, OneClassHead
from klgui.classifiers.pairwise import DivergenceTransformer, NeighboursHead
from klgui.classifiers.svm import KernelMachine
from klgui.classifiers.vote import VoteHead
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.embedding import Embeddings
from klgui.densities.encoder import Encoder
from klgui.densities.fisher import FisherVectors, TopVectors
from klgui.densities.histogram import Histograms
from klgui.densities.holistic import WholeImages
from klgui.densities.local_windows import LocalWindows
from klgui.densities.mixture import Mixtures
from klgui.densities.parametric import Gaussians, Products
from klgui.densities.ranks import SHARES, Means, Ranks
from klgui.densities.scaling import Scaling
from klgui.densities.series import SeriesNumbers, SeriesRanks
from klgui.densities.typical_windows import TypicalWindows
from klgui.features.extractor import FEATURES
from klgui.measures.catalogue import measures_for
from klgui.measures.comparison import Comparison
from klgui.models.training import ModelBundle
from klgui.models.unknown import QUANTILES, NoveltyDetector, UnknownDetector
from klgui.storage import codec, container
from klgui.storage.migrations import with_data
from klgui.storage.records import COMMON

RECORDS: codec.Table = {
    **COMMON,
    "trained": ModelBundle,
    "familiar": NoveltyDetector,
    "unknown": UnknownDetector,
    "known-classes": KnownClasses,
    "model": Model,
    "stage": Stage,
    "alarm": Alarm,
    "bank": Bank,
    "scaling": Scaling,
    "comparison": Comparison,
    "least-squares-machine": LeastSquaresMachine,
    "calibration": Calibration,
    # Encoders
    "histograms": Histograms,
    "gaussians": Gaussians,
    "products": Products,
    "mixtures": Mixtures,
    "fisher-vectors": FisherVectors,
    "top-vectors": TopVectors,
    "whole-images": WholeImages,
    "typical-windows": TypicalWindows,
    "embeddings": Embeddings,
    "series-numbers": SeriesNumbers,
    "series-ranks": SeriesRanks,
    "means": Means,
    "ranks": Ranks,
    "local-windows": LocalWindows,
    # Transformers
    "density-reader": DensityTransformer,
    "divergence-reader": DivergenceTransformer,
    "event-reader": EventTransformer,
    "bag-reader": BagTransformer,
    "fused-reader": FusedTransformer,
    "normal-windows": NormalWindows,
    # Decision heads
    "one-class": OneClassHead,
    "nearest-class": NearestClassHead,
    "neighbours": NeighboursHead,
    "kernel-machine": KernelMachine,
    "sequential-bayes": BayesHead,
    "most-likely": LikelihoodHead,
    "vote-head": VoteHead,
    "fused-machine": FusedMachine,
}
# A part's name, and whether it fits. A check may rely on those before it.
Checks = Iterator[tuple[str, bool]]


def save_model(trained: ModelBundle, path: Path, progress: Progress) -> None:
    container.write(path, "model", codec.encode(trained, RECORDS), {}, progress)


def load_model(path: Path) -> ModelBundle:
    trained = codec.load(path, "model", ModelBundle, RECORDS)
    if part := misfit(trained):
        raise container.damaged(path, "model", f"its parts do not fit: {part}")
    windows = trained.model.windows
    for encoder in (*trained.model.transformer.encoders, windows and windows.encoder.network):
        if isinstance(encoder, Embeddings):  # so that a download is offered as the model opens
            encoder.weights_file(Progress())
    return trained


def training_data(trained: ModelBundle, at_hand: Dataset) -> Dataset | None:
    """`at_hand` under the model's labelling, if it is the data that the model was trained on."""
    with suppress(KlguiError):
        if (labelled := at_hand.with_labelling(trained.description.labelling)).digest == trained.data_digest:
            return labelled
    return with_data.training_data(trained, at_hand)


def misfit(trained: ModelBundle) -> str | None:
    """The first part that does not fit, if any. Without one, an error in using the model is klgui's own."""
    return next((name for name, fits in _checks(trained) if not fits), None)


def _checks(trained: ModelBundle) -> Checks:
    transformer, novelty, unknown = trained.model.transformer, trained.novelty, trained.unknown
    for extractor in (*(encoder.extractor for encoder in transformer.encoders), *novelty.extractors):
        yield "a feature", extractor.feature in FEATURES
    for encoder in transformer.encoders:
        yield from _encoder(encoder)
    views = transformer.views if isinstance(transformer, FusedTransformer) else [transformer]
    count = 0  # of the training samples that it holds
    for view in views:
        if isinstance(view, DivergenceTransformer):
            comparison = view.comparison
            yield "a measure", comparison.measure_name in measures_for(comparison.family)
            yield "the densities", _shaped(view.reference, count or None, *comparison.encoder.shape)
            count = len(view.reference)
    for stage in trained.model.stages:
        yield "a stage", _places(stage.seen_choices, len(stage.branching.choices))
        if stage.head:
            yield from _head(stage.head, len(stage.seen_choices), count, transformer.encoders)
    if alarm := trained.model.alarm:
        yield "the alarm", 0 <= alarm.normal < len(trained.model.classes)
    if windows := trained.model.windows:
        widths, part = windows.encoder.widths, "the good windows"
        yield part, _shaped(windows.usual, 2 + bool(windows.encoder.network), 3)
        yield part, len(windows.banks) == len(widths) and _shaped(windows.held_out, None)
        for bank, width in zip(windows.banks, widths, strict=True):
            yield part, _shaped(bank.owners, None) and bank.rows.size > 0
            yield part, _shaped(bank.rows, len(bank.owners), width)
            yield part, bank.centre.shape == (width,) and bank.scales.shape in ((width,), (width, width))
    shape = sum(len(extractor.dimensions) for extractor in novelty.extractors), len(QUANTILES)
    yield "the profiles", _shaped(novelty.profiles, None, *shape) and _shaped(novelty.centre, *shape)
    yield "the profiles", _shaped(novelty.spread, shape[0])
    yield "unknown", _places(unknown.profiles, len(novelty.profiles))
    yield "unknown", _known(unknown.by_profile, len(unknown.profiles))
    if unknown.by_divergence:
        yield "unknown", _places(unknown.rows, count) and _known(unknown.by_divergence, len(unknown.rows))


def _encoder(encoder: Encoder) -> Checks:
    width = len(encoder.extractor.dimensions)
    if (scaling := getattr(encoder, "scaling", None)) and scaling.centre is not None:
        yield "the scaling", _shaped(scaling.centre, width) and _shaped(scaling.spread, width)
    match encoder:
        case Histograms(edges=edges):
            yield "the bins", len(edges) == width and all(own.ndim == 1 and len(own) > 1 for own in edges)
        case FisherVectors():
            yield "a mixture", _shaped(encoder.mixture, None, 1 + 2 * width)
        case TopVectors():
            yield "a mixture", _shaped(encoder.mixtures, None, None, 1 + 2 * width)
        case Ranks():
            yield "the ranks", _shaped(encoder.knots, len(SHARES), width)
        case SeriesRanks():
            yield "the ranks", len(encoder.aspects) == len(encoder.knots) == len(encoder.slack)
            for aspect, knots, slack in zip(encoder.aspects, encoder.knots, encoder.slack, strict=True):
                yield "the ranks", _shaped(aspect.origin, width)
                yield "the ranks", _shaped(knots, None, *aspect.shape) and _shaped(slack, knots.shape[1])


def _head(head: Any, choices: int, count: int, encoders: list[Encoder]) -> Checks:
    """`count` is the number of training samples that its evidence is on."""
    if isinstance(head, FusedMachine | KernelMachine | NeighboursHead):
        yield "a head's samples", _places(head.rows, count)
    if isinstance(head, KernelMachine | NeighboursHead):
        yield "a head's classes", _places(head.targets, choices) and head.targets.shape == head.rows.shape
    match head:
        case FusedMachine(calibration=calibration, first_parts=parts):
            outputs = choices if parts is None else calibration.offsets.size
            yield "a head's weights", _shaped(head.weights, len(encoders))
            yield "a head's classes", parts is None or (_places(parts, outputs) and len(parts) == choices)
            yield "a calibration", _shaped(calibration.offsets, outputs)
            yield "a calibration", _shaped(calibration.max_margin, outputs, outputs)
            yield from _head(head.machine, outputs, len(head.rows), encoders)
        case KernelMachine():
            yield "a machine", _shaped(head.coefficients, len(head.rows), choices)
            yield "a machine", _shaped(head.intercepts, choices, choices)
            yield "a machine", _shaped(head.dropped, len(head.rows), None)
        case LeastSquaresMachine():
            yield "a machine", _shaped(head.coefficients, count, choices)
            yield "a machine", head.intercepts is None or _shaped(head.intercepts, choices)
        case NearestClassHead(comparison=comparison):
            yield "a measure", comparison.measure_name in measures_for(comparison.family)
            yield "the centroids", _shaped(head.centroids, choices, *encoders[0].shape)
        case BayesHead():
            yield "the likelihoods", _shaped(head.log_likelihood, encoders[0].shape[0] + 1, choices)
            yield "the likelihoods", head.empty.shape == head.log_likelihood.shape
            yield "the prior", _shaped(head.log_prior, choices)
        case LikelihoodHead():
            yield "a mixture", _shaped(head.mixtures, choices, *head.encoder.shape)
        case OneClassHead():
            yield "a head's classes", choices == 2
        case VoteHead():
            yield "the windows", _shaped(head.centres, choices, None, len(head.encoder.extractor.dimensions))


def _known(known: KnownClasses, count: int) -> bool:
    signs = _shaped(known.centre, 3) and _shaped(known.spread, 3)
    return signs and _shaped(known.coefficients, count, None) and _shaped(known.usual, count, 2)


def _shaped(array: np.ndarray | None, *shape: int | None) -> bool:
    """None in the shape stands for any length."""
    if array is None or array.ndim != len(shape):
        return False
    return all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))


def _places(array: np.ndarray, count: int) -> bool:
    """Whether it holds some places among that many."""
    is_list = array.dtype.kind == "i" and array.ndim == 1 and array.size > 0
    return is_list and array.min() >= 0 and array.max() < count
