"""Declarations of settings. The window, the command line and the docs all read them."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from klgui.core.errors import KlguiError
from klgui.core.units import amount_in

T = TypeVar("T", covariant=True)
Value = str | int | float | bool
Settings = Mapping[str, Value]

_FLAGS = dict.fromkeys(("yes", "true", "on", "1"), True) | dict.fromkeys(("no", "false", "off", "0"), False)


@dataclass(frozen=True)
class Numbers:
    """Those that a setting takes."""

    kind: type[int] | type[float]
    minimum: float = -math.inf
    maximum: float = math.inf


@dataclass(frozen=True)
class Parameter(Generic[T]):
    """One `--set` key. A default of None means that the value is chosen from the data.

    Without `choices` or `numbers` it takes yes or no if its default is one of those, and otherwise any text.
    """

    key: str
    title: str
    help: str
    default: T
    choices: tuple[str, ...] = ()
    numbers: Numbers | None = None
    unit: str = ""

    def read(self, settings: Settings) -> T:
        """The checked value in `settings`, or the default."""
        return cast(T, self.parse(settings[self.key])) if self.key in settings else self.default

    def parse(self, given: Value) -> Value:
        text = str(given).strip()
        if self.choices:
            for choice in self.choices:
                if choice.casefold() == text.casefold():
                    return choice
            raise self._refusal(given, "one of " + ", ".join(self.choices))
        if isinstance(self.default, bool):
            if text.lower() not in _FLAGS:
                raise self._refusal(given, "yes or no")
            return _FLAGS[text.lower()]
        if not (numbers := self.numbers):
            return str(given)
        noun = "a whole number" if numbers.kind is int else "a number"
        try:
            number = float(amount_in(text, self.unit) if self.unit else text)
        except ValueError:
            raise self._refusal(given, noun) from None
        if not math.isfinite(number) or (numbers.kind is int and not number.is_integer()):
            raise self._refusal(given, noun)
        if not numbers.minimum <= number <= numbers.maximum:
            raise self._refusal(given, f"{noun} from {numbers.minimum:g} to {numbers.maximum:g}")
        return numbers.kind(number)

    def _refusal(self, given: Value, expected: str) -> KlguiError:
        return bad_setting(f"The setting {self.key} must be {expected}, not '{given}'.")


def bad_setting(text: str) -> KlguiError:
    return KlguiError(text, "bad_setting")


def checked(settings: Settings, parameters: Iterable[Parameter[Any]]) -> dict[str, Value]:
    """The settings with their values parsed. An unknown key or a bad value is an error."""
    known = {parameter.key.casefold(): parameter for parameter in parameters}
    parsed = {}
    for key, value in settings.items():
        parameter = known.get(key.casefold())
        if parameter is None:
            close = difflib.get_close_matches(key.casefold(), known, n=1)
            hint = f"Did you mean {known[close[0]].key}?" if close else "`klgui methods` lists them all."
            raise bad_setting(f"There is no setting called '{key}'. {hint}")
        parsed[parameter.key] = parameter.parse(value)
    return parsed
