"""What all densities share: an encoder turns each sample into one row of a stacked array."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from klgui.core import memory
from klgui.core.cache import digest
from klgui.core.parameters import Parameter, Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor

# Stacks larger than this are made block by block when needed, and not kept.
MAX_CACHED_BYTES = 128 * 2**20


class Encoder(Struct, frozen=True, eq=False):
    """Fitted to a training part, and made of plain values and arrays so that it can be saved."""

    uses_bag: ClassVar[bool] = True  # False where it looks at the sample itself
    joins_bags: ClassVar[bool] = False  # it encodes many small bags in one go
    reads_order: ClassVar[bool] = False  # shuffled rows give another density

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
        if self.joins_bags and self.extractor.keeps_bags and batch.can_join:
            return np.concatenate(batch.map_joined(self.extractor, self.encode_joined, progress))
        return np.array(batch.map_bags(self.extractor, self.encode, progress, again=not self.shared))

    def encode_joined(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The densities of bags that lie end to end, for an encoder that `joins_bags`."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        return digest(type(self).__name__, *_flattened(self))

    @property
    def row_bytes(self) -> int:
        return 4 * int(np.prod(self.shape))

    def known_share(self, batch: Batch) -> float:
        """Of its densities, which an earlier job has left."""
        known = memory.get(digest("densities", batch.key, self.key), self.extractor.on_images)
        return float(np.isin(batch.indices, known["indices"]).mean()) if known else 0.0

    def densities(self, batch: Batch, progress: Progress) -> np.ndarray:
        """Shape (samples, *shape). Those that serve every split are computed once."""
        if batch.key is None or not self.shared or len(batch.contents) * self.row_bytes > MAX_CACHED_BYTES:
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
    groups: np.ndarray | None = None  # a number for each sample, where some belong together

    @classmethod
    def of(cls, dataset: Dataset, batch: Batch, seed: int, units: np.ndarray | None = None) -> Training:
        """`batch` holds samples of `dataset`. `units` take the place of its groups."""
        units = dataset.groups if units is None else units
        groups = None if units is None else units[batch.indices]
        return cls(batch, dataset.targets[batch.indices], seed, groups)

    def take(self, chosen: np.ndarray) -> Training:
        groups = None if self.groups is None else self.groups[chosen]
        return Training(self.batch.take(chosen), self.targets[chosen], self.seed, groups)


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
    learned_on_images: bool = False  # so that each split encodes them again
    fitted_rows: int = 1_000_000  # the most that fitting its encoder reads
    only_feature: str | None = None  # where no other will do
    needs_time: bool = False  # it reads the order of the rows


def _flattened(value: Any) -> list[Any]:
    """The parts of nested records, since the `repr` of an array leaves values out."""
    if isinstance(value, Struct):
        value = tuple(getattr(value, name) for name in value.__struct_fields__)
    if isinstance(value, tuple):
        return [len(value), *(part for item in value for part in _flattened(item))]
    return [value]
