"""Takes the user's labelling over to the same data, read again or in another way."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from klgui.core.text import counted
from klgui.data.cleaning import Cleaning
from klgui.data.dataset import Dataset
from klgui.data.editing import recording_of
from klgui.data.labelling import Labelling

_LEAST_AGREEMENT = 0.8  # of a field with the one that it is taken to have become


def fields_of(labelling: Labelling) -> list[str]:
    return [name for name in (labelling.class_field, labelling.group_field, *labelling.where) if name]


def successors(gone: Iterable[str], old: Dataset, new: Dataset) -> dict[str, str]:
    """For each of the old fields that is under another name now: that name."""
    before = {sample.name: sample.fields for sample in old.samples}
    pairs = [(before[sample.name], sample.fields) for sample in new.samples if sample.name in before]
    fresh = [name for name in new.fields if name not in old.fields]
    found = {}
    for field in gone:
        having = [(then[field].casefold(), now) for then, now in pairs if field in then]
        same = {name: sum(value == now.get(name, "").casefold() for value, now in having) for name in fresh}
        best = max(same, key=lambda name: (same[name], name == new.labelling.class_field), default="")
        if best and same[best] > _LEAST_AGREEMENT * len(having):
            found[field] = best
    return found


def with_names(labelling: Labelling, names: Mapping[str, str]) -> Labelling:
    """With its fields under other names. Where that is empty, only what depends on that field goes."""
    class_field, group_field = (names.get(own, own) for own in (labelling.class_field, labelling.group_field))
    where = {names.get(name, name): kept for name, kept in labelling.where.items() if names.get(name, name)}
    labelling = labelling if class_field else labelling.with_class("")
    return replace(labelling, class_field=class_field, group_field=group_field, where=where)


def labelled_as(old: Dataset, new: Dataset) -> tuple[Dataset, list[str]]:
    """`new` under the old labelling without its cleaning, and sentences on what finds no place."""
    given, proposed = old.labelling, new.default_labelling
    gone = [name for name in fields_of(given) if name not in new.fields]
    names = dict.fromkeys(gone, "") | successors(gone, old, new)
    now = replace(with_names(given, names), cleaning=Cleaning())
    # Import settings that bring other classes or groups overrule what the user had chosen.
    was, asked = old.default_labelling, old.source != new.source
    reclassed = asked and was.class_field not in ("", proposed.class_field)
    if proposed.class_field and (reclassed or not now.class_field):
        now = now.with_class(proposed.class_field)
    regrouped = proposed.group_field or "group" in new.source.columns
    if regrouped and was.group_field != proposed.group_field and (asked or not now.group_field):
        now = now.with_group(proposed.group_field)
    # A piece has the label that was given to it, or else that of its source.
    owners = {sample.name: sample.name if old.is_cut else recording_of(sample) for sample in new.samples}
    passed = {name: now.corrections[own] for name, own in owners.items() if own in now.corrections}
    guessed = set(now.model_made)
    made = tuple(name for name in passed if owners[name] in guessed)
    now = replace(now, corrections=passed, model_made=made)
    # A sheet that was just joined may hold the labels too.
    found = {(owners[sample.name], now.label_of(sample.name, sample.fields)) for sample in new.samples}
    said = [f"The field '{name}' is gone." for name in gone if not (names[name] or asked)]
    if lost := len(given.corrections.items() - found):
        said.append(f"{counted(lost, 'label')} of yours cannot be carried over to this reading.")
    return new.with_labelling(now), said
