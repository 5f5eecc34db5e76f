"""Why the measures classify some samples differently. Which of them is best is for Results to say."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.field_choice import require_classes
from klgui.evaluation.experiment import PlannedRun, estimate
from klgui.exploration.measures.contest import (
    Contest,
    Disputed,
    Duel,
    contest,
    contest_runs,
    headline,
    inline,
    lead_sentence,
    measure_title,
    reason,
    why_sentence,
)
from klgui.figures.histograms import Party, node_colours
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.experiment import resolved
from klgui.ui.context.page import Pane
from klgui.ui.explanation.charts import PROFILES, profiles_chart
from klgui.ui.jobs import CANCELLED, Task
from klgui.ui.pages.explore.wording import CAPTIONS
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import STRETCH, Banner, Card, hbox, holder, scrolled, vbox
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label
from klgui.ui.widgets.table import TextTable
from klgui.ui.wording import rough_time

_TITLE = "Samples on which they disagree"
_QUESTION = "Why do the measures disagree?"
_HOW = "KL, Jensen-Shannon and earth mover's each give every sample its nearest class."
UNASKED_SECONDS = 10.0  # a longer comparison waits for a click


class DisputesCard(Card):
    """The samples that only some of the measures get right, and the distribution that decides each."""

    def __init__(self) -> None:
        super().__init__(_TITLE)
        self._contest: Contest | None = None
        self._listed: Sequence[tuple[Duel, Disputed]] = ()
        self.table, self.plot = TextTable(_TITLE, self._show_sample), ChartView(PROFILES)
        self.reason = Label("", "muted", wrap=True)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.plot.setMinimumHeight(150)
        beside = vbox(self.reason, (self.plot, 1))
        self.body.add((hbox((self.table, 5), (beside, 3), spacing=14), 1000), STRETCH)

    def show_contest(self, contest: Contest | None) -> None:
        """Each sample once, as it was first tested. Those of the widest lead come first."""
        self._contest, first = contest, dict[int, tuple[Duel, Disputed]]()
        for duel in contest.duels[::-1] if contest else ():
            for one in sorted(duel.disputed, key=lambda one: (not one.won, not one.cause.measure)):
                first.setdefault(int(duel.rival.result.decisions.sample[one.decision]), (duel, one))
        self._listed = list(first.values())
        rows = [self._row(one) for _, one in self._listed]
        self.table.set_rows(["Sample", "Cause", "True class", *CAPTIONS.values()], rows)
        every = not contest or all(len(duel.disputed) == duel.wins + duel.losses for duel in contest.duels)
        said = f"{'' if every else 'These are some of them. '}Click one to see why."
        self.set_title(_TITLE, said if first else "")
        for widget in (self.table, self.reason, self.plot):
            widget.setVisible(bool(first))
        self.table.selectRow(0)

    def _row(self, one: Disputed) -> list[str]:
        assert self._contest
        results = [run.result for run in self._contest.runs]
        made, classes = results[0].decisions, results[0].classes
        truth, answers = made.truth[one.decision], (r.decisions.predicted[one.decision] for r in results)
        name, cause = results[0].samples[made.sample[one.decision]], one.cause.kind
        return [name, cause, classes[truth], *("✓" if own == truth else classes[own] for own in answers)]

    def _show_sample(self, row: int) -> None:
        assert self._contest
        (duel, one), leader = self._listed[row], self._contest.board[0]
        result = leader.result
        colours = node_colours(result.description.tree)
        true, other = result.classes[result.decisions.truth[one.decision]], result.classes[one.taken_for]
        self.reason.setText(f"{self._row(one)[0]}: {reason(leader, duel, one)}")
        parties = Party(f"{true} (true)", colours[true]), Party(other, colours[other])
        self.plot.show_chart(profiles_chart([one.profile], parties))


class _DuelCard(Card):
    def __init__(self) -> None:
        self.lead, self.why = Label(wrap=True), Label("", "muted", wrap=True)
        super().__init__(body=[self.lead, self.why, STRETCH])


class BestMeasure(Pane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.contest: Contest | None = None
        self._planned: Sequence[PlannedRun] = ()
        self._dataset: Dataset | None = None
        self._preparing = Task(self.jobs, self._prepared, self, on_stop=self._stopped)
        self._comparing = Task(self.jobs, self._show, self, "Comparing the measures", on_stop=self._stopped)
        self.banner, self.disputes = Banner(closable=False), DisputesCard()
        self.start_button = button("Compare them", self._start, "primary")
        self.results_button = button("Which is best? See Results", self._open_results, "link")
        self.duels = [_DuelCard(), _DuelCard()]
        self.disputes.header.add(self.results_button)
        duels = hbox(*((card, 1) for card in self.duels))
        self._cards = scrolled(holder(duels, (self.disputes, 1), spacing=12))
        self.body.add(self.banner, hbox(self.start_button, STRETCH), (self._cards, 1000), STRETCH)
        self._clear()
        self.follow(self.state.dataset_changed, self.state.experiment_changed)
        self.state.data_replaced.connect(self._clear)

    def refresh(self) -> None:
        dataset, experiment = self.state.data, self.state.experiment

        def prepare(progress: Progress) -> tuple[list[PlannedRun], float]:
            require_classes(dataset)
            planned = contest_runs(resolved(experiment, dataset, progress.silent()), dataset)
            return planned, estimate(planned, dataset, progress) * 4 / 3

        if dataset is not self._dataset:
            self._clear()
        self._dataset = dataset
        self._preparing.start(prepare)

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
        self.start_button.hide()
        self.heading.set(_QUESTION, "Classifying with each of the three…")
        self._comparing.start(partial(contest, self._planned, self.state.data))

    def _clear(self) -> None:
        self._comparing.forget()
        self.contest, self._planned, self._dataset = None, (), None
        self.heading.set(_QUESTION)
        self.banner.clear()
        self.disputes.show_contest(None)
        self.start_button.hide()
        self._cards.hide()

    def _stopped(self, problem: str) -> None:
        if problem == CANCELLED:
            return self._offer("The comparison was stopped.")
        self._clear()
        self.banner.say(problem)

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
        self.state.add_runs(self.contest.runs)
        self.context.navigator.go("results")
