"""The Label view: what to label next, what looks wrong, and all samples with similar ones side by side."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QShowEvent

from klgui.core.text import counted, levels
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL, Labelling
from klgui.data.relabelling import with_kept
from klgui.data.tree import ClassTree
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.labels import give_labels, save_sheet
from klgui.ui.context.page import DataView
from klgui.ui.jobs import Jobs
from klgui.ui.pages.data.label.cards import CurveCard, FinishCard, ReasonCard
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import STRETCH, Banner, hbox
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import CTRL
from klgui.ui.widgets.painting import width_of

if TYPE_CHECKING:
    from klgui.review.findings import Review

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.ui.jobs import CANCELLED, Task

if TYPE_CHECKING:
    from klgui.review.findings import Review
    from klgui.review.likeness import Likeness


BATCH = 10
_TILE = 132
_EMPTY = {"useful": "Every sample has a label.", "wrong": "No label looks wrong.", "all": "No samples"}
_ADVICE = {
    "start": "Start with this varied batch: press N to name a class, and then its digit for more of it.",
    "useful": "These teach the model most. Press a digit, or Enter to accept the guess.",
    "wrong": "A label looks wrong if a model that has not seen it clearly chooses another class.",
    "all": "Similar ones lie side by side. Select some and press a digit, or drag them to a class.",
}


class Reviewer(QObject):
    """Keeps a review up to date. The samples are compared once, which no label edit interrupts."""

    changed = Signal()

    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self._state = context.state
        message = "Comparing the samples"
        self._comparing = Task(context.jobs, self._compared, self, message, on_stop=self._stop)
        self._updating = Task(context.jobs, self._reviewed, self, on_stop=self._stop)
        self.reset()

    def reset(self) -> None:
        self._comparing.forget()
        self._updating.forget()
        self.latest: Review | None = None
        self.side_by_side: np.ndarray | None = None
        self.stopped = ""  # why there will be no review until `resume`
        self._likeness: Likeness | None = None
        self._settings: Settings = {}

    @property
    def current(self) -> Review | None:
        """`latest`, if it is of the labels as they are now."""
        return self.latest if self.latest and self.latest.dataset is self._state.dataset else None

    def update(self) -> None:
        dataset, experiment = self._state.dataset, self._state.experiment
        # The network that was ticked on the Classify page helps here too.
        values = experiment.values if experiment else {}
        settings = {key: value for key, value in values.items() if key == "pretrained" and value}
        if settings != self._settings:
            self.reset()
            self._settings = settings
        if dataset is None or self.stopped or self._comparing.pending:
            return
        if self._likeness is None:
            self._comparing.start(partial(_compare, dataset, settings))
        else:
            self._updating.request(dataset, partial(_review, dataset, self._likeness))

    def resume(self) -> None:
        self.stopped = ""
        self._updating.forget()
        self.update()
        self.changed.emit()

    def _compared(self, found: tuple[Likeness, np.ndarray]) -> None:
        self._likeness, self.side_by_side = found
        self._updating.forget()
        self.update()

    def _reviewed(self, found: Review | None) -> None:
        if found is None:
            self._likeness = None
            self.update()
        else:
            self.latest = found
        self.changed.emit()

    def _stop(self, reason: str) -> None:
        self.stopped = "Comparing the samples was cancelled." if reason == CANCELLED else reason
        self.changed.emit()


def _compare(dataset: Dataset, settings: Settings, progress: Progress) -> tuple[Likeness, np.ndarray]:
    from klgui.review.likeness import Likeness

    likeness = Likeness.of(dataset, settings, 0, progress.part(0, 0.95))
    return likeness, likeness.side_by_side(progress.part(0.95, 1))


def _review(dataset: Dataset, likeness: Likeness, progress: Progress) -> Review | None:
    """None where samples were trimmed or taken back in, and so must be compared again."""
    from klgui.review.findings import review

    return review(dataset, likeness, progress) if likeness.covers(dataset) else None


class GuessGallery(Gallery):
    """A sample without a label shows its guess's colour, hollow."""

    accepted, kept = Signal(), Signal()

    def __init__(self, jobs: Jobs, guess: Callable[[int], ClassTree | None]) -> None:
        super().__init__(jobs, _TILE, several=True)
        self._guess = guess

    def keyPressEvent(self, event: QKeyEvent) -> None:
        signals = {Qt.Key.Key_Return: self.accepted, Qt.Key.Key_Enter: self.accepted, Qt.Key.Key_K: self.kept}
        if Qt.Key(event.key()) not in signals:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            signals[Qt.Key(event.key())].emit()

    def swatch(self, index: int) -> tuple[QColor, bool]:
        assert self._dataset
        if self._dataset.samples[index].label:
            return super().swatch(index)
        leaf = self._guess(index)
        return theme.class_colour(leaf.colour) if leaf else QColor(theme.colours.muted), False


class LabelView(DataView):
    """A list stays as it is, guesses included, until it is worked through: nothing moves under the keys."""

    shows_facts = shows_selection = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.reviewer, self.banner = Reviewer(context, self), Banner(closable=False)
        self.mode = Segmented(self._modes(0), "List", self._start_list)
        self.next_button = button("Next batch", self._skip, "link", "Pass over the rest of these")
        self.gallery = GuessGallery(self.jobs, self._guess)
        self.reason, self.curve = ReasonCard(context, self._accept, self._keep), CurveCard()
        self.finish = FinishCard(self._accept_sure, lambda: save_sheet(context))
        self.body.add(hbox(self.mode, STRETCH, self.next_button), self.banner, (self.gallery, 1))
        self.cards.add(self.reason, self.curve, self.finish)
        self.reset()
        self.gallery.marked.connect(self.state.select)
        self.gallery.activated.connect(self.opened)
        self.gallery.accepted.connect(self._accept)
        self.gallery.kept.connect(self._keep)
        self.reviewer.changed.connect(self.invalidate)
        self.state.shown_changed.connect(self._start_list)

    def reset(self) -> None:
        self.reviewer.reset()
        self._held: Review | None = None  # the review that the list and its guesses come from
        self._listed = np.empty(0, np.intp)
        self._skipped: set[int] = set()
        self._drawn: Labelling | None = None
        self._leaves: dict[str, ClassTree] = {}
        self.gallery.set_samples(None)

    def showEvent(self, event: QShowEvent) -> None:
        self.invalidate()  # the choice of a network may have changed
        super().showEvent(event)
        self.gallery.setFocus()

    def refresh(self) -> None:
        dataset, reviewer = self.state.data, self.reviewer
        if self._drawn is None:
            self.mode.set_value("useful" if dataset.unlabelled else "wrong")
        elif self._drawn.with_edits_of(dataset.labelling) != dataset.labelling:
            self._held = None  # another class field, or other samples
        edited, self._drawn = self._drawn != dataset.labelling, dataset.labelling
        self._leaves = {label: leaf for leaf in dataset.tree.leaves() for label in leaf.labels}
        reviewer.update()
        mode, current, shown = self.mode.value(), reviewer.current, self.state.shown()
        fresh = mode != "all" and current is not None and current is not self._held and not self._open()
        if mode == "all":
            self._held = current or self._held
            order = shown if reviewer.side_by_side is None else reviewer.side_by_side
            self._listed = np.concatenate([order[np.isin(order, shown)], np.setdiff1d(shown, order)])
        elif current and fresh:
            self._held, self._listed = current, self._next_list(current, shown)
        elif self._held is None:
            self._listed = shown[:0]
        waiting = "" if reviewer.stopped else "Comparing the samples…"
        self.gallery.empty_text = _EMPTY[mode] if self._held else waiting
        if self._held and mode == "useful" and dataset.unlabelled:
            self.gallery.empty_text = "The samples without a label are not among those shown."
        self.gallery.set_samples(dataset, self._listed, self._caption)
        self.mode.set_options(self._modes(len(reviewer.latest.suspects) if reviewer.latest else 0))
        self.next_button.setVisible(mode == "useful" and dataset.unlabelled > len(self._listed) > 0)
        self.banner.say(reviewer.stopped, "warning", ("Try again", reviewer.resume))
        self.curve.show_review(reviewer.latest)
        self.finish.show_review(reviewer.latest, current is not None)
        if mode != "all" and (fresh or edited or not np.isin(self.state.selection, self._listed).all()):
            self._advance(fresh)
        self.reworded.emit()

    def show_selection(self, selection: np.ndarray) -> None:
        dataset = self.state.data
        self.gallery.mark(selection)
        self.reason.setVisible(bool(len(selection)))
        index = int(selection[0]) if len(selection) == 1 else None
        guesses, suspect = self._guesses(), bool(self._suspects())
        names = set(guesses.values())
        title, remark = f"{len(selection):,} selected", ""
        if index is not None:
            title = dataset.samples[index].name
            if self._held and self._held.unknown[index] and not dataset.samples[index].label:
                remark = "It is like none of the classes. N makes a new one."
        elif len(guesses) > BATCH:
            remark = "So many guesses at once count as model-made."
        guess = None if not names else min(names) if len(names) == 1 else ""
        self.reason.offer(title, remark, guess, suspect)
        self.reason.show_nearest(self._held, index, suspect)

    def finding(self, dataset: Dataset) -> tuple[str, str]:
        labelled, made = int((dataset.origins != "").sum()), int((dataset.origins == MODEL).sum())
        whole = counted(labelled + dataset.unlabelled, dataset.noun)
        heading = f"{labelled:,} of {whole} {'has' if labelled == 1 else 'have'} a label"
        starting = len(dataset.classes) < 2 and self.mode.value() != "all"
        advice = _ADVICE["start" if starting else self.mode.value()]
        return heading + (f", {made:,} of them from the model" if made else ""), advice

    def hint(self, dataset: Dataset) -> str:
        keys = f"N makes a class, Backspace takes a label away, and {CTRL}+Z undoes."
        return f"A hollow mark is a guess. {keys}"

    @staticmethod
    def _modes(suspects: int) -> dict[str, str]:
        wrong = "Look wrong" + f" ({suspects:,})" * bool(suspects)
        return {"useful": "Most useful", "wrong": wrong, "all": "All"}

    def _next_list(self, found: Review, shown: np.ndarray) -> np.ndarray:
        if self.mode.value() == "wrong":
            return found.suspects[np.isin(found.suspects, shown)]
        offered = found.suggestions[np.isin(found.suggestions, shown)]
        unseen = offered[~np.isin(offered, list(self._skipped))]
        if not len(unseen):
            self._skipped.clear()
        return (unseen if len(unseen) else offered)[:BATCH]

    def _start_list(self) -> None:
        self._held = None
        self.invalidate()
        self.gallery.setFocus()

    def _skip(self) -> None:
        self._skipped.update(self._open())
        self._start_list()

    def _open(self) -> list[int]:
        """Those of the list that still wait for a decision."""
        if self._held is None or self.mode.value() == "wrong":
            return self._still_suspect(self._listed)
        return [index for index in self._listed.tolist() if not self.state.data.samples[index].label]

    def _still_suspect(self, indices: np.ndarray) -> list[int]:
        if self._held is None or self.state.dataset is None:
            return []
        now, then = self.state.dataset.samples, self._held.dataset.samples
        kept = set(self.state.dataset.labelling.kept)
        among = indices[np.isin(indices, self._held.suspects)].tolist()
        return [i for i in among if now[i].label == then[i].label and now[i].name not in kept]

    def _suspects(self) -> list[int]:
        return self._still_suspect(self.state.selection)

    def _advance(self, from_start: bool) -> None:
        """To the next sample that waits, unless the selection still does."""
        waiting, listed, selection = self._open(), self._listed.tolist(), self.state.selection.tolist()
        places = [place for place, index in enumerate(listed) if index in selection and not from_start]
        if not places or not set(selection) <= set(waiting):
            later = set(listed[max(places, default=0) :])
            self.state.select(([index for index in waiting if index in later] or waiting)[:1])

    def _guess(self, index: int) -> ClassTree | None:
        """The class as it is now, which may have been renamed or merged since."""
        if self._held is None or self._held.guesses[index] < 0:
            return None
        return self._classes_now(self._held)[self._held.guesses[index]]

    def _classes_now(self, found: Review) -> list[ClassTree | None]:
        return [self._leaves.get(leaf.labels[0]) for leaf in found.dataset.tree.leaves() if leaf.enabled]

    def _guesses(self) -> dict[int, str]:
        """What Enter would give the selection."""
        samples = self.state.data.samples
        chosen = [index for index in self.state.selection.tolist() if not samples[index].label]
        return self._named(self._held, [*chosen, *self._suspects()]) if self._held else {}

    def _named(self, found: Review, indices: list[int]) -> dict[int, str]:
        leaves = [*self._classes_now(found), None]
        return {i: leaf.name for i in indices if (leaf := leaves[found.guesses[i]])}

    def _caption(self, index: int) -> str:
        dataset, held = self.state.data, self._held
        sample, guess = dataset.samples[index], self._guess(index)
        if own := self._leaves.get(sample.label):
            if guess and self._still_suspect(np.array([index])):
                before, change = levels(own.name)[-1], f"→ {levels(guess.name)[-1]}?"
                # Where both do not fit, the tile's colour still tells its own class.
                fits = width_of([f"{before} {change}"], "small") <= theme.px(_TILE - 22)
                return f"{before} {change}" if fits else change
            return own.name + " (model)" * (dataset.origins[index] == MODEL)
        if held and held.unknown[index]:
            return "a new class?"
        return f"{guess.name}? {held.confidence[index]:.0%}" if held and guess else "no label"

    def _accept(self) -> None:
        """Up to a batch counts as looked at, and so as the user's."""
        guesses = self._guesses()
        give_labels(self.context, guesses, by_model=len(guesses) > BATCH)

    def _keep(self) -> None:
        if self.state.dataset and (suspects := self._suspects()):
            self.state.set_labelling(with_kept(self.state.dataset, suspects))

    def _accept_sure(self) -> None:
        if found := self.reviewer.current:
            give_labels(self.context, self._named(found, found.sure().tolist()), by_model=True)
            self._start_list()
