"""Writes tests/storage/version1: files of format version 1, and what they must give in every later release.

Run from the project's root: python -m tests.storage.make_version1
Once the format is released these files never change; a later version gets a folder of its own.
"""

import contextlib
import json
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.models.prediction import open_new, predict_samples
from klgui.models.training import train
from klgui.storage import model_file as models
from klgui.storage.container import DOCUMENT, VERSION
from klgui.storage.project import file as projects
from klgui.storage.project.saving import save_project
from tests.storage import examples

FOLDER = Path(__file__).parent / "version1"


def tags_in(path):
    with ZipFile(path) as archive:
        return set(re.findall(r'"@type":"([^"]+)"', archive.read(DOCUMENT).decode()))


def write_models(dataset, new, covered):
    """Only those that hold a record type which no earlier one did."""
    expected = {}
    for name, (method, settings) in examples.every_method(dataset.kind).items():
        trained = train(examples.described(dataset, method, settings, hierarchical=True), dataset, Progress())
        path = Path(f"{dataset.kind}-{name}.klmodel")
        models.save_model(trained, path, Progress())
        if tags_in(path) <= covered:
            path.unlink()
            continue
        covered |= tags_in(path)
        found = predict_samples(trained, open_new(trained, DataSource(new), Progress()), Progress())
        scores = found.scores.round(6).tolist()
        expected[path.name] = {"data": new, "labels": found.labels.tolist(), "scores": scores}
    return expected


def write_project(tracks, covered):
    edited = tracks.with_tree(tracks.tree.renamed("slow", "strolling"))
    runs = [
        examples.finished(edited, "emd-svm", hierarchical=True),
        examples.finished(tracks, "js", test=DataSource("new.csv")),
    ]
    save_project(Path("walks.klgui"), edited, runs, {"step": "results"}, True, Progress())
    covered |= tags_in("walks.klgui")
    return [run.result.confusion.counts.tolist() for run in runs]


def main():
    assert VERSION == 1
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with contextlib.chdir(FOLDER):
        tracks = examples.opened(examples.write_tracks(Path("walks.csv")))
        images = examples.opened(examples.write_images(Path("photos")))
        examples.write_tracks(Path("new.csv"), seed=1, each=1)
        examples.write_images(Path("new-photos"), seed=1, each=1, labelled=False)
        covered = set()
        predictions = write_models(tracks, "new.csv", covered) | write_models(images, "new-photos", covered)
        expected = {"models": predictions, "confusions": write_project(tracks, covered)}
        Path("expected.json").write_text(json.dumps(expected) + "\n")
        Path("walks.csv").unlink()
        shutil.rmtree("photos")
    lacking = (models.RECORDS.keys() | projects.RECORDS.keys()) - covered
    assert not lacking, f"No file holds {sorted(lacking)}: add a case to examples.every_method."


if __name__ == "__main__":
    main()
