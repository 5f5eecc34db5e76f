import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils import estimator_checks

from klgui import estimators
from tests.synthetic import blobs

ALL = [getattr(estimators, name) for name in estimators.__all__]
X = [sample.content.values for sample in blobs(6).samples]
Y = np.array([sample.label for sample in blobs(6).samples])


class Lazy:
    def __len__(self):
        return len(X)

    def __getitem__(self, index):
        return X[index]


@pytest.mark.parametrize("kind", ALL)
def test_follows_scikit_learns_contract(kind):
    for check in (
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
    ):
        getattr(estimator_checks, f"check_{check}")(kind.__name__, kind())
    with pytest.raises(NotFittedError):
        kind().predict(X)
    numbers = 20 - 2 * np.unique(Y, return_inverse=True)[1]
    model = kind().fit(Lazy(), numbers)
    scores = model.predict_proba(X)
    np.testing.assert_allclose(scores.sum(1), 1)
    np.testing.assert_array_equal(model.classes_[scores.argmax(1)], model.predict(X))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), numbers)
    assert cross_val_score(clone(model).set_params(hierarchical=True), Lazy(), Y, cv=2).mean() > 0.9
    with pytest.raises(ValueError, match="3 dimensions"):
        model.predict([np.zeros((4, 3))])


def test_grid_search_and_bad_parameters():
    search = GridSearchCV(
        estimators.DivergenceSVC(), {"density": ["histogram", "mixture"], "C": [1, 10]}, cv=2
    )
    assert search.fit(X, Y).best_score_ == 1
    with pytest.raises(ValueError, match="no setting called 'binz'"):
        estimators.NearestClass(settings={"binz": 3}).fit(X, Y)


def test_the_documented_example():
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["scores"].mean() > 0.9
