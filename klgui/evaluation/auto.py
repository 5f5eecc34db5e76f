"""The views that `auto` fuses for each kind of data."""

from klgui.classifiers.declaration import Recipe
from klgui.classifiers.fusion import FusionLearner, View
from klgui.core.parameters import Settings, Value
from klgui.data.dataset import Dataset
from klgui.evaluation.custom import recipe_for
from klgui.features.extractor import Extractor
from klgui.features.pixels import in_colour
from klgui.features.selection import DIMENSIONS

MOST_SEPARATE = 16  # with more dimensions than this, their weights could not be learned steadily
MOST_CORRELATED = 32
LEAST_WINDOWS = 16  # fewer are no distribution


def fusion_for(dataset: Dataset, settings: Settings) -> FusionLearner:
    if dataset.kind == "images":
        return FusionLearner(_image_views(dataset), pairwise=False, spread=0.7)
    # More views to weigh leave more room to fit noise, so these keep closer to their priors.
    return FusionLearner(_row_views(dataset, settings), pairwise=True, spread=0.4)


def _recipe(dataset: Dataset, **settings: Value) -> Recipe:
    return recipe_for(dataset, settings)[0]


def _image_views(dataset: Dataset) -> list[View]:
    def fisher(feature: str) -> Recipe:
        return _recipe(dataset, features=feature, density="fisher", variance_floor=40.0)

    colour = in_colour(dataset.resolved_settings)
    pixels = _recipe(dataset, density="joint-histogram", measure="diffusion", bins=16 if colour else 64)
    return [
        View("Fine shapes, whatever the lighting", fisher("contrast"), 1.0, LEAST_WINDOWS),
        View("Coarse shapes and their height", fisher("coarse"), 1.0, LEAST_WINDOWS),
        View(
            "What lies where" + (", in colour" if colour else ""),
            fisher("layout"),
            2.0 if colour else 1.0,
            LEAST_WINDOWS,
        ),
        View("Mix of colours" if colour else "Mix of greys", pixels, 0.5 if colour else 0.2),
        View("The whole picture", _recipe(dataset, density="holistic", holistic_size=32), 0.15),
    ]


def _row_views(dataset: Dataset, settings: Settings) -> list[View]:
    """A view for each dimension, and one for how they go together."""
    chosen = DIMENSIONS.read(settings)
    together = _recipe(
        dataset, density="gaussian", measure="kl-root", **({DIMENSIONS.key: chosen} if chosen else {})
    )
    plain = together.extractor
    count = len(plain.dimensions)
    if count > MOST_CORRELATED:
        together = Recipe(plain, together.density, together.measure, {"covariance": "diagonal"})
    moved = _recipe(dataset, density="histogram", measure="emd")

    def separately(extractor: Extractor, prior: float) -> list[View]:
        return [
            View(dimension.caption, Recipe(extractor.only(place), moved.density, moved.measure, {}), prior)
            for place, dimension in enumerate(extractor.dimensions)
        ]

    if count > MOST_SEPARATE:
        views = [View("Each dimension by itself", Recipe(plain, moved.density, moved.measure, {}), count)]
    else:
        views = separately(plain, 1.0)
    if dataset.kind == "tracks" and not chosen:
        views += separately(Extractor.of(dataset, {"features": "dynamics"}), 1.0)
    return [*views, View("Means, spreads and correlations together", together, count)]
