"""What an adapter can change."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, ClassVar
from xml.etree import ElementTree

import numpy as np

from klgui.core.errors import KlguiError

_SENSORS = ("Accelerometer", "Gyroscope", "Gravity", "Magnetometer", "TotalAcceleration", "Location.")


class Format:
    """An ordinary table. An adapter overrides what its tool does differently."""

    since = 2  # the first rules of reading that know the format
    suffixes: tuple[str, ...] = ()  # of files that are not tables, and that `rows` converts
    columns: tuple[tuple[str, str], ...] = ()  # (header, unit), where the file has no header row
    roles: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # role -> the tool's own words for it, best first
    units: ClassVar[Mapping[str, str]] = {}  # role -> its unit, where the file states none
    ignored: tuple[str, ...] = ()  # headers that are given no role and make no field
    further_ids: tuple[str, ...] = ()  # headers that tell samples apart, together with the sample column
    repeats_header = False  # further rows of names follow the header
    flag_cause = ""  # under which the rows that `flagged` picks are counted
    no_id = "no sample id"  # the cause under which rows without an id are counted
    folder_is_label = False  # also where a single file is opened
    group_line = ""  # what a line of the groups file beside the table holds; empty where there is none
    pose = False  # a row holds several points of a body
    boxes = False  # x and y are the corner of a box, whose width and height follow them
    divides = False  # the daughters of a cell keep its id
    asks_class = False  # several of its columns could be the class, so none is taken unasked
    one_a_folder = False  # further tables in its folder are mostly of the same samples
    has_parts = False  # a file's name ends in TRAIN or TEST

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        """`file_name` is in lower case, and `headers` is empty where the file has none."""
        return file_name.removesuffix(".gz").endswith(self.suffixes)

    def converts(self, path: Path) -> bool:
        return path.name.lower().removesuffix(".gz").endswith(self.suffixes)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[str]]:
        """A file that it `converts` as a table, header first."""
        raise NotImplementedError

    def refusal(self, headers: Sequence[str]) -> str:
        """Why a table with these headers would be misread, and what to do; empty if it can be read."""
        return ""

    def puts_day_first(self, headers: Sequence[str]) -> bool:
        return False

    def sample_id(self, cell: str) -> str:
        return cell

    def names_things(self, header: str) -> bool:
        """Whether the tool's numbers under this header are no measurements."""
        return False

    def flagged(self, cells: Mapping[str, str], revision: int) -> str:
        """SQL that is true of rows to leave out. `cells` gives each header's word as SQL, in lower case."""
        return ""

    def group_members(self, ids: Sequence[str]) -> set[str] | None:
        """The group on one line of a groups file; None if the line cannot be one."""
        return set(ids)

    def frame_seconds(self, frames: Sequence[np.ndarray]) -> float | None:
        """The length of a frame where the format settles it, from the frame numbers of one file's tracks."""
        return None

    def remarks(self, path: Path) -> str:
        """Text from beside the file that may state its frame rate."""
        return ""

    def own_folders(self, path: Path) -> int:
        """How many of the folders above the file the tool made. They are no classes."""
        return _is_phone_export(path)


def _is_phone_export(path: Path) -> bool:
    """phyphox and Sensor Logger give each recording a folder, with a file about the phone in it."""
    about = "Metadata.csv" if path.name.startswith(_SENSORS) else "meta/device.csv"
    return any(os.path.isfile(f"{path.parent}/{name}") for name in {about, "meta/device.csv"})  # noqa: PTH113  Asked for every table, so kept quick.


def xml_root(file: IO[bytes], name: str, kind: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(file.read().lstrip(b" \t\r\n"))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise KlguiError(f"{name} cannot be read as {kind}: {error}.", "damaged_file", file=name) from error


def first_bytes(path: Path, count: int) -> bytes:
    """Nothing where the file cannot be opened; reading it will say why."""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError:
        return b""
