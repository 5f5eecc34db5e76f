"""A data set from image files."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset, DataSource, Sample, Skipped
from klgui.data.folders import at_level, readable, shown_name
from klgui.data.images.decoding import is_image
from klgui.data.images.levels import choose_levels
from klgui.data.images.pictures import FilePicture
from klgui.data.images.settings import DEFAULT_SIDE, PARAMETERS, SIZE, choose_channels, resolved_settings
from klgui.data.images.survey import Facts, survey
from klgui.data.import_log import ImportLog
from klgui.data.labels import describe_images

_WINDOW = 8


def read_images(root: Path, files: Sequence[Path], source: DataSource, progress: Progress) -> Dataset:
    """The images among `files`, which lie under the folder `root`, with fields and a proposed labelling."""
    for parameter in PARAMETERS:
        parameter.read(source.settings)  # a bad value is refused before the work
    paths, others = list[Path](), list[Path]()
    for path in files:
        (paths if is_image(path) else others).append(path)
    log = ImportLog()
    entries, proposal = describe_images(root, paths, others, source, log)
    surveyed = survey(root, paths, progress.part(0.0, 1.0, f"Reading {counted(len(paths), 'image')}"))
    files_read = list(zip(entries, surveyed, strict=True))
    kept = [(entry, file) for entry, file in files_read if not file.facts.fault]
    faulty = [Skipped(entry.name, file.facts.fault) for entry, file in files_read if file.facts.fault]
    if not kept:
        reasons = listed((f"{entry.source}: {entry.reason}" for entry in faulty), most=3)
        raise KlguiError(f"No image in {source.location} can be used. {reasons}.", "no_samples")
    labels = {entry.label for entry in entries}, {entry.label for entry, _ in kept}
    classes, left = ({at_level(label, source.level)[0] for label in some} for some in labels)
    if lost := sorted(classes - left - {""}):
        log.warn("empty_classes", f"These classes have no usable image and are left out: {listed(lost)}.")

    facts = [file.facts for _, file in kept]
    # Strays without a label have no say in how the rest is read.
    deciding = [file.facts for entry, file in kept if entry.label and source.labelled] or facts
    levels, ranges = choose_levels(facts, deciding, source.settings, log)
    has_colour = any(image.colour for image in deciding)
    chosen, hidden = choose_channels(source.settings, has_colour)
    samples = tuple(
        Sample(
            e.name,
            FilePicture(e.path, file.digest, levels.get(file.facts.depth), hidden, file.facts.sketch),
            e.fields,
            e.part,
        )
        for e, file in kept
    )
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
        resolved_settings={**resolved_settings(source.settings, has_colour), **ranges, **chosen},
        skipped=(*faulty, *unused, *log.skipped),
        import_diagnostics=tuple(log.diagnostics),
        files=tuple(log.files),
        sheet=proposal.sheet,
    )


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
