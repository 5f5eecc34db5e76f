"""How soon the window appears, side by side with an empty PySide6 and pyqtgraph window.

Usage: python benchmarks/startup.py [--app dist/klgui/klgui] [--rounds 5]

Each is timed from outside, from the start of its process until the display shows its window. It needs
X11 and xdotool; xvfb-run will do. It exits with 1 if the target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

from PySide6.QtGui import QGuiApplication

TARGET = 1.5
PATIENCE_SECONDS = 60
EMPTY = """
from PySide6.QtWidgets import QApplication
import pyqtgraph

app = QApplication([])
window = pyqtgraph.PlotWidget()
window.setWindowTitle("empty")
window.resize(1360, 840)
window.show()
app.exec()
"""


def seconds_until_shown(command: list[str], home: str) -> float:
    environment = os.environ | {"KLGUI_HOME": home, "QT_QPA_PLATFORM": "xcb"}
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment) as process:
        # xdotool's own --sync looks only twice a second.
        search = ["xdotool", "search", "--onlyvisible", "--pid", str(process.pid)]
        try:
            while subprocess.run(search, capture_output=True).returncode:
                if process.poll() is not None or time.perf_counter() - start > PATIENCE_SECONDS:
                    sys.exit(f"{command[0]} showed no window.")
                time.sleep(0.005)
            return time.perf_counter() - start
        finally:
            process.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--app", help="the program of a stand-alone build, to time as well")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    commands = {"empty window": [sys.executable, "-c", EMPTY], "klgui": [sys.executable, "-m", "klgui"]}
    if options.app:
        commands["stand-alone app"] = [options.app]
    # Xvfb restarts whenever its last client leaves, which would be after every look for the window.
    _client = QGuiApplication(["startup", "-platform", "xcb"])
    with tempfile.TemporaryDirectory() as home:
        # They take turns. The first round only fills the disk cache.
        rounds = [
            [seconds_until_shown(command, home) for command in commands.values()]
            for _ in range(options.rounds + 1)
        ][1:]
    times = dict(zip(commands, zip(*rounds, strict=True), strict=True))
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, each in times.items():
        ratio = medians[name] / medians["empty window"]
        print(f"{name}: {medians[name]:.2f} s ({min(each):.2f} to {max(each):.2f}), {ratio:.2f}x")
    missed = max(medians.values()) > TARGET * medians["empty window"]
    print(f"Target at most {TARGET:g}x{': MISSED' * missed}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
