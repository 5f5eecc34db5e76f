"""Small dialogs that change the open data: their base, and those for cutting, units and measures."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.core.units import METRES, SECONDS, time_text
from klgui.data.dataset import Dataset
from klgui.data.pieces.cutting import count_pieces, suggested_settings
from klgui.data.rescaling import rescaled
from klgui.data.settings import FRAME_RATE, HOP, PIXEL_SIZE, TILE, WINDOW
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.formulas import DERIVE, FUNCTIONS, as_setting, named_formulas, spelled
from klgui.features.observables import OBSERVABLES
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import Task
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import STRETCH, Banner, Box, column_of, hbox, vbox
from klgui.ui.widgets.controls import Choice, button
from klgui.ui.widgets.form import ParameterForm
from klgui.ui.widgets.labels import Label, named
from klgui.ui.wording import SYMBOLS, ChosenUnits, units

_ABOUT = {
    "recording": "Each window becomes a sample. It trains or is tested only if all its rows have one label.",
    "image": "Each tile becomes a sample with its image's label. A model of tiles maps new images.",
}
_MOST_SAMPLES = 200


class DataDialog(QDialog):
    """Fill `body` and `foot`, and act on the user's choice in `apply`."""

    def __init__(self, context: AppContext, parent: QWidget, title: str, verb: str = "Apply") -> None:
        super().__init__(parent, modal=True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self._context, self.dataset = context, context.state.data
        self.body, self.foot, self.problem = vbox(), hbox(STRETCH), Banner(closable=False)
        self.apply_button = button(verb, self.apply, "primary")
        self.apply_button.setDefault(True)
        ends = hbox((self.foot, 1), button("Cancel", self.reject), self.apply_button)
        column = column_of(self, (self.body, 1), self.problem, ends, spacing=10, margins=(18, 14, 18, 14))
        column.setSizeConstraint(Box.SizeConstraint.SetMinimumSize)
        column.addStrut(theme.px(484))
        context.state.data_replaced.connect(self.reject)

    def apply(self) -> None:
        raise NotImplementedError

    def read_with(self, changes: Settings) -> None:
        self.accept()
        read_with(self._context, changes)


def read_with(context: AppContext, changes: Settings) -> None:
    """Read the open data again. An empty value takes a setting away."""
    source = context.state.data.source
    settings = {key: value for key, value in {**source.settings, **changes}.items() if value != ""}
    context.commands.open(replace(source, settings=settings))


def cut_caption(dataset: Dataset) -> str:
    settings = dataset.resolved_settings
    if not dataset.is_cut or dataset.noun == "object":
        return "Cut into tiles…" if dataset.kind == "images" else "Cut into windows…"
    if dataset.kind == "images":
        return f"Tiles of {TILE.read(settings)} px…"
    return f"Windows of {time_text(WINDOW.read(settings) or 0, dataset.base_units.time)}…"


class CutDialog(DataDialog):
    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(context, parent, "", "Cut")
        dataset = self.dataset
        self.setWindowTitle("Cut into tiles" if dataset.kind == "images" else "Cut into windows")
        given = dataset.source.settings if dataset.is_cut else suggested_settings(dataset)
        self.form = ParameterForm((TILE,) if dataset.kind == "images" else (WINDOW, HOP), given)
        self.form.set_time_unit(dataset.base_units.time)
        self.outcome = Label("", wrap=True)
        self._uncut = dict.fromkeys((WINDOW.key, HOP.key, TILE.key), "")
        if dataset.is_cut:
            whole = button(f"Keep {dataset.source_noun}s whole", lambda: self.read_with(self._uncut))
            self.foot.insertWidget(0, whole)
        kept = f" The pieces of one {dataset.source_noun} stay on one side of every test."
        self.body.add(Label(_ABOUT[dataset.source_noun] + kept, "muted", wrap=True), self.form, self.outcome)
        edited = {*dataset.labelling.corrections, *dataset.labelling.excluded}
        if own := sum(sample.name in edited for sample in dataset.samples if sample.piece):
            text = f"Your labels and exclusions for {counted(own, dataset.noun)} hold only at this size."
            self.body.addWidget(Label(text, "muted", wrap=True))
        self.body.addStretch(1)
        for key, field in self.form.fields.items():
            if isinstance(field, QLineEdit):
                field.setPlaceholderText("The window's length" if key == HOP.key else "")
                field.textChanged.connect(self._count)
        self._count()

    def _count(self) -> None:
        try:
            count = count_pieces(self.dataset, self.form.values())
            noun = "tile" if self.dataset.kind == "images" else "window"
            text = f"This gives {counted(count, noun)}." if count else "Type a length."
        except KlguiError as error:
            count, text = 0, error.diagnostic.text
        self.outcome.setText(text)
        self.apply_button.setEnabled(count > 0)

    def apply(self) -> None:
        self.read_with({**self._uncut, **self.form.values()})


class UnitsDialog(DataDialog):
    """The scale of data that states none, and the units that values show in."""

    def __init__(self, context: AppContext, parent: QWidget, apart: float | None = None) -> None:
        """`apart` is the distance of two points that were clicked, in the files' units."""
        super().__init__(context, parent, "Units")
        self._apart = apart or 1.0
        held, given, moving = units.held, self.dataset.source.settings, self.dataset.kind != "table"
        size, rate = PIXEL_SIZE.read(given), FRAME_RATE.read(given)
        self.length = QLineEdit(self, placeholderText=f"{size:g} m" if size else "such as 0.5 cm")
        self.time = QLineEdit(self, placeholderText=f"{rate:g} fps" if rate else "such as 25 fps, or 1 s")

        def choice(among: Iterable[str], chosen: str) -> Choice:
            made = Choice({"": "As in the files"} | {unit: SYMBOLS.get(unit, unit) for unit in among}, "")
            made.set_value(chosen)
            return made

        self.lengths = choice(sorted(METRES, key=METRES.__getitem__), units.chosen.length)
        self.times = choice(("ms", *(unit for unit in SECONDS if SECONDS[unit] >= 1)), units.chosen.time)
        self.angles = Choice({"": "radians", "deg": "degrees"}, "")
        self.angles.set_value("deg" * units.chosen.degrees)
        one = "One pixel is" if held.length == "px" else "One unit of the positions is"
        two = f"The two points, {apart:,.4g} {held.length} apart, are" if apart else ""
        tick = "The frame rate is" if held.time == "frame" or rate else "One unit of the times is"
        known, form = (held.length == "m", held.time == "s"), QFormLayout()
        for title, field, shown in (
            (two or one, self.length, moving and (size or not known[0])),
            (tick, self.time, rate or not known[1]),
            ("Show lengths in", self.lengths, moving and known[0]),
            ("Show times in", self.times, known[1]),
            ("Show angles in", self.angles, moving),
        ):
            form.addRow(Label(title), named(field, title))
            form.setRowVisible(field, bool(shown))
        said = "Speeds follow: km and h give km/h." * (moving and all(known))
        said += "Or click two points with Scale, on the Overview." * (not known[0] and not apart)
        self.body.add(form, Label(said, "muted", wrap=True))

    def apply(self) -> None:
        try:
            source = rescaled(self.dataset, self.length.text(), self.time.text(), self._apart)
        except KlguiError as error:
            return self.problem.say(error.diagnostic.text)
        self.accept()
        chosen = ChosenUnits(self.lengths.value(), self.times.value(), bool(self.angles.value()))
        self._context.state.set_units(chosen)
        if source != self.dataset.source:
            self._context.commands.open(source)


class MeasureDialog(DataDialog):
    """A measure of the user's own: its name and formula, and what that gives on the data as it is typed."""

    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(context, parent, "Add a measure", "Add")
        dataset = self.dataset
        self._formulas = named_formulas(dataset.source.settings)
        dimensions = OBSERVABLES.dimensions(dataset, {})
        self.name = QLineEdit(f"measure_{len(self._formulas) + 1}")
        self.formula = QLineEdit(placeholderText=f"such as log({spelled(dimensions[0].name)})")
        self.preview = Label("", wrap=True)
        self._trying = Task(context.jobs, self._tried, self, delay=150)
        form = QFormLayout()
        for title, field in (("Name", self.name), ("Formula", self.formula)):
            field.textChanged.connect(self._try)
            form.addRow(Label(title), named(field, title))
        for name, text in self._formulas:
            others = as_setting([one for one in self._formulas if one[0] != name])
            remove = button("Remove", partial(self.read_with, {DERIVE.key: others}), "link")
            form.addRow(remove, Label(f"{name} = {text}", wrap=True))
        names = listed((one.header(spelled(one.name)) for one in dimensions), 24)
        about = f"Dimensions: {names}.\n\nAlso numbers, + - * / ^ < > and {listed(FUNCTIONS, 30)}."
        self.body.add(form, self.preview, Label(about, "muted", wrap=True))
        self.apply_button.setEnabled(False)
        self.formula.setFocus()

    def apply(self) -> None:
        self.read_with(self.settings())

    def settings(self) -> dict[str, str]:
        return {DERIVE.key: as_setting([*self._formulas, (self.name.text().strip(), self.formula.text())])}

    def _try(self) -> None:
        self.apply_button.setEnabled(False)
        tried = self.dataset.with_plan(resolved={**self.dataset.resolved_settings, **self.settings()})
        self._trying.start(partial(_preview, tried))

    def _tried(self, outcome: tuple[str, str]) -> None:
        gives, problem = outcome
        self.preview.setText(gives)
        self.problem.say(problem if self.formula.text().strip() else "")
        self.apply_button.setEnabled(not problem)
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


def _preview(dataset: Dataset, progress: Progress) -> tuple[str, str]:
    """What the last formula gives, or else what is wrong with it."""
    try:
        extractor = Extractor.of(dataset, {})
    except KlguiError as error:
        return "", error.diagnostic.text
    some = Batch.of([sample.content for sample in dataset.samples], False).spread(_MOST_SAMPLES)
    values = np.concatenate(some.map(lambda content: extractor.whole_bag(content)[0][:, -1], progress))
    if not len(known := values[np.isfinite(values)]):
        return "", "This gives a number for no row."
    low, middle, high = np.quantile(known, [0, 0.5, 1])
    where = f"In {counted(len(some), dataset.noun)}, it runs from {low:.3g} to {high:.3g}"
    missing = f" {len(values) - len(known):,} of {len(values):,} rows get no number."
    return f"{where}, with a median of {middle:.3g}.{missing * (len(known) < len(values))}", ""
