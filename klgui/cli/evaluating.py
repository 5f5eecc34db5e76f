"""`run`: evaluating methods on the same splits."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from klgui.cli.options import Request, data_options, writable
from klgui.cli.output import percent, print_json, print_table, progress_bar, say, warn
from klgui.core.errors import KlguiError
from klgui.core.presets import PRESET, PRESETS
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.description import DEFAULT_SPLIT, RunDescription
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.methods import method_named
from klgui.evaluation.planning import estimate_seconds
from klgui.evaluation.record import run_record
from klgui.evaluation.results import Confusion, RunResult
from klgui.evaluation.run import run as evaluated
from klgui.evaluation.splits import FORMS, Plan
from klgui.evaluation.statistics import interval
from klgui.features.describe import describe

_WIDEST_MATRIX = 12


@click.command()
@click.argument("data")
@click.option("--method", "names", multiple=True, metavar="NAME", help="A method; see `klgui methods`.")
@click.option("--split", help=f"One of {FORMS}. By default {DEFAULT_SPLIT}, or the preset's.")
@click.option("--test", metavar="DATA2", help="Train on all of DATA and test on DATA2.")
@click.option("--hierarchical", is_flag=True, help="Decide level by level down the class tree.")
@click.option("--report", metavar="FILE", help="Also write a self-contained HTML report.")
@data_options
def run(
    request: Request,
    data: str,
    names: Sequence[str],
    split: str | None,
    test: str | None,
    hierarchical: bool,
    report: str | None,
) -> None:
    """Evaluate each method on the same splits."""
    preset = PRESETS.get(PRESET.read(request.settings) or "")
    names = [method_named(name).name for name in names or (preset.methods if preset else ())]
    if not names:
        raise KlguiError("Name at least one --method. `klgui methods` lists them.", "bad_usage")
    if split and test:
        raise KlguiError("--test trains on all of DATA, so it cannot go with --split.", "bad_usage")
    plan = Plan.parse(split or (preset.split if preset else DEFAULT_SPLIT))
    report_path = None if report is None else writable(report, data, test or data)
    if report_path and report_path.suffix.lower() == ".pdf":
        raise KlguiError(
            "--report writes HTML, so name a file like report.html. The window exports a PDF.", "bad_usage"
        )
    dataset = request.open(data)
    for note in dataset.notes:
        warn(note)
    tested = None if test is None else DataSource(test)
    descriptions = [
        RunDescription(
            dataset.source,
            dataset.labelling,
            name,
            request.settings,
            hierarchical,
            str(plan),
            tested,
            request.seed,
        )
        for name in names
    ]
    seconds = [estimate_seconds(description, dataset) for description in descriptions]
    with progress_bar("Running") as progress:
        steps = progress.parts(*seconds)
        results = [evaluated(d, dataset, step) for d, step in zip(descriptions, steps, strict=True)]
    for warning in dict.fromkeys(warning for result in results for warning in result.warnings):
        warn(warning)
    if report_path:
        _write_report(report_path, results, dataset)
    if request.as_json:
        with progress_bar("Measuring") as progress:
            summary = describe(dataset, request.settings, progress)
        return print_json({"dataset": summary, "runs": [run_record(result) for result in results]})
    say(f"{dataset.name}. " + (f"Tested on {test}." if test else plan.sentence) + "\n")
    _print_results(results)


def _write_report(path: Path, results: list[RunResult], dataset: Dataset) -> None:
    from klgui.storage.report.page import write_report

    with progress_bar("Writing the report") as progress:
        write_report(path, [FinishedRun(result, dataset) for result in results], progress)


def _print_results(results: list[RunResult]) -> None:
    for result in results:
        _print_confusion(f"{result.title}: rows are the truth", result.confusion)
        for place, fork in enumerate(result.branchings if result.description.hierarchical else ()):
            _print_confusion(f"Stage {place + 1}: {fork.node or 'all classes'}", result.stage(place))
            if len(result.stage_in_detail(place).rows) > len(fork.choices):
                _print_confusion(f"Stage {place + 1}, in detail", result.stage_in_detail(place))
        for name, share in run_record(result).get("views", {}).items():
            say(f"{share:4.0%}  {name}")
    rows = (
        (
            r.description.method,
            percent(r.accuracy),
            percent(r.balanced_accuracy),
            " to ".join(map(percent, interval(r))),
            f"{r.seconds:.1f}",
        )
        for r in sorted(results, key=lambda result: -result.balanced_accuracy)
    )
    print_table(["Method", "Accuracy", "Balanced", "95% interval", "Seconds"], rows)
    say(f"Guessing would give {percent(results[0].chance)} balanced accuracy.")


def _print_confusion(title: str, confusion: Confusion) -> None:
    if len(confusion.columns) <= _WIDEST_MATRIX:
        say(title)
        rows = zip(confusion.rows, confusion.counts.tolist(), confusion.recall, strict=True)
        lines = [[name, *counts, percent(recall)] for name, counts, recall in rows]
        return print_table(
            ["", *confusion.columns, "Recall"],
            [*lines, ["Precision", *map(percent, confusion.precision), ""]],
        )
    say(f"{title}. The classes most often missed (--json has the whole matrix):")
    mistakes = confusion.counts.copy()
    mistakes[np.arange(len(mistakes)), confusion.right] = 0
    worst = [row for row in np.argsort(confusion.recall, kind="stable")[:10] if mistakes[row].any()]
    print_table(
        ["Class", "Most often taken for", "Recall"],
        (
            (confusion.rows[row], confusion.columns[mistakes[row].argmax()], percent(confusion.recall[row]))
            for row in worst
        ),
        text_columns=2,
    )
