"""The views that `auto` fuses on images."""

from msgspec.structs import replace

from klgui.classifiers.recipe import Recipe
from klgui.core.parameters import Settings, Value
from klgui.data.dataset import Dataset
from klgui.evaluation.custom import recipe_for
from klgui.features.measurements import is_outlined
from klgui.features.pixels import in_colour, own_channels
from klgui.features.pretrained.weights import PRETRAINED

LEAST_WINDOWS = 16  # fewer are no distribution


def image_views(dataset: Dataset, settings: Settings) -> list[Recipe]:
    def view(title: str, prior: float, least_rows: int = 0, **parts: Value) -> Recipe:
        return replace(recipe_for(dataset, parts)[0], title=title, prior=prior, least_rows=least_rows)

    def windows(title: str, feature: str, prior: float = 1.0) -> Recipe:
        return view(title, prior, LEAST_WINDOWS, features=feature, density="fisher", variance_floor=40.0)

    colour = in_colour(dataset.resolved_settings)
    mix, weight, bins = ("Mix of colours", 0.5, 16) if colour else ("Mix of greys", 0.2, 64)
    views = [
        windows("Fine shapes, whatever the lighting", "contrast"),
        windows("Coarse shapes and their height", "coarse"),
        windows("What lies where, in colour", "layout", 2.0)
        if colour
        else windows("What lies where", "layout"),
        view(mix, weight, density="joint-histogram", measure="diffusion", bins=bins),
        view("The whole picture", 0.15, density="holistic", holistic_size=32),
    ]
    if own_channels(dataset.resolved_settings):
        # A joint histogram of many channels would be nearly all empty cells.
        views[3] = view("Each channel's counts", 1.0, density="histogram", measure="emd")
        views.append(windows("Each channel's texture", "dct", 2.0))
    # Of an outlined object, size and shape say as much as all the rest.
    read = dataset.resolved_settings
    prior = 5.0 if is_outlined(read) else 1.0 if "boxes" in read else 0.3
    views.append(view("Measurements", prior, density="ranks"))
    if source := PRETRAINED.read(settings):
        # It starts with as much weight as all the others together.
        prior = sum(view.prior for view in views)
        views.append(view("What a pretrained network sees", prior, density="pretrained", pretrained=source))
    return views
