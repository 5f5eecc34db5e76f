"""The timeline with its scroll bars and zoom buttons, and the card of the time in each class."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QScrollBar, QWidget

from klgui.core.palette import class_colour
from klgui.data.pieces.stretches import Stretch, seconds_by_label
from klgui.figures.chart import Chart, bars
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.painting import RIGHT, PaintedPlot, Table, block, width_of, write
from klgui.ui.widgets.timeline.plot import ZOOM_STEP, TimelinePlot
from klgui.ui.wording import duration

HINT = "Click a stretch or drag over a time. Ctrl+wheel zooms."
_STEPS = 1_000_000  # of the scroll bar, over the longest recording
_ROW = 20


class ZoomableTimeline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = TimelinePlot()
        self._across, self._down = QScrollBar(Qt.Orientation.Horizontal), QScrollBar(Qt.Orientation.Vertical)
        self.zoom_out = button("−", lambda: self.plot.zoom(1 / ZOOM_STEP), tip="Zoom out")
        self.zoom_in = button("+", lambda: self.plot.zoom(ZOOM_STEP), tip="Zoom in (or Ctrl+wheel)")
        self.zoom_out.setAccessibleName("Zoom out")
        self.zoom_in.setAccessibleName("Zoom in")
        foot = self.foot = QHBoxLayout()
        foot.addWidget(self.zoom_out)
        foot.addWidget(self.zoom_in)
        foot.addWidget(self._across, 1)
        foot.addStretch(0)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        grid.addWidget(self.plot, 0, 0)
        grid.addWidget(self._down, 0, 1)
        grid.addLayout(foot, 1, 0)
        grid.setRowStretch(0, 1)
        self.plot.moved.connect(self._follow)
        self._across.valueChanged.connect(
            lambda at: self.plot.scroll_to(at / _STEPS * self._end(), self.plot.top)
        )
        self._down.valueChanged.connect(lambda top: self.plot.scroll_to(self.plot.start, top))

    def _end(self) -> float:
        return self.plot.timeline.end if self.plot.timeline else 1.0

    def _follow(self) -> None:
        plot, scale = self.plot, _STEPS / self._end()
        page = round(plot.span * scale)
        for bar, most, step, value in (
            (self._across, _STEPS - page, page, round(plot.start * scale)),
            (self._down, plot.hidden_height, plot.height(), plot.top),
        ):
            with QSignalBlocker(bar):
                bar.setRange(0, most)
                bar.setPageStep(step)
                bar.setSingleStep(max(step // 10, 1))
                bar.setValue(value)
            bar.setVisible(most > 0)
        self.zoom_out.setEnabled(page < _STEPS)


class ClassShares(PaintedPlot):
    """A bar for each class, in its colour, so that it is the legend too."""

    def __init__(self, title: str, unit: str) -> None:
        super().__init__("classShares", title)
        self.amounts: Mapping[str, float] = {}
        self._colours: Mapping[str, int] = {}
        self._unit = unit

    def show_amounts(self, amounts: Mapping[str, float], colours: Mapping[str, int]) -> None:
        self.amounts, self._colours = amounts, colours
        self.setFixedHeight(len(amounts) * theme.px(_ROW))
        self.setAccessibleDescription("; ".join(f"{name}: {self._figure(name)}" for name in amounts))
        self.update()

    def draw(self, painter: QPainter) -> None:
        names = min(width_of(self.amounts), 0.4 * self.width()) + 8
        figures = width_of(map(self._figure, self.amounts), "small") + 8
        high, most = theme.px(_ROW), max(self.amounts.values(), default=0) or 1
        for row, (name, amount) in enumerate(self.amounts.items()):
            write(painter, QRectF(0, row * high, names - 8, high), name)
            bar = QRectF(
                names, (row + 0.25) * high, max((self.width() - names - figures) * amount / most, 3), high / 2
            )
            block(painter, bar, theme.class_colour(self._colours[name]), 2)
            box = QRectF(self.width() - figures, row * high, figures, high)
            write(painter, box, self._figure(name), RIGHT, theme.colours.muted, "small")

    def chart(self) -> Chart | None:
        names, colours = list(self.amounts), [class_colour(self._colours[name]) for name in self.amounts]
        panel = bars(
            names,
            list(self.amounts.values()),
            self._unit.capitalize(),
            colours,
            list(map(self._figure, names)),
        )
        return Chart([panel], title=self.accessibleName()) if names else None

    def table(self) -> Table:
        return [("class", self._unit), *self.amounts.items()]

    def _figure(self, name: str) -> str:
        amount = self.amounts[name]
        share = f"{amount / (sum(self.amounts.values()) or 1):.0%}"
        return f"{duration(amount)} · {share}" if self._unit == "seconds" else share


class TimeCard(Card):
    def __init__(self) -> None:
        super().__init__("Time in each class")
        self.shares = ClassShares("Time in each class", "seconds")
        self.body.addWidget(self.shares)

    def show_stretches(self, stretches: Sequence[Stretch], colours: Mapping[str, int], subline: str) -> None:
        """`colours` names the classes, in their order."""
        self.set_title("Time in each class", subline)
        self.shares.show_amounts(seconds_by_label(stretches, list(colours)), colours)
        self.setVisible(any(self.shares.amounts.values()))
