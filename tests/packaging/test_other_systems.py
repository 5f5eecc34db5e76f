"""What happens on Windows and macOS, or where a package is missing, brought about on any system."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from klgui.__main__ import main
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive, folders
from klgui.features.pretrained import weights
from klgui.storage.atomic import replacing
from tests.storage.examples import opened, write_images

ROOT = Path(__file__).resolve().parents[2]
posix = pytest.mark.skipif(os.name != "posix", reason="It needs signals, or names that Windows forbids.")


def klgui_after(code, tmp_path, *arguments):
    """The whole program, in a process that has first run `code`."""
    program = f"import sys\n{code}\nfrom klgui.__main__ import main\nsys.exit(main())"
    environment = os.environ | {"KLGUI_HOME": str(tmp_path)}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)


@posix
def test_names_that_windows_forbids_are_unpacked_and_keep_their_spelling(tmp_path, monkeypatch):
    picture = next(write_images(tmp_path / "photos").rglob("*.png")).read_bytes()
    files = ["12:30.png", "12_30.png", "129.png", "aux.png", 'why?"<|>*.png']
    names = [f"{folder}/{file}" for folder in ("con", "Acer sp.", "1:2") for file in files]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        for name in names:
            packed.writestr(f"all/{name}", picture)
    here = opened(tmp_path / "a.zip")
    shutil.rmtree(archive.folder())
    monkeypatch.setattr(folders, "sys", SimpleNamespace(platform="win32"))
    for path in archive.unpacked(tmp_path / "a.zip", Progress()).rglob("*"):
        assert not re.search(r'[:<>|"?*]|\.$|^(con|aux)\b', path.name)
    there = opened(tmp_path / "a.zip")
    assert [sample.name for sample in there.samples] == [sample.name for sample in here.samples]
    assert there.classes == here.classes and set(there.classes) == {"con", "Acer sp.", "1:2"}


def test_a_locked_file_stays_whole_and_the_advice_is_to_close_it(tmp_path, monkeypatch):
    def refuse(source, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(target))

    (target := tmp_path / "scores.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(KlguiError, match="close it there"), replacing(target) as file:
        file.write(b"new")
    assert target.read_text() == "old" and list(tmp_path.iterdir()) == [target]


def test_commands_work_without_standard_streams(tmp_path):
    photos, model = write_images(tmp_path / "photos"), tmp_path / "a.klmodel"
    code = "sys.stdin = sys.stdout = sys.stderr = None"
    assert klgui_after(code, tmp_path, "train", photos, "--method", "js", "--output", model).returncode == 0
    assert model.exists()


def test_a_window_that_cannot_start_is_logged(tmp_path):
    done = klgui_after("sys.stdout = sys.stderr = sys.modules['PySide6'] = None", tmp_path)
    assert done.returncode == 2 and "PySide6" in (tmp_path / "klgui.log").read_text()


@posix
@pytest.mark.parametrize(
    ("module", "arguments"), [("threadpoolctl", []), ("numpy", ["methods"]), ("PySide6.QtWidgets", [])]
)
def test_an_interrupt_during_start_up_prints_nothing(tmp_path, module, arguments):
    code = f"""import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
class Finder:
    def find_spec(name, *_):
        if name == {module!r}:
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Finder)"""
    done = klgui_after(code, tmp_path, *arguments)
    assert (done.returncode, done.stderr) == (130, "")


def test_the_token_for_powershell_is_skipped(capsys):
    assert main(["--%", "methods", "--json"]) == 0 and json.loads(capsys.readouterr().out)


def test_without_the_networks_packages_all_else_runs_and_the_error_says_how_to_add_them(tmp_path):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert tuple(text.split(">")[0].replace("-", "_") for text in extras["pretrained"]) == weights.PACKAGES
    code = f"sys.modules.update(dict.fromkeys({weights.PACKAGES}))"
    command = "run", write_images(tmp_path / "photos"), "--method", "auto"
    assert klgui_after(code, tmp_path, *command).returncode == 0
    done = klgui_after(code, tmp_path, *command, "--set", "pretrained=dinov2-small")
    assert done.returncode == 2 and f"-m pip install {' '.join(weights.PACKAGES)}" in done.stderr
