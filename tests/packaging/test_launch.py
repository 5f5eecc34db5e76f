import importlib.util
import os
import re
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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
        return [command[-1] for command in launch.commands if "pip" in command][:1]

    (tmp_path / ".venv").mkdir()
    (tmp_path / "pyproject.toml").write_text("one")
    (tmp_path / "constraints.txt").write_text("numpy==1")
    assert [installs(False), installs(False)] == [[str(tmp_path)], []]
    assert [installs(True), installs(True), installs(False)] == [[f"{tmp_path}[dev]"], [], []]
    (tmp_path / "pyproject.toml").write_text("two")
    assert installs(False) == [str(tmp_path)]
    (tmp_path / "constraints.txt").write_text("numpy==2")
    assert installs(False) == [str(tmp_path)]
    assert str(tmp_path / "constraints.txt") in launch.commands[-1]


@pytest.mark.parametrize("refused", ["nothing", "constraints.txt", "[pretrained]", "pip"])
def test_the_network_and_the_tested_versions_are_taken_where_they_exist(launch, tmp_path, refused):
    def succeeds(command):
        if accepted := not any(word.endswith(refused) for word in command):
            installed.append(("-c" in command, command[-1].removeprefix(str(tmp_path))))
        return accepted

    installed, launch.succeeds = [], succeeds
    (tmp_path / ".venv").mkdir()
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).touch()
    if refused == "pip":
        with pytest.raises(SystemExit, match=r"Python 3\.11 to 3\.14"):
            launch.environment(tmp_path, False)
        return
    launch.environment(tmp_path, False)
    tested = refused != "constraints.txt"
    assert installed[1:] == [(tested, ""), (tested, "[pretrained]")][: 2 - (refused == "[pretrained]")]


def test_every_dependency_has_its_tested_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)
    tested = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    for text in [*project["dependencies"], *chain(*project["optional-dependencies"].values())]:
        wanted = Requirement(text)
        assert tested[canonicalize_name(wanted.name)] in wanted.specifier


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
