"""What the user says about the samples after they are read. Changing it reads no file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.cleaning import Cleaning
from klgui.data.tree import ClassTree

# Diagnostics about the class and the group that the data was opened with. Another choice makes them moot.
CLASS_CODES = ("no_class", "label_origin", "label_spelling", "empty_classes", "copies_across_classes")
GROUP_CODES = ("group_origin",)
# Stands for the class field in files of format 1, which kept the labels and not where they came from.
SAVED_CLASS = "saved class"


class Labelling(Struct, frozen=True, omit_defaults=True):
    """Immutable, so undo is keeping the old one. `Dataset.with_labelling` applies it."""

    class_field: str = ""  # empty where no field is the class
    group_field: str = ""  # samples with the same value stay on one side of a grouped split
    tree: ClassTree = ClassTree()
    corrections: dict[str, str] = {}  # sample name -> the label that replaces the class field's
    excluded: tuple[str, ...] = ()  # sample names
    where: dict[str, tuple[str, ...]] = {}  # field -> the values to keep
    cleaning: Cleaning = Cleaning()

    @classmethod
    def from_json(cls, text: str) -> Labelling:
        try:
            labelling = msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, RecursionError) as error:
            raise KlguiError(f"The labelling cannot be read: {error}.", "bad_labelling") from None
        return labelling.with_tree(ClassTree.from_json(labelling.tree.to_json()))

    def with_class(self, field: str) -> Labelling:
        """The tree and the corrections belong to the old field, so they go."""
        if field == self.class_field:
            return self
        group = "" if field == self.group_field else self.group_field
        return replace(self, class_field=field, group_field=group, tree=ClassTree(), corrections={})

    def with_group(self, field: str) -> Labelling:
        return replace(self, group_field=field)

    def with_tree(self, tree: ClassTree) -> Labelling:
        return replace(self, tree=tree)

    def with_filter(self, field: str, values: tuple[str, ...] | None) -> Labelling:
        """None lifts the field's filter."""
        others = {name: kept for name, kept in self.where.items() if name != field}
        return replace(self, where=others if values is None else {**others, field: values})

    def with_excluded(self, names: Iterable[str], excluded: bool = True) -> Labelling:
        """Exclude these samples, or take them back in."""
        now = {*self.excluded, *names} if excluded else {*self.excluded}.difference(names)
        return replace(self, excluded=tuple(sorted(now)))

    def label_of(self, name: str, fields: Mapping[str, str]) -> str:
        return self.corrections.get(name, fields.get(self.class_field, ""))

    def passes(self, fields: Mapping[str, str]) -> bool:
        return all(fields.get(field, "") in values for field, values in self.where.items())

    def moot_codes(self, earlier: Labelling) -> tuple[str, ...]:
        """The codes of the diagnostics that held under `earlier` and no longer apply."""
        classes = CLASS_CODES if self.class_field != earlier.class_field else ()
        return (*classes, *(GROUP_CODES if self.group_field != earlier.group_field else ()))

    def gives_same_results(self, other: Labelling) -> bool:
        """Whether the two differ at most in the names and colours of classes."""
        return self.with_tree(self.tree.unnamed()) == other.with_tree(other.tree.unnamed())
