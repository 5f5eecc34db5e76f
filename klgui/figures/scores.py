"""The leaderboard as a figure."""

from collections.abc import Sequence

import numpy as np

from klgui.exploration.explanations.leaderboard import LeaderboardRow, score_text
from klgui.figures.captions import board_caption
from klgui.figures.chart import ACCENT, GREY, WARNING, Axis, Chart, Dots, Line, Mark, Panel


def leaderboard_chart(board: Sequence[LeaderboardRow]) -> Chart:
    marks: list[Mark] = []
    for place, row in enumerate(board):
        colour = GREY if row.outdated else WARNING if row.flag else ACCENT
        score, interval, chance = ("Score", "95% interval", "Chance") if place == 0 else ("", "", "")
        marks += [
            Dots([100 * row.result.balanced_accuracy], [place], colour, score, size=5),
            Line(100 * np.array(row.interval), [place, place], colour, interval),
            Line(
                [100 * row.result.chance] * 2,
                [place - 0.5, place + 0.5],
                GREY,
                chance,
                print_dashes=2,
                width=0.7,
            ),
        ]
    ends = [100 * end for row in board for end in (*row.interval, row.result.chance)]
    names = [
        f"{row.name}{' ⚠' * bool(row.flag)} (n = {len(np.unique(row.result.decisions.sample)):,})"
        for row in board
    ]
    across = Axis("Balanced accuracy (%)", (max(min(ends) - 5, 0), 102))
    texts = [score_text(row.result.balanced_accuracy) for row in board]
    panel = Panel(marks, across, Axis(names=names), values=texts)
    return Chart([panel], board_caption(board), wide=True)
