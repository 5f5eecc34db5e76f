"""What a reading left out and what it assumed."""

from collections import Counter
from dataclasses import dataclass, field

from klgui.core.parameters import Value
from klgui.data.dataset import Skipped


@dataclass(frozen=True)
class BadCell:
    row: int  # in the file, from 1
    column: int  # place among the headers, from 0
    reason: str


@dataclass
class Account:
    skipped: list[Skipped] = field(default_factory=list)
    removed: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    bad_cells: list[BadCell] = field(default_factory=list)
    used: dict[str, Value] = field(default_factory=dict)  # setting -> the value in force

    def skip(self, source: str, reason: str) -> None:
        self.skipped.append(Skipped(source, reason))

    def remove(self, cause: str, rows: float) -> None:
        if rows > 0:
            self.removed[cause] += int(rows)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)
