"""The space of methods: which features, densities, measures and classifiers make sense together."""

from typing import Any

from klgui.classifiers.catalogue import CLASSIFIERS
from klgui.classifiers.declaration import Learner
from klgui.classifiers.recipe import Recipe
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.data.dataset import Dataset
from klgui.densities.catalogue import DENSITIES
from klgui.densities.encoder import Density
from klgui.densities.histogram import SMOOTHING
from klgui.densities.local_windows import LOCAL_WINDOWS
from klgui.densities.ranks import RANKS
from klgui.features.extractor import FEATURE, Extractor, has_time, require_time
from klgui.features.selection import DIMENSIONS
from klgui.measures.catalogue import DIRECTION, MEASURES, measures_for
from klgui.measures.declaration import Measure
from klgui.measures.mixture import APPROXIMATION, DRAWS

JOINT_DIMENSIONS = 8  # beyond this, a joint histogram is nearly all empty cells

DENSITY = Parameter(
    "density",
    "Density",
    "How a bag is summarised.",
    "histogram",
    tuple(name for name in DENSITIES if name != LOCAL_WINDOWS.name),
)
MEASURE: Parameter[str | None] = Parameter(
    "measure",
    "Measure",
    "How two densities are compared. By default js for histograms, kl or euclidean otherwise.",
    None,
    tuple(dict.fromkeys(measure.name for measure in MEASURES)),
)
CLASSIFIER = Parameter("classifier", "Classifier", "How a class is chosen.", "svm", tuple(CLASSIFIERS))


def densities_for(dataset: Dataset, feature: str) -> list[Density]:
    count = len(Extractor.of(dataset, {FEATURE.key: feature}).dimensions)
    suited = (d for d in DENSITIES.values() if dataset.kind in d.kinds and d.only_feature in (None, feature))
    suited = (d for d in suited if d.name in DENSITY.choices and (not d.needs_time or has_time(dataset)))
    return [d for d in suited if d.name != "joint-histogram" or count <= JOINT_DIMENSIONS]


def measures_on(density: Density) -> list[Measure]:
    measures = measures_for(density.family).values()
    if density is RANKS:  # they lie about zero, where the quadratic kernel cannot tell a sign
        return [m for m in measures if m.name != "poly2"]
    return [m for m in measures if not (m.ordered and density.name == "joint-histogram")]


def classifiers_on(density: Density) -> list[type[Learner]]:
    """Those whose `uses_measure` is false need none."""
    suited = (c for c in CLASSIFIERS.values() if c.densities is None or density.name in c.densities)
    return [c for c in suited if measures_on(density) or not c.uses_measure]


def recipe_for(dataset: Dataset, settings: Settings) -> tuple[Recipe, type[Learner]]:
    density, classifier = DENSITIES[DENSITY.read(settings)], CLASSIFIERS[CLASSIFIER.read(settings)]
    if dataset.kind not in density.kinds:
        raise unsuited(f"density={density.name} is for {' and '.join(density.kinds)}, not {dataset.kind}.")
    if density.needs_time:
        require_time(dataset, f"density={density.name}")
    usual = {FEATURE.key: density.image_feature} if dataset.kind == "images" else {}
    extractor = Extractor.of(dataset, {**usual, **settings})
    if density.only_feature not in (None, extractor.feature):
        text = f"density={density.name} works on {density.only_feature}, not on features={extractor.feature}."
        raise unsuited(text)
    measure = checked_measure(density, classifier, settings)
    return Recipe.of(extractor, density, measure, settings, classifier.parameters), classifier


def checked_measure(density: Density, classifier: type[Learner], settings: Settings) -> Measure | None:
    if classifier not in classifiers_on(density):
        suited = " or ".join(d.name for d in DENSITIES.values() if classifier in classifiers_on(d))
        raise unsuited(f"classifier={classifier.name} needs density={suited}, not {density.name}.")
    if not classifier.uses_measure:
        return None
    measures = {measure.name: measure for measure in measures_on(density)}
    name = MEASURE.read(settings) or ("js" if "js" in measures else next(iter(measures)))
    if name not in measures:
        raise unsuited(f"measure={name} does not suit density={density.name}. Use {', '.join(measures)}.")
    return measures[name]


def unsuited(text: str) -> KlguiError:
    return KlguiError(text, "unsuited_method")


def parameters_of(recipe: Recipe, classifier: type[Learner]) -> list[Parameter[Any]]:
    """The settings that have an effect on this combination."""
    measure = recipe.measure
    found = [
        *recipe.extractor.declaration.parameters,
        DIMENSIONS,
        *recipe.density.parameters,
        *(measure.parameters if measure else ()),
        *classifier.parameters,
    ]
    idle: list[Parameter[Any]] = [DIRECTION] if measure is None or measure.symmetric else []
    idle += [SMOOTHING] if measure and not measure.needs_smoothing else []
    idle += [DRAWS] if APPROXIMATION.read(recipe.settings) != "monte-carlo" else []
    return [parameter for parameter in found if parameter not in idle]
