"""Format 1 for every kind of data and every feature. Never remake these files to make this pass."""

import dataclasses
import json

import pytest

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.features.extractor import FEATURES
from klgui.storage.project.file import read_project
from klgui.storage.project.restoring import restore
from tests.release import FOLDER, differences

EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def departures(name, capsys):
    """How a model's predictions differ from the stored ones. Refusing the model counts too."""
    expected = EXPECTED["models"][name]
    if main(["predict", str(FOLDER / name), str(FOLDER / expected["data"]), "--json"]):
        return [capsys.readouterr().err]
    return differences(json.loads(capsys.readouterr().out)["predictions"], expected["predictions"])


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_what_it_did(name, capsys):
    assert departures(name, capsys) == []


@pytest.mark.parametrize(
    ("feature", "factor", "names"),
    [
        ("observables", 1000, ["pairs-auto", "pairs-emd", "pairs-gauss", "pairs-paper"]),
        ("observables", 1.05, ["tracks-observables", "pairs-gauss", "table-mixture"]),
        ("dct", -7, ["grey-dct", "colour-dct"]),
        ("dynamics", 1.2, ["tracks-dynamics", "tracks-auto"]),
        *((name, 1.2, [f"grey-{name}", f"colour-{name}"]) for name in ("contrast", "coarse", "layout")),
    ],
)
def test_a_changed_feature_is_noticed(feature, factor, names, capsys, monkeypatch):
    declared = FEATURES[feature]
    changed = dataclasses.replace(declared, bag=lambda *given: factor * declared.bag(*given), bags=None)
    monkeypatch.setitem(FEATURES, feature, changed)
    for name in names:
        found = departures(f"{name}.klmodel", capsys)
        assert any(".far " not in departure for departure in found), name


@pytest.mark.parametrize("name", EXPECTED["projects"])
def test_a_project_opens_with_its_data_runs_and_pages(name):
    restored = restore(read_project(FOLDER / name), FOLDER / name, Progress())
    expected = EXPECTED["projects"][name]
    assert (restored.missing, restored.changes) == ({}, {})
    assert restored.dataset.classes == expected["classes"]
    labelled = [[s.name, s.label, s.group] for s in restored.dataset.samples if s.label]
    assert labelled == expected["samples"]
    for run, then in zip(restored.runs, expected["runs"], strict=True):
        assert run.result.description.method == then["method"]
        assert run.result.confusion.counts.tolist() == then["confusion"]
        assert not run.data_changed
    assert differences(restored.view, expected["view"], 0) == []
