"""Show only: filters by the values of any field. They narrow every page and every run."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from klgui.core.text import listed, natural_key
from klgui.ui.context.app_context import AppContext
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import RuleList, column_of
from klgui.ui.widgets.controls import SEARCH_FROM, search_field
from klgui.ui.widgets.labels import Label, named, plain_caption
from klgui.ui.wording import field_caption

_MOST_LISTED = 300
_VALUE = Qt.ItemDataRole.UserRole
_EMPTY = "(empty)"


class FilterPanel(RuleList):
    changed = Signal()  # its rows

    def __init__(self, context: AppContext) -> None:
        super().__init__("Show only", "+ Add a filter", (8, 0, 4, 0))
        self._context, self._state, self.values = context, context.state, ValuePopup(context, self)
        self.menu.aboutToShow.connect(self._offer_fields)
        self._state.dataset_changed.connect(self._update)
        self._state.data_replaced.connect(self.values.hide)

    def _offer_fields(self) -> None:
        dataset = self._state.data
        self.menu.clear()
        for field in dataset.fields:
            self.menu.addAction(plain_caption(field_caption(dataset, field)), partial(self._edit, field))

    def _edit(self, field: str) -> None:
        self.values.pop_up(field, self.mapToGlobal(QPoint(self.width(), 0)))

    def _update(self) -> None:
        self.clear()
        for field, values in (self._state.dataset.labelling.where if self._state.dataset else {}).items():
            caption = f"{field}: {listed((value or _EMPTY for value in values), 8)}"
            self.add(field, caption, partial(self._edit, field), partial(_filter, self._context, field, ()))
        self.changed.emit()


class ValuePopup(QFrame):
    """A field's values to tick. With none ticked, the field has no filter."""

    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self._context, self._field = context, ""
        self.title, self._more = Label("", "muted", wrap=True), Label("", "small")
        self.search, self.list = (
            search_field("Find a value", self._fill),
            named(QListWidget(), "Values to keep"),
        )
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column_of(self, self.title, self.search, self.list, self._more, spacing=6, margins=None)
        self.list.itemClicked.connect(self._toggle)
        focused = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence(Qt.Key.Key_Space), self.list, self._toggle_current, context=focused)

    def pop_up(self, field: str, corner: QPoint) -> None:
        self._field = field
        self.title.setText(f"Show only the samples whose “{field}” is:")
        self.search.clear()
        self._fill()
        self.search.setVisible(self.list.count() >= SEARCH_FROM)
        self.list.setFixedHeight(min(self.list.count(), 10) * theme.px(24) + 4)
        self.setFixedWidth(theme.px(250))
        self.adjustSize()
        self.move(corner.x(), min(corner.y(), self.screen().availableGeometry().bottom() - self.height()))
        self.show()
        (self.search if self.search.isVisible() else self.list).setFocus()

    def _kept(self) -> tuple[str, ...]:
        return self._context.state.data.labelling.where.get(self._field, ())

    def _fill(self) -> None:
        dataset, wanted = self._context.state.data, self.search.text().strip().casefold()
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
        kept = item.data(_VALUE) in self._kept()
        item.setCheckState(Qt.CheckState.Checked if kept else Qt.CheckState.Unchecked)

    def _toggle_current(self) -> None:
        if item := self.list.currentItem():
            self._toggle(item)

    def _toggle(self, item: QListWidgetItem) -> None:
        values = sorted({*self._kept()} ^ {item.data(_VALUE)}, key=natural_key)
        _filter(self._context, self._field, tuple(values))
        self._tick(item)


def _filter(context: AppContext, field: str, values: tuple[str, ...]) -> None:
    labelling = context.state.data.labelling.with_filter(field, values or None)
    context.relabel(context.state.set_labelling, labelling)
