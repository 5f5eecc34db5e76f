"""Beside the Label view: the reason for a guess, whether more labels help, and finishing."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy

from klgui.core.text import counted, levels
from klgui.figures.chart import Axis, Chart, Dots, Line, Panel
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.label.controls import label_button
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel, Label, plain_caption, shortened
from klgui.ui.widgets.painting import LEFT, RIGHT, PaintedPlot, Table, block, line, write

if TYPE_CHECKING:
    from klgui.review.findings import Review

_NEAREST, _TILE = "label-nearest", 80


class ReasonCard(Card):
    """The selected sample's nearest labelled ones, and the buttons that decide on it."""

    def __init__(self, context: AppContext, accept: Callable[[], None], keep: Callable[[], None]) -> None:
        super().__init__()
        self._jobs = context.jobs
        self.strips = [Gallery(context.jobs, _TILE, "") for _ in range(2)]
        self._captions = [ElidedLabel("", "small") for _ in self.strips]
        self.accept_button, self.keep_button = button("", accept, "primary"), button("Keep (K)", keep)
        self.accept_button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.accept_button.setStyleSheet("padding-left: 0; padding-right: 0;")
        self.label_button, self._offered = label_button(context), ("", "")
        for caption, strip in zip(self._captions, self.strips, strict=True):
            strip.setAccessibleName("Nearest labelled samples")
            strip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            strip.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.body.addWidget(caption)
            self.body.addWidget(strip)
        row = QHBoxLayout()
        row.addWidget(self.keep_button)
        row.addWidget(self.label_button)
        self.body.addWidget(self.accept_button)
        self.body.addLayout(row)

    def offer(self, title: str, remark: str, guess: str | None, suspect: bool) -> None:
        """`guess` is what Enter would give: a class, "" for each sample's own guess, or None."""
        self.set_title(title, remark)
        self._offered = "Change to" if suspect else "Accept", guess or "the guesses"
        self._fit_caption()
        self.accept_button.setVisible(guess is not None)
        self.keep_button.setVisible(suspect)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_caption()

    def _fit_caption(self) -> None:
        """The class's name gives way, so that it cannot widen the column."""
        (verb, name), metrics = self._offered, QFontMetrics(theme.font(bold=True))
        room = self.accept_button.width() - metrics.horizontalAdvance(f"{verb}  (Enter)") - 8
        name = name if metrics.horizontalAdvance(name) < room else levels(name)[-1]
        self.accept_button.setText(plain_caption(f"{verb} {shortened(name, metrics, room)} (Enter)"))

    def show_nearest(self, found: Review | None, index: int | None, suspect: bool) -> None:
        """For a suspect, those of its own class and those of the suggested one."""
        self._jobs.cancel(_NEAREST)
        rows: dict[str, int | None] = {}
        if found and index is not None and (found.dataset.truth >= 0).any():
            names, own, other = (
                found.dataset.classes,
                int(found.dataset.targets[index]),
                int(found.guesses[index]),
            )
            rows = {"Its nearest labelled samples": None}
            if suspect:
                rows = {f"Nearest in its class, {names[own]}": own, f"Nearest in {names[other]}": other}

            def fill(lists: list[list[int]]) -> None:
                for strip, nearest in zip(self.strips, lists, strict=False):
                    strip.set_samples(found.dataset, nearest)

            self._jobs.start(
                _NEAREST, lambda _: [found.nearest(index, t).tolist() for t in rows.values()], fill
            )
        for caption, strip, text in zip(self._captions, self.strips, [*rows, "", ""], strict=False):
            caption.setText(text)
            caption.setVisible(bool(text))
            strip.setVisible(bool(text))
            strip.setFixedHeight(theme.px(_TILE + 10))
            strip.set_samples(found.dataset if found else None)


class LearningCurve(PaintedPlot):
    def __init__(self) -> None:
        super().__init__("learning-curve", "Held-out score by number of labels")
        self.points: tuple[tuple[int, float], ...] = ()

    def chart(self) -> Chart | None:
        x, y = [count for count, _ in self.points], [100 * score for _, score in self.points]
        panel = Panel([Line(x, y), Dots(x, y)], Axis("Labels"), Axis("Held-out balanced accuracy (%)"))
        return Chart([panel]) if self.points else None

    def table(self) -> Table:
        return [("labels", "held-out balanced accuracy"), *self.points]

    def tip(self, point: QPointF) -> str:
        return "\n".join(f"{counted(count, 'label')}: {score:.0%}" for count, score in self.points)

    def draw(self, painter: QPainter) -> None:
        if not self.points:
            return
        colours, row = theme.colours, theme.px(15)
        box = QRectF(self.rect()).adjusted(theme.px(36), row / 2, -4, -row - 2)
        (first, _), (last, _) = self.points[0], self.points[-1]
        low = min(math.floor(10 * min(score for _, score in self.points)) / 10, 0.8)
        places = [
            QPointF(
                box.left() + box.width() * ((count - first) / (last - first) if last > first else 1),
                box.bottom() - box.height() * (score - low) / (1 - low),
            )
            for count, score in self.points
        ]
        for height, share in ((box.top(), 1.0), (box.bottom(), low)):
            line(painter, (box.left(), height, box.right(), height), colours.border)
            beside = QRectF(0, height - row / 2, box.left() - 4, row)
            write(painter, beside, f"{share:.0%}", RIGHT, colours.muted, "small")
        for start, end in pairwise(places):
            line(painter, (start.x(), start.y(), end.x(), end.y()), colours.accent, 2)
        for place in places:
            block(painter, QRectF(place.x() - 2.5, place.y() - 2.5, 5, 5), colours.accent)
        below = QRectF(box.left(), box.bottom() + 2, box.width(), row)
        write(painter, below, f"{first:,}" if last > first else "", LEFT, colours.muted, "small")
        write(painter, below, counted(last, "label"), RIGHT, colours.muted, "small")


class CurveCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.curve = LearningCurve()
        self.body.addWidget(self.curve)

    def show_review(self, found: Review | None) -> None:
        self.setVisible(bool(found and found.curve))
        if found and found.curve:
            title = "More labels still help" if found.more_labels_help else "More labels add little"
            leaning = ", which may lean high" if found.diagnostics else ""
            self.set_title(title, f"Held-out score {found.curve[-1][1]:.0%}{leaning}.")
            self.curve.points = found.curve
            self.curve.setFixedHeight(theme.px(66))
            self.curve.update()


class FinishCard(Card):
    def __init__(self, accept: Callable[[], None], export: Callable[[], None]) -> None:
        super().__init__("Finish")
        self.words = Label("", "small", wrap=True)
        tip = "They are marked as model-made wherever they go, and are never test truth."
        self.accept_button = button("Accept all above 95%", accept, tip=tip)
        self.export_button = button("Save labels…", export, "link", "As a sheet that klgui reads back")
        self.header.addWidget(self.export_button)
        self.body.addWidget(self.words)
        self.body.addWidget(self.accept_button)

    def show_review(self, found: Review | None, current: bool) -> None:
        sure, left = (len(found.sure()), len(found.suggestions)) if found else (0, 0)
        words = f"{sure:,} of {counted(left, 'guess', 'guesses')} can be taken as model-made."
        self.words.setText(words if sure else "No guess is above 95% yet.")
        self.words.setVisible(bool(left))
        self.accept_button.setVisible(bool(left))
        self.accept_button.setEnabled(current and bool(sure))
