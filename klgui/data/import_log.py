"""What a reading used, left out and assumed."""

from collections import Counter
from dataclasses import dataclass, field

from klgui.core.diagnostics import Diagnostic, Fix, note, warning
from klgui.data.samples import Skipped


@dataclass(frozen=True)
class BadCell:
    file: str
    row: int  # in the file, from 1
    column: int  # place among the headers, from 0
    reason: str


@dataclass
class ImportLog:
    skipped: list[Skipped] = field(default_factory=list)
    removed: Counter[str] = field(default_factory=Counter)  # cause -> rows
    diagnostics: list[Diagnostic] = field(default_factory=list)
    bad_cells: list[BadCell] = field(default_factory=list)
    skip_fix: Fix | None = None  # what could mend the last skipped item that has a remedy

    def skip(self, source: str, reason: str, fix: Fix | None = None) -> None:
        self.skipped.append(Skipped(source, reason))
        self.offer(source, reason, fix)

    def offer(self, source: str, reason: str, fix: Fix | None) -> None:
        """The first item that a fix could bring back gets a diagnostic, which carries that fix."""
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

    def add(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics += (one for one in diagnostics if one not in self.diagnostics)

    def extend(self, other: "ImportLog") -> None:
        self.skipped += other.skipped
        self.removed += other.removed
        self.bad_cells += other.bad_cells
        self.add(*other.diagnostics)
