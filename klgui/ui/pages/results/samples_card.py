"""The card beside the matrix: the samples behind a cell, the worst confusions, "not sure" and fields."""

from dataclasses import replace

import numpy as np
from msgspec import structs
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from klgui.core.text import called, counted, levels
from klgui.data.dataset import Dataset
from klgui.evaluation.coverage import CoverageCurve, calibration_error, coverage_curve, with_learned_limit
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import percent, score_text
from klgui.exploration.explanations.matrices import Matrix, Picks, behind, disagreements
from klgui.features.batch import evenly
from klgui.features.occlusion import as_tested
from klgui.figures.chart import WARNING_FILL, Area, Axis, Cell, Chart, Dots, Line, Panel, Rule, handle
from klgui.storage.project.manifest import is_whole
from klgui.ui.jobs import Jobs
from klgui.ui.pages.results.rankings import ShareRanking
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, holder, scrolled, stack_of
from klgui.ui.widgets.controls import Choice, Segmented
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel, Label, sentence_case
from klgui.ui.widgets.table import TextTable

_LEAST_COVERAGE = 0.02  # below it, a few decisions make the curve jump about
TABS = {"samples": "Samples", "worst": "Confusions", "unsure": "Not sure", "by": "By field"}
_MOST_VALUES = 100
ABSENT = "The data is not at hand, so there are no pictures and no explanations. Open it again to see them."


class CoveragePlot(ChartView):
    """Accuracy against coverage, with the "not sure" threshold as a handle to drag."""

    moved = Signal(float)  # the threshold; 0 answers everything

    def __init__(self) -> None:
        super().__init__("Accuracy against coverage", clickable=True)
        self.curve: CoverageCurve | None = None
        self.threshold = 0.0
        self.dragged.connect(lambda pointer: self._answer(pointer.x / 100))

    def set_curve(self, curve: CoverageCurve, threshold: float) -> None:
        self.curve, self.threshold = curve, threshold
        steady = np.flatnonzero(curve.coverage >= _LEAST_COVERAGE)
        steady = np.append(steady[evenly(len(steady), 400)], steady[-1])
        low, (coverage, accuracy) = max(100 * curve.accuracy[steady].min() - 3, 0), curve.at(threshold)
        x, y = 100 * coverage, max(100 * accuracy, low) if coverage else 100
        marks = (
            Area((x, 100), (low, low), (100, 100), WARNING_FILL, opacity=1),
            Rule(x),
            Line(100 * curve.coverage[steady], 100 * curve.accuracy[steady]),
            Dots([x], [y], label=f"at a threshold of {threshold:.2f}", size=5),
        )
        ticks = [(share, f"{share}%") for share in range(0, 101, 25)]
        quarters = Axis("Share answered (coverage)", (0, 100), ticks=ticks)
        ruled = Axis("Accuracy of the answers given", (low, 100), suffix="%", grid=True)
        across = Axis("Share answered (%)", (0, 102), brief=quarters)
        up = Axis("Accuracy of the answers (%)", (low, 101), brief=ruled)
        numbers = np.column_stack([curve.thresholds, curve.coverage, curve.accuracy])
        chart = Chart(
            [Panel(marks, across, up, aids=handle([x], [y]))],
            "Accuracy when the least confident answers are withheld.",
            table=lambda: [("threshold", "coverage", "accuracy"), *numbers.tolist()],
            tip=lambda _: "Drag to the left to answer “not sure” more often.",
            drag="point",
        )
        self.show_chart(chart)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left: -0.05, Qt.Key.Key_Right: 0.05}.get(Qt.Key(event.key()))
        if step and self.curve:
            self._answer(self.curve.at(self.threshold)[0] + step, down=step < 0)
        else:
            super().keyPressEvent(event)

    def _answer(self, share: float, down: bool = False) -> None:
        if curve := self.curve:
            place = max(int(np.searchsorted(curve.coverage, share)) - down, 0)
            self.set_curve(curve, float(curve.thresholds[place]) if place < len(curve.coverage) - 1 else 0.0)
            self.moved.emit(self.threshold)


class SamplesCard(Card):
    cell_chosen = Signal(int, int)
    picked = Signal(int)  # a row of the run's decisions
    opened = Signal()  # by a double click on the picked sample

    def __init__(self, jobs: Jobs, why: QWidget) -> None:
        super().__init__()
        self.setAccessibleName("Behind the matrix")
        self.tabs = Segmented(TABS, "Behind the matrix")
        self.header.add(self.tabs).addStretch()
        self.cell_title, self.cell_line = Label("", "title", wrap=True), ElidedLabel("", "small")
        self.gallery, self.names = Gallery(jobs, 88), TextTable("Samples")
        self.absent = Label(ABSENT, "muted", wrap=True)
        self.worst = ShareRanking("Worst confusions", ("confusion", "share of the class"), True)
        self.coverage = CoveragePlot()
        self.coverage_line, self._worst_line = Label("", "muted", wrap=True), Label("", "small", wrap=True)
        self.field, self.by_line = Choice({}, "Field to score by"), Label("", "small", wrap=True)
        self.by = ShareRanking("Accuracy by field", ("value", "accuracy"))
        self._result: RunResult | None = None
        self.picks: Picks | None = None
        self._listed: tuple[object, ...] = ()  # the run, and what the gallery shows of it
        self._tested: Dataset | None = None
        self._compared: tuple[Matrix, Matrix] | None = None
        self._why, self._cells, self._calibration = why, list[Cell](), Label("", "small", wrap=True)
        cell = self.cell_title, self.cell_line, (self.gallery, 1), (self.names, 1), self.absent, (why, 1)
        self._stack = stack_of(
            holder(*cell, spacing=4),
            holder(self._worst_line, (scrolled(self.worst), 1), spacing=4),
            holder(self.coverage_line, (self.coverage, 1), self._calibration, spacing=4),
            holder(self.field, self.by_line, (scrolled(self.by), 1), spacing=4),
        )
        self.body.add((self._stack, 1))
        self.worst.chosen.connect(lambda place: self.cell_chosen.emit(*self._cells[place]))
        self.gallery.selected.connect(self._picked)
        self.gallery.activated.connect(self.opened)
        self.coverage.moved.connect(self._word_coverage)

    def set_tab(self, tab: str) -> None:
        self.tabs.set_value(tab)
        # In large type the full caption would squeeze the matrix.
        self.tabs.buttons["worst"].setText("Worst" if theme.scale > 1 else TABS["worst"])
        self._stack.setCurrentIndex(list(TABS).index(self.tabs.value()))

    def show_matrix(self, matrix: Matrix, threshold: float) -> None:
        self._cells = matrix.worst()
        counts, shares = matrix.confusion.counts, matrix.confusion.row_shares
        bars = []
        for row, column in self._cells:
            caption = " → ".join(_names(matrix, row, column))
            tip = f"{_taken(matrix, row, column)} in {counts[row, column]:,} of {counts[row].sum():,} tests"
            bars.append((caption, float(shares[row, column]), tip))
        self.worst.set_shares(bars)
        words = "The share of a class that was taken for another. Click one for its samples."
        self._worst_line.setText(words if bars else "No class was taken for another.")
        self.coverage.set_curve(coverage_curve(matrix.result), threshold)
        self._result = matrix.result
        self._word_coverage(threshold)

    def show_fields(self, run: FinishedRun, field: str) -> None:
        """The accuracy for each value of that field, or else for each group."""
        tested = run.tested
        chosen = tested.labelling
        options = {"": chosen.group_field or tested.source_noun} if tested.groups is not None else {}
        suited = {name: 1 < len(values) <= _MOST_VALUES for name, values in tested.fields.items()}
        fields = sorted(suited, key=lambda name: (not suited[name], name == chosen.class_field))
        options |= {name: name for name in fields if name != chosen.group_field}
        self.field.set_options(options, field)
        scores = run.scores_by(self.field.value())
        line = "The share of each value's test samples that were recognised."
        if len(scores) > _MOST_VALUES:
            line += f" These are the lowest {_MOST_VALUES} of {len(scores):,}."
            scores = sorted(scores, key=lambda score: score.accuracy)[:_MOST_VALUES]
        self.by_line.setText(line)
        self.by.set_shares([(f"{s.value or '(none)'} (n = {s.samples:,})", s.accuracy, "") for s in scores])

    def show_cell(self, run: FinishedRun, matrix: Matrix, other: Matrix | None, cell: Cell | None) -> bool:
        """Says whether the picked sample stays, as on a redraw. One run needs a `cell`."""
        if not self._listed or self._listed[0] is not run:
            self._tested = tested_data(run)
        listed, dataset = (run, matrix.key, cell, other and other.result), self._tested
        picked, self._listed = self.gallery.current() if listed == self._listed else None, listed
        made, self._compared = matrix.result.decisions, (matrix, other) if other else None
        if other:
            picks = disagreements(matrix, other, cell)
            self._word_disagreements(matrix, picks, cell)
        else:
            assert cell
            picks = behind(matrix, *cell)
            self._word_cell(matrix, picks, cell)
        self.picks = picks
        samples = picks.samples if picks else np.empty(0, np.intp)
        places = {sample: place for place, sample in enumerate(samples.tolist())}

        def caption(sample: int) -> str:
            assert picks
            decision, times = picks.decisions[places[sample]], picks.times[places[sample]]
            if other:
                right = matrix.confusion.right[matrix.confusion.row_of[decision]]
                first, second = self._answers(places[sample])
                return "1st right" if first == right else "2nd right" if second == right else "neither"
            return percent(made.confidence[decision]) + (f", {times}×" if times > 1 else " sure")

        self.gallery.set_samples(dataset, samples if dataset else (), caption)
        absent = [] if dataset else [(matrix.result.samples[sample], caption(sample)) for sample in places]
        self.names.set_rows(("Sample", "Which run" if other else "Confidence"), absent)
        for widget in (self.gallery, self._why):
            widget.setVisible(dataset is not None)
        for widget in (self.names, self.absent):
            widget.setVisible(dataset is None)
        if picked is not None:
            self.gallery.select(picked)
        return self.gallery.current() is not None

    def clear(self) -> None:
        self.picks = self._compared = self._result = self._tested = None
        self._listed = ()
        self.gallery.set_samples(None)

    def _word_cell(self, matrix: Matrix, picks: Picks, cell: Cell) -> None:
        right = matrix.confusion.right[cell[0]] == cell[1]
        self.cell_title.setText(_taken(matrix, *cell))
        order = "most confident first" if right else "most confident mistakes first"
        count = len(picks.samples)
        self.cell_line.setText(f"{counted(count, 'sample')}, {order}" if count else "")
        tip = "Under each is the classifier's confidence. 3× means that it was so in three splits."
        self.cell_line.setToolTip(tip)
        self.gallery.empty_text = "This never happened."

    def _word_disagreements(self, matrix: Matrix, picks: Picks | None, cell: Cell | None) -> None:
        self.cell_title.setText(f"{_taken(matrix, *cell)} by only one" if cell else "Where the two disagree")
        count = len(picks.samples) if picks else 0
        self.cell_line.setText(f"{counted(count, 'sample')}, the most often first" if count else "")
        unpaired = "The two were tested on different splits, so their answers cannot be paired."
        self.gallery.empty_text = "They agree on every sample here." if picks else unpaired

    def _word_coverage(self, threshold: float) -> None:
        assert self.coverage.curve and self._result
        (coverage, accuracy), overall = self.coverage.curve.at(threshold), self.coverage.curve.at(0)[1]
        if not threshold:
            text = f"It answers every sample, {score_text(overall)} rightly. "
            text += "Drag the handle left to let it say “not sure”."
        elif not coverage:
            text = f"It is never {percent(threshold)} sure, so it would give no answer."
        else:
            text = (
                f"Saying “not sure” below {percent(threshold)} confidence, it answers {percent(coverage)} "
                f"of samples, {score_text(accuracy)} of them rightly (against {score_text(overall)})."
            )
        self.coverage_line.setText(text)
        gap = 100 * calibration_error(self._result)
        line = f"Its confidence and its accuracy differ by {gap:.1f} points on average."
        if threshold and coverage:
            share, right = with_learned_limit(self._result, accuracy)
            answers = f"{percent(share)}, {score_text(right)} rightly" if share else "none"
            line = f"For new data: with the limit learned apart from each test, it answers {answers}."
        self._calibration.setText(line)

    def _answers(self, place: int) -> tuple[int, int]:
        """The columns in which the two runs put a picked sample."""
        assert self._compared and self.picks and self.picks.others is not None
        first, second = (matrix.confusion.column_of for matrix in self._compared)
        return first[self.picks.decisions[place]], second[self.picks.others[place]]

    def _picked(self, sample: int) -> None:
        assert self.picks
        place = int(np.flatnonzero(self.picks.samples == sample)[0])
        if self._compared:
            first, second = (called(self._compared[0].columns.names[at]) for at in self._answers(place))
            self.cell_line.setText(f"{place + 1} of {len(self.picks.samples):,}: {first} against {second}")
        self.picked.emit(int(self.picks.decisions[place]))


def _names(matrix: Matrix, row: int, column: int) -> tuple[str, str]:
    """A parent folder that both share is said only once."""
    true, predicted = matrix.rows.names[row], matrix.columns.names[column]
    *parents, last = levels(predicted)
    return true, last if last and parents == levels(true)[:-1] else predicted


def _taken(matrix: Matrix, row: int, column: int) -> str:
    true, predicted = matrix.rows.names[row], matrix.columns.names[column]
    if matrix.confusion.right[row] != column:
        return sentence_case(" taken for ".join(map(called, _names(matrix, row, column))))
    return sentence_case(f"{called(true)} recognised" + f" as {called(predicted)}" * (true != predicted))


def tested_data(run: FinishedRun) -> Dataset | None:
    """The data set of the run's test samples as the method saw them, unless it is gone or has changed."""
    made = run.result.description
    dataset = run.test if made.test else run.dataset
    if not (dataset and tuple(s.name for s in dataset.samples) == run.result.samples and is_whole(dataset)):
        return None
    contents = [sample.content for sample in dataset.samples]
    if (tested := as_tested(contents, made.settings, made.seed)) is contents:
        return dataset
    pairs = zip(dataset.samples, tested, strict=True)
    return replace(dataset, samples=tuple(structs.replace(sample, content=own) for sample, own in pairs))
