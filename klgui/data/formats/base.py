"""What a format does: it recognises its files, turns them into columns, and says what those mean."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple
from xml.etree import ElementTree

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_CONVERTED_CELLS
from klgui.data.plan import Layout
from klgui.data.samples import Part
from klgui.data.text.words import by_word, word

NO_SAMPLES = "it is not a table of samples"


class Place(NamedTuple):
    """What a tool's way of naming files and folders says."""

    own_folders: int = 0  # above the file; they are no classes
    part: Part | None = None
    folder_is_label: bool = False  # also where a single file is opened
    one_a_folder: bool = False  # further tables in its folder are mostly of the same samples


class Format:
    """An ordinary table. A tool's format overrides what the tool does differently."""

    title = ""  # empty where its tables are as ordinary as any CSV file
    suffixes: tuple[str, ...] = ()  # of files that are not tables, and that `rows` converts
    columns: tuple[tuple[str, str], ...] = ()  # (header, unit), where the file has no header row
    words: tuple[str, ...] = ()  # a table with headers of all these words is the tool's
    roles: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # role -> the tool's own words for it, best first
    units: ClassVar[Mapping[str, str]] = {}  # word -> its unit, where the column states none
    facts: ClassVar[Mapping[str, Any]] = {}  # the fields of `Layout` that hold for all its files
    ignored: tuple[str, ...] = ()  # headers that are given no role and make no field

    def converts(self, path: Path) -> bool:
        return path.name.lower().removesuffix(".gz").endswith(self.suffixes)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        """A file that it `converts` as a table, header first."""
        raise NotImplementedError

    def header(self, lines: Sequence[str]) -> tuple[int, str, list[str]] | None:
        """Where the tool names each column in several rows: their number, the separator and the names."""
        return None

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        """Whether a table is the tool's. `headers` is empty where the file has none."""
        return bool(self.words) and set(map(word, headers)).issuperset(self.words)

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        """The layout with the tool's part filled in. `rows` are the file's first."""
        if self.columns:
            headers, units = zip(*self.columns, strict=True)
            layout = replace(layout, headers=headers, units=units)
        places = by_word(layout.headers)
        for name in self.units.keys() & places.keys():
            layout = layout.with_unit(self.units[name], [places[name]])
        roles = {role: places[w] for role, words in self.roles.items() for w in words[::-1] if w in places}
        ignored = tuple(place for place, header in enumerate(layout.headers) if header in self.ignored)
        return replace(layout.with_roles(roles), format=self.title, ignored=ignored, **self.facts)

    def place(self, path: Path) -> Place:
        return Place()

    def companions(self, files: Sequence[Path]) -> dict[Path, str]:
        """Tables that the tool writes beside its data, each with the reason for passing over it."""
        return {}


class GroupedFormat(Format):
    """One with a file beside each table that lists who walks with whom."""

    group_line: str  # what a line of that file holds

    def group_members(self, ids: Sequence[str]) -> set[str] | None:
        """The group on one line; None if the line cannot be one."""
        return set(ids)


@contextmanager
def reading_as(kind: str, name: str) -> Iterator[None]:
    """A library's complaint about a file, of whatever type, as a refusal that names the file."""
    try:
        yield
    except (KlguiError, MemoryError, ImportError):
        raise
    except Exception as error:
        cause = first_line(error)[:200] or type(error).__name__
        raise KlguiError(f"{name} cannot be read as {kind}: {cause}.", "damaged_file", file=name) from error


def check_cells(cells: float, name: str) -> None:
    """For what a container says that it holds, before any of it is unpacked."""
    if cells > MAX_CONVERTED_CELLS:
        text = f"{name} holds {cells:,.0f} values, and the limit for such a file is {MAX_CONVERTED_CELLS:,}."
        raise KlguiError(f"{text} Save it as CSV or Parquet, or in parts.", "too_many_rows", file=name)


def check_length(file: IO[bytes], bytes_a_cell: int, name: str) -> None:
    check_cells(file.seek(0, os.SEEK_END) / bytes_a_cell, name)
    file.seek(0)


def xml_root(file: IO[bytes], name: str, kind: str) -> ElementTree.Element:
    with reading_as(kind, name):
        return ElementTree.fromstring(file.read().lstrip(b" \t\r\n"))


def first_bytes(path: Path, count: int) -> bytes:
    """Nothing where the file cannot be opened; reading it will say why."""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError:
        return b""


def later_twins(paths: Iterable[Path]) -> dict[Path, Path]:
    """Each file that differs from an earlier one only in its ending, with that one."""
    first: dict[Path, Path] = {}
    return {path: own for path in paths if (own := first.setdefault(path.with_suffix(""), path)) != path}


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
