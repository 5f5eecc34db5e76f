"""Whole `klgui run` processes on COIL-100, with their accuracy, time and peak memory.

python benchmarks/whole_runs.py COIL-100 peer SCRIPT   against a script: folder in, accuracy out
python benchmarks/whole_runs.py COIL-100 cores         two cores against one
python benchmarks/whole_runs.py COIL-100 cache         another split and another C against the first run
python benchmarks/whole_runs.py COIL-100 scaling       ten times the images
python benchmarks/whole_runs.py COIL-100 folds         5-fold on all images
python benchmarks/whole_runs.py COIL-100 auto [colour] auto against kl-svm

Every job starts with an empty cache. Needs a Unix system.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    accuracy: float
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.accuracy:.2f}%, {self.seconds:.1f} s, {self.megabytes:.0f} MB"


def measured(command: list[str], cache: Path) -> tuple[str, float, float]:
    started = time.perf_counter()
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"KLGUI_CACHE": str(cache)},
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
    cache: Path,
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
    output, seconds, megabytes = measured([*command, "--set", f"colour={colour}", *options], cache)
    return Outcome(100 * json.loads(output)["runs"][0]["accuracy"], seconds, megabytes)


def subset(coil: Path, folder: Path, objects: int, degrees: int) -> Path:
    folder.mkdir()
    for path in coil.iterdir():
        match = re.fullmatch(r"obj(\d+)__(\d+)", path.stem)
        if match and int(match[1]) <= objects and int(match[2]) % degrees == 0:
            (folder / path.name).symlink_to(path.resolve())
    return folder


def show(title: str, slow: Outcome, fast: Outcome) -> None:
    print(f"{title}: {slow.seconds / fast.seconds:.2f}x ({slow} against {fast})", flush=True)


def main(location: str, job: str, *rest: str) -> None:
    coil = Path(location)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        first, second = scratch / "first", scratch / "second"
        if job == "peer":
            data = subset(coil, scratch / "data", 40, 15)
            ours = klgui(data, first)
            output, seconds, megabytes = measured([sys.executable, rest[0], str(data)], second)
            show(
                "the peer (its largest process) against klgui",
                Outcome(float(output), seconds, megabytes),
                ours,
            )
        elif job == "cores":
            show(
                "one core against two", klgui(coil, first, "--jobs", "1"), klgui(coil, second, "--jobs", "2")
            )
        elif job == "cache":
            cold = klgui(coil, first)
            show("first run against another C", cold, klgui(coil, first, "--set", "C=10"))
            show("first run against views:8", cold, klgui(coil, first, split="views:8"))
        elif job == "scaling":
            few, many = subset(coil, scratch / "few", 100, 50), coil
            show("7,200 images against 800", klgui(many, first), klgui(few, second))
        elif job == "folds":
            print(f"5-fold: {klgui(coil, first, split='kfold:5')}")
        elif job == "auto":
            colour = rest[0] if rest else "grey"
            show(
                f"auto against kl-svm, {colour}",
                klgui(coil, first, method="auto", colour=colour),
                klgui(coil, second, colour=colour),
            )
        else:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
