"""Ordering and wording of names."""

import re
from collections.abc import Iterable

_DIGITS = re.compile(r"([0-9]{1,30})")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts obj2 before obj10."""
    pieces: list[str | int] = _DIGITS.split(name.casefold())
    pieces[1::2] = map(int, pieces[1::2])
    return pieces, name


def levels(label: str) -> list[str]:
    """The parts of a label like animal/cow. The slash of a closing tag, as in <b>x</b>, is only text."""
    return re.split(r"(?<!<)/", label)


def called(name: str, kind: str = "class") -> str:
    """A name within a sentence, where a bare 3 or B would not read as one."""
    if len(name) == 1 or re.fullmatch(r"[-\d.,/]{1,9}", name):
        return f"{kind} {name}"
    return f"“{name}”" if name[:1].isdigit() else name


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
