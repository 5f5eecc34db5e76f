from dataclasses import replace

import msgspec
import numpy as np
import pytest

from klgui.classifiers.catalogue import changed_parts, learner_from
from klgui.classifiers.model import Model
from klgui.classifiers.neighbours import NEIGHBOURS
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.progress import Progress
from klgui.densities.catalogue import DENSITIES
from klgui.densities.encoder import Training
from klgui.densities.histogram import Histograms
from klgui.evaluation.methods import methods_for, resolve
from klgui.features.batch import Batch
from klgui.features.extractor import FEATURES
from klgui.measures.catalogue import MEASURES
from klgui.measures.comparison import Comparison
from klgui.storage.model_file import load_model
from tests.release import FOLDER
from tests.synthetic import blobs, evaluated, stripes


def fitted(method, dataset):
    training = Training.of(dataset, Batch.of_dataset(dataset), 0)
    return Model.fit(learner_from(method), dataset.tree, training, Progress())


@pytest.fixture
def revise(monkeypatch):
    def revise(kind, name):
        if kind == "measure":
            place = next(n for n, m in enumerate(MEASURES) if (m.family, m.name) == ("histogram", name))
            monkeypatch.setitem(vars(MEASURES[place]), "revision", 2)
        else:
            table = FEATURES if kind == "feature" else DENSITIES
            monkeypatch.setitem(table, name, replace(table[name], revision=2))

    return revise


@pytest.mark.parametrize("name", [method.name for method in methods_for("table")])
def test_a_resolved_method_is_plain_values_and_names_its_density(name):
    method = resolve(name, blobs(3), {})
    assert msgspec.json.decode(msgspec.json.encode(method), type=ResolvedMethod) == method
    encoders = fitted(method, blobs(3)).transformer.encoders
    assert [encoder.density_name for encoder in encoders] == [view.density_name for view in method.views]


def test_a_resolved_method_outlives_a_change_of_auto_and_of_defaults(monkeypatch):
    dataset = blobs(4)
    auto, knn = resolve("auto", dataset, {}), resolve("knn", dataset, {})
    monkeypatch.setattr("klgui.evaluation.auto.MOST_SEPARATE", 1)

    monkeypatch.setitem(vars(NEIGHBOURS), "default", 5)
    assert fitted(auto, dataset).transformer.titles[:2] == ("d0", "d1")
    assert fitted(resolve("auto", dataset, {}), dataset).transformer.titles[0] == "Each dimension by itself"
    assert fitted(knn, dataset).stages[0].head.count == 3
    assert fitted(resolve("knn", dataset, {}), dataset).stages[0].head.count == 5


@pytest.mark.parametrize("part", [("feature", "observables"), ("density", "histogram"), ("measure", "emd")])
def test_a_revision_outdates_stored_methods_and_models(part, revise):
    dataset = blobs(3)
    method = resolve("auto", dataset, {})
    old = [method, fitted(method, dataset), load_model(FOLDER / "pairs-emd.klmodel")]
    assert [changed_parts(record) for record in old] == [[]] * 3
    revise(*part)
    assert [changed_parts(record) for record in old] == [[f"the {part[0]} {part[1]}"]] * 3
    method = resolve("auto", dataset, {})
    assert changed_parts(method) == changed_parts(fitted(method, dataset)) == []


@pytest.mark.parametrize(
    ("part", "owner", "work"),
    [
        (("feature", "pixels"), Histograms, "encode"),
        (("density", "histogram"), Histograms, "encode"),
        (("measure", "js"), Comparison, "between"),
    ],
)
def test_a_revision_is_part_of_the_cache_keys(part, owner, work, revise, tmp_path, monkeypatch):
    dataset = stripes(tmp_path)
    first = evaluated(dataset, "js-svm")
    monkeypatch.setattr(owner, work, None)
    np.testing.assert_array_equal(evaluated(dataset, "js-svm").confusion.counts, first.confusion.counts)
    revise(*part)
    with pytest.raises(TypeError, match="not callable"):
        evaluated(dataset, "js-svm")


def test_a_density_that_declares_no_cost_runs(monkeypatch):
    own = DENSITIES["histogram"]
    plain = type(own)("histogram", own.title, own.sentence, own.family, own.fit_encoder, own.parameters)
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
