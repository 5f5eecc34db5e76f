"""A reading under way: its plan, and the samples so far with their fields."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.data.fields.entries import Entry, field_names, free_name, unify_spellings
from klgui.data.fields.joining import Joined, join_sheet
from klgui.data.fields.sheets import Sheet, read_sheet
from klgui.data.folders import Listing
from klgui.data.images.boxes import CLASS_LISTS
from klgui.data.import_log import ImportLog
from klgui.data.plan import END_JUMP, LONE_JUMP, NO_FIX, NO_VALUE, ImportPlan, PlannedFile, SheetPlan
from klgui.data.samples import Sample, Skipped
from klgui.data.settings import BAD_FIXES, LABEL_TABLE, NULL
from klgui.data.text.cells import is_null


@dataclass
class Reading:
    """The steps that images and tables share. A survey takes the same steps while it fills in the plan."""

    plan: ImportPlan
    listing: Listing
    log: ImportLog = field(default_factory=ImportLog)
    entries: list[Entry] = field(default_factory=list)
    sources: dict[str, Sample] = field(default_factory=dict)  # the images that objects lie in
    posed: bool = True  # False for a stored plan from before poses gave a posture

    def file_digests(self) -> dict[Path, str]:
        read = (*self.used, *side_files(self.plan, self.listing))
        tried = (self.listing.paths.get(file.name) for file in self.plan.files if file.unreadable)
        digests = {path: self.listing.digest(path) for path in read}
        return digests | {path: "" for path in tried if path and path not in digests}

    def decide(self, **changes: Any) -> None:
        self.plan = replace(self.plan, **changes)

    @property
    def used(self) -> dict[Path, PlannedFile]:
        """The files that hold samples."""
        return {self.listing.paths[file.name]: file for file in self.plan.files if not file.skipped}

    @property
    def repairs(self) -> tuple[str, ...]:
        kept = (NO_FIX, LONE_JUMP, END_JUMP, NO_VALUE) if BAD_FIXES.read(self.plan.settings) == "keep" else ()
        return tuple(repair for repair in self.plan.repairs if repair not in kept)

    @property
    def others(self) -> list[Path]:
        return [self.listing.paths[file.name] for file in self.plan.files if file.skipped]

    def add_places(self) -> None:
        """The folders are one field and, where they are nested, so is each level."""
        files, names = self.used, self.plan.field_names
        nested = any("/" in file.folder for file in files.values())
        for entry in self.entries:
            file = files[entry.path]
            entry.part = file.part
            entry.set(names.folder, file.folder)
            for depth, level in enumerate(file.folder.split("/") if nested else (), 1):
                entry.set(f"{names.folder} level {depth}", level)
            entry.set(names.file_name, file.name_label if names.file_name else "")

    def join(self, sheet: Sheet) -> Joined:
        only = {self.listing.paths[name] for name in sheet.plan.only}
        entries = [entry for entry in self.entries if not only or entry.path in only]
        return join_sheet(sheet, entries, self.listing.root, self.log)

    def join_sheets(self) -> None:
        for plan in self.plan.sheets:
            if not (plan.bouts or plan.about_pieces):
                self.join(self.sheet(plan))

    def sheet(self, plan: SheetPlan) -> Sheet:
        return read_sheet(sheet_path(plan.file, self.plan, self.listing), plan)

    def finish_fields(self) -> str:
        """One spelling for each value. Returns the class field, a new one where several hold classes."""
        names = self.plan.class_fields
        merged = "merged class" if "class" in map(str.casefold, names) else "class"
        class_field = free_name(merged, field_names(self.entries)) if len(names) > 1 else "".join(names)
        for entry in self.entries if len(names) > 1 else ():
            entry.set(class_field, entry.first_of(names))
        kept = class_field if NULL.read(self.plan.settings) == "class" else None
        for entry in self.entries:
            for name in [name for name, value in entry.fields.items() if name != kept and is_null(value)]:
                del entry.fields[name]
        unify_spellings(self.entries, class_field, self.plan.kind == "images", self.log)
        return class_field

    def deciding(self) -> list[Entry]:
        """Strays without a label have no say in what is measured, or how."""
        names = self.plan.class_fields if self.plan.source.labelled else ()
        return [entry for entry in self.entries if entry.first_of(names)] or self.entries

    def skipped(self) -> list[Skipped]:
        """The files that give nothing, and then what the reading left out."""
        read = set(side_files(self.plan, self.listing))
        unused = (f for f in self.plan.files if f.skipped and self.listing.paths.get(f.name) not in read)
        return [*(Skipped(file.name, file.skipped) for file in unused), *self.log.skipped]


def sheet_path(name: str, plan: ImportPlan, listing: Listing) -> Path:
    """An empty name stands for the sheet that the settings name."""
    name = name or LABEL_TABLE.read(plan.settings) or ""
    if path := listing.find(name):
        return path
    text = f"The table of labels {name} does not exist."
    raise KlguiError(text, "missing_sheet", SetOption(LABEL_TABLE.key, advice=""))


def side_files(plan: ImportPlan, listing: Listing) -> list[Path]:
    """The lists, masks, annotations and sheets that the plan uses."""
    groups = (listing.paths[file.name].with_name(file.groups_file) for file in plan.files if file.groups_file)
    names = [n for f in plan.files for n in (*f.linked, *f.masks, *dict(f.boxes), f.listed_in) if n]
    names += (f.name for f in plan.files if plan.box_classes and CLASS_LISTS.fullmatch(Path(f.name).name))
    named = (listing.paths.get(name) or listing.folder / name for name in names)
    sheets = (sheet_path(sheet.file, plan, listing) for sheet in plan.sheets)
    return list(dict.fromkeys([*groups, *named, *sheets]))
