"""Show only: filters by the values of any field. They narrow every page and every run."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from klgui.core.text import listed, natural_key
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import relabel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import clear_layout, column_of, remedy_button
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label, plain_caption, plain_tip
from klgui.ui.wording import field_caption

_MOST_LISTED = 300
_SEARCH_FROM = 13
_VALUE = Qt.ItemDataRole.UserRole
_EMPTY = "(empty)"


class FilterPanel(QWidget):
    changed = Signal()  # its rows

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context, self._state = context, context.state
        self.menu, self.values = QMenu(self), ValuePopup(context, self)
        self.add_button = button("+ Add a filter", role="link")
        self.add_button.setMenu(self.menu)
        self.remove_buttons: dict[str, QPushButton] = {}
        self._rows = QVBoxLayout()
        column = column_of(self, 2)
        column.setContentsMargins(8, 0, 4, 0)
        column.addWidget(Label("Show only", "section"))
        column.addLayout(self._rows)
        column.addWidget(self.add_button, 0, Qt.AlignmentFlag.AlignLeft)
        self.menu.aboutToShow.connect(self._offer_fields)
        self._state.dataset_changed.connect(self._update)
        self._state.data_replaced.connect(self.values.hide)

    def _offer_fields(self) -> None:
        dataset = self._state.dataset
        assert dataset
        self.menu.clear()
        for field in dataset.fields:
            self.menu.addAction(plain_caption(field_caption(dataset, field)), partial(self._edit, field))

    def _edit(self, field: str) -> None:
        self.values.pop_up(field, self.mapToGlobal(QPoint(self.width(), 0)))

    def _update(self) -> None:
        clear_layout(self._rows)
        self.remove_buttons = {}
        for field, values in (self._state.dataset.labelling.where if self._state.dataset else {}).items():
            caption = f"{field}: {listed((value or _EMPTY for value in values), 8)}"
            edit = remedy_button(caption, partial(self._edit, field), "link")
            edit.setToolTip(plain_tip(caption))
            remove = self.remove_buttons[field] = remedy_button(
                "×", partial(_filter, self._context, field, ()), "link"
            )
            remove.setAccessibleName(f"Remove the filter on {field}")
            remove.setFixedWidth(theme.px(18))
            row = QHBoxLayout()
            row.addWidget(edit, 1)
            row.addWidget(remove)
            self._rows.addLayout(row)
        self.changed.emit()


class ValuePopup(QFrame):
    """A field's values to tick. With none ticked, the field has no filter."""

    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self._context, self._field = context, ""
        self.title, self._more = Label("", "muted", wrap=True), Label("", "small")
        self.search = QLineEdit(placeholderText="Find a value", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a value")
        self.list = QListWidget()
        self.list.setAccessibleName("Values to keep")
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column = QVBoxLayout(self)
        for widget in (self.title, self.search, self.list, self._more):
            column.addWidget(widget)
        self.search.textChanged.connect(self._fill)
        self.list.itemClicked.connect(self._toggle)
        QShortcut(
            QKeySequence(Qt.Key.Key_Space),
            self.list,
            self._toggle_current,
            context=Qt.ShortcutContext.WidgetShortcut,
        )

    def pop_up(self, field: str, corner: QPoint) -> None:
        self._field = field
        self.title.setText(f"Show only the samples whose “{field}” is:")
        self.search.clear()
        self._fill()
        self.search.setVisible(self.list.count() >= _SEARCH_FROM)
        self.list.setFixedHeight(min(self.list.count(), 10) * theme.px(24) + 4)
        self.setFixedWidth(theme.px(250))
        self.adjustSize()
        self.move(corner.x(), min(corner.y(), self.screen().availableGeometry().bottom() - self.height()))
        self.show()
        (self.search if self.search.isVisible() else self.list).setFocus()

    def _kept(self) -> tuple[str, ...]:
        assert self._context.state.dataset
        return self._context.state.dataset.labelling.where.get(self._field, ())

    def _fill(self) -> None:
        dataset, wanted = self._context.state.dataset, self.search.text().strip().casefold()
        assert dataset
        counts = Counter(sample.fields.get(self._field, "") for sample in dataset.samples)
        values = [v for v in (*dataset.fields[self._field], "") if counts[v] and wanted in v.casefold()]
        self.list.clear()
        for value in values[:_MOST_LISTED]:
            item = QListWidgetItem(f"{value or _EMPTY}  ({counts[value]:,})", self.list)
            item.setData(_VALUE, value)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setSizeHint(QSize(40, theme.px(24)))
            self._tick(item)
        self._more.setText(f"Search for the other {len(values) - _MOST_LISTED:,}.")
        self._more.setVisible(len(values) > _MOST_LISTED)

    def _tick(self, item: QListWidgetItem) -> None:
        item.setCheckState(
            Qt.CheckState.Checked if item.data(_VALUE) in self._kept() else Qt.CheckState.Unchecked
        )

    def _toggle_current(self) -> None:
        if item := self.list.currentItem():
            self._toggle(item)

    def _toggle(self, item: QListWidgetItem) -> None:
        _filter(
            self._context, self._field, tuple(sorted({*self._kept()} ^ {item.data(_VALUE)}, key=natural_key))
        )
        self._tick(item)


def _filter(context: AppContext, field: str, values: tuple[str, ...]) -> None:
    assert context.state.dataset
    labelling = context.state.dataset.labelling.with_filter(field, values or None)
    relabel(context, partial(context.state.set_labelling, labelling))
