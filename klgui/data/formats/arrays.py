"""Named values as a table: NumPy's, Weka's and JSON Lines files, and what MATLAB's and HDF5 files hold."""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import msgspec
import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_TABLE_COLUMNS
from klgui.data.formats.base import Format, check_cells, check_length, reading_as

LABEL_ARRAYS = ("y", "label", "labels", "target", "targets", "class", "classes")
_POSITIONS = re.compile(r"(?i)xyz?|pos(itions?)?|coord(inate)?s|centroids?|tra(cks?|j\w*)")


class NumPy(Format):
    suffixes = (".npy", ".npz")

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        return as_table(numpy_arrays(file, name, check_cells), name)


def is_picture(shape: Sequence[int], kind: np.dtype) -> bool:
    """Unlike a table, an image is square or has the small whole numbers of a camera."""
    plane = len(shape) == 2 or (len(shape) == 3 and shape[2] < min(8, *shape[:2]))
    return plane and min(shape[:2]) >= 8 and (shape[0] == shape[1] or kind in (np.uint8, np.uint16, bool))


def holds_picture(path: Path) -> bool:
    return path.suffix.lower() == ".npy" and any(is_picture(*stated) for stated in stated_arrays(path))


def stated_arrays(path: Path) -> list[tuple[tuple[int, ...], np.dtype]]:
    """Their shapes and types; none for a file that cannot be read, which reading it will explain."""
    with suppress(Exception), path.open("rb") as file, ExitStack() as stack:
        return [_stated(member) for member in _members(file, stack).values()]
    return []


def numpy_arrays(file: IO[bytes], name: str, check: Callable[[float, str], None]) -> dict[str, np.ndarray]:
    """`check` gets the number of values before any is read."""
    with reading_as("NumPy arrays", name), ExitStack() as stack:
        members = _members(file, stack)
        stated = [_stated(member) for member in members.values()]
        if any(kind.hasobject for _, kind in stated):
            text = f"{name} holds a Python pickle, which is never opened since it can run code."
            raise KlguiError(text, "other_layout", file=name)
        check(sum(math.prod(shape) * max(kind.itemsize / 8, 1) for shape, kind in stated), name)
        return {key: np.lib.format.read_array(member, allow_pickle=False) for key, member in members.items()}


def _members(file: IO[bytes], stack: ExitStack) -> dict[str, IO[bytes]]:
    if not is_zipfile(file):
        return {"": file}
    archive = stack.enter_context(ZipFile(file))
    if len(names := archive.namelist()) > MAX_TABLE_COLUMNS:
        raise ValueError(f"it holds {len(names):,} arrays, and the limit is {MAX_TABLE_COLUMNS:,}")
    return {own[:-4]: stack.enter_context(archive.open(own)) for own in names}


def _stated(member: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    member.seek(0)
    short = np.lib.format.read_magic(member) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
    shape, _, kind = read(member)
    member.seek(0)
    return shape, kind


def as_table(arrays: Mapping[str, np.ndarray], name: str) -> Iterator[Sequence[object]]:
    """Header first. The largest array gives the rows. Others as long, and single values, are columns."""
    arrays = {key: np.squeeze(array) for key, array in arrays.items() if array.size}
    for key, array in list(arrays.items()):
        if array.dtype.names:
            arrays |= {own: arrays[key][own] for own in array.dtype.names}
            del arrays[key]
    main = max(arrays, key=lambda key: arrays[key].size, default=None)
    if main is None or not 0 < arrays[main].ndim <= 3:
        raise KlguiError(f"{name} holds no array of rows, tracks or series.", "other_layout", file=name)
    if arrays[main].ndim == 3:
        arrays = _unfolded(arrays, main)
        main = "time"
    lengths = [len(array) for array in arrays.values() if array.ndim == 1]
    shape = arrays[main].shape
    count = next((size for size in shape if size in lengths), max(shape) if min(shape) <= 3 else shape[0])
    headers, columns = [], []
    for key, array in arrays.items():
        if array.ndim == 2 and count in array.shape:
            own = list(array.T if len(array) == count else array)
            headers += _numbered(key, len(own)) if len(arrays) > 1 or len(own) <= 3 else [""] * len(own)
            columns += own
        elif array.shape in ((), (count,)):
            headers.append("label" if key.casefold() in LABEL_ARRAYS and len(shape) > 1 else key)
            columns.append(np.broadcast_to(array, count))
    check_cells(count * len(columns), name)
    return chain([headers], zip(*(_texts(column) for column in columns), strict=True))


def _texts(column: np.ndarray) -> list[object]:
    if column.dtype.kind == "f" and (np.abs(column) < 2**53).all() and not (column % 1).any():
        return column.astype(np.int64).tolist()  # MATLAB keeps ids and classes as floats too
    return (column.astype(str) if column.dtype.kind in "SM" else column).tolist()


def _numbered(key: str, count: int) -> list[str]:
    if count in (2, 3) and _POSITIONS.fullmatch(key):
        return list("xyz"[:count])
    return [f"{key} {number}" if key else "" for number in range(1, count + 1)]


def _unfolded(arrays: Mapping[str, np.ndarray], main: str) -> dict[str, np.ndarray]:
    """A row for each sample and time. Two or three values on the last axis are a position."""
    values = arrays[main]
    facts = {key: array for key, array in arrays.items() if array.ndim == 1 and len(array) == len(values)}
    placed = values.shape[2] in (2, 3) and values.shape[1] > 1
    if placed and not facts.keys() & LABEL_ARRAYS and len(values) > values.shape[1]:
        values, facts = values.swapaxes(0, 1), {}  # frames first, then movers
    elif not placed and values.shape[2] > values.shape[1]:
        values = values.swapaxes(1, 2)
    samples, times, channels = values.shape
    names = "xyz"[:channels] if placed else [f"channel {number}" for number in range(1, channels + 1)]
    columns = {"sample": np.arange(1, samples + 1).repeat(times), "time": np.tile(np.arange(times), samples)}
    for key, own in facts.items():
        columns["label" if key.casefold() in LABEL_ARRAYS else key] = own.repeat(times)
    return columns | dict(zip(names, values.reshape(-1, channels).T, strict=True))


class Arff(Format):
    suffixes = (".arff",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        from scipy.io import arff

        check_length(file, 4, name)
        with reading_as("ARFF", name):
            text = file.read().decode("utf-8-sig")
            if re.search(r"(?im)^\s*(\{|@attribute\s.*\s(string|relational)\s*$)", text):
                problem = f"{name} is sparse, or has string or relational attributes."
                raise KlguiError(f"{problem} In Weka, save it as CSV.", "other_layout", file=name)
            rows, about = arff.loadarff(io.StringIO(text))
        return as_table({header: rows[header] for header in about.names()}, name)


class JsonLines(Format):
    """JSON Lines, such as the `metadata.jsonl` beside images: an object on each line is a row."""

    suffixes = (".jsonl", ".ndjson")

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        """Lists and nested objects are no cells."""
        check_length(file, 10, name)
        with reading_as("JSON Lines", name):
            lines = msgspec.json.Decoder(dict[str, Any]).decode_lines(file.read().decode("utf-8-sig"))
        keys = (key for line in lines for key, own in line.items() if not isinstance(own, list | dict))
        headers = list(dict.fromkeys(keys))
        check_cells(len(headers) * len(lines), name)
        return iter([headers, *([line.get(key) for key in headers] for line in lines)])


def as_lines(path: Path) -> Format | None:
    """The one format that sheets about the samples come in too."""
    return JsonLines() if JsonLines().converts(path) else None
