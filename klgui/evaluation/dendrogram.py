"""The classes joined in order of likeness, and the class tree that follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from klgui.classifiers.catalogue import learner_from
from klgui.classifiers.model import Model
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.densities.encoder import Training
from klgui.evaluation.methods import resolve

HIERARCHY_DEPTH = 6
GROUP_NAME = "Learned"


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """Nodes below `len(classes)` are classes; node `len(classes) + i` is what join i makes."""

    classes: list[str]
    joins: list[tuple[int, int]]
    heights: list[float]
    order: list[int]  # of the classes, so that no branches cross

    @classmethod
    def of(cls, classes: list[str], divergences: np.ndarray) -> Dendrogram:
        """By average linkage. An asymmetric measure counts as the mean of its two directions."""
        from scipy.cluster.hierarchy import leaves_list, linkage

        links = linkage(((divergences + divergences.T) / 2)[np.triu_indices(len(classes), 1)], "average")
        joins = [(int(left), int(right)) for left, right in links[:, :2]]
        return cls(classes, joins, links[:, 2].tolist(), leaves_list(links).tolist())

    def branches(self) -> Iterator[tuple[list[float], list[float]]]:
        """For each join, the heights and the rows of the bracket that draws it."""
        rows = np.argsort(self.order).astype(float).tolist()
        heights = [0.0] * len(rows) + self.heights
        for (left, right), height in zip(self.joins, self.heights, strict=True):
            rows.append((rows[left] + rows[right]) / 2)
            yield [heights[left], height, height, heights[right]], [rows[left]] * 2 + [rows[right]] * 2

    def members(self) -> list[list[int]]:
        """The classes under each node."""
        found = [[place] for place in range(len(self.classes))]
        for left, right in self.joins:
            found.append(found[left] + found[right])
        return found

    def hierarchy(self, tree: ClassTree) -> ClassTree:
        """The classes of `tree` so grouped, flat below `HIERARCHY_DEPTH`; those switched off last."""
        leaves, members, size = {leaf.name: leaf for leaf in tree.leaves()}, self.members(), len(self.classes)
        names = (name for number in count(1) if (name := f"{GROUP_NAME} {number}") not in leaves)

        def below(node: int, depth: int) -> tuple[ClassTree, ...]:
            parts = members[node] if depth == HIERARCHY_DEPTH else self.joins[node - size]
            return tuple(
                leaves[self.classes[part]]
                if part < size
                else ClassTree(next(names), below(part, depth + 1), learned=True)
                for part in parts
            )

        unused = (leaf for leaf in leaves.values() if not leaf.enabled)
        return ClassTree(children=(*below(len(members) - 1, 1), *unused), grades=tree.grades)


def derived_tree(dataset: Dataset, training: Training, progress: Progress) -> ClassTree:
    """From the training part alone, by the Jensen-Shannon divergence between its classes' histograms."""
    flat = dataset.tree.active().flattened()
    (stage,) = Model.fit(learner_from(resolve("js", dataset, {})), flat, training, progress).stages
    head: Any = stage.head
    among = head.divergences(head.centroids, progress)
    divergences = np.full((len(flat.children),) * 2, among.max())  # a class that does not train stands apart
    divergences[np.ix_(stage.seen_choices, stage.seen_choices)] = among
    return Dendrogram.of(flat.classes(), divergences).hierarchy(flat)
