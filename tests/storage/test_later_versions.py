"""Files of format version 2 and later open in every release. Never remake them to make this pass."""

import json

import pytest

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.features.pretrained import weights
from klgui.storage import container
from tests import release
from tests.storage.make_version2 import FOLDER, stored_names
from tests.storage.test_lasting import repeated
from tests.storage.test_projects import reopened

FOLDERS = {version: FOLDER.with_name(f"version{version}") for version in range(2, container.VERSION + 1)}
EXPECTED = {
    version: json.loads((folder / "expected.json").read_text())
    for version, folder in FOLDERS.items()
    if version < container.VERSION or (folder / "expected.json").exists()  # else it is not released yet
}


def test_the_stored_names_are_those_of_this_version():
    """A change here needs a new version, a migration and a folder of its own."""
    listed = FOLDERS[container.VERSION] / "names.json"
    assert stored_names() == json.loads(listed.read_text())


@pytest.mark.parametrize(("version", "name"), [(n, name) for n in EXPECTED for name in EXPECTED[n]["models"]])
def test_a_model_predicts_what_it_did(version, name, monkeypatch):
    if "pretrained" in name:
        try:
            weights.download(Progress())
        except KlguiError as error:
            pytest.skip(f"The weights cannot be had: {error}")
    monkeypatch.chdir(FOLDERS[version])
    expected = EXPECTED[version]["models"][name]
    found = release.printed(f"predict {name} ../version1/kinds/{expected['data']}")
    assert release.differences(found["predictions"], expected["predictions"]) == []


@pytest.mark.parametrize("version", EXPECTED)
def test_the_project_opens_whole_and_its_runs_can_be_explained(version, monkeypatch):
    monkeypatch.chdir(FOLDERS[version])
    then = release.with_true_units(EXPECTED[version]["projects"]["study.klgui"])
    assert release.differences(release.printed("describe study.klgui"), then) == []
    for run in reopened(FOLDERS[version] / "study.klgui").runs:
        assert repeated(run).predicted.tolist() == run.result.decisions.predicted.tolist()
