"""Writes tests/storage/version1/kinds and the JSON snapshots in tests/cli: what release 1 stored and printed.

Run from the root of release 1 (commit 1c82546): python -m tests.storage.make_version1_kinds
It needs that release's modules, and is kept to show how the files were made. All the data is simulated.
"""

import contextlib
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from tests.release import COMMANDS, FOLDER, SNAPSHOTS, printed

CLASSES = ("calm", "lively/jog", "lively/run")
_MIXTURE = "kl-svm --set components=2"
# Name -> data, and the method with its options.
MODELS = {
    "tracks-auto": ("tracks", "auto"),
    "tracks-observables": ("tracks", "emd-svm --hierarchical"),
    "tracks-dynamics": ("tracks", "js-svm --set features=dynamics"),
    "pairs-auto": ("pairs", "auto --hierarchical"),
    "pairs-emd": ("pairs", "emd"),
    "pairs-gauss": ("pairs", "gauss-svm"),
    "pairs-paper": ("pairs", "bayes --set preset=yucel2019"),
    "table-auto": ("table", "auto"),
    "table-kl": ("table", "kl --set direction=symmetric"),
    "table-mixture": ("table", _MIXTURE),
    "grey-auto": ("grey", "auto"),
    "grey-pixels": ("grey", "js"),
    "grey-dct": ("grey", f"{_MIXTURE} --set coefficients=10"),
    "grey-whole": ("grey", "rbf-svm"),
    "colour-pixels": ("colour", "chi2-svm --hierarchical"),
    "colour-dct": ("colour", f"{_MIXTURE} --set coefficients=10"),
    **{
        f"{data}-{feature}": (data, f"emd-svm --set features={feature} --set bins=6")
        for data in ("grey", "colour")
        for feature in ("contrast", "coarse", "layout")
    },
}


def walk(random, pace):
    heading = random.normal(0, 0.1 * pace, 36).cumsum()
    speed = pace + random.normal(0, 0.25, 36) + random.normal(0, 0.2) * np.linspace(-1, 1, 36)
    return (0.5 * speed * [np.cos(heading), np.sin(heading)]).T.cumsum(0)


def track_rows(random, level):
    return [f"{t / 2},{x:.3f},{y:.3f}" for t, (x, y) in enumerate(walk(random, 1 + 0.25 * level))]


def pair_rows(random, level):
    first = walk(random, 1 + 0.1 * level)[:18]
    second = first + random.normal((0.1 * level, 0.7 + 0.12 * level), 0.08, first.shape)
    heights = random.normal((1.7, 1.65 - 0.05 * level), 0.04)
    return [
        f"{member},{t / 2},{x:.3f},{y:.3f},{height + random.normal(0, 0.01):.3f}"
        for member, path, height in zip("ab", (first, second), heights, strict=True)
        for t, (x, y) in enumerate(path)
    ]


def table_rows(random, level):
    day = random.integers(1, 4)
    rows = random.normal((10 + level, 3 - 0.2 * level), (1, 0.5), (12, 2))
    return [f"{day},{area:.2f},{glow:.2f}" for area, glow in rows]


TABLES = {
    "tracks": ("time,x,y", track_rows),
    "pairs": ("member,time,x,y,height", pair_rows),
    "table": ("day,area,glow", table_rows),
}


def levels(random, each, far=0):
    """(number, class, level) of each sample. Classes overlap; the last `far` are like none of them."""
    found = [(n, CLASSES[n % 3], n % 3 + random.normal(0, 0.6)) for n in range(3 * each)]
    return found + [(3 * each + n, CLASSES[2], 15.0 + n) for n in range(far)]


def write_table(path, header, rows):
    Path(path).write_text("\n".join([header, *rows]) + "\n")


def write_image(path, random, level, colour):
    rows, columns = np.mgrid[:20, :20]
    wave = np.sin((0.5 + 0.15 * level) * columns + 0.2 * rows + random.uniform(0, 6))
    pixels = 100 + 8 * level + (25 + 5 * level) * wave + random.normal(0, 8, wave.shape)
    if colour:
        pixels = pixels[..., None] + random.normal((6 * level, 0, -6 * level), 4, (20, 20, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)


def write_data():
    random = np.random.default_rng(1)
    for kind, (header, rows) in TABLES.items():
        for name, samples in ((kind, levels(random, 8)), (f"new-{kind}", levels(random, 2, far=2))):
            lines = [f"s{n},{label},{row}" for n, label, level in samples for row in rows(random, level)]
            write_table(f"{name}.csv", f"sample,label,{header}", lines)
    for kind in ("grey", "colour"):
        for name, samples in ((kind, levels(random, 4)), (f"new-{kind}", levels(random, 1, far=1))):
            for n, label, level in samples:
                write_image(Path(name, label, f"{n}.png"), random, level, kind == "colour")
    lines = [
        f"s{n},{label},p{n // 3},{row}"
        for n, label, level in levels(random, 6)
        for row in track_rows(random, level)
    ]
    write_table("subjects.csv", "sample,label,subject,time,x,y", lines)


def located(name):
    return name if Path(name).is_dir() else f"{name}.csv"


def write_models():
    expected = {}
    for name, (data, method) in MODELS.items():
        model, new = f"{name}.klmodel", located(f"new-{data}")
        printed(f"train {located(data)} --output {model} --method {method}")
        predictions = printed(f"predict {model} {new}")["predictions"]
        # The preset filters out the rows that are far.
        assert {found["far"] for found in predictions} == {True, False} or "preset" in method, name
        expected[model] = {"data": new, "predictions": predictions}
    return expected


def write_projects():
    """Those whose data lies only in the project."""
    from klgui.core.progress import Progress
    from klgui.data.dataset import DataSource
    from klgui.storage.project.saving import save_project
    from tests.storage.examples import finished, opened

    def save(name, dataset, *runs):
        save_project(Path(f"{name}.klgui"), dataset, runs, {"step": "results"}, True, Progress())

    random = np.random.default_rng(2)
    samples = levels(random, 9)
    # Labels such as lively/p3 name the subject after the class. The last three samples have none.
    labels = [(n, f"{label.split('/')[0]}/p{n // 6}-{n % 3}") for n, label, _ in samples[:-3]]
    lines = [f"s{n},{row}" for n, _, level in samples for row in track_rows(random, level)]
    Path("study").mkdir()
    write_table("study/walks.csv", "sample,time,x,y", lines)
    write_table("study/sheet.csv", "sample,label", [f"s{n},{label}" for n, label in labels])
    for n, _, level in samples:
        write_image(Path("study/photos", f"{n}.png"), random, level, False)
    write_table("study/photos/sheet.csv", "file,label", [f"{n}.png,{label}" for n, label in labels])
    for name, location in (("labelled-tracks", "study/walks.csv"), ("labelled-images", "study/photos")):
        data = opened(location, settings={"label_table": "sheet.csv"}, level=1)
        assert len(data.samples) == 24 and all(sample.group for sample in data.samples)
        save(name, data, finished(data, "emd-svm", split="grouped:2"), finished(data, "auto"))
    shutil.rmtree("study")
    data = opened("subjects.csv")
    save("subjects", data, finished(data, "auto", split="grouped:3"), finished(data, "js", split="kfold:3"))
    data = opened("table.csv")
    save("table", data, finished(data, "auto"), finished(data, "gauss-svm", test=DataSource("new-table.csv")))
    data = opened("colour")
    save("colour", data, finished(data, "auto"), finished(data, "kl-svm", {"components": 2}))


def write_window_project():
    """Made by the window itself, with controls changed on every page."""
    from klgui.ui.projects.session import Session
    from klgui.ui.state import Side
    from klgui.ui.window import Window
    from PySide6.QtWidgets import QApplication

    from klgui.core.progress import Progress
    from tests.storage.examples import opened

    application = QApplication([])
    window = Window()
    window.show()

    def settle():
        quiet = 0
        while quiet < 30:
            application.processEvents()
            time.sleep(0.01)
            quiet = 0 if window.jobs.busy() else quiet + 1

    def go(step):
        window.go(step)
        settle()
        return window.page(step)

    def pick(choice, value):
        choice.set_value(value)
        choice.changed.emit(value)
        settle()

    lines = Path("pairs.csv").read_text().replace("lively/", "").splitlines()
    write_table("flat-pairs.csv", lines[0], lines[1:])
    window.state.set_dataset(opened("flat-pairs.csv"))
    go("data")
    window.state.set_sides(Side("run"), Side("calm"))
    explore = go("explore")
    explore.measure.buttons["emd"].click()
    explore.controls.bins.changed.emit(12)
    explore.controls.smoothing.changed.emit(9)
    explore.controls.all_classes.setChecked(True)
    explore.controls.magnified.setChecked(True)
    pick(explore.controls.fit, "gaussian")
    explore.controls.dimensions.tick([5], False)
    explore.model.set(pair=("distance", "group_speed"))
    explore.tabs["map"].click()
    settle()
    explore.view("map").use_button.click()

    classify = go("classify")
    for name in ("emd", "knn"):
        classify.methods.boxes[name].setChecked(True)
    classify.mode.buttons["both"].click()
    pick(classify.plan.kind, "holdout")
    classify.plan.count.setValue(3)
    classify.plan.share.setValue(50)
    classify.plan.seed.setValue(7)
    classify.form.set_parameters(classify._choices.parameters(window.state.dataset, ["emd"]), {"bins": 10})
    classify.form.changed.emit()
    settle()
    classify.run_button.click()
    settle()

    go("explore").tabs["measures"].click()
    settle()
    explore.view("measures").switch.buttons["sweeps"].click()
    settle()
    sweeps = explore.view("measures").pane
    pick(sweeps.axis, "bins")
    sweeps.run_button.click()
    settle()

    from klgui.ui.results.settings import key_of

    results = go("results")
    keys = [key_of(run.result) for run in window.state.runs]
    shown = {"run": keys[3], "other": keys[0], "view": "counts", "threshold": 0.4}
    for field, value in shown.items():
        results.set_shown(field, value)
    results.choose_cell(1, 0)
    settle()
    Session.of(window.state, window.step).writer(window.state, Path("window.klgui"), True)(Progress())
    window.jobs.close()
    Path("flat-pairs.csv").unlink()


def stored(path):
    from klgui.core.progress import Progress
    from klgui.storage.project.file import read_project
    from klgui.storage.project.restoring import restore

    restored = restore(read_project(path), path, Progress())
    assert not restored.missing and not restored.changes
    return {
        "classes": restored.dataset.classes,
        "samples": [[sample.name, sample.label, sample.group] for sample in restored.dataset.samples],
        "runs": [
            {"method": run.result.description.method, "confusion": run.result.confusion.counts.tolist()}
            for run in restored.runs
        ],
        "view": restored.view,
    }


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(FOLDER):
        os.environ.update(QT_QPA_PLATFORM="offscreen", KLGUI_HOME=home, KLGUI_CACHE=home)
        write_data()
        models = write_models()
        write_projects()
        write_window_project()
        projects = {path.name: stored(path) for path in sorted(Path().glob("*.klgui"))}
        Path("expected.json").write_text(json.dumps({"models": models, "projects": projects}) + "\n")
        snapshots = [f"{json.dumps(command)}: {json.dumps(printed(command))}" for command in COMMANDS]
        SNAPSHOTS.write_text("{\n" + ",\n".join(snapshots) + "\n}\n")
        Path("trained.klmodel").unlink()


if __name__ == "__main__":
    main()
