"""Beside a timeline or a class map: the part that was clicked, and why it got its label."""

import numpy as np

from klgui.evaluation.finished import FinishedRun
from klgui.exploration.timeline import Answers, Timeline
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.refitter import Refitter
from klgui.ui.explanation.summary import ExplanationSummary
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.labels import Label
from klgui.ui.widgets.timeline.plot import span_text


class StretchCard(Card):
    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self.sentence, self.summary = Label("", "muted", wrap=True), ExplanationSummary(explainer)
        self.summary.setFixedHeight(theme.px(190))
        self.body.addWidget(self.sentence)
        self.body.addWidget(self.summary)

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
