"""Draw every picture of the manual again, from simulated data. It needs no display.

Usage: python docs/pictures/make.py [FOLDER]
"""

import io
import os
import sys
import tempfile
from pathlib import Path

import studies
from PIL import Image
from PySide6.QtCore import QBuffer, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from klgui.data.dataset import DataSource
from klgui.data.relabelling import relabelled, with_edits
from klgui.evaluation.experiment import Experiment
from klgui.exploration.explanations.painting import patched
from klgui.ui.app import create_window
from klgui.ui.context.state import Side
from klgui.ui.jobs import GarbageCollector
from klgui.ui.log import diagnose, home_folder, log_path
from klgui.ui.shell.main_window import MainWindow
from klgui.ui.theme import theme

SIZE = (1360, 840)
MOST_BYTES = 200_000


def settle(window: MainWindow) -> None:
    """Until no job has run for a moment: pages start theirs from timers."""
    loop, quiet = QEventLoop(), 0
    while quiet < 8:
        QTimer.singleShot(50, loop.quit)
        loop.exec()
        quiet = 0 if window.jobs.busy() else quiet + 1


def save(widget: QWidget, file: Path) -> None:
    buffer = QBuffer()
    widget.grab().save(buffer, "PNG")
    picture = Image.open(io.BytesIO(buffer.data().data())).convert("RGB")
    picture.save(file, optimize=True)
    if file.stat().st_size > MOST_BYTES:
        picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(file, optimize=True)
    print(f"{file.name}: {file.stat().st_size / 1000:.0f} kB")


def draw(window: MainWindow, folder: Path) -> None:
    """The walk that first-analysis.md describes, and then the pictures of the other pages."""

    def take(name: str, widget: QWidget = window) -> None:
        settle(window)
        if log_path().exists():
            sys.exit(log_path().read_text(encoding="utf-8"))
        if str(home_folder()) in window.status_bar.summary.toolTip() + window.status_bar.summary.text():
            window.status_bar.summary.clear()  # a temporary path
        save(widget, folder / f"{name}.png")

    def open_study(path: Path | str, view: str, **settings: str) -> None:
        window.state.set_dataset(None)
        window.commands.open(DataSource(str(path), settings=dict(settings)))
        settle(window)
        window.page("data").shown.buttons[view].click()

    take("welcome")
    window.commands.open(DataSource("demo:pairs"))
    take("data")

    window.navigator.go("explore")
    window.state.set_sides(Side("colleagues"), Side("couples"))
    take("explore")

    window.navigator.go("classify")
    settle(window)
    classify = window.page("classify")
    take("classify")
    classify.more.toggle.click()
    for method in ("js", "emd-svm"):
        classify.methods.boxes[method].click()
    classify.run_button.click()
    settle(window)
    results = window.page("results")
    results.samples.gallery.select(results.samples.gallery.indices[0])
    take("results")
    results.open_why()
    take("why")

    window.state.set_dataset(None)
    window.commands.open(DataSource("demo:objects"))
    settle(window)
    window.state.set_experiment(Experiment(["kl-vote"], split="holdout:0.7x1"))
    window.commands.run()
    settle(window)
    results.choose_cell(0, 0)
    results.samples.gallery.select(results.samples.gallery.indices[0])
    settle(window)
    results.open_why()
    results.why.tabs.buttons["paint"].click()
    settle(window)
    results.why.paint.ink.buttons["white"].click()
    canvas = results.why.paint.canvas
    canvas.cover(patched(canvas.covered.shape, (40, 22), 0.2))
    take("patch")

    dataset = window.state.dataset
    hidden = {index: "" for index in range(len(dataset.samples)) if index % 5}
    window.state.set_dataset(None)
    window.state.set_dataset(with_edits(dataset, relabelled(dataset, hidden)))
    window.navigator.go("data")
    settle(window)
    window.page("data").shown.buttons["label"].click()
    settle(window)
    window.state.select(window.page("data").view("label").gallery.indices[:1])
    take("label")

    window.state.set_dataset(None)
    window.commands.open(DataSource("demo:parts"))
    settle(window)
    window.state.set_experiment(Experiment(settings={"normal": "good"}))
    window.commands.run()
    settle(window)
    results.form.buttons["curves"].click()
    take("threshold")

    open_study("demo:crowd", "together")
    take("crowd")

    open_study(studies.photos(home_folder()), "gallery")
    take("photos")

    open_study(studies.tracks(home_folder()), "table")
    take("table")
    window.page("data").shown.buttons["overview"].click()
    take("overview")
    window.navigator.go("explore")
    window.state.set_sides(Side("ant"), Side("mite"))
    take("tracks")

    open_study(studies.recordings(home_folder()), "timeline", window="3")
    take("recording")
    window.state.set_experiment(Experiment())
    window.commands.run()
    settle(window)
    results.form.buttons["timeline"].click()
    take("timeline")

    theme.set_mode("dark")
    window.commands.playground()
    take("playground")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        # So that no recent file or preference of yours shows.
        os.environ.update(KLGUI_HOME=home, KLGUI_CACHE=home, QT_QPA_PLATFORM="offscreen")
        app = QApplication([])
        sys.excepthook = lambda kind, error, trace: print(diagnose(error).text, repr(error), file=sys.stderr)
        theme.set_mode("light")
        window = create_window()
        GarbageCollector(window.jobs)
        window.resize(*SIZE)
        window.show()
        try:
            draw(window, folder)
        finally:
            window.jobs.close()
            window.project.stop_autosave()
            app.shutdown()


if __name__ == "__main__":
    main()
