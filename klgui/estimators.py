"""The public Python API: klgui's classifiers as scikit-learn estimators.

`X` is a sequence of bags, each an array of shape (rows, dimensions) or (rows,), with NaN for a value
that was not observed. Bags may differ in length, and the sequence may be lazy: only `len(X)` and
`X[i]` are used.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from klgui.classifiers.model import Model, Prediction
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value, checked
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations
from klgui.data.plan import ImportPlan
from klgui.data.tree import ClassTree
from klgui.densities.encoder import Training
from klgui.evaluation.methods import METHODS, PARAMETERS
from klgui.features.batch import Batch

__all__ = [
    "AutoClassifier",
    "DivergenceSVC",
    "MixtureLikelihood",
    "NearestClass",
    "NearestNeighbours",
    "SequentialBayes",
]

Bags = Sequence[ArrayLike]


class _Contents(Sequence[Observations]):
    """Checks each bag when the engine asks for it, so a lazy sequence stays lazy."""

    def __init__(self, bags: Bags, width: int | None = None) -> None:
        if issparse(bags):
            raise KlguiError("X is a sparse matrix, where a sequence of dense bags is expected.")
        if not len(bags):
            raise KlguiError("X holds no bags.")
        self._bags = getattr(bags, "iloc", bags)
        self._count = len(bags)
        self.width = width or self._rows(0).shape[1]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        rows = self._rows(index)
        if rows.shape[1] != self.width:
            raise KlguiError(f"Bag {index} has {rows.shape[1]} dimensions, where {self.width} are expected.")
        return Observations(rows)

    def _rows(self, index: int) -> np.ndarray:
        bag = self._bags[index]
        if np.iscomplexobj(bag):
            raise KlguiError(f"Complex data not supported: bag {index} must hold real numbers.")
        rows = np.asarray(bag, dtype=float)
        if rows.ndim not in (1, 2) or not rows.size or np.isinf(rows).any():
            raise KlguiError(f"Bag {index} must have shape (rows, dimensions), some rows and no infinity.")
        return rows.reshape(len(rows), -1)


@dataclass(kw_only=True, repr=False, eq=False)
class _BagClassifier(ClassifierMixin, BaseEstimator):
    """The fields are the parameters. As any estimator, it prints by scikit-learn and can be hashed."""

    _method: ClassVar[str] = "custom"
    _fixed: ClassVar[dict[str, Value]] = {}
    hierarchical: bool = False
    settings: Mapping[str, Value] | None = None

    def fit(self, X: Bags, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each bag's subject or source. Tuning and calibration then leave out whole groups."""
        contents, labels = _Contents(X), column_or_1d(y)
        check_classification_targets(labels)
        if len(labels) != len(contents):
            raise KlguiError(f"X has {len(contents)} bags and y has {len(labels)} labels.")
        numbers = None if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1]
        if numbers is not None and len(numbers) != len(contents):
            raise KlguiError(f"X has {len(contents)} bags and groups has {len(numbers)} entries.")
        classes, targets = np.unique(labels, return_inverse=True)
        names = [str(label) if self.hierarchical else str(place) for place, label in enumerate(classes)]
        tree = ClassTree.from_labels(names)
        columns = np.array([tree.classes().index(name) for name in names])
        dimensions = tuple(Dimension(f"x{place}") for place in range(contents.width))
        plan = ImportPlan(DataSource(""), measured=dimensions)
        layout = Dataset(name="X", kind="table", samples=(), plan=plan)
        given = {key: value for key, value in self.get_params().items() if value is not None}
        seed, extra = given.pop("random_state", 0), given.pop("settings", {})
        del given["hierarchical"]
        settings = checked({**extra, **given, **self._fixed}, PARAMETERS)
        learner = METHODS[self._method].learner(layout, settings)
        training = Training(Batch.of(contents, remember=False), columns[targets], seed, numbers)
        self._model = Model.fit(learner, tree, training, Progress())
        self._columns, self.classes_, self.n_features_in_ = columns, classes, contents.width
        return self

    def predict(self, X: Bags) -> np.ndarray:
        labels = self._prediction(X).labels
        return self.classes_[np.argsort(self._columns)[labels]]

    def predict_proba(self, X: Bags) -> np.ndarray:
        """Scores that add up to 1, in the order of `classes_`."""
        return self._prediction(X).scores[:, self._columns]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _prediction(self, X: Bags) -> Prediction:
        check_is_fitted(self, "classes_")
        return self._model.predict(Batch.of(_Contents(X, self.n_features_in_), remember=False), Progress())


@dataclass(kw_only=True, repr=False, eq=False)
class AutoClassifier(_BagClassifier):
    """The method `auto`: an SVM on several views of the bags, whose weights it learns."""

    _method = "auto"

    random_state: int | None = 0


@dataclass(kw_only=True, repr=False, eq=False)
class NearestClass(_BagClassifier):
    """The class whose pooled histograms are nearest (Yücel et al., 2019)."""

    _fixed: ClassVar = {"classifier": "nearest-class"}

    measure: str = "js"
    bins: int | None = None
    smoothing: float = 0.5
    direction: str = "sample-class"


@dataclass(kw_only=True, repr=False, eq=False)
class SequentialBayes(_BagClassifier):
    """The class that leads at most rows, as a posterior is updated row by row (Yücel et al., 2019)."""

    _fixed: ClassVar = {"classifier": "bayes", "scoring": "trajectory"}

    alpha: float = 1.0
    prior: str = "uniform"
    bins: int | None = None
    smoothing: float = 0.5


@dataclass(kw_only=True, repr=False, eq=False)
class DivergenceSVC(_BagClassifier):
    """An SVM with K = exp(-gamma D / median D) (Vasconcelos et al., 2004). None tunes `C` or `gamma`."""

    _fixed: ClassVar = {"classifier": "svm"}

    density: str = "histogram"
    measure: str | None = None
    C: float | None = None
    gamma: float | None = None
    bins: int | None = None
    components: int | None = None
    random_state: int | None = 0


@dataclass(kw_only=True, repr=False, eq=False)
class NearestNeighbours(_BagClassifier):
    """A vote among the training bags of least divergence."""

    _fixed: ClassVar = {"classifier": "knn"}

    neighbours: int = 3
    density: str = "histogram"
    measure: str | None = None
    random_state: int | None = 0


@dataclass(kw_only=True, repr=False, eq=False)
class MixtureLikelihood(_BagClassifier):
    """The class under whose Gaussian mixture the bag is most likely."""

    _fixed: ClassVar = {"classifier": "likelihood", "density": "mixture"}

    components: int | None = None
    random_state: int | None = 0
