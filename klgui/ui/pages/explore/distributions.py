"""The first view: a plot per dimension, their ranking, and every pair of classes."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from klgui.core.palette import class_colour
from klgui.core.text import counted
from klgui.exploration.distributions.contrast import MEASURES, Contrast, Contrasts
from klgui.exploration.distributions.leaning import leading_rank
from klgui.exploration.distributions.observed import Observed, fitted_density
from klgui.exploration.distributions.ranges import ValueRange, samples_within
from klgui.exploration.distributions.significance import ranks
from klgui.figures.chart import Chart
from klgui.figures.histograms import classes_chart, contrast_chart
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.dimension_card import DimensionCard, Layers
from klgui.ui.pages.explore.model import ComparedSides, ExploreModel
from klgui.ui.pages.explore.ranking import PairsCard, RankingCard
from klgui.ui.pages.explore.samples import ExamplesCard, SamplePanel
from klgui.ui.pages.explore.view import GAP, ExploreView
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import row_of
from klgui.ui.widgets.controls import button, menu_action
from klgui.ui.widgets.labels import Label
from klgui.ui.widgets.plot_export import Charting, show_figure
from klgui.ui.wording import units

# Row, column, and how many of each, for one to four cards.
_CELLS = {
    1: [(0, 0, 2, 2)],
    2: [(0, 0, 1, 2), (1, 0, 1, 2)],
    3: [(0, 0, 1, 2), (1, 0, 1, 1), (1, 1, 1, 1)],
    4: [(0, 0, 1, 1), (0, 1, 1, 1), (1, 0, 1, 1), (1, 1, 1, 1)],
}
_ENLARGED_SHARE = 0.6
_FOLLOW_MS = 120
_ROOMY_WIDTH, _ROOMY_HEIGHT, _EXAMPLES_HEIGHT = 860, 460, 260
_SIDE_BY_SIDE = [(0, 0, 2, 1), (0, 1, 2, 1)]  # two cards below the examples


class DistributionsView(ExploreView):
    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model)
        self.cards = [DimensionCard(self._one_chart) for _ in _CELLS]
        self.ranking, self.pairs, self.samples = RankingCard(), PairsCard(self), SamplePanel(model)
        self.examples = ExamplesCard(model)
        self._pictured: int | None = None  # the rank that the examples show; by default the heading's
        self.previous = button("‹ Previous", lambda: self.show_from(self._first - self.per_page), "link")
        self.next = button("Next ›", lambda: self.show_from(self._first + self.per_page), "link")
        self.position, self.pager = Label("", "muted"), QWidget()
        self._order: list[int] = []
        self._first = self._arranged = 0
        self._subject: ComparedSides | None = None
        self._span: ValueRange | None = None
        self._fits: dict[tuple[int, str], list[tuple[np.ndarray, np.ndarray]]] = {}
        self._steps: Iterator[bool] = iter(())
        self._stepping = self.task(on_done=lambda _: self._step())
        self._catch_up = QTimer(self, singleShot=True, interval=_FOLLOW_MS)
        self._catch_up.timeout.connect(self._follow_drag)
        self._finding = self.task("Finding samples", self._show_samples)
        self._figures = [
            self._figure_action("A against B in all dimensions", self._sides_chart),
            self._figure_action("All classes by all dimensions", lambda: self._classes_chart(model.ticked)),
        ]
        self._lay_out()
        for card in self.cards:
            card.span_chosen.connect(partial(self._span_chosen, card))
        self.ranking.bars.chosen.connect(lambda rank: self.show_from(rank - rank % self.per_page, rank))
        self.examples.opened.connect(lambda title, members: self._open_samples(title, "", np.array(members)))
        self.ranking.test.toggle.toggled.connect(self.model.retry_tests)
        self.pairs.enlarge.toggled.connect(self._arrange_aside)
        self.samples.closed.connect(self._samples_closed)

    @property
    def per_page(self) -> int:
        """Fewer where four would be cramped, as in large type."""
        high = self.height() >= theme.px(_ROOMY_HEIGHT + _EXAMPLES_HEIGHT * self.model.is_measured)
        if self.width() >= theme.px(_ROOMY_WIDTH) and not self._enlarged:
            return len(self.cards) if high or not self.model.is_measured else 2
        return 2 if high else 1

    @property
    def _enlarged(self) -> bool:
        return self.pairs.enlarge.isChecked() and self.samples.isHidden()

    @property
    def _has_pairs(self) -> bool:
        """Two classes are one pair, which is on show already."""
        return self.pairs.enlarge.isChecked() or bool(self.state.dataset and self.state.dataset.classes[2:])

    def show_from(self, rank: int, pictured: int | None = None) -> None:
        self._first, self._pictured = rank, rank if pictured is None and rank > 0 else pictured
        self.invalidate()

    def offer_samples(self) -> None:
        if dataset := self.state.dataset:
            self.samples.dismiss()
            labelled = np.flatnonzero(dataset.targets >= 0)
            self._open_samples("Samples", "Pick one, then use it as A or B.", labelled)

    def draw(self, subject: ComparedSides) -> None:
        """News takes a turn of the event loop for each card: painting them all at once would stall it."""
        self._steps = self._drawing(subject)
        if self.model.unseen and not self.model.dragging:
            self._step()
        else:
            self._stepping.forget()
            for _ in self._steps:
                pass

    def show_tests(self) -> None:
        """The plots stay as they are, unless the tests rank them otherwise."""
        subject = self._subject
        drawn = subject and subject is self.model.subject and self.model.ticked and self.isVisible()
        finished, self.model.unseen = not self.model.unseen, True
        if subject and drawn and finished:
            self._steps = self._drawing(subject, tests_only=True)
            self._step()
        else:
            self.invalidate()

    def _rank(self, subject: ComparedSides, found: Contrasts) -> list[int]:
        """Says the finding and draws the ranking, whose order it gives."""
        model, measure = self.model, self.model.options.measure
        finding, subline = wording.finding(subject, model)
        note = wording.smoothing_note(subject, found.each, model.options.smoothing) if measure == "kl" else ""
        self.heading.set(finding, f"{subline} {note}".strip())
        order = ranks(found.values, model.tests, measure)
        tests = model.current_tests
        self.ranking.draw(subject, found, order, tests, measure)
        waiting = model.testing.problem or "Shuffling…"
        self.ranking.verdict.setText(wording.verdict(tests[measure][-1], measure) if tests else waiting)
        return order

    def _show_examples(self, subject: ComparedSides) -> None:
        if not (found := self.model.leanings):
            return self.examples.show_examples()
        places = np.take(self.model.ticked, self._order).tolist()
        rank = leading_rank(places, found) if self._pictured is None else self._pictured
        place = places[min(rank or 0, len(places) - 1)]
        self.examples.show_examples(subject.summary.dimensions[place], found.get(place))

    def _follow_drag(self) -> None:
        """All but the plots follows a few times a second, which leaves those free to follow every move."""
        if self.model.dragging and (subject := self.model.subject) and self.model.ticked:
            self._rank(subject, self.model.contrasts())
            if self.pairs.pending:
                self._catch_up.start()
            elif self.pairs.isVisible():
                self.pairs.draw(subject)

    def _step(self) -> None:
        if next(self._steps, False):
            # As a job, so that the window counts as busy, and leaving the page stops it.
            # Its pause lets clicks in, or the next step would follow within the same turn.
            self._stepping.start(lambda _: time.sleep(0.001), at_once=True)

    def _drawing(self, subject: ComparedSides, tests_only: bool = False) -> Iterator[bool]:
        if subject is not self._subject:
            self._subject, self._fits = subject, {}
        measure, found = self.model.options.measure, self.model.contrasts()
        contrasts, values, earlier = found.each, found.values, self._order
        yield True
        # Cards that swapped places in mid-drag could not be followed.
        if not self.model.dragging or len(earlier) != len(contrasts):
            self._order = self._rank(subject, found)
        elif not self._catch_up.isActive():
            self._catch_up.start()
        yield True
        cards = [] if tests_only and earlier == self._order else self.cards
        shown = self._turn_page()
        self.examples.setVisible(self.model.is_measured)
        terms, ordered = found.terms[measure], MEASURES[measure].ordered
        limits = terms[shown].min(initial=0), terms[shown].max(initial=0)
        for card, rank in zip(cards, shown, strict=False):
            yield True
            card.show_figures(subject, one := contrasts[rank], values[measure][rank], measure)
            parts = None if ordered else terms[rank, : len(one.edges) - 1]
            layers = replace(self._layers(subject, one), terms=parts, limits=limits)
            card.show_histograms(subject, one, measure, layers)
            card.show()
        yield True
        self._show_examples(subject)
        yield True
        if self.samples.isHidden() and not self.model.dragging:
            self.pairs.setVisible(self._has_pairs)
            self.pairs.draw(subject)
        elif self._span:
            self._find(subject, self._span)
        yield True
        self.model.mark_seen()

    def export_actions(self) -> list[QAction]:
        return [*self._figures, *super().export_actions()]

    def _figure_action(self, name: str, chart: Charting) -> QAction:
        return menu_action(self, f"{name}…", lambda: show_figure(self, name, chart()))

    def _sides_chart(self, one: Contrast | None = None) -> Chart | None:
        dataset, subject, smoothing = self.state.dataset, self.model.subject, self.model.options.smoothing
        if dataset is None or subject is None:
            return None
        contrasts = [one] if one else self.model.contrasts().each
        fits, compared = self._layers(subject, one).fits if one else (), (subject.sides, subject.colours)
        return contrast_chart(dataset, subject.summary, *compared, contrasts, smoothing, units.of, fits)

    def _classes_chart(self, places: list[int]) -> Chart | None:
        dataset, summary = self.state.dataset, self.model.summary
        if dataset is None or summary is None:
            return None
        return classes_chart(dataset, summary, places, self.model.options.bins, units.of)

    def _one_chart(self, one: Contrast) -> Chart | None:
        return self._classes_chart([one.place]) if self.model.options.all_classes else self._sides_chart(one)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.examples.fit(self.height())
        if min(self.per_page, len(self._order)) != self._arranged:
            self.invalidate()

    def hidden(self) -> None:
        super().hidden()
        self.pager.hide()

    def clear(self) -> None:
        super().clear()
        self._subject, self._fits, self._order, self._first = None, {}, [], 0
        self._steps, self._pictured, self._arranged = iter(()), None, 0
        self.examples.show_examples()
        for card in self.cards:
            card.hide()
        self.pairs.clear()
        self.heading.set("", "")
        self.ranking.clear()
        self.ranking.test.toggle.setChecked(False)

    def _lay_out(self) -> None:
        self._grid = QGridLayout()
        self.main.add(self.examples, (self._grid, 1))
        self._grid.setSpacing(GAP)
        for line in range(2):
            self._grid.setRowStretch(line, 1)
            self._grid.setColumnStretch(line, 1)
        for card in self.cards:
            card.setParent(self.examples.parentWidget())
            card.hide()
            policy = card.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            card.setSizePolicy(policy)
        self.pager.hide()
        row_of(self.pager, self.previous, self.position, self.next, spacing=6)
        self.aside.add((self.ranking, 11), (self.pairs, 10), (self.samples, 1))

    def _turn_page(self) -> list[int]:
        count = len(self._order)
        self._first = max(min(self._first, count - self.per_page), 0)
        shown = self._order[self._first : self._first + self.per_page]
        last = f"–{self._first + len(shown)}" if len(shown) > 1 else ""
        self.position.setText(f"{self._first + 1}{last} of {count} dimensions")
        self.pager.setVisible(count > self.per_page)
        self.aside.setStretch(0, min(count, 6) + 5 + 2 * self.ranking.test.toggle.isChecked())
        self.previous.setEnabled(self._first > 0)
        self.next.setEnabled(self._first + self.per_page < count)
        if len(shown) != self._arranged:
            self._arranged = len(shown)
            for place, card in enumerate(self.cards):
                self._grid.removeWidget(card)
                card.setVisible(place < len(shown) and not card.isHidden())
            cells = _SIDE_BY_SIDE if len(shown) == 2 and self.model.is_measured else _CELLS[len(shown)]
            for card, cell in zip(self.cards, cells, strict=False):
                self._grid.addWidget(card, *cell)
        return shown

    def _layers(self, subject: ComparedSides, one: Contrast) -> Layers:
        options, summary, classes, colours = self.model.options, subject.summary, None, []
        if options.all_classes:
            classes = Observed.of_classes(summary, subject.tree, one.place, one.edges)
            colours = [class_colour(leaf.colour) for leaf in subject.tree.active().leaves()]
        key = (one.place, options.fit)
        if options.fit and one.observed and key not in self._fits:
            self._fits[key] = [fitted_density(summary, side, *key) for side in subject.sides]
        fits = [(values, density * np.diff(one.edges).mean()) for values, density in self._fits.get(key, ())]
        span = self._span
        marked = (span.low, span.high) if span and span.dimension == one.place else None
        return Layers(classes, colours, fits, options.magnified, marked, dragging=self.model.dragging)

    def _span_chosen(self, card: DimensionCard, low: float, high: float) -> None:
        if card.contrast:
            self._span = ValueRange(card.contrast.place, low, high)
            self._finding.forget()
            self._open_samples("Finding samples…", "", np.empty(0, np.intp))

    def _find(self, subject: ComparedSides, span: ValueRange) -> None:
        members = np.union1d(*(side.members for side in subject.sides))
        if self.model.options.all_classes:
            members = np.union1d(members, subject.summary.select(subject.tree, "").members)
        work = partial(samples_within, subject.summary, members, span)
        self._finding.request((span, members.tobytes()), work, at_once=True)
        if self._finding.problem:
            self.samples.set_title("No samples", self._finding.problem)

    def _show_samples(self, found: tuple[np.ndarray, np.ndarray]) -> None:
        members, shares = found
        assert self._span and self._subject
        span, dimension = self._span, self._subject.summary.dimensions[self._span.dimension]
        values = wording.stretch(span.low, span.high, dimension)
        subline = f"{dimension.caption} from {values}. Under each is the share of it that lies there."
        said = (f"{share:.0%}" if share >= 0.01 else "<1%" for share in shares)
        notes = dict(zip(members.tolist(), said, strict=True))
        if self.model.is_measured:  # a sample has one value, so all of it lies there
            subline, notes = f"{dimension.caption} from {values}.", {}
        self.samples.show_samples(counted(len(members), "sample"), subline, members, span, notes)

    def _open_samples(self, title: str, subline: str, members: np.ndarray) -> None:
        self.samples.show_samples(title, subline, members)
        self._arrange_aside()

    def _samples_closed(self) -> None:
        self._span = None
        self._finding.forget()
        self._arrange_aside()

    def _arrange_aside(self) -> None:
        self.ranking.setVisible(self.samples.isHidden() and not self._enlarged)
        self.pairs.setVisible(self.samples.isHidden() and self._has_pairs)
        self.aside_share = _ENLARGED_SHARE if self._enlarged else ExploreView.aside_share
        self.share_width()
        self.invalidate()
