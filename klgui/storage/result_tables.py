"""Results as rows for `spreadsheet.write_csv`, and as LaTeX."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from klgui.classifiers.catalogue import learner_from
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.methods import resolve
from klgui.evaluation.results import Confusion, RunResult
from klgui.exploration.explanations.matrices import Matrix
from klgui.features.batch import Batch
from klgui.figures.captions import matrix_caption

MAX_MATRIX_SAMPLES = 8000

Row = list[object]

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # Braces keep these from the line break before them, and from ligatures.
    **{character: "{" + character + "}" for character in "[]*`-"},
}


def _matrix_rows(
    corner: str, rows: Sequence[str], columns: Sequence[str], values: np.ndarray
) -> Iterator[Row]:
    yield [corner, *columns]
    for name, row in zip(rows, values, strict=True):
        yield [name, *row]


def confusion_rows(confusion: Confusion) -> Iterator[Row]:
    return _matrix_rows("truth \\ predicted", confusion.rows, confusion.columns, confusion.counts)


def prediction_rows(run: FinishedRun) -> Iterator[Row]:
    """`count` is 1, unless the run was scored by event."""
    made, classes, fields = run.result.decisions, run.result.classes, list(run.tested.fields)
    header = ["split", "sample", "truth", "predicted", "confidence", "count"]
    header += [f"score {name}" for name in classes if made.scores is not None]
    yield [*header, *(f"field {name}" if name in header else name for name in fields)]
    columns = (made.split, made.sample, made.truth, made.predicted, made.confidence, made.count)
    for row, own in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        split, sample, truth, predicted, *rest = own
        rest += [] if made.scores is None else list(made.scores[row])
        rest += [run.tested.samples[sample].fields.get(name, "") for name in fields]
        yield [split + 1, run.result.samples[sample], classes[truth], classes[predicted], *rest]


def has_divergences(result: RunResult) -> bool:
    return bool(result.parameters.get("measure") or result.view_shares())


def divergence_rows(run: FinishedRun, progress: Progress) -> Iterator[Row]:
    """From each sample to each other under the run's measure, with densities fitted to all the samples."""
    description = run.result.description
    dataset = run.dataset.with_labelling(description.labelling)
    used = np.flatnonzero(dataset.targets >= 0)
    if len(used) > MAX_MATRIX_SAMPLES:
        raise KlguiError(
            f"A matrix of {len(used):,} samples is past the limit of {MAX_MATRIX_SAMPLES:,}. "
            "Switch some classes off and run again.",
            "over_limit",
        )
    batch = Batch.of_dataset(dataset).limited_to(used)
    method = run.result.method or resolve(description.method, dataset, description.settings)
    values = learner_from(method).divergences(Training.of(dataset, batch, description.seed), progress)
    names = [dataset.samples[index].name for index in used]
    return _matrix_rows("from \\ to", names, names, values)


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in re.sub(r"[\s\x00-\x1f\x7f]+", " ", text))


def confusion_latex(matrix: Matrix) -> str:
    """A table of row percentages that needs no package."""
    confusion = matrix.confusion
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{latex_text(matrix_caption(matrix, 'rows'))}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(confusion.columns) + 1)}}}",
        r"\hline",
        " & ".join(["", *map(latex_text, confusion.columns), "$n$"]) + r" \\",
        r"\hline",
    ]
    rows = zip(confusion.rows, confusion.row_shares, confusion.right, matrix.row_sizes(), strict=True)
    for name, shares, right, total in rows:
        cells = [f"{100 * share:.1f}" if total else "--" for share in shares]
        cells[right] = rf"\textbf{{{cells[right]}}}"
        lines.append(" & ".join([latex_text(name), *cells, str(total)]) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table}", ""])
