"""One image at its own size, with each of its channels."""

from functools import partial
from typing import cast

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QScrollArea, QVBoxLayout, QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import Picture, Sample
from klgui.figures.pictures import picture_chart, to_rgba
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.controls import Choice, Segmented, button
from klgui.ui.widgets.labels import Heading


class SampleViewer(QDialog):
    def __init__(self, sample: Sample, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"{sample.name} – klgui")
        self._images: dict[str, np.ndarray] = {}
        self.heading, self.view = Heading(sample.name, "Reading…"), ChartView(sample.name, has_table=False)
        self.channel, self.zoom = Choice({}, "Channel"), Segmented({"fit": "Fit", "own": "100%"}, "Size")
        self.channel.setMinimumContentsLength(14)
        self.channel.hide()
        for control in (self.channel, self.zoom, button("Close", self.close)):
            self.heading.row.addWidget(control)
        area = QScrollArea(widgetResizable=True, alignment=Qt.AlignmentFlag.AlignCenter)
        area.setWidget(self.view)
        column = QVBoxLayout(self)
        column.addWidget(self.heading)
        column.addWidget(area, 1)
        self.resize(QSize(860, 760).boundedTo(parent.window().size() * 0.92))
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

    def _arrived(self, images: dict[str, np.ndarray]) -> None:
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
        size, own = QSize(image.shape[1], image.shape[0]), self.zoom.value() == "own"
        self.heading.subline.setText(f"{size.width():,} × {size.height():,} pixels.{stretched}")
        self.view.show_chart(picture_chart(image))
        self.view.setMinimumSize(size if own else QSize(0, 0))
        self.view.setMaximumSize(size if own else self.maximumSize())


def _read(picture: Picture, progress: Progress) -> dict[str, np.ndarray]:
    from klgui.data.images.pictures import full_size

    return {title: to_rgba(pixels) for title, pixels in full_size(picture).items()}
