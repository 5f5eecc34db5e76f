"""Large data sets: time and memory, landmarks against all pairs, and estimates against the real wait.

python benchmarks/scale.py growth tracks|images|classes [--method NAME ...] [--samples N]
    Whole `klgui run` processes on simulated data, at a tenth of the samples and at all of them.
python benchmarks/scale.py exact DATA [--method NAME ...] [--samples N] [--set KEY=VALUE ...] [--split PLAN]
    Landmarks against all pairs. DATA may be `tracks` or `images`, for 8,000 simulated ones.
python benchmarks/scale.py estimates DATA [DATA ...] [--method NAME ...]
    The estimate that the window shows against the run that follows it.

Every run starts from an empty cache. Needs a Unix system.
"""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from simulated import write_classes, write_images, write_tracks
from whole_runs import measured

from klgui.core.parallel import set_jobs
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.experiment import Experiment, FailedRun, estimate, run_all
from klgui.features.loading import open_data

LARGE = {"tracks": 100_000, "images": 30_000, "classes": 1000}


def simulated(kind: str, count: int, scratch: Path) -> Path:
    if kind == "tracks":
        return write_tracks(scratch / f"{count}.csv", count)
    if kind == "classes":
        return write_classes(scratch / f"{count}.csv", count)
    return write_images(scratch / str(count), count)


def whole_run(title: str, data: object, method: str, words: list[str]) -> tuple[float, float, float]:
    """Its balanced accuracy in %, its seconds, and its CPU seconds."""
    command = [sys.executable, "-m", "klgui", "run", str(data), "--json", "--method", method, *words]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as cache:
        output, seconds, megabytes = measured(command, Path(cache))
    work, (run,) = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, json.loads(output)["runs"]
    how = "landmarks" if any(said["code"] == "landmarks" for said in run["diagnostics"]) else "exact"
    score = 100 * run["balanced_accuracy"]
    print(
        f"{method}, {title}: {how}, {score:.2f}%, {seconds:.1f} s, {work:.1f} CPU s, {megabytes:.0f} MB",
        flush=True,
    )
    return score, seconds, work


def growth(kind: str, count: int, methods: list[str], words: list[str], scratch: Path) -> None:
    sets = {f"{size:,} simulated {kind}": simulated(kind, size, scratch) for size in (count // 10, count)}
    for method in methods:
        few, many = (whole_run(title, data, method, words) for title, data in sets.items())
        print(
            f"  ten times the samples: {many[1] / few[1]:.1f} times the time, {many[2] / few[2]:.1f} in CPU"
        )


def against_exact(data: object, title: str, methods: list[str], words: list[str]) -> None:
    for method in methods:
        exact, rough = (
            whole_run(title, data, method, [*words, "--set", f"kernel={kernel}"])
            for kernel in ("exact", "landmarks")
        )
        print(f"  landmarks: {rough[0] - exact[0]:+.2f} points, in {rough[2] / exact[2]:.2f} of the CPU time")


def wait(data: str, method: str, jobs: int | None) -> None:
    """With one job it counts CPU seconds, which other programs hardly change."""
    set_jobs(jobs)
    clock = time.process_time if jobs == 1 else time.perf_counter
    with tempfile.TemporaryDirectory() as os.environ["KLGUI_CACHE"]:
        dataset = open_data(DataSource(data), Progress())
        runs, started = Experiment([method]).runs(dataset), clock()
        foreseen, tried = estimate(runs, dataset, Progress()), clock()
        *_, outcome = run_all(runs, dataset, Progress())
        actual = clock() - tried
    if isinstance(outcome, FailedRun):
        raise outcome.error
    print(
        f"{dataset.name}, {method}: estimated {foreseen:.1f} s, took {actual:.1f} s, "
        f"ratio {foreseen / actual:.2f}; the trial took {tried - started:.1f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("job", choices=["growth", "exact", "estimates"])
    parser.add_argument("data", nargs="+")
    parser.add_argument("--method", action="append")
    parser.add_argument("--samples", type=int)
    parser.add_argument("--jobs", type=int)
    given, words = parser.parse_known_args()
    methods, words = given.method or ["auto"], words + [f"--jobs={given.jobs}"] * bool(given.jobs)
    with tempfile.TemporaryDirectory() as scratch:
        for data in given.data:
            if given.job == "growth":
                growth(data, given.samples or LARGE[data], methods, words, Path(scratch))
            elif given.job == "exact" and data in LARGE:
                count = given.samples or 8000
                against_exact(
                    simulated(data, count, Path(scratch)), f"{count:,} simulated {data}", methods, words
                )
            elif given.job == "exact":
                against_exact(data, Path(data).name, methods, words)
            else:
                for method in methods:  # in a process of its own, which has imported and kept nothing
                    own = multiprocessing.get_context("spawn").Process(
                        target=wait, args=(data, method, given.jobs)
                    )
                    own.start()
                    own.join()


if __name__ == "__main__":
    main()
