"""The boxes of Pascal VOC, COCO and YOLO annotation files."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_ANNOTATION_BYTES
from klgui.data.formats.base import first_bytes, reading_as, xml_root
from klgui.data.samples import Box

CLASS_LISTS = re.compile(r".*\.(names|labels|ya?ml)|(classes|labels)\.txt", re.IGNORECASE)


class Annotated(NamedTuple):
    label: str
    corners: tuple[float, float, float, float]  # left, top, right and bottom
    of: tuple[float, float]  # the width and height that those refer to; 0 where it is not stated

    def within(self, width: int, height: int) -> Box | str:
        """In the pixels of an image of this size, or else why it cannot be used."""
        across, down = (width / self.of[0], height / self.of[1]) if all(self.of) else (1.0, 1.0)
        if self.of != (1, 1) and not math.isclose(across, down, rel_tol=0.02):
            return f"it was drawn on {self.of[0]:g} by {self.of[1]:g} pixels, not on {width} by {height}"
        sizes, scales = (width, height) * 2, (across, down) * 2
        left, top, right, bottom = (
            round(min(max(own * scale, 0), size))
            for own, scale, size in zip(self.corners, scales, sizes, strict=True)
        )
        has_area = right > left and bottom > top
        return (left, top, right, bottom) if has_area else "its box has no area in the image"


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str = ""
    bbox: list[float] = []
    iscrowd: int | bool = 0


class _Category(msgspec.Struct):
    id: int | str
    name: str


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def is_voc(path: Path) -> bool:
    return path.suffix.lower() == ".xml" and b"<annotation" in first_bytes(path, 1024).replace(b"\0", b"")


def is_coco(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return False
    try:
        keys = msgspec.json.decode(_text(path), type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:  # if it was cut short, reading it will say so
        return b'"images"' in first_bytes(path, 2**16)
    return {"images", "annotations", "categories"} <= keys.keys()


def is_yolo(path: Path) -> bool:
    """Also an empty file, which is that of an image with nothing in it."""
    start = first_bytes(path, 2**16).replace(b"\0", b"").strip(b" \r\n\xef\xbb\xbf\xfe\xff")
    if not (cells := start.partition(b"\n")[0].split()):
        return True
    try:
        return cells[0].isdigit() and len(cells) > 4 and all(abs(float(cell)) < 1.5 for cell in cells[1:5])
    except ValueError:
        return False


def read_boxes(path: Path, name: str, classes: Sequence[str]) -> dict[str, list[Annotated]]:
    """By the image's name as the file gives it; under "" where the file is about one image alone."""
    if path.suffix.lower() == ".json":
        return _coco(path, name)
    boxes = _voc(path, name) if path.suffix.lower() == ".xml" else _yolo(path, name, classes)
    if not all(math.isfinite(value) for box in boxes for value in (*box.corners, *box.of)):
        raise KlguiError(f"{name} has a box whose corners are no numbers.", "damaged_file", file=name)
    return {"": boxes}


def class_names(path: Path) -> tuple[str, ...]:
    """YOLO's: a name on each line, or the entry `names` of a YAML file."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return tuple(filter(None, map(str.strip, _text(path).splitlines())))
    import yaml

    with reading_as("YAML", path.name):
        found = yaml.safe_load(_text(path))
        names = found.get("names", []) if isinstance(found, dict) else []
        names = [names.get(n, n) for n in range(len(names))] if isinstance(names, dict) else names
        return tuple(str(own) for own in names if isinstance(own, str | int))


def _text(path: Path) -> str:
    _check_size(path)
    with reading_as("text", path.name):
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data), "replace")


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_ANNOTATION_BYTES:
        limit = f"the limit of {MAX_ANNOTATION_BYTES // 2**20} MB for a file of annotations"
        raise KlguiError(f"{path.name} is over {limit}.", "over_limit", file=path.name)


def _voc(path: Path, name: str) -> list[Annotated]:
    """Its pixels count from 1, and a box holds both its corners."""
    _check_size(path)
    with reading_as("Pascal VOC", name), path.open("rb") as file:
        root, found = xml_root(file, name, "Pascal VOC"), []
        width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
        for one in root.iterfind("object[bndbox]"):
            sides = (one.findtext(f"bndbox/{side}", "") for side in ("xmin", "ymin", "xmax", "ymax"))
            left, top, right, bottom = map(float, sides)
            corners = (left - (right > left), top - (bottom > top), right, bottom)
            found.append(Annotated(one.findtext("name", "").strip(), corners, (width, height)))
        return found


def _coco(path: Path, name: str) -> dict[str, list[Annotated]]:
    """A crowd's box holds many objects, and is none."""
    with reading_as("COCO annotations", name):
        coco = msgspec.json.decode(_text(path), type=_Coco, strict=False)
        images = {str(one.id): one for one in coco.images}
        names = {str(one.id): one.name for one in coco.categories}
        found: dict[str, list[Annotated]] = {image.file_name: [] for image in coco.images}
        for one in coco.annotations:
            if one.bbox and not one.iscrowd:
                if not (image := images.get(str(one.image_id))):
                    raise ValueError(f"a box is of the image {one.image_id}, which it does not list")
                (left, top, width, height), label = one.bbox, str(one.category_id)
                corners = left, top, left + width, top + height
                size = image.width or 0, image.height or 0
                found[image.file_name].append(Annotated(names.get(label, label).strip(), corners, size))
        return found


def _yolo(path: Path, name: str, classes: Sequence[str]) -> list[Annotated]:
    """A line has a class, and then a centre and a size or else an outline, as shares of the image."""
    found = []
    for row, line in enumerate(_text(path).splitlines(), 1):
        if not line.strip():
            continue
        with reading_as(f"YOLO annotations, in row {row}", name):
            number, *values = map(float, line.split())
            if len(values) >= 6 and len(values) % 2 == 0 and max(values) < 1.5:
                corners = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
            else:
                x, y, width, height = values[:4]
                corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            label = classes[int(number)] if 0 <= number < len(classes) else f"{number:g}"
        found.append(Annotated(label, corners, (1, 1)))
    return found
