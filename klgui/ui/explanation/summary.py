"""The short form of an explanation: under the samples of a cell, or beside a timeline or a class map."""

import numpy as np
from PySide6.QtWidgets import QWidget

from klgui.core.text import called, levels
from klgui.evaluation.finished import FinishedRun
from klgui.exploration.timeline import Answers, Timeline
from klgui.ui.explanation.charts import PICTURE, pulled_parts_chart, pulls_chart
from klgui.ui.explanation.explainer import Explainer, Refitter
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of, hbox
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import CENTRE, ElidedLabel, Label
from klgui.ui.widgets.painting import width_of
from klgui.ui.widgets.timeline.plot import span_text


class ExplanationSummary(QWidget):
    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer = explainer
        self.title, self.note = ElidedLabel("", "title"), ElidedLabel("", "small")
        self.message = Label("", "muted", wrap=True, align=CENTRE)
        self.pulls, self.picture = ChartView("Shares of the decision"), ChartView(PICTURE)
        self.more = button("Explain in full…", role="link")
        bodies = (self.message, 1), (self.pulls, 1), (self.picture, 1)
        column_of(self, self.title, *bodies, hbox((self.note, 1), self.more), spacing=2, margins=(0, 6, 0, 0))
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


class StretchCard(Card):
    """The part that was clicked, and why it got its label."""

    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self.sentence, self.summary = Label("", "muted", wrap=True), ExplanationSummary(explainer)
        self.summary.setFixedHeight(theme.px(190))
        self.body.add(self.sentence, self.summary)

    def say(self, title: str, sentence: str, explained: bool = False) -> None:
        self.set_title(title)
        self.sentence.setText(sentence)
        self.summary.setVisible(explained)

    def explain(
        self, timeline: Timeline, samples: np.ndarray, run: FinishedRun, answers: Answers, refitter: Refitter
    ) -> None:
        """What a run made of these windows, with the reasons for the most telling one."""
        decision = answers.telling(samples)
        if not len(samples):
            self.say("Why?", "Click a stretch to see what the run made of it, and why.")
        else:
            self.say(title_of(timeline, samples), answers.sentence(samples), decision is not None)
        if decision is None:
            refitter.wait("")
        else:
            refitter.explain(run, decision, None)


def title_of(timeline: Timeline, samples: np.ndarray) -> str:
    first, last = (timeline.dataset.samples[place].piece for place in samples[[0, -1]])
    if not (first and last) or first.source != last.source:
        return f"{len(samples):,} windows"
    return span_text(first.source, timeline.starts[samples[0]], timeline.ends[samples[-1]], timeline.unit)
