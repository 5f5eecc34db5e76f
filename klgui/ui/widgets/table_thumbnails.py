"""Thumbnails of a table's samples: signals against time where there is time, and otherwise bars of means."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from klgui.data.dataset import Observations, Sample

MOST_SIGNALS = 6
_MOST_BARS = 32
_PARTS = 64  # of a long signal, each drawn from its least value to its greatest
_CACHED = 400
_GAP_STEPS = 10  # a pause of this many usual steps breaks a line
_STRAY = 0.002  # the share of values at each end that may leave their lane's range


class TableThumbnails:
    """All samples share each column's scale, so that a still one looks still."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        some = (sample.content for sample in samples[:: len(samples) // 200 + 1])
        self._some = [content for content in some if isinstance(content, Observations)]
        self._lines = lru_cache(_CACHED)(self._signal_lines)

    def paint(self, painter: QPainter, box: QRectF, content: Observations, colour: QColor) -> None:
        if has_signals(content):
            self._paint_signals(painter, box, content, colour)
        else:
            self._paint_means(painter, box, content, colour)

    def _paint_signals(self, painter: QPainter, box: QRectF, content: Observations, colour: QColor) -> None:
        pen = QPen(colour, 1)
        pen.setCosmetic(True)
        painter.setPen(pen)
        painter.translate(box.topLeft())
        painter.scale(box.width(), box.height())
        for line in self._lines(content):
            if line.size() > 1:
                painter.drawPolyline(line)
            else:
                painter.drawPoints(line)

    def _signal_lines(self, content: Observations) -> list[QPolygonF]:
        """Within the unit square, in a lane for each column."""
        from klgui.exploration.timeline import envelope

        assert content.time is not None
        time, values = envelope(content.time, content.values[:, :MOST_SIGNALS], 0, np.inf, _PARTS)
        steps, lanes = np.diff(time), values.shape[1]
        pauses = steps > _GAP_STEPS * (np.median(steps[steps > 0]) if steps.any() else 0)
        across = (time - time[0]) / (np.ptp(time) or 1)
        down = (np.arange(lanes) + 0.95 - 0.9 * _shares(values, self._signal_ranges)) / lanes
        lines = []
        for signal in down.T:
            rows = np.flatnonzero(np.isfinite(signal))
            breaks = np.flatnonzero((np.diff(rows) > 1) | pauses[rows[:-1]]) + 1
            for own in np.split(rows, breaks) if len(rows) else ():
                lines.append(QPolygonF(list(map(QPointF, across[own].tolist(), signal[own].tolist()))))
        return lines

    def _paint_means(self, painter: QPainter, box: QRectF, content: Observations, colour: QColor) -> None:
        shares = _shares(_means(content), self._mean_ranges)
        width = box.width() / len(shares)
        for place, share in enumerate(shares.tolist()):
            if not np.isnan(share):
                height = box.height() * (0.06 + 0.94 * share)
                left = box.left() + (place + 0.15) * width
                painter.fillRect(QRectF(left, box.bottom() - height, 0.7 * width, height), colour)

    @cached_property
    def _signal_ranges(self) -> np.ndarray:
        rows = np.concatenate([_thinned(content, 100)[:, :MOST_SIGNALS] for content in self._some])
        known = (column[np.isfinite(column)] for column in rows.T)
        return np.array([np.quantile(c, (_STRAY, 1 - _STRAY)) if len(c) else (0, 0) for c in known]).T

    @cached_property
    def _mean_ranges(self) -> np.ndarray:
        means = np.array([_means(content) for content in self._some])
        return np.array([np.fmin.reduce(means), np.fmax.reduce(means)])


def has_signals(content: object) -> bool:
    return isinstance(content, Observations) and content.time is not None and len(content.time) > 1


def _shares(values: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    low, high = ranges
    return ((values - low) / np.where(high > low, high - low, 1)).clip(0, 1)


def _thinned(content: Observations, most: int) -> np.ndarray:
    return content.values[:: len(content.values) // most + 1]


def _means(content: Observations) -> np.ndarray:
    values = _thinned(content, 500)[:, :_MOST_BARS]
    counts = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
