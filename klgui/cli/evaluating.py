"""`run`: evaluating methods on the same splits."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from klgui.cli.options import Request, WantedFigure, data_command, figure_options, normal_option
from klgui.cli.output import percent, print_json, print_table, progress_bar, say, tell, warn
from klgui.core.errors import KlguiError
from klgui.core.presets import PRESET
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.experiment import Experiment, FailedRun, run_all
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.methods import method_named
from klgui.evaluation.record import comparison_records, run_record
from klgui.evaluation.results import Confusion, grade_scores
from klgui.evaluation.splits import FORMS, Plan
from klgui.exploration.explanations.leaderboard import (
    LeaderboardRow,
    detection_sentence,
    headline,
    leaderboard,
    plan_sentence,
)
from klgui.exploration.explanations.matrices import END_TO_END, Matrix
from klgui.features.describe import describe
from klgui.features.extractor import Extractor
from klgui.features.loading import open_like
from klgui.figures.matrices import confusion_chart
from klgui.storage.outputs import check_outputs, files_of
from klgui.storage.result_tables import prediction_rows
from klgui.storage.spreadsheet import write_csv

_WIDEST_MATRIX, _MOST_GROUPS = 12, 30


@data_command
@click.option("--method", "names", multiple=True, metavar="NAME", help="A method; see `klgui methods`.")
@click.option(
    "--split", help=f"One of {FORMS}. By default the preset's, the data's own, or folds of whole groups."
)
@click.option("--test", metavar="DATA2", help="Train on all of DATA and test on DATA2.")
@click.option("--hierarchical", is_flag=True, help="Decide level by level down the class tree.")
@click.option("--flat", is_flag=True, help="With --hierarchical, run each method both ways.")
@normal_option
@click.option("--by", metavar="FIELD", help="Also score each value of this field. By default, each group.")
@click.option("--predictions", metavar="CSV", help="Also write the first run's decisions to this file.")
@click.option("--report", metavar="FILE", help="Also write a self-contained HTML report.")
@figure_options("the best run's confusion matrix")
def run(
    request: Request,
    names: Sequence[str],
    split: str | None,
    test: str | None,
    hierarchical: bool,
    flat: bool,
    by: str | None,
    predictions: str | None,
    report: str | None,
    figure: str | None,
    width: float | None,
) -> int:
    """Evaluate each method on the same splits."""
    preset = PRESET.read(request.settings)
    experiment = Experiment.of_preset(preset) if preset else Experiment([])
    experiment.methods = [method_named(name).name for name in names] or experiment.methods
    if not experiment.methods:
        raise KlguiError("Name at least one --method. `klgui methods` lists them.")
    if split and test:
        raise KlguiError("--test trains on all of DATA, so it cannot go with --split.")
    experiment.mode = ("both" if flat else "hierarchical") if hierarchical else "flat"
    experiment.split = str(Plan.parse(split)) if split else experiment.split
    experiment.test, experiment.seed, experiment.settings = test, request.seed, request.settings
    if report and report.lower().endswith(".pdf"):
        raise KlguiError("--report writes HTML, so name a file like report.html. The window exports a PDF.")
    wanted = WantedFigure.of(figure, width)
    outputs = (report, figure, predictions)
    dataset = request.open_for(experiment.methods, *outputs)
    if test:
        check_outputs(outputs, _test_files(test, dataset))
    elif by:
        dataset.field_named(by)  # an unknown one is refused before the work
    if wanted:
        wanted.refuse_within(dataset)
    tell(dataset.diagnostics)
    with progress_bar("Running") as progress:
        planned = experiment.runs(dataset, progress.part(0, 0.05))
        outcomes = list(run_all(planned, dataset, progress.part(0.05, 1)))
    runs = [outcome for outcome in outcomes if isinstance(outcome, FinishedRun)]
    failed = [outcome for outcome in outcomes if isinstance(outcome, FailedRun)]
    if not runs:
        raise failed[0].error
    results = [run.result for run in runs]
    for warning in dict.fromkeys(w for result in results for w in result.warnings if w not in dataset.notes):
        warn(warning)
    board, field = leaderboard(runs, dataset.labelling, {}), runs[0].tested.field_named(by) if by else ""
    if request.as_json:
        with progress_bar("Measuring") as progress:
            summary = describe(dataset, request.settings, progress)
        record = {
            "dataset": summary,
            "runs": [run_record(run, field) for run in runs],
            "comparisons": comparison_records(results),
            "best": {"run": results.index(board[0].result), "balanced_accuracy": board[0].fair_score},
            "failed": [{"method": one.description.method, **one.diagnostic.record()} for one in failed],
        }
        print_json(record)
    else:
        say(f"{dataset.name}. {f'Tested on {test}.' if test else plan_sentence(results[0])}\n")
        _print_results(runs, board, field)
    for failure in failed:
        warn(f"{failure.headline} {failure.diagnostic.sentence}")
    if report:  # last, so that a failure to write it costs no score
        from klgui.storage.report.page import write_report

        with progress_bar("Writing the report") as progress:
            write_report(Path(report), runs, progress)
    if predictions:
        write_csv(predictions, prediction_rows(runs[0]))
    if wanted:
        wanted.write(confusion_chart(Matrix.of(board[0].result, END_TO_END)), request.as_json)
    return 2 if failed else 0


def _test_files(test: str, training: Dataset) -> Iterator[Path]:
    """A generator, so that the test data is read for this only where an output exists already."""
    with progress_bar("Reading") as progress:
        tested = open_like(DataSource(test), training.plan, Extractor.of(training, {}).dimensions, progress)
    yield from files_of(tested)


def _print_results(runs: list[FinishedRun], board: list[LeaderboardRow], field: str) -> None:
    for result in (run.result for run in runs):
        _print_confusion(f"{result.title}: rows are the truth", result.confusion)
        if graded := grade_scores(result):
            say(f"{graded.sentence}\n")
        for place, fork in enumerate(result.branchings if result.description.hierarchical else ()):
            _print_confusion(f"Stage {place + 1}: {fork.node or 'all classes'}", result.stage(place))
            if len(result.stage_in_detail(place).rows) > len(fork.choices):
                _print_confusion(f"Stage {place + 1}, in detail", result.stage_in_detail(place))
        for name, share in result.view_shares().items():
            say(f"{share:4.0%}  {name}")
    scores = [run.scores_by(field) for run in runs]
    if field or 0 < len(scores[0]) <= _MOST_GROUPS:
        headers = (f"Accuracy of {run.result.description.method}" for run in runs)
        values = (
            [own[0].value or "(none)", own[0].samples, *(percent(s.accuracy) for s in own)]
            for own in zip(*scores, strict=True)
        )
        print_table([field or "Group", "Samples", *headers], values)
    both = len({row.mode for row in board}) > 1
    rows = (
        (
            row.result.description.method + (f", {row.mode}" if both else ""),
            percent(row.result.accuracy),
            percent(row.result.balanced_accuracy),
            " to ".join(map(percent, row.interval)),
            f"{row.result.seconds:.1f}",
            "; ".join(filter(None, [row.verdict if len(board) > 1 else "", row.flag])),
        )
        for row in board
    )
    print_table(["Method", "Accuracy", "Balanced", "95% interval", "Seconds", ""], rows)
    for row in board:
        if row.detection:
            say(f"{row.result.description.method}: {detection_sentence(row.detection)}")
        if row.stages:
            say(f"{row.result.description.method}, balanced accuracy by stage: {row.stage_scores()}.")
    for sentence in dict.fromkeys(found.sentence for row in board for found in row.cautions):
        say(sentence)
    say(". ".join(headline(board)))


def _print_confusion(title: str, confusion: Confusion) -> None:
    names, recall = confusion.rows, list(map(percent, confusion.recall))
    if len(confusion.columns) <= _WIDEST_MATRIX:
        say(title)
        rows = [[names[row], *counts, recall[row]] for row, counts in enumerate(confusion.counts.tolist())]
        rows.append(["Precision", *map(percent, confusion.precision), ""])
        return print_table(["", *confusion.columns, "Recall"], rows)
    say(f"{title}. The classes most often missed (--json has the whole matrix):")
    mistakes = confusion.counts.copy()
    mistakes[np.arange(len(mistakes)), confusion.right] = 0
    worst = [row for row in np.argsort(confusion.recall, kind="stable")[:10] if mistakes[row].any()]
    rows = [[names[row], confusion.columns[mistakes[row].argmax()], recall[row]] for row in worst]
    print_table(["Class", "Most often taken for", "Recall"], rows, text_columns=2)
