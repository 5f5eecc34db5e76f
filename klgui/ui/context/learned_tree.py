"""Groups taken from the dendrogram have seen the test samples. This remembers which they are."""

import re

from klgui.data.tree import ClassTree
from klgui.exploration.distributions.dendrogram import GROUP_NAME
from klgui.ui.context.settings import SettingsKey
from klgui.ui.context.state import State

CAUTION = (
    "This tree has seen all the data, test samples included, so hierarchical scores on it can lean high."
)
_KEY = SettingsKey("learned-groups", list[list[str]]())


def adopt(state: State, tree: ClassTree) -> None:
    """Groups that the user had made already stay their own."""
    assert state.dataset
    known = [*state.settings.get(_KEY), *_groups(state.dataset.tree)]
    new = [labels for labels in _groups(tree) if labels not in known]
    state.settings.put(_KEY, [*state.settings.get(_KEY), *new])
    state.set_tree(tree)


def caution(state: State, tree: ClassTree) -> str:
    """Empty unless a group was learned. It is known by its name or, once renamed, by its members."""
    named = any(re.fullmatch(rf"{GROUP_NAME} \d+", node.name) for node in tree.walk() if node.children)
    learned = state.settings.get(_KEY)
    return CAUTION if named or (learned and any(labels in learned for labels in _groups(tree))) else ""


def _groups(tree: ClassTree) -> list[list[str]]:
    groups = (node for node in tree.walk() if node.name and node.children)
    return [sorted(label for leaf in group.leaves() for label in leaf.labels) for group in groups]
