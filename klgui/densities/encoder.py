"""What all densities share: an encoder turns each sample into one row of a stacked array."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct

from klgui.core import memory
from klgui.core.cache import digest
from klgui.core.parameters import Parameter, Settings
from klgui.core.progress import Progress
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor

# Stacks larger than this are made block by block when needed, and not kept.
MAX_KEPT_BYTES = 128 * 2**20


class Encoder(Struct, frozen=True, eq=False):
    """Fitted to a training part, and made of plain values and arrays so that it can be saved."""

    extractor: Extractor

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one sample's density."""
        raise NotImplementedError

    @property
    def shared(self) -> bool:
        """Whether nothing in it was learned, so that its densities serve every split."""
        return False

    def encode(self, bag: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def encode_content(self, content: Any) -> np.ndarray:
        return self.encode(self.extractor.bag(content))

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        return np.array(batch.map_bags(self.extractor, self.encode, progress))

    @property
    def key(self) -> str:
        return digest(type(self).__name__, *_flattened(self))

    @property
    def row_bytes(self) -> int:
        return 4 * int(np.prod(self.shape))

    def is_kept(self, batch: Batch) -> bool:
        return (
            batch.key is not None and self.shared and len(batch.contents) * self.row_bytes <= MAX_KEPT_BYTES
        )

    def densities(self, batch: Batch, progress: Progress) -> np.ndarray:
        """The batch's densities, stacked. Each is computed once, and those of images kept on disk."""
        if not self.is_kept(batch):
            return self.encode_all(batch, progress)
        key, disk = digest("densities", batch.key, self.key), self.extractor.on_images
        known = memory.get(key, disk)
        missing = np.setdiff1d(batch.indices, known["indices"] if known else [])
        if known is None or len(missing):
            indices, rows = missing, self.encode_all(batch.at(missing), progress)
            if known:
                indices = np.concatenate([known["indices"], indices])
                rows = np.concatenate([known["rows"], rows])
            known = {"indices": indices, "rows": rows}
            memory.put(key, known, disk)
        order = np.argsort(known["indices"])
        return known["rows"][order[np.searchsorted(known["indices"], batch.indices, sorter=order)]]


@dataclass(frozen=True)
class Training:
    """All that an encoder may learn from."""

    batch: Batch
    targets: np.ndarray
    seed: int


@dataclass(frozen=True)
class Density:
    """The declaration of a way to summarise a bag. Measures name the `family` that they compare."""

    name: str
    title: str
    sentence: str
    family: str
    fit: Callable[[Extractor, Training, Settings, Progress], Encoder]
    parameters: tuple[Parameter[Any], ...] = ()
    image_feature: str = "dct"
    kinds: tuple[str, ...] = ("images", "tracks", "pairs", "table")


def _flattened(value: Any) -> list[Any]:
    """The parts of nested records, since the `repr` of an array leaves values out."""
    if isinstance(value, Struct):
        value = tuple(getattr(value, name) for name in value.__struct_fields__)
    if isinstance(value, tuple):
        return [len(value), *(part for item in value for part in _flattened(item))]
    return [value]
