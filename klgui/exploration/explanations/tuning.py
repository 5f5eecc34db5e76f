"""What a run chose from its training parts, in plain words."""

from collections import Counter

from klgui.evaluation.methods import PARAMETERS
from klgui.evaluation.results import VIEWS, RunResult


def tuned_sentences(result: RunResult, stage: int | None = None) -> list[str]:
    choices = result.chosen(stage)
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
