"""A run as a small immutable value: the job, the saved record and the command line."""

from msgspec import Struct

from klgui.core.parameters import Value
from klgui.data.dataset import DataSource
from klgui.data.labelling import Labelling
from klgui.data.tree import ClassTree

DEFAULT_SPLIT = "kfold:5"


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
    def tree(self) -> ClassTree:
        return self.labelling.tree
