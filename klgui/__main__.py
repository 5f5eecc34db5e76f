"""The `klgui` command: a command of the command line, or else the window."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from klgui.core.starting import INTERRUPTED, starting

if TYPE_CHECKING:
    from klgui.data.dataset import DataSource

_USUAL_COLLECTING = gc.get_threshold()

NO_DISPLAY = """klgui found no display, so it cannot open its window.
The command line does the same work without one, for example:
  klgui run demo:pairs --method emd-svm
  klgui --help"""
QT_NEEDS = """On Debian and Ubuntu, this installs what Qt needs:
  sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 \\
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
"""


def main(arguments: Sequence[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # as in a Windows program that has no console
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8", errors="replace"))  # noqa: PTH123, SIM115
    whole_process = arguments is None
    words = list(sys.argv[1:] if arguments is None else arguments)
    words = words[words[:1] == ["--%"] :]  # it is meant for PowerShell, and cmd.exe passes it on
    try:
        if whole_process:
            _set_up_process()
        # With nothing to parse, the window need not wait for the command line's imports.
        if not words:
            return open_window(None)
        # Looking for cycles after every 700 new objects took a fifth of the time with many samples.
        gc.set_threshold(2_000_000)
        with starting():
            from klgui.cli.main import run_command
        return run_command(words, open_window)
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        if not whole_process:
            gc.set_threshold(*_USUAL_COLLECTING)


def _set_up_process() -> None:
    with starting():
        from klgui.core import helpers
    helpers.allow()
    # klgui's own threads use the cores. Those of a BLAS would only spin beside them as it loads.
    for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    # A thread waits this long for a busy one. The usual 5 ms makes the window lag during a run.
    sys.setswitchinterval(0.0005)
    atexit.register(gc.freeze)  # or Python's exit looks through every object for cycles, twice


def open_window(source: DataSource | None) -> int:
    gc.set_threshold(*_USUAL_COLLECTING)
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, displays)):
        print(NO_DISPLAY, file=sys.stderr)
        return 2
    with starting():
        from klgui.ui.log import cannot_start
    try:
        with starting():
            from klgui.ui.app import launch
        return launch(source)
    except Exception as error:
        lacking = isinstance(error, ImportError) and sys.platform == "linux"
        return cannot_start(error, QT_NEEDS if lacking else "")


if __name__ == "__main__":
    sys.exit(main())
