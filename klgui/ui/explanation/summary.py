"""The short form of an explanation, under the samples of a cell."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.core.text import called, levels
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.pulls import PICTURE, pulled_parts_chart, pulls_chart
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import ElidedLabel, Label
from klgui.ui.widgets.painting import CENTRE, width_of


class ExplanationSummary(QWidget):
    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer = explainer
        self.title, self.note = ElidedLabel("", "title"), ElidedLabel("", "small")
        self.message = Label("", "muted", wrap=True)
        self.message.setAlignment(CENTRE)
        self.pulls, self.picture = (
            ChartView("Shares of the decision"),
            ChartView(PICTURE),
        )
        self.more = button("Explain in full…", role="link")
        foot = QHBoxLayout()
        foot.addWidget(self.note, 1)
        foot.addWidget(self.more)
        column = column_of(self, 2)
        column.addSpacing(6)
        column.addWidget(self.title)
        for widget in (self.message, self.pulls, self.picture):
            column.addWidget(widget, 1)
        column.addLayout(foot)
        explainer.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        explainer, found = self._explainer, self._explainer.explanation
        body: QWidget = self.message
        note, message = "", explainer.message
        if found and found.pixels is not None:
            self.picture.show_chart(pulled_parts_chart(explainer))
            body, note = self.picture, found.pulls.note if found.pulls else message
        elif found and found.shares:
            shares = found.shares if found.shares.titles else found.views or found.shares
            self.pulls.show_chart(pulls_chart(shares, explainer.parties))
            body, note, message = (self.pulls, shares.note, "") if shares.titles else (body, "", shares.note)
        title = explainer.title if found or message else ""
        for name in (explainer.parties[0].label, levels(explainer.parties[0].label)[-1]) if found else ():
            if width_of([title], "title") > self.width():
                title = f"Why it looked like {called(name)}"
        if found and found.trace.departs:
            body, note, message = self.message, "", found.sentence(*explainer.units.time)
        self.title.setText(title)
        self.message.setText(message)
        self.note.setText(note.partition(":")[0])
        self.note.setToolTip(note)
        self.more.setVisible(found is not None)
        for widget in (self.message, self.pulls, self.picture):
            widget.setVisible(widget is body)
