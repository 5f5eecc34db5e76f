from datetime import datetime, timedelta

import pytest

from klgui.core.errors import KlguiError
from tests.data.pieces.recordings import BOUTS, codes, people, read, rows, windows, write

NOON = datetime(2024, 3, 14, 13, 59, 50)
LABELLED = [bout for bout in BOUTS if bout[0]]
CLOCKS = {
    "seconds": ("time", lambda t: t),
    "late": ("time", lambda t: round(5000 + t, 1)),
    "frames": ("frame", lambda t: round(10 * t)),
    "dates": ("timestamp", lambda t: (NOON + timedelta(seconds=t)).isoformat(" ", "milliseconds")),
}


def at(form):
    return lambda t: (NOON + timedelta(seconds=t)).strftime(form)


def bare(folder, clock="seconds", count=2):
    header, time = CLOCKS[clock]
    for number in range(count):
        write(
            folder / f"p{number}.csv",
            f"{header},sway,bounce",
            [[time(t), a, b] for t, _, a, b in rows(number)],
        )
    return folder


@pytest.fixture(scope="module")
def by_column(tmp_path_factory):
    return windows(read(people(tmp_path_factory.mktemp("column"), 2), window=2))


@pytest.mark.parametrize(
    ("clock", "header", "typed", "settings"),
    [
        ("seconds", "file,start,end,label", str, {}),
        ("seconds", "Recording,Start (s),Stop (s),Behaviour", lambda t: f"{t},0", {}),
        ("seconds", "subject,onset_ms,offset_ms,doing", lambda t: 1000 * t, {}),
        ("seconds", "file,from,to,label", lambda t: f"0:{t:02}", {}),
        ("seconds", "file,start,end,label", lambda t: f"00:00:{t:02}.0", {}),
        ("seconds", "file,start,end,label", lambda t: f"{t} s", {}),
        ("late", "file,start,end,label", str, {}),
        ("late", "file,start,end,label", lambda t: 5000 + t, {}),
        ("frames", "file,start_frame,end_frame,label", lambda t: 10 * t, {"frame_rate": 10}),
        ("frames", "file,start,end,label", lambda t: 10 * t, {"frame_rate": 10}),
        ("frames", "file,start (s),end (s),label", str, {"frame_rate": 10}),
        ("dates", "file,start time,end time,label", at("%H:%M:%S"), {}),
        ("dates", "file,start,end,label", at("%I:%M:%S %p"), {}),
        ("dates", "file,start,end,label", at("%d/%m/%Y %H:%M:%S"), {}),
        ("dates", "file,start,end,label", str, {}),
    ],
)
def test_a_sheet_gives_what_a_column_does(tmp_path, by_column, clock, header, typed, settings):
    body = [[f"P{n}", typed(start), typed(end), label] for n in (1, 0) for label, start, end in LABELLED]
    sheet = write(tmp_path / "notes.csv", "Scored from video", [[], header.split(","), *body], ";")
    dataset = read(bare(tmp_path / "d", clock), window=2, label_table=str(sheet), **settings)
    assert windows(dataset) == by_column
    assert not [found for found in dataset.diagnostics if found.severity != "note"]


def test_sheets_in_the_folder_are_found_and_are_no_recordings(tmp_path, by_column):
    body = [
        [f"p{n}.csv", f"s{n}", start, end - start, label] for n in (0, 1) for label, start, end in LABELLED
    ]
    write(bare(tmp_path / "one") / "bouts.csv", "file,subject,start,duration,label", body)
    for number in (0, 1):
        write(bare(tmp_path / "each") / f"p{number}_labels.csv", "label,start,end", LABELLED)
    for name in ("one", "each"):
        dataset = read(tmp_path / name, window=2)
        assert (windows(dataset), dataset.skipped) == (by_column, ())
        assert codes(read(tmp_path / name))["changing_labels"].severity == "error"
    assert read(tmp_path / "one", window=2).samples[-1].fields["subject"] == "s1"


def test_rows_that_do_not_fit_are_listed_and_overlaps_have_no_label(tmp_path):
    body = [("rest", 0, 10), ("walk", 6, 20), ("run", 30, 25), ("run", 90, 99), ("run", 30, "")]
    sheet = write(tmp_path / "s.csv", "label,start,end", body)
    dataset = read(bare(tmp_path / "d") / "p0.csv", window=2, label_table=str(sheet))
    assert [label for *_, label in windows(dataset)][2:7] == ["rest", "", "", "", "walk"]
    assert [one.source for one in dataset.skipped] == ["s.csv, row 4", "s.csv, row 5", "s.csv, row 6"]
    assert {"sheet_conflict", "rows_without_sample"} <= codes(dataset).keys()


def test_times_that_fit_both_origins_are_asked_about(tmp_path):
    file = write(tmp_path / "r.csv", "time,sway", [[t + 4, a] for t, _, a, _ in rows()])
    sheet = str(write(tmp_path / "s.csv", "label,start,end", [("rest", 4, 8), ("walk", 10, 20)]))
    with pytest.raises(KlguiError, match="label_times=clock or --set label_times=elapsed"):
        read(file, window=4, label_table=sheet)
    assert windows(read(file, window=4, label_table=sheet, label_times="clock"))[0] == (0, 4, "rest")
    assert windows(read(file, window=4, label_table=sheet, label_times="elapsed"))[1] == (4, 8, "rest")


def test_one_bout_for_each_recording_is_not_silently_its_whole_label(tmp_path):
    sheet = write(tmp_path / "s.csv", "file,start,end,label", [("p0", 0, 10, "rest"), ("p1", 13, 25, "walk")])
    assert "partly_labelled" in codes(read(bare(tmp_path / "d"), label_table=str(sheet)))
    assert read(tmp_path / "d", window=2, label_table=str(sheet)).counts() == {"rest": 5, "walk": 5}


@pytest.mark.parametrize(
    ("header", "body", "cause"),
    [
        ("file,start,end,label", [("p0", 0, "soon", "a"), ("p0", 5, 9, "b")], "row 2: 'soon'.*not a time"),
        ("file,start,end,label", [("p0", 100, 200, "a"), ("p0", 200, 300, "b")], "No bout.*lasts 39.9 s"),
        ("file,start frame,end frame,label", [("p0", 0, 9, "a"), ("p0", 9, 20, "b")], "frame_rate"),
        ("start,end,label", [(0, 9, "a"), (9, 20, "b")], "which recording"),
    ],
)
def test_refusals_name_the_cause(tmp_path, header, body, cause):
    sheet = write(tmp_path / "s.csv", header, body)
    with pytest.raises(KlguiError, match=cause):
        read(bare(tmp_path / "d"), window=2, label_table=str(sheet))
