"""Files of format version 1 open in every release. Never remake them to make this pass."""

import json
from pathlib import Path

import numpy as np
import pytest

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.models.prediction import open_new, predict_samples
from klgui.storage.model_file import load_model
from klgui.storage.project.file import read_project
from klgui.storage.project.restoring import restore

FOLDER = Path(__file__).parent / "version1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_what_it_did(name):
    trained, expected = load_model(FOLDER / name), EXPECTED["models"][name]
    new = open_new(trained, DataSource(str(FOLDER / expected["data"])), Progress())
    found = predict_samples(trained, new, Progress())
    assert found.labels.tolist() == expected["labels"]
    np.testing.assert_allclose(found.scores, expected["scores"], atol=2e-3)  # processors round differently


def test_the_project_opens_with_its_data_and_results():
    path = FOLDER / "walks.klgui"
    restored = restore(read_project(path), path, Progress())
    assert (restored.missing, restored.changes, restored.view) == ({}, {}, {"step": "results"})
    assert restored.dataset.classes == ["quick/jog", "quick/sprint", "strolling"]
    assert [run.result.confusion.counts.tolist() for run in restored.runs] == EXPECTED["confusions"]
