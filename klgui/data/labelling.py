"""What the user says about the samples after they are read. Changing it reads no file."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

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
# The column of exported sheets that says who made each label, and so the field of that name once read back.
ORIGIN = "label_origin"
FILE, USER, MODEL = "file", "user", "model"
REMOVED = "removed"  # in that column: the data's own files give a label, and the user took it away

# A polygon's corners: x, y, x, y and so on in the files' own coordinates, or the names of fixed points.
Zone = tuple[float | str, ...]


class Labelling(Struct, frozen=True, omit_defaults=True):
    """Immutable, so undo is keeping the old one. `Dataset.with_labelling` applies it."""

    class_field: str = ""  # empty where no field is the class
    group_field: str = ""  # samples with the same value stay on one side of a grouped split
    tree: ClassTree = ClassTree()
    corrections: dict[str, str] = {}  # sample name -> the label that replaces the class field's
    excluded: tuple[str, ...] = ()  # sample names
    where: dict[str, tuple[str, ...]] = {}  # field -> the values to keep
    cleaning: Cleaning = Cleaning()
    model_made: tuple[str, ...] = ()  # names of the samples whose correction is a model's guess
    kept: tuple[str, ...] = ()  # names of those whose label looked wrong, and which the user stands by
    zones: dict[str, Zone] = {}  # by name. They give summary numbers, and change no run.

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
        return replace(self, class_field=field, group_field=group).with_edits_of(Labelling())

    def with_edits_of(self, other: Labelling) -> Labelling:
        """With all of `other` that belongs to its class field."""
        return replace(
            self, tree=other.tree, corrections=other.corrections, model_made=other.model_made, kept=other.kept
        )

    def with_group(self, field: str) -> Labelling:
        return replace(self, group_field=field)

    def with_tree(self, tree: ClassTree) -> Labelling:
        return replace(self, tree=tree)

    def with_filter(self, field: str, values: tuple[str, ...] | None) -> Labelling:
        """None lifts the field's filter."""
        others = {name: kept for name, kept in self.where.items() if name != field}
        return replace(self, where=others if values is None else {**others, field: values})

    def with_zone(self, name: str, zone: Zone | None) -> Labelling:
        """None takes it away."""
        others = {own: corners for own, corners in self.zones.items() if own != name}
        return replace(self, zones=others if zone is None else {**others, name: zone})

    def with_excluded(self, names: Iterable[str], excluded: bool = True) -> Labelling:
        """Exclude these samples, or take them back in."""
        now = {*self.excluded, *names} if excluded else {*self.excluded}.difference(names)
        return replace(self, excluded=tuple(sorted(now)))

    def label_of(self, name: str, fields: Mapping[str, str]) -> str:
        if name in self.corrections:
            return self.corrections[name]
        return self.label_in_files(fields)[0] if ORIGIN in fields else fields.get(self.class_field, "")

    def label_in_files(self, fields: Mapping[str, str]) -> tuple[str, str]:
        """The label without corrections, and its origin. Both are empty where there is none."""
        label, origin = fields.get(self.class_field, ""), fields.get(ORIGIN, "").strip().casefold()
        # The column speaks of the sheet's labels, also of their first levels, but not of other fields.
        if origin and not fields.get("label", label).casefold().startswith(label.casefold()):
            origin = FILE
        if not label or (origin == REMOVED and self.class_field == "label"):
            return "", ""
        return label, origin if origin in (USER, MODEL) else FILE

    def origin_of(self, name: str, fields: Mapping[str, str], model_made: Container[str]) -> str:
        """FILE, USER or MODEL; empty without a label. `model_made` is this labelling's, as a set."""
        label, origin = self.label_in_files(fields)
        corrected = self.corrections.get(name, label)
        if name in model_made and name in self.corrections:
            return MODEL
        # Another spelling of a file's label is still that label.
        if name not in self.corrections or (corrected != label and corrected.casefold() == label.casefold()):
            return origin
        return USER if corrected else ""

    def passes(self, fields: Mapping[str, str]) -> bool:
        return all(fields.get(field, "") in values for field, values in self.where.items())

    def moot_codes(self, earlier: Labelling) -> tuple[str, ...]:
        """The codes of the diagnostics that held under `earlier` and no longer apply."""
        classes = CLASS_CODES if self.class_field != earlier.class_field else ()
        return (*classes, *(GROUP_CODES if self.group_field != earlier.group_field else ()))

    def gives_same_results(self, other: Labelling) -> bool:
        """Whether the two differ at most in the names and colours of classes, in zones and in `kept`."""
        first, second = (replace(one, tree=one.tree.unnamed(), kept=(), zones={}) for one in (self, other))
        return first == second
