"""The class tree, with the current page's own controls below it."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from klgui.ui.context.page import Page
from klgui.ui.context.state import State
from klgui.ui.shell.class_panel import ClassPanel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import scrolled

_LEAST_SHARE_FOR_CLASSES = 0.42


class SideBar(QFrame):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.setObjectName("sideBar")
        self.classes = ClassPanel(state)
        self._page: Page | None = None
        self._controls = QWidget()
        self._column = QVBoxLayout(self._controls)
        self._column.setContentsMargins(8, 0, 8, 0)
        self._column.addStretch(1)
        self._controls.installEventFilter(self)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 12, 8, 8)
        layout.setSpacing(12)
        layout.addWidget(self.classes)
        area = scrolled(self._controls)
        area.setMinimumHeight(1)
        layout.addWidget(area, 1)
        self.classes.resized.connect(self._share_height)
        self.classes.tree.class_clicked.connect(self._class_clicked)
        theme.changed.connect(self._share_height)

    def show_page(self, page: Page) -> None:
        if self._page:
            self._page.side_panel.hide()
        self._page = page
        if self._column.indexOf(page.side_panel) < 0:
            self._column.insertWidget(0, page.side_panel)
        page.side_panel.show()
        self.classes.tree.show_sides(page.uses_sides)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._share_height()
        return False

    def _class_clicked(self, name: str) -> None:
        if self._page:
            self._page.class_clicked(name)

    def _share_height(self) -> None:
        """The tree takes what it needs, but a long one leaves room for the controls."""
        self.setFixedWidth(theme.px(224))
        room = self.height() - 32
        controls = self._column.totalHeightForWidth(self.width() - 17)
        if not self._column.hasHeightForWidth():
            controls = self._column.sizeHint().height()
        allowed = max(room - controls, round(room * _LEAST_SHARE_FOR_CLASSES))
        self.classes.set_height(min(self.classes.full_height(), allowed))
