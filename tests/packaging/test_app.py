"""The parts of the stand-alone app that need no build. build.py tries the built app itself."""

import configparser
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pillow_heif
import PySide6
import pytest

from klgui.storage.container import SUFFIXES

ROOT = Path(__file__).resolve().parents[2]
linux = pytest.mark.skipif(sys.platform != "linux", reason="The desktop entry is for Linux.")


def test_notices_hold_the_terms_of_what_is_bundled_and_of_nothing_else(tmp_path, capsys):
    spec = importlib.util.spec_from_file_location("notices", ROOT / "packaging" / "notices.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    files = [Path(package.__file__) for package in (np, pillow_heif, PySide6)]
    text = module.notices([*files, tmp_path / "libstray.so.1"])
    _, *parts = re.split(r"^={78}\n(.+)\n={78}$", text, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert "NumPy Developers" in sections[f"numpy {np.__version__}"]
    assert "libheif" in next(terms for title, terms in sections.items() if "heif" in title)
    assert "LGPL" in sections[f"PySide6_Essentials {PySide6.__version__}"]
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in sections["LGPL-3"]
    assert not any(title.startswith(("pytest", "scipy")) for title in sections)
    assert "libstray.so.1" in text and "libstray.so.1" in capsys.readouterr().err


def test_a_build_does_not_replace_a_folder_of_the_users(tmp_path):
    (tmp_path / "klgui").mkdir()
    done = subprocess.run([sys.executable, ROOT / "packaging/build.py", tmp_path], capture_output=True)
    assert done.returncode == 1 and b"not an earlier build" in done.stderr


@pytest.fixture
def install(tmp_path):
    """install(folder, *arguments) runs the script of an app in that folder, with tmp_path as the home."""

    def install(folder, *arguments):
        app = shutil.copytree(ROOT / "packaging/linux", tmp_path / folder, dirs_exist_ok=True)
        shutil.copy(ROOT / "resources/icons/klgui.svg", app)
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return subprocess.run([app / "install.sh", *arguments], env=environment, capture_output=True)

    return install


@linux
def test_installing_moving_and_removing(install, tmp_path):
    local = tmp_path / ".local"
    for folder in ("first place", "Zoë's R&D"):
        assert install(folder).returncode == 0
        program, entry = tmp_path / folder / "klgui", configparser.RawConfigParser()
        entry.read(local / "share/applications/klgui.desktop", encoding="utf-8")
        assert shlex.split(entry["Desktop Entry"]["Exec"]) == [str(program), "%f"]
        assert (local / "bin/klgui").readlink() == program
    if shutil.which("update-mime-database"):
        known = (local / "share/mime/globs").read_text()
        for kind, suffix in zip(
            entry["Desktop Entry"]["MimeType"].split(";"), SUFFIXES.values(), strict=False
        ):
            assert f"{kind}:*{suffix}\n" in known
    assert install(folder, "--remove").returncode == 0
    assert not list(local.rglob("*klgui*"))


@linux
def test_another_klgui_command_is_left_alone(install, tmp_path):
    command = tmp_path / ".local/bin/klgui"
    command.parent.mkdir(parents=True)
    command.symlink_to(sys.executable)
    assert b"left as it is" in install("app").stdout
    install("app", "--remove")
    assert command.readlink() == Path(sys.executable)


@linux
def test_a_path_that_a_menu_entry_would_misread_is_refused(install, tmp_path):
    assert install("100% mine").returncode == 2
    assert not (tmp_path / ".local").exists()


@linux
@pytest.mark.skipif(not shutil.which("cc"), reason="It needs a C compiler.")
def test_qt_sorts_names_and_changes_case_with_the_trimmed_unicode_data(tmp_path):
    spec = importlib.util.spec_from_file_location("icu", ROOT / "packaging" / "icu.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    (whole,) = Path(PySide6.__file__).parent.glob("Qt/lib/libicudata.so.*")
    module.write_library(whole, small := tmp_path / whole.name, "cc")
    assert small.stat().st_size < whole.stat().st_size / 5
    script = f"""
from PySide6.QtCore import QCollator, QLocale
assert {str(whole.resolve())!r} not in open("/proc/self/maps").read()
order = QCollator(QLocale("de_DE"))
order.setNumericMode(True)
assert order.compare("Äpfel 2", "Äpfel 10") < 0 and order.compare("Äpfel", "Birne") < 0
assert QLocale("tr_TR").toUpper("i") == "İ"
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"LD_PRELOAD": str(small)}, check=True)
