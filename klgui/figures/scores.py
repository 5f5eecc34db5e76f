"""The leaderboard as a figure."""

from collections.abc import Sequence

import numpy as np

from klgui.exploration.explanations.leaderboard import LeaderboardRow, score_text
from klgui.figures.captions import board_caption, footnote
from klgui.figures.chart import GREY, Axis, Chart, Dots, Line, Panel, broken


def leaderboard_chart(board: Sequence[LeaderboardRow]) -> Chart:
    rows, in_pairs = np.arange(len(board)), np.tile([True, False], len(board))
    scores = 100 * np.array([row.result.balanced_accuracy for row in board])
    ends = 100 * np.array([row.interval for row in board]).ravel()
    chance = 100 * np.repeat([row.result.chance for row in board], 2)
    marks = (
        Dots(scores, rows, label="Score", size=5),
        Line(*broken(ends, rows.repeat(2), in_pairs), label="95% interval", width=1.2),
        Line(*broken(chance, (rows[:, None] + [-0.5, 0.5]).ravel(), in_pairs), GREY, "Chance", dashes=2),
    )
    names = [
        f"{row.name}{' ⚠' * bool(row.flag)} (n = {len(np.unique(row.result.decisions.sample)):,})"
        for row in board
    ]
    across = Axis("Balanced accuracy (%)", (max(min(chance.min(), ends.min()) - 5, 0), 102))
    texts = [score_text(row.result.balanced_accuracy) for row in board]
    said = [footnote(*(row.result for row in board)), *(f"⚠ {row.outdated}" for row in board if row.outdated)]
    panel = Panel(marks, across, Axis(names=names), values=texts)
    return Chart([panel], board_caption(board), footnote=" ".join(dict.fromkeys(said)), wide=True)
