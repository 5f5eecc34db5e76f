import numpy as np
import pytest

from klgui.classifiers.known_classes import held_out_limit
from klgui.core.progress import Progress
from klgui.models.prediction import predict_samples
from klgui.models.training import train
from klgui.storage.model_file import load_model, save_model
from tests.synthetic import blobs, described

KNOWN = {"a/x": (0, 0), "a/y": (0, 2), "b": (2, 0)}


def test_held_out_mistakes_do_not_raise_the_limit():
    values = np.append(np.arange(1.0, 100), np.full(30, 1e3))
    assert held_out_limit(values, values < 1e3) == pytest.approx(95)
    assert held_out_limit(values[:10], np.zeros(10, bool)) == 10


@pytest.mark.parametrize("method", ["auto", "kl", "bayes", "emd-svm", "gauss-svm", "gmm-ml"])
def test_few_known_samples_and_most_of_another_class_are_unknown(method, tmp_path):
    data = blobs(50, KNOWN)
    save_model(
        train(described(data, method, hierarchical=True), data, Progress()), tmp_path / "m", Progress()
    )
    model = load_model(tmp_path / "m")
    found = predict_samples(model, blobs(100, {**KNOWN, "between": (1.3, 1.3)}, seed=1), Progress())
    assert 0.01 <= found.unknown[:300].mean() <= 0.1 and found.unknown[300:].mean() > 0.9
    assert not found.in_training.any() and "unknown_samples" in [one.code for one in found.diagnostics]


def test_predicting_training_samples_says_so():
    data = blobs(6, KNOWN)
    found = predict_samples(train(described(data, "js"), data, Progress()), data, Progress())
    assert found.in_training.all() and not found.unknown.any()
    assert "trained on 18 of these 18" in next(
        d.text for d in found.diagnostics if d.code == "training_samples"
    )
