import numpy as np

from klgui.exploration.timeline import Answers, Timeline, clock_text, envelope
from tests.data.pieces.recordings import people, read
from tests.storage.examples import finished


def test_a_long_signal_keeps_its_peaks_in_few_points():
    values = np.zeros((100_000, 1))
    values[[31_007, 77_001], 0] = 5, -3
    time, drawn = envelope(np.arange(100_000.0), values, 0, 100_000, 200)
    assert (len(time), drawn.max(), drawn.min()) == (400, 5, -3)
    assert abs(time[drawn.argmax()] - 31_007) <= 500


def test_overlapping_windows_count_their_time_once(tmp_path):
    (band,) = Timeline.of(read(people(tmp_path, 1), window=2, hop=0.5)).bands
    assert sum(stretch.seconds for stretch in band.truth) == 40
    assert [(s.label, s.start, s.end) for s in band.truth][2] == ("walk", 13.75, 24.25)


def test_over_repeats_a_window_shows_its_commonest_answer(tmp_path):
    result = finished(read(people(tmp_path, 2), window=0.4), split="holdout:0.05x5").result
    made, labels = result.decisions, Answers.of(result).labels
    for place, label in enumerate(labels):
        votes = np.bincount(made.predicted[made.sample == place], minlength=3)
        assert label is None if not votes.any() else votes[result.classes.index(label)] == votes.max()


def test_clock_text():
    assert [clock_text(*pair) for pair in ((4.5, 0.5), (59.96, 0.1), (90, 30), (7500, 60))] == [
        "4.5 s",
        "1:00.0",
        "1:30",
        "2:05:00",
    ]
