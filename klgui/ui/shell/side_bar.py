"""The field pickers, the class tree and the filters, with the current page's own controls below them."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from klgui.core.text import listed, natural_key
from klgui.data.field_choice import class_fields, group_fields
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.labels import label_selection
from klgui.ui.context.page import Page
from klgui.ui.context.state import NO_LABEL
from klgui.ui.shell.class_panel import ClassPanel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import STRETCH, RuleList, column_of, scrolled
from klgui.ui.widgets.controls import SEARCH_FROM, Choice, TickList, search_field
from klgui.ui.widgets.labels import Label, plain_caption, plain_tip
from klgui.ui.wording import field_caption

_MOST_LISTED = 300
_EMPTY = "(empty)"
_CLASS_TIP = "The field whose values are compared and told apart. In brackets: how many it has."
_GROUP_TIP = "Samples with the same value in this field, such as one subject, stay on one side of every test."
_GAP = 12
_LEAST_SHARE_FOR_CLASSES = 0.42


class FilterPanel(RuleList):
    """Filters by the values of any field. They narrow every page and every run."""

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


class ValuePopup(QFrame):
    """A field's values to tick. With none ticked, the field has no filter."""

    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self._context, self._field = context, ""
        self.title, self._more = Label("", "muted", wrap=True), Label("", "small")
        self.search = search_field("Find a value", self._fill)
        self.list, self._values = TickList("Values to keep"), list[str]()
        column_of(self, self.title, self.search, self.list, self._more, spacing=6, margins=None)
        self.list.switched.connect(self._toggle)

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
        self._values = values[:_MOST_LISTED]
        captions = (f"{value or _EMPTY}  ({counts[value]:,})" for value in self._values)
        self.list.set_rows(captions, theme.px(24))
        self._tick()
        self._more.setText(f"Search for the other {len(values) - _MOST_LISTED:,}.")
        self._more.setVisible(len(values) > _MOST_LISTED)

    def _tick(self) -> None:
        kept = self._kept()
        self.list.set_ticks(value in kept for value in self._values)

    def _toggle(self, place: int) -> None:
        values = sorted({*self._kept()} ^ {self._values[place]}, key=natural_key)
        _filter(self._context, self._field, tuple(values))
        self._tick()


def _filter(context: AppContext, field: str, values: tuple[str, ...]) -> None:
    labelling = context.state.data.labelling.with_filter(field, values or None)
    context.relabel(context.state.set_labelling, labelling)


class FieldPickers(QWidget):
    """Which field is the class, and which is kept together."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context, self._state = context, context.state
        self.class_field = Choice({}, "Class", self._choose_class, _CLASS_TIP)
        self.group_field = Choice({}, "Keep together", self._state.set_group_field)
        self._group_title = Label("Keep together in tests", "section")
        self._group_title.setContentsMargins(0, 4, 0, 0)
        parts = Label("Class", "section"), self.class_field, self._group_title, self.group_field
        column_of(self, *parts, spacing=3, margins=(8, 0, 8, 0))
        self._state.dataset_changed.connect(self._update)

    def _choose_class(self, field: str) -> None:
        self._context.relabel(self._state.set_class_field, field)
        self._update()  # a refused choice goes back

    def _update(self) -> None:
        if (dataset := self._state.dataset) is None:
            return
        chosen = dataset.labelling
        pieces = f" The {dataset.noun}s of one {dataset.source_noun} do so if they have no value."
        self.group_field.setToolTip(plain_tip(_GROUP_TIP + pieces * dataset.is_cut))

        def offer(picker: Choice, fields: Iterable[str], field: str, none: dict[str, str]) -> None:
            captions = {name: field_caption(dataset, name) for name in (*fields, field) if name}
            picker.set_options(none | captions, field)

        unchosen = {} if chosen.class_field else {"": "Choose…"}
        alone = f"Each {dataset.source_noun}" if dataset.is_cut else f"Each {dataset.noun} by itself"
        offer(self.class_field, class_fields(dataset), chosen.class_field, unchosen)
        offer(self.group_field, group_fields(dataset), chosen.group_field, {"": alone})
        for widget in (self._group_title, self.group_field):
            widget.setVisible(self.group_field.count() > 1)


class SideBar(QFrame):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.setObjectName("sideBar")
        self._state = context.state
        self.pickers, self.classes = FieldPickers(context), ClassPanel(context)
        self.filters = FilterPanel(context)
        self._page: Page | None = None
        self._controls = QWidget()
        self._column = column_of(self._controls, STRETCH, spacing=6, margins=(8, 0, 8, 0))
        self._controls.installEventFilter(self)
        area = scrolled(self._controls)
        area.setMinimumHeight(1)
        panels = self.pickers, self.classes, self.filters
        column_of(self, *panels, (area, 1), spacing=_GAP, margins=(8, 12, 8, 8))
        self.classes.resized.connect(self._share_height)
        self.classes.tree.class_clicked.connect(self._class_clicked)
        self.classes.tree.label_requested.connect(lambda name: label_selection(context, name))
        self._state.dataset_changed.connect(self._show_panels)  # after the filters have their rows
        self.classes.unlabelled.clicked.connect(lambda: self._show_unlabelled(context))
        theme.changed.connect(self._share_height)

    def show_page(self, page: Page) -> None:
        if self._page:
            self._page.side_panel.hide()
        self._page = page
        if self._column.indexOf(page.side_panel) < 0:
            self._column.insertWidget(0, page.side_panel)
        page.side_panel.show()
        self.classes.tree.show_sides(page.uses_sides)
        self.classes.tree.keys_shown = page.labels_samples
        self._show_panels()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._share_height()
        return False

    def _show_panels(self) -> None:
        dataset = self._state.dataset if self._state.has_data else None
        fields = len(dataset.fields) if dataset else 0
        offered = bool(fields and self._page and self._page.edits_fields)
        choices = sum(len(values) > 1 for values in dataset.fields.values()) if dataset else 0
        self.pickers.setVisible(offered or choices > 1)
        self.filters.setVisible(offered or bool(dataset and dataset.labelling.where))
        self._share_height()

    def _show_unlabelled(self, context: AppContext) -> None:
        context.navigator.go("data")
        if context.navigator.step == "data":
            self._class_clicked(NO_LABEL)

    def _class_clicked(self, name: str) -> None:
        if self._page:
            self._page.class_clicked(name)

    def _share_height(self) -> None:
        """The tree takes what it needs, but a long one leaves room for the controls."""
        self.setFixedWidth(theme.px(224))
        others = (panel for panel in (self.pickers, self.filters) if not panel.isHidden())
        room = self.height() - 32 - sum(panel.sizeHint().height() + _GAP for panel in others)
        controls = self._column.totalHeightForWidth(self.width() - 17)
        if not self._column.hasHeightForWidth():
            controls = self._column.sizeHint().height()
        allowed = max(room - controls, round(room * _LEAST_SHARE_FOR_CLASSES))
        self.classes.set_height(min(self.classes.full_height(), allowed))
