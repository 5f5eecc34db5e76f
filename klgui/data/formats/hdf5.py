"""HDF5 and MATLAB files: DeepLabCut's and SLEAP's poses, or else arrays. No pickled attribute is run."""

import json
import pickletools
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, product
from pathlib import Path
from typing import IO, Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.data.formats.animals import DeepLabCut, column_name
from klgui.data.formats.arrays import as_table
from klgui.data.formats.base import Format, check_cells, check_length, reading_as
from klgui.data.plan import Layout

_MATRIX, _PACKED = 14, 15


class Hdf5(Format):
    suffixes = (".h5", ".hdf5", ".hdf")

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        with reading_as("HDF5", name), opened_hdf5(file, name) as store:
            if "tracks" in store and "node_names" in store:
                headers, frames, values = _sleap(store)
            elif frame := next((one for one in store.values() if "pandas_type" in one.attrs), None):
                headers, frames, values = _pandas(frame, name)
            else:
                return as_table(datasets(store), name)
        rows = ([at, *row.tolist()] for at, row in zip(frames, values, strict=True))
        return chain([["frame", *headers]], rows)

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        if layout.headers[0] == "frame" and any(header.endswith(".likelihood") for header in layout.headers):
            return DeepLabCut().plan(layout, path, rows)
        return layout


@contextmanager
def opened_hdf5(file: IO[bytes], name: str) -> Iterator[Any]:
    """Once it is known to be within the limit, and to refer to no other file."""
    import h5py

    with h5py.File(file, "r") as store:
        links: dict[str, Any] = {}
        store.visititems_links(links.__setitem__)
        items = (store[place] for place, link in links.items() if isinstance(link, h5py.HardLink))
        arrays = [item for item in items if isinstance(item, h5py.Dataset)]
        linked = any(isinstance(link, h5py.ExternalLink) for link in links.values())
        if linked or any(one.is_virtual or one.external for one in arrays):
            text = f"{name} keeps its values in other files. Save it whole."
            raise KlguiError(text, "other_layout", file=name)
        check_cells(sum((one.size or 0) * max(one.dtype.itemsize / 8, 1) for one in arrays), name)
        yield store


def datasets(store: Any) -> dict[str, np.ndarray]:
    """Those of numbers, by their own names."""
    found: dict[str, np.ndarray] = {}

    def take(place: str, item: Any) -> None:
        if getattr(item, "size", 0) and item.dtype.kind in "biufS" and not place.startswith("#"):
            key = place.rpartition("/")[2]
            found[place if key in found else key] = np.asarray(item[()])

    store.visititems(take)
    return found


def _sleap(store: Any) -> tuple[list[str], Iterable[int], np.ndarray]:
    """Its analysis file has tracks, axes, nodes and frames, in this order unless it names another."""
    nodes, animals = (
        [own.decode() for own in store[key][()]] if key in store and store[key].size else [""]
        for key in ("node_names", "track_names")
    )
    order = json.loads(store["tracks"].attrs.get("dims", '["track", "xy", "node", "frame"]'))
    axes = ("frame", "track", "node", "xy")
    positions = store["tracks"][()].transpose([order.index(axis) for axis in axes])
    scores = np.ones(positions.shape[:3])
    if "point_scores" in store:
        own = [axis for axis in order if axis != "xy"]
        scores = store["point_scores"][()].transpose([own.index(axis) for axis in axes[:3]])
    values = np.concatenate([positions, scores[..., None]], axis=3)
    headers = [column_name(*column) for column in product(animals, nodes, ("x", "y", "likelihood"))]
    return headers, range(len(values)), values.reshape(len(values), len(headers))


def _pandas(frame: Any, name: str) -> tuple[list[str], Iterable[int], np.ndarray]:
    """One block of numbers, whose columns are named by scorer, perhaps individual, body part and axis."""
    if "table" in frame:
        columns = _texts_in(frame["table"].attrs["values_block_0_kind"])
        frames, values = frame["table"]["index"], frame["table"]["values_block_0"]
    else:
        depths = range(int(frame.attrs.get("block0_items_nlevels", 0)))
        levels = (frame[f"block0_items_level{n}"][()][frame[f"block0_items_label{n}"][()]] for n in depths)
        columns = [tuple(cell.decode() for cell in column) for column in zip(*levels, strict=True)]
        frames, values = frame["axis1"][()], frame["block0_values"][()]
    are_poses = columns and len(columns) == values.shape[1] and columns[0][-1] == "x"
    if not are_poses or frames.dtype.kind not in "iu":
        text = f"{name} holds a pandas table other than DeepLabCut's poses. Save it as CSV or Parquet."
        raise KlguiError(text, "other_layout", file=name)
    headers = [column_name(own[1] if len(own) > 3 else "", *own[-2:]) for own in columns]
    return headers, frames.tolist(), values


def _texts_in(pickled: bytes) -> list[tuple[str, ...]]:
    """The tuples of texts in a pickle, from a listing of its opcodes. Nothing is built from it, or called."""
    texts: list[str] = []
    memo: dict[Any, str] = {}
    found = []
    for code, argument, _ in pickletools.genops(bytes(pickled)):
        if "UNICODE" in code.name or "STRING" in code.name:
            texts.append(str(argument))
        elif "PUT" in code.name or code.name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = texts[-1] if texts else ""
        elif "GET" in code.name:
            texts.append(memo[argument])
        elif "TUPLE" in code.name:
            found.append(tuple(texts))
            texts = []
    return found


class Matlab(Format):
    """MATLAB's files: variables of one length are columns, and each element of a struct array is a sample."""

    suffixes = (".mat",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        from scipy.io import loadmat, matlab, whosmat

        with reading_as("a MATLAB file", name):
            check_length(file, 8, name)
            if matlab.matfile_version(file)[0] == 2:  # saved with -v7.3
                with opened_hdf5(file, name) as store:
                    return as_table({key: own.T for key, own in datasets(store).items()}, name)
            check_cells(_unpacked_bytes(file) / 8, name)
            if any(kind == "opaque" for _, _, kind in whosmat(file)):
                text = f"{name} holds a MATLAB table or another object. Save it as CSV with writetable."
                raise KlguiError(text, "other_layout", file=name)
            variables = {key: own for key, own in loadmat(file, simplify_cells=True).items() if key[0] != "_"}
            filled = (own for own in variables.values() if isinstance(own, list) and own)
            if not (lists := [own for own in filled if isinstance(own[0], dict)]):
                return as_table(_flat(variables), name)
            tables = [list(as_table(_flat(element), name)) for element in max(lists, key=len)]
        if any(table[0] != tables[0][0] for table in tables):
            text = f"The elements of the struct in {name} differ in their fields."
            raise KlguiError(text, "ragged_rows", file=name)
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
