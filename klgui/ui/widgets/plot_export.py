"""Copy and save any plot: as a figure for print, as a rounded table, or as its numbers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QImage
from PySide6.QtWidgets import QMenu, QWidget

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.figures.chart import Chart
from klgui.figures.look import Look, restyled
from klgui.ui.widgets.dialogs import save_as, tell
from klgui.ui.widgets.figure_dialog import FigureDialog

if TYPE_CHECKING:
    from klgui.storage.paper_tables import PaperTable

Charting = Callable[[], Chart | None]  # None while there is nothing to show


class PlotExporter(QObject):
    """Gives `widget` a context menu, and its page an entry for `Page.export_actions`.

    Set `paper_table` where rounding the chart's table is not enough. The widget may be a plot's card.
    """

    opening = Signal()  # the context menu

    def __init__(self, widget: QWidget, name: str, chart: Charting, has_table: bool = True) -> None:
        super().__init__(widget)
        self._widget, self._chart, self.look = widget, chart, Look()
        self.paper_table: Callable[[], PaperTable | None] = self._rounded
        self.menu = QMenu(widget)
        self.menu.addAction("Save figure…", lambda: show_figure(widget, self._name, self.chart(), self.look))
        self.menu.addAction("Copy picture", lambda: self._told(self.copy))
        if has_table:
            self.menu.addAction("Copy table", lambda: self._told(self.copy_table))
            self.menu.addAction("Save as CSV…", lambda: save_as(widget, self._name, "csv", self.write_csv))
        self.own_actions: list[QAction] = []  # in the context menu, and not under Export
        self.set_name(name)
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(self._pop_up)

    def set_name(self, name: str) -> None:
        self._name = name
        self.menu.setTitle(name.replace("&", "&&"))

    def chart(self) -> Chart | None:
        """One that does not name its data gets the page's, so that simulated data always says so."""
        chart = self._chart()
        if chart is None or not chart.panels:
            return None
        caption, data = chart.caption or f"{self._name}.", _data_name(self._widget)
        named = chart.simulated or not data or f" {data}" in caption
        return replace(chart, caption=caption if named else f"{caption} Data: {data}.")

    def copy(self) -> None:
        from klgui.figures.rendering import render

        if chart := self.chart():
            picture = render(restyled(chart, self.look), FigureDialog.last_page(), "png", Progress())
            QGuiApplication.clipboard().setImage(QImage.fromData(picture.data))

    def copy_table(self) -> None:
        if table := self.paper_table():
            both = QMimeData()
            both.setHtml(table.html())
            both.setText(table.text())
            QGuiApplication.clipboard().setMimeData(both)

    def write_csv(self, path: Path) -> None:
        from klgui.storage.spreadsheet import write_csv

        chart = self.chart()
        if chart is None or chart.table is None:
            raise KlguiError("there is nothing to draw here yet.", "bad_usage")
        write_csv(path, chart.table())

    def _rounded(self) -> PaperTable | None:
        from klgui.storage.paper_tables import PaperTable

        chart = self.chart()
        return PaperTable.of(chart.caption, chart.table()) if chart and chart.table else None

    def _told(self, copy: Callable[[], None]) -> None:
        try:
            copy()
        except KlguiError as error:
            tell(self._widget, "Not copied", error.diagnostic.text)

    def _pop_up(self, place: QPoint) -> None:
        self.opening.emit()
        menu = QMenu(self._widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.menu.actions())
        menu.addSeparator()
        menu.addActions(self.own_actions)
        menu.popup(self._widget.mapToGlobal(place))


def show_figure(widget: QWidget, name: str, chart: Chart | None, look: Look | None = None) -> None:
    if chart is None:
        tell(widget, "No figure", "There is nothing to draw here yet.")
    else:
        FigureDialog(widget.window(), name, chart, look or Look()).open()


def visible_exports(parent: QWidget) -> list[QAction]:
    """The copy-and-save menus of the plots that show within a widget."""
    plots = [(exporter.menu, exporter.parent()) for exporter in parent.findChildren(PlotExporter)]
    return [menu.menuAction() for menu, plot in plots if isinstance(plot, QWidget) and plot.isVisible()]


def _data_name(widget: QWidget | None) -> str:
    """The `data_name` of the outermost widget that has one, as a page does."""
    name = ""
    while widget is not None:
        name = getattr(widget, "data_name", name)
        widget = None if widget.isWindow() else widget.parentWidget()
    return name
