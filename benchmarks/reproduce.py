"""Rerun the two papers' experiments, and print their tables in Markdown.

python benchmarks/reproduce.py coil COIL-100           both published tables, ours beside theirs
python benchmarks/reproduce.py occlusion COIL-100      accuracy against the hidden share of each test image
python benchmarks/reproduce.py tracks DATA [PARENT=A,B ...]   histogram methods, flat and hierarchical

Each finished cell goes into the --record file, so an interrupted command carries on where it stopped.
Mixtures and divergences are reused across cells through klgui's cache.
"""

import argparse
import dataclasses
import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from klgui.cli.output import progress_bar
from klgui.core import parallel
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import run
from klgui.features.loading import open_data
from klgui.storage.atomic import replacing

PRESET: dict[str, Value] = {"preset": "vasconcelos2004"}
VIEWS, SIZES = (4, 8, 18, 36), (32, 64, 128)
PUBLISHED = {
    "linear-svm": [(67.24, 82.67, 92.98, 97.31), (67.54, 82.84, 92.85, 97.39), (67.85, 82.80, 92.89, 97.50)],
    "poly2-svm": [(63.02, 80.03, 93.09, 98.11), (62.27, 79.11, 92.30, 97.89), (62.53, 77.78, 92.85, 97.58)],
    "rbf-svm": [(72.79, 88.67, 96.85, 99.78), (75.75, 90.80, 97.78, 99.68), (75.54, 90.13, 97.04, 99.17)],
    "kl-svm": [(79.56, 93.20, 97.32, 98.28), (83.69, 94.36, 98.89, 98.83), (84.32, 95.22, 98.65, 98.67)],
    "gmm-ml": [(76.41, 91.05, 96.30, 97.83), (80.82, 90.27, 94.89, 95.31), (82.48, 90.89, 94.72, 94.89)],
}
PUBLISHED_BY_COLOUR = {
    "grey": {"chi2-svm": 71.72, "laplace-svm": 69.90, "kl-svm": 84.32, "rbf-svm": 75.54},
    "colour": {"chi2-svm": 98.12, "laplace-svm": 97.81, "kl-svm": 96.74, "rbf-svm": 84.90},
}


@dataclasses.dataclass(frozen=True)
class Data:
    location: str
    settings: tuple[tuple[str, Value], ...] = ()
    every: int = 1
    parents: tuple[str, ...] = ()


@lru_cache(maxsize=1)
def opened(data: Data) -> Dataset:
    dataset = open_data(DataSource(data.location, settings=dict(data.settings)), Progress())
    groups = [(parent, names.split(",")) for parent, names in (item.split("=", 1) for item in data.parents)]
    thinned = dataclasses.replace(dataset, samples=dataset.samples[:: data.every])
    return thinned.with_tree(dataset.tree.with_parents(groups))


class Record:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cells: dict[str, float] = json.loads(path.read_text()) if path.exists() else {}

    def score(
        self, data: Data, method: str, split: str, settings: dict[str, Value], hierarchical: bool = False
    ) -> float:
        """Balanced accuracy in %, which is plain accuracy on COIL-100's equal classes."""
        key = repr((data, method, split, settings, hierarchical))
        if key not in self.cells:
            dataset = opened(data)
            description = RunDescription(
                dataset.source, dataset.labelling, method, settings, hierarchical, split
            )
            with progress_bar(method) as progress:
                self.cells[key] = 100 * run(description, dataset, progress).balanced_accuracy
            with replacing(self.path) as file:
                file.write(json.dumps(self.cells, indent=1).encode())
        return self.cells[key]


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print()


def images(location: str, colour: str, size: int, every: int = 1) -> Data:
    return Data(location, (("colour", colour), ("size", size)), every)


def coil(record: Record, location: str) -> None:
    rows = []
    for method, by_size in PUBLISHED.items():
        for size, published in zip(SIZES, by_size, strict=True):
            ours = [record.score(images(location, "grey", size), method, f"views:{n}", PRESET) for n in VIEWS]
            rows.append(
                [
                    f"`{method}`",
                    str(size),
                    *(f"{a:.2f} ({b:.2f})" for a, b in zip(ours, published, strict=True)),
                ]
            )
    print_table(["Method", "Size", *(f"{n} views" for n in VIEWS)], rows)
    rows = []
    for colour, by_method in PUBLISHED_BY_COLOUR.items():
        data = images(location, colour, 128)
        rows.append(
            [
                colour,
                *(f"{record.score(data, m, 'views:4', PRESET):.2f} ({b:.2f})" for m, b in by_method.items()),
            ]
        )
    print_table(["4 views, 128", *(f"`{method}`" for method in PUBLISHED_BY_COLOUR["grey"])], rows)


def occlusion(record: Record, location: str) -> None:
    shares = (0.0, 0.1, 0.3)
    data = images(location, "grey", 64, every=3)

    def score(method: str, occluder: str, share: float) -> str:
        hiding: dict[str, Value] = {"occlusion": share, "occluder": occluder} if share else {}
        return f"{record.score(data, method, 'views:8', {**PRESET, **hiding}):.1f}"

    rows = [
        [occluder, f"`{method}`", *(score(method, occluder, share) for share in shares)]
        for occluder in ("black", "grey", "texture")
        for method in ("kl-vote", "kl-svm", "rbf-svm")
    ]
    print_table(["Occluder", "Hidden", *(f"{share:.0%}" for share in shares)], rows)


def tracks(record: Record, location: str, parents: Sequence[str], split: str) -> None:
    data = Data(location, parents=tuple(parents))
    cases: list[tuple[str, dict[str, Value]]] = [
        ("kl", {}),
        ("kl", {"direction": "class-sample"}),
        ("kl", {"direction": "class-sample", "smoothing": 0}),
        ("kl", {"direction": "symmetric"}),
        *((method, {}) for method in ("js", "emd", "bayes")),
        ("bayes", {"scoring": "event"}),
        *((method, {}) for method in ("js-svm", "emd-svm", "chi2-svm", "laplace-svm")),
    ]
    rows = [
        [
            " ".join([f"`{method}`", *(f"{key}={value}" for key, value in settings.items())]),
            *(f"{record.score(data, method, split, settings, mode):.1f}" for mode in (False, True)),
        ]
        for method, settings in cases
    ]
    print_table(["Method", "Flat", "Hierarchical"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("experiment", choices=["coil", "occlusion", "tracks"])
    parser.add_argument("data")
    parser.add_argument("parents", nargs="*", metavar="PARENT=A,B")
    parser.add_argument("--split", default="holdout:0.3x20", help="for tracks")
    parser.add_argument(
        "--record", type=Path, default=Path("reproduction.json"), help="delete it to start afresh"
    )
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    parallel.set_jobs(arguments.jobs)
    record = Record(arguments.record)
    if arguments.experiment == "tracks":
        tracks(record, arguments.data, arguments.parents, arguments.split)
    else:
        {"coil": coil, "occlusion": occlusion}[arguments.experiment](record, arguments.data)


if __name__ == "__main__":
    main()
