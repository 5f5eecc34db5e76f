"""Writes tests/storage/version2: files of format version 2, and what they must give in every later release.

Run from the project's root: python -m tests.storage.make_version2
Once the format is released these files never change; a later version gets a folder of its own.
The data is that of the files of version 1.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import msgspec

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.storage import codec, container, model_file
from klgui.storage.project import file as project_file
from klgui.storage.project.saving import save_project
from tests import release
from tests.storage import examples

FOLDER = Path(__file__).resolve().parent / "version2"
MODELS = {
    "tracks-auto": ("tracks.csv --method auto --hierarchical", "new-tracks.csv"),
    "pairs-auto": ("pairs.csv --method auto", "new-pairs.csv"),
    "table-auto": ("table.csv --method auto", "new-table.csv"),
    "subjects-svm": ("subjects.csv --method emd-svm", "subjects.csv"),
    "grey-vote": ("grey --method kl-vote --set centres=16", "new-grey"),
    "colour-mixture": ("colour --method kl-svm --set components=2", "new-colour"),
    "colour-pretrained": ("colour --method custom --set density=pretrained", "new-colour"),
}


def stored_names():
    tables = {**model_file.RECORDS, **project_file.RECORDS}
    return {tag: sorted(codec.stored_fields(kind)) for tag, kind in sorted(tables.items())}


def write_models(models):
    expected = {}
    for name, (options, new) in models.items():
        release.printed(f"train {options} --output {name}.klmodel")
        predictions = release.printed(f"predict {name}.klmodel {new}")["predictions"]
        expected[f"{name}.klmodel"] = {"data": new, "predictions": predictions}
    return expected


def write_project():
    """With a sheet, groups, a filter, a correction, an exclusion, a warning and a second data set."""
    names = [sample.name for sample in examples.opened("tracks.csv").samples]
    rows = (f"{name},s{place // 2},{'ab'[place % 7 == 0]}" for place, name in enumerate(names))
    Path("sheet.csv").write_text("\n".join(["id,subject,site", *rows]))
    data = examples.opened("tracks.csv", settings={"label_table": "sheet.csv"}, columns={"label": "label"})
    edits = {"where": {"site": ("a",)}, "excluded": (names[1],), "corrections": {names[2]: data.classes[-1]}}
    data = data.with_labelling(msgspec.structs.replace(data.labelling, **edits))
    plain = examples.opened("tracks.csv")
    runs = [
        examples.finished(data, "auto", split="grouped:2", hierarchical=True),
        examples.finished(data, "js"),
        examples.finished(plain, "emd-svm", test=DataSource("new-tracks.csv")),
    ]
    save_project(Path("study.klgui"), data, runs, {"step": "results"}, True, Progress())
    return {"study.klgui": release.printed("describe study.klgui")}


def write(version, folder, models, write_project):
    assert version == container.VERSION
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(shutil.copytree(release.FOLDER, f"{scratch}/a")),
    ):
        expected = {"models": write_models(models), "projects": write_project()}
        for name in (*expected["models"], *expected["projects"]):
            shutil.copy(name, folder)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    write_names(folder)


def write_names(folder):
    lines = (f"{json.dumps(tag)}: {json.dumps(names)}" for tag, names in stored_names().items())
    (folder / "names.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(2, FOLDER, MODELS, write_project)
