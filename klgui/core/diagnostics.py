"""What a reader or a run has to tell: a code, a severity, a sentence and perhaps a fix.

Code decides by `code`, `severity` and the type of `fix`, never by the wording. A text names no flag and no
control: the command line shows the fix as a flag, and the window shows it as a button.
"""

import re
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

Severity = Literal["note", "warning", "error"]


class Fix(Struct, frozen=True, kw_only=True):
    advice: str = "Use {flag}."  # what the command line adds to the text

    @property
    def flags(self) -> list[str]:
        """One for each way to apply it."""
        raise NotImplementedError


class SetOption(Fix, frozen=True):
    """Give a setting one of `choices` or, with none, a value that the user types."""

    key: str
    choices: tuple[str, ...] = ()
    placeholder: str = "VALUE"

    @property
    def flags(self) -> list[str]:
        return [_flag("--set", self.key, value) for value in self.choices or [self.placeholder]]


class ChooseColumn(Fix, frozen=True):
    """Give a role to one of `choices`, or to a column that the user picks. The choice "" means no column."""

    role: str
    choices: tuple[str, ...] = ()

    @property
    def flags(self) -> list[str]:
        return [_flag("--column", self.role, header) for header in self.choices or ["HEADER"]]


class UseSplit(Fix, frozen=True):
    split: str

    @property
    def flags(self) -> list[str]:
        return [f"--split {self.split}"]


class Diagnostic(Struct, frozen=True):
    code: str
    severity: Severity
    text: str
    fix: Fix | None = None
    file: str = ""  # the file at fault, by its name within the data
    field: str = ""  # the field that it is about

    @property
    def sentence(self) -> str:
        """The text, then the fix as a flag."""
        if self.fix is None:
            return self.text
        return f"{self.text} {self.fix.advice.replace('{flag}', ' or '.join(self.fix.flags))}".rstrip()

    def record(self) -> dict[str, Any]:
        """As the command line's JSON gives it."""
        flags = self.fix.flags if self.fix else []
        return {"code": self.code, "severity": self.severity, "text": self.sentence, "fix": flags}


def _flag(option: str, key: str, value: str) -> str:
    """Ready to type: double quotes keep a name with spaces or brackets whole in every shell."""
    return f'{option} "{key}={value}"' if re.search(r"[\s()&|;<>]", value) else f"{option} {key}={value}"


def note(code: str, text: str, fix: Fix | None = None, file: str = "") -> Diagnostic:
    return Diagnostic(code, "note", text, fix, file)


def warning(code: str, text: str, fix: Fix | None = None, file: str = "") -> Diagnostic:
    return Diagnostic(code, "warning", text, fix, file)


def sentences(diagnostics: Iterable[Diagnostic]) -> tuple[str, ...]:
    return tuple(diagnostic.sentence for diagnostic in diagnostics)
