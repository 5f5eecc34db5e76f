"""The geometry of the report's pictures. The templates turn it into SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.palette import class_colour
from klgui.evaluation.results import Confusion

_DASHES = ("none", "6,2", "2,2", "7,2,2,2")
_RIGHT, _WRONG = (36, 86, 214), (213, 94, 0)
_LEFT, _WIDTH, _BASE, _HEIGHT = 36, 250, 142, 116  # of the axes in a distribution's picture
_MAP_SIDE = 480


@dataclass(frozen=True)
class Pen:
    name: str
    colour: str
    dashes: str  # so that colour is not the only cue

    @classmethod
    def of(cls, name: str, colour: int, order: int) -> "Pen":
        return cls(name, class_colour(colour), _DASHES[order % len(_DASHES)])


@dataclass(frozen=True)
class Distribution:
    title: str
    unit: str
    curves: list[tuple[Pen, str]]  # with its points
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]

    @classmethod
    def of(
        cls, title: str, unit: str, edges: np.ndarray, counts: np.ndarray, pens: Sequence[Pen]
    ) -> "Distribution":
        percent = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
        low, high, top = float(edges[0]), float(edges[-1]), 1.05 * float(percent.max()) or 1.0
        xs = np.repeat(_LEFT + (edges - low) / (high - low) * _WIDTH, 2)[1:-1]
        heights = np.repeat(_BASE - percent / top * _HEIGHT, 2, axis=1)
        return cls(
            title,
            unit,
            [
                (pen, " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)))
                for pen, ys in zip(pens, heights, strict=True)
            ],
            [(round(_LEFT + (x - low) / (high - low) * _WIDTH, 1), f"{x:g}") for x in _ticks(low, high)],
            [(round(_BASE - y / top * _HEIGHT, 1), f"{y:g}%") for y in _ticks(0, top)],
        )


@dataclass(frozen=True)
class Cell:
    row: int
    column: int
    count: int
    share: float
    right: bool
    fill: str
    ink: str


def cells(confusion: Confusion, every: bool) -> list[Cell]:
    """Every cell, or those that are not empty. Mistakes are shaded on a scale of their own."""
    shares = np.nan_to_num(confusion.row_shares)
    right = confusion.right[:, None] == np.arange(len(confusion.columns))
    strengths = np.where(right, shares, 0.6 * shares / max(shares[~right].max(initial=0.0), 0.1))
    found = []
    for row, column in np.argwhere(every | (confusion.counts > 0)).tolist():
        strength, is_right = float(strengths[row, column]), bool(right[row, column])
        strength = strength if every else 0.25 + 0.75 * strength
        fill = _hex([255 + (end - 255) * strength for end in (_RIGHT if is_right else _WRONG)])
        ink = "#ffffff" if is_right and strength > 0.6 else "#1b2232"
        count, share = int(confusion.counts[row, column]), float(shares[row, column])
        found.append(Cell(row, column, count, share, is_right, fill, ink))
    return found


@dataclass(frozen=True)
class HeatMap:
    """A matrix too large for a table."""

    width: float  # of a cell
    height: float
    cells: list[Cell]
    rows: list[tuple[int, str]]  # as many names as fit
    columns: list[tuple[int, str]]

    @classmethod
    def of(cls, confusion: Confusion) -> "HeatMap":
        rows, columns = (
            list(enumerate(names))[:: math.ceil(len(names) / 40)]
            for names in (confusion.rows, confusion.columns)
        )
        sides = _MAP_SIDE / len(confusion.columns), _MAP_SIDE / len(confusion.rows)
        return cls(*sides, cells(confusion, False), rows, columns)


def _ticks(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= (high - low) / 5)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _hex(channels: Sequence[float]) -> str:
    return "#" + "".join(f"{round(channel):02x}" for channel in channels)
