"""Below the class tree: the test plan, how the matrix is arranged, and what the run relied on."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from klgui.exploration.explanations.leaderboard import plan_sentence, tuned_sentences
from klgui.exploration.explanations.matrices import Matrix, stage_of
from klgui.features.occlusion import OCCLUSION
from klgui.figures.captions import data_name
from klgui.ui.pages.results.rankings import ShareRanking
from klgui.ui.pages.results.settings import ResultsSettings
from klgui.ui.widgets.containers import Fold, column_of, holder
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.labels import Label

BESIDE_THE_PLAN = ("kept_together",)  # notes that ask nothing of the user, and so need no banner


class SidePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.data_name = ""  # for its figure: it lies outside the page
        self.plan, self.tuned = Label("", "muted", wrap=True), Label("", "muted", wrap=True)
        self.order = Choice({"tree": "Matrix in class order", "confusion": "Matrix by confusion"}, "Order")
        self.other = Choice({}, "Compare with")
        self.views = ShareRanking("How much each view counted", ("view", "share"))
        self._against, self._chose = Label("Compare with", "section"), Label("", "muted", wrap=True)
        self.arranging = holder(self.order, self._against, self.other, spacing=6)
        self.relied = Fold("What it relied on", holder(self._chose, self.views, self.tuned, spacing=6))
        column_of(self, Label("Test plan", "section"), self.plan, self.arranging, self.relied)

    def show_run(self, matrix: Matrix, others: Mapping[str, str], shown: ResultsSettings) -> None:
        """`others` are the names of the runs that it can be compared with, by their keys."""
        result, stage = matrix.result, stage_of(matrix.key)
        share = OCCLUSION.read(result.description.settings)
        made = result.description
        self.data_name = data_name(made.source)
        whole = made.split.startswith("grouped") and not made.test and made.labelling.group_field
        kept = f" Each “{made.labelling.group_field}” is a group." if whole else ""
        hidden = f" {share:.0%} of each test image is hidden." if share else ""
        notes = (found.text for found in result.diagnostics if found.code in BESIDE_THE_PLAN)
        told = any(found.code == "blocks" for found in result.diagnostics)  # in full, above the scores
        plan = "Contiguous blocks take turns." if told else plan_sentence(result)
        self.plan.setText(" ".join([plan + kept + hidden, *notes]))
        self.order.setVisible(len(result.classes) > 2)
        self.order.set_value(shown.order)
        self.other.set_options({"": "No other run", **others}, shown.other)
        self.other.setVisible(bool(others))
        self._against.setVisible(bool(others))
        shares, sentences = result.view_shares(stage), tuned_sentences(result, stage)
        used = {title: share for title, share in shares.items() if share >= 0.005}
        self.views.set_shares([(title, share, "") for title, share in used.items()])
        self.views.setVisible(bool(used))
        where = "" if stage is None else f" at stage {stage + 1}"
        what = "How much each way of looking at the data counted" if shares else "Tuned on the training part"
        self._chose.setText(f"{what}{where}:")
        self.relied.setVisible(bool(shares or sentences))
        if unused := [title for title in shares if title not in used]:
            sentences.insert(0, f"Of little or no use: {'; '.join(unused)}.")
        self.tuned.say("\n".join(sentences))
