"""The card beside the matrix: the samples behind a cell, the worst confusions, "not sure" and fields."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from klgui.core.text import called, counted, levels
from klgui.data.dataset import Dataset
from klgui.evaluation.coverage import calibration_error, coverage_curve, with_learned_limit
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import percent, score_text
from klgui.exploration.explanations.matrices import Matrix, Picks, behind, disagreements
from klgui.figures.chart import Cell
from klgui.ui.jobs import Jobs
from klgui.ui.pages.results.coverage import CoveragePlot
from klgui.ui.pages.results.shares import ShareRanking
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card, column_of, scrolled
from klgui.ui.widgets.controls import Choice, Segmented
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel, Label, sentence_case
from klgui.ui.widgets.table import TextTable

TABS = {"samples": "Samples", "worst": "Confusions", "unsure": "Not sure", "by": "By field"}
_MOST_VALUES = 100
ABSENT = "The data is not at hand, so there are no pictures and no explanations. Open it again to see them."


class SamplesCard(Card):
    cell_chosen = Signal(int, int)
    picked = Signal(int)  # a row of the run's decisions
    opened = Signal()  # by a double click on the picked sample

    def __init__(self, jobs: Jobs, why: QWidget) -> None:
        super().__init__()
        self.setAccessibleName("Behind the matrix")
        self.tabs = Segmented(TABS, "Behind the matrix")
        self.header.addWidget(self.tabs)
        self.header.addStretch()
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
        self._compared: tuple[Matrix, Matrix] | None = None
        self._why, self._cells, self._calibration = why, list[Cell](), Label("", "small", wrap=True)
        self._lay_out()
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
        sizes = {name: len(values) for name, values in tested.fields.items()}
        fields = sorted(
            sizes, key=lambda name: (not 1 < sizes[name] <= _MOST_VALUES, name == chosen.class_field)
        )
        options |= {name: name for name in fields if name != chosen.group_field}
        self.field.set_options(options)
        self.field.set_value(field if field in options else next(iter(options), ""))
        scores = run.scores_by(self.field.value())
        line = "The share of each value's test samples that were recognised."
        if len(scores) > _MOST_VALUES:
            line += f" These are the lowest {_MOST_VALUES} of {len(scores):,}."
            scores = sorted(scores, key=lambda score: score.accuracy)[:_MOST_VALUES]
        self.by_line.setText(line)
        self.by.set_shares([(f"{s.value or '(none)'} (n = {s.samples:,})", s.accuracy, "") for s in scores])

    def show_cell(
        self, matrix: Matrix, other: Matrix | None, cell: Cell | None, dataset: Dataset | None
    ) -> None:
        """`dataset` holds the run's test samples, if they are at hand. One run needs a `cell`."""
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

    def clear(self) -> None:
        self.picks = self._compared = self._result = None
        self.gallery.set_samples(None)

    def _word_cell(self, matrix: Matrix, picks: Picks, cell: Cell) -> None:
        right = matrix.confusion.right[cell[0]] == cell[1]
        self.cell_title.setText(_taken(matrix, *cell))
        order = "most confident first" if right else "most confident mistakes first"
        self.cell_line.setText(
            f"{counted(len(picks.samples), 'sample')}, {order}" if len(picks.samples) else ""
        )
        self.cell_line.setToolTip(
            "Under each is the classifier's confidence. 3× means that it was so in three splits."
        )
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

    def _lay_out(self) -> None:
        self._stack = QStackedWidget()
        samples: list[QWidget] = [
            self.cell_title,
            self.cell_line,
            self.gallery,
            self.names,
            self.absent,
            self._why,
        ]
        unsure: list[QWidget] = [self.coverage_line, self.coverage, self._calibration]
        for widgets, stretches in (
            (samples, (0, 0, 1, 1, 0, 1)),
            ([self._worst_line, scrolled(self.worst)], (0, 1)),
            (unsure, (0, 1, 0)),
            ([self.field, self.by_line, scrolled(self.by)], (0, 0, 1)),
        ):
            tab = QWidget()
            column = column_of(tab, 4)
            for widget, stretch in zip(widgets, stretches, strict=True):
                column.addWidget(widget, stretch)
            self._stack.addWidget(tab)
        self.body.addWidget(self._stack, 1)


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
