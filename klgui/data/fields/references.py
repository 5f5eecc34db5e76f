"""How a cell can name a file or an id: with or without folders and ending, in any case."""

import re
from collections.abc import Iterable, Sequence

from klgui.data.tables.files import SUFFIXES

# A sheet may name the originals from which the samples were made.
_MEDIA = "png jpg jpeg tif tiff bmp gif webp heic heif pgm ppm dng cr2 nef czi nd2 lif mp4 avi mov mkv"
_ENDINGS = {*(suffix[1:] for suffix in SUFFIXES), *_MEDIA.split()}
_NUMBER = re.compile(r"0*(\d+)(?:\.0*)?")

Rank = tuple[int, bool, int]  # lower is more exact


def parts_of(text: str) -> list[str]:
    return [part.strip() for part in text.replace("\\", "/").split("/") if part.strip() not in ("", ".")]


def without_ending(name: str) -> str:
    before, _, ending = name.rpartition(".")
    if not before or ending.lower() not in _ENDINGS:
        return name
    return without_ending(before) if ending.lower() == "gz" else before


def loose(name: str) -> str:
    """Without case and leading zeros, which spreadsheets drop."""
    folders, slash, last = name.casefold().rpartition("/")
    return folders + slash + (number[1] if (number := _NUMBER.fullmatch(last)) else last)


def short_forms(text: str) -> set[str]:
    """What a cell and a name that it refers to always have in common. Quick to compare."""
    last = (parts_of(text) or [""])[-1]
    return {loose(last), loose(without_ending(last))} - {""}


def is_known(cell: str, known: set[str]) -> bool:
    """Whether the cell can refer to one of the names whose short forms are `known`."""
    return not known.isdisjoint(short_forms(cell))


class ColumnIndex:
    """The rows of a column, by each way of writing their cells."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._rows: dict[tuple[bool, str, str], list[int]] = {}
        self._deepest = 0
        for row, cell in enumerate(cells):
            parts = parts_of(cell)
            self._deepest = max(self._deepest, len(parts))
            for start in range(len(parts)):
                tail = "/".join(parts[start:])
                for form, text in (
                    ("exact", tail),
                    ("loose", loose(tail)),
                    ("stem", loose(without_ending(tail))),
                ):
                    self._rows.setdefault((start > 0, form, text), []).append(row)

    def find(self, parts: Sequence[str], bare: str, own: int) -> tuple[Rank, list[int]] | None:
        """The rows that name a path most exactly. `bare` is its last part without the ending.

        A cell may add folders of its own before the `own` last parts, which lie within the data.
        """
        for depth in range(min(len(parts), self._deepest), 0, -1):
            tail, short = "/".join(parts[-depth:]), "/".join([*parts[-depth:-1], bare])
            forms = [("exact", tail), ("exact", short), ("loose", loose(tail)), ("loose", loose(short))]
            for longer in (False, True) if depth >= own else (False,):
                for tier, (form, text) in enumerate([*forms, ("stem", loose(short))]):
                    if rows := self._rows.get((longer, form, text)):
                        return (-depth, longer, tier), rows
        return None
