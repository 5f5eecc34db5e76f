"""Drag a patch over an image or paint on it, and watch the classifiers respond."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import Picture
from klgui.exploration.explanations.case import ExplanationInput, StageAnswer
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.painting import Viewer, answer, patched, stroked, viewers
from klgui.exploration.explanations.saliency import DecodedPicture, MaskedPicture
from klgui.figures.chart import Pointer, Table
from klgui.figures.pictures import picture_chart, to_rgba
from klgui.ui.explanation.charts import scores_chart
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.jobs import Task
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import STRETCH, Card, hbox, row_of, vbox
from klgui.ui.widgets.controls import LabelledSlider, Segmented, button
from klgui.ui.widgets.labels import ElidedLabel

_INKS = {"black": 0.0, "grey": 128.0, "white": 255.0}
_SCORES = "This classifier's scores", "The second's scores", "The third's scores"
Answer = tuple[int, np.ndarray] | None


class PaintCanvas(ChartView):
    painted = Signal()

    def __init__(self) -> None:
        super().__init__("Painted image")
        self.ink, self.brush = 0.0, 0.14  # the brush's width, as a share of the longest side
        self.patch: float | None = 0.2  # its share of the image; None while the brush is in hand
        self.pixels: np.ndarray | None = None
        self.covered = np.zeros((1, 1), bool)
        self._last = 0.0, 0.0
        self.dragged.connect(self._paint)

    def set_patch(self, share: float | None) -> None:
        self.patch = share
        if share and self.covered.any():
            self.cover(patched(self.covered.shape, self._last, share))

    def set_pixels(self, pixels: np.ndarray | None) -> None:
        self.pixels = pixels
        self.cover(np.zeros((1, 1) if pixels is None else pixels.shape[:2], bool))

    def cover(self, mask: np.ndarray) -> None:
        self.covered = mask
        if self.pixels is None:
            self.show_chart(None)
        else:
            chart = picture_chart(to_rgba(np.where(mask[..., None], self.ink, self.pixels)))
            self.show_chart(replace(chart, table=self._table, drag="point"))
        self.painted.emit()

    def cursor_at(self, pixel: QPointF, pointer: Pointer) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor

    def _table(self) -> Table:
        return [("painted row", "painted column"), *np.argwhere(self.covered).tolist()]

    def _paint(self, pointer: Pointer, pressed: bool) -> None:
        end = pointer.y, pointer.x
        start, self._last = end if pressed else self._last, end
        if self.patch:
            self.cover(patched(self.covered.shape, end, self.patch))
        else:
            self.cover(stroked(self.covered, start, end, self.brush * max(self.covered.shape) / 2))


class PaintView(QWidget):
    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer = explainer
        message = "Training other classifiers"
        self._training = Task(explainer.jobs, self._trained, self, message, on_stop=self._stopped)
        self._asking = Task(explainer.jobs, self._answered, self, on_stop=self._say)
        self._case: ExplanationInput | None = None
        self._picture: DecodedPicture | None = None
        self._viewers: Sequence[Viewer] = ()
        self.canvas = PaintCanvas()
        self.verdicts = [ElidedLabel("", "title") for _ in _SCORES]
        self.scores = [ChartView(title) for title in _SCORES]
        pairs = zip(self.verdicts, self.scores, strict=True)
        self.cards = [Card(header=[verdict], body=[scores, STRETCH]) for verdict, scores in pairs]
        self.tool = Segmented({"patch": "Patch", "brush": "Brush"}, "Tool", self._take_tool)
        self.patch = LabelledSlider("Patch size", 0.05, 0.6, 0.2, 0.05, percent, self._take_tool)
        self.ink = Segmented({key: key.capitalize() for key in _INKS}, "Ink", self._change_ink)
        self.brush = LabelledSlider(
            "Brush width", 0.04, 0.4, self.canvas.brush, 0.02, percent, self._take_tool
        )
        self.wipe = button("Wipe clean", lambda: self.canvas.set_pixels(self.canvas.pixels))
        tools = hbox(self.ink, (self.patch, 1), (self.brush, 1), self.wipe, spacing=14)
        self.easel = Card(header=[self.tool], body=[(self.canvas, 1), tools])
        row_of(self, (self.easel, 5), (vbox(*((card, 1) for card in self.cards)), 4))
        self._take_tool()
        self.canvas.painted.connect(self._ask)
        explainer.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._train()

    def _follow(self) -> None:
        found, case = self._explainer.explanation, self._explainer.case
        if case is None or (self._viewers and self._viewers[0].model is not case.model):
            self._viewers = ()
        pixels = found.pixels if found else None
        if pixels is not self.canvas.pixels or case is not self._case:
            self._asking.forget()
            self._training.forget()
            self._case = case
            self._picture = None
            if case and pixels is not None:
                self._picture = DecodedPicture(cast(Picture, case.sample.content))
            for label, scores in zip(self.verdicts, self.scores, strict=True):
                label.setText("")
                scores.show_chart(None)
            self.canvas.set_pixels(pixels)
            if self.isVisible():
                self._train()

    def _train(self) -> None:
        if self._viewers:
            self._ask()
        elif self._case and self._picture and not self._training.pending:
            self._say("Training other classifiers to compare with…")
            self._training.start(partial(viewers, self._case))

    def _trained(self, found: Sequence[Viewer]) -> None:
        self._viewers = found
        for place, card in enumerate(self.cards):
            card.setVisible(place < len(found))
        for card, viewer in zip(self.cards, found, strict=False):
            card.set_title(viewer.title, viewer.note)
        self._ask()

    def _ask(self) -> None:
        mask = self.canvas.covered
        words = f"{percent(mask.mean())} is covered." if mask.any() else "Press on it, and drag."
        self.easel.set_title("Hide a part of the image", words)
        if self._picture and self._viewers and self.isVisible():
            picture = MaskedPicture(self._picture, mask, self.canvas.ink)
            models = [v.model for v in self._viewers]

            def work(progress: Progress) -> list[Answer]:
                return [answer(model, picture, progress) if model else None for model in models]

            self._asking.keep_up(work)

    def _answered(self, answers: list[Answer]) -> None:
        assert self._case
        classes, truth = self._case.model.classes, self._case.truth
        for found, label, plot in zip(answers, self.verdicts, self.scores, strict=False):
            if found:
                mark = "" if truth is None else " ✓" if found[0] == truth else " ✗"
                label.setText(classes[found[0]] + mark)
                step = StageAnswer(0, "", classes, found[1], truth)
                plot.show_chart(scores_chart([step], self._explainer.party, False, 6 // len(answers)))

    def _say(self, note: str) -> None:
        for card in self.cards:
            card.set_title("Classifier", note)

    def _stopped(self, problem: str) -> None:
        self._say(f"{problem} Open this view again to start over.")

    def _take_tool(self) -> None:
        patch = self.tool.value() == "patch"
        self.patch.setVisible(patch)
        self.brush.setVisible(not patch)
        self.canvas.brush = self.brush.value()
        self.canvas.set_patch(self.patch.value() if patch else None)

    def _change_ink(self, key: str) -> None:
        self.canvas.ink = _INKS[key]
        self.canvas.cover(self.canvas.covered)
