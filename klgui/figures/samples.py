"""Figures of the samples themselves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from klgui.core.palette import class_colour
from klgui.data.dataset import Dataset, Motion, Observations, Picture
from klgui.figures.bars import Bar, bar_list
from klgui.figures.chart import BARE, GREY, Axis, Bitmap, Chart, Dots, Line, Mark, Panel, broken
from klgui.figures.histograms import MOST_OVERLAID, axis_title, own_units
from klgui.figures.pictures import to_rgba

MOST_SAMPLES = 24
_PICTURE_SIDE = 384
_MOST_COLUMNS = 12


def track_panel(motion: Motion, colour: str, factor: float = 1.0, unit: str = "m", title: str = "") -> Panel:
    """From above and to scale, with a dot where each member starts."""
    x, y = factor * motion.position[0, :, :2].T
    marks = [*track_lines(motion, colour, factor), Dots(x, y, colour)]
    across, up = Axis(f"x ({unit})", brief=BARE), Axis(f"y ({unit})", brief=BARE)
    return Panel(marks, across, up, remark=title, to_scale=True, ruler=unit)


def track_lines(motion: Motion, colour: str, factor: float, rows: slice = slice(None)) -> list[Mark]:
    """One for each member, with a break at each gap."""
    joined = np.append(np.diff(motion.piece[rows]) == 0, False)
    return [
        Line(*broken(x, y, joined), colour, print_dashes=member)
        for member, (x, y) in enumerate(factor * motion.position[rows, :, :2].transpose(1, 2, 0))
    ]


def gallery_chart(dataset: Dataset, indices: Sequence[int], factor: float = 1.0, unit: str = "m") -> Chart:
    """The first few of these samples. `factor` turns metres into `unit`."""
    leaves = {label: leaf for leaf in dataset.tree.leaves() for label in leaf.labels}
    panels = []
    for sample in (dataset.samples[index] for index in indices[:MOST_SAMPLES]):
        leaf, content = leaves.get(sample.label), sample.content
        colour = class_colour(leaf.colour) if leaf else GREY
        title = f"{sample.name} ({leaf.name if leaf else 'no label'})"
        if isinstance(content, Motion):
            panels.append(track_panel(content, colour, factor, unit, title))
        elif isinstance(content, Observations) and content.time is not None:
            panels.append(_signal_panel(content.time, content.values, dataset, title))
        elif isinstance(content, Observations):
            means = np.ma.masked_invalid(content.values[:, :_MOST_COLUMNS]).mean(0).filled(0.0)
            names = [dimension.caption for dimension in dataset.measured[:_MOST_COLUMNS]]
            bars = [Bar(name, mean, colour=colour) for name, mean in zip(names, means, strict=True)]
            panels.append(replace(bar_list(bars, "Mean"), remark=title))
        else:
            panels.append(_picture_panel(content, title))
    caption = f"{len(panels)} of {len(indices):,} {dataset.noun}s in {dataset.name}, each with its class."
    return Chart(panels, caption, narrowest=8 if dataset.kind == "images" else 14)


def _signal_panel(time: np.ndarray, values: np.ndarray, dataset: Dataset, title: str) -> Panel:
    """The first few columns. Their units are in the legend."""
    lines = [
        Line(time - time[0], values[:, place], class_colour(place), axis_title(column, own_units), width=0.6)
        for place, column in enumerate(dataset.measured[:MOST_OVERLAID])
    ]
    return Panel(lines, Axis(f"Time ({dataset.base_units.time})"), Axis("Value"), remark=title)


def _picture_panel(image: Picture, title: str) -> Panel:
    from klgui.data.images.pictures import preview
    from klgui.exploration.objects import extent_of
    from klgui.figures.objects import part_lines

    lines, extent = part_lines(image), None
    if lines:
        width, height = extent_of(image)
        extent = 0, width, height, 0
    pixels = cache(lambda: to_rgba(preview(image, _PICTURE_SIDE)))
    return Panel([Bitmap(pixels, extent), *lines], remark=title, to_scale=True)
