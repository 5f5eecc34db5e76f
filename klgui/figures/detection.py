"""The ROC and precision-recall curves of a run."""

import numpy as np

from klgui.evaluation.detection import Detection
from klgui.exploration.explanations.leaderboard import area_sentence, catch_words
from klgui.features.batch import evenly
from klgui.figures.chart import GREY, Axis, Chart, Dots, Line, Panel, handle

_MOST_POINTS = 1500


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

    catches = f"Share of {detection.bad} caught"
    return Chart(
        [
            panel("ROC curve", "False alarms", catches, false, caught, [0, 100]),
            panel(
                "Precision and recall",
                catches,
                "Alarms that are right",
                caught,
                precision,
                [precision[-1]] * 2,
            ),
        ],
        f"Telling {detection.bad} from {detection.good}, at every threshold. The one shown "
        f"{catch_words(detection, threshold)}. {area_sentence(detection)}",
        table=lambda: [
            ("threshold (log odds)", "false alarms", "caught", "precision"),
            *np.column_stack([thresholds, *rates]).tolist(),
        ],
    )
