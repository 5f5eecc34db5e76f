"""The model file, and the table of all that it may hold."""

from pathlib import Path

from klgui.classifiers.bayes import BayesHead, EventTransformer
from klgui.classifiers.fusion import FusedMachine, FusedTransformer, LeastSquaresMachine
from klgui.classifiers.likelihood import BagTransformer, LikelihoodHead
from klgui.classifiers.model import Model, Stage
from klgui.classifiers.nearest_class import DensityTransformer, NearestClassHead
from klgui.classifiers.neighbours import NeighboursHead
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.classifiers.svm import KernelMachine
from klgui.core.progress import Progress
from klgui.densities.fisher import FisherVectors, TopVectors
from klgui.densities.histogram import Histograms
from klgui.densities.holistic import WholeImages
from klgui.densities.mixture import Mixtures
from klgui.densities.parametric import Gaussians, Products
from klgui.densities.scaling import Scaling
from klgui.features.extractor import Extractor
from klgui.measures.comparison import Comparison
from klgui.models.novelty import NoveltyDetector
from klgui.models.training import ModelBundle
from klgui.storage import codec
from klgui.storage.records import COMMON

RECORDS: codec.Table = {
    **COMMON,
    "trained": ModelBundle,
    "familiar": NoveltyDetector,
    "model": Model,
    "stage": Stage,
    "extractor": Extractor,
    "scaling": Scaling,
    "comparison": Comparison,
    "least-squares-machine": LeastSquaresMachine,
    # Encoders
    "histograms": Histograms,
    "gaussians": Gaussians,
    "products": Products,
    "mixtures": Mixtures,
    "fisher-vectors": FisherVectors,
    "top-vectors": TopVectors,
    "whole-images": WholeImages,
    # Transformers
    "density-reader": DensityTransformer,
    "divergence-reader": DivergenceTransformer,
    "event-reader": EventTransformer,
    "bag-reader": BagTransformer,
    "fused-reader": FusedTransformer,
    # Decision heads
    "nearest-class": NearestClassHead,
    "neighbours": NeighboursHead,
    "kernel-machine": KernelMachine,
    "sequential-bayes": BayesHead,
    "most-likely": LikelihoodHead,
    "fused-machine": FusedMachine,
}


def save_model(trained: ModelBundle, path: Path, progress: Progress) -> None:
    codec.save(path, "model", trained, RECORDS, progress)


def load_model(path: Path) -> ModelBundle:
    return codec.load(path, "model", ModelBundle, RECORDS)
