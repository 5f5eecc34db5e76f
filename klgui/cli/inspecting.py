"""`describe`, `samples`, `compare` and `together`: looking at data."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import msgspec

from klgui.cli.options import Request, WantedFigure, data_command, figure_options
from klgui.cli.output import percent, print_json, print_skipped, print_table, progress_bar, say, tell
from klgui.core.diagnostics import warning
from klgui.core.errors import KlguiError
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.settings import KIND
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.record import run_record
from klgui.exploration.distributions.colours import side_colours
from klgui.exploration.distributions.compare import MAX_SHUFFLES, CountedSides
from klgui.exploration.explanations.leaderboard import leaderboard
from klgui.features.describe import describe as described
from klgui.features.summaries import SampleTable
from klgui.figures.histograms import contrast_chart
from klgui.storage.container import kind_of
from klgui.storage.project.manifest import is_whole
from klgui.storage.spreadsheet import write_csv


@data_command
def describe(request: Request) -> None:
    """Show what was read from DATA or a project: classes, fields, dimensions, and what was skipped."""
    is_project = kind_of(Path(request.data)) == "project"
    dataset, runs = _project(request) if is_project else (request.open(need_classes=False), ())
    with progress_bar("Measuring") as progress:
        found = described(dataset, request.settings, progress if is_whole(dataset) else None, again=False)
    if request.as_json:
        listed_runs = {"runs": [_saved_run(run, dataset) for run in runs]} if is_project else {}
        return print_json({**msgspec.structs.asdict(found), **listed_runs})
    classes = counted(len(found.classes), "class", "classes")
    say(f"{dataset.name}: {found.kind}, {counted(found.samples, 'sample')} in {classes}\n")
    print_table(["Class", "Samples"], found.classes.items())
    roles = {found.group_field: "kept together", found.class_field: "class"}
    if found.fields:
        fields = ((name, roles.get(name, ""), count) for name, count in found.fields.items())
        print_table(["Field", "Role", "Values"], fields, text_columns=2)
    rows = ((d.name, d.unit, d.mean, d.std) for d in found.dimensions)
    print_table(["Dimension", "Unit", "Mean", "SD"], rows, text_columns=2)
    print_skipped(found.skipped)
    if found.removed:
        print_table(["Rows left out", "Count"], found.removed.items())
    if runs:
        board = leaderboard(runs, dataset.labelling, {})
        scores = ((row.name, row.flag, percent(row.result.balanced_accuracy)) for row in board)
        print_table(["Run", "Caution", "Balanced"], scores, text_columns=2)
    for note in found.notes:
        say(note)


def _project(request: Request) -> tuple[Dataset, tuple[FinishedRun, ...]]:
    """With the project's missing or changed data among the data set's diagnostics."""
    from klgui.storage.project.file import read_project
    from klgui.storage.project.restoring import restore

    path = Path(request.data)
    if request.relabels or request.columns or request.import_settings or request.level:
        raise KlguiError(f"{path} is a project, which says how its data is read and labelled.")
    with progress_bar("Reading") as progress:
        project = restore(read_project(path), path, progress)
    said = [warning("missing_data", f"The data cannot be read: {why}") for why in project.missing.values()]
    said += [warning("data_changed", f"{name} has changed: {how}.") for name, how in project.changes.items()]
    said += project.dataset.import_diagnostics
    return replace(project.dataset, import_diagnostics=tuple(said)), project.runs


def _saved_run(run: FinishedRun, dataset: Dataset) -> dict[str, Any]:
    outdated = run.outdated(dataset.labelling, {})
    return {**run_record(run.renamed(dataset.labelling)), "outdated": outdated and outdated.record()}


@data_command
@click.option("--output", metavar="CSV", help="Write the rows to this file.")
def samples(request: Request, output: str | None) -> None:
    """List each sample, labelled or not, with its group, fields and summary numbers."""
    dataset = request.open(output, need_classes=False)
    tell(dataset.diagnostics)
    with progress_bar("Measuring") as progress:
        table = SampleTable.of(dataset, request.settings, progress)
    if output:
        write_csv(output, table.rows())
    if request.as_json:
        return print_json({"samples": table.records()}, dataset.diagnostics)
    header, *rows = table.rows()
    if output:
        return say(f"Wrote {counted(len(rows), 'sample')} to {output}.")
    print_table(list(map(str, header)), rows, text_columns=len(header) - len(table.columns))


@data_command
@click.argument("a", required=False)
@click.argument("b", required=False)
@click.option("--output", metavar="CSV", help="With no classes named: write the table to this file.")
@click.option(
    "--shuffles",
    type=click.IntRange(1, MAX_SHUFFLES),
    metavar="N",
    help="Add a p-value from N shuffles: of samples, with those that belong together as one.",
)
@figure_options("the histograms")
def compare(
    request: Request,
    a: str | None,
    b: str | None,
    output: str | None,
    shuffles: int | None,
    figure: str | None,
    width: float | None,
) -> None:
    """Compare A and B, which are classes or their parents. With neither, give statistics of all."""
    wanted = WantedFigure.of(figure, width)
    if a is None and not wanted:
        return _compare_all(request, output, shuffles)
    if a is None or b is None or output:
        raise KlguiError("Name two classes, perhaps with --figure; or none, perhaps with --output.")
    dataset = request.open(figure)
    if wanted:
        wanted.refuse_within(dataset)
    tell(said for said in dataset.diagnostics if said.severity == "warning")
    with progress_bar("Counting") as progress:
        counting, testing = progress.parts(1, 2)
        both = CountedSides.of(dataset, a, b, request.settings, counting)
        found = both.record(testing, shuffles or 0, request.seed)
    if request.as_json:
        print_json(found)
    else:
        _print_compared(found, dataset, shuffles)
    if wanted:
        colours = side_colours(dataset.tree, dataset.tree.find(found["a"]), dataset.tree.find(found["b"]))
        chart = contrast_chart(dataset, both.summary, both.sides, colours, both.contrasts, both.smoothing)
        wanted.write(chart, request.as_json)


def _compare_all(request: Request, output: str | None, shuffles: int | None) -> None:
    from klgui.exploration.statistics_table import SHUFFLES, statistics_table

    dataset = request.open(output)
    tell(dataset.diagnostics)
    with progress_bar("Testing") as progress:
        table = statistics_table(dataset, request.settings, progress, shuffles or SHUFFLES, request.seed)
    if output:
        write_csv(output, table.cells())
    if request.as_json:
        return print_json(table)
    names = dataset.classes if len(dataset.classes) <= 8 else []
    rows = []
    for row in table.rows:
        medians = (f"{own.median:.4g} ({own.n})" for own in row.classes[: len(names)])
        rows.append([row.name, row.unit, *medians, row.effect, row.p, row.p_adjusted])
    say(f"{dataset.name}: each class's median, and its number of {table.tested}s.\n")
    print_table(["Measure", "Unit", *names, "Effect", "p", "Corrected p"], rows, text_columns=2)
    say(table.methods)


def _print_compared(found: dict[str, Any], dataset: Dataset, shuffles: int | None) -> None:
    say(f"{dataset.name}: {found['a']} against {found['b']}\n")
    total, rows = {"name": "Total", "chance": found["chance"], **found["total"]}, []
    for own in (*sorted(found["dimensions"], key=lambda own: own["rank"]), total):
        test = own["chance"]
        tested = [test["level"], "{:.3g} to {:.3g}".format(*test["interval"]), test["p"]] if test else None
        rows.append([own["name"], own["kl"], own["emd"], own["js"], *(tested or [None] * 3)])
    measures = ["KL (nats)", "Earth mover's (of range)", "JS (bits)"]
    print_table(["Dimension", *measures, "JS by chance", "95% interval of JS", "p"], rows)
    if (p := found["p_value"]) is not None:
        say(f"Total JS: p = {p:.3g}, from {shuffles:,} shuffles of whole {found['shuffled']}s.")


@data_command
@click.option("--output", metavar="CSV", help="Write the pairs as a table that klgui opens as pairs.")
def together(request: Request, output: str | None) -> None:
    """Find the pairs and larger groups among tracks on a common clock."""
    from klgui.exploration.together.companions import find_company, pair_rows, records

    request = replace(request, import_settings={KIND.key: "tracks", **request.import_settings})
    dataset = request.open(output, need_classes=False)
    with progress_bar("Finding pairs") as progress:
        company = find_company(dataset, request.seed, progress)
    said = [
        one for one in dataset.diagnostics if one.code not in ("no_class", "label_origin", "group_origin")
    ]
    tell(said)
    found = records(dataset, company, groups := company.groups())
    if output:
        write_csv(output, pair_rows(dataset, company, groups))
    if request.as_json:
        return print_json(found, said)
    tracks = counted(sum(len(scene.members) for scene in company.scenes), "track")
    say(f"{counted(len(found['pairs']), 'pair')} in {counted(len(groups), 'group')}, among {tracks}.")
    rows = ((one["source"], ", ".join(one["members"]), percent(one["score"])) for one in found["groups"])
    if groups:
        print_table(["Scene", "Members", "Score"], rows, text_columns=2)
