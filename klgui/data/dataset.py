"""What every reader produces: samples, their classes, and an account of the reading."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from msgspec import Struct

from klgui.core.cache import digest
from klgui.core.parameters import Settings, Value
from klgui.data.tree import ClassTree

Kind = Literal["images", "tracks", "pairs", "table"]


class DataSource(Struct, frozen=True, omit_defaults=True):
    """Where data is and how to read it: a folder, a file, a zip or `demo:NAME`."""

    location: str
    columns: dict[str, str] = {}  # role -> header
    settings: dict[str, Value] = {}  # readers take their own keys and pass over the rest
    level: int | None = None  # the first levels of a label are the class, the rest the group
    labelled: bool = True  # False for samples to predict, which need no labels


class Dimension(Struct, frozen=True):
    name: str
    unit: str = ""
    title: str = ""  # for people, where the name is not that already

    @property
    def caption(self) -> str:
        return self.title or self.name


class Skipped(Struct, frozen=True):
    source: str
    reason: str


class Picture(Protocol):
    """An image that is decoded on demand, since all of them together may not fit in memory."""

    @property
    def digest(self) -> str:
        """Of the content, so equal for identical files."""

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        """Shape (height, width, 3 or 1), float32 on a 0-255 scale; NaN where fully transparent.

        `size` is the longest side after resizing; None keeps the image's own, up to the default limit.
        """


@dataclass(frozen=True, eq=False)
class Motion:
    """One mover, or several on their shared time, resampled to an even step.

    Nothing may be computed between rows of different pieces: a long gap lies between them.
    """

    step: float  # seconds
    time: np.ndarray  # (rows,) seconds since the first row
    position: np.ndarray  # (rows, members, 2 or 3) metres
    piece: np.ndarray  # (rows,) rises by one after each gap
    height: np.ndarray | None = None  # (rows, members) metres

    @cached_property
    def digest(self) -> str:
        return digest(self.step, self.position, self.piece, self.height)


@dataclass(frozen=True, eq=False)
class Observations:
    values: np.ndarray  # (rows, dimensions); NaN where a cell is empty

    @cached_property
    def digest(self) -> str:
        return digest(self.values)


@dataclass(frozen=True, eq=False)
class Sample:
    name: str  # unique in its data set
    label: str  # as in the data; the tree maps it to a class. Empty where unlabelled.
    content: Picture | Motion | Observations
    group: str | None = None  # subject, object or scene, for grouped splits
    part: Literal["train", "test"] | None = None  # where the data comes with its own split


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples in natural file order, and the tree that says which class each belongs to."""

    name: str
    kind: Kind
    samples: tuple[Sample, ...]
    tree: ClassTree
    source: DataSource
    # What the reader settled from the data (colour, size, step), to treat new data in the same way.
    settled: Settings = field(default_factory=dict)
    measured: tuple[Dimension, ...] = ()  # the columns of a plain table
    headers: tuple[str, ...] = ()
    roles: dict[str, str] = field(default_factory=dict)  # role -> header, guessed or given
    skipped: tuple[Skipped, ...] = ()
    removed: dict[str, int] = field(default_factory=dict)  # cause -> rows, within kept samples too
    notes: tuple[str, ...] = ()  # assumptions and warnings, a sentence each

    def with_tree(self, tree: ClassTree) -> Dataset:
        return replace(self, tree=tree)

    @cached_property
    def classes(self) -> list[str]:
        return self.tree.classes()

    @cached_property
    def targets(self) -> np.ndarray:
        """Each sample's place in `classes`; -1 where its class is switched off or it has none."""
        leaves = [leaf for leaf in self.tree.leaves() if leaf.enabled]
        places = {label: place for place, leaf in enumerate(leaves) for label in leaf.labels}
        return np.array([places.get(sample.label, -1) for sample in self.samples], dtype=np.intp)

    @cached_property
    def digest(self) -> str:
        """Changes when a sample's name, label or content does."""
        return digest([(sample.name, sample.label, sample.content.digest) for sample in self.samples])

    def counts(self) -> dict[str, int]:
        """Samples per class, also for classes that are switched off."""
        per_label = Counter(sample.label for sample in self.samples)
        return {leaf.name: sum(per_label[label] for label in leaf.labels) for leaf in self.tree.leaves()}

    def members(self, name: str) -> np.ndarray:
        """Indices of the samples of a class, or of a group's classes that are switched on."""
        node = self.tree.find(name)
        labels = {label for leaf in node.leaves() if leaf.enabled or node.is_leaf for label in leaf.labels}
        return np.flatnonzero([sample.label in labels for sample in self.samples])
