"""Figures of matrices: a run's confusion, its stages in their tree, and any square matrix of values."""

import math
from collections.abc import Sequence

import numpy as np

from klgui.core.palette import shaded
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import percent, score_text
from klgui.exploration.explanations.matrices import END_TO_END, Matrix, matrices_of, mistake_shade, stage_of
from klgui.figures.captions import footnote, matrix_caption, run_name
from klgui.figures.chart import Axis, Cells, Chart, Panel, colour_key

_MOST_IN_A_COLUMN = 6
_UNITS = {"rows": "% of the row", "columns": "% of the column", "counts": "counts"}


def confusion_chart(matrix: Matrix, view: str = "rows", other: Matrix | None = None) -> Chart:
    """`view` is one of `VIEWS`. With `other`, the cells show `matrix` less that."""
    result, wide = matrix.result, len(matrix.columns.names) > _MOST_IN_A_COLUMN
    panel = _confusion_panel(matrix, view, other, matrix.rows.names, matrix.columns.names)
    stage = "" if stage_of(matrix.key) is None else f", s{matrices_of(result)[matrix.key][1:]}"
    if other:
        title = f"{run_name(result)} minus {run_name(other.result)}{stage}"
        unit = "tests" if view == "counts" else "percentage points"
        said = f"Cells are in {unit}: blue where the first does better, orange where the second does."
        caption = f"{matrix_caption(matrix, view)} Subtracted from it: {run_name(other.result)}. {said}"
        return Chart([panel], caption, title, footnote=f"{said} {footnote(result, other.result)}", wide=wide)
    score = matrix.confusion.balanced_accuracy if stage or matrix.rows.folded else result.balanced_accuracy
    title = f"{run_name(result)}{stage}: {score_text(score)} balanced accuracy"
    caption = matrix_caption(matrix, view)
    return Chart([panel], caption, title, keys=_keys(view), footnote=footnote(result), wide=wide)


def stages_chart(result: RunResult, view: str = "rows") -> Chart:
    """Each stage's matrix, under the stage that leads to it."""
    tree, forks, panels = result.description.tree.active(), result.branchings, []
    places = {fork.node: place for place, fork in enumerate(forks)}
    for place, fork in enumerate(forks):
        matrix = Matrix.of(result, f"stage:{place}")
        above = [places[node.name] for node in tree.path(fork.node)[:-1] if node.name in places]
        where = f", within {fork.node}" if above else ""
        title = f"Stage {place + 1}{where}: {score_text(matrix.confusion.balanced_accuracy)}"
        names = matrix.rows.captions, matrix.columns.captions
        panels.append(_confusion_panel(matrix, view, None, *names, title, above[-1] if above else None))
    caption = (
        matrix_caption(Matrix.of(result, END_TO_END), view, "Confusion matrices of the stages")
        + " Each stage is scored, by balanced accuracy, on the samples that truly belong under it."
    )
    title = f"{run_name(result)}: {score_text(result.balanced_accuracy)} balanced accuracy, end to end"
    narrowest = 11 + 2.2 * max(len(fork.choices) for fork in forks)
    return Chart(panels, caption, title, keys=_keys(view), footnote=footnote(result), narrowest=narrowest)


def values_chart(
    values: np.ndarray, shades: np.ndarray, names: Sequence[str], title: str, caption: str
) -> Chart:
    """A square matrix, shaded from 0 to 1. The key gives the values of the shades that occur."""
    cells = Cells(shaded(shades), lambda row, column: "" if row == column else f"{values[row, column]:#.3g}")
    keys, some = [], shades > 0
    if some.any() and np.ptp(shades[some]) > 0:
        ends = [np.flatnonzero(some)[pick(shades[some])] for pick in (np.argmin, np.argmax)]
        ticks = [(float(place), f"{values.flat[end]:.3g}") for place, end in enumerate(ends)]
        keys = [colour_key(title, shaded(np.linspace(shades[some].min(), shades.max(), 48)), ticks)]
    panel = Panel([cells], Axis(names=names), Axis(names=names))
    return Chart([panel], caption, title, keys=keys, wide=len(names) > _MOST_IN_A_COLUMN)


def _confusion_panel(
    matrix: Matrix,
    view: str,
    other: Matrix | None,
    rows: Sequence[str],
    columns: Sequence[str],
    title: str = "",
    parent: int | None = None,
) -> Panel:
    values, few = matrix.values(view) - (other.values(view) if other else 0), len(columns) <= 12

    def text(row: int, column: int) -> str:
        value = float(values[row, column])
        if math.isnan(value) or not value:
            return ("0" if value == 0 else "–") if few else ""
        if other:
            number = round(value if view == "counts" else 100 * value)
            return f"{number:+,}".replace("-", "−") if number else "≈0"
        return f"{value:,.0f}" if view == "counts" else percent(value).rstrip("%")

    named = [f"{name} (n = {size:,})" for name, size in zip(rows, matrix.row_sizes(), strict=True)]
    cells = Cells(shaded(matrix.shades(view, other)), text, matrix.is_right)
    across = Axis("Predicted class" + ("" if other else f" ({_UNITS[view]})"), names=columns)
    return Panel([cells], across, Axis("True class", names=named), title, parent=parent)


def _keys(view: str) -> list[Panel]:
    """One scale, from the worst mistakes through none to all right."""
    ticks = [(0.5 - float(mistake_shade(share)) / 2, f"{100 * share:g}") for share in (1, 0.25, 0.05)]
    ticks += [(0.5 + share / 2, f"{100 * share:g}") for share in (0, 0.5, 1)]
    title = f"← wrong, right → ({_UNITS['rows' if view == 'counts' else view]})"
    return [colour_key(title, shaded(np.linspace(-1, 1, 65)), ticks)]
