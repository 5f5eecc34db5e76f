"""The named methods: points in the space of densities, measures and classifiers."""

from __future__ import annotations

from typing import Any

from klgui.classifiers.alarm import FALSE_ALARMS, NORMAL
from klgui.classifiers.catalogue import CLASSIFIERS
from klgui.classifiers.fusion import FUSION
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.presets import PRESET
from klgui.data.dataset import Dataset
from klgui.densities.catalogue import DENSITIES
from klgui.densities.histogram import BINS_B
from klgui.evaluation.auto import ORDER, PATH, AutoMethod
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE
from klgui.evaluation.method import Method as Method
from klgui.evaluation.method import OneClassMethod, SingleMethod
from klgui.features import extractor
from klgui.features.occlusion import OCCLUDER, OCCLUSION
from klgui.measures.catalogue import MEASURES

PARAMETERS: tuple[Parameter[Any], ...] = tuple(
    dict.fromkeys(
        [
            PRESET,
            NORMAL,
            FALSE_ALARMS,
            *extractor.PARAMETERS,
            OCCLUSION,
            OCCLUDER,
            BINS_B,
            ORDER,
            PATH,
            DENSITY,
            MEASURE,
            CLASSIFIER,
            *(p for density in DENSITIES.values() for p in density.parameters),
            *(p for measure in MEASURES for p in measure.parameters),
            *(p for classifier in CLASSIFIERS.values() for p in classifier.parameters),
        ]
    )
)


_NEAREST, _HISTOGRAM = "Nearest class", "Histograms between samples"
_CURVES, _WHOLE, _OTHER = "Gaussians and mixtures", "Whole images", "Your own"

METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        AutoMethod(
            "auto",
            "Automatic",
            "Looks at the data in several ways, and learns how much to trust each.",
            "Recommended",
            FUSION.name,
        ),
        OneClassMethod(
            "one-class",
            "Learning from good ones",
            "Learns what good samples look like, and finds whatever is unlike them.",
            "Recommended",
            "one-class",
        ),
        SingleMethod(
            "kl",
            "Nearest class, KL",
            "The class that finds the sample's values least surprising.",
            _NEAREST,
            "nearest-class",
            "histogram",
            "kl",
        ),
        SingleMethod(
            "js",
            "Nearest class, JS",
            "The class whose histograms overlap most with the sample's.",
            _NEAREST,
            "nearest-class",
            "histogram",
            "js",
        ),
        SingleMethod(
            "emd",
            "Nearest class, earth mover's",
            "The class that the sample's values need to move least to match.",
            _NEAREST,
            "nearest-class",
            "histogram",
            "emd",
        ),
        SingleMethod(
            "bayes",
            "Sequential Bayes",
            "Updates its belief in each class at every observation.",
            _NEAREST,
            "bayes",
            "histogram",
            None,
        ),
        SingleMethod(
            "js-svm",
            "JS SVM",
            "Learns boundaries from how samples' histograms overlap.",
            _HISTOGRAM,
            "svm",
            "histogram",
            "js",
        ),
        SingleMethod(
            "emd-svm",
            "Earth mover's SVM",
            "Learns boundaries from how far apart samples' values lie.",
            _HISTOGRAM,
            "svm",
            "histogram",
            "emd",
        ),
        SingleMethod(
            "chi2-svm",
            "Chi-square SVM",
            "Compares histograms bin by bin, with weight on rare values.",
            _HISTOGRAM,
            "svm",
            "histogram",
            "chi2",
            "joint-histogram",
        ),
        SingleMethod(
            "laplace-svm",
            "Laplacian SVM",
            "Compares histograms by the area where they do not overlap.",
            _HISTOGRAM,
            "svm",
            "histogram",
            "l1",
            "joint-histogram",
        ),
        SingleMethod(
            "gauss-svm",
            "Gaussian KL SVM",
            "Sums up each sample by its means, spreads and correlations.",
            _CURVES,
            "svm",
            "gaussian",
            "kl",
        ),
        SingleMethod(
            "kl-svm",
            "KL kernel SVM",
            "Fits several bell curves to each sample and compares them by KL.",
            _CURVES,
            "svm",
            "mixture",
            "kl",
        ),
        SingleMethod(
            "gmm-ml",
            "Mixture likelihood",
            "The class whose mixture is most likely to have produced the sample.",
            _CURVES,
            "likelihood",
            "mixture",
            None,
        ),
        SingleMethod(
            "kl-vote",
            "Windows vote",
            "Each window votes for the class with the most similar ones, so a hidden part costs little.",
            _CURVES,
            "vote",
            "typical-windows",
            kinds=("images",),
        ),
        SingleMethod(
            "fisher-svm",
            "Fisher kernel SVM",
            "Describes how each sample departs from the typical one.",
            _CURVES,
            "svm",
            "fisher",
            "euclidean",
        ),
        SingleMethod(
            "linear-svm",
            "Linear SVM",
            "Flat boundaries between images, compared pixel by pixel.",
            _WHOLE,
            "svm",
            "holistic",
            "linear",
            kinds=("images",),
        ),
        SingleMethod(
            "poly2-svm",
            "Quadratic SVM",
            "Curved boundaries between images, compared pixel by pixel.",
            _WHOLE,
            "svm",
            "holistic",
            "poly2",
            kinds=("images",),
        ),
        SingleMethod(
            "rbf-svm",
            "RBF SVM",
            "Boundaries of any shape between images, compared pixel by pixel.",
            _WHOLE,
            "svm",
            "holistic",
            "euclidean",
            kinds=("images",),
        ),
        SingleMethod(
            "knn",
            "Nearest neighbours",
            "The few most similar training samples vote, under any measure.",
            _OTHER,
            classifier="knn",
        ),
        SingleMethod(
            "custom", "Custom", "Any features, density, measure and classifier that suit each other.", _OTHER
        ),
    )
}


def method_named(name: str) -> Method:
    method = METHODS.get(name.strip().lower())
    if method is None:
        raise KlguiError(
            f"There is no method called '{name}'. The methods are {', '.join(METHODS)}.", "unsuited_method"
        )
    return method


def methods_for(kind: str, one_class: bool = False) -> list[Method]:
    """Those that tell all classes apart and, if asked for, the one that needs a good class."""
    return [
        m for m in METHODS.values() if kind in m.kinds and (one_class or not isinstance(m, OneClassMethod))
    ]


def resolve(name: str, dataset: Dataset, settings: Settings) -> ResolvedMethod:
    """The named method for this data, with nothing left to defaults. `learner_from` fits it."""
    return method_named(name).resolve(dataset, settings)
