"""What release 1 printed, and a comparison that allows only additions to it."""

import contextlib
import io
import json
import math
from pathlib import Path

from klgui.__main__ import main

FOLDER = Path(__file__).resolve().parent / "storage" / "version1" / "kinds"
SNAPSHOTS = Path(__file__).resolve().parent / "cli" / "release1.json"

_DATA = ("tracks.csv", "pairs.csv", "table.csv", "grey", "colour")
# Run in a copy of FOLDER.
COMMANDS = (
    "methods",
    *(f"describe {data}" for data in (*_DATA, "subjects.csv")),
    "describe tracks.csv --level 1 --set step=1 --set features=dynamics",
    "describe grey --set features=dct --set coefficients=6",
    *(f"compare {data} calm lively/run --set bins=6" for data in _DATA),
    "compare pairs.csv calm lively",
    *(f"run {data} --method auto --method emd --method js-svm --split kfold:2" for data in _DATA),
    "run tracks.csv --method kl --method bayes --method knn --split holdout:0.5x3 --seed 3",
    "run tracks.csv --method auto --method js --hierarchical --split kfold:2",
    "run pairs.csv --method gauss-svm --method emd --hierarchical --split kfold:3 --tree all=calm,lively",
    "run pairs.csv --method auto --method gmm-ml --test new-pairs.csv",
    "run table.csv --method fisher-svm --method kl-svm --set components=2 --test new-table.csv",
    "run grey --method kl-svm --method linear-svm --set components=2 --split views:2",
    "run colour --method chi2-svm --method poly2-svm --set occlusion=0.2 --split kfold:2",
    "train pairs.csv --method emd-svm --output trained.klmodel",
    "train grey --method js --hierarchical --output trained.klmodel",
    "predict pairs-auto.klmodel new-pairs.csv --not-sure 0.6",
    "predict colour-dct.klmodel new-colour",
)

_TRUE_UNITS = {"m": "units", "m/s": "units/time unit", "m/s²": "units/time unit²", "rad/s": "rad/time unit"}
_GROWING = {"notes", "warnings", "diagnostics"}
_CATALOGUES = {"methods", "features", "densities", "measures", "classifiers", "parameters"}
# Intervals were too wide or too narrow, and are reckoned otherwise now.
_CORRECTED = {"interval[0]", "interval[1]"}
# JS and earth mover's were smoothed, bins ignored steps, and a window's mean was eight times too large.
_COMPARED, _ON_STEPS, _WINDOW_MEAN = {"js", "emd"}, {"edges", "p", "q", "kl"}, {"mean", "std"}
_WORDING = {"seconds", "title", "sentence", "help"}  # of which only the type is fixed
# What `auto` learns has improved since. Keys, shapes and types are fixed.
_LEARNED = {
    "accuracy",
    "balanced_accuracy",
    "interval",
    "confusion",
    "recall",
    "precision",
    "tuned",
    "views",
    "stages",
}


def printed(command):
    """The JSON of a command, given as its words."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([*command.split(), "--json"]) == 0, command
    return json.loads(output.getvalue())


def _numbers_blanked(value):
    if isinstance(value, dict):
        return {key: _numbers_blanked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_numbers_blanked(item) for item in value]
    return type(value)() if isinstance(value, int | float) else value


def _without(record, keys):
    """Only the types of those keys' values are left."""
    return record | {key: type(record[key]).__name__ for key in keys & record.keys()}


def without_what_changed(output, command):
    if command.startswith("compare"):
        keys = _COMPARED | (set() if "s.csv" in command else _ON_STEPS)
        dimensions = [_without(one, keys) for one in output["dimensions"]]
        return output | {"dimensions": dimensions, "total": _without(output["total"], keys)}
    if command.startswith("describe") and "features=dct" in command:
        return output | {
            "dimensions": [_without(output["dimensions"][0], _WINDOW_MEAN), *output["dimensions"][1:]]
        }
    if "runs" not in output:
        return output

    def changed(run):
        if run["method"] == "auto":
            return {"tuned", "views"} if output["dataset"]["kind"] == "images" else _LEARNED
        return _LEARNED if run["method"] == "js-svm" and " colour " in command else set()  # by its bins

    runs = [
        run | {key: _numbers_blanked(run[key]) for key in changed(run) & run.keys()} for run in output["runs"]
    ]
    return output | {"runs": runs}


def with_true_units(then):
    """The fixtures state no units. Releases up to format 3 took them as metres and seconds, with a note."""
    if isinstance(then, list):
        return [with_true_units(item) for item in then if "state no unit and" not in _text(item)]
    if not isinstance(then, dict):
        return then
    own = {key: with_true_units(item) for key, item in then.items()}
    return own | {"unit": _TRUE_UNITS[own["unit"]]} if own.get("unit") in _TRUE_UNITS else own


def _text(item):
    return item.get("text", "") if isinstance(item, dict) else item if isinstance(item, str) else ""


def differences(now, then, tolerance=2e-3, path=""):
    """Where `now` departs from `then`. Keys, notes, warnings and entries of `methods` may be added.

    Numbers may differ by `tolerance`, relative or absolute, since processors round differently.
    """
    key = path.rpartition(".")[2]
    if isinstance(then, dict) and isinstance(now, dict):
        found = [f"{path}.{name} is gone" for name in then if name not in now]
        if key in ("classes", "scores") and list(now) != list(then):
            found.append(f"{path} has the classes {list(now)}, not {list(then)}")
        shared = (name for name in then if name in now)
        return found + [d for n in shared for d in differences(now[n], then[n], tolerance, f"{path}.{n}")]
    if isinstance(then, list) and isinstance(now, list):
        if key in _GROWING or key in _CATALOGUES or key == "kinds":
            kept = (any(not differences(new, old, tolerance, f"{path}[]") for new in now) for old in then)
            return [f"{path} has lost {old}" for old, same in zip(then, kept, strict=True) if not same]
        if len(now) == len(then):
            pairs = enumerate(zip(now, then, strict=True))
            return [d for n, (new, old) in pairs for d in differences(new, old, tolerance, f"{path}[{n}]")]
    if key in _WORDING or key in _CORRECTED:
        same = type(now) is type(then)
    elif path == ".parameters[].values":
        same = set(then.split(", ")) <= set(now.split(", "))
    elif isinstance(then, float) and isinstance(now, float):
        same = math.isclose(now, then, rel_tol=tolerance, abs_tol=tolerance)
    else:
        same = type(now) is type(then) and now == then
    return [] if same else [f"{path} is {now!r}, not {then!r}"]
