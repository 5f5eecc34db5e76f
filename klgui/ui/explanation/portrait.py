"""The sample itself: an image with the parts that pulled each way, or a track from above."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from klgui.core.palette import class_colour
from klgui.core.text import levels
from klgui.data.dataset import Dimension, Motion
from klgui.exploration.explanations.case import ExplanationInput
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.saliency import PullMap
from klgui.figures.chart import Bitmap, Boxes, Chart, Mark, Panel
from klgui.figures.samples import track_panel
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.theme import theme
from klgui.ui.units import units
from klgui.ui.widgets.bars import ColouredClass
from klgui.ui.widgets.painting import LEFT, RIGHT, PaintedPlot, Table, block, line, ticks, width_of, write
from klgui.ui.widgets.thumbnails import least_span, paint_image, to_image, to_pixels

_MOST_POINTS = 600
_LENGTH = Dimension("length", "m", "Length")
_MOST_NAMED = 4
_TINT_SIDE = 400  # pixels, in a figure


def fitted(image: QImage, box: QRectF) -> QRectF:
    target = QRectF(QPointF(), image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(box.center())
    return target


def _channels(parties: Sequence[ColouredClass], on_paper: bool) -> list[object]:
    return [(QColor(class_colour(party.place)) if on_paper else party.colour).getRgb() for party in parties]


class PullPicture(PaintedPlot):
    """The image, and beside it a faint copy tinted by the pulls. Hatching marks the rival's parts.

    Where windows vote, each part has the colour of the class that it voted for.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name, "Parts that pulled each way")
        self._pixels: np.ndarray | None = None
        self._pulls: PullMap | None = None
        self._parties = ColouredClass("", 0), ColouredClass("", 1)
        self._image = self._faint = QImage()
        self._choices: Sequence[ColouredClass] = ()

    def show_explanation(self, explainer: Explainer) -> None:
        found = explainer.explanation
        assert found and found.pixels is not None
        pixels, pulls, parties = found.pixels, found.pulls, explainer.parties
        self._choices = [explainer.party(name) for name in found.trace.step.choices]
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
        if self._pulls.voted is not None:
            self._draw_votes(painter, self._pulls.voted, tinted)
            return
        painter.drawImage(tinted, self._tint(self._pulls.values, tinted))
        half, height = self.width() / 2, theme.px(18)
        for party, mark, left, align in zip(self._parties, "■▨", (0, half + 6), (RIGHT, LEFT), strict=True):
            box = QRectF(left, tinted.bottom() + 2, half - 6, height)
            write(painter, box, f"{mark} {party.name}", align, party.colour, "small", True)

    def chart(self) -> Chart | None:
        if self._image.isNull():
            return None
        panels, pulls = [Panel([Bitmap(to_pixels(self._image))], to_scale=True)], self._pulls
        if pulls is None:
            return Chart(panels)
        size = self._image.size().scaled(_TINT_SIDE, _TINT_SIDE, Qt.AspectRatioMode.KeepAspectRatio)
        if pulls.voted is None:
            tint, named = self._tint(pulls.values, QRectF(QPointF(), size), True), self._parties
            legend = [
                Boxes([], class_colour(p.place), f"towards {p.name}", hatched=p is named[1]) for p in named
            ]
        else:
            tint = self._votes(pulls.voted, True)
            legend = [
                Boxes([], class_colour(c.place), f"{c.name} {percent(share)}")
                for c, share in self.leading_votes()
            ]
        extent = (0, self._image.width(), self._image.height(), 0)
        marks: list[Mark] = [Bitmap(to_pixels(self._faint)), Bitmap(to_pixels(tint), extent), *legend]
        caption = f"An image, and the parts that decided its class. {pulls.note}"
        return Chart([*panels, Panel(marks, to_scale=True)], caption, narrowest=6)

    def table(self) -> Table:
        title = f"pull to {self._parties[0].name} (+) or {self._parties[1].name} (-)"
        voted = self._pulls.voted if self._pulls else None
        yield "row", "column", title, *(() if voted is None else ("voted for",))
        for place, value in np.ndenumerate(self._pulls.values) if self._pulls else ():
            yield *place, float(value), *(() if voted is None else (self._vote_name(int(voted[place])),))

    def tip(self, point: QPointF) -> str:
        if self._pulls is None:
            return ""
        voted, box = self._pulls.voted, self._boxes()[1]
        if voted is None or not box.contains(point):
            return self._pulls.note
        inside = (point - box.topLeft()) * (voted.shape[1] / box.width())
        row, column = np.minimum((int(inside.y()), int(inside.x())), np.array(voted.shape) - 1)
        name = self._vote_name(voted[row, column])
        return (
            f"The windows here voted for {name}." if name else "The windows here are flat, and have no vote."
        )

    def leading_votes(self) -> list[tuple[ColouredClass, float]]:
        """The classes that most of the image voted for, with their shares of the parts that voted."""
        voted = self._pulls.voted if self._pulls else None
        counts = np.bincount(voted[voted >= 0]) if voted is not None else np.zeros(0)
        leading = np.argsort(-counts, kind="stable")[:_MOST_NAMED]
        return [(self._choices[place], counts[place] / counts.sum()) for place in leading if counts[place]]

    def _vote_name(self, choice: int) -> str:
        return self._choices[choice].name if choice >= 0 else ""

    def _votes(self, voted: np.ndarray, on_paper: bool = False) -> QImage:
        # The last row is for -1, and clear.
        rgba = np.array([*_channels(self._choices, on_paper), (0, 0, 0, 0)], np.uint8)[voted]
        rgba[..., 3] = 0.8 * rgba[..., 3]
        return QImage(rgba.data, voted.shape[1], voted.shape[0], QImage.Format.Format_RGBA8888).copy()

    def _draw_votes(self, painter: QPainter, voted: np.ndarray, box: QRectF) -> None:
        painter.drawImage(box, self._votes(voted))
        entries = [
            (f"■ {levels(c.name)[-1] or c.name} {percent(share)}", c) for c, share in self.leading_votes()
        ]
        widths = [width_of([text], "small", True) + 10 for text, _ in entries]
        while len(widths) > 1 and sum(widths) > self.width():
            widths.pop()
        left = max((self.width() - sum(widths)) / 2, 0)
        for (text, choice), width in zip(entries, widths, strict=False):
            write(
                painter,
                QRectF(left, box.bottom() + 2, width, theme.px(18)),
                text,
                LEFT,
                choice.colour,
                "small",
                True,
            )
            left += width

    def _boxes(self) -> tuple[QRectF, QRectF]:
        box = fitted(self._image, QRectF(0, 0, self.width() / 2 - 3, self.height() - theme.px(20)))
        box.moveRight(self.width() / 2 - 3)
        return box, box.translated(box.width() + 6, 0)

    def _tint(self, values: np.ndarray, box: QRectF, on_paper: bool = False) -> QImage:
        size = max(round(box.width()), 1), max(round(box.height()), 1)
        pulls = np.asarray(Image.fromarray(values.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
        strength = (np.abs(pulls) / (np.quantile(np.abs(pulls), 0.97) or 1)).clip(0, 1)
        hatched = (pulls < 0) & (np.indices(pulls.shape).sum(0) % 6 < 2)
        rgba = np.array(_channels(self._parties, on_paper), np.uint8)[(pulls < 0).astype(int)]
        rgba[..., 3] = strength**0.8 * np.where(hatched, 90, 215)
        return QImage(rgba.data, *size, QImage.Format.Format_RGBA8888).copy()


class TrackPlot(PaintedPlot):
    """From above and to scale: up to a moment, or whole with a dot at its start."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "Track")
        self.motion: Motion | None = None
        self._party, self._moment, self._whole = ColouredClass("", 0), 0, True
        self._least = 1.0
        self._case: ExplanationInput | None = None

    def scale_like(self, case: ExplanationInput) -> None:
        if case is not self._case:
            self._case, self._least = (
                case,
                least_span(case.training.samples if case.training else [case.sample]),
            )

    def set_motion(self, motion: Motion | None, party: ColouredClass, moment: int | None = None) -> None:
        self.motion, self._party, self._moment, self._whole = motion, party, moment or 0, moment is None
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not (motion := self.motion):
            return
        colours, box = theme.colours, QRectF(self.rect()).adjusted(14, 14, -14, -theme.px(28))
        block(painter, QRectF(self.rect()), colours.window, 6)
        rows = np.unique([*np.linspace(0, len(motion.time) - 1, _MOST_POINTS).astype(int), self._moment])
        drawn = structs.replace(motion, position=motion.position[rows, :, :2], piece=motion.piece[rows])
        low, high = drawn.position.min((0, 1)), drawn.position.max((0, 1))
        scale = max(float(min((box.width(), box.height()) / np.maximum(high - low, self._least))), 1e-12)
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
        factor, unit = units.factor(_LENGTH), units.name(_LENGTH)
        length, y = ticks(0, max(box.width(), 1) / scale * factor, 8)[1], self.height() - theme.px(12)
        metres = length / factor
        line(painter, (12, y, 12 + metres * scale, y), colours.muted, 2)
        words = f"{metres / 1000:g} km" if metres >= 1000 and unit == "m" else f"{length:g} {unit}"
        write(
            painter, QRectF(18 + metres * scale, y - 10, 100, 20), words, colour=colours.muted, role="small"
        )

    def chart(self) -> Chart | None:
        if self.motion is None:
            return None
        panel = track_panel(
            self.motion, class_colour(self._party.place), units.factor(_LENGTH), units.name(_LENGTH)
        )
        return Chart([panel], f"One sample of {self._party.name}, from above. A dot marks the start.")

    def table(self) -> Table:
        yield "time (s)", "member", "x (m)", "y (m)"
        if motion := self.motion:
            for time, members in zip(motion.time.tolist(), motion.position.tolist(), strict=True):
                yield from ((time, member + 1, *place[:2]) for member, place in enumerate(members))
