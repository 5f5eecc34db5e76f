"""A data set from image files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from klgui.core.diagnostics import note
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset, DataSource, Sample, Skipped
from klgui.data.folders import at_level, readable
from klgui.data.images.decoding import is_image
from klgui.data.images.labels import label_images
from klgui.data.images.levels import choose_levels
from klgui.data.images.pictures import FilePicture
from klgui.data.images.settings import DEFAULT_SIDE, PARAMETERS, SIZE, resolved_settings
from klgui.data.images.survey import Facts, survey
from klgui.data.labelling import Labelling

_WINDOW = 8


def read_images(root: Path, files: Sequence[Path], source: DataSource, progress: Progress) -> Dataset:
    """The images among `files`, which lie under the folder `root`."""
    for parameter in PARAMETERS:
        parameter.read(source.settings)  # a bad value is refused before the work
    depth = len(root.parts)

    def name(path: Path) -> str:
        return readable("/".join(path.parts[depth:]))

    paths: list[Path] = []
    skipped = []
    for path in files:
        if is_image(path):
            paths.append(path)
        else:
            skipped.append(Skipped(name(path), "it is not an image"))
    labels, parts, notes = label_images(root, paths, source)
    if source.labelled and not any(labels):
        raise KlguiError(
            f"Nothing in {source.location} says which class an image belongs to. Open a folder that "
            "holds a folder for each class, or name the files like cup__1.png."
        )
    surveyed = survey(root, paths, progress.part(0.0, 1.0, f"Reading {counted(len(paths), 'image')}"))
    kept, faulty = [], []
    for path, label, part, file in zip(paths, labels, parts, surveyed, strict=True):
        if file.facts.fault or (source.labelled and not label):
            faulty.append(Skipped(name(path), file.facts.fault or "nothing says which class it belongs to"))
        else:
            kept.append((path, label, part, file))
    if not kept:
        reasons = listed((f"{entry.source}: {entry.reason}" for entry in faulty), most=3)
        raise KlguiError(f"No image in {source.location} can be used. {reasons}.")

    facts = [file.facts for *_, file in kept]
    levels, ranges, level_notes = choose_levels(facts, source.settings)
    samples = []
    for path, label, part, file in kept:
        picture = FilePicture(path, file.digest, levels.get(file.facts.depth))
        samples.append(Sample(name(path), picture, {"label": label} if label else {}, part))
    classes = {at_level(label, source.level)[0] for _, label, *_ in kept} - {""}
    if lost := sorted({at_level(label, source.level)[0] for label in set(labels)} - classes - {""}):
        notes.append(f"These classes have no usable image and are left out: {listed(lost)}.")
    notes += [*level_notes, *_image_notes(facts, SIZE.read(source.settings)), *_copy_notes(samples)]
    return Dataset(
        name=readable(root.name),
        kind="images",
        samples=tuple(samples),
        source=source,
        default_labelling=Labelling("label" if classes else ""),
        resolved_settings={
            **resolved_settings(source.settings, any(image.colour for image in facts)),
            **ranges,
        },
        skipped=(*faulty, *skipped),
        import_diagnostics=tuple(note("reading", text) for text in notes),
    )


def _image_notes(images: Sequence[Facts], size: int | None) -> Iterator[str]:
    if 0 < (grey := sum(not image.colour for image in images)) < len(images):
        yield f"{grey:,} of the {len(images):,} images are grey; in colour they have three equal channels."
    if not size and (large := sum(max(image.width, image.height) > DEFAULT_SIDE for image in images)):
        yield (
            f"The longest side of {counted(large, 'image')} is reduced to {DEFAULT_SIDE} pixels. "
            "The setting size changes that."
        )
    if not size and (small := sum(min(image.width, image.height) < _WINDOW for image in images)):
        yield f"The edges of {counted(small, 'small image')} are repeated to fill a window of 8 by 8 pixels."
    if paged := sum(image.more_pages for image in images):
        yield f"Only the first page is used of {counted(paged, 'file')} with several pages or frames."
    if transparent := sum(image.transparent for image in images):
        yield f"Fully transparent pixels are left out of {counted(transparent, 'image')}."


def _copy_notes(samples: Sequence[Sample]) -> Iterator[str]:
    by_content = defaultdict(list)
    for sample in samples:
        by_content[sample.content.digest].append(sample)
    copies = [same for same in by_content.values() if len(same) > 1]
    for sets, warning in (
        (copies, "Identical files flatter a result if a split puts them on both sides"),
        ([s for s in copies if len({c.part for c in s}) > 1], "Identical files are in both train and test"),
        (
            [s for s in copies if len({c.fields.get("label") for c in s}) > 1],
            "Identical files are in different classes",
        ),
    ):
        if sets:
            examples = (" = ".join(copy.name for copy in same[:3]) for same in sets)
            yield f"{warning}: {listed(examples, most=3)}."
