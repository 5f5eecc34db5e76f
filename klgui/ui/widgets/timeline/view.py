"""The timeline with its scroll bars and zoom buttons, and the card of the time in each class."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollBar, QWidget

from klgui.core.palette import NO_CLASS, class_colour
from klgui.data.pieces.stretches import Stretch, seconds_by_label
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import Chart, Listing
from klgui.ui.widgets.chart.canvas import set_scrolling
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, hbox, row_of, vbox
from klgui.ui.widgets.controls import zoom_buttons
from klgui.ui.widgets.labels import CTRL
from klgui.ui.widgets.timeline.plot import TimelinePlot
from klgui.ui.wording import duration, units

HINT = f"Click a stretch or drag over a time. {CTRL}+wheel zooms."
_STEPS = 1_000_000  # of the scroll bar, over the longest recording
_ROW = 20


class ZoomableTimeline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = TimelinePlot()
        self._across, self._down = QScrollBar(Qt.Orientation.Horizontal), QScrollBar(Qt.Orientation.Vertical)
        self.zoom_out, self.zoom_in = zoom_buttons(self.plot.zoom, f"{CTRL}+wheel")
        self.foot = hbox(self.zoom_out, self.zoom_in, (self._across, 1))
        self.foot.addStretch(0)
        row_of(self, vbox((self.plot, 1), self.foot), self._down, spacing=4)
        self.plot.moved.connect(self._follow)
        self._across.valueChanged.connect(self._scrolled_across)
        self._down.valueChanged.connect(lambda top: self.plot.scroll_to(self.plot.start, top))

    def _end(self) -> float:
        return self.plot.timeline.end if self.plot.timeline else 1.0

    def _scrolled_across(self, at: int) -> None:
        self.plot.scroll_to(at / _STEPS * self._end(), self.plot.top)

    def _follow(self) -> None:
        plot, scale = self.plot, _STEPS / self._end()
        page = round(plot.span * scale)
        set_scrolling(self._across, _STEPS - page, page, round(plot.start * scale))
        set_scrolling(self._down, plot.hidden_height, plot.height(), plot.top)
        for bar in (self._across, self._down):
            bar.setVisible(bar.maximum() > 0)
        self.zoom_out.setEnabled(page < _STEPS)


def shares_chart(title: str, unit: str, amounts: Mapping[str, float], colours: Mapping[str, int]) -> Chart:
    """A bar for each class, in its colour, so that it is the legend too. `unit` is "tiles", or of time."""
    bars, header = [], unit if unit == "tiles" else f"time ({unit})"
    for name, amount in amounts.items():
        share = f"{amount / (sum(amounts.values()) or 1):.0%}"
        text = share if unit == "tiles" else f"{duration(amount, unit)} · {share}"
        bars.append(Bar(name, amount, text, class_colour(colours[name])))
    panels = [bar_list(bars, header.capitalize(), Listing(heights=(_ROW, _ROW)))] if bars else []
    return Chart(panels, f"{title}.", table=lambda: [("class", header), *amounts.items()], tip=bar_tips(bars))


class TimeCard(Card):
    def __init__(self) -> None:
        super().__init__("Time in each class")
        self.shares = ChartView("Time in each class")
        self.body.addWidget(self.shares)

    def show_stretches(
        self, stretches: Sequence[Stretch], colours: Mapping[str, int], subline: str, unit: str = ""
    ) -> None:
        """`colours` names the classes, in their order. The times' `unit` is by default the open data's."""
        self.set_title("Time in each class", subline)
        times = seconds_by_label(stretches, list(colours))
        amounts = {name: time for name, time in times.items() if time or colours[name] != NO_CLASS}
        self.shares.show_chart(shares_chart("Time in each class", unit or units.held.time, amounts, colours))
        self.setVisible(any(amounts.values()))
