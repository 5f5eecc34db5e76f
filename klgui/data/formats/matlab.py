"""MATLAB's files: variables of one length are columns, and each element of a struct array is a sample."""

import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.data.formats.arrays import as_table
from klgui.data.formats.base import Format, byte_count, check_cells, reading_as
from klgui.data.formats.hdf5 import datasets, opened_hdf5

_MATRIX, _PACKED = 14, 15


class Matlab(Format):
    suffixes = (".mat",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        from scipy.io import loadmat, matlab, whosmat

        with reading_as("a MATLAB file", name):
            check_cells(byte_count(file) / 8, name)
            if matlab.matfile_version(file)[0] == 2:  # saved with -v7.3
                with opened_hdf5(file, name) as store:
                    return as_table({key: own.T for key, own in datasets(store).items()}, name)
            check_cells(_unpacked_bytes(file) / 8, name)
            if any(kind == "opaque" for _, _, kind in whosmat(file)):
                text = f"{name} holds a MATLAB table or another object. Save it as CSV with writetable."
                raise KlguiError(text, "other_layout", file=name)
            variables = {key: own for key, own in loadmat(file, simplify_cells=True).items() if key[0] != "_"}
            lists = [
                own
                for own in variables.values()
                if isinstance(own, list) and own and isinstance(own[0], dict)
            ]
            if not lists:
                return as_table(_flat(variables), name)
            tables = [list(as_table(_flat(element), name)) for element in max(lists, key=len)]
        if any(table[0] != tables[0][0] for table in tables):
            raise KlguiError(
                f"The elements of the struct in {name} differ in their fields.", "ragged_rows", file=name
            )
        rows = ([number, *row] for number, table in enumerate(tables, 1) for row in table[1:])
        return chain([["sample", *tables[0][0]]], rows)


def _unpacked_bytes(file: IO[bytes]) -> int:
    """Each packed variable states its size in its first bytes."""
    file.seek(126)
    order, total = "<II" if file.read(2) == b"IM" else ">II", 0
    while len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(order, tag)
        following = file.tell() + size
        if kind == _PACKED:
            size = struct.unpack(order, zlib.decompressobj().decompress(file.read(1024), 8))[1]
        total += size * (kind in (_MATRIX, _PACKED))
        file.seek(following)
    file.seek(0)
    return total


def _flat(variables: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """With a struct's fields as variables, and without cells that hold anything but texts."""
    found: dict[str, np.ndarray] = {}
    for key, value in variables.items():
        if isinstance(value, dict):
            found |= _flat(value)
        elif isinstance(value, str | int | float | np.ndarray):
            array = np.asarray(value)
            if array.dtype != object or all(isinstance(cell, str) for cell in array.flat):
                found[key] = array
    return found
