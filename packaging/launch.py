"""Run klgui from a clone, setting up whatever is missing first.

python packaging/launch.py [ARGS]              opens the app; ARGS go to klgui
python packaging/launch.py test [PYTEST ARGS]  runs the tests

This file uses the standard library alone, and reports on standard error, so that klgui's output stays clean.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = "Python 3.11 to 3.14"
DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")

INSTALLERS = {
    "apt-get": [["apt-get", "update"], ["apt-get", "install", "-y", "--no-install-recommends"]],
    "dnf": [["dnf", "install", "-y"]],
    "pacman": [["pacman", "-S", "--needed", "--noconfirm"]],
}
FONT = "a font"
# What Qt's wheels leave to the system, and its package for each of the installers above.
PACKAGES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    FONT: ("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu"),
}


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def succeeds(command: list[str]) -> bool:
    return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def environment(root: Path, with_tools: bool) -> Path:
    """The Python of the project's own environment, installed afresh only if what it asks for has changed."""
    folder = root / ".venv"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = folder / "installed.txt"
    constraints = root / "constraints.txt"
    asked = (root / "pyproject.toml").read_bytes() + constraints.read_bytes()
    state = hashlib.sha256(asked + os.fsencode(root)).hexdigest()
    wanted = state + " with tools" * with_tools
    if python.exists() and stamp.exists() and stamp.read_text().startswith(wanted):
        return python
    say(f"Setting up klgui in {folder}. The first time, this takes a few minutes.")
    # Without a stamp an earlier set-up broke off, perhaps before pip was in place.
    if not (python.exists() and stamp.exists()) and not succeeds([sys.executable, "-m", "venv", str(folder)]):
        sys.exit(
            "Python could not make an environment. On Debian and Ubuntu, first run:\n"
            "  sudo apt-get install -y python3-venv"
        )
    stamp.unlink(missing_ok=True)
    pip = [str(python), "-m", "pip", "install", "--disable-pip-version-check", "-q", "--only-binary=:all:"]

    def installs(extras: str) -> bool:
        if succeeds([*pip, "-c", str(constraints), "-e", f"{root}{extras}"]):
            return True
        say("The tested versions could not be installed on this system. Trying others.")
        return succeeds([*pip, "-e", f"{root}{extras}"])

    if not installs("[dev]" * with_tools):
        sys.exit(f"klgui could not be installed; the cause is above. It needs the internet, and {PYTHONS}.")
    if not installs("[pretrained]"):
        say("Going on without the pretrained network, which is optional.")
    stamp.write_text(wanted)
    return python


def is_present(need: str) -> bool:
    if need == FONT:
        folders = map(Path, ("/usr/share/fonts", "/usr/local/share/fonts"))
        return any(next(folder.rglob("*.[ot]t[fc]"), None) for folder in folders)
    try:
        ctypes.CDLL(need)
    except OSError:
        return False
    return True


def provide_system_libraries() -> None:
    """Install what Qt lacks if that takes no password; otherwise say how. The command line works without."""
    missing = [need for need in PACKAGES if not is_present(need)]
    if not missing:
        return
    installer = next(filter(shutil.which, INSTALLERS), None)
    if installer is None:
        say(f"The window needs these from your system's package manager: {', '.join(missing)}")
        return
    column = list(INSTALLERS).index(installer)
    *before, install = INSTALLERS[installer]
    commands = [*before, install + sorted({PACKAGES[need][column] for need in missing})]
    is_root = os.geteuid() == 0
    sudo = [] if is_root else ["sudo", "-n"]
    if is_root or (shutil.which("sudo") and subprocess.call([*sudo, "true"], stderr=subprocess.DEVNULL) == 0):
        say("Installing the system libraries that the window needs.")
        # One stale source fails the update, and need not stop the install.
        outcomes = [succeeds(sudo + command) for command in commands]
        if outcomes[-1]:
            return
    line = " && ".join(" ".join(sudo[:1] + command) for command in commands)
    say(f"The window needs some system libraries. To install them, run:\n  {line}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  This runs before anything has checked the version.
        sys.exit(f"klgui needs {PYTHONS}, and this is Python {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    python = str(environment(ROOT, testing))
    if sys.platform == "linux" and (testing or any(map(os.environ.get, DISPLAYS))):
        provide_system_libraries()
    if testing:
        return subprocess.call([python, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    command = [python, "-P", "-m", "klgui", *arguments]
    if os.name == "posix":
        os.execv(python, command)  # so that signals reach klgui itself
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
