"""Edits of the cleaning, worked out off the window's thread and then made one step of undo."""

from collections.abc import Callable
from functools import reduce

from msgspec.structs import replace
from PySide6.QtCore import QObject

from klgui.core.progress import Progress
from klgui.data.cleaning import Cleaning
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import CANCELLED, Task

Change = Callable[[Cleaning], Cleaning]


class Cleaner(QObject):
    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self.context, self.state = context, context.state
        self._waiting: list[Change] = []  # so that a quick second edit does not cancel the first
        self._working = Task(context.jobs, self._done, self, "Cleaning", on_stop=self._stopped)
        self.state.data_replaced.connect(lambda: self._stopped(CANCELLED))

    @property
    def cleaning(self) -> Cleaning:
        return self.state.dataset.labelling.cleaning if self.state.dataset else Cleaning()

    def change(self, change: Change) -> None:
        self._waiting.append(change)
        self._start()

    def exclude(self, names: list[str], excluded: bool = True) -> None:
        dataset = self.state.data
        if excluded and {sample.name for sample in dataset.samples if not sample.excluded} <= set(names):
            self.context.notifier.show("That would exclude every sample.")
        else:
            self.context.relabel(self.state.set_labelling, dataset.labelling.with_excluded(names, excluded))

    def _start(self) -> None:
        dataset, before = self.state.data, self.cleaning
        wanted = reduce(lambda cleaning, change: change(cleaning), self._waiting, before)

        def work(progress: Progress) -> tuple[Cleaning, Cleaning]:
            from klgui.features.cleaning import cleaned

            return before, cleaned(dataset, wanted, progress).labelling.cleaning

        self._working.start(work)

    def _done(self, outcome: tuple[Cleaning, Cleaning]) -> None:
        before, after = outcome
        if before != self.cleaning:  # something was undone meanwhile
            self._start()
            return
        self._waiting.clear()
        self.state.set_labelling(replace(self.state.data.labelling, cleaning=after))

    def _stopped(self, problem: str) -> None:
        self._working.forget()
        self._waiting.clear()
        if problem != CANCELLED:
            self.context.notifier.show(problem)
