"""Writes tests/storage/version3/kinds: a model of every method, density and feature, with its predictions.

It needs release 0.1.0 (commit 2eaeea9). From the root of that: PYTHONPATH=. python THIS_FILE
These files never change. The data is that of the files of version 1.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from klgui.storage import container
from tests import release
from tests.storage.examples import every_method
from tests.storage.make_version2 import write_models

FOLDER = Path(__file__).resolve().parent / "version3" / "kinds"
_SMALL = "--set components=2 --set centres=8 --set coefficients=6"


def _options(method, settings):
    return " ".join([f"--method {method}", *(f"--set {key}={value}" for key, value in settings.items())])


MODELS = {
    **{
        f"tracks-{name}": (f"tracks.csv {_options(*case)}", "new-tracks.csv")
        for name, case in every_method("tracks").items()
        if name not in ("auto", "custom")
    },
    **{
        f"tracks-{name}": (f"tracks.csv --method emd-svm --set features={name}", "new-tracks.csv")
        for name in ("changes", "phases", "path")
    },
    **{
        f"colour-{name}": (f"colour --method {name} {_SMALL}", "new-colour")
        for name in ("js", "gauss-svm", "kl-svm", "gmm-ml", "kl-vote", "poly2-svm")
    },
    "table-auto": ("table.csv --method auto --hierarchical", "new-table.csv"),
    "table-windows": ("sensor.csv --method js --set window=4", "sensor.csv"),
}


def write_sensor(path):
    """Six recordings with a row every half second."""
    random, lines = np.random.default_rng(0), ["sample,label,time,load"]
    for number in range(6):
        loads = random.normal(number % 2, 1, 17)
        lines += [f"r{number},{'ab'[number % 2]},{row / 2},{load:.2f}" for row, load in enumerate(loads)]
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    assert container.VERSION == 3
    FOLDER.mkdir()
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(shutil.copytree(release.FOLDER, f"{scratch}/a")),
    ):
        write_sensor(Path("sensor.csv"))
        expected = write_models(MODELS)
        for name in (*expected, "sensor.csv"):
            shutil.copy(name, FOLDER)
    (FOLDER / "expected.json").write_text(json.dumps({"models": expected}) + "\n")
