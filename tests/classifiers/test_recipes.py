import msgspec
import numpy as np
import pytest

from klgui.classifiers.catalogue import learner_from
from klgui.classifiers.model import Model
from klgui.classifiers.pairwise import NEIGHBOURS
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core import cache, memory
from klgui.core.progress import Progress
from klgui.densities.catalogue import DENSITIES
from klgui.densities.encoder import Training
from klgui.densities.histogram import Histograms
from klgui.evaluation.methods import methods_for, resolve
from klgui.features.batch import Batch
from klgui.measures.comparison import Comparison
from tests.synthetic import blobs, evaluated, stripes

ENCODERS = {
    "Histograms": "histogram",
    "Gaussians": "gaussian",
    "Products": "families",
    "Mixtures": "mixture",
    "FisherVectors": "fisher",
    "TopVectors": "top",
    "WholeImages": "holistic",
    "SeriesRanks": "series",
    "TypicalWindows": "typical-windows",
    "Embeddings": "pretrained",
    "Ranks": "ranks",
    "LocalWindows": "local-windows",
}


def density_of(encoder):
    return "joint-" * getattr(encoder, "joint", False) + ENCODERS[type(encoder).__name__]


def fitted(method, dataset):
    training = Training.of(dataset, Batch.of_dataset(dataset), 0)
    return Model.fit(learner_from(method), dataset.tree, training, Progress())


@pytest.mark.parametrize("name", [method.name for method in methods_for("table")])
def test_a_resolved_method_is_plain_values_and_names_its_density(name):
    method = resolve(name, blobs(3), {})
    assert msgspec.json.decode(msgspec.json.encode(method), type=ResolvedMethod) == method
    encoders = fitted(method, blobs(3)).transformer.encoders
    assert list(map(density_of, encoders)) == [view.density_name for view in method.views]


def test_a_resolved_method_outlives_a_change_of_auto_and_of_defaults(monkeypatch):
    dataset = blobs(4)
    auto, knn = resolve("auto", dataset, {}), resolve("knn", dataset, {})
    monkeypatch.setattr("klgui.evaluation.auto.MOST_SEPARATE", 1)

    monkeypatch.setitem(vars(NEIGHBOURS), "default", 5)
    assert fitted(auto, dataset).transformer.titles[:2] == ("d0", "d1")
    assert fitted(resolve("auto", dataset, {}), dataset).transformer.titles[0] == "Each dimension by itself"
    assert fitted(knn, dataset).stages[0].head.count == 3
    assert fitted(resolve("knn", dataset, {}), dataset).stages[0].head.count == 5


@pytest.mark.parametrize(("owner", "work"), [(Histograms, "encode"), (Comparison, "between")])
def test_another_release_finds_nothing_in_the_cache(owner, work, tmp_path, monkeypatch):
    dataset = stripes(tmp_path)
    first = evaluated(dataset, "js-svm")
    monkeypatch.setattr(owner, work, None)
    memory.forget()
    np.testing.assert_array_equal(evaluated(dataset, "js-svm").confusion.counts, first.confusion.counts)
    memory.forget()
    monkeypatch.setattr(cache, "__version__", "99")
    with pytest.raises(TypeError, match="not callable"):
        evaluated(dataset, "js-svm")


def test_a_density_that_declares_no_cost_runs(monkeypatch):
    own = DENSITIES["histogram"]
    plain = type(own)("histogram", own.title, own.sentence, own.family, own.fit, own.parameters)
    monkeypatch.setitem(DENSITIES, "histogram", plain)
    assert evaluated(blobs(), "js-svm").accuracy > 0.9


@pytest.mark.parametrize("name", ["emd-svm", "kl", "auto"])
def test_divergences_among_the_training_samples(name):
    dataset = blobs(4)
    training = Training.of(dataset, Batch.of_dataset(dataset), 0)
    found = learner_from(resolve(name, dataset, {})).divergences(training, Progress())
    same = dataset.targets[:, None] == dataset.targets
    assert not found.diagonal().any() and found[same].max() < np.median(found[~same])
    assert np.allclose(found, found.T) == (name != "kl")
