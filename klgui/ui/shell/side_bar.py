"""The field pickers, the class tree and the filters, with the current page's own controls below them."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from klgui.ui.context.app_context import AppContext
from klgui.ui.context.labels import label_selection
from klgui.ui.context.page import Page
from klgui.ui.context.state import NO_LABEL
from klgui.ui.shell.class_panel import ClassPanel
from klgui.ui.shell.field_pickers import FieldPickers
from klgui.ui.shell.filter_panel import FilterPanel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import scrolled

_GAP = 12
_LEAST_SHARE_FOR_CLASSES = 0.42


class SideBar(QFrame):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.setObjectName("sideBar")
        self._state = context.state
        self.pickers, self.classes = FieldPickers(context), ClassPanel(context.state)
        self.filters = FilterPanel(context)
        self._page: Page | None = None
        self._controls = QWidget()
        self._column = QVBoxLayout(self._controls)
        self._column.setContentsMargins(8, 0, 8, 0)
        self._column.addStretch(1)
        self._controls.installEventFilter(self)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 12, 8, 8)
        layout.setSpacing(_GAP)
        for panel in (self.pickers, self.classes, self.filters):
            layout.addWidget(panel)
        area = scrolled(self._controls)
        area.setMinimumHeight(1)
        layout.addWidget(area, 1)
        self.classes.resized.connect(self._share_height)
        self.classes.tree.class_clicked.connect(self._class_clicked)
        self.classes.tree.label_requested.connect(lambda name: label_selection(context, name))
        self.filters.changed.connect(self._show_panels)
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
