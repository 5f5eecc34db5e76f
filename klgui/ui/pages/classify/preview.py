"""What a run is about to do: the decisions that it makes, and which samples train and test."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from klgui.classifiers.model import branchings
from klgui.core.diagnostics import Diagnostic
from klgui.core.palette import class_colour
from klgui.core.text import counted, levels
from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.evaluation.description import RunDescription
from klgui.evaluation.splits import Split
from klgui.figures.chart import ACCENT, GREY, PALE, Axis, Boxes, Chart, Line, Listing, Mark, Panel, Text
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, row_of, scrolled

_MOST_ROWS, _MOST_ROUNDS, _MOST_COLOURS = 8, 5, 12
_ROWS = Listing(heights=(16, 44))


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(theme.px(_MOST_ROWS * _ROWS.heights[0] + 68))
        self.tree, self.rounds = (ChartView(name, has_table=False) for name in ("Decisions", "Rounds"))
        self.tree_card, self.rounds_card = (
            Card(body=[(scrolled(view, True), 1)]) for view in (self.tree, self.rounds)
        )
        row_of(self, (self.tree_card, 2), (self.rounds_card, 3))

    def show_run(
        self, run: RunDescription, dataset: Dataset, splits: Sequence[Split], notes: Sequence[Diagnostic]
    ) -> None:
        """A run on a second data set has no `splits`."""
        tree = run.tree.active()
        tree = tree if run.hierarchical else ClassTree(children=tuple(tree.leaves()))
        stages = len(branchings(tree))
        of_tree = [f"{stages:,} decisions, in stages." if stages > 1 else "One decision."]
        of_rounds = ["Faint samples train, and solid ones test."]
        of_rounds += [f"The first {_MOST_ROUNDS} of {len(splits):,} rounds."] * (len(splits) > _MOST_ROUNDS)
        for note in notes:
            (of_tree if note.code in ("derived_tree", "no_tree") else of_rounds).append(note.text)
        self.tree_card.set_title("What is decided", " ".join(of_tree))
        self.tree.show_chart(_tree_chart(tree))
        self.rounds_card.set_title("What trains, what tests", " ".join(of_rounds))
        self.rounds_card.setVisible(bool(splits))
        if run.is_one_class and (good := run.normal):
            is_good = dataset.targets == dataset.classes.index(good.name)
            splits = [Split(split.train[is_good[split.train]], split.test) for split in splits]
        self.rounds.show_chart(_rounds_chart(dataset, splits[:_MOST_ROUNDS]) if splits else None)
        self.show()


def _tree_chart(tree: ClassTree) -> Chart:
    """As deep as the rows allow. A group that is not opened has one row, as have the last of very many."""
    stages = {fork.node: place + 1 for place, fork in enumerate(branchings(tree))}
    depth, rows = 1, list(tree.children)
    while rows != (deeper := [one for node in rows for one in node.children or [node]]):
        if len(deeper) > _MOST_ROWS:
            break
        depth, rows = depth + 1, deeper
    names, colours, lines, tags = list[str](), list[str](), list[Mark](), list[Mark]()

    def row(name: str, colour: str) -> tuple[float, float]:
        names.append(name)
        colours.append(colour)
        return 0, len(names) - 1

    def place(node: ClassTree, x: int) -> tuple[float, float]:
        name = levels(node.name)[-1] or node.name
        if node.is_leaf:
            return row(name, class_colour(node.colour))
        if x == 0:
            return row(f"{name} ({counted(len(node.leaves()), 'class', 'classes')})", PALE)
        shown = node.children[: _MOST_ROWS - (len(node.children) > _MOST_ROWS)]
        ends = [place(child, x - 1) for child in shown]
        if rest := len(node.children) - len(shown):
            ends.append(row(f"{rest:,} more", PALE))
        middle = (ends[0][1] + ends[-1][1]) / 2
        lines.extend(Line([start, x, x], [y, y, middle], GREY, width=0.5, square=True) for start, y in ends)
        if node.name in stages:
            tag = f"Stage {stages[node.name]}" if len(stages) > 1 else "Which?"
            tags.append(Text(x, middle, tag, ACCENT, "tag"))
        return x, middle

    place(tree, depth)
    across, down = Axis(limits=(0, depth + 0.5), ticks=()), Axis(names=names, colours=colours)
    return Chart([Panel(lines, across, down, aids=tags, listing=_ROWS)])


def _rounds_chart(dataset: Dataset, splits: Sequence[Split]) -> Chart:
    """A row for each round, with the samples side by side: class by class, in the order of their tests."""
    used = np.flatnonzero(dataset.truth >= 0)
    roles = np.array([2 * np.isin(used, split.test) + np.isin(used, split.train) for split in splits])
    colours = [class_colour(leaf.colour) for leaf in dataset.tree.active().leaves()]
    classes = dataset.truth[used]
    if len(colours) > _MOST_COLOURS:
        colours, classes = [ACCENT], 0 * used
    order, marks = np.lexsort([*-roles[::-1], classes]), []
    for row, own in enumerate(roles):
        runs = (3 * classes + own)[order]
        edges = np.flatnonzero(np.diff(runs, prepend=-1, append=-1))
        for role, opacity in ((1, 0.22), (2, 1.0)):
            at = np.flatnonzero(runs[edges[:-1]] % 3 == role)
            corners = [(edges[n], row - 0.36, edges[n + 1], row + 0.36) for n in at]
            marks.append(Boxes(corners, [colours[runs[edges[n]] // 3] for n in at], opacity=opacity))
    down = Axis(names=[f"Round {row + 1}" for row in range(len(splits))])
    sizes = [f"{len(split.train):,} train, {len(split.test):,} test" for split in splits]
    return Chart([Panel(marks, Axis(limits=(0, len(used)), ticks=()), down, values=sizes, listing=_ROWS)])
