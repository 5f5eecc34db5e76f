"""The class tree as the eye and the mouse meet it. It asks for edits; the panel makes them."""

from PySide6.QtCore import (
    QAbstractItemModel,
    QEvent,
    QPointF,
    QRect,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
)
from PySide6.QtWidgets import (
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from klgui.data.tree import ClassTree
from klgui.figures.chart import PAPER
from klgui.ui.context.labels import class_keys
from klgui.ui.context.state import Side, State
from klgui.ui.theme import ink_on, theme
from klgui.ui.widgets.gallery import SELECTION
from klgui.ui.widgets.labels import CENTRE, LEFT, RIGHT, Tips
from klgui.ui.widgets.painting import annotate, block, outline, width_of, write
from klgui.ui.widgets.table import Index

_NAME = Qt.ItemDataRole.UserRole
_TIPS = {"switch": "Switch this class on or off", "a": "Compare as A", "b": "Compare as B"}


class Row(QTreeWidgetItem):
    def __init__(self, holder: QTreeWidgetItem, node: ClassTree, title: str, samples: int) -> None:
        super().__init__(holder, [title])
        self.node, self.title, self.samples, self.enabled = node, title, samples, bool(node.classes())
        self.depth: int = holder.depth + 1 if isinstance(holder, Row) else 0
        self.setData(0, _NAME, node.name)
        self.setFlags(self.flags() | Qt.ItemFlag.ItemIsEditable)


def row_height() -> int:
    return theme.px(26)


def parts(box: QRect, row: Row) -> dict[str, QRect]:
    side = theme.px(20)
    top = box.center().y() - side // 2 + 1
    mark = QRect(box.left() + 4 + theme.px(12) * min(row.depth, 6), top, side, side)
    b = QRect(box.right() - side - 3, top, side, side)
    return {"switch" if row.node.is_leaf else "fold": mark, "a": b.translated(-side - 3, 0), "b": b}


def paint_row(
    painter: QPainter, box: QRect, row: Row, hovered: bool, sides: dict[str, int] | None, key: str
) -> None:
    """`sides` maps the letters that this row holds to their colours; None where sides are not in use.

    `key` is the digit that labels samples with its class.
    """
    colours, areas = theme.colours, parts(box, row)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if row.isSelected() or hovered:
        fill = colours.selection if row.isSelected() else colours.window
        block(painter, QRectF(box).adjusted(0, 1, 0, -1), fill, 5)
    mark = areas["switch" if row.node.is_leaf else "fold"]
    if row.node.is_leaf:
        colour, inset = theme.class_colour(row.node.colour), theme.px(4) + 0.5
        painter.setPen(QPen(colour, 1.2))
        painter.setBrush(colour if row.enabled else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(QRectF(mark).adjusted(inset, inset, -inset, -inset), 2.5, 2.5)
    else:
        write(painter, QRectF(mark), "▾" if row.isExpanded() else "▸", CENTRE, role="body")

    right = box.right() - 6
    offering = sides is not None and hovered and row.enabled
    for letter in ("a", "b") if offering else sides or ():
        _paint_badge(painter, areas[letter if offering else "b"], letter, (sides or {}).get(letter))
    if sides is not None:
        right = areas["a" if offering else "b"].left() - 6
    words = QRectF(mark.right() + 5, box.top(), right - mark.right() - 4, box.height())
    if key:  # drawn as a key, or it would read as part of a name such as 3
        cap = QRectF(words.left(), words.center().y() - 1 - theme.px(7), theme.px(15), theme.px(16))
        outline(painter, cap, colours.border, 1)
        annotate(painter, cap, key)
        words.setLeft(words.left() + theme.px(20))
    if not offering and (row.node.is_leaf or not row.isExpanded()):
        size = f"{row.samples:,}" if row.enabled else "off"
        write(painter, words, size, RIGHT, colours.muted)
        words.setRight(right - width_of([size]) - 3)
    metrics = QFontMetrics(theme.font(bold=not row.node.is_leaf))
    title = metrics.elidedText(row.title, Qt.TextElideMode.ElideMiddle, int(words.width()))
    write(painter, words, title, LEFT, "" if row.enabled else colours.muted, "body", not row.node.is_leaf)
    painter.restore()


def _paint_badge(painter: QPainter, area: QRect, letter: str, colour: int | None) -> None:
    fill = theme.colour(PAPER) if colour is None else theme.class_colour(colour)
    painter.setPen(theme.colours.border if colour is None else fill)
    painter.setBrush(fill)
    painter.drawRoundedRect(QRectF(area).adjusted(0.5, 1.5, -0.5, -1.5), 4, 4)
    ink = theme.colours.muted if colour is None else ink_on(fill)
    write(painter, QRectF(area), letter.upper(), CENTRE, ink, "small", True)


class RowEditor(QStyledItemDelegate):
    edited = Signal(str, str)  # the node's name, and the text typed

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(50, row_height())

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        self.edited.emit(index.data(Qt.ItemDataRole.UserRole), editor.text())


class ClassView(QTreeWidget):
    class_clicked = Signal(str)
    switch_requested = Signal(str, bool)
    rename_requested = Signal(str, str)
    drop_requested = Signal(str, list)
    label_requested = Signal(str)  # the selected samples were dropped on this class
    rows_changed = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._query = state, ""
        self._hovered: str | None = None
        self.sides_shown = self.keys_shown = False
        self._keys: dict[str, str] = {}
        self.rows: dict[str, Row] = {}
        # Both walk the whole tree, which is too slow for each layout and each painted row.
        self._shown_rows, self._side_colours = 0, state.side_colours()
        self.rows_changed.connect(self._count_rows)
        self.setAccessibleName("Classes")
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setUniformRowHeights(True)
        self.setMouseTracking(True)
        self.setExpandsOnDoubleClick(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QTreeWidget.EditTrigger.DoubleClicked)
        self.setDragDropMode(QTreeWidget.DragDropMode.DragDrop)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumHeight(30)
        editor = RowEditor(self)
        # Queued, because a rename rebuilds the rows while the editor is still closing.
        editor.edited.connect(self._renamed, Qt.ConnectionType.QueuedConnection)
        self.setItemDelegate(editor)
        Tips(self.viewport(), self._tip)
        self.itemExpanded.connect(self.rows_changed)
        self.itemCollapsed.connect(self.rows_changed)
        self.itemClicked.connect(self._clicked)
        state.dataset_changed.connect(self._rebuild)
        state.sides_changed.connect(self._follow_sides)
        state.selection_changed.connect(self.viewport().update)
        theme.changed.connect(self.doItemsLayout)

    def show_sides(self, shown: bool) -> None:
        self.sides_shown = shown
        self.viewport().update()

    def chosen(self) -> list[str]:
        return [name for name, item in self.rows.items() if item.isSelected() and not item.isHidden()]

    def begin_rename(self, name: str) -> None:
        self.setCurrentItem(self.rows[name])
        self.editItem(self.rows[name])

    def filter(self, query: str) -> None:
        self._query, wanted = query, query.strip().casefold()
        for name, item in self.rows.items():
            item.setHidden(not any(wanted in node.name.casefold() for node in self.rows[name].node.walk()))
        self.rows_changed.emit()

    def full_height(self) -> int:
        # The space below the last row is where a class is dropped to leave its group.
        return self._shown_rows * row_height() + 10

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        name = index.data(_NAME)
        item, badges = self.rows[name], {}
        if self.sides_shown and Side(name) in (self._state.a, self._state.b):
            sides = zip("ab", (self._state.a, self._state.b), self._side_colours, strict=True)
            badges = {letter: colour for letter, side, colour in sides if side == Side(name)}
        box, hovered = self.visualItemRect(item), name == self._hovered
        key = self._keys.get(name, "") if self.keys_shown and len(self._state.selection) else ""
        paint_row(painter, box, item, hovered, badges if self.sides_shown else None, key)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        name, part = self._part_at(event.position())
        if event.button() != Qt.MouseButton.LeftButton or part == "name":
            super().mousePressEvent(event)
        elif part == "fold":
            self.rows[name].setExpanded(not self.rows[name].isExpanded())
        elif part == "switch":
            self.switch_requested.emit(name, not self.rows[name].enabled)
        else:
            self._state.set_sides(**{part: Side(name)})

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._part_at(event.position())[1] == "name" or self.state() != self.State.NoState:
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._part_at(event.position())[1] == "name":
            super().mouseDoubleClickEvent(event)
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._part_at(event.position())[0])
        super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        name = self.currentIndex().data(_NAME)
        if name and event.key() == Qt.Key.Key_Space:
            self.switch_requested.emit(name, not self.rows[name].enabled)
        elif name and event.key() == Qt.Key.Key_Return and self.state() != self.State.EditingState:
            self.class_clicked.emit(name)
        else:
            super().keyPressEvent(event)

    def _tip(self, point: QPointF) -> str:
        name, part = self._part_at(point)
        hint = f"{name}\nDouble-click to rename. Drag onto another class to group them." if name else ""
        return _TIPS.get(part, hint)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasFormat(SELECTION):
            event.accept()
        else:
            super().dragEnterEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)
        target = self._part_at(event.position())[0]
        self._hover(target)
        if event.mimeData().hasFormat(SELECTION):
            event.setAccepted(target in self.rows and self.rows[target].node.is_leaf)
        else:
            event.setAccepted(event.source() is self and target not in self.chosen())

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.IgnoreAction)
        self.stopAutoScroll()
        self.setState(self.State.NoState)
        target = self._part_at(event.position())[0]
        if not event.mimeData().hasFormat(SELECTION):
            self.drop_requested.emit(target, self.chosen())
        elif target in self.rows and self.rows[target].node.is_leaf:
            self.label_requested.emit(target)

    def _count_rows(self) -> None:
        def shown(item: QTreeWidgetItem) -> int:
            children = (child for place in range(item.childCount()) if (child := item.child(place)))
            return sum(1 + child.isExpanded() * shown(child) for child in children if not child.isHidden())

        self._shown_rows = shown(self.invisibleRootItem())

    def _follow_sides(self) -> None:
        self._side_colours = self._state.side_colours()
        self.viewport().update()

    def _hover(self, name: str | None) -> None:
        if name != self._hovered:
            self._hovered = name
            self.viewport().update()

    def _part_at(self, place: QPointF) -> tuple[str, str]:
        if not isinstance(row := self.itemAt(point := place.toPoint()), Row):
            return "", "name"
        idle = () if self.sides_shown and row.enabled else ("a", "b")
        hit = (part for part, area in parts(self.visualItemRect(row), row).items() if area.contains(point))
        return row.node.name, next((part for part in hit if part not in idle), "name")

    def _clicked(self, item: QTreeWidgetItem) -> None:
        if self.chosen() == [item.data(0, _NAME)]:
            self.class_clicked.emit(item.data(0, _NAME))

    def _renamed(self, name: str, title: str) -> None:
        if (row := self.rows.get(name)) and title.strip() != row.title:
            prefix = name.removesuffix(row.title) if title.strip() else ""
            self.rename_requested.emit(name, prefix + title.strip())

    def _rebuild(self) -> None:
        dataset, chosen, scroll = self._state.dataset, self.chosen(), self.verticalScrollBar().value()
        items = self.rows.items()
        folded = {name for name, item in items if item.childCount() and not item.isExpanded()}
        self.rows = {}
        self.clear()
        counts = dataset.counts() if dataset else {}
        self._keys = class_keys(dataset) if dataset else {}

        def add(parent: ClassTree, holder: QTreeWidgetItem) -> None:
            for node in parent.children:
                # A slash in an only child's name may be just a character, so that name stays whole.
                title = node.title(parent) if len(parent.children) > 1 else node.name
                size = sum(counts[leaf.name] for leaf in node.leaves())
                item = self.rows[node.name] = Row(holder, node, title, size)
                add(node, item)
                if node.children:
                    item.setExpanded(node.name not in folded)

        # Each group that opens would have the whole tree measured again.
        with QSignalBlocker(self):
            add(dataset.tree if dataset else ClassTree(), self.invisibleRootItem())
        for name in self.rows.keys() & chosen:
            self.rows[name].setSelected(True)
        self._follow_sides()
        self.filter(self._query)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scroll)
