"""The sample itself: an image with the parts that pulled each way, or a track from above."""

from dataclasses import replace

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from klgui.data.dataset import Motion
from klgui.exploration.explanations.saliency import PullMap
from klgui.ui.theme import theme
from klgui.ui.widgets.bars import ColouredClass
from klgui.ui.widgets.painting import LEFT, RIGHT, PaintedPlot, Table, block, line, ticks, write
from klgui.ui.widgets.thumbnails import paint_image, to_image

_MOST_POINTS = 600


def fitted(image: QImage, box: QRectF) -> QRectF:
    target = QRectF(QPointF(), image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(box.center())
    return target


class PullPicture(PaintedPlot):
    """The image, and beside it a faint copy tinted by the pulls. Hatching marks the rival's parts."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "Parts that pulled each way")
        self._pixels: np.ndarray | None = None
        self._pulls: PullMap | None = None
        self._parties = ColouredClass("", 0), ColouredClass("", 1)
        self._image = self._faint = QImage()

    def set_picture(
        self, pixels: np.ndarray, pulls: PullMap | None, parties: tuple[ColouredClass, ColouredClass]
    ) -> None:
        if pixels is not self._pixels:
            self._image, self._faint = to_image(pixels), to_image(140 + 0.45 * pixels.mean(2, keepdims=True))
        self._pixels, self._pulls, self._parties = pixels, pulls, parties
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self._image.isNull():
            return
        plain, tinted = self._boxes()
        paint_image(painter, plain, self._image)
        paint_image(painter, tinted, self._faint)
        if self._pulls is None:
            return
        painter.drawImage(tinted, self._tint(self._pulls.values, tinted))
        half, height = self.width() / 2, theme.px(18)
        for party, mark, left, align in zip(self._parties, "■▨", (0, half + 6), (RIGHT, LEFT), strict=True):
            box = QRectF(left, tinted.bottom() + 2, half - 6, height)
            write(painter, box, f"{mark} {party.name}", align, party.colour, "small", True)

    def table(self) -> Table:
        yield "row", "column", f"pull to {self._parties[0].name} (+) or {self._parties[1].name} (-)"
        if self._pulls:
            yield from ((*place, float(value)) for place, value in np.ndenumerate(self._pulls.values))

    def tip(self, point: QPointF) -> str:
        return self._pulls.note if self._pulls else ""

    def _boxes(self) -> tuple[QRectF, QRectF]:
        box = fitted(self._image, QRectF(0, 0, self.width() / 2 - 3, self.height() - theme.px(20)))
        box.moveRight(self.width() / 2 - 3)
        return box, box.translated(box.width() + 6, 0)

    def _tint(self, values: np.ndarray, box: QRectF) -> QImage:
        size = max(round(box.width()), 1), max(round(box.height()), 1)
        pulls = np.asarray(Image.fromarray(values.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
        strength = (np.abs(pulls) / (np.quantile(np.abs(pulls), 0.97) or 1)).clip(0, 1)
        hatched = (pulls < 0) & (np.indices(pulls.shape).sum(0) % 6 < 2)
        rgba = np.array([party.colour.getRgb() for party in self._parties], np.uint8)[(pulls < 0).astype(int)]
        rgba[..., 3] = strength**0.8 * np.where(hatched, 90, 215)
        return QImage(rgba.data, *size, QImage.Format.Format_RGBA8888).copy()


class TrackPlot(PaintedPlot):
    """From above and to scale: up to a moment, or whole with a dot at its start."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "Track")
        self.motion: Motion | None = None
        self._party, self._moment, self._whole = ColouredClass("", 0), 0, True

    def set_motion(self, motion: Motion | None, party: ColouredClass, moment: int | None = None) -> None:
        self.motion, self._party, self._moment, self._whole = motion, party, moment or 0, moment is None
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not (motion := self.motion):
            return
        colours, box = theme.colours, QRectF(self.rect()).adjusted(14, 14, -14, -theme.px(28))
        block(painter, QRectF(self.rect()), colours.window, 6)
        rows = np.unique([*np.linspace(0, len(motion.time) - 1, _MOST_POINTS).astype(int), self._moment])
        drawn = replace(motion, position=motion.position[rows, :, :2], piece=motion.piece[rows])
        low, high = drawn.position.min((0, 1)), drawn.position.max((0, 1))
        scale = max(float(min((box.width(), box.height()) / np.maximum(high - low, 2.0))), 1e-12)
        points = (drawn.position - (low + high) / 2) * (scale, -scale) + (box.center().x(), box.center().y())
        now = int(np.searchsorted(rows, self._moment))
        passed = len(rows) if self._whole else now + 1
        for path in points.swapaxes(0, 1):
            for count, colour in ((len(rows), QColor(colours.border)), (passed, self._party.colour)):
                painter.setPen(QPen(colour, 2))
                for stretch in np.split(path[:count], np.flatnonzero(np.diff(drawn.piece[:count])) + 1):
                    painter.drawPolyline([QPointF(x, y) for x, y in stretch.tolist()])
            painter.setBrush(self._party.colour)
            painter.drawEllipse(QPointF(*path[now].tolist()), 3.5, 3.5)
        metres, y = ticks(0, max(box.width(), 1) / scale, 8)[1], self.height() - theme.px(12)
        line(painter, (12, y, 12 + metres * scale, y), colours.muted, 2)
        words = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        write(
            painter, QRectF(18 + metres * scale, y - 10, 100, 20), words, colour=colours.muted, role="small"
        )

    def table(self) -> Table:
        yield "time (s)", "member", "x (m)", "y (m)"
        if motion := self.motion:
            for time, members in zip(motion.time.tolist(), motion.position.tolist(), strict=True):
                yield from ((time, member + 1, *place[:2]) for member, place in enumerate(members))
