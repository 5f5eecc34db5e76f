"""The plan for a folder of images."""

from collections.abc import Mapping
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.text import counted
from klgui.data.images.decoding import is_image
from klgui.data.images.settings import BOXES, MASKS, PARAMETERS, PARTS
from klgui.data.images.tiffs import linked_files
from klgui.data.import_log import ImportLog
from klgui.data.plan import COMPANIONS, FILE_NAME, FOLDER, FieldNames, ImportPlan, PlannedFile
from klgui.data.reading.images import OBJECT_LABEL, ImageReading
from klgui.data.settings import TILE, changed_by, split_names
from klgui.data.survey import sidecars
from klgui.data.survey.class_choice import Clues, choose_class_and_group
from klgui.data.survey.names import name_images, plain_folders
from klgui.data.survey.sheets import plan_sheets

Files = dict[Path, PlannedFile]
_USES = {
    "parts": "They outline an object, whose parts are measured apart",
    "limit": "Only the pixels within them are measured",
    "regions": "Each of their regions is a sample",
    "where": "They are the truth about where, and no method sees them",
}


def survey_images(reading: ImageReading, earlier: ImportPlan, log: ImportLog) -> None:
    listing, plan = reading.listing, reading.plan
    for parameter in PARAMETERS:
        parameter.read(plan.settings)  # a bad value is refused before the work
    files = {
        path: PlannedFile(name, "" if is_image(path) else "it is not an image")
        for name, path in listing.paths.items()
    }
    # A model that was trained on whole images gets whole images.
    whole = bool(TILE.read(plan.settings) or (earlier.kind and not earlier.files))
    served = listing.in_folder and COMPANIONS in plan.repairs
    if served:
        _link(files)
        _pair_masks(files, reading, whole)
        _add_boxes(files, reading, whole)
    images = {path: file for path, file in files.items() if not file.skipped}
    reading.decide(plain_folders=plain_folders(images, listing.folder, earlier, served))
    named, telling = name_images(images, listing.folder, plan.source, reading.plan.plain_folders)
    files |= dict(zip(images, named, strict=True))
    others = [path for path, file in files.items() if file.skipped and served]
    for image, (part, listed_in) in sidecars.find_split(list(images), others).items():
        files[image] = files[image]._replace(part=files[image].part or part, listed_in=files[listed_in].name)
    reading.decide(kind="images", files=tuple(files.values()), field_names=FieldNames(FOLDER, FILE_NAME))
    reading.list_images()
    reading.add_places()
    boxed = any(file.boxes for file in images.values())
    clues = Clues([OBJECT_LABEL if boxed else ""], names_are_labels=telling and not boxed)
    sheets = sidecars.find_sheets_of_folders(list(images), others, listing, plan.settings)
    plan_sheets(reading, clues, sheets, log)
    reading.plan = choose_class_and_group(reading.entries, reading.plan, clues, log)
    _settle_masks(reading, images, log)


def _link(files: Files) -> None:
    """The first of the files that one OME description links stands for them all."""
    for path, file in files.items():
        linked = [] if file.skipped else [other for other in linked_files(path) if other in files]
        for other in linked:
            files[other] = files[other]._replace(skipped=f"it is a part of {file.name}")
        if linked:
            files[path] = file._replace(linked=tuple(files[other].name for other in linked))


def _pair_masks(files: Files, reading: ImageReading, whole: bool) -> None:
    if (asked := MASKS.read(reading.plan.settings)) == "none":
        return
    images = [path for path, file in files.items() if not file.skipped]
    found = sidecars.find_masks(images, reading.listing.folder)
    for mask, photo in found.items():
        files[mask] = files[mask]._replace(skipped="it is the mask of no image")
        if photo:
            files[photo] = files[photo]._replace(masks=(*files[photo].masks, files[mask].name))
    if found:
        values = sidecars.mask_values(list(found))
        use = asked or ("where" if whole else "" if values.parts else "regions")
        reading.decide(mask_values=values, resolved=reading.plan.resolved | ({MASKS.key: use} if use else {}))


def _add_boxes(files: Files, reading: ImageReading, whole: bool) -> None:
    asked = BOXES.read(reading.plan.settings) or ("ignore" if whole else "samples")
    others = [path for path, file in files.items() if file.skipped]
    images = [path for path, file in files.items() if not file.skipped]
    if asked == "ignore" or not (found := sidecars.find_annotations(images, others)):
        return
    for image in images:
        own = tuple((files[path].name, name) for path, name in found.get(image, ()))
        skipped = "" if own else "it has no annotation"
        files[image] = files[image]._replace(boxes=own, masks=(), skipped=skipped)
    numbered = next(iter(found.values()))[0][0].suffix.lower() == ".txt"
    resolved = {key: value for key, value in reading.plan.resolved.items() if key != MASKS.key}
    classes = sidecars.find_class_names(others) if numbered else ()
    reading.decide(box_classes=classes, resolved=resolved | {BOXES.key: asked})


def _settle_masks(reading: ImageReading, images: Mapping[Path, PlannedFile], log: ImportLog) -> None:
    """Once the classes are known."""
    plan, paths = reading.plan, reading.listing.paths
    if not (count := sum(bool(file.masks) for file in images.values())):
        return
    if not (use := MASKS.read(plan.settings)):
        by_class: dict[str, list[Path | None]] = {}
        for entry in reading.deciding():
            first = next((paths[name] for name in images[entry.path].masks), None)
            by_class.setdefault(entry.first_of(plan.class_fields), []).append(first)
        use = sidecars.likely_use(by_class, plan.mask_values)
        reading.decide(resolved=plan.resolved | {MASKS.key: use})
    if (parts := len(plan.mask_values.parts)) > 1 and use in ("parts", "limit"):
        usual = ["outer part", "inner part"] if parts == 2 else [f"part {n + 1}" for n in range(parts)]
        names = PARTS.read(plan.settings) or ",".join(usual)
        if len(set(split_names(names))) != parts:
            text = f"The masks have {parts} parts, and the setting parts is '{names}'."
            raise KlguiError(text, "bad_setting", SetOption(PARTS.key, advice=""))
        reading.decide(resolved=reading.plan.resolved | {PARTS.key: names})
    text = f"{counted(count, 'image has a mask', 'images have masks')}. {_USES[use]}."
    log.note("masks", text, changed_by(MASKS))
