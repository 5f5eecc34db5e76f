"""The method `auto`: the views that it fuses for each kind of data."""

from typing import Any

from msgspec.structs import replace

from klgui.classifiers.fusion import FUSION
from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.core.parameters import Parameter, Settings, Value
from klgui.data.dataset import Dataset
from klgui.evaluation.custom import recipe_for
from klgui.evaluation.image_views import image_views
from klgui.evaluation.method import Method
from klgui.features.extractor import Extractor
from klgui.features.pretrained.weights import PRETRAINED
from klgui.features.selection import DIMENSIONS

MOST_SEPARATE = 16  # with more dimensions than this, their weights could not be learned steadily
MOST_CORRELATED = 32


class AutoMethod(Method):
    """It chooses its own features, densities and measures."""

    def resolve(self, dataset: Dataset, settings: Settings) -> ResolvedMethod:
        if dataset.kind == "images":
            views, pairwise, spread = image_views(dataset, settings), False, 0.7
        else:
            # More views to weigh leave more room to fit noise, so these keep closer to their priors.
            views, pairwise, spread = _row_views(dataset, settings), True, 0.4
        fusing: dict[str, Value] = {"pairwise": pairwise, "spread": spread}
        return ResolvedMethod(FUSION.name, FUSION.revision, tuple(views), fusing)

    def parameters(self, dataset: Dataset, settings: Settings) -> list[Parameter[Any]]:
        return [PRETRAINED] if dataset.kind == "images" else [DIMENSIONS]


def _view(title: str, recipe: Recipe, prior: float, least_rows: int = 0) -> Recipe:
    return replace(recipe, title=title, prior=float(prior), least_rows=least_rows)


def _recipe(dataset: Dataset, **settings: Value) -> Recipe:
    return recipe_for(dataset, settings)[0]


def _row_views(dataset: Dataset, settings: Settings) -> list[Recipe]:
    """A view for each dimension, and one for how they go together."""
    chosen = DIMENSIONS.read(settings)
    together = _recipe(
        dataset, density="gaussian", measure="kl-root", **({DIMENSIONS.key: chosen} if chosen else {})
    )
    plain = together.extractor
    count = len(plain.dimensions)
    if count > MOST_CORRELATED:
        together = replace(together, settings={**together.settings, "covariance": "diagonal"})
    moved = _recipe(dataset, density="histogram", measure="emd")

    def separately(extractor: Extractor, prior: float) -> list[Recipe]:
        return [
            _view(
                dimension.caption, Recipe.of(extractor.only(place), moved.density, moved.measure, {}), prior
            )
            for place, dimension in enumerate(extractor.dimensions)
        ]

    if count > MOST_SEPARATE:
        views = [_view("Each dimension by itself", Recipe.of(plain, moved.density, moved.measure, {}), count)]
    else:
        views = separately(plain, 1.0)
    if dataset.kind == "tracks" and not chosen:
        views += separately(Extractor.of(dataset, {"features": "dynamics"}), 1.0)
    return [*views, _view("Means, spreads and correlations together", together, count)]
