"""The controls of the Import dialog: the columns' roles and every import setting."""

import dataclasses
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from klgui.core.parameters import Parameter
from klgui.data import settings as tables
from klgui.data.images import settings as images
from klgui.data.images.channels import CHANNEL_RANGES
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.preview import Preview
from klgui.data.settings import HOP, LABEL_TIMES, LABEL_UNIT, RATER, TILE, UNSCORED, WINDOW
from klgui.features.formulas import DERIVE
from klgui.features.loading import PARAMETERS
from klgui.features.selection import RANGES
from klgui.ui.widgets.containers import Fold, PairGrid, column_of
from klgui.ui.widgets.controls import Choice, button
from klgui.ui.widgets.form import ParameterForm
from klgui.ui.widgets.labels import Label
from klgui.ui.wording import ROLE_TITLES

_CLASSES = (tables.LABELS, tables.LABEL_PATTERN, tables.LABEL_TABLE, tables.LABEL_KEY, tables.NULL)
_POSE = (tables.BODY_POINT, tables.SPINE, tables.POSTURE, tables.MIN_CONFIDENCE)
_ROWS = (tables.KIND, tables.SAMPLES, *_POSE, tables.CHANNELS)
_BOUTS = (LABEL_TIMES, LABEL_UNIT, RATER, UNSCORED)
_ENCODINGS = (tables.ENCODING, tables.ZIP_ENCODING)
_FILE = (tables.SHEET, tables.HEADER_ROW, tables.DECIMAL, tables.SEPARATOR, *_ENCODINGS)
_DEPTH = (images.INTEGER_RANGE, images.FLOAT_RANGE, CHANNEL_RANGES, images.PROJECTION)
_COMPANIONS = (images.MASKS, images.PARTS, images.BOXES)
_FILTERS = (tables.STEP, tables.SMOOTH, tables.GAP, tables.BAD_FIXES, RANGES)
_OTHERS = (*_ROWS, *_CLASSES, *_FILE, *_FILTERS, *images.PARAMETERS, WINDOW, HOP, TILE, *_BOUTS, DERIVE)
_REST = tuple(p for p in PARAMETERS if p not in _OTHERS)
_ROLE_TIPS = {
    "sample": "Rows with the same value here form one track, pair or sample.",
    "label": "The class that each sample belongs to.",
    "member": "Tells the two movers of a pair apart.",
    "group": "Samples with the same value here stay on one side of every test.",
}

Sections = dict[str, tuple[Parameter[Any], ...]]
TABLE_SECTIONS: Sections = {
    "Units and time": _REST,
    "What the rows are, and what is measured": _ROWS,
    "Layout of the file": _FILE,
    "Classes and sheets": (*_CLASSES, *_BOUTS),
    "Windows of recordings": (WINDOW, HOP),
    "Resampling and filters": _FILTERS,
}
IMAGE_SECTIONS: Sections = {
    "Images": (tables.KIND, *_COMPANIONS, images.COLOUR, images.SIZE, images.EVEN_OUT, TILE),
    "Channels and depth": (tables.CHANNELS, *_DEPTH),
    "Classes and sheets": (*_CLASSES, tables.ZIP_ENCODING),
}
DEMO_SECTIONS: dict[str, Sections] = {
    "images": {"Images": (images.COLOUR, images.SIZE)},
    "pairs": {"Resampling and filters": (tables.STEP, tables.SMOOTH, RANGES)},
}


class ImportOptions(QWidget):
    changed = Signal()

    def __init__(self, source: DataSource, sections: Sections) -> None:
        super().__init__()
        self._source, self._columns = source, dict(source.columns)
        self._sections = sections
        self._sheets: tuple[str, ...] | None = None
        self.roles: dict[str, Choice] = {}
        self.forms: dict[str, ParameterForm] = {}
        self.folds: dict[str, Fold] = {}
        column = column_of(self)
        if sections is TABLE_SECTIONS:
            for role, title in ROLE_TITLES.items():
                tip = _ROLE_TIPS.get(role, "")
                self.roles[role] = Choice({"": "–"}, title, partial(self._assign, role), tip)
            column.add(Label("Which column holds what", "section"), grid := PairGrid((1, 1), 5))
            grid.set_rows((Label(ROLE_TITLES[role]), choice) for role, choice in self.roles.items())
        given = source.settings
        for title, parameters in sections.items():
            form = self.forms[title] = ParameterForm(parameters, given)
            form.changed.connect(self.changed)
            inside = column_of(content := QWidget(), form, spacing=2)
            if tables.LABEL_TABLE in parameters:
                choose = button("Choose a sheet about the samples…", self._choose_labels, "link")
                inside.addWidget(choose, 0, Qt.AlignmentFlag.AlignRight)
            fold = self.folds[title] = Fold(title, content)
            first = len(sections) == 1 or title == "Images"
            fold.toggle.setChecked(first or any(p.key in given for p in parameters))
            column.addWidget(fold)
            fold.toggle.setVisible(len(sections) > 1)
        column.addStretch(1)

    def source(self) -> DataSource:
        """Raises a `KlguiError` while a field holds a value that is not allowed."""
        offered = {parameter.key for parameters in self._sections.values() for parameter in parameters}
        settings = {key: value for key, value in self._source.settings.items() if key not in offered}
        for form in self.forms.values():
            settings |= form.values()
        return replace(self._source, columns=dict(self._columns), settings=settings)

    def take(self, changes: DataSource) -> None:
        """Its columns and settings, as if the user had entered them."""
        self._source = replace(self._source, settings={**self._source.settings, **changes.settings})
        for key, value in changes.settings.items():
            if form := self.reveal(key):
                form.set_value(key, value)
        self._columns |= changes.columns
        self.changed.emit()

    def reveal(self, key: str) -> ParameterForm | None:
        """Unfold the form that has the setting, if one has."""
        for title, form in self.forms.items():
            if key in form.fields:
                self.folds[title].toggle.setChecked(True)
                form.fields[key].setFocus()
                return form
        return None

    def show_guesses(self, preview: Preview, in_folder: bool) -> None:
        unset = {"sample": "(each file)", "label": "(not a column)"} if in_folder else {}
        for role, choice in self.roles.items():
            choice.set_options({"": unset.get(role, "–"), **{header: header for header in preview.headers}})
            choice.set_value(self._columns.get(role, preview.roles.get(role, "")))
        if preview.sheets != self._sheets and (preview.headers or preview.sheets):
            self._offer_sheets(preview.sheets)
        if preview.dataset:
            self.suit(preview.dataset.plan)
        for form in self.forms.values():
            form.show_guesses(preview.settings)
            if preview.dataset:
                form.set_time_unit(preview.dataset.base_units.time)

    def suit(self, plan: ImportPlan) -> None:
        """Offers the settings of masks and boxes, and of the kind, where the images call for them."""
        if self._sections is IMAGE_SECTIONS:
            form = self.forms["Images"]
            used = {*plan.settings, *(key for key, text in form.texts().items() if text)}
            for parameter in (tables.KIND, *_COMPANIONS):
                form.grid.show_row(form.fields[parameter.key], parameter.key in used)

    def _offer_sheets(self, sheets: tuple[str, ...]) -> None:
        """A workbook has sheets, and no separator or encoding."""
        self._sheets = sheets
        form = next(form for form in self.forms.values() if tables.HEADER_ROW.key in form.fields)
        sheet = dataclasses.replace(tables.SHEET, choices=sheets)
        parameters = (sheet, tables.HEADER_ROW, tables.DECIMAL) if sheets else _FILE[1:]
        form.set_parameters(parameters, form.texts())

    def _assign(self, role: str, header: str) -> None:
        # A column has one role: the one that held it goes back to being guessed.
        self._columns = {other: held for other, held in self._columns.items() if not header or held != header}
        self._columns[role] = header
        self.changed.emit()

    def _choose_labels(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a sheet about the samples")[0]:
            self.take(DataSource("", settings={tables.LABEL_TABLE.key: path}))
