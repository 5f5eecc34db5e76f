"""A feature with its settings fixed: the whole recipe from a sample to its bag."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from klgui.core.parameters import Parameter, Settings, Value, bad_setting
from klgui.core.presets import with_preset
from klgui.data.dataset import Dataset, Dimension, Observations
from klgui.features.declaration import Feature
from klgui.features.formulas import DERIVE, settings_over
from klgui.features.measurements import MEASURED
from klgui.features.observables import OBSERVABLES, formula_settings
from klgui.features.order import CHANGES, DYNAMICS, PATH, PHASES
from klgui.features.patterns import COARSE, CONTRAST, LAYOUT
from klgui.features.pixels import PIXELS, own_channels
from klgui.features.selection import (
    DIMENSIONS,
    RANGES,
    Range,
    chosen_columns,
    chosen_ranges,
    narrowed,
    outside,
)
from klgui.features.windows import DCT, MEAN_SCALE, SIDE

_OF_IMAGES = PIXELS, MEASURED, DCT, CONTRAST, COARSE, LAYOUT
_OF_ROWS = OBSERVABLES, DYNAMICS, CHANGES, PHASES, PATH
FEATURES = {feature.name: feature for feature in (*_OF_IMAGES, *_OF_ROWS)}
_OF_PICTURES, _OF_OBJECTS = ("colour", "size", "channel_ranges", "even_out"), ("masks", "parts", "boxes")

FEATURE: Parameter[str | None] = Parameter(
    "features",
    "Features",
    "What a sample is a bag of. Images: pixels for histograms, dct for Gaussians and mixtures.",
    None,
    tuple(FEATURES),
)
PARAMETERS: tuple[Parameter[Any], ...] = (
    FEATURE,
    DIMENSIONS,
    *dict.fromkeys(parameter for feature in FEATURES.values() for parameter in feature.parameters),
)


def features_for(kind: str) -> list[Feature]:
    """The features that suit a kind of data, the plainest first."""
    return [feature for feature in FEATURES.values() if kind in feature.kinds]


def has_time(dataset: Dataset) -> bool:
    """Whether every sample's rows are in order of time."""
    if dataset.kind != "table":
        return dataset.kind != "images"
    contents = [sample.content for sample in dataset.samples]
    return bool(contents) and all(isinstance(c, Observations) and c.time is not None for c in contents)


def features_of(dataset: Dataset) -> list[Feature]:
    """Those that suit this data: a table without a time column has no changes or phases."""
    timed = has_time(dataset)
    return [feature for feature in features_for(dataset.kind) if timed or not feature.needs_time]


def require_time(dataset: Dataset, what: str) -> None:
    if not has_time(dataset):
        text = f"{what} reads the order of the rows, and {dataset.name} has no time column."
        raise bad_setting(text)


class Extractor(Struct, frozen=True):
    feature: str
    settings: dict[str, Value]
    dimensions: tuple[Dimension, ...]
    columns: tuple[int, ...]  # where `dimensions` lie among all that the feature gives
    ranges: tuple[Range, ...] = ()  # on the plain observables, whatever the feature

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings) -> Extractor:
        """The feature that `settings` name, or else the plainest one for the data."""
        given, settings = settings, with_preset({**dataset.resolved_settings, **settings})
        suited = features_for(dataset.kind)
        feature = FEATURES[FEATURE.read(settings) or suited[0].name]
        if feature not in suited:
            names = " or ".join(other.name for other in features_of(dataset))
            raise bad_setting(f"features={feature.name} does not suit {dataset.kind}. Use {names}.")
        if feature.needs_time:
            require_time(dataset, f"features={feature.name}")
        own = {
            key: dataset.resolved_settings[key]
            for key in (*_OF_PICTURES, *_OF_OBJECTS * (feature is MEASURED))
            if key in dataset.resolved_settings
        }
        own |= {p.key: p.read(settings) for p in feature.parameters if p.read(settings) is not None}
        own |= feature.constants
        if dataset.kind != "images":
            own |= formula_settings(dataset)
        elif feature is MEASURED and (formulas := DERIVE.read(dataset.resolved_settings)):
            own |= settings_over(formulas, feature.dimensions(dataset, own))
        every = feature.dimensions(dataset, own)
        # A preset's dimensions are among the plainest feature's.
        columns = chosen_columns(settings if feature is suited[0] else given, every)
        if dataset.kind == "images" and (RANGES.read(settings) or dataset.labelling.cleaning.ranges):
            raise bad_setting("Range filters and the yucel2019 preset are for tracks and tables, not images.")
        dimensions = tuple(every[column] for column in columns)
        plain = suited[0].dimensions(dataset, own)
        ranges = narrowed(chosen_ranges(settings, plain), dataset.labelling.cleaning.ranges, plain)
        return cls(feature.name, own, dimensions, columns, ranges)

    def only(self, dimension: int) -> Extractor:
        return replace(self, dimensions=(self.dimensions[dimension],), columns=(self.columns[dimension],))

    def orthonormal(self) -> Extractor:
        """As classifiers take it."""
        return replace(self, settings={**self.settings, MEAN_SCALE: 1.0}) if self.declaration is DCT else self

    def true_scale(self, dimension: int) -> float:
        """The factor from a dimension's values to its unit."""
        is_mean = self.declaration is DCT and self.dimensions[dimension].name.endswith("dct0")
        return 1 / (SIDE * float(self.settings[MEAN_SCALE])) if is_mean else 1.0

    @property
    def declaration(self) -> Feature:
        return FEATURES[self.feature]

    @property
    def on_images(self) -> bool:
        """What is made from images is slow enough to keep on disk between sessions."""
        return "images" in self.declaration.kinds

    @property
    def keeps_bags(self) -> bool:
        """In memory while a job runs. A bag of pixels or windows is large, and made again when needed."""
        return self.declaration.corners is None

    def bag(self, content: Any) -> np.ndarray:
        """Shape (rows, dimensions); NaN where a value was not observed."""
        return self.bag_and_rows(content)[0]

    def bag_and_rows(self, content: Any) -> tuple[np.ndarray, np.ndarray]:
        """The bag, and which of the feature's rows (moments, pixels, windows) the range filters kept."""
        bag, kept = self.whole_bag(content)
        return self.chosen_from(bag), kept

    def whole_bag(self, content: Any) -> tuple[np.ndarray, np.ndarray]:
        """The same, with all of the feature's dimensions."""
        bag = self.declaration.bag(content, self.settings)
        kept = np.ones(len(bag), bool)
        if not self.ranges:
            return bag, kept
        plain = bag if self.declaration is OBSERVABLES else OBSERVABLES.bag(content, self.settings)
        for limits in self.ranges:
            kept &= ~outside(plain, limits)
        return bag[kept], kept

    def whole_bags(self, contents: Sequence[Any]) -> list[np.ndarray]:
        if self.declaration.bags and not self.ranges:
            return self.declaration.bags(contents, self.settings)
        return [self.whole_bag(content)[0] for content in contents]

    def chosen_from(self, whole: np.ndarray) -> np.ndarray:
        return whole if len(self.columns) == whole.shape[1] else whole.take(self.columns, axis=1)

    def support(self, dimension: int) -> tuple[float, float] | None:
        """A dimension's range, where it is known without looking at data."""
        if self.declaration is PIXELS and (channels := own_channels(self.settings)):
            return channels[self.columns[dimension]][1:]
        stated = {place: (low, high) for place, low, high in self.ranges if self.declaration is OBSERVABLES}
        return stated.get(self.columns[dimension], self.declaration.support)

    def pattern(self, dimension: int) -> np.ndarray | None:
        """The picture of what a dimension responds to, shape (8, 8, 3) on a 0-255 scale."""
        draw = self.declaration.pattern
        return draw(self.columns[dimension], self.settings) if draw else None

    def corners(self, content: Any) -> np.ndarray | None:
        """For each row of an image's bag, the (top, left, side) of its square in `pixels.decoded`."""
        locate = self.declaration.corners
        return locate(content, self.settings) if locate else None
