"""The samples as rows, with their class, fields and summary numbers. Cells are worded only when drawn."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import DataView
from klgui.ui.jobs import Task
from klgui.ui.widgets.labels import RIGHT
from klgui.ui.widgets.table import TableModel

if TYPE_CHECKING:
    from klgui.features.summaries import SampleTable

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from klgui.data.dataset import Dimension
from klgui.data.labelling import ORIGIN
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.table import Index, PlainTable
from klgui.ui.wording import units

if TYPE_CHECKING:
    from klgui.features.summaries import SampleTable

_Role = Qt.ItemDataRole
_DIGITS = re.compile("[0-9]+")
_CLASS = 1  # its column


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    text: Callable[[int], str]  # of the sample at an index
    numbers: np.ndarray | None = None

    def sort_keys(self, indices: np.ndarray) -> np.ndarray:
        """NaN for an empty cell. Text that is all numbers sorts as numbers, and other text naturally."""
        if self.numbers is not None:
            return self.numbers[indices]
        texts = list(map(self.text, indices.tolist()))
        distinct = set(texts) - {""}
        try:
            keys = {text: float(text) for text in distinct}
        except ValueError:
            keys = {text: float(place) for place, text in enumerate(_in_natural_order(list(distinct)))}
        return np.array([keys.get(text, np.nan) for text in texts])


class SampleModel(TableModel):
    columns: Sequence[Column] = ()
    rows: np.ndarray = np.empty(0, np.intp)  # the samples' indices, in the order shown
    colour_of: Callable[[int], int | None]

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        column, sample = self.columns[index.column()], int(self.rows[index.row()])
        if role == _Role.DisplayRole:
            return column.text(sample) or "–"
        if role == _Role.ToolTipRole:
            return plain_tip(column.text(sample))
        if role == _Role.TextAlignmentRole and column.numbers is not None:
            return RIGHT
        if role == _Role.DecorationRole and index.column() == _CLASS:
            place = self.colour_of(sample)
            return QColor(theme.colours.border) if place is None else theme.class_colour(place)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role == _Role.TextAlignmentRole and self.columns[section].numbers is not None:
            return RIGHT
        return self.columns[section].title if role == _Role.DisplayRole else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Empty cells come last either way, and ties keep their order."""
        if 0 <= column < len(self.columns):
            keys = self.columns[column].sort_keys(self.rows)
            self.beginResetModel()
            descending = order == Qt.SortOrder.DescendingOrder
            self.rows = self.rows[np.argsort(-keys if descending else keys, kind="stable")]
            self.endResetModel()


class SampleTableView(PlainTable):
    """Signals carry a sample's index in its data set."""

    marked = Signal(object)  # the indices of all that the user has selected
    opened = Signal(int)

    def __init__(self) -> None:
        super().__init__("Table of samples")
        self.content = SampleModel(self)
        self.setModel(self.content)
        self.verticalHeader().hide()
        self.setIconSize(QSize(10, 10))
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self._marked, self._marking = np.empty(0, np.intp), False
        self.selectionModel().selectionChanged.connect(self._rows_chosen)
        self.content.modelReset.connect(self._select_marked)  # as after sorting
        self.doubleClicked.connect(lambda cell: self.opened.emit(int(self.content.rows[cell.row()])))

    def set_samples(
        self, dataset: Dataset | None, indices: np.ndarray, summaries: SampleTable | None
    ) -> None:
        """The sorting stays with its column, while that is there."""
        model, header = self.content, self.horizontalHeader()
        place = header.sortIndicatorSection()
        sorted_by = model.columns[place].title if 0 <= place < len(model.columns) else None
        leaves = {label: leaf for leaf in dataset.tree.leaves() for label in leaf.labels} if dataset else {}
        samples = dataset.samples if dataset else ()
        model.beginResetModel()
        model.columns, model.rows = _columns(dataset, summaries) if dataset else (), np.sort(indices)
        model.colour_of = lambda i: leaf.colour if (leaf := leaves.get(samples[i].label)) else None
        model.endResetModel()
        titles = [column.title for column in model.columns]
        self.sortByColumn(titles.index(sorted_by) if sorted_by in titles else -1, header.sortIndicatorOrder())
        self.fit()

    def mark(self, indices: np.ndarray) -> None:
        """Show these as selected, with no signal."""
        if not np.array_equal(indices, self._marked):
            self._marked = indices
            for row in self._select_marked()[:1].tolist():
                self.scrollTo(self.content.index(row, max(self.columnAt(0), 0)))

    def _select_marked(self) -> np.ndarray:
        model, selection = self.content, QItemSelection()
        rows = np.flatnonzero(np.isin(model.rows, self._marked))
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else ():
            selection.select(model.index(int(run[0]), 0), model.index(int(run[-1]), len(model.columns) - 1))
        self._marking = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._marking = False
        return rows

    def _rows_chosen(self) -> None:
        if not self._marking:
            ranges = self.selectionModel().selection()
            runs = [self.content.rows[one.top() : one.bottom() + 1] for one in ranges]  # type: ignore[attr-defined]
            self._marked = np.unique(np.concatenate([np.empty(0, np.intp), *runs]))
            self.marked.emit(self._marked)


def _columns(dataset: Dataset, summaries: SampleTable | None) -> list[Column]:
    samples, labelling = dataset.samples, dataset.labelling
    names = {label: leaf.name for leaf in dataset.tree.leaves() for label in leaf.labels}
    # The class field has a column of its own only where it says something else.
    repeats = not labelling.corrections and all(label == name for label, name in names.items())
    title = f"{labelling.class_field} (class)" if repeats and labelling.class_field else "Class"

    def field(name: str) -> Column:
        return Column(name, lambda i: samples[i].fields.get(name, ""))

    def measured(dimension: Dimension, values: np.ndarray) -> Column:
        # The mean of a column of the user's is in their unit already.
        if dimension.name.removeprefix("mean_") in {own.name for own in dataset.measured}:
            dimension = Dimension(dimension.caption, dimension.unit)
        shown = values * units.factor(dimension)
        return Column(units.title(dimension), lambda i: _number(shown[i]), shown)

    # A sheet's key repeats the sample's name, and a field with one value tells least.
    fields = [
        name
        for name in sorted(dataset.fields, key=lambda name: len(dataset.fields[name]) == 1)
        if not (repeats and name == labelling.class_field)
        and not (name == ORIGIN and labelling.corrections)
        and any(sample.fields.get(name, sample.name) != sample.name for sample in samples)
    ]
    return [
        Column("Sample", lambda i: samples[i].name),
        Column(title, lambda i: names.get(samples[i].label, "")),
        *([Column(ORIGIN, lambda i: dataset.origins[i])] if labelling.corrections else []),
        *map(field, fields),
        *(map(measured, summaries.columns, summaries.values.T) if summaries else ()),
    ]


def _in_natural_order(texts: list[str]) -> list[str]:
    """As by `natural_key`, which takes too long for 100,000 names."""
    padded = [_DIGITS.sub(lambda digits: digits[0].zfill(30), text.casefold()) for text in texts]
    return [texts[place] for place in sorted(range(len(texts)), key=padded.__getitem__)]


def _number(value: float) -> str:
    return "" if np.isnan(value) else f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


class TableView(DataView):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.table = SampleTableView()
        self._summarising: Task[SampleTable] = Task(self.jobs, lambda _: self.refresh(), self)
        self.tasks.append(self._summarising)
        self.body.addWidget(self.table)
        self.table.marked.connect(self.state.select)
        self.table.opened.connect(self.opened)

    def refresh(self) -> None:
        dataset = self.state.data
        key = dataset.labelling.cleaning, dataset.labelling.zones
        self._summarising.request(key, partial(summarise, dataset))
        self.table.set_samples(dataset, self.state.shown(), self._summarising.current)

    def reset(self) -> None:
        self._summarising.forget()
        self.table.set_samples(None, np.empty(0, np.intp), None)

    def show_selection(self, selection: np.ndarray) -> None:
        self.table.mark(selection)

    def hint(self, dataset: Dataset) -> str:
        return "Click a heading to sort by it. Double-click a row to open it."


def summarise(dataset: Dataset, progress: Progress) -> SampleTable:
    from klgui.features.summaries import SampleTable

    return SampleTable.of(dataset, {}, progress)
