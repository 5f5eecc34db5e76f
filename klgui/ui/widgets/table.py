"""A read-only table of text that copes with any number of rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from klgui.ui.theme import blend, theme
from klgui.ui.widgets.labels import LEFT, plain_tip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


class TableModel(QAbstractTableModel):
    columns: Sequence[Any] = ()
    rows: Any = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)


class _Model(TableModel):
    numbers: Sequence[int] = ()
    faults: Mapping[tuple[int, int], str] = {}

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row, fault = self.rows[index.row()], self.faults.get((index.row(), index.column()))
        text = row[index.column()] if index.column() < len(row) else ""
        if role == _Role.DisplayRole:
            return f"⚠ {text}" if fault else text
        if role == _Role.ToolTipRole:
            return plain_tip(fault or text)
        if fault and role == _Role.BackgroundRole:
            return blend(theme.colours.error_fill, theme.colours.error, 0.12)
        return QColor(theme.colours.error) if fault and role == _Role.ForegroundRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        titles = self.columns if orientation == Qt.Orientation.Horizontal else self.numbers
        return str(titles[section]) if role == _Role.DisplayRole and section < len(titles) else None


class PlainTable(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setDefaultAlignment(LEFT)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(20)
        header.setMaximumSectionSize(420)

    def fit(self) -> None:
        self.verticalHeader().setDefaultSectionSize(theme.px(24))
        self.resizeColumnsToContents()


class TextTable(PlainTable):
    def __init__(self, name: str, on_row: Callable[[int], object] | None = None) -> None:
        """With `on_row`, one whole row is chosen at a time, and its place is reported."""
        super().__init__(name)
        self.content = _Model(self)
        self.setModel(self.content)
        if on_row:
            self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
            self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
            chosen = self.selectionModel().currentRowChanged
            chosen.connect(lambda cell: cell.isValid() and on_row(cell.row()))

    def set_rows(
        self,
        headers: Sequence[str],
        rows: Sequence[Sequence[str]],
        numbers: Sequence[int] = (),
        faults: Mapping[tuple[int, int], str] | None = None,
    ) -> None:
        """`numbers` head the rows; `faults` marks cells, by (row, column), with a reason."""
        model = self.content
        model.beginResetModel()
        model.columns, model.rows, model.numbers, model.faults = headers, rows, numbers, faults or {}
        model.endResetModel()
        self.verticalHeader().setVisible(bool(numbers))
        self.fit()
