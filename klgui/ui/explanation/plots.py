"""A sample's distributions against two classes', and the scores along its path down the tree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from klgui.core.palette import class_colour
from klgui.exploration.explanations.case import StageAnswer
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.neighbours import Profile
from klgui.figures.chart import ACCENT, GREY, Area, Axis, Boxes, Chart, Line, Mark, Panel, bars, steps
from klgui.figures.histograms import axis_title
from klgui.ui.theme import blend, theme
from klgui.ui.units import units
from klgui.ui.widgets.bars import ColouredClass
from klgui.ui.widgets.painting import CENTRE, RIGHT, PaintedPlot, Table, block, line, ticks, width_of, write

_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine)


def _inner_bins(profile: Profile) -> slice:
    """A classifier's end bins also count all that lies beyond its range, so they are drawn as overflow."""
    closed = profile.dimension.unit == "0-255" or len(profile.own) < 4
    return slice(0, len(profile.own)) if closed else slice(1, len(profile.own) - 1)


def _end_bins(profile: Profile) -> list[int]:
    return [0, len(profile.own) - 1] if _inner_bins(profile).start else []


class ProfilePlots(PaintedPlot):
    """Bars for the sample; a solid line for the winner and a dashed one for the rival."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "Distributions of the sample")
        self.profiles: Sequence[Profile] = ()
        self._whole: Sequence[Profile] = ()
        self._parties = ColouredClass("", 0), ColouredClass("", 1)

    def set_profiles(
        self,
        profiles: Sequence[Profile],
        parties: tuple[ColouredClass, ColouredClass],
        whole: Sequence[Profile] = (),
    ) -> None:
        """`whole` fixes the heights, while `profiles` are still filling."""
        self.profiles, self._parties, self._whole = profiles, parties, whole or profiles
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not self.profiles:
            return
        colours, x = theme.colours, 0.0
        entries = [
            ("this sample", QPen(blend(colours.card, colours.muted, 0.4), 8, c=Qt.PenCapStyle.FlatCap))
        ]
        if self.profiles[0].classes is not None:
            entries += [(p.name, QPen(p.colour, 1.8, s)) for p, s in zip(self._parties, _STYLES, strict=True)]
        for place, (text, pen) in enumerate(entries):
            # Each leaves the later ones what they need, or else their share.
            later = [width_of([name], "small") for name, _ in entries[place + 1 :]]
            room = self.width() - x - theme.px(27) - len(later) * theme.px(36)
            width = min(width_of([text], "small"), max(room - sum(later), room / (len(later) + 1)))
            painter.setPen(pen)
            painter.drawLine(QPointF(x + 2, theme.px(8)), QPointF(x + theme.px(22), theme.px(8)))
            write(painter, QRectF(x + theme.px(27), 0, width, theme.px(16)), text, role="small")
            x += width + theme.px(36)
        for profile, whole, area in zip(self.profiles, self._whole, self._areas(), strict=False):
            self._draw_one(painter, profile, whole, area)

    def chart(self) -> Chart | None:
        panels = [self._panel(profile) for profile in self.profiles]
        return Chart(panels, "One sample's distributions against those of two classes' training samples.")

    def _panel(self, profile: Profile) -> Panel:
        edges, inner = profile.edges * units.factor(profile.dimension), _inner_bins(profile)
        rows = np.array([profile.own, *(() if profile.classes is None else profile.classes)])
        heights, marks = 100 * rows * np.diff(edges).mean() / np.diff(edges), list[Mark]()
        parties = [("this sample", GREY), *((p.name, class_colour(p.place)) for p in self._parties)]
        for order, (row, (name, colour)) in enumerate(zip(heights, parties, strict=False)):
            x, y = steps(edges[inner.start : inner.stop + 1], row[inner])
            marks.append(
                Line(x, y, colour, name, dashes=order - 1) if order else Area(x, 0 * y, y, colour, name, 0.35)
            )
            ends = [(edges[end], 0, edges[end + 1], row[end]) for end in _end_bins(profile) if row[end]]
            marks.append(Boxes(ends, colour, hatched=True))
        if rows[:, _end_bins(profile)].any():
            marks.append(Boxes([], GREY, "here or further out", hatched=True))
        across = Axis(axis_title(profile.dimension, units.of))
        return Panel(marks, across, Axis("Observations (%)", (0, 1.05 * heights.max())))

    def table(self) -> Table:
        yield "dimension", "unit", "from", "to", "sample", *(party.name for party in self._parties)
        for p in self.profiles:
            rows = np.column_stack(
                [p.edges[:-1], p.edges[1:], p.own, *(() if p.classes is None else p.classes)]
            )
            yield from ((p.dimension.caption, p.dimension.unit, *row) for row in rows.tolist())

    def tip(self, point: QPointF) -> str:
        for p, area in zip(self.profiles, self._areas(), strict=True):
            if area.contains(point):
                value = p.edges[0] + (point.x() - area.left()) / area.width() * (p.edges[-1] - p.edges[0])
                place = int(np.searchsorted(p.edges[1:-1], value))
                low, high = p.edges[place : place + 2] * units.factor(p.dimension)
                span = f"{low:.3g} to {high:.3g}"
                if place in _end_bins(p):
                    span = f"{low:.3g} and above" if place else f"Below {high:.3g}"
                lines = [f"{span} {units.name(p.dimension)}"]
                lines.append(f"This sample: {p.own[place]:.1%}")
                classes = () if p.classes is None else p.classes
                lines += [
                    f"{a.name}: {row[place]:.1%}" for a, row in zip(self._parties, classes, strict=False)
                ]
                return "\n".join(lines)
        return ""

    def _areas(self) -> list[QRectF]:
        count, top = len(self.profiles), theme.px(22)
        columns = max(min(count, 3 if self.width() > 1.6 * self.height() else 2), 1)
        columns = 2 if count == 4 else columns
        width, height = self.width() / columns, (self.height() - top) / max(math.ceil(count / columns), 1)
        return [
            QRectF(place % columns * width, top + place // columns * height, width, height).adjusted(
                2, theme.px(18), -theme.px(14), -theme.px(20)
            )
            for place in range(count)
        ]

    def _draw_one(self, painter: QPainter, profile: Profile, whole: Profile, area: QRectF) -> None:
        colours, dimension, edges = (
            theme.colours,
            profile.dimension,
            profile.edges * units.factor(profile.dimension),
        )
        title = units.title(dimension)
        write(painter, QRectF(area.left(), area.top() - theme.px(18), area.width(), theme.px(16)), title)
        scale = area.width() / (edges[-1] - edges[0])
        xs, widths = area.left() + (edges - edges[0]) * scale, np.diff(edges)
        classes = np.empty((0, len(widths))) if profile.classes is None else profile.classes / widths
        # One narrow sample would flatten the classes, so its tallest bars may be cut off.
        own_peak, peak = (whole.own / widths).max(), classes.max(initial=0)
        peak = max(peak, min(own_peak, 3 * peak)) or own_peak or 1
        fill = blend(colours.card, colours.muted, 0.4)
        heights = np.minimum([profile.own / widths, *classes], peak) / peak * area.height()
        tops, inner, ends = area.bottom() - heights, _inner_bins(profile), _end_bins(profile)
        for place, (left, right, height) in enumerate(zip(xs[:-1], xs[1:], heights[0], strict=True)):
            brush = (
                QBrush(QColor(colours.muted), Qt.BrushStyle.BDiagPattern) if place in ends else QBrush(fill)
            )
            painter.fillRect(QRectF(left, tops[0, place], max(right - left - 0.5, 0.5), height), brush)
        line(painter, (area.left(), area.bottom(), area.right(), area.bottom()), colours.border)
        middles = (xs[:-1] + xs[1:]) / 2
        for party, style, ys in zip(self._parties, _STYLES, tops[1:], strict=False):
            painter.setPen(QPen(party.colour, 1.8, style))
            points = zip(middles[inner].tolist(), ys[inner].tolist(), strict=True)
            painter.drawPolyline([QPointF(x, y) for x, y in points])
            for end in ends:
                line(painter, (xs[end], ys[end], xs[end + 1], ys[end]), party.colour, 1.8)
        for end in ends:
            if heights[:, end].any():
                size = theme.px(12)
                box = QRectF(
                    middles[end] - size / 2, max(tops[:, end].min() - size - 2, area.top()), size, size
                )
                write(painter, box, "<>"[end > 0], CENTRE, colours.muted, "small", True)
        for value in ticks(edges[0], edges[-1], max(area.width() / theme.px(45), 2.5)):
            x = area.left() + (value - edges[0]) * scale
            text = f"{value:.6g}"
            width = width_of([text], "small")
            box = QRectF(max(x - width / 2, area.left()), area.bottom() + 1, width, theme.px(15))
            if box.right() < area.right() + theme.px(8):
                write(painter, box, text, CENTRE, colours.muted, "small")


@dataclass(frozen=True)
class _Row:
    text: str
    party: ColouredClass | None = None  # None for a stage's heading
    score: float = 0.0
    chosen: bool = False


class ScorePlot(PaintedPlot):
    """For each stage, the leading choices and the true one."""

    def __init__(self, name: str, title: str) -> None:
        super().__init__(name, title)
        self.rows: list[_Row] = []

    def set_steps(
        self, steps: Sequence[StageAnswer], party: Callable[[str], ColouredClass], staged: bool, most: int = 4
    ) -> None:
        self.rows = []
        for step in steps:
            if staged:
                self.rows.append(
                    _Row(f"Stage {step.stage + 1}" + (f": within {step.node}" if step.node else ""))
                )
            leading = np.argsort(-step.scores, kind="stable")[:most].tolist()
            if step.right is not None and step.right not in leading:
                leading[-1] = step.right
            for choice in leading:
                name = step.choices[choice]
                text = name.removeprefix(f"{step.node}/") + (" (true)" if choice == step.right else "")
                self.rows.append(_Row(text, party(name), float(step.scores[choice]), choice == step.chosen))
        self.setFixedHeight(len(self.rows) * theme.px(22))
        self.update()

    def draw(self, painter: QPainter) -> None:
        colours, step = theme.colours, theme.px(22)
        names = min(
            width_of((row.text for row in self.rows if row.party), bold=True) + 8, 0.55 * self.width()
        )
        reach = self.width() - names - theme.px(46)
        for place, row in enumerate(self.rows):
            box = QRectF(0, place * step, self.width(), step)
            if row.party is None:
                write(painter, box, row.text, colour=colours.muted, role="small", bold=True)
                continue
            write(painter, QRectF(0, box.top(), names - 6, step), row.text, bold=row.chosen)
            for share, colour in ((1, QColor(colours.window)), (row.score, row.party.colour)):
                block(painter, QRectF(names, box.top() + step * 0.25, reach * share, step / 2), colour, 3)
            write(painter, box, percent(row.score), RIGHT, bold=row.chosen)

    def chart(self) -> Chart | None:
        colours = [class_colour(row.party.place) if row.party else ACCENT for row in self.rows]
        texts = [percent(row.score) if row.party else "" for row in self.rows]
        names, scores = [row.text for row in self.rows], [100 * row.score for row in self.rows]
        return Chart([bars(names, scores, "Score (%)", colours, texts)]) if self.rows else None

    def table(self) -> Table:
        return [("choice", "score"), *((row.text, row.score if row.party else "") for row in self.rows)]

    def tip(self, point: QPointF) -> str:
        return "".join(row.text for row in self.rows[int(point.y() // theme.px(22)) :][:1])
