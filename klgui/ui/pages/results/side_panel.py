"""Below the class tree: the test plan, how the matrix is arranged, and what the run chose."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from klgui.exploration.explanations.leaderboard import plan_sentence
from klgui.exploration.explanations.matrices import Matrix, stage_of
from klgui.exploration.explanations.tuning import tuned_sentences
from klgui.features.occlusion import OCCLUSION
from klgui.figures.captions import data_name
from klgui.ui.pages.results.settings import ResultsSettings
from klgui.ui.pages.results.shares import ShareRanking
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.labels import Label


class SidePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.data_name = ""  # for its figure: it lies outside the page
        self.plan, self.tuned = Label("", "muted", wrap=True), Label("", "muted", wrap=True)
        self.order = Choice({"tree": "In class order", "confusion": "Ordered by confusion"}, "Order")
        self.other = Choice({}, "Compare with")
        self.views = ShareRanking("How much each view counted", ("view", "share"))
        self.arranging = QWidget()
        controls = column_of(self.arranging, 6)
        self._against = Label("Compare with", "small")
        for control in (Label("Matrix", "section"), self.order, self._against, self.other):
            controls.addWidget(control)
        controls.addSpacing(theme.px(8))
        column = column_of(self, 6)
        column.addWidget(Label("Test plan", "section"))
        column.addWidget(self.plan)
        column.addSpacing(theme.px(8))
        self._chose = Label("", "muted", wrap=True)
        for widget in (
            self.arranging,
            Label("What it chose", "section"),
            self._chose,
            self.views,
            self.tuned,
        ):
            column.addWidget(widget)

    def show_run(self, matrix: Matrix, others: Mapping[str, str], shown: ResultsSettings) -> None:
        """`others` are the names of the runs that it can be compared with, by their keys."""
        result, stage = matrix.result, stage_of(matrix.key)
        share = OCCLUSION.read(result.description.settings)
        made = result.description
        self.data_name = data_name(made.source)
        whole = made.split.startswith("grouped") and not made.test and made.labelling.group_field
        kept = f" Each “{made.labelling.group_field}” is a group." if whole else ""
        hidden = f" {share:.0%} of each test image is hidden." if share else ""
        self.plan.setText(plan_sentence(result) + kept + hidden)
        self.order.set_value(shown.order)
        self.other.set_options({"": "No other run", **others})
        self.other.set_value(shown.other)
        self.other.setVisible(bool(others))
        self._against.setVisible(bool(others))
        shares, sentences = result.view_shares(stage), tuned_sentences(result, stage)
        used = {title: share for title, share in shares.items() if share > 0}
        self.views.set_shares([(title, share, "") for title, share in used.items()])
        self.views.setVisible(bool(used))
        where = "" if stage is None else f" at stage {stage + 1}"
        if shares:
            self._chose.setText(
                f"How much each view of the data counted{where}, judged on the training part:"
            )
        else:
            self._chose.setText(
                f"Tuned on the training part{where}:" if sentences else "It has nothing to tune."
            )
        if unused := [title for title in shares if title not in used]:
            sentences.insert(0, f"Tried and left out: {'; '.join(unused)}.")
        self.tuned.setText("\n".join(sentences))
        self.tuned.setVisible(bool(sentences))
