"""Simulated exports with what their tools put around the data: further tables, folders and clusters."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.data.plan import LONE_JUMP, NO_FIX
from tests.data.tables.test_trackers import FRAMES, deeplabcut, spots, table


def test_an_idtracker_session_is_its_trajectories_in_the_class_above_it(write, read, speeds, tmp_path):
    for label in ("calm", "wild"):
        own = f"study/{label}/session_tank/trajectories/trajectories_csv"
        rows = [(i / 2, 3 * i, 5, 3 * i, 60) for i in FRAMES]
        write(f"{own}/trajectories.csv", table("time,x1,y1,x2,y2\n", rows))
        write(f"{own}/id_probabilities.csv", table("time,id_probabilities1\n", [(i / 2, 1) for i in FRAMES]))
        write(f"{own}/areas.csv", "mean, median, standard_deviation\n40.5, 40.0, 2.1\n41.5, 41.0, 2.1\n")
    with pytest.raises(KlguiError, match="separate movers, a pair, or measurements"):
        read(tmp_path / "study")
    assert read(tmp_path / "study", kind="table").counts() == {"calm": 1, "wild": 1}
    tracks = read(tmp_path / "study", kind="tracks")
    assert tracks.counts() == {"calm": 2, "wild": 2}
    assert list(speeds(tracks).values()) == pytest.approx([6] * 4)


def test_a_filtered_twin_stands_in_for_its_table(write, read, tmp_path):
    for name in ("a/oneDLC_net.csv", "a/oneDLC_net_filtered.csv", "b/twoDLC_net.csv"):
        write(f"study/{name}", deeplabcut(["mouse"]))
    dataset = read(tmp_path / "study")
    assert dataset.counts() == {"a": 1, "b": 1} and dataset.skipped[0].source == "a/oneDLC_net.csv"


def test_equal_track_numbers_in_two_clusters_are_two_tracks(write, read, speeds):
    rows = spots(lambda i, who, x, y: (2 * i + who, who, 1, i, x, y, i + 20 * who))
    path = write("points.csv", table("Nr,CID,TID,PID,x [m],y [m],t [sec]\n", rows))
    assert speeds(read(path, labelled=False)) == pytest.approx({"1/1": 3, "1/2": 3})


@pytest.mark.parametrize(
    "header", ["frame_idx,track,node,x,y", "frame_idx,inst0.head.x,inst0.head.y,inst1.head.x,inst1.head.y"]
)
def test_sleaps_other_exports_are_named_and_refused(write, read, header):
    with pytest.raises(KlguiError, match="Export its analysis CSV"):
        read(write("poses.csv", table(f"{header}\n", [(i, 1, 2, 3 * i, 4) for i in FRAMES])))


def test_a_danish_day_of_ships_needs_no_question(write, read, speeds):
    rows = [(f"04/01/2018 00:{i:02}:00", "Class A", 219000001, 57 + i * 60 / 111_195.08, 10) for i in FRAMES]
    path = write("ships.csv", table("# Timestamp,Type of mobile,MMSI,Latitude,Longitude\n", rows))
    assert list(speeds(read(path, labelled=False)).values()) == pytest.approx([1], rel=0.01)


@pytest.mark.parametrize("row", [0, 19])
def test_a_wild_first_or_last_fix_is_left_out_but_a_sprint_is_not(write, read, speeds, row):
    def track(leap):
        rows = [("a", "k", i, 3 * i + leap * (i == row), 7) for i in FRAMES]
        return write("t.csv", table("id,label,t,x,y\n", rows))

    dataset = read(track(5000))
    assert speeds(dataset) == pytest.approx({"a": 3}) and sum(dataset.removed.values()) == 1
    assert not read(track(5000), repairs=(NO_FIX, LONE_JUMP)).removed and not read(track(50)).removed


def test_brackets_far_down_a_column_are_negative(write, read):
    rows = [("a", "k", 2)] * 200 + [("a", "k", "(3)"), ("a", "k", "4-")]
    values = read(write("t.csv", table("id,label,amount\n", rows))).samples[0].content.values
    np.testing.assert_array_equal(values[-3:, 0], [2, -3, -4])


def test_names_that_a_disk_cannot_tell_apart_are_not_overwritten(read, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        for name in ("k/a.csv", "k/A.csv"):
            archive.writestr(name, "v\n1\n2\n")
    exists = Path.exists
    monkeypatch.setattr(Path, "exists", lambda path, **_: exists(path.with_name(path.name.lower())))
    with pytest.raises(KlguiError, match="only in letter case"):
        read(tmp_path / "study.zip")
