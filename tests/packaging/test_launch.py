import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def launch(monkeypatch):
    """The launcher, with the commands that it would run recorded instead."""
    spec = importlib.util.spec_from_file_location("launch", ROOT / "packaging" / "launch.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.commands = []
    monkeypatch.setattr(module, "succeeds", lambda command: module.commands.append(command) or True)
    return module


def test_installs_again_only_when_needed(launch, tmp_path):
    def installs(with_tools):
        launch.commands.clear()
        python = launch.environment(tmp_path, with_tools)
        python.parent.mkdir(exist_ok=True)
        python.touch()
        return [command[-1] for command in launch.commands if "pip" in command]

    (tmp_path / ".venv").mkdir()
    (tmp_path / "pyproject.toml").write_text("one")
    assert [installs(False), installs(False)] == [[str(tmp_path)], []]
    assert [installs(True), installs(True), installs(False)] == [[f"{tmp_path}[dev]"], [], []]
    (tmp_path / "pyproject.toml").write_text("two")
    assert installs(False) == [str(tmp_path)]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux needs system libraries.")
@pytest.mark.parametrize("user", [0, 1000])
def test_libraries_are_installed_or_the_line_is_printed(launch, monkeypatch, capsys, user):
    monkeypatch.setattr(launch, "is_present", lambda need: need != "libEGL.so.1")
    monkeypatch.setattr(launch.shutil, "which", lambda name: name == "apt-get")
    monkeypatch.setattr(os, "geteuid", lambda: user)
    launch.provide_system_libraries()
    install = "apt-get install -y --no-install-recommends libegl1"
    assert [" ".join(command) for command in launch.commands] == ([] if user else ["apt-get update", install])
    assert (f"sudo apt-get update && sudo {install}\n" in capsys.readouterr().err) == bool(user)
