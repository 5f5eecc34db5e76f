"""Beside the Label view: the reason for a guess, whether more labels help, and finishing."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from klgui.core.text import counted, levels
from klgui.data.dataset import Dataset
from klgui.figures.chart import Axis, Chart, Dots, Line, Panel
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.labels import label_button
from klgui.ui.jobs import Task
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, hbox
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel, Label, plain_caption, shortened

if TYPE_CHECKING:
    from klgui.review.findings import Review

_TILE = 80


class ReasonCard(Card):
    """The selected sample's nearest labelled ones, and the buttons that decide on it."""

    def __init__(self, context: AppContext, accept: Callable[[], None], keep: Callable[[], None]) -> None:
        super().__init__()
        self._finding = Task(context.jobs, self._fill, self)
        self.strips = [Gallery(context.jobs, _TILE, "") for _ in range(2)]
        self._captions = [ElidedLabel("", "small") for _ in self.strips]
        self.accept_button, self.keep_button = button("", accept, "primary"), button("Keep (K)", keep)
        self.accept_button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.accept_button.setStyleSheet("padding-left: 0; padding-right: 0;")
        self.label_button, self._offered = label_button(context), ("", "")
        for caption, strip in zip(self._captions, self.strips, strict=True):
            strip.setAccessibleName("Nearest labelled samples")
            strip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.body.add(caption, strip)
        self.body.add(self.accept_button, hbox(self.keep_button, self.label_button))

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
        self._finding.forget()
        rows: dict[str, int | None] = {}
        if found and index is not None and (found.dataset.truth >= 0).any():
            names = found.dataset.classes
            own = int(found.dataset.targets[index])
            other = int(found.guesses[index])
            rows = {"Its nearest labelled samples": None}
            if suspect:
                rows = {f"Nearest in its class, {names[own]}": own, f"Nearest in {names[other]}": other}
            self._finding.start(lambda _: (found.dataset, [found.nearest(index, t) for t in rows.values()]))
        for caption, strip, text in zip(self._captions, self.strips, [*rows, "", ""], strict=False):
            caption.say(text)
            strip.setVisible(bool(text))
            strip.set_one_row(_TILE)
            strip.set_samples(found.dataset if found else None)

    def _fill(self, found: tuple[Dataset, list[np.ndarray]]) -> None:
        for strip, nearest in zip(self.strips, found[1], strict=False):
            strip.set_samples(found[0], nearest)


def _curve_chart(points: Sequence[tuple[int, float]]) -> Chart:
    x, y = [count for count, _ in points], [100 * score for _, score in points]
    low = min(10 * math.floor(min(y) / 10), 80)
    across = Axis("Labels", brief=Axis(ticks=[(x[-1], counted(x[-1], "label")), (x[0], f"{x[0]:,}")]))
    ends = Axis(limits=(low, 100), ticks=[(low, f"{low}%"), (100, "100%")], grid=True)
    return Chart(
        [Panel([Line(x, y), Dots(x, y, size=3)], across, Axis("Held-out balanced accuracy (%)", brief=ends))],
        table=lambda: [("labels", "held-out balanced accuracy"), *points],
        tip=lambda _: "\n".join(f"{counted(count, 'label')}: {score:.0%}" for count, score in points),
    )


class CurveCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.curve = ChartView("Held-out score by number of labels")
        self.body.addWidget(self.curve)

    def show_review(self, found: Review | None) -> None:
        self.setVisible(bool(found and found.curve))
        if found and found.curve:
            title = "More labels still help" if found.more_labels_help else "More labels add little"
            leaning = ", which may lean high" if found.diagnostics else ""
            self.set_title(title, f"Held-out score {found.curve[-1][1]:.0%}{leaning}.")
            self.curve.show_chart(_curve_chart(found.curve))
            self.curve.setFixedHeight(theme.px(66))


class FinishCard(Card):
    def __init__(self, accept: Callable[[], None], export: Callable[[], None]) -> None:
        super().__init__("Finish")
        self.words = Label("", "small", wrap=True)
        tip = "They are marked as model-made wherever they go, and are never test truth."
        self.accept_button = button("Accept all above 95%", accept, tip=tip)
        self.export_button = button("Save labels…", export, "link", "As a sheet that klgui reads back")
        self.header.add(self.export_button)
        self.body.add(self.words, self.accept_button)

    def show_review(self, found: Review | None, current: bool) -> None:
        sure, left = (len(found.sure()), len(found.suggestions)) if found else (0, 0)
        words = f"{sure:,} of {counted(left, 'guess', 'guesses')} can be taken as model-made."
        self.words.setText(words if sure else "No guess is above 95% yet.")
        self.words.setVisible(bool(left))
        self.accept_button.setVisible(bool(left))
        self.accept_button.setEnabled(current and bool(sure))
