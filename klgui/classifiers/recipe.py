"""A method with nothing left to defaults: what a run stores, and what a learner is built from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from klgui.core.parameters import Parameter, Settings, Value
from klgui.core.progress import Progress
from klgui.densities.catalogue import DENSITIES
from klgui.densities.encoder import Density, Encoder, Training
from klgui.densities.histogram import SMOOTHING
from klgui.features.extractor import Extractor
from klgui.measures.catalogue import measures_for
from klgui.measures.declaration import Measure


class Recipe(Struct, frozen=True):
    """One view of the data: features, a density and, where the classifier needs one, a measure."""

    extractor: Extractor
    density_name: str
    measure_name: str | None
    settings: dict[str, Value]
    # Where several views are fused:
    title: str = ""
    prior: float = 1.0  # its weight before any data is seen
    least_rows: int = 0  # with shorter bags, such as the one window of a tiny image, it is left out
    family: str = ""  # the weights of a family's views rise and fall together
    faint_below: float = 0.0  # with a median divergence below this, its prior shrinks in proportion

    @classmethod
    def of(
        cls,
        extractor: Extractor,
        density: Density,
        measure: Measure | None,
        settings: Settings,
        further: Iterable[Parameter[Any]] = (),
    ) -> Recipe:
        """Defaults are written into the settings: the density's, the measure's and `further` ones."""
        parameters = (*density.parameters, *(measure.parameters if measure else ()), *further)
        defaults = {p.key: p.default for p in parameters if p.default is not None}
        if measure and not measure.needs_smoothing and SMOOTHING.key in defaults:
            defaults[SMOOTHING.key] = 0.0
        return cls(
            extractor.orthonormal(), density.name, measure.name if measure else None, {**defaults, **settings}
        )

    @property
    def density(self) -> Density:
        return DENSITIES[self.density_name]

    @property
    def measure(self) -> Measure | None:
        return measures_for(self.density.family)[self.measure_name] if self.measure_name else None

    def fit_encoder(self, training: Training, progress: Progress) -> Encoder:
        return self.density.fit(self.extractor, training, self.settings, progress)


class ResolvedMethod(Struct, frozen=True):
    """It gives the same model again, whatever has since become of the named method and its defaults."""

    classifier: str
    views: tuple[Recipe, ...]
    settings: dict[str, Value] = {}  # how several views are fused
