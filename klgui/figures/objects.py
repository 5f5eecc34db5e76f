"""Figures of objects: an outline, the objects of an image, and their counts."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from klgui.core.palette import class_colour
from klgui.data.dataset import Dataset
from klgui.data.images.settings import PARTS
from klgui.data.settings import split_names
from klgui.exploration.objects import Counts, extent_of, objects_in, outlines
from klgui.figures.chart import GREY, Axis, Bitmap, Boxes, Chart, Line, Mark, Panel, Pointer, Text

_PART_COLOURS = ("#00c853", "#ff9100", "#00b8d4", "#ff4081")  # vivid, so that they show on any photo
Shapes = Mapping[int, np.ndarray]  # rows of x and y, by the index of a sample


def part_lines(picture: Any, dataset: Dataset | None = None) -> list[Line]:
    """The outlines of its mask, with the parts' names in that data."""
    names = split_names(PARTS.read(dataset.resolved_settings) or "") if dataset else ()
    named = dict(enumerate(names, 1)) if len(names) > 1 else {}
    return [
        Line(line[:, 0], line[:, 1], _PART_COLOURS[(part - 1) % 4], named.get(part, ""), width=0.75)
        for part, line in outlines(picture).items()
    ]


def marked_chart(picture: Any, pixels: np.ndarray, marks: list[Any], **further: Any) -> Chart:
    """`pixels` show the picture at any size, and the marks are in its own pixels."""
    width, height = extent_of(picture)
    chart = Chart([Panel([Bitmap(pixels, (0, width, height, 0)), *marks], to_scale=True)])
    return Chart(chart.panels, legend="below" if chart.labelled() else "", **further)


def shapes_in(dataset: Dataset, image: str) -> Shapes:
    """Of each object in it: the outline of a region, or else the box."""
    shapes = {}
    for index in objects_in(dataset, image):
        picture: Any = dataset.samples[index].content
        left, top, right, bottom = picture.box
        box = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top), (np.nan, np.nan)]
        own = outlines(picture) if picture.mask and picture.mask.region else {}
        shapes[index] = own[1] + (left, top) if own else np.array(box)
    return shapes


def scene_chart(
    dataset: Dataset, image: str, pixels: np.ndarray, shapes: Shapes, chosen: Container[int]
) -> Chart:
    """Every object in its class's colour, and the chosen ones in bold. A click gives a sample's index."""
    indices, targets = np.array(list(shapes), np.intp), dataset.targets
    names, colours = [*dataset.classes, "no class"], _colours(dataset)
    marks: list[Mark] = []
    for target in np.unique(targets[indices]).tolist():
        x, y = np.vstack([shapes[index] for index in indices[targets[indices] == target]]).T
        marks.append(Line(x, y, colours[target], names[target], width=0.6))
    if len(bold := [index for index in shapes if index in chosen]) < len(shapes) or len(bold) == 1:
        for index in bold:
            (x, y), target = shapes[index].T, targets[index]
            marks += [Line(x, y, "#fefefe", width=2.5), Line(x, y, colours[target], width=1.5)]
            if len(bold) == 1:
                middle = (np.nanmin(x) + np.nanmax(x)) / 2
                marks.append(Text(middle, np.nanmin(y), names[target], colours[target], "badge"))
    boxes = np.array([[*np.nanmin(own, 0), *np.nanmax(own, 0)] for own in shapes.values()]).reshape(-1, 4)
    order = np.argsort(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1))  # a click takes the smallest
    marks.append(Boxes(boxes[order], opacity=0, keys=indices[order]))

    def tip(at: Pointer) -> str:
        return "" if at.target is None else f"{dataset.samples[at.target].name}\n{names[targets[at.target]]}"

    picture = dataset.sources[image].content
    return marked_chart(picture, pixels, marks, caption=f"The objects of {image}, by class.", tip=tip)


def counts_chart(dataset: Dataset, counts: Counts) -> Chart:
    """A column for each image, with its classes one upon the other. A click gives the image's place."""
    places, tops = np.arange(len(counts.images)), counts.numbers.cumsum(axis=1)
    half = 0.4 if len(places) < 100 else 0.5
    left, right, bottoms = places + 1 - half, places + 1 + half, tops - counts.numbers
    marks = [
        Boxes(np.column_stack([left, low, right, top]), colour, name, keys=places)
        for name, colour, low, top in zip(counts.classes, _colours(dataset), bottoms.T, tops.T, strict=False)
    ]

    def tip(at: Pointer) -> str:
        if at.target is None:
            return ""
        each = zip(counts.classes, counts.numbers[at.target], strict=True)
        return "\n".join([counts.images[at.target], *(f"{name}: {count:,}" for name, count in each if count)])

    ticks = [(place + 1.0, str(place + 1)) for place in places] if len(places) < 10 else None
    across = Axis("Image, as numbered in the table", (0.4, len(places) + 0.6), ticks=ticks)
    panel = Panel(marks, across, Axis("Objects", (0, 1.04 * tops.max(initial=1)), grid=True))
    caption = "The objects of each class in each image."
    return Chart([panel], caption, wide=True, table=counts.table, legend="above", tip=tip)


def _colours(dataset: Dataset) -> list[str]:
    """By target, so that the last is for the objects without a class."""
    return [*(class_colour(leaf.colour) for leaf in dataset.tree.leaves() if leaf.enabled), GREY]
