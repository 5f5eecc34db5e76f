"""Why this sample? In short, and in full: its reasons, and a replay or a canvas where it has one."""

import numpy as np
from PySide6.QtWidgets import QWidget

from klgui.core.text import called, levels
from klgui.data.dataset import Motion, Observations
from klgui.evaluation.finished import FinishedRun
from klgui.exploration.explanations.neighbours import Nearest
from klgui.exploration.explanations.why import Explanation
from klgui.exploration.timeline import Answers, Timeline
from klgui.ui.explanation.charts import (
    PICTURE,
    PROFILES,
    profiles_chart,
    pulled_parts_chart,
    pulls_chart,
    scores_chart,
    track_chart,
)
from klgui.ui.explanation.explainer import Explainer, Refitter
from klgui.ui.explanation.paint import PaintView
from klgui.ui.explanation.replay import ReplayView
from klgui.ui.jobs import Jobs
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of, hbox, scrolled, stack_of
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import CENTRE, ElidedLabel, Heading, Label
from klgui.ui.widgets.painting import width_of
from klgui.ui.widgets.timeline.plot import span_text

_PER_PAGE = 6
_TABS = {"reasons": "Reasons", "replay": "Replay", "paint": "Hide a part"}


class ExplanationSummary(QWidget):
    """For under the samples of a cell, or beside a timeline or a class map."""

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


class Reasons(QWidget):
    """The sample, the shares, the path, the distributions and the neighbours."""

    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer, self._page = explainer, 0
        self._nearest: Nearest | None = None
        self.picture, self.track = ChartView(PICTURE), ChartView("Track")
        self.pulls = ChartView("Shares of the decision")
        self.by = Segmented({"dimensions": "Dimensions", "views": "Views"}, "Shares of", self._show)
        self.path = ChartView("Scores")
        self.profiles = ChartView(PROFILES)
        self.neighbours = Gallery(explainer.jobs, 92, "")
        self.earlier = button("‹ Previous", lambda: self._turn(-1), "link")
        self.later = button("More ›", lambda: self._turn(1), "link")
        self.sample_card = Card(body=[(self.track, 1), (self.picture, 1)])
        self.shares_card = Card(header=[self.by], body=[(self.pulls, 1)])
        self.path_card = Card(body=[(scrolled(self.path), 1)])
        self.nearest_card = Card(body=[(self.neighbours, 1)])
        self.profile_card = Card(header=[self.earlier, self.later], body=[(self.profiles, 1)])
        above = hbox((self.sample_card, 1), (self.shares_card, 1), (self.path_card, 1))
        column_of(self, (above, 5), (hbox((self.profile_card, 2), (self.nearest_card, 1)), 6), spacing=12)
        for card in self.findChildren(Card):
            card.setMinimumWidth(120)
        explainer.changed.connect(self._show)

    def _show(self) -> None:
        explainer, found = self._explainer, self._explainer.explanation
        if found is None:
            self._page, self._nearest = 0, None
            self.neighbours.set_samples(None)
            return
        trace = found.trace
        self._show_sample(found)
        both = bool(found.views and found.shares and found.shares.titles)
        shares = found.views if found.views and (not both or self.by.value() == "views") else found.shares
        self.by.setVisible(both)
        self.pulls.show_chart(pulls_chart(shares, explainer.parties))
        title = "Pulls" if both else "What pulled each way"
        self.shares_card.set_title(title, shares.note if shares else explainer.message)
        # An image with no shares has its map, which takes the room.
        self.shares_card.setVisible(found.pixels is None or shares is None or bool(shares.titles))
        staged = len(trace.case.model.stages) > 1
        off_path = [] if any(step is trace.step for step in trace.path) else [trace.step]
        steps = [*trace.path, *off_path]
        self.path.show_chart(scores_chart(steps, explainer.party, staged, 3 if staged else 6))
        self.path_card.set_title("Its path down the tree" if staged else "Scores")
        self._show_profiles(found)
        self._show_neighbours(found)

    def _show_sample(self, found: Explanation) -> None:
        explainer, content = self._explainer, found.trace.case.sample.content
        if found.pixels is not None:
            self.picture.show_chart(pulled_parts_chart(explainer))
            votes = found.pulls is not None and found.pulls.voted is not None
            title = "What each part voted for" if votes else "Where in the image"
            self.sample_card.set_title(title, found.pulls.note if found.pulls else explainer.message)
        elif isinstance(content, Motion):
            party = explainer.parties[found.trace.mistaken]
            self.track.show_chart(track_chart(content, party, explainer.least_span, explainer.units))
            self.sample_card.set_title("From above", "A dot marks the start.")
        self.picture.setVisible(found.pixels is not None)
        self.track.setVisible(isinstance(content, Motion))
        self.sample_card.setVisible(found.pixels is not None or isinstance(content, Motion))

    def _show_profiles(self, found: Explanation) -> None:
        ranked, first = found.ranked_profiles, self._page * _PER_PAGE
        page, explainer = ranked[first : first + _PER_PAGE], self._explainer
        self.profiles.show_chart(profiles_chart(page, explainer.parties, (), explainer.units))
        note = "" if ranked else self._explainer.message
        if ranked and ranked[0].classes is None:
            note = "The classes' distributions need the training samples."
        self.profile_card.set_title("Its distributions against the two", note)
        for control, possible in ((self.earlier, first > 0), (self.later, first + _PER_PAGE < len(ranked))):
            control.setVisible(len(ranked) > _PER_PAGE)
            control.setEnabled(possible)

    def _show_neighbours(self, found: Explanation) -> None:
        absent = "The training samples are not at hand." if found.complete else self._explainer.message
        note = found.nearest.note if found.nearest else absent
        self.nearest_card.set_title("Nearest training samples", note)
        if found.nearest and found.nearest is not self._nearest:
            training = found.trace.case.training
            assert training
            # The swatch and the tooltip say the rest of a nested class's name.
            names, nearest = [levels(name)[-1] or name for name in training.classes], found.nearest.samples
            self.neighbours.set_samples(training, nearest, lambda index: names[training.targets[index]])
        self._nearest = found.nearest

    def _turn(self, step: int) -> None:
        self._page += step
        self._show()


class ExplanationPanel(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.explainer, self.heading = Explainer(jobs, self), Heading()
        self.tabs = Segmented(_TABS, "Explanation", self._show)
        self.explainer.changed.connect(self._show)
        self.reasons, self.replay = Reasons(self.explainer), ReplayView(self.explainer)
        self.paint = PaintView(self.explainer)
        self._views = {"reasons": self.reasons, "replay": self.replay, "paint": self.paint, "": QWidget()}
        self._stack = stack_of(*self._views.values())
        self.heading.add(self.tabs)
        column_of(self, self.heading, (self._stack, 1), spacing=12)
        self._show()

    def _show(self) -> None:
        explainer, found = self.explainer, self.explainer.explanation
        sentence = found.sentence(*explainer.units.time) if found else explainer.message
        self.heading.set(explainer.title, sentence)
        if explainer.case:
            content = explainer.case.sample.content
            extra = "replay" if isinstance(content, Motion) else "paint"
            extra = "" if isinstance(content, Observations) else extra
            for key in ("replay", "paint"):
                self.tabs.buttons[key].setVisible(key == extra)
            self.tabs.setVisible(bool(extra))
            self.tabs.set_value(extra if self.tabs.value() == extra else "reasons")
        self._stack.setCurrentWidget(self._views[self.tabs.value() if found else ""])
