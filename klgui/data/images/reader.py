"""A data set from image files."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset, DataSource, Picture, Sample, Skipped
from klgui.data.folders import at_level, readable, shown_name
from klgui.data.images.channel_choice import common_channels, mismatch, note_channels, places_in
from klgui.data.images.channels import CHANNEL_RANGES, Channel, as_setting
from klgui.data.images.decoding import is_image
from klgui.data.images.levels import choose_levels
from klgui.data.images.pictures import ChannelPicture, FilePicture
from klgui.data.images.settings import (
    DEFAULT_SIDE,
    PARAMETERS,
    PROJECTION,
    SIZE,
    choose_channels,
    resolved_settings,
)
from klgui.data.images.survey import Facts, Surveyed, survey
from klgui.data.import_log import ImportLog
from klgui.data.labels import describe_images
from klgui.data.labels.entries import Entry
from klgui.data.revision import READING

_WINDOW = 8
_PROJECTIONS = {"max": "by each pixel's greatest value", "mean": "by their mean", "middle": "the middle one"}


def read_images(root: Path, files: Sequence[Path], source: DataSource, progress: Progress) -> Dataset:
    """The images among `files`, which lie under the folder `root`, with fields and a proposed labelling."""
    for parameter in PARAMETERS:
        parameter.read(source.settings)  # a bad value is refused before the work
    paths, others = list[Path](), list[Path]()
    for path in files:
        (paths if is_image(path) else others).append(path)
    log = ImportLog()
    entries, proposal = describe_images(root, paths, others, source, log)
    projection = PROJECTION.read(source.settings) if READING.read(source.settings) > 1 else None
    surveyed = survey(
        root, paths, projection, progress.part(0.0, 1.0, f"Reading {counted(len(paths), 'image')}")
    )
    sound = [
        (entry, file.facts) for entry, file in zip(entries, surveyed, strict=True) if not file.facts.fault
    ]
    channels = common_channels(_deciding(sound, source), source.settings) if sound else ()
    faults = [file.facts.fault or mismatch(file.facts, channels) for file in surveyed]
    kept = [(entry, file) for entry, file, fault in zip(entries, surveyed, faults, strict=True) if not fault]
    faulty = [Skipped(entry.name, fault) for entry, fault in zip(entries, faults, strict=True) if fault]
    if not kept:
        reasons = listed((f"{entry.source}: {entry.reason}" for entry in faulty), most=3)
        raise KlguiError(f"No image in {source.location} can be used. {reasons}.", "no_samples")
    labels = {entry.label for entry in entries}, {entry.label for entry, _ in kept}
    classes, left = ({at_level(label, source.level)[0] for label in some} for some in labels)
    if lost := sorted(classes - left - {""}):
        log.warn("empty_classes", f"These classes have no usable image and are left out: {listed(lost)}.")

    facts = [file.facts for _, file in kept]
    files_kept = [(entry.path, file) for entry, file in kept]
    if channels:
        note_channels(facts, channels, log)
        pictures, resolved = _channel_pictures(files_kept, channels, source.settings)
    else:
        deciding = _deciding([(entry, file.facts) for entry, file in kept], source)
        pictures, resolved = _plain_pictures(files_kept, deciding, source.settings, log)
    samples = tuple(
        Sample(e.name, picture, e.fields, e.part) for (e, _), picture in zip(kept, pictures, strict=True)
    )
    if stacks := sum(image.projected for image in facts):
        resolved[PROJECTION.key] = str(projection)
        text = (
            f"The slices of {counted(stacks, 'z-stack')} become one image, {_PROJECTIONS[str(projection)]}."
        )
        log.note("projected", text, SetOption(PROJECTION.key, advice="The setting projection changes that."))
    labelling = proposal.among(samples)
    _note_images(facts, SIZE.read(source.settings), log)
    _note_copies(samples, labelling.class_field, log)
    unused = (
        Skipped(shown_name(path, root), "it is not an image") for path in others if path not in log.files
    )
    return Dataset(
        name=readable(root.name),
        kind="images",
        samples=samples,
        source=source,
        default_labelling=labelling,
        resolved_settings=resolved,
        skipped=(*faulty, *unused, *log.skipped),
        import_diagnostics=tuple(log.diagnostics),
        files=(*paths, *log.files),
        sheet=proposal.sheet,
    )


def _deciding(images: Sequence[tuple[Entry, Facts]], source: DataSource) -> list[Facts]:
    """Strays without a label have no say in how the rest is read."""
    return [facts for entry, facts in images if entry.label and source.labelled] or [
        facts for _, facts in images
    ]


def _plain_pictures(
    files: Sequence[tuple[Path, Surveyed]], deciding: Sequence[Facts], settings: Settings, log: ImportLog
) -> tuple[list[Picture], dict[str, Value]]:
    levels, ranges = choose_levels([file.facts for _, file in files], deciding, settings, log)
    has_colour = any(image.colour for image in deciding)
    chosen, hidden = choose_channels(settings, has_colour)
    projection = PROJECTION.read(settings)
    pictures: list[Picture] = [
        FilePicture(
            path,
            file.digest,
            levels.get(file.facts.depth),
            hidden,
            file.facts.sketch,
            projection if file.facts.scientific else None,
            (file.facts.width, file.facts.height),
        )
        for path, file in files
    ]
    return pictures, {**resolved_settings(settings, has_colour), **ranges, **chosen}


def _channel_pictures(
    files: Sequence[tuple[Path, Surveyed]], channels: tuple[Channel, ...], settings: Settings
) -> tuple[list[Picture], dict[str, Value]]:
    names, projection = [channel.name for channel in channels], PROJECTION.read(settings)
    pictures: list[Picture] = [
        ChannelPicture(
            path,
            file.digest,
            channels,
            places_in(file.facts, names),
            projection,
            (file.facts.width, file.facts.height),
        )
        for path, file in files
    ]
    return pictures, {**resolved_settings(settings, True), CHANNEL_RANGES.key: as_setting(channels)}


def _note_images(images: Sequence[Facts], size: int | None, log: ImportLog) -> None:
    if 0 < (grey := sum(not image.colour for image in images)) < len(images):
        text = f"{grey:,} of the {len(images):,} images are grey; in colour they have three equal channels."
        log.note("some_grey", text)
    if not size and (large := sum(max(image.width, image.height) > DEFAULT_SIDE for image in images)):
        text = f"The longest side of {counted(large, 'image')} is reduced to {DEFAULT_SIDE} pixels."
        log.note("reduced", text, SetOption(SIZE.key, advice="The setting size changes that."))
    if not size and (small := sum(min(image.width, image.height) < _WINDOW for image in images)):
        text = f"The edges of {counted(small, 'small image')} are repeated to fill a window of 8 by 8 pixels."
        log.note("padded", text)
    if paged := sum(image.more_pages for image in images):
        text = f"Only the first page is used of {counted(paged, 'file')} with several pages or frames."
        log.note("first_page", text)
    if transparent := sum(image.transparent for image in images):
        log.note("transparent", f"Fully transparent pixels are left out of {counted(transparent, 'image')}.")


def _note_copies(samples: Sequence[Sample], class_field: str, log: ImportLog) -> None:
    by_content = defaultdict(list)
    for sample in samples:
        by_content[sample.content.digest].append(sample)
    copies = [same for same in by_content.values() if len(same) > 1]
    in_parts = [same for same in copies if len({copy.part for copy in same}) > 1]
    in_classes = [
        same for same in copies if len({copy.fields.get(class_field) for copy in same} - {None}) > 1
    ]
    for sets, code, text in (
        (copies, "copies", "Identical files flatter a result if a split puts them on both sides"),
        (in_parts, "copies_across_parts", "Identical files are in both train and test"),
        (in_classes, "copies_across_classes", "Identical files are in different classes"),
    ):
        if sets:
            examples = (" = ".join(copy.name for copy in same[:3]) for same in sets)
            log.warn(code, f"{text}: {listed(examples, most=3)}.")
