"""The side bar's list of what cleaning does, each entry with a way to take it back."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from klgui.core.text import counted
from klgui.data.cleaning import NO_TRIM, Cleaning
from klgui.data.dataset import Dataset
from klgui.data.editing import has_clock, recording_of
from klgui.ui.context.state import EXCLUDED
from klgui.ui.pages.data.cleaning.cleaner import Cleaner
from klgui.ui.theme import theme
from klgui.ui.units import units
from klgui.ui.widgets.containers import clear_layout, column_of, remedy_button
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.wording import duration, trimmed_ends


class CleaningPanel(QWidget):
    """`edit_buttons` and `remove_buttons` hold the entries by key."""

    def __init__(self, cleaner: Cleaner) -> None:
        super().__init__()
        self._cleaner, self._state = cleaner, cleaner.state
        self.menu = QMenu(self)
        self.menu.addAction("Keep a range of values…", self.ask_range)
        self._timed = [
            self.menu.addAction("Least duration…", self.ask_duration),
            self.menu.addAction("Trim the ends of all…", partial(self.ask_trim, [])),
        ]
        self.add_button = button("+ Add a rule", role="link")
        self.add_button.setMenu(self.menu)
        self.edit_buttons: dict[str, QPushButton] = {}
        self.remove_buttons: dict[str, QPushButton] = {}
        self._rows = QVBoxLayout()
        column = column_of(self, 2)
        column.addWidget(Label("Cleaning", "section"))
        column.addLayout(self._rows)
        column.addWidget(self.add_button, 0, Qt.AlignmentFlag.AlignLeft)

    def ask_range(self, dimension: str = "") -> None:
        from klgui.ui.pages.data.cleaning.dialogs import RangeDialog

        RangeDialog(self._cleaner, dimension, self.window()).open()

    def ask_duration(self) -> None:
        from klgui.ui.pages.data.cleaning.dialogs import DurationDialog

        DurationDialog(self._cleaner, self.window()).open()

    def ask_trim(self, names: list[str]) -> None:
        """Of these recordings; with none, the rule for all."""
        from klgui.ui.pages.data.cleaning.dialogs import TrimDialog

        TrimDialog(self._cleaner, names, self.window()).open()

    def show_dataset(self, dataset: Dataset) -> None:
        clear_layout(self._rows)
        self.edit_buttons, self.remove_buttons = {}, {}
        cleaning, excluded, change = (
            dataset.labelling.cleaning,
            dataset.labelling.excluded,
            self._cleaner.change,
        )

        def lift(**fields: object) -> Callable[[], None]:
            return partial(change, lambda now: replace(now, **fields))

        if any(cleaning.trim):
            caption = f"Trim the {trimmed_ends(cleaning.trim)}"
            self._add("trim", caption, partial(self.ask_trim, []), lift(trim=NO_TRIM))
        if least := cleaning.least_duration:
            self._add(
                "duration", f"At least {duration(least)} long", self.ask_duration, lift(least_duration=0.0)
            )
        for name, caption in _range_captions(dataset).items():
            without = partial(Cleaning.with_range, dimension=name, limits=None)
            self._add(f"range {name}", caption, partial(self.ask_range, name), partial(change, without))
        if cleaning.trims:
            caption = f"{len(cleaning.trims):,} trimmed"
            self._add("trims", caption, partial(self._select, set(cleaning.trims)), lift(trims={}))
        if fixes := sum(map(len, cleaning.dropped.values())):
            caption = f"{counted(fixes, 'fix', 'fixes')} dropped"
            self._add("dropped", caption, partial(self._select, set(cleaning.dropped)), lift(dropped={}))
        if excluded:
            back = partial(self._cleaner.exclude, list(excluded), False)
            self._add(
                "excluded", f"{len(excluded):,} excluded", partial(self._state.show_class, EXCLUDED), back
            )
        for action in self._timed:
            action.setVisible(has_clock(dataset.samples[0].content))
        self.add_button.setVisible(dataset.kind != "images")
        self.setVisible(dataset.kind != "images" or bool(self.edit_buttons))

    def _add(self, key: str, caption: str, edit: Callable[[], object], remove: Callable[[], object]) -> None:
        link = self.edit_buttons[key] = remedy_button(caption, edit, "link")
        link.setToolTip(plain_tip(caption))
        cross = self.remove_buttons[key] = remedy_button("×", remove, "link")
        cross.setAccessibleName(f"Take back: {caption}")
        cross.setFixedWidth(theme.px(18))
        row = QHBoxLayout()
        row.addWidget(link, 1)
        row.addWidget(cross)
        self._rows.addLayout(row)

    def _select(self, names: set[str]) -> None:
        dataset = self._state.dataset
        assert dataset
        self._state.show_class("")
        self._state.select(
            i for i in self._state.shown().tolist() if recording_of(dataset.samples[i]) in names
        )


def _range_captions(dataset: Dataset) -> dict[str, str]:
    if not (ranges := dataset.labelling.cleaning.ranges):
        return {}
    from klgui.features.extractor import Extractor

    captions = {}
    for dimension in Extractor.of(dataset, {}).dimensions:
        if dimension.name in ranges:
            low, high = (end * units.factor(dimension) for end in ranges[dimension.name])
            captions[dimension.name] = (
                f"{dimension.caption} {low:.4g} to {high:.4g} {units.name(dimension)}".strip()
            )
    return captions
