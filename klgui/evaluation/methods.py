"""The named methods: points in the space of densities, measures and classifiers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from klgui.classifiers.catalogue import CLASSIFIERS
from klgui.classifiers.declaration import Classifier, Learner, Recipe
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings, Value
from klgui.core.presets import PRESET, with_preset
from klgui.data.dataset import Dataset
from klgui.densities.catalogue import DENSITIES
from klgui.densities.histogram import BINS_B
from klgui.evaluation.auto import fusion_for
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE, parameters_of, recipe_for
from klgui.features import extractor
from klgui.features.occlusion import OCCLUSION
from klgui.features.selection import DIMENSIONS
from klgui.measures.catalogue import MEASURES, measures_for

ALL_KINDS = ("images", "tracks", "pairs", "table")

PARAMETERS: tuple[Parameter[Any], ...] = tuple(
    dict.fromkeys(
        [
            PRESET,
            *extractor.PARAMETERS,
            OCCLUSION,
            BINS_B,
            DENSITY,
            MEASURE,
            CLASSIFIER,
            *(p for density in DENSITIES.values() for p in density.parameters),
            *(p for measure in MEASURES for p in measure.parameters),
            *(p for classifier in CLASSIFIERS.values() for p in classifier.parameters),
        ]
    )
)


@dataclass(frozen=True)
class Method:
    """What it leaves as None, the settings `density`, `measure` and `classifier` choose."""

    name: str
    title: str
    sentence: str
    group: str
    density: str | None = None
    measure: str | None = None
    classifier: str | None = None
    image_density: str | None = None  # where images take another density
    kinds: tuple[str, ...] = ALL_KINDS

    def recipe(self, dataset: Dataset, settings: Settings) -> tuple[Recipe, Classifier]:
        if dataset.kind not in self.kinds:
            raise KlguiError(
                f"{self.name} is for {' and '.join(self.kinds)}, and {dataset.name} holds {dataset.kind}.",
                "unsuited_method",
            )
        density = (dataset.kind == "images" and self.image_density) or self.density
        own = {DENSITY.key: density, MEASURE.key: self.measure, CLASSIFIER.key: self.classifier}
        given = with_preset({**dataset.resolved_settings, **settings})
        return recipe_for(dataset, given | {key: value for key, value in own.items() if value})

    def recipes(self, dataset: Dataset, settings: Settings) -> tuple[list[Recipe], str]:
        """Each view of the data that it takes, and its classifier's name."""
        recipe, classifier = self.recipe(dataset, settings)
        return [recipe], classifier.name

    def learner(self, dataset: Dataset, settings: Settings) -> Learner:
        recipe, classifier = self.recipe(dataset, settings)
        return classifier.learner(recipe)

    def declared(self) -> list[Parameter[Any]]:
        """The settings of its density, measure and classifier, whatever the data."""
        if self.density is None or self.classifier is None:
            return [
                DENSITY,
                MEASURE,
                *(CLASSIFIERS[self.classifier].parameters if self.classifier else [CLASSIFIER]),
            ]
        density = DENSITIES[self.density]
        measure = measures_for(density.family)[self.measure].parameters if self.measure else ()
        return [*density.parameters, *measure, *CLASSIFIERS[self.classifier].parameters]

    def parameters(self, dataset: Dataset, settings: Settings) -> list[Parameter[Any]]:
        """The settings that have an effect on it, for this data."""
        free = [DENSITY, MEASURE] if self.density is None else []
        free += [CLASSIFIER] if self.classifier is None else []
        choosable = len(extractor.features_for(dataset.kind)) > 1 and self.density != "holistic"
        return [
            *([extractor.FEATURE] if choosable else []),
            *free,
            *parameters_of(*self.recipe(dataset, settings)),
        ]

    def resolved(self, dataset: Dataset, settings: Settings) -> dict[str, Value | None]:
        """Those settings with their values; None where the value comes from the training part."""
        recipe, classifier = self.recipe(dataset, settings)
        return {
            **{
                parameter.key: parameter.read(recipe.settings)
                for parameter in parameters_of(recipe, classifier)
            },
            extractor.FEATURE.key: recipe.extractor.feature,
            DENSITY.key: recipe.density.name,
            MEASURE.key: recipe.measure.name if recipe.measure else None,
            CLASSIFIER.key: classifier.name,
        }

    def caption(self, dataset: Dataset, settings: Settings) -> str:
        """The title, with what was chosen where it leaves a choice."""
        recipe, classifier = self.recipe(dataset, settings)
        if self.density:
            return self.title
        return ", ".join(
            [classifier.title, *([recipe.measure.title] if recipe.measure else []), recipe.density.name]
        )


class _Auto(Method):
    """It chooses its own features, densities and measures."""

    def recipes(self, dataset: Dataset, settings: Settings) -> tuple[list[Recipe], str]:
        return [view.recipe for view in fusion_for(dataset, settings).views], self.name

    def learner(self, dataset: Dataset, settings: Settings) -> Learner:
        return fusion_for(dataset, settings)

    def declared(self) -> list[Parameter[Any]]:
        return []

    def parameters(self, dataset: Dataset, settings: Settings) -> list[Parameter[Any]]:
        return [] if dataset.kind == "images" else [DIMENSIONS]

    def resolved(self, dataset: Dataset, settings: Settings) -> dict[str, Value | None]:
        return {parameter.key: parameter.read(settings) for parameter in self.parameters(dataset, settings)}

    def caption(self, dataset: Dataset, settings: Settings) -> str:
        return self.title


_NEAREST, _HISTOGRAM = "Nearest class", "Histograms between samples"
_CURVES, _WHOLE, _OTHER = "Gaussians and mixtures", "Whole images", "Your own"

METHODS = {
    method.name: method
    for method in (
        _Auto(
            "auto",
            "Automatic",
            "Looks at the data in several ways, and learns how much to trust each.",
            "Recommended",
        ),
        Method(
            "kl",
            "Nearest class, KL",
            "The class that finds the sample's values least surprising.",
            _NEAREST,
            "histogram",
            "kl",
            "nearest-class",
        ),
        Method(
            "js",
            "Nearest class, JS",
            "The class whose histograms overlap most with the sample's.",
            _NEAREST,
            "histogram",
            "js",
            "nearest-class",
        ),
        Method(
            "emd",
            "Nearest class, earth mover's",
            "The class that the sample's values need to move least to match.",
            _NEAREST,
            "histogram",
            "emd",
            "nearest-class",
        ),
        Method(
            "bayes",
            "Sequential Bayes",
            "Updates its belief in each class at every observation.",
            _NEAREST,
            "histogram",
            None,
            "bayes",
        ),
        Method(
            "js-svm",
            "JS SVM",
            "Learns boundaries from how samples' histograms overlap.",
            _HISTOGRAM,
            "histogram",
            "js",
            "svm",
        ),
        Method(
            "emd-svm",
            "Earth mover's SVM",
            "Learns boundaries from how far apart samples' values lie.",
            _HISTOGRAM,
            "histogram",
            "emd",
            "svm",
        ),
        Method(
            "chi2-svm",
            "Chi-square SVM",
            "Compares histograms bin by bin, with weight on rare values.",
            _HISTOGRAM,
            "histogram",
            "chi2",
            "svm",
            "joint-histogram",
        ),
        Method(
            "laplace-svm",
            "Laplacian SVM",
            "Compares histograms by the area where they do not overlap.",
            _HISTOGRAM,
            "histogram",
            "l1",
            "svm",
            "joint-histogram",
        ),
        Method(
            "gauss-svm",
            "Gaussian KL SVM",
            "Sums up each sample by its means, spreads and correlations.",
            _CURVES,
            "gaussian",
            "kl",
            "svm",
        ),
        Method(
            "kl-svm",
            "KL kernel SVM",
            "Fits several bell curves to each sample and compares them by KL.",
            _CURVES,
            "mixture",
            "kl",
            "svm",
        ),
        Method(
            "gmm-ml",
            "Mixture likelihood",
            "The class whose mixture is most likely to have produced the sample.",
            _CURVES,
            "mixture",
            None,
            "likelihood",
        ),
        Method(
            "fisher-svm",
            "Fisher kernel SVM",
            "Describes how each sample departs from the typical one.",
            _CURVES,
            "fisher",
            "euclidean",
            "svm",
        ),
        Method(
            "linear-svm",
            "Linear SVM",
            "Flat boundaries between images, compared pixel by pixel.",
            _WHOLE,
            "holistic",
            "linear",
            "svm",
            kinds=("images",),
        ),
        Method(
            "poly2-svm",
            "Quadratic SVM",
            "Curved boundaries between images, compared pixel by pixel.",
            _WHOLE,
            "holistic",
            "poly2",
            "svm",
            kinds=("images",),
        ),
        Method(
            "rbf-svm",
            "RBF SVM",
            "Boundaries of any shape between images, compared pixel by pixel.",
            _WHOLE,
            "holistic",
            "euclidean",
            "svm",
            kinds=("images",),
        ),
        Method(
            "knn",
            "Nearest neighbours",
            "The few most similar training samples vote, under any measure.",
            _OTHER,
            classifier="knn",
        ),
        Method(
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


def methods_for(kind: str) -> list[Method]:
    return [method for method in METHODS.values() if kind in method.kinds]


def default_methods(kind: str) -> list[str]:
    """What the window ticks at first."""
    return ["auto"]
