"""Figures of matrices: a run's confusion, its stages in their tree, and any square matrix of values."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from klgui.core.palette import class_colour
from klgui.data.tree import ClassTree
from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import percent, score_text
from klgui.exploration.explanations.matrices import END_TO_END, Matrix, shade_of, stage_of
from klgui.exploration.explanations.matrices import Axis as MatrixAxis
from klgui.figures.captions import matrix_caption, plan_name, run_name
from klgui.figures.chart import GREY, Axis, Cells, Chart, Column, Group, Panel, Pointer, Styled, colour_key
from klgui.measures.declaration import Measure

_MOST_IN_A_COLUMN, _MOST_UNZOOMED, _FEW = 6, 7, 12
_LEAST_DARKEST = 0.05  # so that a cell that reads 0.00 is never the darkest
_UNITS = {"rows": "% of the row", "columns": "% of the column", "counts": "counts"}


def confusion_chart(matrix: Matrix, view: str = "rows", other: Matrix | None = None) -> Chart:
    """`view` is one of `VIEWS`. With `other`, the cells show `matrix` less that."""
    wide = len(matrix.columns.names) > _MOST_IN_A_COLUMN
    panel = confusion_panel(matrix, view, other, matrix.rows.names, matrix.columns.names)
    caption = matrix_caption(matrix, view)
    if other:
        unit = "tests" if view == "counts" else "percentage points"
        said = f"Cells are in {unit}: blue where the first does better, orange where the second does."
        cautions = (found.text for found in score_cautions(other.result) if found.text not in caption)
        second = f"“{run_name(other.result)}”, tested by {plan_name(other.result)}"
        caption = " ".join([caption, f"Subtracted from it: {second}.", said, *cautions])
        return Chart([panel], caption, wide=wide)
    if stage_of(matrix.key) is not None or matrix.rows.folded:
        caption += f" This matrix alone scores {score_text(matrix.confusion.balanced_accuracy)}."
    return Chart([panel], caption, keys=_keys(view), wide=wide)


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
        panels.append(confusion_panel(matrix, view, None, *names, title, above[-1] if above else None))
    caption = (
        matrix_caption(Matrix.of(result, END_TO_END), view, "Confusion matrices of the stages")
        + " Each stage is scored, by balanced accuracy, on the samples that truly belong under it."
    )
    narrowest = 11 + 2.2 * max(len(fork.choices) for fork in forks)
    return Chart(panels, caption, keys=_keys(view), narrowest=narrowest)


def values_chart(
    values: np.ndarray,
    shades: np.ndarray,
    names: Sequence[str],
    title: str,
    caption: str,
    colours: Sequence[str] = (),
) -> Chart:
    """A square matrix, shaded from 0 to 1. The key gives the values of the shades that occur.

    In the window, the `colours` of a few names, or else their numbers, head the columns.
    """
    cells = Cells(
        shades * (1 - np.eye(len(names))),
        lambda row, column: "" if row == column else f"{values[row, column]:#.3g}",
        lambda row, column: "–" if row == column else _short(values[row, column]),
        diagonal=False,
    )
    keys, some = [], shades > 0
    if some.any() and np.ptp(shades[some]) > 0:
        ends = [np.flatnonzero(some)[pick(shades[some])] for pick in (np.argmin, np.argmax)]
        ticks = [(float(place), f"{values.flat[end]:.3g}") for place, end in enumerate(ends)]
        keys = [colour_key(title, (shades[some].min(), shades.max()), ticks)]
    across = down = Axis(names=names)
    if len(names) <= _FEW:
        heads = [Styled("" if colours else str(place + 1), GREY) for place in range(len(names))]
        captions = [f"{name}  {head}".strip() for name, head in zip(names, heads, strict=True)]
        across = replace(across, brief=Axis(names=heads, colours=colours))
        down = replace(down, brief=Axis(names=captions, colours=colours))

    def table() -> list[list[object]]:
        return [[title, *names], *([name, *row] for name, row in zip(names, values.tolist(), strict=True))]

    panel, wide = Panel([cells], across, down, to_scale=True), len(names) > _MOST_IN_A_COLUMN
    chart = Chart([panel], caption, keys=keys, wide=wide, table=table)
    return replace(chart, zoom="wheel") if len(names) > _MOST_UNZOOMED else chart


def divergence_chart(
    values: np.ndarray, leaves: Sequence[ClassTree], measure: Measure, alike: np.ndarray | None
) -> Chart:
    """Every pair of classes. Pairs that are `alike` hold no more than chance would give, and stay blank."""
    names, title = [leaf.name for leaf in leaves], f"{measure.title} ({measure.unit})".removesuffix(" ()")
    blank = alike if alike is not None and alike.shape == values.shape else np.zeros(values.shape, bool)
    real = np.where(blank, 0.0, values)
    caption = f"{title} from each row's class to each column's, summed over the dimensions."
    caption += " Unshaded pairs differ by no more than chance." * bool(blank.sum() > blank.trace())
    colours = [class_colour(leaf.colour) for leaf in leaves[:_FEW]]
    chart = values_chart(values, real / max(real.max(), _LEAST_DARKEST), names, title, caption, colours)
    return replace(chart, tip=partial(pair_tip, values, names, measure.unit, blank))


def pair_tip(
    values: np.ndarray, names: Sequence[str], unit: str, blank: np.ndarray | None, pointer: Pointer
) -> str:
    if pointer.target is None:
        return names[round(pointer.y)] if pointer.y > -1 else ""
    row, column = pointer.target
    chance = ", no more than chance" if blank is not None and blank[row, column] else ""
    return f"{names[row]} and {names[column]}\n{values[row, column]:.3g} {unit}{chance}"


def rates(matrix: Matrix, other: Matrix | None, of_rows: bool) -> np.ndarray:
    """Each row's recall or each column's precision, less that of `other`."""
    own, *less = (m.confusion.recall if of_rows else m.confusion.precision for m in (matrix, other) if m)
    return own - less[0] if less else own


def _short(value: float) -> str:
    """At most four characters or so."""
    return f"{value:.{2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0}f}"


def confusion_panel(
    matrix: Matrix,
    view: str,
    other: Matrix | None,
    rows: Sequence[str],
    columns: Sequence[str],
    title: str = "",
    parent: int | None = None,
) -> Panel:
    values = matrix.values(view, other)

    def worded(value: float, share: bool = True) -> str:
        if math.isnan(value):
            return "–"
        if other:
            number = round(100 * value if share else value)
            return f"{number:+,}".replace("-", "−") if number else "≈0" if value else "0"
        return percent(value) if share else f"{value:,.0f}"

    def brief(row: int, column: int) -> str:
        return worded(values[row, column], view != "counts")

    def text(row: int, column: int) -> str:
        return brief(row, column).rstrip("%") if len(columns) <= _FEW or abs(values[row, column]) > 0 else ""

    margins = (
        Column("Recall", list(map(worded, rates(matrix, other, True)))),
        Column("Precision", list(map(worded, rates(matrix, other, False)))),
    )
    cells = Cells(matrix.shades(view, other), text, brief, matrix.is_right, margins=margins)
    named = [f"{name} (n = {size:,})" for name, size in zip(rows, matrix.row_sizes(), strict=True)]
    unit = "" if other else f" ({_UNITS[view]})"
    across = Axis("Predicted class" + unit, names=columns, brief=_tree_axis("PREDICTED", matrix.columns))
    down = Axis("True class", names=named, brief=_tree_axis("TRUE", matrix.rows))
    return Panel([cells], across, down, title, parent=parent)


def _tree_axis(title: str, axis: MatrixAxis) -> Axis:
    folded = {place: name for place, name in enumerate(axis.names) if name in axis.folded}
    names = [f"▸ {text}" if place in folded else text for place, text in enumerate(axis.captions)]
    groups = [Group(span.name, f"▾ {span.caption}", span.level, span.start, span.stop) for span in axis.spans]
    return Axis(title, names=names, groups=groups, folded=folded)


def _keys(view: str) -> list[Panel]:
    """One scale, from the worst mistakes through none to all right."""
    shares = (-1, -0.5, 0, 0.5, 1)
    ticks = [(0.5 + math.copysign(shade_of(abs(one)), one) / 2, f"{100 * abs(one):g}") for one in shares]
    title = f"← wrong, right → ({_UNITS['rows' if view == 'counts' else view]})"
    return [colour_key(title, (-1, 1), ticks)]
