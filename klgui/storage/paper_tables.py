"""Rounded tables with a caption, to paste into a word processor."""

import html
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from klgui.core.errors import KlguiError
from klgui.exploration.explanations.leaderboard import LeaderboardRow
from klgui.exploration.explanations.matrices import Matrix
from klgui.figures.captions import board_caption, matrix_caption, run_name
from klgui.figures.matrices import rates
from klgui.storage.spreadsheet import as_text

MOST_ROWS = 2000
_GENOTYPE = re.compile("[+-]/[+-]")  # no formula can start so, and in a paper an apostrophe would show


class Number(str):
    """A figure that is already rounded, as against a user's text."""


@dataclass(frozen=True)
class PaperTable:
    caption: str
    rows: Sequence[Sequence[str]]  # the header first

    @classmethod
    def of(cls, caption: str, rows: Iterable[Sequence[object]]) -> "PaperTable":
        """Numbers keep three significant digits, or as many more as tell a column's values apart."""
        found = [list(row) for row in islice(rows, MOST_ROWS + 2)]
        if len(found) > MOST_ROWS + 1:
            text = f"This table has more than {MOST_ROWS:,} rows, too many for a paper. Save it as CSV."
            raise KlguiError(text, "over_limit")
        width = max(map(len, found), default=0)
        columns = zip(*(row + [""] * (width - len(row)) for row in found), strict=True)
        return cls(caption, list(zip(*map(_rounded, columns), strict=True)))

    def html(self) -> str:
        def cell(text: str, tag: str) -> str:
            side = "right" if isinstance(text, Number) else "left"
            return f'<{tag} align="{side}">{html.escape(text)}</{tag}>'

        rows = (
            f"<tr>{''.join(cell(text, 'td' if place else 'th') for text in row)}</tr>"
            for place, row in enumerate(self.rows)
        )
        table = '<table border="1" cellspacing="0" cellpadding="3" style="border-collapse: collapse">'
        return f'<meta charset="utf-8"><p>{html.escape(self.caption)}</p>{table}{"".join(rows)}</table>'

    def text(self) -> str:
        """With tabs between the cells."""
        lines = ("\t".join(" ".join(text.split()) for text in row) for row in [[self.caption], *self.rows])
        return "\n".join(lines)


def confusion_table(matrix: Matrix, view: str = "rows", other: Matrix | None = None) -> PaperTable:
    values, caption = matrix.values(view, other), matrix_caption(matrix, view)
    caption += f" Subtracted from each cell: that of “{run_name(other.result)}”." if other else ""
    recall, precision = rates(matrix, other, True), rates(matrix, other, False)
    rows: list[list[object]] = [["True class", *matrix.columns.names, "n", "Recall (%)"]]
    for name, own, size, rate in zip(matrix.rows.names, values, matrix.row_sizes(), recall, strict=True):
        cells = map(int, own) if view == "counts" else map(_percent, own)
        rows.append([name, *cells, size, _percent(rate)])
    return PaperTable.of(caption, [*rows, ["Precision (%)", *map(_percent, precision)]])


def leaderboard_table(board: Sequence[LeaderboardRow]) -> PaperTable:
    scores = ["Balanced accuracy (%)", "95% interval", "Accuracy (%)"]
    header = ["Method", *scores, "Stages", "Against the best", "p"]
    rows = [
        [
            row.name + (f" ({row.flag})" if row.flag else ""),
            _percent(row.result.balanced_accuracy),
            Number("–".join(map(_percent, row.interval))),
            _percent(row.result.accuracy),
            row.stage_scores(),
            row.verdict if len(board) > 1 else "",
            Number("< 0.001" if row.test.p_value < 0.001 else f"{row.test.p_value:.3f}") if row.test else "",
        ]
        for row in board
    ]
    columns = (column for column in zip(header, *rows, strict=True) if any(column[1:]))
    return PaperTable.of(board_caption(board), zip(*columns, strict=True))


def _percent(rate: float) -> Number:
    """100.0 only if it is."""
    return Number("–" if math.isnan(rate) else f"{100 * (min(rate, 0.999) if rate < 1 else rate):z.1f}")


def _rounded(column: Sequence[object]) -> list[str]:
    values = {float(cell) for cell in column if isinstance(cell, float | np.floating) and math.isfinite(cell)}
    digits = next((n for n in range(3, 9) if 2 * len({f"{v:.{n}g}" for v in values}) > len(values)), 3)

    def text(cell: object) -> str:
        if isinstance(cell, Number):
            return cell
        if isinstance(cell, float | np.floating) and not math.isfinite(cell):
            return Number("–")
        if isinstance(cell, int | np.integer | float | np.floating):
            whole = cell == int(cell) or abs(float(cell)) >= 10**digits
            return Number(f"{cell:z.0f}" if whole else f"{cell:#.{digits}g}".rstrip("."))
        if isinstance(cell, str) and _GENOTYPE.match(cell):
            return cell
        return "" if cell is None else str(as_text(cell))

    return [text(cell) for cell in column]
