"""The model file, and the table of all that it may hold."""

from pathlib import Path

from klgui.classifiers.bayes import EventReader, SequentialBayes
from klgui.classifiers.fusion import FusedMachine, FusedReader, LeastSquaresMachine
from klgui.classifiers.likelihood import BagReader, MostLikely
from klgui.classifiers.model import Model, Stage
from klgui.classifiers.nearest_class import DensityReader, NearestClass
from klgui.classifiers.neighbours import Neighbours
from klgui.classifiers.pairwise import DivergenceReader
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
from klgui.storage import codec
from klgui.storage.model.novelty import Familiar
from klgui.storage.model.trained import Trained
from klgui.storage.records import COMMON

RECORDS: codec.Table = {
    **COMMON,
    "trained": Trained,
    "familiar": Familiar,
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
    # Readers
    "density-reader": DensityReader,
    "divergence-reader": DivergenceReader,
    "event-reader": EventReader,
    "bag-reader": BagReader,
    "fused-reader": FusedReader,
    # Rules
    "nearest-class": NearestClass,
    "neighbours": Neighbours,
    "kernel-machine": KernelMachine,
    "sequential-bayes": SequentialBayes,
    "most-likely": MostLikely,
    "fused-machine": FusedMachine,
}


def save_model(trained: Trained, path: Path, progress: Progress) -> None:
    codec.save(path, "model", trained, RECORDS, progress)


def load_model(path: Path) -> Trained:
    return codec.load(path, "model", Trained, RECORDS)
