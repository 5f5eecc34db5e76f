"""The samples that only some of the measures get right, and the distribution that decides each."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QHBoxLayout, QVBoxLayout

from klgui.exploration.measures.contest import Contest, Disputed, Duel, reason
from klgui.figures.histograms import Party, node_colours
from klgui.ui.explanation.charts import PROFILES, profiles_chart
from klgui.ui.pages.explore.wording import CAPTIONS
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.labels import Label
from klgui.ui.widgets.table import TextTable

_TITLE = "Samples on which they disagree"


class DisputesCard(Card):
    def __init__(self) -> None:
        super().__init__(_TITLE)
        self._contest: Contest | None = None
        self._listed: Sequence[tuple[Duel, Disputed]] = ()
        self.table, self.plot = TextTable(_TITLE), ChartView(PROFILES)
        self.reason = Label("", "muted", wrap=True)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.selectionModel().currentRowChanged.connect(self._show_sample)
        self.plot.setMinimumHeight(150)
        row, column = QHBoxLayout(), QVBoxLayout()
        column.addWidget(self.reason)
        column.addWidget(self.plot, 1)
        row.setSpacing(14)
        row.addWidget(self.table, 5)
        row.addLayout(column, 3)
        self.body.addLayout(row, 1000)
        self.body.addStretch(1)

    def show_contest(self, contest: Contest | None) -> None:
        """Each sample once, as it was first tested. Those of the widest lead come first."""
        self._contest, first = contest, dict[int, tuple[Duel, Disputed]]()
        for duel in contest.duels[::-1] if contest else ():
            for one in sorted(duel.disputed, key=lambda one: (not one.won, not one.cause.measure)):
                first.setdefault(int(duel.rival.result.decisions.sample[one.decision]), (duel, one))
        self._listed = list(first.values())
        self.table.set_rows(
            ["Sample", "Cause", "True class", *CAPTIONS.values()], [self._row(one) for _, one in self._listed]
        )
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
        return [
            results[0].samples[made.sample[one.decision]],
            one.cause.kind,
            classes[truth],
            *("✓" if answer == truth else classes[answer] for answer in answers),
        ]

    def _show_sample(self, index: QModelIndex) -> None:
        if not self._contest or not index.isValid():
            return
        (duel, one), leader = self._listed[index.row()], self._contest.board[0]
        result = leader.result
        colours = node_colours(result.description.tree)
        true, other = (
            result.classes[place] for place in (result.decisions.truth[one.decision], one.taken_for)
        )
        self.reason.setText(f"{self._row(one)[0]}: {reason(leader, duel, one)}")
        parties = Party(f"{true} (true)", colours[true]), Party(other, colours[other])
        self.plot.show_chart(profiles_chart([one.profile], parties))
