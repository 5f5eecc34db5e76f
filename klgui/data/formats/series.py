"""Time series: the UCR and UEA archives, where a line is a series with its class, and phones' sensors."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import IO, ClassVar

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.formats.base import NO_SAMPLES, Format, Place, first_bytes, later_twins
from klgui.data.plan import Layout
from klgui.data.text.cells import is_number, whole_number

_PART = re.compile(r".+_(TRAIN|TEST)(\.(tsv|txt|csv))?|(?i:.+_(train|test)\.tsv)")
_BETWEEN = re.compile(r" *[,\t] *| +")
_STAMPED = re.compile(r"\(([^()]*),([^(),]*)\)")
_SENSORS = ("Accelerometer", "Gyroscope", "Gravity", "Magnetometer", "TotalAcceleration", "Location.")


class Series(Format):
    """A file's name ends in TRAIN or TEST, and its series are numbered from 1, which makes no field."""

    roles: ClassVar = {"sample": ("sample",)}

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return replace(super().plan(layout, path, rows), ignored=(0,))

    def place(self, path: Path) -> Place:
        ending = path.name.removesuffix(".gz").rpartition("_")[2].partition(".")[0].casefold()
        return Place(part="train" if ending == "train" else "test" if ending == "test" else None)

    def companions(self, files: Sequence[Path]) -> dict[Path, str]:
        """The archives hold each part in several formats."""
        parts = (path for path in files if "_T" in path.name.upper())
        twins = later_twins(path for path in parts if Ts().converts(path) or Ucr().converts(path))
        return {path: f"{first.name} holds the same series" for path, first in twins.items()}


class Ucr(Series):
    """The class, then the values. NaN pads a short series."""

    title = "UCR"

    def converts(self, path: Path) -> bool:
        if not _PART.fullmatch(path.name):
            return False
        lines = first_bytes(path, 2**16).decode("utf-8-sig", "replace").strip().splitlines()
        rows = [_BETWEEN.split(line.strip()) for line in lines[:20] if line.strip()]
        if not rows or len(rows[0]) < 8 or not all(map(is_number, rows[0][:4])):
            return False
        # A first column that only ever rises is a time or a counter.
        classes = [whole_number(row[0]) for row in rows]
        small = all(re.fullmatch(r"-?\d{1,3}(\.0*)?|-?\d\.\d+e\+0[0-2]", row[0]) for row in rows)
        return small and (len(rows) < 20 or classes != [str(int(classes[0]) + n) for n in range(20)])

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        yield "sample", "label", "time", "value"
        for number, line in enumerate(file.read().decode("utf-8-sig", "replace").splitlines(), 1):
            label, *values = _BETWEEN.split(line.strip())
            while values and values[-1].casefold() in ("nan", ""):
                values.pop()
            for step, value in enumerate(values):
                yield str(number), whole_number(label), str(step), value


class Ts(Series):
    """Lines that start with @ describe the file. Colons part the dimensions, and the class comes last."""

    title = "UEA"
    suffixes = (".ts",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        lines = (line.strip() for line in file.read().decode("utf-8-sig", "replace").splitlines())
        tags = set()
        for line in lines:
            if line.casefold() == "@data":
                break
            tags.add(" ".join(line.casefold().split()[:2]))
        else:
            text = f"{name} has no line @data, so it is no file of time series. A video needs tracking first."
            raise KlguiError(text, "damaged_file", file=name)
        labelled, width = bool(tags & {"@classlabel true", "@targetlabel true"}), 0
        for number, line in enumerate((line for line in lines if line and line[0] != "#"), 1):
            values, _, label = line.rpartition(":") if labelled else (line, "", "")
            stamped = "@timestamps true" in tags
            parts = re.split(r"(?<=\))\s*:", values) if stamped else values.split(":")
            if not width:
                width = len(parts)
                names = [f"dimension {n + 1}" for n in range(width)] if width > 1 else ["value"]
                yield "sample", "label", "time", *names
            if len(parts) != width:
                text = f"Series {number} of {name} has {len(parts)} dimensions, and the first has {width}."
                raise KlguiError(text, "ragged_rows", file=name)
            if stamped:
                series = [dict(_STAMPED.findall(part)) for part in parts]
                for time in dict.fromkeys(time for one in series for time in one):
                    yield str(number), label.strip(), time, *(one.get(time, "") for one in series)
            else:
                for step, row in enumerate(zip_longest(*(part.split(",") for part in parts), fillvalue="")):
                    yield str(number), label.strip(), str(step), *row


class Phone(Format):
    """phyphox and Sensor Logger give each recording a folder, with a file about the phone in it."""

    def place(self, path: Path) -> Place:
        about = ("meta/device.csv", *(["Metadata.csv"] if path.name.startswith(_SENSORS) else []))
        found = any(os.path.isfile(f"{path.parent}/{name}") for name in about)  # noqa: PTH113  Asked for every table, so kept quick.
        return Place(1, one_a_folder=True) if found else Place()

    def companions(self, files: Sequence[Path]) -> dict[Path, str]:
        about = (path for path in files if path.name in ("device.csv", "time.csv"))
        return {path: NO_SAMPLES for path in about if path.parent.name == "meta"}
