"""What a run chose from its training parts, in plain words."""

from collections import Counter
from typing import Any

from klgui.evaluation.methods import PARAMETERS
from klgui.evaluation.results import RunResult

VIEWS = "views"


def view_shares(result: RunResult, stage: int | None = None) -> dict[str, float]:
    """How much each view counted, largest first: the mean over splits, and over stages if none is named."""
    weighed = [chosen[VIEWS] for chosen in _choices(result, stage) if VIEWS in chosen]
    titles = dict.fromkeys(title for views in weighed for title in views)
    shares = {title: sum(views.get(title, 0.0) for views in weighed) / len(weighed) for title in titles}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def tuned_sentences(result: RunResult, stage: int | None = None) -> list[str]:
    choices = _choices(result, stage)
    titles = {parameter.key: parameter.title for parameter in PARAMETERS}
    sentences = []
    for key in dict.fromkeys(key for chosen in choices for key in chosen if key != VIEWS):
        values = [chosen[key] for chosen in choices if key in chosen]
        counts = Counter(f"{value:.3g}" if isinstance(value, float) else str(value) for value in values)
        usual, times = counts.most_common(1)[0]
        if len(counts) > 1 and all(isinstance(value, int | float) for value in values):
            usual = f"{min(values):.3g} to {max(values):.3g}, most often {usual}"
        elif len(counts) > 1:
            usual = f"{usual} in {times} of {len(values)} fits"
        sentences.append(f"{titles.get(key, key.capitalize())}: {usual}.")
    return sentences


def _choices(result: RunResult, stage: int | None) -> list[dict[str, Any]]:
    return [chosen for split in result.tuned for chosen in (split if stage is None else [split[stage]])]
