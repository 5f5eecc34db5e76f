"""Buttons, actions, the segmented control, the drop-down and the labelled slider.

Their `changed` signals, and `on_change`, report what the user did; setting a value from code is silent.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from PySide6.QtCore import QObject, QSignalBlocker, QSize, Qt, Signal, SignalInstance
from PySide6.QtGui import QAction, QFontMetrics, QKeyEvent, QKeySequence, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from klgui.ui.theme import theme
from klgui.ui.widgets.labels import Label, named, plain_caption, plain_tip

ZOOM_STEP = 1.6
SEARCH_FROM = 13  # entries, from which a list gets a search field
OnChange = Callable[..., object] | SignalInstance | None  # it may take the new value


def button(
    text: str,
    on_click: Callable[[], object] | None = None,
    role: Literal["plain", "primary", "link", "step", "brand"] = "plain",
    tip: str = "",
    menu: QMenu | None = None,
) -> QPushButton:
    made = QPushButton(plain_caption(text), autoDefault=False)
    made.setProperty("role", role)
    made.setToolTip(plain_tip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if role != "plain":
        made.setCursor(Qt.CursorShape.PointingHandCursor)
    if menu:
        made.setMenu(menu)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def zoom_buttons(zoom: Callable[[float], object], how: str) -> tuple[QPushButton, QPushButton]:
    """Out and in. `how` names other ways to zoom in."""
    out = named(button("−", lambda: zoom(1 / ZOOM_STEP)), "Zoom out", "Zoom out")
    return out, named(button("+", lambda: zoom(ZOOM_STEP)), "Zoom in", f"Zoom in (or {how})")


def menu_action(
    parent: QObject, title: str, act: Callable[[], object], keys: str | QKeySequence.StandardKey = ""
) -> QAction:
    made = QAction(title, parent)
    made.setShortcut(QKeySequence(keys))
    made.triggered.connect(lambda: act())
    return made


def tick_box(text: str, on_toggle: Callable[..., object], tip: str = "") -> QCheckBox:
    box = QCheckBox(plain_caption(text))
    box.setToolTip(plain_tip(tip))
    box.toggled.connect(on_toggle)
    return box


def search_field(name: str, on_change: Callable[..., object]) -> QLineEdit:
    field = named(QLineEdit(placeholderText=name, clearButtonEnabled=True), name)
    field.textChanged.connect(on_change)
    return field


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class _Segment(QPushButton):
    def sizeHint(self) -> QSize:
        # As wide as in bold, so that nothing moves when it is chosen.
        width = QFontMetrics(theme.font("muted", bold=True)).horizontalAdvance(self.text())
        return QSize(width + theme.px(22), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint() - QSize(theme.px(14), 0)


class Segmented(QFrame):
    """One of a few options, given as key -> caption. `buttons` holds them by key."""

    changed = Signal(str)

    def __init__(self, options: Mapping[str, str], name: str, on_change: OnChange = None) -> None:
        super().__init__()
        self.setObjectName("segmented")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.buttons: dict[str, QPushButton] = {}
        self._value = ""
        self._group = QButtonGroup(self)
        self._group.idClicked.connect(self._clicked)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(2, 2, 2, 2)
        self._row.setSpacing(0)
        if on_change:
            self.changed.connect(on_change)
        self.set_options(options)

    def set_options(self, options: Mapping[str, str], value: str | None = None) -> None:
        """Without a new `value`, the old one stays if it is still among them."""
        for old in self.buttons.values():
            self._group.removeButton(old)
            old.hide()
            old.deleteLater()
        self.buttons = {key: _Segment(plain_caption(caption)) for key, caption in options.items()}
        for place, segment in enumerate(self.buttons.values()):
            segment.setCheckable(True)
            segment.setAutoDefault(False)
            segment.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._group.addButton(segment, place)
            self._row.addWidget(segment)
        self.set_value(self._value if value is None else value)

    def value(self) -> str:
        return self._value

    def set_value(self, key: str) -> None:
        self._value = key if key in self.buttons else next(iter(self.buttons), "")
        if self.buttons:
            self.buttons[self._value].setChecked(True)

    def _clicked(self, place: int) -> None:
        key = list(self.buttons)[place]
        if key != self._value:
            self._value = key
            self.changed.emit(key)


class Choice(QComboBox):
    """A drop-down of options, given as key -> caption."""

    changed = Signal(str)

    def __init__(
        self,
        options: Mapping[str, str],
        name: str,
        on_change: OnChange = None,
        tip: str = "",
        letters: int = 8,
    ) -> None:
        """It is wide enough for that many `letters`."""
        super().__init__(maxVisibleItems=16, minimumContentsLength=letters)
        named(self, name, tip)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._options: list[tuple[str, str]] = []
        self.set_options(options)
        self.currentIndexChanged.connect(lambda _: self.changed.emit(self.value()))
        if on_change:
            self.changed.connect(on_change)

    def set_options(
        self, options: Mapping[str, str], value: str | None = None, tips: Iterable[str] = ()
    ) -> None:
        """Without a new `value`, the old one stays if it is still among them."""
        value = self.value() if value is None else value
        if self._options != list(options.items()):
            self._options = list(options.items())
            with QSignalBlocker(self):
                self.clear()
                for key, caption in self._options:
                    self.addItem(caption, key)
            for place, tip in enumerate(tips):
                self.setItemData(place, plain_tip(tip), Qt.ItemDataRole.ToolTipRole)
        self.set_value(value)

    def value(self) -> str:
        return self.currentData() or ""

    def set_value(self, key: str) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(max(self.findData(key), 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        """As Qt paints it, but a caption that is too long is shortened and not cut through a letter."""
        self.initStyleOption(option := QStyleOptionComboBox())
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        shortened = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideMiddle, room)
        option.currentText = shortened
        with (painter := QStylePainter(self)):
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 600))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling a page past a drop-down must not change it.
        event.ignore()


class LabelledSlider(QWidget):
    """A title and the value above a slider. `changed` follows the drag."""

    changed = Signal(float)

    def __init__(
        self,
        title: str,
        minimum: float,
        maximum: float,
        value: float,
        step: float = 1,
        caption: Callable[[float], str] = "{:g}".format,
        on_change: OnChange = None,
    ) -> None:
        super().__init__()
        self._minimum, self._step, self._caption = minimum, step, caption
        self.slider = named(QSlider(Qt.Orientation.Horizontal), title)
        self.slider.setMaximum(round((maximum - minimum) / step))
        self._shown = Label("", "muted")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        grid.addWidget(Label(title), 0, 0)
        grid.addWidget(self._shown, 0, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.slider, 1, 0, 1, 2)
        self.set_value(value)
        self.slider.valueChanged.connect(self._moved)
        if on_change:
            self.changed.connect(on_change)

    def value(self) -> float:
        return round(self._minimum + self.slider.value() * self._step, 9)

    def set_value(self, value: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round((value - self._minimum) / self._step))
        self._shown.setText(self._caption(self.value()))

    def _moved(self) -> None:
        self._shown.setText(self._caption(self.value()))
        self.changed.emit(self.value())


class TickList(QListWidget):
    """A click anywhere on a row, or the space bar, asks for its tick to be switched."""

    switched = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.setAccessibleName(name)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(lambda item: self.switched.emit(self.row(item)))

    def set_rows(self, captions: Iterable[str], height: int) -> None:
        self.clear()
        for caption in captions:
            item = QListWidgetItem(caption, self)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setToolTip(plain_tip(caption))
            item.setSizeHint(QSize(40, height))

    def set_ticks(self, ticks: Iterable[bool]) -> None:
        for place, ticked in enumerate(ticks):
            self.item(place).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self.switched.emit(self.currentRow())
        else:
            super().keyPressEvent(event)
