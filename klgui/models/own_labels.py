"""The labels that new data brings along, and a model's score against them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL, ORIGIN
from klgui.data.plan import FILE_NAME, FOLDER, DataSource
from klgui.data.settings import LABEL_KEY, LABEL_TABLE
from klgui.evaluation.results import Confusion
from klgui.features.loading import open_like
from klgui.models.training import ModelBundle


def with_sheet(trained: ModelBundle, source: DataSource, dataset: Dataset, progress: Progress) -> Dataset:
    """With the class field from a sheet of its own, where that is how the training data had its classes.

    This is a second reading, since labels must not change how the samples to be labelled are read.
    """
    field = trained.description.labelling.class_field
    elsewhere = (*dataset.fields, *trained.plan.roles.values(), FOLDER, FILE_NAME, "")
    if field in elsewhere and not LABEL_TABLE.read(source.settings):
        return dataset
    settings = {LABEL_TABLE.key: "", LABEL_KEY.key: ""} | dict(source.settings)  # not the training data's
    with suppress(KlguiError):
        labelled = structs.replace(source, settings=settings, labelled=True)
        own = open_like(labelled, trained.plan, trained.dimensions, progress)
        known = {
            sample.name: {field: label}
            for sample in own.samples
            if sample.fields.get(ORIGIN) != MODEL and (label := sample.fields.get(field, sample.label))
        }
        samples = (structs.replace(s, fields={**s.fields, **known.get(s.name, {})}) for s in dataset.samples)
        return replace(dataset, samples=tuple(samples))
    return dataset


def own_labels(trained: ModelBundle, dataset: Dataset) -> list[str]:
    """Each sample's class, as the model calls it where it knows it, or "".

    A field holds classes only if the model knows one of its values: folders may be days, say.
    """
    leaves = trained.description.tree.active().leaves()
    names = {label.casefold(): leaf.name for leaf in leaves for label in (leaf.name, *leaf.labels)}
    for field in (trained.description.labelling.class_field, *dataset.plan.class_fields):
        values = ["" if s.fields.get(ORIGIN) == MODEL else s.fields.get(field, "") for s in dataset.samples]
        if any(value.casefold() in names for value in values):
            # To a model of good ones, every other class is what it is to catch.
            other = leaves[-1].name * trained.description.is_one_class
            return [names.get(value.casefold(), value and (other or value)) for value in values]
    return [""] * len(dataset.samples)


@dataclass(frozen=True)
class Score:
    """Of the nearest class, as in a run. Samples that trained the model do not count."""

    confusion: Confusion
    untaught: int  # samples of other classes
    noticed: int  # those of them that are doubted

    @classmethod
    def of(
        cls, classes: tuple[str, ...], own: np.ndarray, labels: np.ndarray, doubted: np.ndarray
    ) -> "Score | None":
        """`own` holds class names, or "" for samples that do not count."""
        places = {name: place for place, name in enumerate(classes)}
        truth = np.array([places.get(name, -1) for name in own.tolist()])
        confusion = Confusion(classes, classes, np.arange(len(classes)), truth, labels, np.ones_like(truth))
        other = (truth < 0) & (own != "")
        return cls(confusion, int(other.sum()), int(doubted[other].sum())) if (truth >= 0).any() else None

    def record(self) -> dict[str, Any]:
        return {
            "samples": int(self.confusion.counts.sum()),
            "accuracy": self.confusion.accuracy,
            "balanced_accuracy": self.confusion.balanced_accuracy,
            "classes": list(self.confusion.rows),
            "confusion": self.confusion.counts.tolist(),
            "untaught": self.untaught,
            "untaught_noticed": self.noticed,
        }

    @property
    def sentence(self) -> str:
        found, others = self.confusion, counted(self.untaught, "sample")
        return (
            f"Against the data's own labels, the nearest class is right for {found.hits.sum():,} of "
            f"{found.counts.sum():,} (balanced accuracy {found.balanced_accuracy:.0%})."
        ) + f" Of {others} in classes never taught, it doubts {self.noticed:,}." * bool(self.untaught)
