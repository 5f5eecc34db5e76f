"""Applying a `Cleaning`: checking what it names, and finding the samples of which it leaves nothing."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import msgspec
from msgspec import structs

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.core.units import PLURALS
from klgui.data.cleaning import Cleaning
from klgui.data.dataset import Dataset, recordings
from klgui.data.editing import duration_of, edited, fix_at, has_clock, recording_of
from klgui.data.labelling import Labelling
from klgui.data.samples import Motion, Sample, Skipped
from klgui.data.settings import FRAME_RATE, LENGTH_UNIT, PIXEL_SIZE, TIME_UNIT
from klgui.data.tracks.resampling import Recorded
from klgui.features.extractor import Extractor

_SLACK = 1e-6  # of the least duration: a sum of steps is rounded


def cleaned(dataset: Dataset, cleaning: Cleaning, progress: Progress) -> Dataset:
    """Under this cleaning in place of its own. It is refused if it would leave no sample."""
    # As it will come back from a file, since the data's digest depends on it.
    cleaning = msgspec.convert(
        msgspec.to_builtins(structs.replace(cleaning, left_out={}), enc_hook=float), Cleaning
    )
    if not cleaning and not dataset.labelling.cleaning:
        return dataset
    needs_time = any(cleaning.trim) or cleaning.least_duration or cleaning.trims
    if needs_time and not all(has_clock(sample.as_read) for sample in dataset.samples):
        raise KlguiError(
            f"{dataset.name} has no times, so it has no ends to trim and no duration.", "no_time"
        )
    labelling = structs.replace(dataset.labelling, cleaning=cleaning)
    extractor = Extractor.of(replace(dataset, labelling=labelling), {}) if cleaning.ranges else None
    left_out, whole = {}, recordings(dataset)

    @cache
    def too_short(name: str) -> bool:
        left = edited(whole[name].as_read, cleaning.trim_of(name), cleaning.dropped.get(name, ()))
        return left is None or duration_of(left) < cleaning.least_duration * (1 - _SLACK)

    for sample, content in zip(progress.each(dataset.samples), dataset.contents(cleaning), strict=True):
        if content is None:
            left_out[sample.name] = "no longer whole" if sample.piece else "too little is left of it"
        elif cleaning.least_duration and too_short(recording_of(sample)):
            left_out[sample.name] = "shorter than the least duration"
        elif extractor and not len(extractor.bag(content)):
            left_out[sample.name] = "none of its rows lies within the ranges"
    if len(left_out) == len(dataset.samples):
        reasons = listed(dict.fromkeys(left_out.values()))
        raise KlguiError(f"This cleaning would leave no sample of {dataset.name}: {reasons}.", "nothing_left")
    return dataset.with_labelling(
        structs.replace(labelling, cleaning=structs.replace(cleaning, left_out=left_out))
    )


def with_edits(dataset: Dataset, cleaning: Cleaning, excluded: Iterable[str], progress: Progress) -> Dataset:
    """With further cleaning and exclusions as the user typed them. What names nothing is an error."""
    excluded = list(excluded)
    if excluded or cleaning.trims or cleaning.dropped:
        whole = recordings(dataset)
        known = {*whole, *(sample.name for sample in dataset.samples)}
        unknown = [name for name in excluded if name not in known]
        unknown += [name for name in (*cleaning.trims, *cleaning.dropped) if name not in whole]
        if unknown:
            text = f"{dataset.name} has nothing called '{unknown[0]}'. Its names are {listed(whole, 5)}."
            raise KlguiError(text, "unknown_sample")
        for name in cleaning.dropped:
            _require_fixes(whole[name], cleaning)
        dataset = dataset.with_labelling(dataset.labelling.with_excluded(excluded))
        if all(sample.excluded for sample in dataset.samples):
            raise KlguiError(f"Every sample of {dataset.name} is excluded.", "nothing_left")
    if cleaning.ranges:
        names = {d.name.casefold(): d.name for d in Extractor.of(dataset, {}).dimensions}
        ranges = {names.get(name.casefold(), name): limits for name, limits in cleaning.ranges.items()}
        cleaning = structs.replace(cleaning, ranges=ranges)
    return cleaned(dataset, dataset.labelling.cleaning.joined(cleaning), progress)


def carried_over(old: Dataset, new: Dataset, progress: Progress) -> Dataset:
    """The same source read in another way, under the old cleaning. An error if that no longer fits."""
    for setting in (LENGTH_UNIT, PIXEL_SIZE, TIME_UNIT, FRAME_RATE):
        if setting.read(old.source.settings) != setting.read(new.source.settings):
            raise KlguiError("Its times and values were in other units.", "other_unit")
    return cleaned(new, old.labelling.cleaning, progress)


def only_kept(dataset: Dataset) -> Dataset:
    """For labelling new data: its edits made final, and what its cleaning leaves out listed as skipped."""
    cleaning = dataset.labelling.cleaning
    samples = tuple(
        structs.replace(sample, unedited=None) for sample in dataset.samples if not sample.excluded
    )
    skipped = (*dataset.skipped, *(Skipped(*entry) for entry in cleaning.left_out.items()))
    final = replace(dataset, samples=samples, skipped=skipped)
    return final.with_default_labelling(Labelling(cleaning=Cleaning(ranges=cleaning.ranges)))


def _require_fixes(sample: Sample, cleaning: Cleaning) -> None:
    if not isinstance(sample.as_read, Motion):
        raise KlguiError(f"{sample.name} is no track, so it has no fix to drop.", "unknown_fix")
    recorded = Recorded.of(sample.as_read)
    for time, member in cleaning.dropped[sample.name]:
        if member >= len(recorded.members):
            raise KlguiError(f"{sample.name} has no member {member + 1}.", "unknown_fix")
        if fix_at(recorded, (time, member)) is None:
            times = recorded.members[member].time - recorded.start
            nearest = times[abs(times - time).argmin()]
            unit = PLURALS.get(recorded.timing.unit, "s")
            text = f"{sample.name} has no fix at {time:g} {unit}. The nearest is at {nearest:.10g} {unit}."
            raise KlguiError(text, "unknown_fix")
