"""`train` and `predict`: keeping a model, and labelling new data with it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from klgui.classifiers.bayes import ALPHA
from klgui.cli.options import Request, data_command, normal_option
from klgui.cli.output import percent, print_json, print_skipped, print_table, progress_bar, say, tell
from klgui.core.errors import KlguiError
from klgui.core.palette import NO_CLASS, class_colour
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.data.dataset import Dataset
from klgui.data.field_choice import with_filters
from klgui.data.settings import TILE, WINDOW
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named
from klgui.features.pretrained import weights
from klgui.storage.outputs import check_outputs
from klgui.storage.spreadsheet import write_csv

if TYPE_CHECKING:
    from klgui.data.tree import ClassTree
    from klgui.models.bouts import Bouts
    from klgui.models.prediction import Predictions


@data_command
@click.option("--method", "name", default="auto", metavar="NAME", help="A method; by default auto.")
@click.option("--output", required=True, metavar="MODEL", help="The file to write, such as cups.klmodel.")
@click.option("--hierarchical", is_flag=True, help="Decide level by level down the class tree.")
@normal_option
def train(request: Request, name: str, output: str, hierarchical: bool) -> None:
    """Fit a method on all of DATA and save the model."""
    from klgui.models.training import train as fitted
    from klgui.storage.model_file import save_model

    method = method_named(name)
    dataset = request.open_for([method.name], output)
    tell(dataset.diagnostics)
    description = RunDescription(
        dataset.source, dataset.labelling, method.name, request.settings, hierarchical, seed=request.seed
    )
    with progress_bar("Training") as progress:
        trained = fitted(description, dataset, progress.part(0, 0.95))
        save_model(trained, Path(output), progress.part(0.95, 1, "Saving"))
    if request.as_json:
        record = {"model": output, "method": method.name, "classes": trained.counts}
        return print_json(record, dataset.diagnostics)
    say(f"Saved {output}: {trained.sentence}")


@data_command
@click.argument("model")
@click.argument("data")
@click.option(
    "--not-sure", type=float, default=0.0, metavar="0..1", help="Mark labels below this confidence."
)
@click.option("--output", metavar="CSV", help="Also write the labels to this file.")
@click.option("--bouts", metavar="CSV", help="With windows: write the bouts to this file.")
@click.option("--times", metavar="CSV", help="With windows: write the time in each class to this file.")
@click.option("--map", "maps", metavar="PNG|FOLDER", help="With tiles: paint each image's class map.")
def predict(
    request: Request,
    model: str,
    not_sure: float,
    output: str | None,
    bouts: str | None,
    times: str | None,
    maps: str | None,
) -> None:
    """Label new samples with a saved model. DATA needs no labels."""
    from klgui.models.prediction import open_new, predict_samples
    from klgui.storage.model_file import load_model

    if not 0 <= not_sure <= 1:
        raise KlguiError(f"--not-sure takes a confidence from 0 to 1, not {not_sure:g}.")
    check_outputs((output, bouts, times))
    given = dict(request.settings)
    if folder := given.pop(weights.PRETRAINED.key, None):  # only says where the model's network lies
        with progress_bar("Checking the network") as progress:
            weights.locate(str(folder), progress)
    trained = load_model(Path(model))
    reading = trained.plan.resolved | request.import_settings
    _check_options(reading, (bouts, times), maps)
    alpha = float(ALPHA.parse(given.pop(ALPHA.key))) if ALPHA.key in given and WINDOW.read(reading) else None
    fixed = [key for key, value in given.items() if trained.description.settings.get(key) != value]
    if fixed or request.parents or request.classes or request.labelling:
        raise KlguiError(
            f"The model has fixed {listed(fixed) or 'its classes'}. To change that, train again."
        )
    with progress_bar("Reading") as progress:
        dataset = open_new(trained, request.source, progress.part(0, 0.3), request.cleaning, request.excluded)
        kept = (sample for sample in with_filters(dataset, request.filters).samples if not sample.excluded)
        dataset = replace(dataset, samples=tuple(kept))
        map_files = _map_files(dataset, maps) if maps else {}
        check_outputs((output, bouts, times, *map_files.values()), (Path(model), *request.inputs(dataset)))
        found = predict_samples(trained, dataset, progress.part(0.3, 1), alpha)
    tell(found.diagnostics)
    if output:
        write_csv(output, found.rows(not_sure))
    if found.bouts and bouts:
        write_csv(bouts, found.bouts.rows())
    if found.bouts and times:
        write_csv(times, found.bouts.time_rows())
    if maps:
        _write_maps(found, trained.description.tree, map_files)
    records = found.records(not_sure)
    if request.as_json:
        record = {
            "predictions": records,
            "counts": found.counts,
            "score": found.score and found.score.record(),
            "bouts": found.bouts.records() if found.bouts else [],
            "time_in_classes": found.bouts.time_records() if found.bouts else [],
            "skipped": dataset.skipped,
        }
        return print_json(record, found.diagnostics)
    remarks = {"not_sure": "not sure", "in_training": "trained on"}
    rows = (
        (
            r["sample"],
            found.answer_names[answer],
            ", ".join([f"nearest is {r['label']}"] * doubted + [remarks[key] for key in remarks if r[key]]),
            "" if doubted else percent(r["confidence"]),
        )
        for r, answer, doubted in zip(records, found.answers, found.doubted.tolist(), strict=True)
    )
    print_table(["Sample", "Label", "Remark", "Confidence"], rows, text_columns=3)
    print_table(["Label", "Samples"], ((name, f"{count:,}") for name, count in found.counts.items() if count))
    if found.score:
        say(found.score.sentence)
    if found.bouts:
        _print_bouts(found.bouts)
    print_skipped(dataset.skipped)


def _check_options(settings: Settings, tables: Sequence[str | None], maps: str | None) -> None:
    """`settings` are those that the new data is read with, and `tables` the files of bouts and of times."""
    if any(tables) and not WINDOW.read(settings):
        raise KlguiError("--bouts and --times need windows. Train with --set window=SECONDS.")
    if maps and not TILE.read(settings):
        raise KlguiError("--map needs tiles. Train with --set tile=PIXELS.")
    if maps and not _is_picture(maps) and not Path(maps).is_dir():
        raise KlguiError(f"--map takes a .png file or a folder that exists, not '{maps}'.")


def _map_files(dataset: Dataset, output: str) -> dict[str, Path]:
    """Where each image's map goes: one to a .png file, or any number into a folder."""
    images = dict.fromkeys(sample.piece.source for sample in dataset.samples if sample.piece)
    if _is_picture(output):
        if len(images) > 1:
            raise KlguiError(f"There are {len(images):,} images, so --map needs a folder.")
        return dict.fromkeys(images, Path(output))
    files, taken = {}, set[str]()
    for image in images:
        name = re.sub(r"[^\w.-]+", "_", image)
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        files[image] = Path(output, f"{name}.map.png")
    return files


def _write_maps(found: Predictions, tree: ClassTree, files: dict[str, Path]) -> None:
    from klgui.models.class_map import ClassMap
    from klgui.storage.atomic import replacing

    colours = [class_colour(leaf.colour) for leaf in tree.active().leaves()] + [class_colour(NO_CLASS)]
    for one in ClassMap.all_of(found.dataset, found.answers):
        with replacing(files[one.source]) as file:
            one.painted(found.answer_names, colours).save(file, "PNG")


def _print_bouts(bouts: Bouts) -> None:
    rows = ((s.source, s.label, f"{s.start:.10g}", f"{s.end:.10g}") for s in bouts.stretches)
    print_table(["Recording", "Bout", *map(bouts.clock.header, ("Start", "End"))], rows, text_columns=2)
    times = (
        (r["source"], r["label"], str(r["bouts"]), f"{r['seconds']:.10g}", percent(r["share"]))
        for r in bouts.time_records()
    )
    print_table(["Recording", "Class", "Bouts", bouts.clock.header("Time"), "Share"], times, text_columns=2)


def _is_picture(output: str) -> bool:
    return output.lower().endswith(".png")
