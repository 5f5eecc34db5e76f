"""The recordings along time, with their labels and what the best run made of them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QVBoxLayout

from klgui.core.text import counted, natural_key
from klgui.data.dataset import Dataset
from klgui.evaluation.finished import FinishedRun
from klgui.exploration.timeline import Answers, Timeline
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import DataView
from klgui.ui.explanation.explainer import Refitter
from klgui.ui.explanation.panel import ExplanationPanel, StretchCard
from klgui.ui.pages.data.dialogs import CutDialog, cut_caption
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.timeline.view import HINT, TimeCard, ZoomableTimeline


class TimelineView(DataView):
    """Choosing a stretch makes its windows the shared selection."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.timeline, self.why = ZoomableTimeline(), ExplanationPanel(self.jobs)
        self.plot = self.timeline.plot
        self.stretch, self.times = StretchCard(self.why.explainer), TimeCard()
        self._refitter = Refitter(self.why.explainer)
        self._run: tuple[FinishedRun, Answers] | None = None
        self.why_window = QDialog(self, Qt.WindowType.Window)
        self.why_window.setWindowTitle("Why this window? – klgui")
        self.why_window.resize(1000, 620)
        QVBoxLayout(self.why_window).addWidget(self.why)
        self.cut_button = button("", lambda: CutDialog(context, self).show())
        self.timeline.foot.addWidget(self.cut_button)
        self.body.addWidget(self.timeline)
        self.cards.add(self.stretch, self.times)
        self.plot.chosen.connect(lambda own: self.state.select(np.intersect1d(own, self.state.shown())))
        self.plot.opened.connect(self._open)
        self.stretch.summary.more.clicked.connect(self._open)
        self.state.runs_changed.connect(self.invalidate)

    def refresh(self) -> None:
        dataset = self.state.data
        self.cut_button.setText(cut_caption(dataset))
        run = self._best_run(dataset)
        self._run = (run, Answers.of(run.result)) if run else None
        timeline = Timeline.of(dataset, self._run[1].labels if self._run else None)
        shown = set(self.state.shown().tolist())
        bands = [b for b in timeline.bands if any(not shown.isdisjoint(s.samples) for s in b.truth)]
        colours = {leaf.name: leaf.colour for leaf in dataset.tree.active().leaves()}
        if not dataset.is_cut:  # the labels along the rows are no classes yet
            others = {s.label for band in bands for s in band.truth} - {"", *colours}
            first = max(colours.values(), default=-1) + 1
            colours |= {name: place for place, name in enumerate(sorted(others, key=natural_key), first)}
        self.plot.show_timeline(replace(timeline, bands=bands), colours)
        subline = "By the windows' own labels" if dataset.is_cut else ""
        self.times.show_stretches([s for band in bands for s in band.truth], colours, subline)
        self.reworded.emit()

    def reset(self) -> None:
        self._run = None
        self._refitter.clear()
        self.why_window.hide()
        self.plot.show_timeline(None, {})

    def show_selection(self, selection: np.ndarray) -> None:
        self.plot.mark(selection)
        self.stretch.setVisible(self._run is not None)
        if self._run and self.plot.timeline:
            self.stretch.explain(self.plot.timeline, selection, *self._run, self._refitter)

    def finding(self, dataset: Dataset) -> tuple[str, str] | None:
        if not dataset.is_cut:
            changes = f"Their “{dataset.bout_field}” changes along the rows."
            advice = f"{changes} Cut them into windows to classify it."
            return (dataset.size_in_words, advice) if dataset.bout_field and not dataset.classes else None
        group = dataset.labelling.group_field
        used = sum(not sample.excluded for sample in dataset.samples)
        return (
            f"{counted(len(dataset.sources), 'recording')}, cut into {counted(used, 'window')}",
            f"{used - dataset.unlabelled:,} have a label. "
            f"Each {f'“{group}”' if group else 'recording'} stays on one side of every test, by default.",
        )

    def hint(self, dataset: Dataset) -> str:
        return HINT + (f" Predicted by {self._run[0].result.title}, when tested." if self._run else "")

    def _open(self) -> None:
        if self._run and self.stretch.summary.isVisible():
            self.why_window.show()
        elif len(self.state.selection):
            self.opened.emit(int(self.state.selection[0]))

    def _best_run(self, dataset: Dataset) -> FinishedRun | None:
        """Among those that tested these very windows under the present labels."""
        runs = (run for run in self.state.runs if not (run.test or run.outdated(dataset.labelling, {})))
        same = [run for run in runs if run.dataset.resolved_settings == dataset.resolved_settings]
        return max(same, key=lambda run: run.result.balanced_accuracy) if same and dataset.is_cut else None
