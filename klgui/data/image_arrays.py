"""NumPy arrays of many images, laid out as image files with a sheet so that they are read as those are."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_ARRAY_VALUES, MAX_FILES
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.formats.arrays import LABEL_ARRAYS, is_picture, numpy_arrays, stated_arrays

_GENERAL = {"x", "images", "image", "imgs", "data", "patches", "arr", "0", "1", *LABEL_ARRAYS}


def _is_stack(shape: Sequence[int], kind: np.dtype) -> bool:
    channels_first = len(shape) == 4 and shape[1] < shape[3]
    one = (*shape[2:], shape[1]) if channels_first else shape[1:]
    return len(shape) > 2 and not is_picture(shape, kind) and is_picture(one, kind)


def hold_images(files: Sequence[Path]) -> bool:
    """Whether these few files are all NumPy's, and one has an array of images."""
    if len(files) > 100 or any(path.suffix.lower() not in (".npy", ".npz") for path in files):
        return False
    return any(_is_stack(*stated) for path in files for stated in stated_arrays(path))


def as_folder(files: Sequence[Path], progress: Progress) -> Path:
    import tifffile

    arrays = {}
    for path in files:
        with path.open("rb") as file:
            for key, array in numpy_arrays(file, path.name, _check).items():
                arrays[f"{path.stem if len(files) > 1 else ''} {key}"] = array
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        with ZipFile(packed := Path(scratch) / f"{files[0].stem}.zip", "w") as laid_out:
            for name, image, facts in _images(arrays, progress.part(0, 0.5)):
                rgb = image.shape[2:] == (3,)
                tifffile.imwrite(data := io.BytesIO(), image, photometric="rgb" if rgb else "minisblack")
                laid_out.writestr(name, data.getvalue())
                rows += [{"file": name, **facts}] * bool(facts)
            if rows:
                sheet = csv.DictWriter(text := io.StringIO(), list({key: 0 for row in rows for key in row}))
                sheet.writeheader()
                sheet.writerows(rows)
                laid_out.writestr("metadata.csv", text.getvalue())
        return archive.unpacked(packed, progress.part(0.5, 1))


def _check(values: float, name: str) -> None:
    if values > MAX_ARRAY_VALUES:
        text = (
            f"{name} holds {values:,.0f} values, and the limit for arrays of images is {MAX_ARRAY_VALUES:,}."
        )
        raise KlguiError(f"{text} Save them as image files.", "over_limit", file=name)


def _words(key: str) -> list[str]:
    return re.findall(r"[^\W_]+", key.casefold())


def _images(
    arrays: Mapping[str, np.ndarray], progress: Progress
) -> Iterator[tuple[str, np.ndarray, dict[str, object]]]:
    """`train_images` becomes the folder `train`, and takes its fields from `train_labels` and the like."""
    stacks = {key: array for key, array in arrays.items() if _is_stack(array.shape, array.dtype)}
    if sum(map(len, stacks.values())) > MAX_FILES:
        raise KlguiError(f"The arrays hold more than the limit of {MAX_FILES:,} images.", "over_limit")
    folders = {key: [word for word in _words(key) if word not in _GENERAL] for key in stacks}
    distinct = len({tuple(words) for words in folders.values()}) == len(stacks)
    for key, stack in stacks.items():
        own = folders[key] if distinct else _words(key)
        columns = {}
        for other, values in arrays.items():
            belongs = len(stacks) == 1 or {*own} <= {*_words(other)}
            if belongs and values.ndim in (1, 2) and len(values) == len(stack):
                header = " ".join(word for word in _words(other) if word not in (*own, *_GENERAL)) or "label"
                columns[header] = _column(values)
        stack = np.moveaxis(stack, 1, 3) if stack.ndim == 4 and stack.shape[1] < stack.shape[3] else stack
        for number, image in enumerate(progress.silent().each(list(stack))):
            name = "/".join([*own, f"{number:0{len(str(len(stack)))}}.tif"])
            yield name, np.squeeze(image), {header: cells[number] for header, cells in columns.items()}


def _column(values: np.ndarray) -> list[object]:
    """A row of zeros with a single one stands for the place of that one."""
    values = values.reshape(len(values), -1)
    several_numbers = values.shape[1] > 1 and values.dtype.kind in "biuf"
    if several_numbers and (values.sum(1) == 1).all() and values.max() == 1:
        return values.argmax(1).tolist()
    rows = (values.astype(str) if values.dtype.kind == "S" else values).tolist()
    return [" ".join(f"{v:g}" if isinstance(v, float) else str(v) for v in row) for row in rows]
