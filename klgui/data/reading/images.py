"""Image files into samples."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.fields.entries import Entry
from klgui.data.folders import at_level
from klgui.data.images.channel_choice import common_channels, mismatch, note_channels, places_in
from klgui.data.images.channels import CHANNEL_RANGES, Channel, as_setting
from klgui.data.images.facts import Facts, Surveyed, survey
from klgui.data.images.levels import choose_levels
from klgui.data.images.pictures import ChannelPicture, FilePicture
from klgui.data.images.settings import (
    DEFAULT_SIDE,
    PROJECTION,
    SIZE,
    choose_channels,
    resolved_settings,
)
from klgui.data.import_log import ImportLog
from klgui.data.reading.state import Reading
from klgui.data.samples import Picture, Sample, Skipped

_WINDOW = 8
_PROJECTIONS = {"max": "by each pixel's greatest value", "mean": "by their mean", "middle": "the middle one"}


@dataclass
class ImageReading(Reading):
    def run(self, progress: Progress) -> None:
        self.list_images()
        self.add_places()
        self.join_sheets()

    def list_images(self) -> None:
        self.entries = [Entry(file.name, path) for path, file in self.used.items()]

    def measure(self, progress: Progress) -> list[Sample]:
        """Colour and the ranges of deep images, where the plan has none yet, follow from the images."""
        settings, log, paths = self.plan.settings, self.log, [entry.path for entry in self.entries]
        projection, progress = (
            PROJECTION.read(settings),
            progress.part(0, 1, f"Reading {counted(len(paths), 'image')}"),
        )
        files = dict(zip(self.entries, survey(self.listing.folder, paths, projection, progress), strict=True))
        self.listing.digests.update({entry.path: file.digest for entry, file in files.items()})
        sound = self._deciding({entry: file for entry, file in files.items() if not file.facts.fault})
        channels = common_channels(sound, settings) if sound else ()
        faults = {entry: file.facts.fault or mismatch(file.facts, channels) for entry, file in files.items()}
        faulty = [Skipped(entry.name, fault) for entry, fault in faults.items() if fault]
        if not (kept := {entry: file for entry, file in files.items() if not faults[entry]}):
            reasons = listed((f"{one.source}: {one.reason}" for one in faulty), most=3)
            raise KlguiError(f"No image in {self.plan.source.location} can be used. {reasons}.", "no_samples")
        log.skipped[:0] = faulty
        names, level = self.plan.class_fields, self.plan.source.level
        classes, left = (
            {at_level(entry.first_of(names), level)[0] for entry in some} for some in (files, kept)
        )
        if lost := sorted(classes - left - {""}):
            log.warn("empty_classes", f"These classes have no usable image and are left out: {listed(lost)}.")

        facts = [file.facts for file in kept.values()]
        files_kept = [(entry.path, file) for entry, file in kept.items()]
        if channels:
            note_channels(facts, channels, log)
            pictures, resolved = _channel_pictures(files_kept, channels, settings)
        else:
            pictures, resolved = _plain_pictures(files_kept, self._deciding(kept), settings, log)
        if stacks := sum(image.projected for image in facts):
            resolved[PROJECTION.key] = projection
            text = f"The slices of {counted(stacks, 'z-stack')} become one image, {_PROJECTIONS[projection]}."
            log.note(
                "projected", text, SetOption(PROJECTION.key, advice="The setting projection changes that.")
            )
        self.decide(resolved=self.plan.resolved | resolved)
        samples = [
            Sample(e.name, picture, e.fields, e.part) for e, picture in zip(kept, pictures, strict=True)
        ]
        _note_images(facts, SIZE.read(settings), log)
        _note_copies(samples, "".join(names[:1]), log)
        return samples

    def _deciding(self, files: Mapping[Entry, Surveyed]) -> list[Facts]:
        return [files[e].facts for e in self.deciding() if e in files] or [
            file.facts for file in files.values()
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
