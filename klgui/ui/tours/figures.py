"""The figures that a tour's text may name in braces, from the runs that are at hand."""

from klgui.ui.context.state import State

_MISSING = (
    "This step speaks of results that are not there. To run the methods again, press Back and then Next."
)


def filled(text: str, state: State) -> str:
    if "{" not in text:
        return text
    try:
        return text.format_map(_figures(state))
    except KeyError:
        return _MISSING


def _figures(state: State) -> dict[str, str]:
    """`chance`, and by method its balanced accuracy: `js` flat, `js-staged`, and `js-first` for stage 1."""
    from klgui.exploration.explanations.leaderboard import score_text  # slow to import

    found = {}
    for run in state.runs:  # the newest comes last
        result, method = run.result, run.result.description.method
        if state.outdated(run):
            continue
        found["chance"] = f"{round(100 * result.chance, 1):g}%"
        if result.description.hierarchical:
            found[f"{method}-staged"] = score_text(result.balanced_accuracy)
            found[f"{method}-first"] = score_text(result.stage(0).balanced_accuracy)
        else:
            found[method] = score_text(result.balanced_accuracy)
    return found
