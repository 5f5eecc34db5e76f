"""The side bar's list of what cleaning does, each entry with a way to take it back."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from klgui.core.text import counted
from klgui.data.cleaning import NO_TRIM, Cleaning
from klgui.data.dataset import Dataset
from klgui.data.editing import has_clock, recording_of
from klgui.features.extractor import Extractor
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.state import EXCLUDED
from klgui.ui.pages.data.cleaning.cleaner import Cleaner
from klgui.ui.widgets.containers import RuleList
from klgui.ui.wording import duration, trimmed_ends, units


class CleaningPanel(RuleList):
    def __init__(self, context: AppContext) -> None:
        super().__init__("Cleaning", "+ Add a rule")
        self.cleaner, self._state = Cleaner(context, self), context.state
        self.menu.addAction("Keep a range of values…", self.ask_range)
        self._timed = [
            self.menu.addAction("Least duration…", self.ask_duration),
            self.menu.addAction("Trim the ends of all…", partial(self.ask_trim, [])),
        ]

    def ask_range(self, dimension: str = "") -> None:
        from klgui.ui.pages.data.cleaning.dialogs import RangeDialog

        RangeDialog(self.cleaner, dimension, self.window()).open()

    def ask_duration(self) -> None:
        from klgui.ui.pages.data.cleaning.dialogs import DurationDialog

        DurationDialog(self.cleaner, self.window()).open()

    def ask_trim(self, names: list[str]) -> None:
        """Of these recordings; with none, the rule for all."""
        from klgui.ui.pages.data.cleaning.dialogs import TrimDialog

        TrimDialog(self.cleaner, names, self.window()).open()

    def show_dataset(self, dataset: Dataset) -> None:
        self.clear()
        cleaning, change = dataset.labelling.cleaning, self.cleaner.change

        def lift(**fields: object) -> Callable[[], None]:
            return partial(change, lambda now: replace(now, **fields))

        if any(cleaning.trim):
            caption = f"Trim the {trimmed_ends(cleaning.trim)}"
            self.add("trim", caption, partial(self.ask_trim, []), lift(trim=NO_TRIM))
        if least := cleaning.least_duration:
            caption = f"At least {duration(least)} long"
            self.add("duration", caption, self.ask_duration, lift(least_duration=0.0))
        for name, caption in _range_captions(dataset).items():
            without = partial(Cleaning.with_range, dimension=name, limits=None)
            self.add(f"range {name}", caption, partial(self.ask_range, name), partial(change, without))
        if cleaning.trims:
            caption = f"{len(cleaning.trims):,} trimmed"
            self.add("trims", caption, partial(self._select, set(cleaning.trims)), lift(trims={}))
        if fixes := sum(map(len, cleaning.dropped.values())):
            caption = f"{counted(fixes, 'fix', 'fixes')} dropped"
            self.add("dropped", caption, partial(self._select, set(cleaning.dropped)), lift(dropped={}))
        if excluded := dataset.labelling.excluded:
            show = partial(self._state.show_class, EXCLUDED)
            back = partial(self.cleaner.exclude, list(excluded), False)
            self.add("excluded", f"{len(excluded):,} excluded", show, back)
        for action in self._timed:
            action.setVisible(has_clock(dataset.samples[0].content))
        self.add_button.setVisible(dataset.kind != "images")
        self.setVisible(dataset.kind != "images" or bool(self.edit_buttons))

    def _select(self, names: set[str]) -> None:
        self._state.show_class("")
        samples, shown = self._state.data.samples, self._state.shown().tolist()
        self._state.select(index for index in shown if recording_of(samples[index]) in names)


def _range_captions(dataset: Dataset) -> dict[str, str]:
    if not (ranges := dataset.labelling.cleaning.ranges):
        return {}
    captions = {}
    for dimension in Extractor.of(dataset, {}).dimensions:
        if dimension.name in ranges:
            low, high = (end * units.factor(dimension) for end in ranges[dimension.name])
            said = f"{dimension.caption} {low:.4g} to {high:.4g} {units.name(dimension)}"
            captions[dimension.name] = said.strip()
    return captions
