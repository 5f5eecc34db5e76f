"""What a `ChartView` shows, read from its chart."""

import numpy as np
from PySide6.QtGui import QImage


def names(view):
    """Of its rows."""
    return list(view.chart.panels[0].y.names)


def figures(view):
    return list(view.chart.panels[0].values)


def table(view):
    """Without the header."""
    return [list(row) for row in view.exporter.chart().table()][1:]


def marks(view, kind):
    return [mark for panel in view.chart.panels for mark in panel.marks if isinstance(mark, kind)]


def middle(view, target):
    """The pixel of a row or a cell."""
    return view.box_of(target).center().toPoint()


def to_pixels(image):
    """RGBA bytes."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)
