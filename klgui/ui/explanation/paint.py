"""Drag a patch over an image or paint on it, and watch the classifiers respond."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.exploration.explanations.case import ExplanationInput, StageAnswer
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.painting import Viewer, answer, patched, stroked, viewers
from klgui.exploration.explanations.saliency import DecodedPicture, MaskedPicture
from klgui.figures.chart import Bitmap, Chart, Panel
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.plots import ScorePlot
from klgui.ui.explanation.portrait import fitted
from klgui.ui.jobs import Failure
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.controls import LabelledSlider, Segmented, button, name_segments
from klgui.ui.widgets.labels import ElidedLabel
from klgui.ui.widgets.painting import PaintedPlot, Table
from klgui.ui.widgets.thumbnails import paint_image, to_image, to_pixels

_INKS = {"black": 0.0, "grey": 128.0, "white": 255.0}
_SCORES = {
    "paintOwn": "This classifier's scores",
    "paintOther": "The second's scores",
    "paintThird": "The third's scores",
}
Answer = tuple[int, np.ndarray] | None


class PaintCanvas(PaintedPlot):
    painted = Signal()

    def __init__(self) -> None:
        super().__init__("paintCanvas", "Painted image")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.ink, self.brush = 0.0, 0.14  # the brush's width, as a share of the longest side
        self.patch: float | None = 0.2  # its share of the image; None while the brush is in hand
        self.pixels: np.ndarray | None = None
        self.covered = np.zeros((1, 1), bool)
        self._image, self._last = QImage(), (0.0, 0.0)

    def set_brush(self, width: float) -> None:
        self.brush = width

    def set_patch(self, share: float | None) -> None:
        self.patch = share
        if share and self.covered.any():
            self.cover(patched(self.covered.shape, self._last, share))

    def set_pixels(self, pixels: np.ndarray | None) -> None:
        self.pixels = pixels
        self.cover(np.zeros((1, 1) if pixels is None else pixels.shape[:2], bool))

    def cover(self, mask: np.ndarray) -> None:
        self.covered = mask
        self._image = (
            QImage() if self.pixels is None else to_image(np.where(mask[..., None], self.ink, self.pixels))
        )
        self.update()
        self.painted.emit()

    def image_box(self) -> QRectF:
        return fitted(self._image, QRectF(self.rect()))

    def draw(self, painter: QPainter) -> None:
        if not self._image.isNull():
            paint_image(painter, QRectF(self.rect()), self._image)

    def chart(self) -> Chart | None:
        return (
            None if self._image.isNull() else Chart([Panel([Bitmap(to_pixels(self._image))], to_scale=True)])
        )

    def table(self) -> Table:
        return [("painted row", "painted column"), *np.argwhere(self.covered).tolist()]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.pixels is not None:
            self._last = self._place(event.position())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.pixels is not None and event.buttons() & Qt.MouseButton.LeftButton:
            start, self._last = self._last, self._place(event.position())
            if self.patch:
                self.cover(patched(self.covered.shape, self._last, self.patch))
            else:
                self.cover(stroked(self.covered, start, self._last, self.brush * max(self.covered.shape) / 2))

    def _place(self, point: QPointF) -> tuple[float, float]:
        box = self.image_box()
        inside = (point - box.topLeft()) * (self.covered.shape[1] / box.width())
        return inside.y(), inside.x()


class PaintView(QWidget):
    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer, self._jobs = explainer, explainer.jobs
        self._training, self._asking = f"paint-fit-{id(self)}", f"paint-ask-{id(self)}"
        self._case: ExplanationInput | None = None
        self._picture: DecodedPicture | None = None
        self._viewers: Sequence[Viewer] = ()
        self._stale = False
        self.canvas, self.easel = PaintCanvas(), Card()
        self.cards = [Card() for _ in _SCORES]
        self.verdicts = [ElidedLabel("", "title") for _ in _SCORES]
        self.scores = [ScorePlot(name, title) for name, title in _SCORES.items()]
        self.tool = Segmented({"patch": "Patch", "brush": "Brush"}, "Tool")
        self.patch = LabelledSlider("Patch size", 0.05, 0.6, 0.2, 0.05, "{:.0%}".format)
        self.ink = Segmented({key: key.capitalize() for key in _INKS}, "Ink")
        name_segments(self.ink, "ink")
        self.brush = LabelledSlider("Brush width", 0.04, 0.4, self.canvas.brush, 0.02, "{:.0%}".format)
        self.wipe = button("Wipe clean", lambda: self.canvas.set_pixels(self.canvas.pixels))
        self.wipe.setObjectName("paintWipe")
        self._lay_out()
        self._take_tool()
        self.tool.changed.connect(self._take_tool)
        self.patch.changed.connect(self.canvas.set_patch)
        self.ink.changed.connect(self._change_ink)
        self.brush.changed.connect(self.canvas.set_brush)
        self.canvas.painted.connect(self._ask)
        explainer.changed.connect(self._follow)
        for channel in (self._training, self._asking):
            self.destroyed.connect(partial(self._jobs.cancel, channel))

    def showEvent(self, event: QShowEvent) -> None:
        self._train()

    def _follow(self) -> None:
        found, case = self._explainer.explanation, self._explainer.case
        if case is None or (self._viewers and self._viewers[0].model is not case.model):
            self._viewers = ()
        pixels = found.pixels if found else None
        if pixels is not self.canvas.pixels or case is not self._case:
            self._jobs.cancel(self._asking)
            self._jobs.cancel(self._training)
            self._case = case
            self._picture = (
                DecodedPicture(cast(Picture, case.sample.content)) if case and pixels is not None else None
            )
            for label, scores in zip(self.verdicts, self.scores, strict=True):
                label.setText("")
                scores.set_steps((), self._explainer.party, False)
            self.canvas.set_pixels(pixels)
            if self.isVisible():
                self._train()

    def _train(self) -> None:
        if self._viewers:
            self._ask()
        elif self._case and self._picture and not self._jobs.busy(self._training):
            self._say("Training other classifiers to compare with…")
            self._jobs.start(
                self._training,
                partial(viewers, self._case),
                self._trained,
                message="Training other classifiers",
                on_error=self._failed,
                on_cancel=lambda: self._say("Cancelled. Open this view again to start over."),
            )

    def _trained(self, found: Sequence[Viewer]) -> None:
        self._viewers = found
        for place, card in enumerate(self.cards):
            card.setVisible(place < len(found))
        for card, viewer in zip(self.cards, found, strict=False):
            card.set_title(viewer.title, viewer.note)
        self._ask()

    def _ask(self) -> None:
        """One question at a time, so that answers keep coming during a long stroke."""
        mask = self.canvas.covered
        words = f"{percent(mask.mean())} is covered." if mask.any() else "Press on it, and drag."
        self.easel.set_title("Hide a part of the image", words)
        self._stale = self._jobs.busy(self._asking)
        if self._picture and self._viewers and self.isVisible() and not self._stale:
            picture, models = (
                MaskedPicture(self._picture, mask, self.canvas.ink),
                [v.model for v in self._viewers],
            )

            def work(progress: Progress) -> list[Answer]:
                return [answer(model, picture, progress) if model else None for model in models]

            self._jobs.start(self._asking, work, self._answered, on_error=self._failed)

    def _answered(self, answers: list[Answer]) -> None:
        assert self._case
        classes, truth = self._case.model.classes, self._case.truth
        for found, label, plot in zip(answers, self.verdicts, self.scores, strict=False):
            if found:
                label.setText(
                    classes[found[0]] + ("" if truth is None else " ✓" if found[0] == truth else " ✗")
                )
                plot.set_steps(
                    [StageAnswer(0, "", classes, found[1], truth)],
                    self._explainer.party,
                    False,
                    6 // len(answers),
                )
        if self._stale:
            self._ask()

    def _say(self, note: str) -> None:
        for card in self.cards:
            card.set_title("Classifier", note)

    def _failed(self, failure: Failure) -> None:
        self._say(failure.message)

    def _take_tool(self) -> None:
        patch = self.tool.value() == "patch"
        self.patch.setVisible(patch)
        self.brush.setVisible(not patch)
        self.canvas.set_patch(self.patch.value() if patch else None)

    def _change_ink(self, key: str) -> None:
        self.canvas.ink = _INKS[key]
        self.canvas.cover(self.canvas.covered)

    def _lay_out(self) -> None:
        tools, right = QHBoxLayout(), QVBoxLayout()
        tools.setSpacing(14)
        tools.addWidget(self.ink)
        tools.addWidget(self.patch, 1)
        tools.addWidget(self.brush, 1)
        tools.addWidget(self.wipe)
        self.easel.header.addWidget(self.tool)
        self.easel.body.addWidget(self.canvas, 1)
        self.easel.body.addLayout(tools)
        for card, label, scores in zip(self.cards, self.verdicts, self.scores, strict=True):
            card.header.addWidget(label)
            card.body.addWidget(scores)
            card.body.addStretch()
            right.addWidget(card, 1)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(12)
        row.addWidget(self.easel, 5)
        row.addLayout(right, 4)
