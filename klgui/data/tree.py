"""The class tree: which labels form which class, and which classes share a parent."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_CLASSES, MAX_TREE_DEPTH
from klgui.core.palette import ramp_place
from klgui.core.text import levels, listed, natural_key
from klgui.data.grades import FEWEST_GRADES, grades_among, short_names


def label_order(label: str) -> list[tuple[list[str | int], str]]:
    """The key of the data's own class order: natural, level by level."""
    return [natural_key(part) for part in levels(label)]


class ClassTree(Struct, frozen=True, omit_defaults=True):
    """A node with all below it. Every edit returns a new tree, so undo is keeping the old one.

    Names are unique and the root's is empty. A leaf is a class: it stands for the `labels` found in
    the data (several after a merge) and keeps its `colour`, a place in the palette, through edits.
    """

    name: str = ""
    children: tuple[ClassTree, ...] = ()
    labels: tuple[str, ...] = ()
    colour: int = 0
    enabled: bool = True
    # A group that was derived from the data; a test derives its own from each training part.
    learned: bool = False
    grades: tuple[str, ...] = ()  # of the root, where classes are ordered: labels from low to high

    @classmethod
    def from_labels(cls, labels: Iterable[str]) -> ClassTree:
        """Labels like a/b nest under a; siblings come in natural order."""
        distinct = sorted(set(labels), key=label_order)
        if len(distinct) > MAX_CLASSES:
            raise _refusal(
                f"There are {len(distinct):,} classes and the limit is {MAX_CLASSES:,}. "
                "Check that the labels come from the right column or folder level."
            )
        for label in distinct:
            if len(levels(label)) > MAX_TREE_DEPTH:
                raise _refusal(f"The class '{label}' is nested deeper than the limit of {MAX_TREE_DEPTH}.")
        colours = {label: place for place, label in enumerate(distinct)}
        taken = set(distinct)

        def branches(members: list[str], depth: int) -> Iterator[ClassTree]:
            by_head: dict[str, list[str]] = {}
            for label in members:
                by_head.setdefault("/".join(levels(label)[: depth + 1]) or label, []).append(label)
            for head, below in by_head.items():
                deeper = [label for label in below if label != head]
                own = [cls(head, labels=(head,), colour=colours[head])] if head in below else []
                if not deeper:
                    yield own[0]
                else:
                    # A label that is also a parent keeps its name; the group takes a closing slash.
                    name = head
                    while name in taken:
                        name += "/"
                    taken.add(name)
                    yield cls(name, (*own, *branches(deeper, depth + 1)))

        return cls(children=tuple(branches(distinct, 0)))

    @classmethod
    def from_json(cls, text: str) -> ClassTree:
        try:
            return msgspec.json.decode(text, type=cls)._checked()
        except (msgspec.DecodeError, RecursionError) as error:
            raise _refusal(f"The class tree cannot be read: {error}.") from None

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    def arranged_as(self, other: ClassTree) -> ClassTree:
        """`other`, which must place each of this tree's labels once."""
        own, given = (sorted(x for leaf in tree.leaves() for x in leaf.labels) for tree in (self, other))
        if own != given or any(leaf.children for leaf in other.leaves()):
            odd = sorted(set(own) ^ set(given))
            cause = (
                f"only one of them has {listed(odd)}" if odd else "it must hold each label once, in a leaf"
            )
            raise _refusal(f"The class tree does not fit the data: {cause}.")
        return other

    def fitted_to(self, labels: Iterable[str], possible: Iterable[str] = (), field: str = "") -> ClassTree:
        """With just these labels: classes that have none of them go, and new labels are added.

        An unedited tree is made afresh from all `possible` labels, so filters change no class's colour.
        It is ordered where those, or the name of their `field`, plainly say so.
        """
        wanted, own = set(labels), self.all_labels()
        if wanted == own:
            return self
        every = wanted | set(possible)
        fresh = ClassTree.from_labels(every if len(every) <= MAX_CLASSES else wanted)
        if grades := grades_among(fresh.all_labels(), field):
            fresh = fresh.flattened().graded(grades)  # 1/3 is no path
        if not own or fresh._with_labels(own) == self:
            return fresh._with_labels(wanted)
        kept = self._with_labels(wanted)
        names, last = {node.name for node in kept.walk()}, max(-1, *(leaf.colour for leaf in self.leaves()))
        added = []
        for colour, label in enumerate(sorted(wanted - own, key=label_order), last + 1):
            name = label
            while name in names:
                name += "'"
            names.add(name)
            added.append(ClassTree(name, labels=(label,), colour=colour))
        grown = replace(kept, children=(*kept.children, *added))
        return grown.graded(self.grades) if self.grades and added else grown

    def graded(self, grades: Sequence[str]) -> ClassTree:
        """With the classes of these labels in that order, on a ramp of colour and under short names."""
        tree, place = replace(self, grades=tuple(grades)), {label: n for n, label in enumerate(grades)}
        steps, short = tree._steps(), short_names({*grades, *(node.name for node in self.walk())})

        def lowest(node: ClassTree) -> int:
            return min(place.get(label, len(place)) for label in node.all_labels())

        def edit(node: ClassTree) -> list[ClassTree]:
            if node.is_leaf and node.labels[0] in steps:
                colour = ramp_place(steps[node.labels[0]], max(steps.values()) + 1)
                return [replace(node, name=short.get(node.name, node.name), colour=colour)]
            return [replace(node, children=tuple(sorted(node.children, key=lowest)))]

        return tree._rebuilt(edit)

    def ordered(self, names: Sequence[str] = ()) -> ClassTree:
        """As grades: the named classes in turn, or else all as their values say, or else as they stand."""
        leaves = [leaf for name in names for leaf in self.find(name).leaves()] or self.active().leaves()
        if sorted(leaf.name for leaf in leaves if leaf.enabled) != sorted(self.classes()):
            raise _refusal(f"An order must name each class once: {listed(self.classes())}.")
        if len(leaves) < FEWEST_GRADES:
            raise _refusal(f"An order needs {FEWEST_GRADES} classes or more.")
        labels = [label for leaf in leaves for label in leaf.labels]
        every = () if names else grades_among(self.all_labels(), sure=True) or grades_among(labels, sure=True)
        return self.graded(every or labels)

    def unordered(self) -> ClassTree:
        if not self.grades:
            return self
        colours = {leaf.name: place for place, leaf in enumerate(self.leaves())}
        tree = replace(self, grades=())
        return tree._rebuilt(lambda node: [replace(node, colour=colours.get(node.name, 0))])

    def shifted(self, name: str, by: int) -> ClassTree:
        """With a class one grade higher (1) or lower (-1), in exchange for its neighbour."""
        steps = self._steps()
        own = steps[self.find(name).labels[0]]
        swap = {own: own + by, own + by: own}
        return self.graded(sorted(steps, key=lambda label: swap.get(steps[label], steps[label])))

    def steps(self) -> list[int]:
        """Of each of `classes` on the scale of grades. Empty unless all of them are grades."""
        steps, firsts = self._steps(), [leaf.labels[0] for leaf in self.leaves() if leaf.enabled]
        return [steps[label] for label in firsts] if steps.keys() >= set(firsts) else []

    def _steps(self) -> dict[str, int]:
        """By label. Merged grades are one step, and a grade that is filtered out or off still is one."""
        first = {label: leaf.labels[0] for leaf in self.leaves() for label in leaf.labels}
        steps: dict[str, int] = {}
        return {label: steps.setdefault(first.get(label, label), len(steps)) for label in self.grades}

    def all_labels(self) -> set[str]:
        return {label for leaf in self.leaves() for label in leaf.labels}

    def unnamed(self) -> ClassTree:
        """Without the names, colours and grades, which change no decision."""
        children = tuple(child.unnamed() for child in self.children)
        return replace(self, name="", colour=0, children=children, grades=())

    @property
    def is_leaf(self) -> bool:
        return bool(self.labels)

    def title(self, parent: ClassTree) -> str:
        """The name without the part that its parent already says."""
        return self.name.removeprefix(parent.name.rstrip("/") + "/") if parent.name else self.name

    def walk(self) -> Iterator[ClassTree]:
        """This node and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk() if child.children else (child,)

    def leaves(self) -> list[ClassTree]:
        return [node for node in self.walk() if node.labels]

    def classes(self) -> list[str]:
        """The classes that are switched on, in the order used everywhere."""
        return [leaf.name for leaf in self.leaves() if leaf.enabled]

    def depth(self) -> int:
        return max((child.depth() + 1 for child in self.children), default=0)

    def has_stages(self) -> bool:
        """Whether there is more than one decision to make on the way down."""
        return sum(len(node.children) > 1 for node in self.active().walk()) > 1

    def is_learned(self) -> bool:
        return any(node.learned for node in self.active().walk())

    def own_order(self) -> list[int]:
        """Places in `classes`, in the order of the data's labels, which no edit of the tree changes."""
        firsts = [min(map(label_order, leaf.labels)) for leaf in self.leaves() if leaf.enabled]
        return sorted(range(len(firsts)), key=firsts.__getitem__)

    def find(self, name: str) -> ClassTree:
        """The class or group of that name; other letter case or a last part alone will do if unique."""
        nodes = list(self.walk())
        if exact := [node for node in nodes if node.name == name]:
            return exact[0]
        wanted = name.strip().casefold()
        for matches in (
            [node for node in nodes if node.name.casefold() == wanted],
            [node for node in nodes if node.name.casefold().endswith("/" + wanted)],
            [node for node in nodes if node.labels == (name,) and self.grades],  # before it was shortened
        ):
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise _refusal(f"'{name}' could mean {listed(node.name for node in matches)}.")
        known = listed(leaf.name for leaf in self.leaves())
        raise _refusal(f"There is no class called '{name}'. The classes are {known}.")

    def path(self, name: str) -> list[ClassTree]:
        """The nodes from this one down to the named one; empty if it is not here."""
        if self.name == name:
            return [self]
        return next(([self, *below] for child in self.children if (below := child.path(name))), [])

    def active(self) -> ClassTree:
        """Without the classes that are switched off."""
        return self._rebuilt(lambda node: [node] if node.enabled else [])

    def flattened(self) -> ClassTree:
        return ClassTree(children=tuple(self.leaves()), grades=self.grades)

    def grouped(self, parent: str, names: Sequence[str]) -> ClassTree:
        """With the named nodes under `parent`: an existing group, the root (""), or a new group."""
        moved = self._outermost(names)
        if any(node.path(parent) for node in moved if not node.is_leaf):
            raise _refusal(f"The group '{parent}' cannot go inside itself.")
        gone = {node.name for node in moved}
        if any(node.name == parent and not node.is_leaf for node in self.walk()):

            def move(node: ClassTree) -> list[ClassTree]:
                if node.name == parent:
                    return [replace(node, children=(*node.children, *moved))]
                return [] if node.name in gone else [node]

            return self._rebuilt(move)._checked()
        return self._replaced(moved, ClassTree(parent, tuple(moved)))._checked()

    def with_parents(self, groups: Sequence[tuple[str, Sequence[str]]]) -> ClassTree:
        """As `--tree` asks: each group in turn, siblings in the order given and the unnamed after them."""
        tree = self
        for parent, names in groups:
            tree = tree.grouped(parent, names)
        order = {parent: place for place, (parent, _) in enumerate(groups)}

        def ordered(node: ClassTree) -> list[ClassTree]:
            if node.name in order:
                return [node]
            children = sorted(node.children, key=lambda child: order.get(child.name, len(order)))
            return [replace(node, children=tuple(children))]

        return tree._rebuilt(ordered)

    def ungrouped(self, name: str) -> ClassTree:
        return self._rebuilt(lambda node: list(node.children) or [node] if node.name == name else [node])

    def renamed(self, name: str, new_name: str) -> ClassTree:
        node = self.find(name)
        return self._replaced([node], replace(node, name=new_name.strip()))._checked()

    def merged(self, names: Sequence[str], new_name: str) -> ClassTree:
        """With all classes under the named nodes as one class."""
        nodes = self._outermost(names)
        leaves = [leaf for node in nodes for leaf in node.leaves()]
        labels = tuple(label for leaf in leaves for label in leaf.labels)
        merged = ClassTree(new_name.strip(), labels=labels, colour=leaves[0].colour)
        return self._replaced(nodes, merged)._checked()

    def switched(self, name: str, enabled: bool) -> ClassTree:
        """With a class, or every class of a group, on or off."""
        chosen = {leaf.name for leaf in self.find(name).leaves()}
        return self._rebuilt(lambda node: [replace(node, enabled=enabled) if node.name in chosen else node])

    def _with_labels(self, labels: set[str]) -> ClassTree:
        return self._rebuilt(
            lambda node: [replace(node, labels=tuple(filter(labels.__contains__, node.labels)))]
        )

    def _outermost(self, names: Sequence[str]) -> list[ClassTree]:
        nodes = list({node.name: node for node in map(self.find, names)}.values())
        if not nodes or any(not node.name for node in nodes):
            raise _refusal("Name at least one class, and no empty name.")
        inner = {below.name for node in nodes for child in node.children for below in child.walk()}
        return [node for node in nodes if node.name not in inner]

    def _replaced(self, old: Sequence[ClassTree], new: ClassTree) -> ClassTree:
        """With `new` in the place of the first of `old`, and the others gone."""
        places: dict[str, list[ClassTree]] = {node.name: [] for node in old} | {old[0].name: [new]}
        return self._rebuilt(lambda node: places.get(node.name, [node]))

    def _rebuilt(self, edit: Callable[[ClassTree], list[ClassTree]]) -> ClassTree:
        """Children first, each node gives way to what `edit` returns. Groups left empty go."""

        def visit(node: ClassTree) -> list[ClassTree]:
            children = tuple(new for child in node.children for new in visit(child))
            edited = edit(replace(node, children=children))
            return [new for new in edited if new.labels or new.children]

        return next(iter(visit(self)), ClassTree())

    def _checked(self) -> ClassTree:
        seen: set[str] = set()
        for node in self.walk():
            if node.name in seen:
                text = f"The name '{node.name}' is taken." if node.name else "A class or group needs a name."
                raise _refusal(text)
            seen.add(node.name)
        if self.depth() > MAX_TREE_DEPTH:
            raise _refusal(f"The class tree would be deeper than the limit of {MAX_TREE_DEPTH} levels.")
        return self


def _refusal(text: str) -> KlguiError:
    return KlguiError(text, "bad_tree")
