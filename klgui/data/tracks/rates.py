"""Recordings of a sensor at one rate, so that their windows hold the same changes from row to row."""

from collections.abc import Mapping
from typing import TypeVar, cast

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.text import counted
from klgui.core.units import time_text
from klgui.data.bouts import usual_step
from klgui.data.import_log import ImportLog
from klgui.data.samples import Observations
from klgui.data.settings import STEP
from klgui.data.tracks.raw import clean_channel
from klgui.data.tracks.resampling import Timing, along, check_points

T = TypeVar("T")

_SAME_RATE = 1.1
_EVEN_SHARE = 0.9  # of the steps, for rows to have a rate at all


def at_one_rate(
    recordings: Mapping[T, Observations], step: float | None, unit: str, log: ImportLog
) -> tuple[dict[T, Observations], float | None]:
    """The recordings and their step. Unless that is given, it is the longest of theirs."""
    steps = {key: own for key, content in recordings.items() if (own := _even_step(content))}
    if not (step := step or (float(f"{max(steps.values()):.5g}") if steps else None)):
        return dict(recordings), None
    others = [key for key, own in steps.items() if not 1 / _SAME_RATE < own / step < _SAME_RATE]
    if others:
        text = f"Resampled {counted(len(others), 'recording')} to a row every {time_text(step, unit)}."
        log.note("resampled", text, SetOption(STEP.key, advice=""))
    return {**recordings, **{key: _resampled(recordings[key], steps[key], step) for key in others}}, step


def _even_step(content: Observations) -> float:
    if content.time is None or not (step := usual_step(time := content.time[np.isfinite(content.time)])):
        return 0.0
    return step if (np.abs(np.diff(time) / step - 1) < 0.5).mean() > _EVEN_SHARE else 0.0


def _resampled(content: Observations, own_step: float, step: float) -> Observations:
    time = cast(np.ndarray, content.time)
    check_points(np.nanmax(time) / step * content.values.shape[1], step)
    grid = np.arange(int(np.nanmax(time) / step + 1e-6) + 1) * step
    # Averaging would narrow the distributions, so that they were unlike those recorded at this rate.
    timing = Timing(own_step, own_step, 0.0, None)
    values = np.column_stack(
        [along(clean_channel(time, own), 0.0, grid, None, timing) for own in content.values.T]
    )
    filled = ~np.isnan(values).all(axis=1)
    return Observations(values[filled], grid[filled], content.offset)
