"""Writes tests/storage/version3, as make_version2.py does for its version.

Run from the project's root: python -m tests.storage.make_version3
"""

from pathlib import Path

from klgui.core.progress import Progress
from klgui.data.cleaning import Cleaning
from klgui.data.relabelling import relabelled, with_edits, with_kept
from klgui.features.cleaning import cleaned
from klgui.storage.project.saving import save_project
from tests import release
from tests.storage import examples, make_version2

FOLDER = Path(__file__).resolve().parent / "version3"
_FEW = "--set kernel=landmarks --set landmarks=8"
MODELS = {
    "windows-auto": ("tracks.csv --method auto --set window=4", "new-tracks.csv"),
    "tiles-auto": ("grey --method auto --set tile=10", "new-grey"),
    "cleaned-svm": ("pairs.csv --method emd-svm --trim 1:0.5 --range distance:0:2", "new-pairs.csv"),
    "landmarks-auto": (f"grey --method auto {_FEW}", "new-grey"),
    "landmarks-svm": (f"pairs.csv --method emd-svm {_FEW}", "new-pairs.csv"),
}


def write_project():
    """With windows, cleaning, and labels from the user and from a model."""
    data = examples.opened("tracks.csv", settings={"window": 4.0})
    cleaning = Cleaning(least_duration=2.0, trims={"s1": (4.0, 0.0)}, dropped={"s2": ((1.5, 0),)})
    data = cleaned(data, cleaning, Progress())
    data = with_edits(data, relabelled(data, {0: data.classes[-1]}))
    data = with_edits(data, relabelled(data, {9: data.classes[-1]}, by_model=True))
    data = with_edits(data, with_kept(data, [10]))
    runs = [examples.finished(data, method, split="grouped:2") for method in ("auto", "js")]
    save_project(Path("study.klgui"), data, runs, {"step": "results"}, True, Progress())
    return {"study.klgui": release.printed("describe study.klgui")}


if __name__ == "__main__":
    make_version2.write(3, FOLDER, MODELS, write_project)
