"""Zones: polygons in the files' own coordinates, and how each track visits them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.data.dataset import Dataset, Dimension, Motion
from klgui.data.labelling import Zone
from klgui.data.tracks.geography import degrees_of


def with_zone(dataset: Dataset, name: str, zone: Zone) -> Dataset:
    """A zone as the user gave it. What encloses nothing is an error."""
    if dataset.kind not in ("tracks", "pairs"):
        raise KlguiError(f"{dataset.name} holds no tracks, so it has no zones.", "bad_zone")
    if name in dataset.labelling.zones:
        raise KlguiError(f"There is a zone called '{name}' already.", "bad_zone")
    motions: list[Any] = [sample.content for sample in dataset.samples]
    fixed = dict.fromkeys(point for motion in motions for point in motion.skeleton.fixed)
    each = (corners(zone, motion, file_scale(dataset)) for motion in motions)
    found = next((own for own in each if own is not None), None)
    if found is None or len(found) < 3 or np.linalg.matrix_rank(found - found[0]) < 2:
        named = f", or as names among {listed(fixed, 30)}" if fixed else ""
        text = f"The zone {name} needs three or more corners that are not in line, as X,Y,X,Y,X,Y{named}."
        raise KlguiError(text, "bad_zone")
    if motions[0].globe is not None and (np.abs(found) > (360, 90)).any():
        raise KlguiError(f"The zone {name} needs a longitude and a latitude for each corner.", "bad_zone")
    return dataset.with_labelling(dataset.labelling.with_zone(name, zone))


def file_scale(dataset: Dataset) -> np.ndarray:
    """From the x and y of the first file to metres, or to degrees."""
    return np.array(next((own.scales[1:3] for own in dataset.plan.layouts if own.scales[2:]), (1.0, 1.0)))


def corners(zone: Zone, motion: Motion, scale: np.ndarray) -> np.ndarray | None:
    """Shape (corners, 2) in metres or degrees; None where they are no points of this recording."""
    if all(corner in motion.skeleton.fixed for corner in zone):
        return np.array([motion.skeleton.fixed[str(corner)] for corner in zone])
    if len(zone) % 2 or any(isinstance(own, str) or not abs(own) < 1e30 for own in zone):
        return None
    found = np.reshape(zone, (-1, 2)) * scale
    # An edge takes the short way round, also across the date line.
    return found if motion.globe is None else np.column_stack([_unwrapped(found[:, 0]), found[:, 1]])


def _unwrapped(longitudes: np.ndarray) -> np.ndarray:
    return longitudes if np.ptp(longitudes) == 360 else np.unwrap(longitudes, period=360)


def zone_numbers(dataset: Dataset) -> Iterator[tuple[Dimension, str]]:
    """Each with a phrase that explains it."""
    for name in dataset.labelling.zones:
        yield Dimension(f"time_in_{name}", "s", f"Time in {name}"), "Without the gaps"
        yield Dimension(f"entries_{name}", "", f"Entries into {name}"), "A start inside is one"
        yield Dimension(f"first_entry_{name}", "s", f"Time to first entry into {name}"), "From the start"


def visits(dataset: Dataset, progress: Progress) -> np.ndarray:
    """Shape (all samples, `zone_numbers`), of a track or the centre of a pair."""
    zones, scale = dataset.labelling.zones.values(), file_scale(dataset)
    found = np.full((len(dataset.samples), len(zones), 3), np.nan)
    for sample, row in zip(progress.each(dataset.samples), found, strict=True) if zones else ():
        motion: Any = sample.content
        flat = motion.globe is None
        x, y = motion.position.mean(axis=1).T[:2] if flat else degrees_of(motion.globe.mean(axis=1))
        for place, zone in enumerate(zones):
            if (polygon := corners(zone, motion, scale)) is not None:
                west = polygon[:, 0].min()
                inside = _inside(polygon, x if flat else (x - west) % 360 + west, y)
                # A step across the edge counts half.
                steps = (inside[1:] / 2 + inside[:-1] / 2)[np.diff(motion.piece) == 0]
                entered = motion.time[inside & ~np.append(False, inside[:-1])] - motion.time[0]
                row[place] = steps.sum() * motion.step, len(entered), entered[0] if len(entered) else np.nan
    return found.reshape(len(found), -1)


def _inside(polygon: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By the number of edges to the right. Of two zones that share an edge, just one has a point on it."""
    inside = np.zeros(len(x), bool)
    for ends in zip(polygon.tolist(), np.roll(polygon, 1, axis=0).tolist(), strict=True):
        (x0, y0), (x1, y1) = sorted(ends)
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside
