"""How the page is set."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from klgui.core.cache import digest
from klgui.data.tree import ClassTree
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.matrices import END_TO_END, Matrix
from klgui.figures.chart import Cell
from klgui.ui.context.settings import SettingsKey


class ResultsSettings(msgspec.Struct, frozen=True):
    run: str = ""  # one of `keys_of`; empty follows the best
    other: str = ""  # the run that it is compared with
    matrix: str = END_TO_END
    view: str = "rows"
    order: str = "tree"
    pairing: str = "sides"
    folded: tuple[str, ...] = ()
    cell: tuple[str, ...] = ()  # the true and the predicted name; empty follows the worst confusion
    tab: str = "samples"
    by: str = ""  # the field whose values are scored; empty follows the groups
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0  # below it the answer is "not sure"


SETTINGS = SettingsKey("results", ResultsSettings())


def keys_of(results: Iterable[RunResult]) -> dict[RunResult, str]:
    """Runs that differ only in their groups, filters or class field are told apart by those."""
    keys: dict[RunResult, str] = {}
    for result in results:
        key = key_of(result)
        keys[result] = digest(key, result.description.labelling) if key in keys.values() else key
    return keys


def key_of(result: RunResult) -> str:
    """The same after a project is saved and its data has moved."""
    made = result.description
    settings = sorted(made.settings.items())
    tree = _spelled(made.tree).encode(errors="backslashreplace")
    return digest(made.method, settings, made.hierarchical, made.split, made.seed, tree, result.samples)


def _spelled(node: ClassTree) -> str:
    """Projects store the keys, so this text must stay as it is when `ClassTree` gains a field."""
    children = ", ".join(map(_spelled, node.children)) + ("," if len(node.children) == 1 else "")
    own = f"labels={node.labels!r}, colour={node.colour}, enabled={node.enabled}"
    return f"ClassTree(name={node.name!r}, children=({children}), {own})"


def cell_of(shown: ResultsSettings, matrix: Matrix, compared: bool) -> Cell | None:
    """The one that is chosen. A run by itself falls back on its worst confusion."""
    rows, columns, names = matrix.rows.names, matrix.columns.names, shown.cell
    if len(names) == 2 and names[0] in rows and names[1] in columns:
        return rows.index(names[0]), columns.index(names[1])
    return None if compared else next(iter(matrix.worst(1)), (0, int(matrix.confusion.right[0])))
