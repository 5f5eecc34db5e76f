"""The method `auto`: the views that it fuses for each kind of data."""

from typing import Any

from msgspec.structs import replace

from klgui.classifiers.fusion import FusionLearner
from klgui.classifiers.landmarks import KERNEL, LANDMARKS, landmark_settings
from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.core.parameters import Parameter, Settings, Value
from klgui.data.dataset import Dataset
from klgui.evaluation.custom import recipe_for
from klgui.evaluation.image_views import image_views
from klgui.evaluation.method import Method
from klgui.features.extractor import Extractor, has_time
from klgui.features.pretrained.weights import PRETRAINED
from klgui.features.selection import DIMENSIONS

MOST_SEPARATE = 16  # with more dimensions than this, their weights could not be learned steadily
MOST_CORRELATED = 32
LEAST_STEPS = 4  # fewer rows have no order worth reading
FAINT_GAUSSIANS = 0.3  # √nats. Series that were each standardised all have the same Gaussian.

ORDER = Parameter(
    "order",
    "Use the order in time",
    "Also looks at changes, phases and patterns, and keeps them where they help on the training part.",
    True,
)
PATH = Parameter(
    "path",
    "Use the path's shape and direction",
    "Switch it off where the way that a track heads, such as north or left, is no part of the question.",
    True,
)


class AutoMethod(Method):
    """It chooses its own features, densities and measures."""

    def resolve(self, dataset: Dataset, settings: Settings) -> ResolvedMethod:
        fusing: dict[str, Value]
        if dataset.kind == "images":
            views, fusing = image_views(dataset, settings), {"pairwise": False, "spread": 0.7, "ridge": 0.1}
        else:
            views = [*_row_views(dataset, settings), *_order_views(dataset, settings)]
            # More views to weigh leave more room to fit noise, so these keep closer to their priors.
            fusing = {"pairwise": True, "spread": 0.4, "ridge": 0.2}
        return ResolvedMethod(
            FusionLearner.name, _with_distinct_titles(views), fusing | landmark_settings(settings)
        )

    def parameters(self, dataset: Dataset, settings: Settings) -> list[Parameter[Any]]:
        if dataset.kind == "images":
            return [PRETRAINED, KERNEL, LANDMARKS]
        return [
            DIMENSIONS,
            *[ORDER] * has_time(dataset),
            *[PATH] * (dataset.kind == "tracks"),
            KERNEL,
            LANDMARKS,
        ]


def _with_distinct_titles(views: list[Recipe]) -> tuple[Recipe, ...]:
    """A view's share is kept under its title, and a column may be called like another view."""
    distinct: dict[str, Recipe] = {}
    for view in views:
        numbered = (f"{view.title} ({number})" for number in range(2, len(views) + 1))
        title = next(title for title in (view.title, *numbered) if title not in distinct)
        distinct[title] = replace(view, title=title)
    return tuple(distinct.values())


def _view(title: str, recipe: Recipe, prior: float, family: str = "histograms") -> Recipe:
    return replace(recipe, title=title, prior=float(prior), family=family)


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
    together = replace(together, faint_below=FAINT_GAUSSIANS)
    return [*views, _view("Means, spreads and correlations together", together, count, "gaussian")]


def _order_views(dataset: Dataset, settings: Settings) -> list[Recipe]:
    if not (has_time(dataset) and ORDER.read(settings)):
        return []
    chosen = DIMENSIONS.read(settings)

    def view(title: str, prior: float, family: str, **parts: Value) -> Recipe:
        named = {DIMENSIONS.key: chosen} if chosen else {}
        recipe = _recipe(dataset, density="series", measure="euclidean", **named, **parts)
        return replace(_view(title, recipe, prior, family), least_rows=LEAST_STEPS)

    views = [
        view("Changes over time", 0.3, "order", aspect="changes"),
        view("Phases, from start to end", 0.3, "order", aspect="phases"),
        view("Recurring patterns", 0.4, "order", aspect="patterns"),
    ]
    # A sensor's channels lead and follow each other. A track's dimensions all derive from one path.
    if dataset.kind == "table" and 1 < len(views[0].extractor.dimensions) <= MOST_CORRELATED:
        views.append(view("Which dimension follows which", 0.3, "order", aspect="delays"))
    if dataset.kind == "tracks" and PATH.read(settings) and not chosen:
        views.append(view("The path's shape and direction", 1.0, "path", features="path"))
    return views
