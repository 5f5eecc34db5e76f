"""A form built from the declarations of settings."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings, Value
from klgui.core.units import PLURALS
from klgui.ui.widgets.containers import Banner, PairGrid, column_of
from klgui.ui.widgets.controls import Choice, restyle
from klgui.ui.widgets.labels import Label, named
from klgui.ui.wording import VALUE_WORDS


class ParameterForm(QWidget):
    """A field per parameter, in `fields` by key. An empty field stands for the default."""

    changed = Signal()

    def __init__(self, parameters: Iterable[Parameter[Any]] = (), settings: Settings | None = None) -> None:
        super().__init__()
        self.grid, self.problem = PairGrid((1, 1)), Banner(closable=False)
        column_of(self, self.grid, self.problem, spacing=6)
        self.set_parameters(parameters, settings or {})

    def set_parameters(self, parameters: Iterable[Parameter[Any]], settings: Settings) -> None:
        self._parameters = {parameter.key: parameter for parameter in parameters}
        self.fields: dict[str, Choice | QLineEdit] = {}
        self._labels: dict[str, Label] = {}
        for key, parameter in self._parameters.items():
            unit = f" ({parameter.unit})" if parameter.unit else ""
            self._labels[key] = Label(parameter.title + unit, wrap=True)
            self._labels[key].setToolTip(parameter.help)
            field = self._field(parameter, settings.get(key))
            self.fields[key] = named(field, parameter.title, parameter.help)
        self._timed = [key for key, parameter in self._parameters.items() if parameter.unit == "s"]
        self.grid.set_rows((self._labels[key], field) for key, field in self.fields.items())
        self.problem.clear()

    def set_time_unit(self, unit: str) -> None:
        """Times count frames, say, where the data's own do."""
        for key in self._timed:
            # With frames, "2 s" is refused, and not taken for two frames.
            self._parameters[key] = replace(self._parameters[key], unit=unit if unit == "frame" else "s")
            self._labels[key].setText(f"{self._parameters[key].title} ({PLURALS.get(unit, unit)})")

    def values(self) -> dict[str, Value]:
        """What the user set. A value that is not allowed raises a `KlguiError`."""
        return {key: value for key in self.fields if (value := self._value(key)) is not None}

    def texts(self) -> dict[str, str]:
        """The fields as they stand, unchecked."""
        return {key: f.value() if isinstance(f, Choice) else f.text() for key, f in self.fields.items()}

    def set_value(self, key: str, value: Value) -> None:
        field = self.fields[key]
        if isinstance(field, Choice):
            field.set_value(_text(value))
        else:
            field.setText(_text(value))

    def show_guesses(self, guesses: Settings) -> None:
        """Say what "Automatic" came to."""
        for key, field in self.fields.items():
            if self._parameters[key].default is None:
                known = key in guesses and not self.texts()[key]
                caption = f"Auto: {_words(key, _text(guesses[key]))}" if known else "Automatic"
                if isinstance(field, Choice):
                    field.setItemText(0, caption)
                else:
                    field.setPlaceholderText(caption)

    def _value(self, key: str) -> Value | None:
        parameter, text = self._parameters[key], self.texts()[key]
        # A refusal names the setting by its key, and here the user knows it by its title.
        return replace(parameter, key=f"“{parameter.title}”").parse(text) if text.strip() else None

    def _field(self, parameter: Parameter[Any], value: Value | None) -> Choice | QLineEdit:
        default = "Automatic" if parameter.default is None else _text(parameter.default)
        choices = parameter.choices or (("yes", "no") if isinstance(parameter.default, bool) else ())
        if choices:
            options = {"" if own == default else own: _words(parameter.key, own) for own in choices}
            choice = Choice(options if "" in options else {"": default, **options}, "", self._edited)
            choice.set_value(_text(value) if _text(value) in options else "")
            return choice
        line = QLineEdit(_text(value), placeholderText=default)
        line.editingFinished.connect(self._edited)
        return line

    def _edited(self) -> None:
        problems = []
        for key, field in self.fields.items():
            try:
                self._value(key)
                restyle(field, "invalid", False)
            except KlguiError as error:
                restyle(field, "invalid", True)
                problems.append(error.diagnostic.text)
        self.problem.say(" ".join(problems))
        if not problems:
            self.changed.emit()


def _words(key: str, value: str) -> str:
    return VALUE_WORDS.get(key, {}).get(value, value)


def _text(value: Value | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
