"""The class tree with its search field and its edits."""

from collections.abc import Callable
from functools import partial
from itertools import count

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from klgui.core.errors import KlguiError
from klgui.core.text import listed
from klgui.data.grades import FEWEST_GRADES
from klgui.data.tree import ClassTree
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.state import Side
from klgui.ui.shell.class_view import ClassView
from klgui.ui.widgets.containers import column_of, hbox
from klgui.ui.widgets.controls import SEARCH_FROM, button, menu_action, search_field
from klgui.ui.widgets.labels import Label


class ClassPanel(QWidget):
    resized = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._state = state = context.state
        self._notifier, self._height = context.notifier, 0
        self.tree = ClassView(state)
        self.search = search_field("Find a class", self.tree.filter)
        action = partial(menu_action, self)
        self.undo_action = action("&Undo", state.undo, QKeySequence.StandardKey.Undo)
        self.redo_action = action("&Redo", state.redo, QKeySequence.StandardKey.Redo)
        self.edits = {
            "group": action("Put in a new &group", self._group, "Ctrl+G"),
            "ungroup": action("Ungroup", self._ungroup, "Ctrl+Shift+G"),
            "rename": action("Re&name", lambda: self.tree.begin_rename(self.tree.chosen()[0]), "F2"),
            "merge": action("&Merge into one class", self._merge),
            "off": action("Switch o&ff", partial(self._edit, self._switched, False)),
            "on": action("Switch on", partial(self._edit, self._switched, True)),
            "only": action("Use &only these", self._keep_only),
            "all": action("Use &all classes", partial(self._edit, ClassTree.switched, "", True)),
            "ordered": action("Classes are gra&des, in order", self._switch_order),
            "lower": action("One grade &lower", partial(self._shift, -1)),
            "higher": action("One grade &higher", partial(self._shift, 1)),
        }
        self.edits["ordered"].setCheckable(True)
        self.sections = [[self.undo_action, self.redo_action], list(self.edits.values())]  # of the Edit menu
        self._side_actions = [action(f"Compare as {s.upper()}", partial(self._compare, s)) for s in "ab"]
        self.menu = QMenu(self)
        self._hint = self.menu.addAction("Select classes first; Ctrl-click for several")
        self._hint.setEnabled(False)
        self.menu.addActions([*self._side_actions, *self.edits.values()])
        self.menu.addSeparator()
        self.menu.addActions([self.undo_action, self.redo_action])
        self.menu.aboutToShow.connect(self._update)
        self.undo_button = button("Undo", state.undo, "link")
        tip = "They take no part in training or testing. Click to see them."
        self.unlabelled = button("", role="link", tip=tip)
        self.unlabelled.setStyleSheet("margin-left: 5px;")
        tip = "Group, rename, merge, order or switch off classes"
        edit = button("Edit", role="link", tip=tip, menu=self.menu)
        self._header = hbox((Label("Classes", "section"), 1), self.undo_button, edit, margins=(8, 0, 4, 0))
        column_of(self, self._header, self.search, (self.tree, 1), self.unlabelled, spacing=4)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.tree.rows_changed.connect(self.resized)
        self.tree.itemSelectionChanged.connect(self._update)
        self.tree.customContextMenuRequested.connect(lambda at: self.menu.popup(self.tree.mapToGlobal(at)))
        self.tree.switch_requested.connect(partial(self._edit, ClassTree.switched))
        self.tree.rename_requested.connect(partial(self._edit, ClassTree.renamed))
        self.tree.drop_requested.connect(self._drop)
        state.data_replaced.connect(self.search.clear)
        state.dataset_changed.connect(self._update)
        self._update()

    def full_height(self) -> int:
        search = 0 if self.search.isHidden() else self.search.sizeHint().height() + 4
        unlabelled = 0 if self.unlabelled.isHidden() else self.unlabelled.sizeHint().height() + 4
        return self._header.sizeHint().height() + 4 + search + unlabelled + self.tree.full_height()

    def set_height(self, height: int) -> None:
        if height != self._height:
            self._height = height
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(100, self._height)

    def _update(self) -> None:
        tree = self._state.dataset.tree if self._state.dataset else ClassTree()
        chosen = set(self.tree.chosen())
        nodes = [node for node in tree.walk() if node.name in chosen]
        leaves = {leaf.name: leaf.enabled for node in nodes for leaf in node.leaves()}
        for key, possible in {
            "group": bool(nodes),
            "ungroup": any(not node.is_leaf or len(tree.path(node.name)) > 2 for node in nodes),
            "rename": len(nodes) == 1,
            "merge": len(leaves) > 1,
            "off": any(leaves.values()),
            "on": not all(leaves.values()),
            "only": len(leaves) > 1,
            "all": len(tree.classes()) < len(tree.leaves()),
        }.items():
            self.edits[key].setEnabled(possible)
        self._offer_order(tree, nodes)
        for action in self._side_actions:
            action.setVisible(self.tree.sides_shown and len(nodes) == 1 and any(leaves.values()))
        self._hint.setVisible(not nodes)
        self.undo_action.setEnabled(bool(self._state.undoable))
        self.redo_action.setEnabled(bool(self._state.redoable))
        self.undo_button.setVisible(bool(self._state.undoable))
        unlabelled = self._state.dataset.unlabelled if self._state.dataset else 0
        self.unlabelled.setText(f"{unlabelled:,} with no label")
        self.unlabelled.setVisible(unlabelled > 0)
        self.search.setVisible(len(tree.leaves()) >= SEARCH_FROM or bool(self.search.text()))
        self.resized.emit()

    def _offer_order(self, tree: ClassTree, nodes: list[ClassTree]) -> None:
        steps = dict(zip(tree.classes(), tree.steps(), strict=False))
        self.edits["ordered"].setChecked(bool(steps))
        self.edits["ordered"].setEnabled(bool(steps) or len(tree.classes()) >= FEWEST_GRADES)
        own = steps.get(nodes[0].name) if len(nodes) == 1 else None
        for key, end in (("lower", min), ("higher", max)):
            self.edits[key].setVisible(bool(steps))
            self.edits[key].setEnabled(own is not None and own != end(steps.values()))

    def _switch_order(self) -> None:
        self._edit(lambda tree: tree.unordered() if tree.steps() else tree.ordered())

    def _shift(self, by: int) -> None:
        self._edit(ClassTree.shifted, self.tree.chosen()[0], by)

    def _edit(self, change: Callable[..., ClassTree], *arguments: object) -> bool:
        try:
            tree = change(self._state.data.tree, *arguments)
            if len(tree.classes()) < min(2, len(self._state.data.classes)):
                raise KlguiError("That would leave fewer than two classes, and nothing to compare.")
        except KlguiError as error:
            self._notifier.show(error.diagnostic.text)
            return False
        self._notifier.clear()
        self._state.set_tree(tree)
        return True

    def _free_name(self, stem: str) -> str:
        taken = {node.name for node in self._state.data.tree.walk()}
        return next(name for n in count(1) if (name := stem if n == 1 else f"{stem} {n}") not in taken)

    def _group(self, names: list[str] | None = None) -> None:
        name = self._free_name("New group")
        if self._edit(ClassTree.grouped, name, names or self.tree.chosen()):
            self.tree.begin_rename(name)

    def _drop(self, target: str, names: list[str]) -> None:
        """Onto a group or the empty space moves there. Onto a class joins its group, or starts one."""
        *above, node = self._state.data.tree.path(target)
        if not node.is_leaf:
            self._edit(ClassTree.grouped, target, names)
        elif above[-1].name and not any(above[-1].path(name) for name in names):
            self._edit(ClassTree.grouped, above[-1].name, names)
        else:
            self._group([target, *names])

    def _ungroup(self) -> None:
        def loosened(tree: ClassTree) -> ClassTree:
            for name in self.tree.chosen():
                path = tree.path(name)
                if path and not path[-1].is_leaf:
                    tree = tree.ungrouped(name)
                elif len(path) > 2:
                    tree = tree.grouped(path[-3].name, [name])
            return tree

        self._edit(loosened)

    def _merge(self) -> None:
        names = self.tree.chosen()
        name = names[0] if len(names) == 1 else self._free_name(listed(names, 3).replace(", ", " + "))
        if self._edit(ClassTree.merged, names, name):
            self.tree.begin_rename(name)

    def _switched(self, tree: ClassTree, enabled: bool) -> ClassTree:
        for name in self.tree.chosen():
            tree = tree.switched(name, enabled)
        return tree

    def _keep_only(self) -> None:
        self._edit(lambda tree: self._switched(tree.switched("", False), True))

    def _compare(self, side: str) -> None:
        self._state.set_sides(**{side: Side(self.tree.chosen()[0])})
