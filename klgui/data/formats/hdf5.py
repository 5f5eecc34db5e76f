"""HDF5 files: DeepLabCut's and SLEAP's poses, or else plain arrays. Pickled attributes are never run."""

import json
import pickletools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, product
from pathlib import Path
from typing import IO, Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.data.formats.arrays import as_table
from klgui.data.formats.base import Format, check_cells, reading_as
from klgui.data.formats.deeplabcut import DeepLabCut, column_name
from klgui.data.plan import Layout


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
        return chain(
            [["frame", *headers]], ([at, *row.tolist()] for at, row in zip(frames, values, strict=True))
        )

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
        if any(isinstance(link, h5py.ExternalLink) for link in links.values()) or any(
            one.is_virtual or one.external for one in arrays
        ):
            raise KlguiError(
                f"{name} keeps its values in other files. Save it whole.", "other_layout", file=name
            )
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
    if (
        not columns
        or len(columns) != values.shape[1]
        or columns[0][-1] != "x"
        or frames.dtype.kind not in "iu"
    ):
        text = f"{name} holds a pandas table other than DeepLabCut's poses. Save it as CSV or Parquet."
        raise KlguiError(text, "other_layout", file=name)
    return (
        [column_name(own[1] if len(own) > 3 else "", *own[-2:]) for own in columns],
        frames.tolist(),
        values,
    )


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
