"""The model file, and the table of all that it may hold."""

from pathlib import Path

from klgui.classifiers.bayes import BayesHead, EventTransformer
from klgui.classifiers.calibration import Calibration
from klgui.classifiers.catalogue import changed_parts
from klgui.classifiers.fusion import FusedMachine, FusedTransformer
from klgui.classifiers.known_classes import KnownClasses
from klgui.classifiers.least_squares import LeastSquaresMachine
from klgui.classifiers.likelihood import BagTransformer, LikelihoodHead
from klgui.classifiers.model import Model, Stage
from klgui.classifiers.nearest_class import DensityTransformer, NearestClassHead
from klgui.classifiers.neighbours import NeighboursHead
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.classifiers.svm import KernelMachine
from klgui.classifiers.vote import VoteHead, WindowTransformer
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.data.dataset import Motion, Observations
from klgui.data.images.pictures import ArrayPicture
from klgui.densities.embedding import Embeddings
from klgui.densities.fisher import FisherVectors, TopVectors
from klgui.densities.histogram import Histograms
from klgui.densities.holistic import WholeImages
from klgui.densities.mixture import Mixtures
from klgui.densities.parametric import Gaussians, Products
from klgui.densities.scaling import Scaling
from klgui.densities.series import SeriesNumbers, SeriesRanks
from klgui.densities.typical_windows import TypicalWindows
from klgui.measures.comparison import Comparison
from klgui.models.novelty import NoveltyDetector
from klgui.models.probes import Probes
from klgui.models.training import ModelBundle
from klgui.models.unknown import UnknownDetector
from klgui.storage import codec, container
from klgui.storage.records import COMMON

RECORDS: codec.Table = {
    **COMMON,
    "trained": ModelBundle,
    "familiar": NoveltyDetector,
    "unknown": UnknownDetector,
    "known-classes": KnownClasses,
    "model": Model,
    "stage": Stage,
    "probes": Probes,
    "motion": Motion,
    "observations": Observations,
    "picture": ArrayPicture,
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
    # Transformers
    "density-reader": DensityTransformer,
    "divergence-reader": DivergenceTransformer,
    "event-reader": EventTransformer,
    "bag-reader": BagTransformer,
    "window-transformer": WindowTransformer,
    "fused-reader": FusedTransformer,
    # Decision heads
    "nearest-class": NearestClassHead,
    "neighbours": NeighboursHead,
    "kernel-machine": KernelMachine,
    "sequential-bayes": BayesHead,
    "most-likely": LikelihoodHead,
    "vote-head": VoteHead,
    "fused-machine": FusedMachine,
}


def save_model(trained: ModelBundle, path: Path, progress: Progress) -> None:
    codec.save(path, "model", trained, RECORDS, progress)


def load_model(path: Path) -> ModelBundle:
    """Refuses a model that this version would not give the answers that it gave when it was trained."""
    trained = codec.load(path, "model", ModelBundle, RECORDS)
    parts = changed_parts(trained)
    try:
        same = not parts and (
            trained.probes is None or trained.probes.hold_for(trained.model, trained.novelty)
        )
    except KlguiError:
        raise
    except (LookupError, ValueError, TypeError) as error:
        raise container.damaged(path, "model", f"its parts do not fit: {error}") from error
    if not same:
        cause = (
            f"{listed(parts)} is not as it was" if parts else "its stored test inputs get other answers now"
        )
        text = f"{path} was made by another version of klgui: {cause}. Train it again, or use that version."
        raise KlguiError(text, "other_version")
    return trained
