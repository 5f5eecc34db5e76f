"""Windows and tiles on real data: people's activities over time, and a mosaic of textures.

Usage: python benchmarks/pieces.py DATA [activities] [mosaic] [--method NAME]
DATA holds the folders activities and kth-tips. Without a name, both are measured.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

WINDOW, TILE = "window=2.56", 100
HELD_OUT, SIDE = 3, 10  # people; tiles along each side of the mosaic


def klgui(*words: object) -> Any:
    command = [sys.executable, "-m", "klgui", *map(str, words), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def copied(files: list[Path], folder: Path) -> Path:
    folder.mkdir(parents=True)
    for file in files:
        shutil.copy(file, folder)
    return folder


def covered(bouts: list[dict[str, Any]], files: list[Path]) -> float:
    """The share of the labelled rows that lie in a bout of their own label."""
    right = []
    for file in files:
        with file.open(newline="") as text:
            rows = list(csv.DictReader(text))
        time, truth = (
            np.array([float(row["time"]) for row in rows]),
            np.array([row["activity"] for row in rows]),
        )
        said = np.full(len(rows), "", object)
        for bout in bouts:
            if bout["source"] == file.name:
                said[(time - time[0] >= bout["start"]) & (time - time[0] < bout["end"])] = bout["label"]
        right += list((said == truth)[truth != ""])
    return float(np.mean(right))


def activities(folder: Path, method: str, scratch: Path) -> None:
    run = klgui("run", folder, "--set", WINDOW, "--method", method)["runs"][0]
    print(f"Windows, by person: {run['balanced_accuracy']:.1%} in {run['seconds']:.0f} s", flush=True)
    files, model = sorted(folder.glob("*.csv")), scratch / "activities.klmodel"
    for first in range(0, len(files), HELD_OUT):
        held = files[first : first + HELD_OUT]
        training = copied([file for file in files if file not in held], scratch / f"train{first}")
        new = copied(held, scratch / f"new{first}")
        klgui("train", training, "--set", WINDOW, "--method", method, "--output", model)
        smooth, raw = (klgui("predict", model, new, *more)["bouts"] for more in ((), ("--set", "alpha=0")))
        print(
            f"{held[0].stem} to {held[-1].stem}: {len(smooth)} bouts cover {covered(smooth, held):.1%} of "
            f"the labelled time; unsmoothed, {len(raw)} cover {covered(raw, held):.1%}",
            flush=True,
        )


def mosaic(folder: Path, method: str, scratch: Path) -> None:
    """Half of each class trains. The mosaic has a tile from each of 100 other images."""
    random, unseen = np.random.default_rng(0), []
    for material in sorted(filter(Path.is_dir, folder.iterdir())):
        files = sorted(material.iterdir())
        files = [files[place] for place in random.permutation(len(files))]
        copied(files[: len(files) // 2], scratch / "textures" / material.name)
        unseen += [file for file in files[len(files) // 2 :] if min(Image.open(file).size) >= TILE]
    page, truth = Image.new("L", (SIDE * TILE,) * 2), {}
    for number, place in enumerate(random.permutation(len(unseen))[: SIDE**2]):
        image, corner = Image.open(unseen[place]), (number % SIDE * TILE, number // SIDE * TILE)
        left, top = (int(random.integers(side - TILE + 1)) for side in image.size)
        page.paste(image.crop((left, top, left + TILE, top + TILE)), corner)
        truth[corner] = unseen[place].parent.name
    page.save(scratch / "mosaic.png")
    model = scratch / "textures.klmodel"
    klgui("train", scratch / "textures", "--set", f"tile={TILE}", "--method", method, "--output", model)
    tiles = klgui("predict", model, scratch / "mosaic.png")["predictions"]
    right = sum(tile["label"] == truth[tile["box"][0], tile["box"][1]] for tile in tiles)
    print(f"Mosaic: {right} of {len(tiles)} tiles are right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["activities", "mosaic"])
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "activities" in given.parts:
            activities(given.data / "activities", given.method, Path(scratch))
        if "mosaic" in given.parts:
            mosaic(given.data / "kth-tips", given.method, Path(scratch))


if __name__ == "__main__":
    main()
