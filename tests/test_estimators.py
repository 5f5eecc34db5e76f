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
from klgui.classifiers.model import Model
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.evaluation.methods import METHODS
from klgui.features.batch import Batch
from tests.synthetic import blobs, table

ALL = [getattr(estimators, name) for name in estimators.__all__]
X = [sample.content.values for sample in blobs(6).samples]
Y = np.array([sample.label for sample in blobs(6).samples])


class Lazy:
    def __len__(self):
        return len(X)

    def __getitem__(self, index):
        return X[index]


_BAGS = "A row of a plain matrix is a bag of one dimension here, and bags may have any length."
DEPARTURES = {
    "check_n_features_in": _BAGS,
    "check_n_features_in_after_fitting": _BAGS,
    "check_fit2d_predict1d": _BAGS,
    "check_classifiers_train": _BAGS,
    "check_estimators_empty_data_messages": "The refusal speaks of bags.",
    "check_classifier_data_not_an_array": "X needs a length, so that it can stay lazy.",
    "check_supervised_y_2d": "A column of labels is taken without a warning.",
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ALL)
def test_follows_scikit_learns_contract(kind):
    results = estimator_checks.check_estimator(kind(), expected_failed_checks=DEPARTURES, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 35


@pytest.mark.parametrize("kind", ALL)
def test_fits_lazy_bags_and_any_labels(kind):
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
    choices = {"settings": [{"dimensions": "x0"}, {"dimensions": "x0,x1"}]}
    assert GridSearchCV(estimators.AutoClassifier(), choices, cv=2).fit(X, Y).best_index_ == 1
    with pytest.raises(ValueError, match="groups has 2"):
        estimators.AutoClassifier().fit(X, Y, [1, 2])
    with pytest.raises(ValueError, match="no setting called 'binz'"):
        estimators.NearestClass(settings={"binz": 3}).fit(X, Y)


@pytest.mark.parametrize("grouped", [False, True])
def test_auto_is_the_method_auto(grouped):
    groups = [f"p{place % 4}" for place in range(len(X))] if grouped else None
    dataset = table([bag * 0.1 + np.sin(bag * 9) for bag in X], Y.tolist(), groups)
    bags, batch = [s.content.values for s in dataset.samples], Batch.of_dataset(dataset)
    model = Model.fit(
        METHODS["auto"].learner(dataset, {}), dataset.tree, Training.of(dataset, batch, 0), Progress()
    )
    found = estimators.AutoClassifier(hierarchical=True).fit(bags, Y, groups).predict_proba(bags)
    np.testing.assert_allclose(found, model.predict(batch, Progress()).scores, atol=1e-6)


def test_the_documented_example():
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert min(names[name].mean() for name in ("scores", "plain", "by_subject")) > 0.9
