"""Samples as sheets see them, and one spelling for each value of a field."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from klgui.core.diagnostics import Diagnostic, note, warning
from klgui.core.text import levels, listed
from klgui.data.import_log import ImportLog
from klgui.data.samples import Part


@dataclass(eq=False, slots=True)
class Entry:
    name: str
    path: Path
    id: str = ""  # within its table
    id_header: str = ""
    members: tuple[str, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)  # no value is empty
    part: Part | None = None

    def first_of(self, names: Sequence[str]) -> str:
        """Its value in the first of these fields in which it has one."""
        return next((self.fields[name] for name in names if name in self.fields), "")

    def set(self, name: str, value: str) -> None:
        if value:
            self.fields[name] = value


def field_names(entries: Iterable[Entry]) -> list[str]:
    return list(dict.fromkeys(name for entry in entries for name in entry.fields))


def free_name(name: str, taken: Sequence[str]) -> str:
    """`name`, or with a number after it where a field has that name already."""
    folded = {other.casefold() for other in taken}
    numbered = (name if number == 1 else f"{name} ({number})" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in numbered if candidate.casefold() not in folded)


def unify_spellings(entries: Sequence[Entry], class_field: str, images: bool, log: ImportLog) -> None:
    for name in field_names(entries):
        having = [entry for entry in entries if name in entry.fields]
        values = [entry.fields[name] for entry in having]
        if name == class_field:
            usual, notes = _first_spellings(values) if images else spellings(values)
        elif len(set(values)) == len(values):
            continue  # names of files, or remarks
        else:
            usual, notes = spellings(values, name)
        log.add(*notes, *_lookalikes(usual.values(), name))
        for entry in having:
            entry.fields[name] = usual[entry.fields[name]] or entry.fields[name]


def spellings(values: Iterable[str], field: str = "") -> tuple[dict[str, str], list[Diagnostic]]:
    """Each value's most common spelling among those that differ only in case and outer spaces, and notes.

    Without a `field`, the values are the labels.
    """
    variants: dict[str, Counter[str]] = {}
    for value, count in Counter(values).items():
        variants.setdefault(_trimmed(value).casefold(), Counter())[value] = count
    usual, notes, merged = dict[str, str](), [], []
    for counts in variants.values():
        best = _trimmed(min(counts, key=lambda value: (-counts[value], value.swapcase())))
        usual |= dict.fromkeys(counts, best)
        if len(counts) > 1 and best:
            names = listed(f"'{value}'" for value in sorted(counts))
            text = f"The labels {names} differ only in case or spaces, and are one class, '{best}'."
            notes.append(note("label_spelling", text))
            merged.append(best)
    if field and merged:
        text = f"In the field {field}, values that differ only in case or spaces are one: {listed(merged)}."
        notes = [note("field_spelling", text)]
    return usual, notes


def _first_spellings(labels: Sequence[str]) -> tuple[dict[str, str], list[Diagnostic]]:
    """The same for the labels of images, which keep the spelling that comes first."""
    first: dict[str, str] = {}
    usual = {label: first.setdefault(label.casefold(), label) for label in labels}
    others = sorted(usual.keys() - set(first.values()))
    text = f"Labels that differ only in letter case are one class: {listed(others)}."
    return usual, [note("label_spelling", text)] if others else []


def _lookalikes(values: Iterable[str], field: str) -> list[Diagnostic]:
    """A warning where values stay apart that may be one: `walk` and `walk.`, or `2` and `2.0`."""
    alike: dict[str, list[str]] = {}
    for value in sorted(set(values)):
        folded = unicodedata.normalize("NFKC", value).casefold()
        alike.setdefault(re.sub(r"(?<!\d)[\s_]+|(?<=\d)\.0+$|[.,;]$", "", folded), []).append(value)
    sets = [" and ".join(f"'{value}'" for value in same[:3]) for same in alike.values() if len(same) > 1]
    text = f"In the field {field}, these look alike but are kept apart: {listed(sets, 4)}."
    return [warning("similar_values", text)] if sets else []


def _trimmed(value: str) -> str:
    return "/".join(level for level in map(str.strip, levels(value)) if level)
