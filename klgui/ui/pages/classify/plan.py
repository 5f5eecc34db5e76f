"""The test plan: which samples train and which test, to choose and to see."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QSpinBox, QWidget

from klgui.classifiers.model import branchings
from klgui.core.diagnostics import Diagnostic
from klgui.core.limits import MAX_SPLITS
from klgui.core.palette import class_colour
from klgui.core.text import counted, levels
from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.evaluation.description import RunDescription
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.splits import KEEPING_UNITS, Plan, Split, has_own_split
from klgui.features.occlusion import OCCLUSION
from klgui.figures.chart import ACCENT, GREY, PALE, Axis, Boxes, Chart, Line, Listing, Mark, Panel, Text
from klgui.ui.context.experiment import default_split
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, Fold, holder, row_of, scrolled
from klgui.ui.widgets.controls import Choice, LabelledSlider, button
from klgui.ui.widgets.labels import Label, named, plain_tip

# Kind -> its caption, what its count means, and the plan that it starts from.
_KINDS = {
    "grouped": ("Whole groups take turns", "Parts", Plan("grouped", 5)),
    "sources": ("Whole recordings or images take turns", "Parts", Plan("sources", 5)),
    "blocks": ("Contiguous blocks take turns", "Blocks", Plan("blocks", 5)),
    "kfold": ("Take turns (cross-validation)", "Parts", Plan("kfold", 5)),
    "holdout": ("Random share (holdout)", "Repeats", Plan("holdout", 20, 0.3)),
    "views": ("A few views of each class", "Views", Plan("views", 4)),
    "given": ("Its own train and test folders", "", Plan("given")),
}
_SECOND = "second"
_ASK = "Choose the test data"
_MOST_ROWS, _MOST_ROUNDS, _MOST_COLOURS = 8, 5, 12
_ROWS = Listing(heights=(16, 44))


class PlanCard(Card):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Test plan")
        self._test = self._group_field = ""
        self.kind = Choice({}, "Test plan", self._kind_changed)
        self.sentence = Label("", "small", wrap=True)
        self.count = QSpinBox(maximum=MAX_SPLITS)
        self.share = QSpinBox(minimum=1, maximum=99, suffix="%", singleStep=5)
        tip = "The random seed. The same number deals the samples alike, and gives the same result."
        self.seed = named(QSpinBox(maximum=2**31 - 1), "Shuffle number", tip)
        self.occlusion = LabelledSlider("Hide part of each test image", 0, 0.9, 0, 0.05, "{:.0%}".format)
        self.occlusion.setToolTip(plain_tip(OCCLUSION.help))
        self._count_title = Label()
        self._count_title.setBuddy(self.count)
        self._pickers = QWidget()
        folder = button("Test folder…", lambda: self.set_test(QFileDialog.getExistingDirectory(self, _ASK)))
        file = button("Test file…", lambda: self.set_test(QFileDialog.getOpenFileName(self, _ASK)[0]))
        row_of(self._pickers, folder, file, spacing=6)
        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow("Training share", self.share)
        self._form.addRow(self._count_title, self.count)
        rare = QFormLayout()
        rare.addRow("Shuffle number", self.seed)
        rare.addRow(self.occlusion)
        self.more = Fold("Vary the test", holder(rare, spacing=6))
        self.body.add(self.kind, self.sentence, self._pickers, self._form, self.more)
        for signal in (
            *(box.valueChanged for box in (self.count, self.share, self.seed)),
            self.occlusion.changed,
        ):
            signal.connect(self._edited)

    def show_experiment(self, dataset: Dataset, experiment: Experiment) -> None:
        usual = Plan.parse(default_split(dataset, experiment.seed)).kind
        unsuited = {
            "views": dataset.kind != "images",
            "grouped": dataset.groups is None and usual != "grouped",
            "blocks": not dataset.is_cut and usual != "blocks",
            "sources": not (dataset.is_cut and dataset.labelling.group_field),
            "given": not has_own_split(dataset, 1),
        }
        plan = experiment.test_plan(dataset)
        self._group_field = dataset.labelling.group_field
        kinds = {kind: own[0] for kind, own in _KINDS.items() if kind == plan.kind or not unsuited.get(kind)}
        chosen = plan.kind if experiment.test is None else _SECOND
        self.kind.set_options({**kinds, _SECOND: "Test on a second data set"}, chosen)
        self._test = experiment.test or ""
        with QSignalBlocker(self.seed):
            self.seed.setValue(experiment.seed)
        self.occlusion.set_value(experiment.occlusion)
        self.occlusion.setVisible(dataset.kind == "images")
        if experiment.seed or experiment.occlusion:
            self.more.toggle.setChecked(True)
        self._show_plan(plan)

    def write_to(self, experiment: Experiment) -> None:
        experiment.seed, experiment.occlusion = self.seed.value(), self.occlusion.value()
        experiment.test = self._test if self.kind.value() == _SECOND else None
        if experiment.test is None:
            experiment.split = str(self._plan())

    def set_test(self, location: str) -> None:
        if location:
            self._test = location
            self._edited()

    def _plan(self) -> Plan:
        return Plan(self.kind.value(), self.count.value(), self.share.value() / 100)

    def _show_plan(self, plan: Plan) -> None:
        second = self.kind.value() == _SECOND
        with QSignalBlocker(self.count), QSignalBlocker(self.share):
            self.count.setMinimum(2 if plan.kind in ("kfold", *KEEPING_UNITS) else 1)
            self.count.setValue(plan.count)
            self.share.setValue(round(100 * plan.share))
        self._count_title.setText(_KINDS[plan.kind][1])
        self._form.setRowVisible(self.count, not second and plan.kind != "given")
        self._form.setRowVisible(self.share, not second and plan.kind == "holdout")
        self._pickers.setVisible(second)
        self._describe()

    def _describe(self) -> None:
        if self.kind.value() == _SECOND:
            tests = f"“{Path(self._test).name}”" if self._test else "the data that you choose here"
            self.sentence.setText(f"All of the open data trains, and {tests} tests.")
        elif self.kind.value() == "grouped" and self._group_field:
            self.sentence.setText(f"Each “{self._group_field}” stays on one side. {self._plan().sentence}")
        else:
            self.sentence.setText(self._plan().sentence)

    def _kind_changed(self, kind: str) -> None:
        self._show_plan(_KINDS.get(kind, _KINDS["kfold"])[2])
        self.changed.emit()

    def _edited(self) -> None:
        self._describe()
        self.changed.emit()


class Preview(QWidget):
    """What a run is about to do: the decisions that it makes, and which samples train and test."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(theme.px(_MOST_ROWS * _ROWS.heights[0] + 68))
        self.tree, self.rounds = (ChartView(name, has_table=False) for name in ("Decisions", "Rounds"))
        self.tree_card = Card(body=[(scrolled(self.tree, yielding=True), 1)])
        self.rounds_card = Card(body=[(scrolled(self.rounds, yielding=True), 1)])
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
