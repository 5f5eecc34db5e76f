"""The full explanation: the sample, the shares, the path, the distributions and the neighbours."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.core.text import levels
from klgui.data.dataset import Motion
from klgui.exploration.explanations.neighbours import Nearest
from klgui.exploration.explanations.why import Explanation
from klgui.ui.explanation.charts import PROFILES, profiles_chart, scores_chart, track_chart
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.pulls import PICTURE, pulled_parts_chart, pulls_chart
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of, scrolled
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.gallery import Gallery

_PER_PAGE = 6


class Reasons(QWidget):
    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer, self._page = explainer, 0
        self._nearest: Nearest | None = None
        self.picture, self.track = ChartView(PICTURE), ChartView("Track")
        self.pulls = ChartView("Shares of the decision")
        self.by = Segmented({"dimensions": "Dimensions", "views": "Views"}, "Shares of")
        self.path = ChartView("Scores")
        self.profiles = ChartView(PROFILES)
        self.neighbours = Gallery(explainer.jobs, 92, "")
        self.earlier = button("‹ Previous", lambda: self._turn(-1), "link")
        self.later = button("More ›", lambda: self._turn(1), "link")
        self.sample_card, self.shares_card, self.path_card = Card(), Card(), Card()
        self.profile_card, self.nearest_card = Card(), Card()
        self._lay_out()
        self.by.changed.connect(self._show)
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
        self.path.show_chart(
            scores_chart([*trace.path, *off_path], explainer.party, staged, 3 if staged else 6)
        )
        self.path_card.set_title("Its path down the tree" if staged else "Scores")
        self._show_profiles(found)
        self._show_neighbours(found)

    def _show_sample(self, found: Explanation) -> None:
        explainer, content = self._explainer, found.trace.case.sample.content
        if found.pixels is not None:
            self.picture.show_chart(pulled_parts_chart(explainer))
            votes = found.pulls is not None and found.pulls.voted is not None
            self.sample_card.set_title(
                "What each part voted for" if votes else "Where in the image",
                found.pulls.note if found.pulls else explainer.message,
            )
        elif isinstance(content, Motion):
            self.track.show_chart(
                track_chart(
                    content, explainer.parties[found.trace.mistaken], explainer.least_span, explainer.units
                )
            )
            self.sample_card.set_title("From above", "A dot marks the start.")
        self.picture.setVisible(found.pixels is not None)
        self.track.setVisible(isinstance(content, Motion))
        self.sample_card.setVisible(found.pixels is not None or isinstance(content, Motion))

    def _show_profiles(self, found: Explanation) -> None:
        ranked, first = found.ranked_profiles, self._page * _PER_PAGE
        self.profiles.show_chart(
            profiles_chart(
                ranked[first : first + _PER_PAGE], self._explainer.parties, (), self._explainer.units
            )
        )
        note = "" if ranked else self._explainer.message
        if ranked and ranked[0].classes is None:
            note = "The classes' distributions need the training samples."
        self.profile_card.set_title("Its distributions against the two", note)
        for control, possible in ((self.earlier, first > 0), (self.later, first + _PER_PAGE < len(ranked))):
            control.setVisible(len(ranked) > _PER_PAGE)
            control.setEnabled(possible)

    def _show_neighbours(self, found: Explanation) -> None:
        absent = "The training samples are not at hand." if found.complete else self._explainer.message
        self.nearest_card.set_title(
            "Nearest training samples", found.nearest.note if found.nearest else absent
        )
        if found.nearest and found.nearest is not self._nearest:
            training = found.trace.case.training
            assert training
            # The swatch and the tooltip say the rest of a nested class's name.
            names = [levels(name)[-1] or name for name in training.classes]
            self.neighbours.set_samples(
                training, found.nearest.samples, lambda index: names[training.targets[index]]
            )
        self._nearest = found.nearest

    def _turn(self, step: int) -> None:
        self._page += step
        self._show()

    def _lay_out(self) -> None:
        self.shares_card.header.addWidget(self.by)
        self.profile_card.header.addWidget(self.earlier)
        self.profile_card.header.addWidget(self.later)
        self.sample_card.body.addWidget(self.track, 1)
        column = column_of(self, 12)
        for stretch, cards in (
            (
                5,
                (
                    (self.sample_card, self.picture, 1),
                    (self.shares_card, self.pulls, 1),
                    (self.path_card, scrolled(self.path), 1),
                ),
            ),
            (6, ((self.profile_card, self.profiles, 2), (self.nearest_card, self.neighbours, 1))),
        ):
            row = QHBoxLayout()
            row.setSpacing(12)
            for card, content, width in cards:
                card.body.addWidget(content, 1)
                card.setMinimumWidth(120)
                row.addWidget(card, width)
            column.addLayout(row, stretch)
