"""A run as a small immutable value: the job, the saved record and the command line."""

from msgspec import Struct

from klgui.classifiers.alarm import NORMAL
from klgui.classifiers.one_class import OneClassLearner
from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.text import listed
from klgui.data.dataset import DataSource
from klgui.data.labelling import Labelling
from klgui.data.tree import ClassTree

DEFAULT_SPLIT = "kfold:5"
_MOST_OFFERED = 8


class RunDescription(Struct, frozen=True):
    source: DataSource
    labelling: Labelling
    method: str
    settings: dict[str, Value] = {}  # of features and methods; import settings belong to `source`
    hierarchical: bool = False
    split: str = DEFAULT_SPLIT
    test: DataSource | None = None  # if given, all of `source` trains and `split` is not used
    seed: int = 0

    @property
    def is_one_class(self) -> bool:
        return self.method == OneClassLearner.name

    @property
    def normal(self) -> ClassTree | None:
        """The good class, by its name or by one of its labels, which outlast a renaming."""
        leaves, given = self.labelling.tree.active().leaves(), NORMAL.read(self.settings)
        if given:
            by_label = next((leaf for leaf in leaves if given in leaf.labels), None)
            found = by_label or self.labelling.tree.find(given)
            if found in leaves:
                return found
        elif not self.is_one_class:
            return None
        elif len(leaves) == 1:
            return leaves[0]
        names = tuple(leaf.name for leaf in leaves)
        fix = SetOption(NORMAL.key, names[:_MOST_OFFERED], advice="Say so with {flag}.")
        raise KlguiError(f"Which class is the good one: {listed(names)}?", "no_normal_class", fix)

    @property
    def tree(self) -> ClassTree:
        """The classes that it tells apart. For one-class these are the good one and, merged, all others."""
        tree = self.labelling.tree
        if not self.is_one_class or not (good := self.normal):
            return tree
        others, name = [leaf for leaf in tree.active().leaves() if leaf != good], f"not {good.name}"
        # The name is a label too, for test samples of classes that the training data lacks.
        labels = (*(label for leaf in others for label in leaf.labels), name)
        bad = ClassTree(name, labels=labels, colour=others[0].colour if others else good.colour + 1)
        return ClassTree(children=(good, bad, *(leaf for leaf in tree.leaves() if not leaf.enabled)))
