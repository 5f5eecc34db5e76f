"""What a named method answers, and the usual kind: one density, one measure and one classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from klgui.classifiers.alarm import FALSE_ALARMS
from klgui.classifiers.catalogue import CLASSIFIERS, learner_from
from klgui.classifiers.declaration import Learner
from klgui.classifiers.one_class import OneClassLearner
from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.core.parameters import Parameter, Settings, Value
from klgui.core.presets import with_preset
from klgui.data.dataset import Dataset
from klgui.densities.catalogue import DENSITIES
from klgui.densities.local_windows import LOCAL_WINDOWS
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE, parameters_of, recipe_for, unsuited
from klgui.features import extractor
from klgui.features.pretrained.weights import PRETRAINED
from klgui.features.selection import DIMENSIONS
from klgui.measures.catalogue import measures_for


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    sentence: str
    _: KW_ONLY
    group: str = "Recommended"
    classifier: str | None = None
    kinds: tuple[str, ...] = ("images", "tracks", "pairs", "table")

    def resolve(self, dataset: Dataset, settings: Settings) -> ResolvedMethod:
        """Its views and its classifier for this data. Raises where the data or the settings do not suit."""
        raise NotImplementedError

    def learner(self, dataset: Dataset, settings: Settings) -> Learner:
        return learner_from(self.resolve(dataset, settings))

    def declared(self) -> list[Parameter[Any]]:
        """The settings of its density, measure and classifier, whatever the data."""
        return []

    def parameters(self, dataset: Dataset, settings: Settings) -> list[Parameter[Any]]:
        """The settings that have an effect on it, for this data."""
        return []

    def resolved(self, dataset: Dataset, settings: Settings) -> dict[str, Value | None]:
        """Those settings with their values; None where the value comes from the training part."""
        return {parameter.key: parameter.read(settings) for parameter in self.parameters(dataset, settings)}

    def caption(self, dataset: Dataset, settings: Settings) -> str:
        """The title, with what was chosen where it leaves a choice."""
        return self.title


@dataclass(frozen=True)
class SingleMethod(Method):
    """What it leaves as None, the settings `density`, `measure` and `classifier` choose."""

    measure: str | None = None
    density: str | None = None
    image_density: str | None = None  # where images take another density

    def recipe(self, dataset: Dataset, settings: Settings) -> tuple[Recipe, type[Learner]]:
        if dataset.kind not in self.kinds:
            kinds = " and ".join(self.kinds)
            raise unsuited(f"{self.name} is for {kinds}, and {dataset.name} holds {dataset.kind}.")
        density = (dataset.kind == "images" and self.image_density) or self.density
        own = {DENSITY.key: density, MEASURE.key: self.measure, CLASSIFIER.key: self.classifier}
        given = with_preset({**dataset.resolved_settings, **settings})
        return recipe_for(dataset, given | {key: value for key, value in own.items() if value})

    def resolve(self, dataset: Dataset, settings: Settings) -> ResolvedMethod:
        recipe, classifier = self.recipe(dataset, settings)
        return ResolvedMethod(classifier.name, (recipe,))

    def declared(self) -> list[Parameter[Any]]:
        if self.density is None or self.classifier is None:
            own = CLASSIFIERS[self.classifier].parameters if self.classifier else [CLASSIFIER]
            return [DENSITY, MEASURE, *own]
        density = DENSITIES[self.density]
        measure = measures_for(density.family)[self.measure].parameters if self.measure else ()
        return [*density.parameters, *measure, *CLASSIFIERS[self.classifier].parameters]

    def parameters(self, dataset: Dataset, settings: Settings) -> list[Parameter[Any]]:
        free = [DENSITY, MEASURE] if self.density is None else []
        free += [CLASSIFIER] if self.classifier is None else []
        fixed = self.density is not None and DENSITIES[self.density].only_feature
        features = [extractor.FEATURE] if len(extractor.features_of(dataset)) > 1 and not fixed else []
        return [*features, *free, *parameters_of(*self.recipe(dataset, settings))]

    def resolved(self, dataset: Dataset, settings: Settings) -> dict[str, Value | None]:
        recipe, classifier = self.recipe(dataset, settings)
        parameters = (*recipe.density.parameters, *parameters_of(recipe, classifier))
        return {
            **{parameter.key: parameter.read(recipe.settings) for parameter in parameters},
            extractor.FEATURE.key: recipe.extractor.feature,
            DENSITY.key: recipe.density.name,
            MEASURE.key: recipe.measure.name if recipe.measure else None,
            CLASSIFIER.key: classifier.name,
        }

    def caption(self, dataset: Dataset, settings: Settings) -> str:
        recipe, classifier = self.recipe(dataset, settings)
        parts = [classifier.title, recipe.measure.title if recipe.measure else "", recipe.density.name]
        return self.title if self.density else ", ".join(filter(None, parts))


@dataclass(frozen=True)
class OneClassMethod(Method):
    def resolve(self, dataset: Dataset, settings: Settings) -> ResolvedMethod:
        pixels = {extractor.FEATURE.key: LOCAL_WINDOWS.image_feature} if dataset.kind == "images" else {}
        given = {**dataset.resolved_settings, **settings, **pixels}
        if pixels:  # all channels make its windows
            given.pop(DIMENSIONS.key, None)
        view = Recipe.of(extractor.Extractor.of(dataset, given), LOCAL_WINDOWS, None, given)
        return ResolvedMethod(OneClassLearner.name, (view,))

    def declared(self) -> list[Parameter[Any]]:
        return [FALSE_ALARMS, PRETRAINED]

    def parameters(self, dataset: Dataset, settings: Settings) -> list[Parameter[Any]]:
        return [FALSE_ALARMS, PRETRAINED if dataset.kind == "images" else DIMENSIONS]
