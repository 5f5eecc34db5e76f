"""Redraws the Welcome page's pictures from the demos: `python resources/draw_demos.py`."""

from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Motion
from klgui.data.demos import DEMOS, PREFIX, load_demo
from klgui.ui.theme import theme
from klgui.ui.widgets.thumbnails import paint_image, paint_motion, to_image

COLUMNS, ROWS, CELL = 5, 2, 60


def draw(name: str) -> QImage:
    dataset = load_demo(DataSource(PREFIX + name), Progress()).with_default_labelling()
    leaves = dataset.tree.leaves()
    image = QImage(2 * COLUMNS * CELL, 2 * ROWS * CELL, QImage.Format.Format_ARGB32)
    image.setDevicePixelRatio(2)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for place in range(COLUMNS * ROWS):
            leaf = leaves[place % len(leaves)]
            content = dataset.samples[dataset.members(leaf.name)[place]].content
            box = QRectF(place % COLUMNS * CELL + 2, place // COLUMNS * CELL + 2, CELL - 4, CELL - 4)
            if isinstance(content, Motion):
                paint_motion(painter, box.adjusted(3, 3, -3, -3), content, theme.class_colour(leaf.colour))
            else:
                paint_image(painter, box, to_image(content.pixels(None, True)))
    return image


if __name__ == "__main__":
    for demo in DEMOS:
        draw(demo).save(str(Path(__file__).parent / "demos" / f"{demo}.png"))
