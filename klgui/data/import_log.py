"""What a reading used, left out and assumed."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from klgui.core.diagnostics import Diagnostic, Fix, note, warning
from klgui.core.parameters import Value
from klgui.data.dataset import Skipped


@dataclass(frozen=True)
class BadCell:
    row: int  # in the file, from 1
    column: int  # place among the headers, from 0
    reason: str


@dataclass
class ImportLog:
    skipped: list[Skipped] = field(default_factory=list)
    removed: Counter[str] = field(default_factory=Counter)  # cause -> rows
    diagnostics: list[Diagnostic] = field(default_factory=list)
    bad_cells: list[BadCell] = field(default_factory=list)
    used: dict[str, Value] = field(default_factory=dict)  # setting -> the value in force
    resolved: dict[str, Value] = field(default_factory=dict)  # of those, what new data must be read with
    units: dict[str, str] = field(default_factory=dict)  # as in `Dataset.units`
    files: list[Path] = field(default_factory=list)  # the tables, sidecars and sheets that were read
    skip_fix: Fix | None = None  # what could mend the last skipped item that has a remedy

    def skip(self, source: str, reason: str, fix: Fix | None = None) -> None:
        """The first item that a fix could bring back also gets a diagnostic, which carries that fix."""
        self.skipped.append(Skipped(source, reason))
        if fix and not any(known.fix == fix for known in self.diagnostics):
            self.note("skipped", f"Skipped {source}: {reason.rstrip('.')}.", fix)
        self.skip_fix = fix or self.skip_fix

    def remove(self, cause: str, rows: float) -> None:
        if rows > 0:
            self.removed[cause] += int(rows)

    def note(self, code: str, text: str, fix: Fix | None = None, file: str = "") -> None:
        self.add(note(code, text, fix, file))

    def warn(self, code: str, text: str, fix: Fix | None = None, file: str = "") -> None:
        self.add(warning(code, text, fix, file))

    def add(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self.diagnostics:
            self.diagnostics.append(diagnostic)
