"""Build the stand-alone app for this system, and an archive of it to hand on.

python packaging/build.py [FOLDER]    FOLDER is dist/ unless given

It builds in an environment of its own, so that nothing but klgui's dependencies can end up in the app.
"""

import argparse
import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from launch import ROOT, provide_system_libraries, say, succeeds

SOURCES = ("klgui", "resources", "pyproject.toml", "README.md", "LICENSE")
C_COMPILER = shutil.which("cc") or shutil.which("gcc")
# Photos that need the decoders which the build has cut down.
TRIAL_PHOTOS = """
import pathlib, sys, numpy, pillow_heif, tifffile
for shade in range(40, 200, 20):
    (folder := pathlib.Path(sys.argv[1], str(shade > 100))).mkdir(parents=True, exist_ok=True)
    pixels = numpy.random.default_rng(shade).integers(0, shade, (64, 64, 3), "u1")
    pillow_heif.from_bytes("RGB", (64, 64), pixels.tobytes()).save(folder / f"{shade}.heic")
    tifffile.imwrite(folder / f"{shade}.tif", pixels[::-1].astype("u2"), compression="lzw")
"""


def run(*command: object) -> None:
    if not succeeds([str(word) for word in command]):
        sys.exit("The app could not be built; the cause is above.")


def environment(work: Path) -> Path:
    """A Python with PyInstaller and today's klgui."""
    folder, source = work / "environment", work / "source"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.with_name("pip" + python.suffix).exists():
        run(sys.executable, "-m", "venv", folder)
    # From a copy, because setuptools' build/ folder would bring deleted modules back.
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    pip = (python, "-m", "pip", "install", "--disable-pip-version-check", "-q")
    run(*pip, "-c", ROOT / "constraints.txt", f"{source}[pretrained]", "pyinstaller>=6.11")
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the stand-alone app for this system.")
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist")
    folder = parser.parse_args().folder.resolve()
    work = folder / "pyinstaller"  # it refuses a name that starts with the app's
    app = folder / ("klgui.app" if sys.platform == "darwin" else "klgui")
    if (folder / "klgui").exists() and not (folder / "klgui" / "_internal").exists():
        sys.exit(f"{folder / 'klgui'} is not an earlier build, and would be replaced. Choose another folder.")
    if not C_COMPILER:
        sys.exit("The build needs a C compiler, named cc or gcc.")
    work.mkdir(parents=True, exist_ok=True)
    if sys.platform == "linux":
        provide_system_libraries()  # the app takes Qt's X11 libraries from this system
    say("Installing klgui and PyInstaller.")
    python = environment(work)
    say("Building the app. This takes a few minutes.")
    options = ("--noconfirm", "--clean", "--log-level=WARN", "--distpath", folder, "--workpath", work)
    run(
        python,
        "-P",
        "-X",
        "no_debug_ranges",
        "-m",
        "PyInstaller",
        *options,
        ROOT / "packaging" / "klgui.spec",
    )

    program = app / "Contents/MacOS/klgui" if sys.platform == "darwin" else app / "klgui"
    # A build that lacks a module fails only when it is used.
    outputs = ("--figure", work / "trial.pdf", "--report", work / "trial.html")
    run(program, "run", "demo:pairs", "--method", "emd-svm", "--no-cache", *outputs)
    run(python, "-c", TRIAL_PHOTOS, work / "photos")
    read = subprocess.check_output([program, "describe", work / "photos", "--json", "--no-cache"])
    if json.loads(read)["samples"] != 16:
        sys.exit(f"The app cannot read all the photos in {work / 'photos'}.")
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    name = f"klgui-{version}-{platform.system()}-{platform.machine()}".lower()
    kind = "zip" if sys.platform == "win32" else "gztar"
    archive = Path(shutil.make_archive(str(folder / name), kind, folder, app.name))
    size = sum(file.lstat().st_size for file in app.rglob("*"))
    say(f"Built {app} ({size / 1e6:.0f} MB) and {archive} ({archive.stat().st_size / 1e6:.0f} MB).")


if __name__ == "__main__":
    main()
