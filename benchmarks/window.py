"""How quickly the window answers, side by side with a bare pyqtgraph redraw of the same curves.

Usage: python benchmarks/window.py slider
       python benchmarks/window.py overview
       python benchmarks/window.py load FOLDER
       python benchmarks/window.py run FOLDER [--method kl-svm] [--seconds N]
       python benchmarks/window.py scroll FOLDER
       python benchmarks/window.py rounds [--rounds 50]

FOLDER holds labelled images, such as COIL-100. It needs a display; xvfb-run will do. It starts with an
empty cache unless given --cache, and exits with 1 if a target is missed.
"""

import argparse
import gc
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle

import numpy as np
import psutil
import pyqtgraph as pg
from msgspec import structs
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication, QGridLayout, QWidget

from klgui.core import helpers
from klgui.data.dataset import Dataset, DataSource, Motion, Sample
from klgui.data.labelling import Labelling
from klgui.data.plan import ImportPlan
from klgui.ui.app import create_window
from klgui.ui.jobs import GarbageCollector
from klgui.ui.shell.main_window import MainWindow

BINS = range(30, 60)
FLAT_MEGABYTES = 10


def wait(done: Callable[[], bool]) -> None:
    """In a real event loop, which also deletes what was put off until later."""
    loop, timer = QEventLoop(), QTimer(interval=10)
    timer.timeout.connect(lambda: loop.quit() if done() else None)
    timer.start()
    loop.exec()
    timer.stop()


def pause(seconds: float) -> None:
    end = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() > end)


def settle(window: MainWindow) -> None:
    while True:
        wait(lambda: not window.jobs.busy())
        pause(0.03)
        if not window.jobs.busy():
            return


def explore(window: MainWindow, location: str) -> None:
    window.commands.open(DataSource(location))
    settle(window)
    window.navigator.go("explore")
    settle(window)


def megabytes() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 2**20


def report(what: str, figure: float, most: float, unit: str = "x") -> bool:
    print(f"{what}: {figure:.2f}{unit} (target at most {most:g}{unit}){'' if figure <= most else '  MISSED'}")
    return figure <= most


class Repaint(QObject):
    """Times a change until the event loop has finished painting `widget` and all painted with it."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__()
        self._widget, self._painted = widget, False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self._painted |= event.type() == QEvent.Type.Paint
        return False

    def seconds(self, change: Callable[[], object]) -> float:
        pause(0.005)
        self._widget.installEventFilter(self)
        self._painted, start = False, time.perf_counter()
        change()
        while not self._painted:
            QApplication.processEvents()
        seconds = time.perf_counter() - start
        self._widget.removeEventFilter(self)
        return seconds


class Slider:
    """Drags the Bins slider, and redraws its histograms in plain plots of the same sizes."""

    def __init__(self, window: MainWindow) -> None:
        page = window.page("explore")
        self._slider, self._bins = page.controls.bins.slider, cycle(BINS)
        self._cards = [card for card in page.distributions.cards if card.isVisible()]
        self._bare, self._curves = QWidget(), []
        grid = QGridLayout(self._bare)
        for place, card in enumerate(self._cards):
            plot = pg.PlotWidget(background="w")
            plot.setFixedSize(card.plot.frames[0].room.size().toSize())
            plot.hideAxis("left")
            plot.setRange(xRange=card.contrast.edges[[0, -1]], yRange=(0, 1))
            styles = [{"pen": pg.mkPen(c, width=2), "brush": c + "38"} for c in ("#0072b2", "#e69f00")]
            self._curves.append([pg.PlotCurveItem(fillLevel=0, **style) for style in styles])
            for curve in self._curves[-1]:
                plot.addItem(curve)
            grid.addWidget(plot, *divmod(place, 2))
        self._bare.move(window.frameGeometry().topRight())
        self._bare.show()
        self._ours, self._theirs = Repaint(self._cards[-1].plot.viewport()), Repaint(plot.viewport())
        pause(0.2)

    def medians(self, moves: int = 60) -> tuple[float, float]:
        """Seconds for klgui and for pyqtgraph alone, taking turns."""
        self._slider.setSliderDown(True)
        times = [(self._ours.seconds(self._move), self._theirs.seconds(self._redraw)) for _ in range(moves)]
        self._slider.setSliderDown(False)
        (ours, theirs), slow = np.median(times, axis=0), np.quantile(times, 0.9, axis=0)[0]
        print(
            f"  {len(self._cards)} plots: klgui {1000 * ours:.1f} ms (nine moves in ten under "
            f"{1000 * slow:.1f}), pyqtgraph alone {1000 * theirs:.1f} ms"
        )
        return ours, theirs

    def _move(self) -> None:
        value = next(self._bins)
        self._slider.setValue(value if value != self._slider.value() else next(self._bins))

    def _redraw(self) -> None:
        for card, curves in zip(self._cards, self._curves, strict=True):
            shares = card.contrast.shares
            for curve, heights in zip(curves, shares / shares.max(), strict=True):
                curve.setData(card.contrast.edges, heights, stepMode="center")


def slider(window: MainWindow, arguments: argparse.Namespace) -> list[bool]:
    explore(window, "demo:pairs")
    ours, theirs = Slider(window).medians()
    dataset = window.state.dataset
    copies = tuple(structs.replace(s, name=f"{s.name} {copy}") for copy in range(10) for s in dataset.samples)
    window.state.set_dataset(replace(dataset, samples=copies))
    settle(window)
    larger, beside = Slider(window).medians()
    explore(window, "demo:objects")
    window.page("explore").model.set(feature="dct")
    settle(window)
    wide, bare = Slider(window).medians()
    return [
        report("Slider to repaint, over the bare redraw", ours / theirs, 2),
        # Each over its own bare redraw, since the machine may have changed pace in between.
        report("With ten times the data, over the plain data", (larger / beside) / (ours / theirs), 1.3),
        report("With 32 DCT dimensions, over the bare redraw", wide / bare, 2),
    ]


def longest_stall(act: Callable[[], object], done: Callable[[], bool]) -> float:
    beats, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    act()
    wait(done)
    pause(0.1)
    timer.stop()
    return float(np.diff(beats).max())


def simulated_tracks(count: int = 1000, rows: int = 1000) -> Dataset:
    """Walks that keep their heading for a while, in four classes."""
    random, samples = np.random.default_rng(0), []
    for number in range(count):
        heading = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.1 * (1 + number % 4), rows))
        path = random.uniform(0, 100, 2) + 0.1 * np.cumsum(
            np.column_stack([np.cos(heading), np.sin(heading)]), 0
        )
        motion = Motion(0.1, np.arange(rows) * 0.1, path[:, None], np.zeros(rows, int))
        samples.append(Sample(f"t{number}", motion, {"kind": "abcd"[number % 4]}))
    dataset = Dataset(
        name="simulated", kind="tracks", samples=tuple(samples), plan=ImportPlan(DataSource("simulated"))
    )
    return dataset.with_default_labelling(Labelling("kind"))


def overview(window: MainWindow, arguments: argparse.Namespace) -> list[bool]:
    """A million points. The bare plot holds them as one curve for each class."""
    dataset, jobs = simulated_tracks(), window.jobs
    window.state.set_dataset(dataset)
    window.navigator.go("data")
    settle(window)
    page = window.page("data")
    page.show_view("overview")
    settle(window)
    view = page.view("overview")
    canvas, paths = view.canvas, view.canvas.paths
    bare = pg.PlotWidget(background="w")
    bare.setFixedSize(canvas.size())
    bare.setAspectLocked(True)
    for place, colour in enumerate(("#0072b2", "#e69f00", "#009e73", "#cc79a7")):
        own = paths.owner % 4 == place
        bare.addItem(pg.PlotCurveItem(paths.x[own], paths.y[own], connect=paths.joined[own], pen=colour))
    bare.move(window.frameGeometry().topRight())
    bare.show()
    pause(0.5)
    ours, theirs, sides = Repaint(canvas), Repaint(bare.viewport()), cycle((1, -1))
    redraw = np.median(
        [theirs.seconds(lambda: bare.getViewBox().translateBy((next(sides), 0))) for _ in range(15)]
    )
    print(f"  {len(paths.x):,} points: pyqtgraph alone redraws in {1000 * redraw:.0f} ms")
    middle, keys = QPointF(canvas.rect().center()), Qt.KeyboardModifier.NoModifier
    moments, boxes = cycle(range(100, 9000, 100)), cycle(range(100, 130))

    def lasso() -> None:
        edge = next(boxes)
        window.state.select(())  # the same selection again would paint nothing
        canvas.encircled.emit([(edge, edge), (400, edge), (400, 300), (edge, 300)], keys)

    def click() -> None:
        window.state.select(())
        canvas.clicked.emit(middle, keys)

    acts = {
        "Move": lambda: canvas.pan(5 * next(sides), 0),
        "Zoom": lambda: canvas.zoom(1.1 ** next(sides), middle),
        "A frame of Play": lambda: view.player.slider.setValue(next(moments)),
        "Lasso": lasso,
        "Click": click,
    }
    met = []
    for name, act in acts.items():
        seconds = np.median([ours.seconds(act) for _ in range(20)])
        met.append(report(f"{name}, {1000 * seconds:.0f} ms, over the bare redraw", seconds / redraw, 2))
        view.player.slider.setValue(0)
        settle(window)
    start = time.perf_counter()
    stall = longest_stall(canvas.show_all, lambda: time.perf_counter() > start + 0.1 and not jobs.busy())
    print(f"  The lines are sharp again after {time.perf_counter() - start - 0.1:.2f} s")
    return [*met, report(f"Longest stall meanwhile, {1000 * stall:.0f} ms", stall / redraw, 2, " redraws")]


def load(window: MainWindow, arguments: argparse.Namespace) -> list[bool]:
    explore(window, "demo:pairs")
    dragged = Slider(window)  # kept, or collecting its plots would count as a stall
    _, redraw = dragged.medians(30)
    settle(window)  # what the slider's release starts is no part of loading
    jobs, source = window.jobs, DataSource(arguments.folder)
    loading = longest_stall(lambda: window.commands.open(source), lambda: not jobs.busy())
    model = window.page("explore").model
    # Until all is drawn and tested: no job runs for a moment between the measuring and the drawing.
    measuring = longest_stall(
        lambda: window.navigator.go("explore"), lambda: model.classes_alike is not None and not jobs.busy()
    )
    print(f"  Stalls of {1000 * loading:.0f} ms and {1000 * measuring:.0f} ms")
    return [
        report("Longest stall while loading", loading / redraw, 5, " redraws"),
        report("Longest stall while measuring for Explore", measuring / redraw, 2, " redraws"),
    ]


def run(window: MainWindow, arguments: argparse.Namespace) -> list[bool]:
    explore(window, arguments.folder)
    jobs, dragged = window.jobs, Slider(window)
    idle, redraw = dragged.medians(30)
    window.navigator.go("classify")
    settle(window)  # which lists the methods
    page = window.page("classify")
    for name, box in page.methods.boxes.items():
        if box.isChecked() != (name == arguments.method):
            box.click()
    page.plan.kind.setCurrentIndex(page.plan.kind.findData("views"))
    settle(window)
    page.run_button.click()
    window.navigator.go("explore")
    pause(1)
    during, _ = dragged.medians(30)
    if not jobs.busy("run"):
        sys.exit("The run ended before the slider was timed. Give it more images.")
    end = time.perf_counter() + arguments.seconds
    running = longest_stall(lambda: None, lambda: not jobs.busy("run") or time.perf_counter() > end)
    print("  The run was cut short." if jobs.busy("run") else "  The run was watched to its end.")
    return [
        report("Slider during the run, over the idle slider", during / idle, 2),
        report("Longest stall while classifying", running / redraw, 5, " redraws"),
    ]


def scroll(window: MainWindow, arguments: argparse.Namespace) -> list[bool]:
    window.commands.open(DataSource(arguments.folder))
    settle(window)
    gallery = window.page("data").view("gallery").gallery
    bar, sizes = gallery.verticalScrollBar(), []
    for place in range(0, bar.maximum() + bar.pageStep(), bar.pageStep()):
        bar.setValue(place)
        settle(window)
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    filled = sizes[len(sizes) // 4]
    print(
        f"  {len(gallery.indices):,} thumbnails: {sizes[0]:.0f} MB at first, {filled:.0f} MB a quarter down"
    )
    return [report("Growth over the other three quarters", max(sizes) - filled, FLAT_MEGABYTES, " MB")]


def rounds(window: MainWindow, arguments: argparse.Namespace) -> list[bool]:
    def one_round(number: int) -> None:
        explore(window, ("demo:pairs", "demo:digits")[number % 2])
        window.navigator.go("classify")
        settle(window)
        window.page("classify").run_button.click()
        if not window.jobs.busy("run"):
            sys.exit("The run did not start.")
        pause(0.01 * (number % 10))
        window.jobs.cancel("run")
        window.commands.close_data()
        settle(window)

    threads = set(threading.enumerate())
    # The first rounds load libraries and fill the caches.
    for number in range(10):
        one_round(number)
    before = megabytes(), len(QApplication.allWidgets())
    for number in range(arguments.rounds):
        one_round(number)
    grown, widgets = megabytes() - before[0], len(QApplication.allWidgets()) - before[1]
    window.close()
    pause(0.2)
    # Qt's own workers, which closing has waited for, leave dummy entries behind.
    left = [t for t in set(threading.enumerate()) - threads if not t.name.startswith("Dummy")]
    return [
        report(f"Growth over {arguments.rounds} rounds", grown, FLAT_MEGABYTES, " MB"),
        report("Widgets gained", widgets, 0, ""),
        report("Threads left", len(left), 0, ""),
    ]


def main() -> int:
    parts = {part.__name__: part for part in (slider, overview, load, run, scroll, rounds)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="how long to watch the run")
    parser.add_argument("--method", default="kl-svm")
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--cache", help="a cache folder to use in place of an empty one")
    arguments = parser.parse_args()
    if arguments.part in ("load", "run", "scroll") and not arguments.folder:
        parser.error("this part needs a folder of images")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(KLGUI_HOME=scratch, KLGUI_CACHE=arguments.cache or scratch)
        app = QApplication([])
        # As in `klgui.ui.app.launch` and `klgui.__main__`.
        sys.setswitchinterval(0.0005)
        helpers.allow()
        window = create_window()
        GarbageCollector(window.jobs)
        window.resize(1280, 720)
        window.move(0, 0)
        window.show()
        met = parts[arguments.part](window, arguments)
        window.close()
        app.shutdown()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
