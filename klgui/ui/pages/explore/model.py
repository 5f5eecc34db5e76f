"""What the views of the Explore page share: the settings, the summary of the data, and A and B."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from PySide6.QtCore import QObject, Signal

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.labelling import Labelling
from klgui.data.tree import ClassTree
from klgui.densities.histogram import DEFAULT_BINS, MAX_SMOOTHING, SMOOTHING
from klgui.exploration.distributions.contrast import Contrasts
from klgui.exploration.distributions.leaning import Leaning, leanings
from klgui.exploration.distributions.significance import (
    Tests,
    classes_within_noise,
    most_different,
    significance,
)
from klgui.exploration.distributions.summary import Selection, Summary, summarise
from klgui.features.extractor import FEATURE, features_of
from klgui.features.measurements import MEASURED
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.settings import SettingsKey
from klgui.ui.context.state import Side
from klgui.ui.jobs import Task

MOST_BINS = 200


class ExploreSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    view: Literal["distributions", "joint", "map", "statistics", "kinds", "measures"] = "distributions"
    measure: Literal["kl", "js", "emd"] = "js"
    bins: Annotated[int, msgspec.Meta(ge=2, le=MOST_BINS)] = DEFAULT_BINS
    smoothing: Annotated[float, msgspec.Meta(ge=0, le=MAX_SMOOTHING)] = SMOOTHING.default
    feature: str = ""  # empty for the measurements of images, or else the plainest
    unticked: tuple[str, ...] = ()  # names of dimensions
    all_classes: bool = False
    magnified: bool = False
    fit: Literal["", "gaussian", "mixture"] = ""
    pair: tuple[str, ...] = ()  # the two dimensions seen jointly; by default the two that differ most
    colour_by: str = ""  # a field, for the map; by default the class


SETTINGS = SettingsKey("explore", ExploreSettings())


@dataclass(frozen=True, eq=False)
class ComparedSides:
    """Everything that a view needs, all belonging together."""

    summary: Summary
    tree: ClassTree
    sides: tuple[Selection, Selection]
    colours: tuple[int, int]
    _quartiles: dict[int, np.ndarray] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, str]:
        return self.sides[0].name, self.sides[1].name

    def quartiles(self, dimension: int) -> np.ndarray:
        """Shape (2 sides, 3)."""
        if dimension not in self._quartiles:
            shares = np.array([0.25, 0.5, 0.75])
            found = [self.summary.quantiles(side, dimension, shares) for side in self.sides]
            self._quartiles[dimension] = np.array(found)
        return self._quartiles[dimension]


class ExploreModel(QObject):
    changed = Signal()
    tested = Signal()  # only `tests`, `leanings`, `sides_alike` or `classes_alike` changed
    emptied = Signal()  # the summary is gone, and nothing made from it may stay

    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self.context, self.state, self.jobs = context, context.state, context.jobs
        self.options = ExploreSettings()
        self.features = features_of(self.state.dataset) if self.state.dataset else []
        self.summary: Summary | None = None
        self.subject: ComparedSides | None = None
        # Whether A and B, and each two classes, differ by no more than chance. None until that is known.
        self.sides_alike: bool | None = None
        self.classes_alike: np.ndarray | None = None
        self.tests: Tests | None = None  # of A and B; while `testing` is pending, under earlier bins
        self.leanings: dict[int, Leaning] = {}  # of A and B in the measurements of images, by dimension
        self.opened_on: tuple[Side, ...] = ()  # the most different pair, allowing for chance
        self.dragging = False
        self.unseen = False  # the distributions have news that is not all drawn yet

        def stopped(problem: str) -> None:
            self.changed.emit()

        # It can take seconds on every core. A timer fires only after the page's first paint.
        self.reading = Task(self.jobs, self._summarised, self, "Measuring", delay=1, on_stop=stopped)
        self.choosing = Task(self.jobs, self._chosen, self, on_stop=stopped)
        self.testing = Task(self.jobs, self._sides_tested, self, on_stop=lambda _: self._sides_tested(None))
        self._testing_classes = Task(self.jobs, self._classes_tested, self, on_stop=lambda _: None)
        self.leaning = Task(self.jobs, self._leaned, self, on_stop=lambda _: self._leaned({}))
        self._opening = Task(self.jobs, self._open_on, self, on_stop=lambda _: self._open_on(()))
        self._earlier: Summary | None = None  # of the same samples, under another labelling
        self._grouping: Labelling | None = None  # that `summary` is for
        self._every: tuple[Summary, ClassTree, list[int]] | None = None  # what `classes_alike` is for
        self._tested: tuple[object, ...] = ()  # and `tests`
        self._tested_bins = (0, 0.0)  # with the smoothing
        self._contrasts: tuple[object, Contrasts] | None = None  # after what they are for
        self._feature = ""
        self._subject_key: tuple[object, ...] = ()
        context.state.data_replaced.connect(self._data_replaced)
        context.state.settings_replaced.connect(self._restore)
        context.state.dataset_changed.connect(self._relabelled)
        context.state.sides_changed.connect(self.changed)
        self._restore()

    @property
    def feature(self) -> str:
        names = [each.name for each in self.features] or [""]
        return next(name for name in (self.options.feature, MEASURED.name, names[0]) if name in names)

    @property
    def is_measured(self) -> bool:
        """Whether each sample is an image with one value in each dimension."""
        return self.feature == MEASURED.name

    @property
    def ticked(self) -> list[int]:
        """Places of the dimensions in use."""
        unticked, dimensions = set(self.options.unticked), self.summary.dimensions if self.summary else ()
        return [place for place, dimension in enumerate(dimensions) if dimension.name not in unticked]

    @property
    def current_tests(self) -> Tests | None:
        """Those under the present bins."""
        same = self._tested_bins == (self.options.bins, self.options.smoothing)
        return self.tests if same and not (self.dragging or self.testing.pending) else None

    @property
    def _tests_wait(self) -> bool:
        """They would compete with a drawing, or with a drag, for the interpreter."""
        return self.dragging or (self.unseen and self.options.view == "distributions")

    def set(self, **changes: Any) -> None:
        options = msgspec.structs.replace(self.options, **changes)
        if options != self.options:
            self.options = options
            self.state.settings.put(SETTINGS, options)
            self.changed.emit()

    def set_dragging(self, dragging: bool) -> None:
        self.dragging = dragging
        if not dragging:
            self.unseen = True
            self.changed.emit()

    def prepare(self) -> None:
        """Bring `summary` and `subject` into line with the state, or start the jobs that will."""
        dataset, a, b = self.state.dataset, self.state.a, self.state.b
        if dataset is None:
            return
        if self.feature != self._feature:
            self._empty()
            self._feature = self.feature
        if dataset.tree.leaves():
            self._grouping, settings = _grouping(dataset), {FEATURE.key: self.feature}
            regrouping = self._earlier and partial(self._earlier.regrouped, dataset)
            self.reading.request(self.feature, regrouping or partial(summarise, dataset, settings))
        if self.summary is None or a is None or b is None or self._seeks_sides(self.summary, dataset.tree):
            self.subject, self._subject_key = None, ()
            return
        key = (dataset.tree, a, b)
        work = partial(_subject, self.summary, dataset.tree, a, b, self.state.side_colours())
        if self.summary.extractor.on_images and (a.sample, b.sample) != (None, None):
            self._subject_key = ()
            if self.subject and (self.choosing.problem or self.subject.tree != dataset.tree):
                self.subject = None
            self.choosing.request(key, work)
        elif key != self._subject_key:
            self.choosing.forget()
            self.subject, self._subject_key = work(Progress()), key
        if (pair := (self.subject and self.subject.sides, ticked := self.ticked)) != self._tested:
            self._tested, self.tests, self.sides_alike = pair, None, None
            self.testing.forget()
            self.leanings = {}
            self.leaning.forget()
        if self.subject and ticked and not self._tests_wait:
            if self.is_measured:
                self.leaning.request(pair, partial(leanings, self.summary, self.subject.sides, ticked))
            self._tested_bins = self.options.bins, self.options.smoothing
            asked = (self.summary, self.subject.sides, *self._tested_bins, ticked)
            self.testing.request(asked, partial(significance, *asked))
            every = (self.summary, dataset.tree, ticked)
            if every != self._every:
                self._every, self.classes_alike = every, None
                self._testing_classes.forget()
            self._test_classes()

    def mark_seen(self) -> None:
        if self.unseen:
            self.unseen = False
            self.prepare()

    def contrasts(self) -> Contrasts:
        """A against B in each dimension in use."""
        assert self.subject
        key = self.subject.summary, self.subject.sides, self.ticked, self.options.bins, self.options.smoothing
        if not self._contrasts or self._contrasts[0] != key:
            self._contrasts = key, Contrasts.of(*key)
        return self._contrasts[1]

    def retry(self) -> None:
        (self.choosing if self.summary else self.reading).forget()
        self.changed.emit()

    def retry_tests(self) -> None:
        if self.testing.problem:
            self.testing.forget()
        self.changed.emit()

    def _seeks_sides(self, summary: Summary, tree: ClassTree) -> bool:
        if seeking := self.state.sides_open and len(tree.classes()) > 2 and bool(self.ticked):
            self._opening.request(asked := (summary, tree, self.ticked), partial(most_different, *asked))
        return seeking

    def _open_on(self, names: tuple[str, ...]) -> None:
        if self.state.sides_open:
            self.state.sides_open = False
            self.opened_on = tuple(map(Side, names))
            self.state.set_sides(*self.opened_on)
            self.changed.emit()

    def _leaned(self, found: dict[int, Leaning]) -> None:
        self.leanings = found
        self.tested.emit()
        self._test_classes()

    def _summarised(self, summary: Summary) -> None:
        self.summary, self.unseen = summary, True
        self.changed.emit()

    def _chosen(self, subject: ComparedSides) -> None:
        self.subject = subject
        self.changed.emit()

    def _sides_tested(self, tests: Tests | None) -> None:
        total = tests["js"][-1] if tests else None
        self.tests, self.sides_alike = tests, bool(total and not total.stands_out)
        self.tested.emit()
        self._test_classes()

    def _test_classes(self) -> None:
        """Only after A and B, which the heading waits for."""
        if self._every and self.sides_alike is not None and not (self.leaning.pending or self._tests_wait):
            self._testing_classes.request(self._every, partial(classes_within_noise, *self._every))

    def _classes_tested(self, alike: np.ndarray) -> None:
        self.classes_alike = alike
        self.tested.emit()

    def _relabelled(self) -> None:
        """Other labels or groups need other counts, which the summary at hand gives without a new reading."""
        if self.state.dataset and self._grouping and self._grouping != _grouping(self.state.dataset):
            same_values = self._grouping.cleaning == self.state.dataset.labelling.cleaning
            earlier, feature = (self.summary or self._earlier) if same_values else None, self._feature
            self._empty()
            self._earlier, self._feature = earlier, feature
        self._every = self.classes_alike = None
        self._testing_classes.forget()
        self.changed.emit()

    def _data_replaced(self) -> None:
        self.features = features_of(self.state.dataset) if self.state.dataset else []
        self.opened_on = ()
        self._empty()

    def _empty(self) -> None:
        self.summary, self.subject, self._feature, self._subject_key = None, None, "", ()
        self._earlier = self._grouping = self._every = self.sides_alike = self.classes_alike = None
        self.tests, self._tested, self.leanings, self._contrasts = None, (), {}, None
        tasks = self.reading, self.choosing, self.testing, self._testing_classes, self.leaning, self._opening
        for task in tasks:
            task.forget()
        self.emptied.emit()

    def _restore(self) -> None:
        self.options = self.state.settings.get(SETTINGS)
        self.changed.emit()


def _grouping(dataset: Dataset) -> Labelling:
    """All of a labelling that a summary depends on."""
    return dataset.labelling.with_tree(ClassTree())


def _subject(
    summary: Summary, tree: ClassTree, a: Side, b: Side, colours: tuple[int, int], progress: Progress
) -> ComparedSides:
    first, second = (select(summary, tree, side) for side in progress.each((a, b)))
    return ComparedSides(summary, tree, (first, second), colours)


def select(summary: Summary, tree: ClassTree, side: Side) -> Selection:
    return summary.select(tree, side.name) if side.sample is None else summary.select_sample(side.sample)
