"""Small pictures of samples: decoded images, drawn tracks, and a table's values."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Motion, Observations, Picture, Sample
from klgui.data.images.pictures import preview
from klgui.features.pixels import evened_out
from klgui.figures.pictures import to_rgba
from klgui.ui.jobs import Jobs, Task
from klgui.ui.widgets.painting import annotate

_BATCH = 24
_SIDE = 128  # pixels
_MOST_POINTS = 80
_LEAST_SPAN_METRES = 2.0
MOST_SIGNALS = 6
_MOST_BARS = 32
_PARTS = 64  # of a long signal, each drawn from its least value to its greatest
_CACHED = 400
_GAP_STEPS = 10  # a pause of this many usual steps breaks a line
_STRAY = 0.002  # the share of values at each end that may leave their lane's range


def to_image(pixels: np.ndarray) -> QImage:
    """From `Picture.pixels`."""
    return image_of(to_rgba(pixels))


def image_of(pixels: np.ndarray) -> QImage:
    """From RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(pixels)
    form = QImage.Format.Format_RGBA8888 if pixels.shape[2] == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], len(pixels), pixels.strides[0], form).copy()


def paint_image(painter: QPainter, box: QRectF, image: QImage) -> None:
    target = QRectF(QPointF(), image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(box.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, target.width() < 3 * image.width())
    painter.drawImage(target, image)


def least_span(samples: Sequence[Sample]) -> float:
    """For `paint_motion`, in metres: what suits walking people, or less where most tracks are shorter."""
    some = (sample.content for sample in samples[:: len(samples) // 100 + 1])
    spans = [np.ptp(one.position[..., :2], axis=(0, 1)).max() for one in some if isinstance(one, Motion)]
    usual = float(np.median(spans)) if spans else 0.0
    return usual if 0 < usual < _LEAST_SPAN_METRES else _LEAST_SPAN_METRES


def paint_motion(
    painter: QPainter, box: QRectF, motion: Motion, colour: QColor, least: float = _LEAST_SPAN_METRES
) -> None:
    """The paths from above, to scale, with a dot where each starts and a break at each gap.

    The box spans at least `least` metres, so that standing still shows as a dot and not as magnified noise.
    """
    rows = np.unique(np.linspace(0, len(motion.time) - 1, _MOST_POINTS).astype(int))
    points, piece = motion.position[rows, :, :2], motion.piece[rows]
    low, high = np.nanmin(points, axis=(0, 1)), np.nanmax(points, axis=(0, 1))
    span = np.maximum(high - low, least)
    scale = min(box.width() / span[0], box.height() / span[1])
    points = (points - (low + high) / 2) * (scale, -scale) + (box.center().x(), box.center().y())
    painter.setPen(QPen(colour, 1.5))
    painter.setBrush(colour)
    for path in points.swapaxes(0, 1):
        for stretch in np.split(path, np.flatnonzero(np.diff(piece)) + 1):
            _paint_line(painter, QPolygonF([QPointF(x, y) for x, y in stretch.tolist()]))
        painter.drawEllipse(QPointF(*path[0].tolist()), 1.8, 1.8)


def _paint_line(painter: QPainter, line: QPolygonF) -> None:
    if line.size() > 1:
        painter.drawPolyline(line)
    else:
        painter.drawPoints(line)


class Thumbnails(QObject):
    """Paints samples for one view. An image is decoded in the background, and the view then repainted."""

    def __init__(self, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self._view, self._decoding = parent, Task(jobs, self._store, self)
        self._images: OrderedDict[int, QImage] = OrderedDict()  # by the sample's index
        self._wanted: dict[int, Picture] = {}
        self._samples: Sequence[Sample] = ()
        self._tables = TableThumbnails(())
        self._least, self._even_out = _LEAST_SPAN_METRES, ""
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fetch)

    def paint(self, painter: QPainter, box: QRectF, dataset: Dataset, index: int, colour: QColor) -> None:
        if dataset.samples is not self._samples:
            # Another labelling has other samples, but the same contents in the same places.
            if not self._samples or dataset.samples[0].content is not self._samples[0].content:
                self.clear()
                drawn = () if dataset.kind == "images" else dataset.samples
                self._least, self._tables = least_span(drawn), TableThumbnails(drawn)
                self._even_out = str(dataset.resolved_settings.get("even_out", ""))
            self._samples = dataset.samples
        sample = dataset.samples[index]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if isinstance(sample.content, Motion):
            paint_motion(painter, box.adjusted(5, 5, -5, -5), sample.content, colour, self._least)
        elif isinstance(sample.content, Observations):
            paint = self._tables.paint_signals if has_signals(sample.content) else self._tables.paint_means
            paint(painter, box.adjusted(5, 5, -5, -5), sample.content, colour)
        elif (image := self._images.get(index)) is None:
            self._wanted[index] = sample.content
            self._soon.start()
        elif image.isNull():
            annotate(painter, box, "Unreadable")
        else:
            self._images.move_to_end(index)
            paint_image(painter, box, image)
        painter.restore()

    def clear(self) -> None:
        self._decoding.forget()
        self._images.clear()
        self._wanted.clear()
        self._samples, self._tables = (), TableThumbnails(())

    def _fetch(self) -> None:
        if self._decoding.pending:
            return
        batch = [item for item in self._wanted.items() if item[0] not in self._images][:_BATCH]
        self._wanted.clear()
        if batch:
            self._decoding.start(partial(_decode, batch, self._even_out))

    def _store(self, images: dict[int, QImage]) -> None:
        self._images.update(images)
        while len(self._images) > _CACHED:
            self._images.popitem(last=False)
        # The repaint asks again for what is still in view, and for nothing that has scrolled past.
        self._wanted.clear()
        self._view.update()


def _decode(batch: list[tuple[int, Picture]], even_out: str, progress: Progress) -> dict[int, QImage]:
    images = {}
    for index, picture in progress.each(batch):
        try:
            pixels = preview(picture, _SIDE)
            images[index] = _outlined(to_image(evened_out(pixels, even_out) if even_out else pixels), picture)
        except (KlguiError, OSError):
            images[index] = QImage()
    return images


def _outlined(image: QImage, picture: Picture) -> QImage:
    if getattr(picture, "mask", None) is None:
        return image
    from klgui.exploration.objects import extent_of
    from klgui.figures.objects import part_lines

    scale = image.width() / extent_of(picture)[0]
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for line in part_lines(picture):
            painter.setPen(QPen(QColor(line.colour), 1.4))
            points = scale * np.column_stack([line.x, line.y])
            for loop in np.split(points, np.flatnonzero(np.isnan(line.x)) + 1):
                painter.drawPolyline([QPointF(x, y) for x, y in loop[:-1].tolist()])
    return image


class TableThumbnails:
    """Signals against time, or bars of means. All share each column's scale, so a still one looks still."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        some = (sample.content for sample in samples[:: len(samples) // 200 + 1])
        self._some = [content for content in some if isinstance(content, Observations)]
        self._lines = lru_cache(_CACHED)(self._signal_lines)

    def paint_signals(self, painter: QPainter, box: QRectF, content: Observations, colour: QColor) -> None:
        pen = QPen(colour, 1)
        pen.setCosmetic(True)
        painter.setPen(pen)
        painter.translate(box.topLeft())
        painter.scale(box.width(), box.height())
        for line in self._lines(content):
            _paint_line(painter, line)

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

    def paint_means(self, painter: QPainter, box: QRectF, content: Observations, colour: QColor) -> None:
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
