"""Which field is the class and which the group when data is first opened. Readers only give fields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.limits import MAX_CLASSES
from klgui.core.text import counted, listed
from klgui.data.dataset import no_field
from klgui.data.field_choice import unlike_class
from klgui.data.fields.entries import Entry, field_names
from klgui.data.fields.joining import Joined
from klgui.data.folders import readable
from klgui.data.grouping import likely_group
from klgui.data.import_log import ImportLog
from klgui.data.labelling import CLASS_CODES, ORIGIN
from klgui.data.plan import NO_VALUE, ImportPlan
from klgui.data.settings import LABEL_PATTERN, LABEL_TABLE, LABELS, NULL, TILE, WINDOW
from klgui.data.tables.files import stem
from klgui.data.text import words
from klgui.data.text.cells import is_null, is_number


@dataclass
class Clues:
    """Where the fields came from."""

    label_columns: list[str] = field(default_factory=lambda: [""])  # of each layout; empty where it has none
    group_column: str = ""
    names_are_labels: bool = False  # the files' names do more than number them
    sheets: list[Joined] = field(default_factory=list)
    offered: SetOption | None = None  # sheets that were found, and not joined


def choose_class_and_group(
    entries: Sequence[Entry], plan: ImportPlan, clues: Clues, log: ImportLog
) -> ImportPlan:
    """As the user asks, or else by the order of preference in the manual."""
    source = plan.source
    joined = (name for sheet in clues.sheets for name in sheet.fields)
    names = list(dict.fromkeys([*field_names(entries), *joined]))
    if source.columns.get("label"):
        classes = tuple(filter(None, [_asked("label", names, entries, plan)]))
    else:
        classes = _class_fields(entries, plan, clues, log)
    asked_group = _asked("group", names, entries, plan) if "group" in source.columns else None
    clues.group_column = asked_group or clues.group_column
    open_choice = source.labelled and not (source.columns.get("label") or plan.field_names.bouts)
    if open_choice and _count(entries, classes) < 2 and not any(sheet.about_pieces for sheet in plan.sheets):
        classes = _among_other_fields(entries, classes, plan, clues, log)
    open_nulls = source.labelled and NO_VALUE in plan.repairs and not NULL.read(plan.settings)
    if open_nulls and (nulls := sum(is_null(entry.first_of(classes)) for entry in entries)):
        question = f"{counted(nulls, 'sample has', 'samples have')} the label null. Is that a class?"
        raise AmbiguousInputError(question, NULL.key, NULL.choices)
    group = _group_field(entries, classes, plan, clues, log) if asked_group is None else asked_group
    plan = replace(plan, class_fields=classes, group_field=group)
    by_other = classes and plan.field_names.file_name not in classes
    return _without_single_name(entries, plan) if by_other else plan


def has_classes(entries: Sequence[Entry], plan: ImportPlan, clues: Clues) -> bool:
    return _count(entries, _class_fields(entries, plan, clues, ImportLog())) > 1


def _count(entries: Sequence[Entry], classes: Sequence[str]) -> int:
    return len({label.strip().casefold() for label in {entry.first_of(classes) for entry in entries}} - {""})


def _asked(role: str, names: list[str], entries: Sequence[Entry], plan: ImportPlan) -> str:
    """Empty for none, and for a column that has no values."""
    wanted, headers = plan.source.columns[role], plan.layouts[0].headers if plan.layouts else ()
    if (place := words.place_of(wanted, names)) is not None:
        return names[place]
    if not wanted or not plan.source.labelled or role in plan.roles:
        return ""
    if headers and not plan.sheets:
        raise words.unknown_column(entries[0].path.name, role, wanted, headers)
    raise no_field(_name(plan), wanted, names)


def _class_fields(
    entries: Sequence[Entry], plan: ImportPlan, clues: Clues, log: ImportLog
) -> tuple[str, ...]:
    """A sheet's column, or else the data's own labels."""
    own = _own_fields(entries, plan, clues)
    chosen: dict[str, str] = {}  # sheet -> its column of classes
    for sheet in clues.sheets:
        own = tuple(sheet.renamed.get(name, name) for name in own)
        if header := _class_column(sheet, entries, tuple(chosen.values()) or own, plan):
            chosen = (chosen if sheet.is_sidecar else {}) | {sheet.name: header}
    if chosen:
        columns = listed(f"'{header}'" for header in sorted(set(chosen.values())))
        fix = ChooseColumn("label", advice="For another field, {flag}.")
        log.note("label_origin", f"The labels come from {listed(sorted(chosen))}, under {columns}.", fix)
        return tuple(dict.fromkeys(chosen.values()))
    _note_origin(entries, own, plan, clues, log)
    return own


def _own_fields(entries: Sequence[Entry], plan: ImportPlan, clues: Clues) -> tuple[str, ...]:
    """A pattern in the names, labels along the rows or a column; failing those, folders or names."""
    names, origin = plan.field_names, LABELS.read(plan.settings)
    if LABEL_PATTERN.read(plan.settings) and clues.names_are_labels:
        return (names.file_name,)
    if names.bouts:
        return (names.bouts,)
    folders = [entry.fields.get(names.folder, "") for entry in entries]
    labels = {entry.fields.get(names.file_name, "") for entry in entries if clues.names_are_labels}
    # The names count where the folders give one class, or leave most files out.
    by_name = len(set(folders)) == 1 or folders.count("") > len(folders) / 2
    by_name = by_name and origin in (None, "sheet") and len(labels - {""}) > len(set(folders) - {""})
    placed = names.file_name if by_name or origin == "name" else names.folder
    yielding = any(folders) and not origin and "label" not in plan.source.columns
    columns = [name for name in clues.label_columns if name and not (yielding and words.is_weak_label(name))]
    present = field_names(entries)
    return tuple(name for name in (*columns, *[placed] * (columns != clues.label_columns)) if name in present)


def _class_column(sheet: Joined, entries: Sequence[Entry], so_far: Sequence[str], plan: ImportPlan) -> str:
    """The sheet's column that takes over as the class, if any does."""
    origin, columns = LABELS.read(plan.settings), plan.source.columns
    group = words.place_of(columns.get("group", ""), sheet.fields)
    headers = [header for place, header in enumerate(sheet.fields) if place != group]
    if origin not in (None, "sheet") or not headers or "label" in columns:
        return ""
    likely = list(filter(words.suggests_class, headers))
    classed = _count(entries, so_far) > 1 and not sheet.is_sidecar and origin != "sheet"
    if ranked := {h: at for h in headers if (at := words.rank("label", h)) is not None}:
        header = min(ranked, key=ranked.__getitem__)
        unasked = not sheet.is_sidecar and not LABEL_TABLE.read(plan.settings)
        header = "" if unasked and words.is_weak_label(header) and len(likely) > 1 else header
    elif len(sheet.fields) == 1:
        header = "" if classed and words.names_circumstances(headers[0]) else headers[0]
    else:
        guessed = tuple(so_far) == (plan.field_names.file_name,)
        header = likely[0] if len(likely) == 1 and (guessed or not classed) else ""
    if plan.kind == "images" and header in sheet.conflicts:
        name, labels = sheet.conflicts[header]
        text = f"{sheet.name} gives {name} several labels: {listed(labels)}. Keep one."
        raise KlguiError(text, "sheet_conflict", file=sheet.name)
    return header


def _note_origin(
    entries: Sequence[Entry], classes: tuple[str, ...], plan: ImportPlan, clues: Clues, log: ImportLog
) -> None:
    """Where it may come as a surprise."""
    names, first = plan.field_names, next((entry for entry in entries if entry.first_of(classes)), None)
    if len(classes) != 1 or not first:
        return
    file, label = readable(first.path.name), first.first_of(classes)
    if classes[0] in clues.label_columns and names.folder in first.fields:
        fix = SetOption(LABELS.key, ("folders",), advice="For the folders, {flag}.")
        log.note("label_origin", f"The labels come from the column '{classes[0]}'.", fix)
    elif classes[0] == names.file_name and not LABEL_PATTERN.read(plan.settings):
        log.note("label_origin", f"Classes come from the file names: {file} is of the class {label}.")


def _group_field(
    entries: Sequence[Entry], classes: Sequence[str], plan: ImportPlan, clues: Clues, log: ImportLog
) -> str:
    # A tracker numbers its objects anew in each file.
    ids, stated = entries[0].id_header, clues.group_column
    numbered = [ids] * words.word(ids).startswith(("object", "person", "cell", "particle"))
    fields, labels = [entry.fields for entry in entries], [entry.first_of(classes) for entry in entries]
    name = likely_group(fields, labels, {*classes, *numbered} - {stated}, stated, plan.field_names.file)
    if name and plan.source.labelled:
        count = counted(len({own[name].casefold() for own in fields if name in own}), "group")
        text = f"Samples with the same {name} are kept together in tests: {count}."
        log.note("group_origin", text, ChooseColumn("group", ("",), advice="To let them part: {flag}"))
    return name


def _among_other_fields(
    entries: Sequence[Entry], classes: tuple[str, ...], plan: ImportPlan, clues: Clues, log: ImportLog
) -> tuple[str, ...]:
    """Where nothing so far gives two classes: the one field that names a class, or else a question."""
    cut, values = WINDOW.read(plan.settings) or TILE.read(plan.settings), {}
    for name in sorted(field_names(entries), key=unlike_class):
        own = [entry.fields[name].casefold() for entry in entries if name in entry.fields]
        free = name not in (clues.group_column, ORIGIN, entries[0].id_header, plan.field_names.file)
        if free and 1 < len(set(own)) <= MAX_CLASSES and (cut or len(set(own)) < len(own)):
            values[name] = own
    # A day, a specimen or an age is never the class unasked.
    worded = (name for name, own in values.items() if not all(map(is_number, own)))
    likely = list(filter(words.suggests_class, values))
    likely = likely or [name for name in worded if not words.suggests_circumstance(name)]
    asks = "label" in plan.source.columns or any(one.asks_class for one in plan.layouts)
    if len(likely) == 1 and not asks:
        fix = ChooseColumn("label", advice="For another field, {flag}.") if len(values) > 1 else None
        log.diagnostics = [said for said in log.diagnostics if said.code not in CLASS_CODES]
        log.note("label_origin", f"The classes come from the field '{likely[0]}'.", fix)
        return (likely[0],)
    only = next(filter(None, (entry.first_of(classes) for entry in entries)), "")
    if values:
        found = f"only one class, '{only}'" if only else "no class yet"
        text = f"{_name(plan)} has {found}. Which field is the class?"
        fix = ChooseColumn("label", tuple(values)[:8], advice="Name it with {flag}.")
        log.add(Diagnostic("no_class", "warning", text, fix))
    elif not only:
        said = _no_labels(entries, plan)
        log.add(replace(said, severity="note", fix=clues.offered or said.fix))
    return classes


def _no_labels(entries: Sequence[Entry], plan: ImportPlan) -> Diagnostic:
    if header := plan.roles.get("label"):
        text = f"The column '{header}' is empty, so no sample has a label."
        fix = ChooseColumn("label", advice="For another column, {flag}.")
        return Diagnostic("no_class", "error", text, fix)
    if plan.layouts:
        others = ", put each class's files in a folder, or name a table with --set label_table=FILE"
        return words.missing_role(entries[0].path.name, "label", plan.layouts[0].headers, others).diagnostic
    text = (
        f"Nothing in {plan.source.location} says which class an image belongs to. Open a folder that "
        "holds a folder for each class, or name the files like cup__1.png."
    )
    return Diagnostic("no_class", "error", text, SetOption(LABEL_TABLE.key, advice=""))


def _without_single_name(entries: Sequence[Entry], plan: ImportPlan) -> ImportPlan:
    """IMG_1, IMG_2 and so on tell nothing. Without a class the field stays, for test data of one class."""
    name = plan.field_names.file_name
    if len({entry.fields.get(name) for entry in entries}) > 1:
        return plan
    for entry in entries:
        entry.fields.pop(name, None)
    return replace(plan, field_names=plan.field_names._replace(file_name=""))


def _name(plan: ImportPlan) -> str:
    return readable(stem(Path(plan.source.location).name))
