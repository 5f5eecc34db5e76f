"""Image files into samples."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_PIECES
from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.fields.entries import Entry
from klgui.data.folders import at_level, readable
from klgui.data.images import scales
from klgui.data.images.boxes import Annotated, read_boxes
from klgui.data.images.channels import CHANNEL_RANGES, Channel
from klgui.data.images.dicom import is_dicom, patient_of
from klgui.data.images.facts import Facts, Surveyed, survey
from klgui.data.images.masks import Mask
from klgui.data.images.pictures import ChannelPicture, FilePicture, StoredPicture
from klgui.data.images.settings import DEFAULT_SIDE, MASKS, PROJECTION, SIZE, resolved_settings
from klgui.data.import_log import ImportLog
from klgui.data.plan import PlannedFile
from klgui.data.reading.state import Reading
from klgui.data.samples import Piece, Sample, Skipped
from klgui.data.settings import changed_by

OBJECT_LABEL = "label"  # the field that annotations give
NO_OBJECT = "no object is marked in it"
_WINDOW = 8
_PROJECTIONS = {"max": "by each pixel's greatest value", "mean": "by their mean", "middle": "the middle one"}


@dataclass
class ImageReading(Reading):
    objects: dict[Entry, tuple[Annotated, int]] = field(default_factory=dict)  # with its region of a mask

    def run(self, progress: Progress) -> None:
        self.list_images()
        self.add_places()
        self.join_sheets()

    def list_images(self) -> None:
        """An entry for each image, or for each object in it."""
        plan, paths = self.plan, self.listing.paths
        annotations = cache(lambda name: read_boxes(paths[name], name, plan.box_classes))
        in_regions, header = MASKS.read(plan.settings) == "regions", OBJECT_LABEL
        self.entries = []
        for path, file in self.used.items():
            fields = {"patient": own} if is_dicom(path) and (own := patient_of(path)) else {}
            if file.boxes:
                found = {box: 0 for name, image in file.boxes for box in annotations(name)[image]}
            elif in_regions and (mask := self._mask(file)):
                header, named = "mask value", len(mask.values.parts) > 1
                found = {Annotated(str(value) * named, box, (0, 0)): n for n, box, value in mask.regions()}
            else:
                self.entries.append(Entry(file.name, path, fields=fields))
                continue
            for number, (box, region) in enumerate(found.items(), 1):
                self.entries.append(entry := Entry(f"{file.name} #{number}", path, fields=dict(fields)))
                entry.set(header, readable(box.label))
                self.objects[entry] = box, region
            if not found:
                self.log.skip(file.name, NO_OBJECT)
            if len(self.objects) > MAX_PIECES:
                text = f"The images hold more than the limit of {MAX_PIECES:,} objects."
                raise KlguiError(text, "too_many_pieces")
        if self.objects:  # an image without a mask is no object
            for entry in (entry for entry in self.entries if entry not in self.objects):
                self.log.skip(entry.name, "it has no mask")
            self.entries = list(self.objects)
        if not self.entries:
            raise KlguiError(f"No object is marked in any image of {plan.source.location}.", "no_samples")

    def _mask(self, file: PlannedFile) -> Mask | None:
        paths = [self.listing.paths[name] for name in file.masks]
        files = tuple((path, self.listing.digest(path)) for path in paths)
        use = MASKS.read(self.plan.settings) or "where"
        return Mask(files, self.plan.mask_values, use) if files else None

    def measure(self, progress: Progress) -> list[Sample]:
        """Colour and the ranges of deep images, where the plan has none yet, follow from the images."""
        settings, log, planned = self.plan.settings, self.log, self.used
        projection, paths = PROJECTION.read(settings), list(dict.fromkeys(e.path for e in self.entries))
        progress = progress.part(0, 1, f"Reading {counted(len(paths), 'image')}")
        files = dict(zip(paths, survey(self.listing.folder, paths, projection, progress), strict=True))
        self.listing.digests.update({p: file.digest for p, file in files.items() if not planned[p].linked})
        sound = self._deciding({path: file for path, file in files.items() if not file.facts.fault})
        channels = scales.common_channels(sound, settings) if sound else ()
        faults = {path: facts.fault or scales.mismatch(facts, channels) for path, (facts, _) in files.items()}
        faulty = [Skipped(planned[path].name, fault) for path, fault in faults.items() if fault]
        if not (kept := {path: file for path, file in files.items() if not faults[path]}):
            reasons = listed((f"{one.source}: {one.reason}" for one in faulty), most=3)
            raise KlguiError(f"No image in {self.plan.source.location} can be used. {reasons}.", "no_samples")
        log.skipped[:0] = faulty
        facts = [file.facts for file in kept.values()]
        if channels:
            scales.note_channels(facts, channels, log)
            pictures, resolved = _channel_pictures(kept, channels, settings)
        else:
            pictures, resolved = _plain_pictures(kept, self._deciding(kept), settings, log)
        if stacks := sum(image.projected for image in facts):
            resolved[PROJECTION.key] = projection
            text = f"The slices of {counted(stacks, 'z-stack')} become one image, {_PROJECTIONS[projection]}."
            log.note("projected", text, changed_by(PROJECTION))
        self.decide(resolved=self.plan.resolved | resolved)
        samples = self._samples(dict(zip(kept, pictures, strict=True)))
        names, level = self.plan.class_fields, self.plan.source.level
        classes = {entry: at_level(entry.first_of(names), level)[0] for entry in self.entries}
        if lost := sorted({*classes.values()} - {"", *map(classes.get, samples)}):
            log.warn("empty_classes", f"These classes have no usable image and are left out: {listed(lost)}.")
        _note_images(facts, SIZE.read(settings) or bool(self.objects), log)
        _note_copies(list(samples.values()), "".join(names[:1]), log)
        return list(samples.values())

    def _samples(self, pictures: Mapping[Path, StoredPicture]) -> dict[Entry, Sample]:
        planned, samples = self.used, {}
        for entry in (entry for entry in self.entries if entry.path in pictures):
            whole, file, piece = pictures[entry.path], planned[entry.path], None
            picture = replace(whole, mask=self._mask(file)) if file.masks else whole
            if entry in self.objects:
                marked, region = self.objects[entry]
                if isinstance(box := marked.within(*whole.extent), str):
                    self.log.skip(entry.name, box)
                    continue
                mask = picture.mask and replace(picture.mask, region=region)
                picture = replace(picture.cropped(box), mask=mask)
                self.sources.setdefault(file.name, Sample(file.name, whole, part=entry.part))
                piece = Piece(file.name, box=box)
            samples[entry] = Sample(entry.name, picture, entry.fields, entry.part, piece=piece)
        if not samples:
            last = self.log.skipped[-1]
            raise KlguiError(f"No box can be used. {last.source}: {last.reason}.", "no_samples")
        return samples

    def _deciding(self, files: Mapping[Path, Surveyed]) -> list[Facts]:
        paths = dict.fromkeys(entry.path for entry in self.deciding() if entry.path in files) or files
        return [files[path].facts for path in paths]


def _plain_pictures(
    files: Mapping[Path, Surveyed], deciding: Sequence[Facts], settings: Settings, log: ImportLog
) -> tuple[Sequence[StoredPicture], dict[str, Value]]:
    levels, ranges = scales.choose_levels([file.facts for file in files.values()], deciding, settings, log)
    has_colour = any(image.colour for image in deciding)
    chosen, hidden = scales.choose_channels(settings, has_colour)
    projection = PROJECTION.read(settings)
    pictures = []
    for path, (facts, digest) in files.items():
        way = projection if facts.scientific else None
        own = levels.get(facts.depth)
        pictures.append(FilePicture(path, digest, way, facts.extent, own, hidden, facts.sketch))
    return pictures, {**resolved_settings(settings, has_colour), **ranges, **chosen}


def _channel_pictures(
    files: Mapping[Path, Surveyed], channels: tuple[Channel, ...], settings: Settings
) -> tuple[Sequence[StoredPicture], dict[str, Value]]:
    names, projection = [channel.name for channel in channels], PROJECTION.read(settings)
    pictures = [
        ChannelPicture(path, digest, projection, facts.extent, channels, scales.places_in(facts, names))
        for path, (facts, digest) in files.items()
    ]
    ranges = ",".join(f"{name}:{low:.17g}:{high:.17g}" for name, low, high in channels)
    return pictures, {**resolved_settings(settings, True), CHANNEL_RANGES.key: ranges}


def _note_images(images: Sequence[Facts], size: int | None, log: ImportLog) -> None:
    if 0 < (grey := sum(not image.colour for image in images)) < len(images):
        text = f"{grey:,} of the {len(images):,} images are grey; in colour they have three equal channels."
        log.note("some_grey", text)
    if not size and (large := sum(max(image.width, image.height) > DEFAULT_SIDE for image in images)):
        text = f"The longest side of {counted(large, 'image')} is reduced to {DEFAULT_SIDE} pixels."
        log.note("reduced", text, changed_by(SIZE))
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
    copies = (same for same in by_content.values() if len(same) > 1)
    if in_classes := [same for same in copies if len({s.fields.get(class_field) for s in same} - {None}) > 1]:
        examples = (" = ".join(copy.name for copy in same[:3]) for same in in_classes)
        log.warn("copies_across_classes", f"Identical files are in different classes: {listed(examples, 3)}.")
