"""The model file, and the table of all that it may hold."""

from pathlib import Path

from klgui.classifiers.alarm import Alarm
from klgui.classifiers.bayes import BayesHead, EventTransformer
from klgui.classifiers.calibration import Calibration
from klgui.classifiers.fusion import FusedMachine, FusedTransformer
from klgui.classifiers.known_classes import KnownClasses
from klgui.classifiers.least_squares import LeastSquaresMachine
from klgui.classifiers.likelihood import BagTransformer, LikelihoodHead
from klgui.classifiers.model import Model, Stage
from klgui.classifiers.nearest_class import DensityTransformer, NearestClassHead
from klgui.classifiers.neighbours import NeighboursHead
from klgui.classifiers.normal_windows import Bank, NormalWindows
from klgui.classifiers.one_class import OneClassHead
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.classifiers.svm import KernelMachine
from klgui.classifiers.vote import VoteHead
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.embedding import Embeddings
from klgui.densities.fisher import FisherVectors, TopVectors
from klgui.densities.histogram import Histograms
from klgui.densities.holistic import WholeImages
from klgui.densities.local_windows import LocalWindows
from klgui.densities.mixture import Mixtures
from klgui.densities.parametric import Gaussians, Products
from klgui.densities.ranks import Means, Ranks
from klgui.densities.scaling import Scaling
from klgui.densities.series import SeriesNumbers, SeriesRanks
from klgui.densities.typical_windows import TypicalWindows
from klgui.measures.comparison import Comparison
from klgui.models.novelty import NoveltyDetector
from klgui.models.shapes import misfit
from klgui.models.training import ModelBundle
from klgui.models.unknown import UnknownDetector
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
    """`ModelBundle.training_data`, for a model from a file."""
    return trained.training_data(at_hand) or with_data.training_data(trained, at_hand)
