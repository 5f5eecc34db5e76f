"""How the page is set, as it is kept in `State.view`."""

from typing import Any

import msgspec

from klgui.core.cache import digest
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.matrices import END_TO_END

KEY = "results"


class Shown(msgspec.Struct):
    run: str = ""  # a `key_of`; empty follows the best
    other: str = ""  # the run that it is compared with
    matrix: str = END_TO_END
    view: str = "rows"
    order: str = "tree"
    pairing: str = "sides"
    folded: list[str] = []
    cell: list[str] = []  # the true and the predicted name; empty follows the worst confusion
    tab: str = "samples"
    threshold: float = 0.0  # the score under which the answer is "not sure"

    @classmethod
    def read(cls, view: dict[str, Any]) -> "Shown":
        try:
            return msgspec.convert(view.get(KEY, {}), cls)
        except msgspec.ValidationError:
            return cls()

    def write(self, view: dict[str, Any]) -> None:
        view[KEY] = msgspec.to_builtins(self)


def key_of(result: RunResult) -> str:
    """The same after a project is saved and its data has moved."""
    made = result.description
    settings = sorted(made.settings.items())
    return digest(made.method, settings, made.hierarchical, made.split, made.seed, made.tree, result.samples)
