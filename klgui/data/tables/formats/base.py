"""What an adapter can change."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np


class Format:
    """An ordinary table. An adapter overrides what its tool does differently."""

    suffixes: tuple[str, ...] = ()  # of files that are not tables, and that `rows` converts
    columns: tuple[tuple[str, str], ...] = ()  # (header, unit), where the file has no header row
    ignored: tuple[str, ...] = ()  # headers that are given no role and make no field
    repeats_header = False  # further rows of names follow the header
    flag: tuple[str, str, str] | None = None  # (column, value, cause): rows so marked are left out
    no_id = "no sample id"  # the cause under which rows without an id are counted
    folder_is_label = False  # also where a single file is opened
    group_line = ""  # what a line of the groups file beside the table holds; empty where there is none

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        """`file_name` is in lower case, and `headers` is empty where the file has none."""
        return file_name.removesuffix(".gz").endswith(self.suffixes)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[str]]:
        """A file with one of `suffixes` as a table, header first."""
        raise NotImplementedError

    def sample_id(self, cell: str) -> str:
        return cell

    def group_members(self, ids: Sequence[str]) -> set[str] | None:
        """The group on one line of a groups file; None if the line cannot be one."""
        return set(ids)

    def frame_seconds(self, frames: Sequence[np.ndarray]) -> float | None:
        """The length of a frame where the format settles it, from the frame numbers of one file's tracks."""
        return None
