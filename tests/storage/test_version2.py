"""Files of format version 2 open in every release. Never remake them to make this pass."""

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

EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def test_the_stored_names_are_those_of_this_version():
    """A change here needs a new version, a migration and a folder of its own."""
    listed = FOLDER.with_name(f"version{container.VERSION}") / "names.json"
    assert stored_names() == json.loads(listed.read_text())


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_what_it_did(name, monkeypatch):
    if "pretrained" in name:
        try:
            weights.download(Progress())
        except KlguiError as error:
            pytest.skip(f"The weights cannot be had: {error}")
    monkeypatch.chdir(FOLDER)
    expected = EXPECTED["models"][name]
    found = release.printed(f"predict {name} ../version1/kinds/{expected['data']}")
    assert release.differences(found["predictions"], expected["predictions"]) == []


def test_the_project_opens_whole_and_its_runs_can_be_explained(monkeypatch):
    monkeypatch.chdir(FOLDER)
    assert (
        release.differences(release.printed("describe study.klgui"), EXPECTED["projects"]["study.klgui"])
        == []
    )
    for run in reopened(FOLDER / "study.klgui").runs:
        assert repeated(run).predicted.tolist() == run.result.decisions.predicted.tolist()
