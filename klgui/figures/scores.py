"""Figures of scores: the leaderboard, and a run's ROC and precision-recall curves."""

from collections.abc import Sequence

import numpy as np

from klgui.evaluation.detection import Detection
from klgui.exploration.explanations.leaderboard import LeaderboardRow, area_sentence, catch_words, score_text
from klgui.features.batch import evenly
from klgui.figures.captions import board_caption
from klgui.figures.chart import ACCENT, GREY, WARNING, Axis, Chart, Dots, Line, Mark, Panel, handle

_MOST_POINTS = 1500


def leaderboard_chart(board: Sequence[LeaderboardRow]) -> Chart:
    marks: list[Mark] = []
    for place, row in enumerate(board):
        colour = GREY if row.outdated else WARNING if row.flag else ACCENT
        score, interval, chance = ("Score", "95% interval", "Chance") if place == 0 else ("", "", "")
        guessing, around = [100 * row.result.chance] * 2, [place - 0.5, place + 0.5]
        marks.append(Dots([100 * row.result.balanced_accuracy], [place], colour, score, size=5))
        marks.append(Line(100 * np.array(row.interval), [place, place], colour, interval))
        marks.append(Line(guessing, around, GREY, chance, print_dashes=2, width=0.7))
    ends = [100 * end for row in board for end in (*row.interval, row.result.chance)]
    names = [
        f"{row.name}{' ⚠' * bool(row.flag)} (n = {len(np.unique(row.result.decisions.sample)):,})"
        for row in board
    ]
    across = Axis("Balanced accuracy (%)", (max(min(ends) - 5, 0), 102))
    texts = [score_text(row.result.balanced_accuracy) for row in board]
    panel = Panel(marks, across, Axis(names=names), values=texts)
    return Chart([panel], board_caption(board), wide=True)


def detection_chart(detection: Detection, threshold: float) -> Chart:
    """With the point that the threshold gives."""
    thresholds, *rates = detection.curve
    false, caught, precision = 100 * np.array(rates)
    drawn = np.append(evenly(len(false), _MOST_POINTS), -1)
    at = [np.count_nonzero(thresholds > threshold)]

    def panel(title: str, across: str, up: str, x: np.ndarray, y: np.ndarray, chance: list[float]) -> Panel:
        marks = [Line([0, 100], chance, GREY, "guessing", dashes=1, width=0.5), Line(x[drawn], y[drawn])]
        axes = (Axis(f"{name} (%)", (-2, 102), grid=True) for name in (across, up))
        point = Dots(x[at], y[at], label="the threshold", size=5)
        return Panel([*marks, point], next(axes), next(axes), title, aids=handle(x[at], y[at]))

    catches, level = f"Share of {detection.bad} caught", [precision[-1]] * 2
    panels = [
        panel("ROC curve", "False alarms", catches, false, caught, [0, 100]),
        panel("Precision and recall", catches, "Alarms that are right", caught, precision, level),
    ]
    caption = (
        f"Telling {detection.bad} from {detection.good}, at every threshold. The one shown "
        f"{catch_words(detection, threshold)}. {area_sentence(detection)}"
    )
    header = "threshold (log odds)", "false alarms", "caught", "precision"
    return Chart(panels, caption, table=lambda: [header, *np.column_stack([thresholds, *rates]).tolist()])
