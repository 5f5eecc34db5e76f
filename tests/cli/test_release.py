"""Programs written against release 1 keep working. Never remake the snapshots to make this pass."""

import json
import shutil

import pytest

from tests.release import (
    COMMANDS,
    FOLDER,
    SNAPSHOTS,
    differences,
    printed,
    with_true_units,
    without_what_changed,
)

EXPECTED = json.loads(SNAPSHOTS.read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(FOLDER, tmp_path_factory.mktemp("release") / "data")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_what_it_did(command, folder, monkeypatch):
    monkeypatch.chdir(folder)
    # A day's number is a field now, since measuring it gave classes away. It is measured where asked for.
    asked = " --set channels=day,area,glow" if " table.csv" in command else ""
    # These were the defaults, as the changelog says.
    asked += " --set weighting=rows --set smoothing=0.5" * command.startswith(("compare", "run"))
    now, then = (without_what_changed(own, command) for own in (printed(command + asked), EXPECTED[command]))
    assert differences(now, with_true_units(then)) == []


def test_only_additions_pass():
    then = {"n": 1, "rate": 0.5, "notes": ["a"], "rows": [1, 2], "classes": {"a": 1, "b": 2}, "seconds": 1.0}
    assert not differences(then | {"new": 0, "rate": 0.5001, "notes": ["b", "a"], "seconds": 9.0}, then)
    assert differences({key: then[key] for key in then if key != "seconds"}, then)
    changes = {"n": True, "rate": 0.51, "notes": ["b"], "rows": [1, 2, 3], "classes": {"b": 2, "a": 1}}
    for key, value in changes.items():
        assert differences(then | {key: value}, then), key
