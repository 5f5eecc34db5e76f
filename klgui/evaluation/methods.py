"""The named methods: points in the space of densities, measures and classifiers."""

from functools import partial
from typing import Any

from klgui.classifiers.alarm import FALSE_ALARMS, NORMAL
from klgui.classifiers.catalogue import CLASSIFIERS
from klgui.classifiers.fusion import FusionLearner
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.parameters import Parameter, Settings
from klgui.core.presets import PRESET
from klgui.data.dataset import Dataset
from klgui.densities.catalogue import DENSITIES
from klgui.densities.histogram import BINS_B
from klgui.evaluation.auto import ORDER, PATH, AutoMethod
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE, unsuited
from klgui.evaluation.method import Method as Method
from klgui.evaluation.method import OneClassMethod, SingleMethod
from klgui.features import extractor
from klgui.features.occlusion import OCCLUDER, OCCLUSION
from klgui.measures.catalogue import MEASURES

_PARTS: list[Any] = [*DENSITIES.values(), *MEASURES, *CLASSIFIERS.values()]
_SETTINGS: list[Parameter[Any]] = [PRESET, NORMAL, FALSE_ALARMS, *extractor.PARAMETERS, OCCLUSION, OCCLUDER]
_SETTINGS += [BINS_B, ORDER, PATH, DENSITY, MEASURE, CLASSIFIER]
PARAMETERS = tuple(dict.fromkeys(_SETTINGS + [own for part in _PARTS for own in part.parameters]))

# What the methods of a group share. Each adds a name, a title, a sentence, and perhaps a measure and density.
_nearest = partial(SingleMethod, group="Nearest class", classifier="nearest-class", density="histogram")
_between = partial(SingleMethod, group="Histograms between samples", classifier="svm", density="histogram")
_joint = partial(_between, image_density="joint-histogram")
_curves = partial(SingleMethod, group="Gaussians and mixtures", classifier="svm")
_whole = partial(SingleMethod, group="Whole images", classifier="svm", density="holistic", kinds=("images",))
_own = partial(SingleMethod, group="Your own")

_ALL = [
    AutoMethod(
        "auto",
        "Automatic",
        "Looks at the data in several ways, and learns how much to trust each.",
        classifier=FusionLearner.name,
    ),
    OneClassMethod(
        "one-class",
        "Learning from good ones",
        "Learns what good samples look like, and finds whatever is unlike them.",
        classifier="one-class",
    ),
    _nearest("kl", "Nearest class, KL", "The class that finds the sample's values least surprising.", "kl"),
    _nearest("js", "Nearest class, JS", "The class whose histograms overlap most with the sample's.", "js"),
    _nearest(
        "emd",
        "Nearest class, earth mover's",
        "The class that the sample's values need to move least to match.",
        "emd",
    ),
    _nearest(
        "bayes",
        "Sequential Bayes",
        "Updates its belief in each class at every observation.",
        classifier="bayes",
    ),
    _between("js-svm", "JS SVM", "Learns boundaries from how samples' histograms overlap.", "js"),
    _between(
        "emd-svm", "Earth mover's SVM", "Learns boundaries from how far apart samples' values lie.", "emd"
    ),
    _joint(
        "chi2-svm", "Chi-square SVM", "Compares histograms bin by bin, with weight on rare values.", "chi2"
    ),
    _joint(
        "laplace-svm", "Laplacian SVM", "Compares histograms by the area where they do not overlap.", "l1"
    ),
    _curves(
        "gauss-svm",
        "Gaussian KL SVM",
        "Sums up each sample by its means, spreads and correlations.",
        "kl",
        "gaussian",
    ),
    _curves(
        "kl-svm",
        "KL kernel SVM",
        "Fits several bell curves to each sample and compares them by KL.",
        "kl",
        "mixture",
    ),
    _curves(
        "gmm-ml",
        "Mixture likelihood",
        "The class whose mixture is most likely to have produced the sample.",
        density="mixture",
        classifier="likelihood",
    ),
    _curves(
        "kl-vote",
        "Windows vote",
        "Each window votes for the class with the most similar ones, so a hidden part costs little.",
        density="typical-windows",
        classifier="vote",
        kinds=("images",),
    ),
    _curves(
        "fisher-svm",
        "Fisher kernel SVM",
        "Describes how each sample departs from the typical one.",
        "euclidean",
        "fisher",
    ),
    _whole("linear-svm", "Linear SVM", "Flat boundaries between images, compared pixel by pixel.", "linear"),
    _whole(
        "poly2-svm", "Quadratic SVM", "Curved boundaries between images, compared pixel by pixel.", "poly2"
    ),
    _whole(
        "rbf-svm", "RBF SVM", "Boundaries of any shape between images, compared pixel by pixel.", "euclidean"
    ),
    _own(
        "knn",
        "Nearest neighbours",
        "The few most similar training samples vote, under any measure.",
        classifier="knn",
    ),
    _own("custom", "Custom", "Any features, density, measure and classifier that suit each other."),
]
METHODS: dict[str, Method] = {method.name: method for method in _ALL}


def method_named(name: str) -> Method:
    method = METHODS.get(name.strip().lower())
    if method is None:
        raise unsuited(f"There is no method called '{name}'. The methods are {', '.join(METHODS)}.")
    return method


def methods_for(kind: str, one_class: bool = False) -> list[Method]:
    """Those that tell all classes apart and, if asked for, the one that needs a good class."""
    return [m for m in _ALL if kind in m.kinds and (one_class or not isinstance(m, OneClassMethod))]


def resolve(name: str, dataset: Dataset, settings: Settings) -> ResolvedMethod:
    """The named method for this data, with nothing left to defaults. `learner_from` fits it."""
    return method_named(name).resolve(dataset, settings)
