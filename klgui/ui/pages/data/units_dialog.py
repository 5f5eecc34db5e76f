"""The scale of data that states none, and the units that values show in."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from klgui.core.errors import KlguiError
from klgui.core.units import METRES, SECONDS
from klgui.data.rescaling import rescaled
from klgui.data.settings import FRAME_RATE, PIXEL_SIZE
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.setting_dialog import SettingDialog
from klgui.ui.units import SYMBOLS, ChosenUnits, units
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.labels import Label


class UnitsDialog(SettingDialog):
    def __init__(self, context: AppContext, parent: QWidget, apart: float | None = None) -> None:
        """`apart` is the distance of two points that were clicked, in the files' units."""
        super().__init__(context, parent, "Units", "Apply")
        self._apart = apart or 1.0
        held, given, moving = units.held, self.dataset.source.settings, self.dataset.kind != "table"
        size, rate = PIXEL_SIZE.read(given), FRAME_RATE.read(given)
        self.length = QLineEdit(self, placeholderText=f"{size:g} m" if size else "such as 0.5 cm")
        self.time = QLineEdit(self, placeholderText=f"{rate:g} fps" if rate else "such as 25 fps, or 1 s")
        own = {"": "As in the files"}
        lengths = own | {unit: SYMBOLS.get(unit, unit) for unit in sorted(METRES, key=METRES.__getitem__)}
        times = own | {
            unit: SYMBOLS.get(unit, unit) for unit in ("ms", *(u for u in SECONDS if SECONDS[u] >= 1))
        }
        self.lengths, self.times = Choice(lengths), Choice(times)
        self.angles = Choice({"": "radians", "deg": "degrees"})
        self.lengths.set_value(units.chosen.length)
        self.times.set_value(units.chosen.time)
        self.angles.set_value("deg" * units.chosen.degrees)
        one = "One pixel is" if held.length == "px" else "One unit of the positions is"
        rows = (
            (f"The two points, {apart:,.4g} {held.length} apart, are" if apart else one, self.length),
            ("The frame rate is" if held.time == "frame" or rate else "One unit of the times is", self.time),
            ("Show lengths in", self.lengths),
            ("Show times in", self.times),
            ("Show angles in", self.angles),
        )
        known = held.length == "m", held.time == "s"
        wanted = (
            moving and (size or not known[0]),
            rate or not known[1],
            moving and known[0],
            known[1],
            moving,
        )
        form = QFormLayout()
        for (title, field), shown in zip(rows, wanted, strict=True):
            field.setAccessibleName(title)
            form.addRow(Label(title), field)
            form.setRowVisible(field, bool(shown))
        said = "Speeds follow: km and h give km/h." * (moving and all(known))
        said += "Or click two points with Scale, on the Overview." * (not known[0] and not apart)
        self.body.addLayout(form)
        self.body.addWidget(Label(said, "muted", wrap=True))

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
