"""Recordings whose label changes along the rows: their bouts, and what to say where they are not cut."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from klgui.core.diagnostics import Diagnostic, SetOption, Severity
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.data.bouts import bouts_of, suggested_window, usual_step, with_unscored
from klgui.data.import_log import ImportLog
from klgui.data.reading.gathering import PendingSample, as_recordings
from klgui.data.samples import Bout
from klgui.data.settings import GAP, UNSCORED, WINDOW, window_fix

CHANGING = "changing_labels"


class Recordings:
    """Gives the samples of one reading their bouts."""

    def __init__(self, settings: Settings, log: ImportLog) -> None:
        self.log, self.gap, self.cutting = log, GAP.read(settings), bool(WINDOW.read(settings))
        self.unscored = UNSCORED.read(settings)

    def with_bouts(self, samples: Sequence[PendingSample], labelled: bool) -> list[PendingSample]:
        """Uncut, a few samples with several labels among many with one are taken as faults, and skipped."""
        for sample in samples:
            if sample.changing or (self.cutting and _partly_labelled(sample)):
                sample.label, sample.bouts = "", self._bouts(sample)
        changing = [sample for sample in samples if sample.changing]
        if self.cutting:
            return list(samples)
        self._offer_where_parted(samples)
        if partly := [sample for sample in samples if labelled and _partly_labelled(sample)]:
            text = (
                f"In {counted(len(partly), 'sample')}, only some rows have the label, and it stands for all "
                f"of them: {listed((sample.name for sample in partly), 3)}."
            )
            fix = self.offer([replace(sample, bouts=self._bouts(sample)) for sample in partly])
            self.log.warn("partly_labelled", text, fix)
        if not labelled or 2 * len(changing) > len(samples):
            return list(samples)
        fix = self.offer(changing)
        for sample in changing:
            labels = sorted({label for label, _ in sample.labelled_times} - {""})
            self.log.skip(sample.name, f"it has more than one label: {listed(labels)}", fix)
        return [sample for sample in samples if not sample.changing]

    def offer(self, samples: Sequence[PendingSample]) -> SetOption:
        """To cut, with a length that suits the samples' bouts."""
        step = max((usual_step(sample.clock()) for sample in samples[:50]), default=0.0)
        return window_fix(suggested_window((bout for sample in samples for bout in sample.bouts), step))

    def uncut(self, samples: Sequence[PendingSample], has_classes: bool, labelled: bool) -> Diagnostic:
        """For recordings with bouts that stay whole."""
        labels = sorted({bout.label for sample in samples for bout in sample.bouts})
        text = (
            f"The label changes along the rows of {counted(len(samples), 'recording')}: "
            f"{samples[0].name} has more than one label or rows with none. The labels are {listed(labels)}. "
        )
        text += "Uncut, such a recording has no class." if labelled else "Uncut, each gets only one answer."
        severity: Severity = "warning" if has_classes or not labelled else "error"
        return Diagnostic(CHANGING, severity, text, self.offer(samples))

    def _bouts(self, sample: PendingSample) -> tuple[Bout, ...]:
        if not len(time := sample.clock()):
            return ()
        labels = ["", *sorted({label for label, _ in sample.labelled_times} - {""})]
        codes, blank = np.zeros(len(time), np.intp), np.zeros(len(time), bool)
        bare = blank.copy()
        for label, times in sample.labelled_times:
            rows = time.searchsorted(times[np.isfinite(times)] * (sample.source.seconds or 1.0))
            if label:
                blank[rows] |= (codes[rows] != 0) & (codes[rows] != labels.index(label))
                codes[rows] = labels.index(label)
            elif len(sample.parts) == 1:  # of a pair, one member's rows may carry the label
                bare[rows] = True
        labels, unscored = with_unscored(labels, self.unscored)
        codes = np.where(codes == 0, unscored, np.where(bare, 0, codes))
        return bouts_of(time, np.where(blank, 0, codes), labels, self.gap)

    def _offer_where_parted(self, samples: Sequence[PendingSample]) -> None:
        """An id that was taken as a sample for each label may be one recording in which they take turns."""
        if len({sample.id for sample in samples}) == len(samples):
            return
        by_id: dict[tuple[object, str], list[PendingSample]] = {}
        for sample in samples:
            by_id.setdefault((sample.table, sample.id), []).append(sample)
        parted = [own for own in by_id.values() if len(own) > 1][:50]
        joined = (sample for own in parted for sample in as_recordings(own) if sample.changing)
        if wholes := list(filter(_runs_on, (replace(one, bouts=self._bouts(one)) for one in joined))):
            text = (
                f"The label changes within a recording, such as {wholes[0].id or wholes[0].table.name}. "
                "Until you cut it, all its rows with one label are one sample."
            )
            self.log.warn(CHANGING, text, self.offer(wholes))


def _partly_labelled(sample: PendingSample) -> bool:
    """Whether its one label is on some moments and not on others. On a single row, a label stands for all."""
    if not sample.label or len(sample.labelled_times) < 2 or not sample.source.timed:
        return False
    if len({bool(label) for label, _ in sample.labelled_times}) == 1:
        return False
    with_label, without = (
        np.unique(np.concatenate([times for label, times in sample.labelled_times if bool(label) == wanted]))
        for wanted in (True, False)
    )
    return len(with_label) > len(sample.parts) and bool(np.isfinite(np.setdiff1d(without, with_label)).any())


def _runs_on(sample: PendingSample) -> bool:
    """Whether the recording goes on without a gap where some bout ends."""
    if len(sample.bouts) < 2:
        return False
    step = usual_step(time := sample.clock())
    ends = np.array([bout.end for bout in sample.bouts[:-1]]) + time[0]
    rows = time.searchsorted(ends - step / 2).clip(max=len(time) - 1)
    return bool((time[rows] - ends < step / 2).any())
