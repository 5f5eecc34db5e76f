"""Which sheets are joined, and which field is proposed as the class and which as the group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption
from klgui.core.errors import KlguiError
from klgui.core.text import counted, listed
from klgui.data import archive
from klgui.data.dataset import DataSource, Sample
from klgui.data.folders import readable, shown_name
from klgui.data.import_log import ImportLog
from klgui.data.labelling import Labelling
from klgui.data.labels import sheets
from klgui.data.labels.entries import Entry, field_names, first_spellings, free_name, lookalikes, spellings
from klgui.data.labels.joining import Joined, join_sheet
from klgui.data.labels.matching import known_names
from klgui.data.labels.names import FILE_NAME, name_images
from klgui.data.revision import READING
from klgui.data.tables import roles
from klgui.data.tables.settings import LABEL_PATTERN, LABEL_TABLE, LABELS


@dataclass
class Proposal:
    labelling: Labelling = field(default_factory=Labelling)
    sheet: Path | None = None  # the one that was named, or that was taken in its place
    class_sheets: list[str] = field(default_factory=list)  # names of those that give the classes

    def among(self, samples: Sequence[Sample]) -> Labelling:
        """The labelling, without a field that only skipped samples had."""
        names = self.labelling.class_field, self.labelling.group_field
        class_field, group_field = (n if any(n in sample.fields for sample in samples) else "" for n in names)
        return Labelling(class_field, group_field)


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What a reader knows that bears on the proposal."""

    root: Path
    others: Sequence[Path]  # the data's files that are no samples
    no_class: Diagnostic  # what to say if nothing gives classes
    label_files: Mapping[Path, Path] = field(default_factory=dict)  # table -> its sidecar of labels
    headers: Sequence[str] = ()  # of the data's own table
    group_field: str = ""  # the column with the group role
    file_name_field: str = FILE_NAME
    bout_sheets: Sequence[Path] = ()  # the reader has joined these
    images: bool = False
    whole: bool = True  # False where only the first rows were read


def describe_images(
    root: Path, paths: Sequence[Path], others: Sequence[Path], source: DataSource, log: ImportLog
) -> tuple[list[Entry], Proposal]:
    """An entry with its fields for each of the `paths`. `others` are the folder's remaining files."""
    entries = [Entry(shown_name(path, root), path) for path in paths]
    name_images(entries, root, source)
    text = (
        f"Nothing in {source.location} says which class an image belongs to. Open a folder that "
        "holds a folder for each class, or name the files like cup__1.png."
    )
    no_class = Diagnostic("no_class", "error", text, SetOption(LABEL_TABLE.key, advice=""))
    proposal = propose(
        entries, Surroundings(root=root, others=others, no_class=no_class, images=True), source, log
    )
    if proposal.labelling.class_field == FILE_NAME and not LABEL_PATTERN.read(source.settings):
        entry = next(entry for entry in entries if entry.label)
        text = f"Classes come from the file names: {readable(entry.path.name)} is of the class {entry.label}."
        log.note("label_origin", text)
    return entries, proposal


def propose(entries: Sequence[Entry], near: Surroundings, source: DataSource, log: ImportLog) -> Proposal:
    """Join the sheets to the entries, and settle each entry's `class_field`."""
    proposal = Proposal(sheet=sheets.chosen_label_table(near.root, source))
    for path in dict.fromkeys(near.label_files.values()):
        if path != proposal.sheet and path not in near.bout_sheets:
            own = [entry for entry in entries if near.label_files.get(entry.path) == path]
            _join(path, own, near, source, log, proposal, sidecar=True)
    offered = []
    if not proposal.sheet and source.labelled and near.whole:
        offered = _sheets_near(entries, near, source, log)
        proposal.sheet = _sheet_to_take(offered, entries, near, source)
    later = sheets.is_about_pieces(proposal.sheet, source.settings)
    if proposal.sheet and proposal.sheet not in near.bout_sheets and not later:
        _join(proposal.sheet, entries, near, source, log, proposal, sidecar=False)
        offered = []
    class_field = _class_field(entries, source)
    _unify_spellings(entries, class_field, near, log)
    if proposal.class_sheets and not source.columns.get("label"):
        log.note("label_origin", f"The labels come from {listed(sorted(proposal.class_sheets))}.")
        fix = ChooseColumn("label", advice="For another field, {flag}.")
        log.note("label_origin", f"The class is its column '{class_field}'.", fix)
    # As test data, files that share one name may still need it as their class.
    spare = class_field or READING.read(source.settings) < 3
    if (
        spare
        and class_field != near.file_name_field
        and len({e.fields.get(near.file_name_field) for e in entries}) == 1
    ):
        for entry in entries:
            entry.fields.pop(near.file_name_field, None)  # IMG_1, IMG_2 and so on tell nothing
    proposal.labelling = Labelling(class_field, _group_field(entries, class_field, near, source, log))
    use_sheet = _offer(offered, near, log)
    if not class_field and source.labelled and not source.columns.get("label"):
        log.add(replace(near.no_class, fix=use_sheet or near.no_class.fix))
    return proposal


def describe_pieces(entries: Sequence[Entry], sheet: Path, source: DataSource, log: ImportLog) -> str:
    """Join a sheet that has a row for each piece. Returns the field that is the class now."""
    near = Surroundings(root=Path(), others=(), no_class=Diagnostic("no_class", "error", ""))
    _join(sheet, entries, near, source, log, Proposal(), sidecar=False)
    class_field = _class_field(entries, source)
    _unify_spellings(entries, class_field, near, log)
    return class_field


def sheet_gives_classes(root: Path, source: DataSource) -> bool:
    """Whether the named sheet will overrule a column of labels, as far as its headers tell."""
    path = sheets.chosen_label_table(root, source)
    if not path or "label" in source.columns or LABELS.read(source.settings) == "column":
        return False
    sheet = sheets.read_sheet(path, source.settings, set(), sheets.FIRST_ROWS)
    if sheet.names_pieces:  # the data must be cut as it was without the sheet
        return False
    headers = sheet.headers
    sole = len(headers) == 2 and not roles.names_circumstances(headers[1])
    return sole or any(roles.rank("label", header) is not None for header in headers)


def _sheets_near(
    entries: Sequence[Entry], near: Surroundings, source: DataSource, log: ImportLog
) -> list[sheets.Sheet]:
    paths = sheets.tables_near(near.root, near.others, Path(source.location).expanduser().absolute())
    paths = [path for path in paths if path not in log.files]
    known = known_names(entries) if paths else set()
    found = (sheets.as_sheet_about(path, source.settings, known, len(entries)) for path in paths)
    # A table with the data's own columns is more data, such as its test set.
    own = set(near.headers)
    return [
        s
        for s in found
        if s and not (own and 3 * len(own & set(s.headers)) > 2 * max(len(own), len(s.headers)))
    ]


def _sheet_to_take(
    found: Sequence[sheets.Sheet], entries: Sequence[Entry], near: Surroundings, source: DataSource
) -> Path | None:
    """The one sheet that has the field asked for or, lying in the folder, gives it classes."""
    names = field_names(entries)
    asked = [source.columns[role] for role in ("label", "group") if source.columns.get(role)]
    lacking = [name for name in asked if roles.place_of(name, names) is None]
    needed = [s for s in found if any(roles.place_of(name, s.headers) is not None for name in lacking)]
    if not needed and not source.columns.get("label") and _class_count(entries) < 2:
        unpacked = archive.folder()  # a zip's other folders count as the data's own
        needed = [s for s in found if s.table.path in near.others or s.table.path.is_relative_to(unpacked)]
    return needed[0].table.path if len(needed) == 1 else None


def _offer(found: Sequence[sheets.Sheet], near: Surroundings, log: ImportLog) -> SetOption | None:
    if not found:
        return None
    paths = [sheet.table.path for sheet in found]
    inside = [p.relative_to(near.root).as_posix() if p in near.others else p.name for p in paths]
    # A name is looked for in the data's folder first.
    names = [
        str(p) if p not in near.others and (near.root / n).exists() else n
        for p, n in zip(paths, inside, strict=True)
    ]
    for sheet, name in zip(found, names, strict=True):
        text = f"{sheet.name} seems to describe the samples, and is not used. It has {listed(sheet.headers)}."
        fix = SetOption(LABEL_TABLE.key, (name,), advice="Join it with {flag}.")
        # Without the subjects that it names, a score may be inflated.
        tell = log.warn if any(map(roles.names_individuals, sheet.headers)) else log.note
        tell("sheet_found", text, fix, sheet.name)
    return SetOption(LABEL_TABLE.key, tuple(names), advice="Or take the classes from a sheet with {flag}.")


def _join(
    path: Path,
    entries: Sequence[Entry],
    near: Surroundings,
    source: DataSource,
    log: ImportLog,
    proposal: Proposal,
    sidecar: bool,
) -> None:
    try:
        joined = join_sheet(path, entries, near.root, source.settings, log, near.whole) if entries else None
    except KlguiError as error:
        if not sidecar or error.diagnostic.code != "sheet_unmatched":
            raise
        log.warn("sheet_unmatched", error.diagnostic.text, file=error.diagnostic.file)
        return
    if not joined or not (header := _class_column(joined, entries, near, source, sidecar)):
        return
    if near.images and header in joined.conflicts and not source.columns.get("label"):
        name, labels = joined.conflicts[header]
        text = f"{joined.name} gives {name} several labels: {listed(labels)}. Keep one."
        raise KlguiError(text, "sheet_conflict", file=joined.name)
    for entry in entries:
        entry.class_field = header
    proposal.class_sheets = [*(proposal.class_sheets if sidecar else ()), joined.name]


def _class_column(
    joined: Joined, entries: Sequence[Entry], near: Surroundings, source: DataSource, sidecar: bool
) -> str:
    """The sheet's column that takes over as the class, if any does."""
    origin = LABELS.read(source.settings)
    group = roles.place_of(source.columns.get("group", ""), joined.others)
    headers = [header for place, header in enumerate(joined.others) if place != group]
    if origin not in (None, "sheet") or not headers or source.columns.get("label") == "":
        return ""
    likely = [header for header in headers if roles.suggests_class(header)]
    if ranked := {h: rank for h in headers if (rank := roles.rank("label", h)) is not None}:
        best = min(ranked, key=ranked.__getitem__)
        unasked = not sidecar and not LABEL_TABLE.read(source.settings)
        return "" if unasked and roles.is_weak_label(best) and len(likely) > 1 else best
    has_classes = _class_count(entries) > 1 and not sidecar and origin != "sheet"
    if len(joined.others) == 1:
        return "" if has_classes and roles.names_circumstances(headers[0]) else headers[0]
    guessed = all(entry.class_field == near.file_name_field for entry in entries)
    return likely[0] if len(likely) == 1 and (guessed or not has_classes) else ""


def _class_count(entries: Sequence[Entry]) -> int:
    return len({entry.label.casefold() for entry in entries} - {""})


def _class_field(entries: Sequence[Entry], source: DataSource) -> str:
    names = field_names(entries)
    origins = {entry.class_field for entry in entries if entry.label}
    if asked := source.columns.get("label"):
        place = roles.place_of(asked, names)
        name = "" if place is None else names[place]
    elif len(origins) > 1:
        # Some files have a column of labels, and others only their folder.
        name = free_name("class", names)
        for entry in entries:
            entry.set(name, entry.label)
    else:
        name = origins.pop() if origins else ""
    for entry in entries:
        entry.class_field = name
    return name


def _unify_spellings(entries: Sequence[Entry], class_field: str, near: Surroundings, log: ImportLog) -> None:
    for name in field_names(entries):
        having = [entry for entry in entries if name in entry.fields]
        values = [entry.fields[name] for entry in having]
        if name == class_field:
            usual, notes = first_spellings(values) if near.images else spellings(values)
        elif len(set(values)) == len(values):
            continue  # names of files, or remarks
        else:
            usual, notes = spellings(values, name)
        notes += lookalikes(usual.values(), name)
        for entry in having:
            entry.fields[name] = usual[entry.fields[name]] or entry.fields[name]
        for note in notes:
            log.add(note)


def _group_field(
    entries: Sequence[Entry], class_field: str, near: Surroundings, source: DataSource, log: ImportLog
) -> str:
    names = field_names(entries)
    if "group" in source.columns:
        place = roles.place_of(source.columns["group"], names)
        return "" if place is None else names[place]
    counts = {}
    for name in names:
        # A tracker numbers its objects anew in each file.
        numbered = name == entries[0].id_header and roles.word(name).startswith(("object", "person"))
        if name != class_field and (
            name == near.group_field or (roles.names_individuals(name) and not numbered)
        ):
            pairs = [(entry.fields[name], entry.label) for entry in entries if name in entry.fields]
            count = len({value for value, _ in pairs})
            # It must bring samples together, and be more than another name for the classes.
            useful = 1 < count < len(pairs) and len(set(pairs)) > len({label for _, label in pairs})
            if name == near.group_field or useful:
                counts[name] = count
    # The largest groups are the safest: a patient rather than each of the patient's specimens.
    name = min(counts, key=lambda name: (name != near.group_field, counts[name]), default="")
    if name and source.labelled:
        text = f"Samples with the same {name} are kept together in tests: {counted(counts[name], 'group')}."
        log.note("group_origin", text, ChooseColumn("group", ("",), advice="To let them part: {flag}"))
    return name
