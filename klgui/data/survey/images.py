"""The plan for a folder of images."""

from klgui.data.images.decoding import is_image
from klgui.data.images.settings import PARAMETERS
from klgui.data.import_log import ImportLog
from klgui.data.plan import FILE_NAME, FOLDER, FieldNames, ImportPlan, PlannedFile
from klgui.data.reading.images import ImageReading
from klgui.data.survey.class_choice import Clues, choose_class_and_group
from klgui.data.survey.names import name_images, plain_folders
from klgui.data.survey.sheets import plan_sheets


def survey_images(reading: ImageReading, earlier: ImportPlan, log: ImportLog) -> None:
    for parameter in PARAMETERS:
        parameter.read(reading.plan.settings)  # a bad value is refused before the work
    files = {path: PlannedFile(name) for name, path in reading.listing.paths.items()}
    images = {path: file for path, file in files.items() if is_image(path)}
    reading.decide(plain_folders=plain_folders(images, reading.listing.folder, earlier))
    named, telling = name_images(
        images, reading.listing.folder, reading.plan.source, reading.plan.plain_folders
    )
    images = dict(zip(images, named, strict=True))
    planned = (
        images.get(path) or file._replace(skipped="it is not an image") for path, file in files.items()
    )
    reading.decide(kind="images", files=tuple(planned), field_names=FieldNames(FOLDER, FILE_NAME))
    reading.list_images()
    reading.add_places()
    clues = Clues(names_are_labels=telling)
    plan_sheets(reading, clues, {}, log)
    reading.plan = choose_class_and_group(reading.entries, reading.plan, clues, log)
