"""What `predict` adds for pieces: bouts and the time in each class, or class maps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from klgui.cli.output import percent, print_table
from klgui.core.errors import KlguiError
from klgui.core.palette import NO_CLASS, class_colour
from klgui.core.parameters import Settings
from klgui.data.dataset import Dataset
from klgui.data.settings import TILE, WINDOW

if TYPE_CHECKING:
    from klgui.data.tree import ClassTree
    from klgui.models.bouts import Bouts
    from klgui.models.prediction import Predictions


def check_options(settings: Settings, tables: Sequence[str | None], maps: str | None) -> None:
    """`settings` are those that the new data is read with, and `tables` the files of bouts and of times."""
    if any(tables) and not WINDOW.read(settings):
        raise KlguiError("--bouts and --times need windows. Train with --set window=SECONDS.", "bad_usage")
    if maps and not TILE.read(settings):
        raise KlguiError("--map needs tiles. Train with --set tile=PIXELS.", "bad_usage")
    if maps and not _is_picture(maps) and not Path(maps).is_dir():
        raise KlguiError(f"--map takes a .png file or a folder that exists, not '{maps}'.", "bad_usage")


def map_files(dataset: Dataset, output: str) -> dict[str, Path]:
    """Where each image's map goes: one to a .png file, or any number into a folder."""
    images = dict.fromkeys(sample.piece.source for sample in dataset.samples if sample.piece)
    if _is_picture(output):
        if len(images) > 1:
            raise KlguiError(f"There are {len(images):,} images, so --map needs a folder.", "bad_usage")
        return dict.fromkeys(images, Path(output))
    files, taken = {}, set[str]()
    for image in images:
        name = re.sub(r"[^\w.-]+", "_", image)
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        files[image] = Path(output, f"{name}.map.png")
    return files


def write_maps(found: Predictions, tree: ClassTree, files: dict[str, Path]) -> None:
    from klgui.models.class_map import ClassMap
    from klgui.storage.atomic import replacing

    colours = [class_colour(leaf.colour) for leaf in tree.active().leaves()] + [class_colour(NO_CLASS)]
    for one in ClassMap.all_of(found.dataset, found.answers):
        with replacing(files[one.source]) as file:
            one.painted(found.answer_names, colours).save(file, "PNG")


def print_bouts(bouts: Bouts) -> None:
    rows = ((s.source, s.label, f"{s.start:.10g}", f"{s.end:.10g}") for s in bouts.stretches)
    print_table(["Recording", "Bout", *map(bouts.clock.header, ("Start", "End"))], rows, text_columns=2)
    times = (
        (r["source"], r["label"], str(r["bouts"]), f"{r['seconds']:.10g}", percent(r["share"]))
        for r in bouts.time_records()
    )
    print_table(["Recording", "Class", "Bouts", bouts.clock.header("Time"), "Share"], times, text_columns=2)


def _is_picture(output: str) -> bool:
    return output.lower().endswith(".png")
