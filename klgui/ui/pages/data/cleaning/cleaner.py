"""Edits of the cleaning, worked out off the window's thread and then made one step of undo."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QObject

from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Progress
from klgui.data.cleaning import Cleaning
from klgui.ui.context.app_context import AppContext

Change = Callable[[Cleaning], Cleaning]
_CLEANING = "cleaning"


class Cleaner(QObject):
    def __init__(self, context: AppContext, parent: QObject) -> None:
        super().__init__(parent)
        self.context, self.state = context, context.state
        self._waiting: list[Change] = []  # so that a quick second edit does not cancel the first
        self.state.data_replaced.connect(self._forget)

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
        wanted = self.cleaning
        for change in self._waiting:
            wanted = change(wanted)
        dataset, done = self.state.data, partial(self._done, self.cleaning)

        def work(progress: Progress) -> Cleaning:
            from klgui.features.cleaning import cleaned

            return cleaned(dataset, wanted, progress).labelling.cleaning

        self.context.jobs.start(
            _CLEANING, work, done, message="Cleaning", on_error=self._refused, on_cancel=self._waiting.clear
        )

    def _done(self, before: Cleaning, after: Cleaning) -> None:
        if before != self.cleaning:  # something was undone meanwhile
            self._start()
            return
        self._waiting.clear()
        self.state.set_labelling(replace(self.state.data.labelling, cleaning=after))

    def _refused(self, fault: Diagnostic) -> None:
        self._waiting.clear()
        self.context.notifier.show(fault.text)

    def _forget(self) -> None:
        self.context.jobs.cancel(_CLEANING)
        self._waiting.clear()
