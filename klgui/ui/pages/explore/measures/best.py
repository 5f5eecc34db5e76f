"""Why the measures classify some samples differently. Which of them is best is for Results to say."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.field_choice import require_classes
from klgui.evaluation.experiment import PlannedRun, estimate
from klgui.exploration.measures.contest import (
    Contest,
    contest,
    contest_runs,
    headline,
    inline,
    lead_sentence,
    measure_title,
    why_sentence,
)
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.experiment import resolved
from klgui.ui.context.page import Pane
from klgui.ui.jobs import Failure
from klgui.ui.pages.explore.measures.disputes import DisputesCard
from klgui.ui.widgets.containers import Banner, Card, column_of, scrolled
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label
from klgui.ui.wording import rough_time

_CHANNEL = "best-measure"
_QUESTION = "Why do the measures disagree?"
_HOW = "KL, Jensen-Shannon and earth mover's each give every sample its nearest class."
UNASKED_SECONDS = 10.0  # a longer comparison waits for a click


class _DuelCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.lead, self.why = Label(wrap=True), Label("", "muted", wrap=True)
        self.body.addWidget(self.lead)
        self.body.addWidget(self.why)
        self.body.addStretch(1)


class BestMeasure(Pane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.contest: Contest | None = None
        self._planned: Sequence[PlannedRun] = ()
        self._dataset: Dataset | None = None
        self.banner, self.disputes = Banner(closable=False), DisputesCard()
        self.start_button = button("Compare them", self._start, "primary")
        self.results_button = button("Which is best? See Results", self._open_results, "link")
        self.duels = [_DuelCard(), _DuelCard()]
        self._cards = scrolled(QWidget())
        self._lay_out()
        for signal in (self.state.dataset_changed, self.state.experiment_changed):
            signal.connect(self.invalidate)
        self.state.data_replaced.connect(self._clear)

    def refresh(self) -> None:
        if (dataset := self.state.dataset) is None:
            return

        experiment = self.state.experiment

        def prepare(progress: Progress) -> tuple[list[PlannedRun], float]:
            planned = contest_runs(resolved(experiment, dataset, progress.silent()), dataset)
            return planned, estimate(planned, dataset, progress) * 4 / 3

        if dataset is not self._dataset:
            self._clear()
        try:
            require_classes(dataset)
        except KlguiError as error:
            self.banner.say(error.diagnostic.text)
            return
        self._dataset = dataset
        self.jobs.start(f"{_CHANNEL}-estimate", prepare, self._prepared, on_error=self._failed)

    def _prepared(self, found: tuple[list[PlannedRun], float]) -> None:
        planned, seconds = found
        if planned == self._planned or self.state.dataset is not self._dataset:
            return
        self._clear()
        self._dataset, self._planned = self.state.dataset, planned
        if seconds <= UNASKED_SECONDS:
            self._start()
        else:
            self._offer(f"It takes roughly {rough_time(seconds)}.")

    def _offer(self, remark: str) -> None:
        self.heading.set(_QUESTION, f"{_HOW} {remark}")
        self.start_button.show()

    def _start(self) -> None:
        assert self._dataset
        self.start_button.hide()
        self.heading.set(_QUESTION, "Classifying with each of the three…")
        self.jobs.start(
            _CHANNEL,
            partial(contest, self._planned, self._dataset),
            self._show,
            message="Comparing the measures",
            on_error=self._failed,
            on_cancel=partial(self._offer, "The comparison was stopped."),
        )

    def _clear(self) -> None:
        self.jobs.cancel(_CHANNEL)
        self.contest, self._planned, self._dataset = None, (), None
        self.heading.set(_QUESTION)
        self.banner.clear()
        self.disputes.show_contest(None)
        self.start_button.hide()
        self._cards.hide()

    def _failed(self, failure: Failure) -> None:
        self._clear()
        self.banner.say(failure.message)

    def _show(self, found: Contest) -> None:
        self.contest, leader = found, found.board[0]
        self.heading.set(headline(found), _HOW)
        for duel, card in zip(found.duels, self.duels, strict=True):
            card.set_title(f"{measure_title(leader)} against {inline(measure_title(duel.rival))}")
            card.lead.setText(lead_sentence(leader, duel))
            card.why.setText(why_sentence(leader, duel))
        self.disputes.show_contest(found)
        self._cards.show()

    def _open_results(self) -> None:
        assert self.contest
        made = [run.result.description for run in self.contest.runs]
        others = [run for run in self.state.runs if run.result.description not in made]
        self.state.set_runs([*others, *self.contest.runs])
        self.context.navigator.go("results")

    def _lay_out(self) -> None:
        self.disputes.header.addWidget(self.results_button)
        cards = self._cards.widget()
        assert cards
        column, row, start = column_of(cards, 12), QHBoxLayout(), QHBoxLayout()
        for card in self.duels:
            row.addWidget(card, 1)
        column.addLayout(row)
        column.addWidget(self.disputes, 1)
        start.addWidget(self.start_button)
        start.addStretch(1)
        self.body.addWidget(self.banner)
        self.body.addLayout(start)
        self.body.addWidget(self._cards, 1000)
        self.body.addStretch(1)
        self._clear()
