"""A form built from the declarations of settings."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings, Value
from klgui.core.units import PLURALS
from klgui.ui.widgets.containers import Banner, clear_layout
from klgui.ui.widgets.controls import Choice, restyle
from klgui.ui.widgets.labels import Label, plain_tip
from klgui.ui.wording import VALUE_WORDS


class ParameterForm(QWidget):
    """A field per parameter, in `fields` by key. An empty field stands for the default."""

    changed = Signal()

    def __init__(self, parameters: Iterable[Parameter[Any]] = (), settings: Settings | None = None) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)
        self.set_parameters(parameters, settings or {})

    def set_parameters(self, parameters: Iterable[Parameter[Any]], settings: Settings) -> None:
        clear_layout(self._grid)
        self._parameters = {parameter.key: parameter for parameter in parameters}
        self.fields: dict[str, Choice | QLineEdit] = {}
        self._timed: dict[str, Label] = {}
        for row, (key, parameter) in enumerate(self._parameters.items()):
            label = Label(parameter.title + (f" ({parameter.unit})" if parameter.unit else ""), wrap=True)
            label.setToolTip(parameter.help)
            self._timed |= {key: label} if parameter.unit == "s" else {}
            field = self.fields[key] = self._field(parameter, settings.get(key))
            field.setToolTip(plain_tip(parameter.help))
            field.setAccessibleName(parameter.title)
            self._grid.addWidget(label, row, 0)
            self._grid.addWidget(field, row, 1)
        self.problem = Banner(closable=False)
        self._grid.addWidget(self.problem, len(self.fields), 0, 1, 2)

    def set_time_unit(self, unit: str) -> None:
        """Times count frames, say, where the data's own do."""
        for key, label in self._timed.items():
            # With frames, "2 s" is refused, and not taken for two frames.
            own = self._parameters[key] = replace(
                self._parameters[key], unit=unit if unit == "frame" else "s"
            )
            label.setText(f"{own.title} ({PLURALS.get(unit, unit)})")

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

    def set_offered(self, key: str, offered: bool) -> None:
        for column in (0, 1):
            item = self._grid.itemAtPosition(list(self.fields).index(key), column)
            if item and (widget := item.widget()):
                widget.setVisible(offered)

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
        choices = parameter.choices or (("yes", "no") if parameter.kind is bool else ())
        if choices:
            options = {
                "" if choice == default else choice: _words(parameter.key, choice) for choice in choices
            }
            choice = Choice(options if "" in options else {"": default, **options})
            choice.set_value(_text(value) if _text(value) in options else "")
            choice.changed.connect(self._edited)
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
