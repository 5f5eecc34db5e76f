import numpy as np
import pytest

from klgui.data.dataset import Motion
from klgui.exploration.paths import Frame, Paths
from tests.storage.examples import opened

FRAME = Frame(5.0, 5.0, 10.0, 100, 100)  # from 0 to 10 both ways


def motion(points, time=None, piece=None):
    points = np.array(points, float).reshape(len(points), -1, 2)
    time = np.arange(len(points), dtype=float) if time is None else np.array(time, float)
    return Motion(1.0, time, points, np.array(piece or [0] * len(points)))


@pytest.fixture
def paths():
    across = motion([(-50, 1), (50, 1)])
    broken = motion([(1, 5), (2, 5), (8, 5), (9, 5)], [0, 1, 10, 11], [0, 0, 1, 1])
    pair = motion([[(1, 8), (1, 9)], [(3, 8), (7, 9)]])
    return Paths.of([across, broken, pair], [10, 20, 30])


def test_a_click_finds_a_line_between_its_points_but_not_in_a_gap(paths):
    def at(x, y):
        return paths.nearest(FRAME, *FRAME.pixels(x, y), 4)

    assert [at(5, 1.3), at(5, 1.5), at(1.5, 5), at(5, 5), at(6, 9)] == [10, None, 20, None, 30]


def test_a_lasso_takes_what_it_touches_or_what_it_holds(paths):
    left = [(0, 0), (40, 0), (40, 60), (0, 60)]
    assert paths.enclosed(FRAME, left, False).tolist() == [20, 30]
    assert paths.enclosed(FRAME, left, True).tolist() == []  # one member of the pair leaves it
    assert paths.enclosed(FRAME, [(0, 0), (99, 0), (99, 30), (0, 30)], True).tolist() == [30]


def test_movers_are_between_their_fixes_and_absent_in_gaps_and_after_their_end(paths):
    assert np.transpose(paths.at(0.5)).tolist() == [[0, 1, 10], [1.5, 5, 20], [2, 8, 30], [4, 9, 30]]
    assert np.transpose(paths.at(5)).tolist() == []
    assert np.transpose(paths.at(11)).tolist() == [[9, 5, 20]]


def test_drawing_keeps_every_line_in_view_with_few_points():
    dense = motion(np.column_stack([np.linspace(-10, 20, 30_001), np.full(30_001, 5.0)]))
    x, _, joined, owner = Paths.of(
        [dense, motion([(-50, 1), (50, 1)]), motion([(0, 20), (9, 20)])], [0, 1, 2]
    ).in_view(FRAME)
    assert set(owner) == {0, 1} and (owner == 1).sum() == 2 and 100 <= (owner == 0).sum() <= 103
    assert x[0] <= 0 and x[owner == 0][-1] >= 100 and (~joined).sum() == 2


def test_geographic_tracks_lie_rightly_across_the_date_line(tmp_path):
    starts = {"west": (179.9, 60.0), "east": (-179.9, 60.0), "north": (179.9, 60.2)}
    lines = [f"{n},{n},{t},{lon},{lat + t * 1e-4}" for n, (lon, lat) in starts.items() for t in range(5)]
    (tmp_path / "birds.csv").write_text("\n".join(["sample,label,time,lon,lat", *lines]))
    samples = opened(tmp_path / "birds.csv").samples
    paths = Paths.of([sample.content for sample in samples], range(3))
    at = {s.name: paths.x[row] + 1j * paths.y[row] for s, row in zip(samples, paths.starts, strict=True)}
    degree = 111_195  # metres of latitude; half that of longitude at 60°
    assert at["east"] - at["west"] == pytest.approx(0.1 * degree, rel=0.003)
    assert at["north"] - at["west"] == pytest.approx(0.2j * degree, rel=0.003)
