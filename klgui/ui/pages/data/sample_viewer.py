"""One image at its own size, with each of its channels."""

from functools import partial
from typing import cast

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QScrollArea, QVBoxLayout, QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import Picture, Sample
from klgui.figures.chart import Bitmap, Chart, Panel
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.controls import Choice, Segmented, button
from klgui.ui.widgets.labels import Heading
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.thumbnails import paint_image, to_image, to_pixels


class ImageView(QWidget):
    image = QImage()

    def chart(self) -> Chart | None:
        return None if self.image.isNull() else Chart([Panel([Bitmap(to_pixels(self.image))], to_scale=True)])

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect())
        if not self.minimumSize().isEmpty():  # pixel for pixel, in the middle
            box.setSize(self.image.size().toSizeF())
            box.moveCenter(QRectF(self.rect()).center())
        if not self.image.isNull():
            with QPainter(self) as painter:
                paint_image(painter, box, self.image)


class SampleViewer(QDialog):
    def __init__(self, sample: Sample, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"{sample.name} – klgui")
        self._images: dict[str, QImage] = {}
        self.heading, self.view = Heading(sample.name, "Reading…"), ImageView()
        self.channel, self.zoom = Choice({}, "Channel"), Segmented({"fit": "Fit", "own": "100%"}, "Size")
        self.channel.setMinimumContentsLength(14)
        self.channel.hide()
        for control in (self.channel, self.zoom, button("Close", self.close)):
            self.heading.row.addWidget(control)
        area = QScrollArea(widgetResizable=True)
        area.setWidget(self.view)
        column = QVBoxLayout(self)
        column.addWidget(self.heading)
        column.addWidget(area, 1)
        self.resize(QSize(860, 760).boundedTo(parent.window().size() * 0.92))
        PlotExporter(self.view, sample.name, self.view.chart)
        self.channel.changed.connect(self._show)
        self.zoom.changed.connect(self._show)
        name = f"sample-viewer-{id(self)}"
        self.finished.connect(lambda: jobs.cancel(name))
        jobs.start(
            name,
            partial(_read, cast(Picture, sample.content)),
            self._arrived,
            on_error=lambda failure: self.heading.subline.setText(failure.message),
            lasting=True,
        )

    def _arrived(self, images: dict[str, QImage]) -> None:
        self._images = images
        self.channel.set_options({title: title for title in images})
        self.channel.setVisible(len(images) > 1)
        self._show()

    def _show(self) -> None:
        if (image := self._images.get(self.channel.value())) is None:
            return
        stretched = (
            " Each channel's contrast is stretched for this view only." if len(self._images) > 1 else ""
        )
        self.heading.subline.setText(f"{image.width():,} × {image.height():,} pixels.{stretched}")
        self.view.image = image
        self.view.setMinimumSize(image.size() if self.zoom.value() == "own" else QSize(0, 0))
        self.view.update()


def _read(picture: Picture, progress: Progress) -> dict[str, QImage]:
    from klgui.data.images.pictures import full_size

    return {title: to_image(pixels) for title, pixels in full_size(picture).items()}
