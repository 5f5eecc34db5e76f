import numpy as np
import pytest

from klgui.core.progress import Progress
from klgui.data.dataset import Motion
from klgui.features import track_numbers
from klgui.features.track_numbers import NUMBERS, TrackNumbers
from tests.storage.examples import opened

NAMES = [number.name for number in NUMBERS]


def motion(points, step=1.0, time=None, piece=None):
    points = np.array(points, float)
    time = np.arange(len(points)) * step if time is None else np.array(time, float)
    piece = np.zeros(len(points), int) if piece is None else np.array(piece)
    return Motion(step, time, points[:, None] if points.ndim == 2 else points, piece)


def numbers(*motions):
    return dict(zip(NAMES, TrackNumbers.of(motions, Progress()).values.T, strict=True))


def test_by_hand_with_a_gap_a_pause_and_a_track_that_stands_still():
    # East 3, north 4, a pause, north 4; then after a gap 10 further east, east 1 and back west 1.
    points = [(0, 0), (3, 0), (3, 4), (3, 4), (3, 8), (13, 8), (14, 8), (13, 8)]
    broken = motion(points, 0.5, [0, 0.5, 1, 1.5, 2, 20, 20.5, 21], [0, 0, 0, 0, 0, 1, 1, 1])
    found = numbers(broken, motion([(5, 5)] * 20, 0.5))
    wanted = [21, 23, 233**0.5, 233**0.5 / 23, 13 / 3, (0 - 1) / 2, np.nan]
    np.testing.assert_allclose([found[name][0] for name in NAMES], wanted)
    np.testing.assert_allclose([found[name][1] for name in NAMES], [9.5, 0, 0, np.nan, 0, np.nan, np.nan])


def test_a_zigzag_is_not_straight_and_a_pair_counts_by_its_centre():
    zigzag = np.array([(n, n % 2) for n in range(41)], float)
    apart = np.arange(41)[:, None] * (0.0, 3.0)
    found = numbers(motion(zigzag), motion(np.stack([zigzag + apart, zigzag - apart], axis=1)))
    np.testing.assert_allclose(found["straightness"], 0.5**0.5)
    np.testing.assert_allclose(found["persistence"], 0, atol=1e-12)


def test_simulated_walks_have_the_exponents_of_theory():
    random, spread = np.random.default_rng(0), 2e-6
    walks = [motion(np.cumsum(random.normal(0, spread, (400, 2)), axis=0), 0.1) for _ in range(300)]
    measured = TrackNumbers.of(walks, Progress())
    lags, msd = measured.mean_msd(np.arange(300))
    np.testing.assert_allclose(msd, 2 * spread**2 * lags / 0.1, rtol=0.08)
    brownian = numbers(*walks)
    assert brownian["msd_exponent"].mean() == pytest.approx(1, abs=0.05)
    assert brownian["persistence"].mean() == pytest.approx(0, abs=0.01)
    assert brownian["path_speed"].mean() == pytest.approx(spread * (np.pi / 2) ** 0.5 / 0.1, rel=0.01)
    ballistic = numbers(motion(np.arange(50)[:, None] * (1.0, 2.0, 2.0)))
    np.testing.assert_allclose([ballistic[name][0] for name in NAMES], [49, 147, 147, 1, 3, 1, 2])
    assert abs(numbers(motion(random.normal(size=(2000, 2))))["msd_exponent"][0]) < 0.05  # tethered


def test_the_msd_is_that_of_a_plain_loop_and_never_spans_a_gap(monkeypatch):
    monkeypatch.setattr(track_numbers, "_BLOCK_ROWS", 70)
    random = np.random.default_rng(1)
    pieces = [np.repeat(np.arange(len(sizes)), sizes) for sizes in ((30, 9), (2,), (14, 50, 3), (21,))]
    tracks = [
        motion(np.cumsum(random.normal(size=(len(p), 2)), 0) + 1e3 * p[:, None], piece=p) for p in pieces
    ]
    measured = TrackNumbers.of(tracks, Progress())
    for track, msd, exponent in zip(tracks, measured.msd, measured.values[:, -1], strict=True):
        lags = [int(lag) for lag in measured.lags if 4 * lag <= np.bincount(track.piece).max() - 1]
        at, piece = track.position[:, 0], track.piece
        wanted = [
            np.mean(
                [
                    ((at[i + lag] - at[i]) ** 2).sum()
                    for i in range(len(at) - lag)
                    if piece[i] == piece[i + lag]
                ]
            )
            for lag in lags
        ]
        np.testing.assert_allclose(msd[np.isfinite(msd)], wanted)
        np.testing.assert_allclose(
            exponent, np.polyfit(np.log(lags), np.log(wanted), 1)[0] if lags else np.nan
        )


def test_a_flight_round_the_pole_ends_where_it_began(tmp_path):
    lines = [f"{n},{n},{t},{(t * 2 + 180) % 360 - 180},60" for n in "ab" for t in range(181)]
    (tmp_path / "birds.csv").write_text("\n".join(["sample,label,time,lon,lat", *lines]))
    found = numbers(opened(tmp_path / "birds.csv").samples[0].content)
    assert found["path_length"][0] == pytest.approx(np.pi * 6_371_008.8, rel=1e-3)
    assert found["displacement"][0] < 1e-3
