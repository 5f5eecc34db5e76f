"""One Gaussian per sample, or a chosen family for each of its dimensions."""

import numpy as np

from klgui.core.parameters import Parameter, Settings, bad_setting
from klgui.core.progress import Progress
from klgui.densities import families
from klgui.densities.encoder import Density, Encoder, Training
from klgui.densities.scaling import VARIANCE_FLOOR, Scaling
from klgui.features.extractor import Extractor
from klgui.features.selection import per_dimension

SUPPORTS = {
    "gaussian": "any numbers",
    "poisson": "whole numbers from 0",
    "binomial": "whole numbers from 0",
    "beta": "values from 0 to 1, or a stated range",
}

COVARIANCE = Parameter(
    "covariance", "Covariance", "Whether dimensions may go together.", "full", ("full", "diagonal")
)
FAMILIES = Parameter(
    "families",
    "Family of each dimension",
    f"As visits:poisson,share:beta, from {', '.join(SUPPORTS)}. Dimensions not named are Gaussian.",
    "",
)


class Gaussians(Encoder, frozen=True, eq=False):
    joins_bags = True

    scaling: Scaling
    full: bool

    @property
    def shape(self) -> tuple[int, ...]:
        count = len(self.extractor.dimensions)
        return (1 + 2 * count + (count * (count + 1) if self.full else 2 * count),)

    @property
    def shared(self) -> bool:
        return self.scaling.centre is None

    def encode(self, bag: np.ndarray) -> np.ndarray:
        rows = self.scaling.rows(bag).astype(float)
        mean = rows.mean(0)
        rows -= mean
        if not self.full:
            return families.diagonal_gaussian(mean, np.mean(rows**2, axis=0) + self.scaling.floor)
        return families.gaussian(mean, rows.T @ rows / len(rows) + self.scaling.floor * np.eye(len(mean)))

    def encode_joined(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        columns = np.array(self.scaling.scaled(rows).T, float, order="C")
        owners, seen = np.repeat(np.arange(len(lengths)), lengths), ~np.isnan(columns)

        def totals(values: np.ndarray) -> np.ndarray:
            return np.array([np.bincount(owners, own, len(lengths)) for own in values]).T

        # A missing value takes its bag's mean, and so adds nothing to the spread.
        means = totals(np.where(seen, columns, 0)) / np.maximum(totals(seen), 1)
        gaps = np.where(seen, columns - np.repeat(means.T, lengths, axis=1), 0)
        sizes = np.maximum(totals(seen.any(0)[None]), 1)
        if not self.full:
            return families.diagonal_gaussian(means, totals(gaps**2) / sizes + self.scaling.floor)
        scatter = np.array([own @ own.T for own in np.split(gaps, lengths.cumsum()[:-1], axis=1)])
        return families.gaussian(means, scatter / sizes[..., None] + self.scaling.floor * np.eye(len(gaps)))


class Products(Encoder, frozen=True, eq=False):
    """Independent dimensions, each of its own family. Half a count keeps estimates off the boundary."""

    scaling: Scaling
    names: tuple[str, ...]
    tops: tuple[int, ...]  # a binomial's trials: the largest training value

    @property
    def shape(self) -> tuple[int, ...]:
        return (1 + sum(4 if name in ("gaussian", "beta") else 2 for name in self.names),)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        scaled = self.scaling.rows(bag).astype(float)
        members = []
        for place, name in enumerate(self.names):
            values = bag[~np.isnan(bag[:, place]), place].astype(float)
            total, top = max(values.sum(), 0.0) + 0.5, self.tops[place]
            if name == "poisson":
                members.append(families.poisson(total / max(len(values), 1)))
            elif name == "binomial":
                trials = top * len(values)
                members.append(families.binomial(top, min(total, trials + 0.5) / (trials + 1)))
            elif name == "beta":
                members.append(_fitted_beta(values, self.extractor.support(place) or (0.0, 1.0)))
            else:
                column = scaled[:, [place]]
                members.append(families.diagonal_gaussian(column.mean(0), column.var(0) + self.scaling.floor))
        return families.product(members)


def _fitted_beta(values: np.ndarray, support: tuple[float, float]) -> np.ndarray:
    """By the method of moments."""
    unit = ((values - support[0]) / (support[1] - support[0])).clip(1e-3, 1 - 1e-3)
    mean, variance = (unit.mean(), unit.var()) if len(unit) else (0.5, 1 / 12)
    size = max(mean * (1 - mean) / (variance + 1e-4) - 1, 0.1)
    return families.beta(mean * size, (1 - mean) * size)


def fitting_families(values: np.ndarray, support: tuple[float, float] | None) -> list[str]:
    """The families whose support holds these values."""
    values = values[~np.isnan(values)]
    low, high = support or (0.0, 1.0)
    counts = bool(np.all((values >= 0) & (values == np.rint(values))))
    fits = {"poisson": counts, "binomial": counts, "beta": bool(np.all((values >= low) & (values <= high)))}
    return [name for name in SUPPORTS if fits.get(name, True)]


def _gaussians(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> Encoder:
    scaling = Scaling.fit(extractor, training.batch, settings, progress)
    return Gaussians(extractor, scaling, COVARIANCE.read(settings) == "full")


def _products(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> Encoder:
    rows = training.batch.pooled(extractor, progress)
    names = ["gaussian"] * len(extractor.dimensions)
    family = Parameter(FAMILIES.key, "", "", "", tuple(SUPPORTS))
    for place, (given,) in per_dimension(FAMILIES, settings, extractor.dimensions, 1).items():
        names[place] = name = str(family.parse(given))
        fitting = fitting_families(rows[:, place], extractor.support(place))
        if name not in fitting:
            raise bad_setting(
                f"The {name} family needs {SUPPORTS[name]}, which {extractor.dimensions[place].name} "
                f"does not keep to. Use {' or '.join(fitting)} for it."
            )
    tops = tuple(int(top) for top in np.nanmax(rows, axis=0, initial=1))
    scaling = Scaling.fit(extractor, training.batch, settings, progress.silent())
    return Products(extractor, scaling, tuple(names), tops)


GAUSSIAN = Density(
    "gaussian",
    "One Gaussian",
    "One bell curve per sample: its means, spreads and correlations.",
    "exponential",
    _gaussians,
    (COVARIANCE, VARIANCE_FLOOR),
)
PRODUCT = Density(
    "families",
    "A family per dimension",
    "A Gaussian, Poisson, binomial or beta distribution for each dimension.",
    "exponential",
    _products,
    (FAMILIES, VARIANCE_FLOOR),
    "pixels",
    learned_on_images=True,
)
