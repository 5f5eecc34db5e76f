"""Copy and save any plot or painted widget."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QObject, QPoint, QRectF, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QImage, QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QMenu, QWidget

from klgui.ui.theme import theme
from klgui.ui.widgets.dialogs import save_as

Rows = Callable[[], Iterable[Sequence[Any]]]
_PNG_SCALE = 2


class PlotExporter(QObject):
    """Gives `widget` a context menu, and its page an entry for `Page.export_actions`: `action`.

    `rows` returns the numbers behind the picture, header first. The widget may be a card with plots in it.
    """

    def __init__(self, widget: QWidget, name: str, rows: Rows | None = None) -> None:
        super().__init__(widget)
        self._widget, self._rows = widget, rows
        self.menu = QMenu(widget)
        self.menu.addAction("Copy picture", self.copy)
        self.menu.addAction("Save as PNG…", lambda: save_as(widget, self._name, "png", self.write_png))
        self.menu.addAction("Save as SVG…", lambda: save_as(widget, self._name, "svg", self.write_svg))
        if rows:
            self.menu.addAction("Save as CSV…", lambda: save_as(widget, self._name, "csv", self.write_csv))
        self.set_name(name)
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(self._pop_up)
        for view in widget.findChildren(QGraphicsView):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

    @property
    def action(self) -> QAction:
        return self.menu.menuAction()

    def set_name(self, name: str) -> None:
        self._name = name
        self.menu.setTitle(name.replace("&", "&&"))

    def image(self) -> QImage:
        image = QImage(self._widget.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        with QPainter(image) as painter:
            self._draw(painter)
        return image

    def copy(self) -> None:
        QGuiApplication.clipboard().setImage(self.image())

    def write_png(self, path: Path) -> None:
        buffer = QBuffer()
        self.image().save(buffer, "PNG")  # type: ignore[call-overload]
        path.write_bytes(buffer.data().data())

    def write_svg(self, path: Path) -> None:
        # The default, SVG Tiny, has no clipping.
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        generator.setSize(self._widget.size())
        generator.setViewBox(self._widget.rect())
        generator.setResolution(self._widget.logicalDpiX())
        generator.setTitle(self._name)
        with QPainter(generator) as painter:
            self._draw(painter)
        path.write_bytes(buffer.data().data())

    def write_csv(self, path: Path) -> None:
        from klgui.storage.spreadsheet import write_csv

        assert self._rows
        write_csv(path, self._rows())

    def _draw(self, painter: QPainter) -> None:
        widget = self._widget
        painter.fillRect(widget.rect(), QColor(theme.colours.card))
        if isinstance(widget, QGraphicsView):
            widget.render(painter, QRectF(widget.rect()), widget.viewport().rect())
        else:
            widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)

    def _pop_up(self, place: QPoint) -> None:
        self.menu.popup(self._widget.mapToGlobal(place))


def visible_exports(parent: QWidget) -> list[QAction]:
    """The copy-and-save menus of the plots that show within a widget."""
    plots = [(exporter, exporter.parent()) for exporter in parent.findChildren(PlotExporter)]
    return [exporter.action for exporter, plot in plots if isinstance(plot, QWidget) and plot.isVisible()]
