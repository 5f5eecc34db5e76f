"""A confusion matrix as it is shown, with its tree, folds and order, and the samples behind its cells."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from klgui.data.tree import ClassTree
from klgui.evaluation.results import Confusion, RunResult
from klgui.evaluation.statistics import Tally, comparable

END_TO_END = "all"
VIEWS = {"rows": "Row %", "columns": "Column %", "counts": "Counts"}


@dataclass(frozen=True)
class Span:
    """An open group, over the entries from `start` up to `stop`."""

    name: str
    caption: str
    level: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Axis:
    names: tuple[str, ...]
    captions: tuple[str, ...]
    spans: tuple[Span, ...]
    folded: frozenset[str]  # the entries that stand for a folded group
    place_of: np.ndarray  # for each entry of the plain matrix, its place here

    @classmethod
    def of(cls, root: ClassTree, plain: Sequence[str], folded: Collection[str]) -> Axis:
        places = {name: place for place, name in enumerate(plain)}
        place_of = np.zeros(len(plain), np.intp)
        names: list[str] = []
        captions, spans = [], []

        def visit(parent: ClassTree, level: int) -> None:
            for node in parent.children:
                start = len(names)
                if node.name in places or node.name in folded:
                    place_of[[places[below.name] for below in node.walk() if below.name in places]] = start
                    names.append(node.name)
                    captions.append(node.title(parent))
                else:
                    visit(node, level + 1)
                    spans.append(Span(node.name, node.title(parent), level, start, len(names)))

        visit(root, 0)
        return cls(tuple(names), tuple(captions), tuple(spans), frozenset(names) - set(plain), place_of)

    def reordered(self, order: np.ndarray) -> Axis:
        """Groups no longer lie together, so entries go by their full names."""
        names = tuple(self.names[place] for place in order)
        return Axis(names, names, (), self.folded, np.argsort(order)[self.place_of])


@dataclass(frozen=True, eq=False)
class Matrix:
    result: RunResult
    key: str  # one of `matrices_of(result)`
    rows: Axis
    columns: Axis
    confusion: Confusion

    @classmethod
    def of(
        cls, result: RunResult, key: str, folded: Collection[str] = (), by_confusion: bool = False
    ) -> Matrix:
        plain, stage, root = _plain(result, key), stage_of(key), result.description.tree.active()
        if stage is not None:
            root = root.path(result.branchings[stage].node)[-1]
        rows, columns = Axis.of(root, plain.rows, folded), Axis.of(root, plain.columns, folded)
        matrix = cls(result, key, rows, columns, plain).for_run(result)
        if not by_confusion:
            return matrix
        confusion = matrix.confusion
        if rows.names == columns.names:
            order = confusion_order(np.nan_to_num(confusion.row_shares))
            rows, columns = rows.reordered(order), columns.reordered(order)
        else:
            rows = rows.reordered(np.lexsort((confusion.recall, confusion.right)))
        return replace(matrix, rows=rows, columns=columns).for_run(result)

    def for_run(self, result: RunResult) -> Matrix:
        """The same arrangement, filled from a run with the same classes and stages."""
        plain, rows, columns = _plain(result, self.key), self.rows, self.columns
        right = np.zeros(len(rows.names), np.intp)
        right[rows.place_of] = columns.place_of[plain.right]
        row_of = np.where(plain.row_of >= 0, rows.place_of[plain.row_of], -1)
        column_of = columns.place_of[plain.column_of]
        confusion = Confusion(rows.names, columns.names, right, row_of, column_of, result.decisions.count)
        return replace(self, result=result, confusion=confusion)

    @property
    def is_right(self) -> np.ndarray:
        return self.confusion.right[:, None] == np.arange(len(self.columns.names))

    def values(self, view: str, other: Matrix | None = None) -> np.ndarray:
        """One of `VIEWS`, less that of `other`; NaN where a share has nothing to be a share of."""
        if other:
            return self.values(view) - other.values(view)
        counts = self.confusion.counts
        if view == "counts":
            return counts.astype(float)
        totals = counts.sum(int(view == "rows"), keepdims=True)
        return counts / np.where(totals > 0, totals, np.nan)

    def shades(self, view: str, other: Matrix | None = None) -> np.ndarray:
        """From -1 to 1. Right answers are positive and mistakes negative, both by `shade_of`.

        Against `other`, what this run does better is positive.
        """
        view, signs = "rows" if view == "counts" else view, np.where(self.is_right, 1, -1)
        values = np.nan_to_num(self.values(view, other))
        if other:
            return signs * values / max(np.abs(values).max(), 0.05)
        return signs * shade_of(values)

    def row_sizes(self) -> list[int]:
        """How many distinct samples each row holds."""
        tested = np.unique(np.column_stack([self.confusion.row_of, self.result.decisions.sample]), axis=0)
        return np.bincount(tested[:, 0] + 1, minlength=len(self.rows.names) + 1)[1:].tolist()

    def rate_interval(self, place: int, of_row: bool) -> tuple[float, float] | None:
        """For a row's recall or a column's precision."""
        confusion, made = self.confusion, self.result.decisions
        inside = ((confusion.row_of if of_row else confusion.column_of) == place) & (confusion.row_of >= 0)
        right = confusion.right[confusion.row_of] == confusion.column_of
        return Tally.of(self.result, 1.0 * made.count * inside, right).interval() if inside.any() else None

    def worst(self, most: int = 50) -> list[tuple[int, int]]:
        """The wrong cells that take the largest share of their row."""
        shares = np.where(self.is_right, 0, np.nan_to_num(self.confusion.row_shares))
        cells = np.flatnonzero(shares)
        cells = cells[np.argsort(-shares.flat[cells], kind="stable")[:most]]
        return [divmod(int(cell), shares.shape[1]) for cell in cells]


def shade_of(share: np.ndarray | float) -> np.ndarray:
    """From 0 to 1, the same in every matrix and for hits and mistakes. Small shares are lifted, to show."""
    return np.power(share, 0.75)


def matrices_of(result: RunResult) -> dict[str, str]:
    """Key -> caption. A stage whose choices are all classes has no more detail to give."""
    if len(result.branchings) < 2:
        return {END_TO_END: "All classes"}
    found = {END_TO_END: "End to end"}
    for place, fork in enumerate(result.branchings):
        title = f"Stage {place + 1}" + (f": {fork.node}" if fork.node and len(result.branchings) > 2 else "")
        found[f"stage:{place}"] = title
        if not set(fork.choices) <= set(result.classes):
            found[f"detail:{place}"] = f"{title}, detailed"
    return found


def stage_of(key: str) -> int | None:
    return None if key == END_TO_END else int(key.partition(":")[2])


def confusion_order(shares: np.ndarray) -> np.ndarray:
    """Chains of classes, linked from the worst confusion down, so that mistakes gather by the diagonal."""
    links = np.triu(shares + shares.T, 1)
    chain_of = {place: [place] for place in range(len(links))}
    for a, b in sorted(np.argwhere(links > 0).tolist(), key=lambda pair: -links[pair[0], pair[1]]):
        first, second = chain_of[a], chain_of[b]
        if first is not second and a in (first[0], first[-1]) and b in (second[0], second[-1]):
            joined = (first if first[-1] == a else first[::-1]) + (second if second[0] == b else second[::-1])
            chain_of.update(dict.fromkeys(joined, joined))
    chains = {chain[0]: chain for chain in chain_of.values()}.values()
    return np.concatenate(sorted(chains, key=lambda chain: -links[chain].max()))


def _plain(result: RunResult, key: str) -> Confusion:
    stage = stage_of(key)
    if stage is None:
        return result.confusion
    return result.stage(stage) if key.startswith("stage") else result.stage_in_detail(stage)


@dataclass(frozen=True, eq=False)
class Picks:
    """Each sample once, however many splits tested it."""

    samples: np.ndarray  # places in `RunResult.samples`
    decisions: np.ndarray  # the row of `RunResult.decisions` that stands for each
    times: np.ndarray  # in how many splits it was so
    others: np.ndarray | None = None  # the other run's decisions, where two are compared


def most_confident(result: RunResult, decisions: np.ndarray) -> Picks:
    made = result.decisions
    ranked = decisions[np.argsort(-made.confidence[decisions], kind="stable")]
    samples, first = np.unique(made.sample[ranked], return_index=True)
    tests = np.unique(np.column_stack([made.sample[ranked], made.split[ranked]]), axis=0)
    order = np.argsort(first)
    return Picks(samples[order], ranked[first[order]], np.unique(tests[:, 0], return_counts=True)[1][order])


def behind(matrix: Matrix, row: int, column: int) -> Picks:
    """The samples in one cell of the matrix, the most confident first."""
    return most_confident(matrix.result, matrix.confusion.cell(row, column))


def disagreements(first: Matrix, second: Matrix, cell: tuple[int, int] | None = None) -> Picks | None:
    """Samples that the two put in different columns in one split, the most often first. None if unpaired.

    With a `cell`, only those that one of the two put there.
    """
    if not comparable(first.result, second.result):
        return None
    own, other = _verdicts(first.result), _verdicts(second.result)
    rows, here = first.confusion.row_of[own], first.confusion.column_of[own]
    there = second.confusion.column_of[other]
    differ = (rows >= 0) & (here != there)
    if cell:
        differ &= (rows == cell[0]) & ((here == cell[1]) | (there == cell[1]))
    picks = most_confident(first.result, own[differ])
    partner = np.zeros(len(first.confusion.row_of), np.intp)
    partner[own] = other
    order = np.argsort(-picks.times, kind="stable")
    decisions = picks.decisions[order]
    return Picks(picks.samples[order], decisions, picks.times[order], partner[decisions])


def _verdicts(result: RunResult) -> np.ndarray:
    """One decision for each split and sample, in that order: the commonest, where events count singly."""
    made = result.decisions
    tests = made.split * len(result.samples) + made.sample
    order = np.lexsort((-made.count, tests))
    return order[np.unique(tests[order], return_index=True)[1]]
