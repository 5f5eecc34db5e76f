"""Recordings into windows. A window spans no gap, and has a label only if all its rows have that one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_PIECES
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.core.units import time_text
from klgui.data.bouts import after_gaps, suggested_window, usual_step
from klgui.data.dataset import Dataset
from klgui.data.import_log import ImportLog
from klgui.data.samples import Bout, Motion, Observations, Piece, Sample
from klgui.data.settings import GAP, HOP, WINDOW

_SLACK = 0.05  # of a step: times in files are rounded
_SHORTER = SetOption(WINDOW.key, placeholder="SECONDS", advice="Choose a shorter one with {flag}.")
_LONGER = SetOption(WINDOW.key, placeholder="SECONDS", advice="Choose a longer one with {flag}.")


@dataclass(frozen=True, eq=False)
class Recording:
    """A sample's rows in time, as stretches without a gap. Times are seconds from its first row."""

    sample: Sample
    content: Motion | Observations
    time: np.ndarray  # rising; rows without a time come last in the content, and are not here
    step: float
    starts: np.ndarray  # (stretches,)
    ends: np.ndarray  # a row lasts one step

    @classmethod
    def of(cls, sample: Sample, gap: float | None) -> "Recording | None":
        """None for an image, or a table without times."""
        content = sample.as_read
        if not isinstance(content, Motion | Observations) or content.time is None:
            return None
        time = content.time[np.isfinite(content.time)] + content.offset
        if not len(time):
            return None
        if isinstance(content, Motion):
            step, resumed = content.step, np.flatnonzero(np.diff(content.piece)) + 1
        else:
            step, resumed = usual_step(time), after_gaps(time, gap)
        starts, ends = time[np.append(0, resumed)], time[np.append(resumed - 1, -1)] + step
        return cls(sample, content, time, step, starts, ends)

    @property
    def longest(self) -> float:
        return float((self.ends - self.starts).max())

    def counts(self, window: float, hop: float) -> np.ndarray:
        """How many whole windows each stretch holds."""
        return np.maximum(np.floor((self.ends - self.starts - window + _SLACK * self.step) / hop) + 1, 0)


def cut_windows(
    dataset: Dataset, window: float, hop: float, log: ImportLog, progress: Progress
) -> list[Sample]:
    """A window of `window` seconds every `hop`, from the start of each recording and anew after each gap."""
    gap, unit = GAP.read(dataset.source.settings), dataset.base_units.time
    found = [Recording.of(sample, gap) for sample in dataset.samples]
    recordings = [one for one in found if one]
    count_windows(dataset, recordings, window, hop)
    pieces: list[Sample] = []
    sparse, long = 0, time_text(window, unit)
    for sample, recording in progress.each(list(zip(dataset.samples, found, strict=True))):
        if recording is None:
            log.skip(sample.name, "it has no times, so it cannot be cut into windows")
            continue
        own = list(_windows(recording, window, hop, dataset.bout_field))
        if not (count := recording.counts(window, hop).sum()):
            log.skip(sample.name, f"it lasts {_length(recording, unit)}, less than a window of {long}")
        elif not own:
            log.skip(sample.name, f"no window of {long} holds two of its rows")
        sparse += int(count) - len(own)
        log.remove("no time", len(np.asarray(recording.content.time)) - len(recording.time))
        pieces += own
    if not pieces:
        raise KlguiError(f"No window of {long} holds two rows of {dataset.name}.", "bad_window", _LONGER)
    if sparse:
        log.note("sparse_windows", f"Left out {counted(sparse, 'window')} with fewer than two rows.")
    if gaps := sum(len(one.starts) - 1 for one in recordings):
        text = f"No window spans a gap in time. Cutting starts anew after {counted(gaps, 'gap')}."
        log.note("window_gaps", text, SetOption(GAP.key, advice=""))
    _check_labels(dataset, recordings, pieces, window, log)
    return pieces


def _length(recording: Recording, unit: str) -> str:
    return f"{time_text(recording.longest, unit)}" + (" without a gap" if len(recording.starts) > 1 else "")


def count_windows(dataset: Dataset, recordings: Sequence[Recording], window: float, hop: float) -> int:
    """Refuses, before any is cut, windows that are too long, too short or too many."""
    name, unit = dataset.name, dataset.base_units.time
    long, every = time_text(window, unit), time_text(hop, unit)
    if not recordings:
        text = f"{name} has no time column that can be read, so it cannot be cut into windows."
        raise KlguiError(text, "bad_window", ChooseColumn("time", advice="Name one with {flag}."))
    count = sum(float(one.counts(window, hop).sum()) for one in recordings)
    if not count:
        longest = max(recordings, key=lambda one: one.longest)
        text = (
            f"A window of {long} is longer than every recording of {name}. "
            f"The longest, {longest.sample.name}, lasts {_length(longest, unit)}."
        )
        raise KlguiError(text, "window_too_long", _SHORTER)
    longer_hop = SetOption(HOP.key, placeholder="SECONDS", advice="Choose a longer hop with {flag}.")
    if count > MAX_PIECES:
        text = (
            f"A window of {long} every {every} would make {count:,.0f} pieces, "
            f"and the limit is {MAX_PIECES:,}."
        )
        raise KlguiError(text, "too_many_pieces", _LONGER if hop == window else longer_hop)
    step = min((one.step for one in recordings if one.step), default=0.0)
    apart = time_text(step, unit)
    if window < (2 - _SLACK) * step:
        text = f"A window of {long} does not hold two rows of {name}, which are {apart} apart."
        raise KlguiError(text, "bad_window", _LONGER)
    if hop < (1 - _SLACK) * step:
        text = f"A hop of {every} would repeat windows: the rows of {name} are {apart} apart."
        raise KlguiError(text, "bad_window", longer_hop)
    return int(count)


def _windows(recording: Recording, window: float, hop: float, bout_field: str) -> Iterator[Sample]:
    sample, time, slack = recording.sample, recording.time, _SLACK * recording.step
    counts = recording.counts(window, hop).astype(np.intp)
    within = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    starts = recording.starts.repeat(counts) + within * hop
    firsts, beyonds = time.searchsorted(starts - slack), time.searchsorted(starts + window - slack)
    filled = beyonds - firsts > 1
    starts, firsts, beyonds = starts[filled], firsts[filled], beyonds[filled]
    labels = _labels(sample.bouts, time[firsts] + slack / 10, time[beyonds - 1] + slack / 10)
    digits = max(3, int(np.ceil(-np.log10(min(hop, window)))) + 2)
    for start, first, beyond, label in zip(starts.tolist(), firsts, beyonds, labels, strict=True):
        ends = (np.format_float_positional(end, digits, trim="-") for end in (start, start + window))
        yield Sample(
            f"{sample.name} @ {'-'.join(ends)} s",
            recording.content.rows(slice(first, beyond)),
            {**sample.fields, bout_field: label} if label else sample.fields,
            sample.part,
            piece=Piece(sample.name, round(start, digits + 3), round(start + window, digits + 3)),
        )


def _labels(bouts: Sequence[Bout], firsts: np.ndarray, lasts: np.ndarray) -> list[str]:
    """For each window, the label of the bout that holds both its first and its last row; else ""."""
    if not bouts:
        return [""] * len(firsts)
    places = np.searchsorted([bout.start for bout in bouts], firsts, "right") - 1
    inside = (places >= 0) & (lasts < np.array([bout.end for bout in bouts])[places])
    return [bouts[place].label if whole else "" for place, whole in zip(places, inside, strict=True)]


def _check_labels(
    dataset: Dataset, recordings: Sequence[Recording], pieces: Sequence[Sample], window: float, log: ImportLog
) -> None:
    """A class whose bouts are all shorter than a window must not vanish unnoticed."""
    bouts = [bout for one in recordings for bout in one.sample.bouts]
    field = dataset.bout_field or dataset.default_labelling.class_field
    labels = {bout.label for bout in bouts} | {s.fields[field] for s in dataset.samples if field in s.fields}
    lost = sorted(labels - {piece.fields.get(field) for piece in pieces})
    if not lost or not dataset.source.labelled:
        return
    length, unit = suggested_window(bouts, min(one.step for one in recordings)), dataset.base_units.time
    no_window = f"No window of {time_text(window, unit)}"
    fitting = length and length < window
    fix = SetOption(WINDOW.key, (f"{length:g}",), advice=_SHORTER.advice) if fitting else _SHORTER
    if len(lost) == len(labels) and bouts:
        text = (
            f"{no_window} has one label on all its rows: the longest stretch of one label "
            f"lasts {time_text(max(bout.seconds for bout in bouts), unit)}."
        )
        if max(bout.seconds for bout in bouts) < 1.5 * max(one.step for one in recordings):
            advice = "Write the label on every row of its stretch, or list starts and ends in a sheet."
            raise KlguiError(f"{text} {advice}", "bad_window")
        raise KlguiError(text, "window_too_long", fix)
    text = f"{no_window} lies wholly within these classes, so they are left out: {listed(lost)}."
    log.warn("empty_classes", text, fix)
