"""Whole processes of this klgui and of an earlier one, in turns and from an empty cache.

python benchmarks/against_release.py PYTHON JOB [JOB ...] [--rounds N]

PYTHON is an interpreter with the earlier klgui installed. A JOB is

DATA                    five folds of auto on a folder, a file or a demo
tracks                  describe on 30,000 short simulated tracks
minirocket=PYTHON,SET   auto on a folder of series/, against minirocket.py under a Python that has aeon
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from whole_runs import Outcome, best_in_turns, measured, show


def short_tracks(path: Path, count: int) -> Path:
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("sample,label,time,x,y\n")
        for track in range(count):
            places = np.cumsum(random.normal(0.1 * (1 + track % 3), 0.05, (random.integers(20, 41), 2)), 0)
            file.writelines(
                f"t{track},c{track % 3},{i / 10},{x:.3f},{y:.3f}\n" for i, (x, y) in enumerate(places)
            )
    return path


def whole(command: list[str], score: Callable[[dict], float], cache: Path) -> Outcome:
    output, seconds, megabytes = measured(command, cache)
    return Outcome(score(json.loads(output)), seconds, megabytes)


def klgui(python: str, *arguments: str) -> Callable[[Path], Outcome]:
    def score(printed: dict) -> float:
        return 100 * printed["runs"][0]["balanced_accuracy"] if "runs" in printed else 100.0

    # Without -P, the klgui of the working folder would stand in for the installed one.
    return partial(whole, [python, "-P", "-m", "klgui", *arguments, "--json"], score)


def rivals(job: str, earlier: str, scratch: Path) -> list[Callable[[Path], Outcome]]:
    if job.startswith("minirocket="):
        python, name = job.partition("=")[2].split(",")
        (scratch / "set").symlink_to(Path(name).resolve())
        command = [python, str(Path(__file__).with_name("minirocket.py")), str(scratch)]
        minirocket = partial(whole, command, lambda scores: scores["set"])
        best_in_turns([minirocket], 1)  # so that it is compiled
        own = klgui(
            sys.executable, "run", f"{name}/train.csv", "--test", f"{name}/test.csv", "--method", "auto"
        )
        return [minirocket, own]
    arguments = ["run", job, "--method", "auto", "--split", "kfold:5"]
    if job == "tracks":
        arguments = ["describe", str(short_tracks(scratch / "tracks.csv", 30_000))]
    return [klgui(python, *arguments) for python in (earlier, sys.executable)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("python")
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--rounds", type=int, default=3, help="each side's best counts")
    arguments = parser.parse_args()
    for job in arguments.jobs:
        with tempfile.TemporaryDirectory() as scratch:
            show(job, *best_in_turns(rivals(job, arguments.python, Path(scratch)), arguments.rounds))


if __name__ == "__main__":
    main()
