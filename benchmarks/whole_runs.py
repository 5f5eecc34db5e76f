"""Whole `klgui run` processes on COIL-100, with their accuracy, time and peak memory.

python benchmarks/whole_runs.py COIL-100 JOB [JOB ...]

peer=SCRIPT   40 objects x 24 views, against a script that takes that folder and prints its accuracy
cores         those images on two cores against one
cache         another C and another split against the first run
scaling       7,200 images against 800
folds         5-fold on all images
auto          auto against kl-svm
colour        both of those in colour

The first two take each side's best of three. Only `cache` starts from a filled cache. Needs a Unix system.
"""

import compileall
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    accuracy: float
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.accuracy:.2f}%, {self.seconds:.1f} s, {self.megabytes:.0f} MB"


@cache
def compile_klgui() -> None:
    """As an installed package is. Under PYTHONDONTWRITEBYTECODE every process would compile it anew."""
    found = find_spec("klgui")
    assert found and found.origin
    compileall.compile_dir(Path(found.origin).parent, quiet=1)


def measured(command: list[str], folder: Path) -> tuple[str, float, float]:
    compile_klgui()
    started = time.perf_counter()
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"KLGUI_CACHE": str(folder)},
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return (
        output,
        time.perf_counter() - started,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )


def klgui(
    data: Path,
    folder: Path,
    *options: str,
    method: str = "kl-svm",
    split: str = "views:4",
    colour: str = "grey",
) -> Outcome:
    command = [
        sys.executable,
        "-m",
        "klgui",
        "run",
        str(data),
        "--json",
        "--method",
        method,
        "--split",
        split,
    ]
    output, seconds, megabytes = measured([*command, "--set", f"colour={colour}", *options], folder)
    return Outcome(100 * json.loads(output)["runs"][0]["accuracy"], seconds, megabytes)


def peer(script: str, data: Path, folder: Path) -> Outcome:
    output, seconds, megabytes = measured([sys.executable, script, str(data)], folder)
    return Outcome(float(output), seconds, megabytes)


def best_in_turns(rivals: Sequence[Callable[[Path], Outcome]], rounds: int = 3) -> list[Outcome]:
    """Each rival's fastest run, from an empty cache. Turns spread a machine's drift over all of them."""

    def cold(run: Callable[[Path], Outcome]) -> Outcome:
        with tempfile.TemporaryDirectory() as folder:
            return run(Path(folder))

    turns = [[cold(run) for run in rivals] for _ in range(rounds)]
    return [min(own, key=lambda one: one.seconds) for own in zip(*turns, strict=True)]


def subset(coil: Path, folder: Path, objects: int, degrees: int) -> Path:
    folder.mkdir()
    for path in coil.iterdir():
        match = re.fullmatch(r"obj(\d+)__(\d+)", path.stem)
        if match and int(match[1]) <= objects and int(match[2]) % degrees == 0:
            (folder / path.name).symlink_to(path.resolve())
    return folder


def show(title: str, slow: Outcome, fast: Outcome) -> None:
    print(f"{title}: {slow.seconds / fast.seconds:.2f}x ({slow} against {fast})", flush=True)


def main(location: str, *jobs: str) -> None:
    coil = Path(location)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        first = cache(lambda: klgui(coil, scratch / "first"))
        forty = cache(lambda: subset(coil, scratch / "forty", 40, 15))
        for job in jobs:
            cold = scratch / job
            if job.startswith("peer="):
                both = [partial(peer, job[5:], forty()), partial(klgui, forty())]
                show("the peer (its largest process) against klgui", *best_in_turns(both))
            elif job == "cores":
                both = [lambda folder, jobs=jobs: klgui(forty(), folder, "--jobs", jobs) for jobs in "12"]
                show("one core against two", *best_in_turns(both))
            elif job == "cache":
                show("first run against another C", first(), klgui(coil, scratch / "first", "--set", "C=10"))
                show("first run against views:8", first(), klgui(coil, scratch / "first", split="views:8"))
            elif job == "scaling":
                show("7,200 images against 800", first(), klgui(subset(coil, scratch / "few", 100, 45), cold))
            elif job == "folds":
                print(f"5-fold: {klgui(coil, cold, split='kfold:5')}", flush=True)
            elif job == "auto":
                show("auto against kl-svm", klgui(coil, cold, method="auto"), first())
            elif job == "colour":
                fused = klgui(coil, cold / "auto", method="auto", colour="colour")
                show("auto against kl-svm, in colour", fused, klgui(coil, cold, colour="colour"))
            else:
                sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
