"""Faults of files as they are published: values that are none, clocks, units, folders and groups."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from klgui.core.errors import KlguiError
from tests.data.tables import writers
from tests.data.tables.writers import DEGREE, lines, walks


def codes(dataset):
    return {found.code for found in dataset.diagnostics}


@pytest.fixture
def asks(read):
    """The setting that a question is about, and its likeliest answer."""

    def asks(*given, **settings):
        with pytest.raises(KlguiError) as caught:
            read(*given, **settings)
        fix = caught.value.diagnostic.fix
        return fix.key, *fix.choices[:1]

    return asks


@pytest.fixture
def speed(read, speeds):
    return lambda *given, **settings: np.mean(list(speeds(read(*given, **settings)).values()))


@pytest.mark.parametrize("lost", [(-9999, -9999, 0), (-999.0, -999.0, 0), ("inf", "inf", 0), (5, 5, 1)])
def test_lost_positions_are_no_positions(lost, write, speed):
    text = lines("id,t,x,y,lost", walks(0), lambda m, t, x, y: (m, t, *(lost if 9 < t < 24 else (x, y, 0))))
    assert speed(write("t.csv", text)) == pytest.approx(2, rel=1e-3)


def test_a_code_for_no_value_is_not_measured_but_a_near_value_is(write, read):
    rows = [("a", "k", value, 980 + 5 * n) for n, value in enumerate((9.5, -9999, 10.5, 9999))]
    path = write("t.csv", [("id", "label", "warmth", "pressure"), *rows, ("a", "k", 10, 999)])
    values = read(path).samples[0].content.values
    assert np.nanmean(values, axis=0).tolist() == [10, 989.8]
    assert np.isfinite(read(path, bad_fixes="keep").samples[0].content.values).all()


def test_lost_and_fixed_points_are_no_part_of_the_centre(write, read, speed):
    def row(mover, t, x, y):
        return t, x + 3, y, *((0, 0) if t % 7 == 3 else (x - 3, y)), 20 + t % 2 / 9, 20

    path = write("d/a/t.csv", lines("frame,nose_x,nose_y,tail_x,tail_y,corner_x,corner_y", walks(0, 1), row))
    assert speed(path.parents[1]) == pytest.approx(2, rel=1e-3)
    assert [point.name for point in read(path.parents[1]).plan.layouts[0].fixed_points] == ["corner"]


def test_a_single_individual_that_moves_is_an_animal(write, read):
    path = write("tDLC.csv", writers.deeplabcut_csv(walks(0)).replace("m3", "single"))
    assert len(read(path).samples) == 3


def test_truth_marked_to_be_ignored_is_left_out(write, read):
    text = lines("", walks(0), lambda m, t, x, y: (t + 1, m, x, y, 8, 9, int(m != 2), -1, -1, -1))
    assert [sample.name for sample in read(write("gt.txt", text)).samples] == ["1", "3"]


def test_null_may_be_a_class_and_total_a_sample(write, read, asks):
    rows = [("run", "wild", 9), ("sit", "wild", 8), ("lie", "null", 7), ("total", "null", 9)]
    path = write("t.csv", [("sample", "genotype", "length"), *rows])
    assert asks(path) == ("null", "class")
    assert read(path, null="class").counts() == {"null": 2, "wild": 2}
    assert read(path, null="missing").unlabelled == 2


def northwards(times, every):
    rows = [("a", time, 7, f"{2 * every * n / DEGREE:.10f}") for n, time in enumerate(times)]
    return [("id", "time", "lon", "lat"), *rows]


def stamps(start, every, count=30):
    return [datetime.fromisoformat(start) + timedelta(seconds=every * n) for n in range(count)]


@pytest.mark.parametrize("every", [300, 3600])
def test_the_repeated_autumn_hour_follows_the_first(every, write, speed):
    change = datetime(2023, 10, 29, 3)
    times = [time - timedelta(hours=time >= change) for time in stamps("2023-10-29 01:00", every)]
    assert speed(write("t.csv", northwards(times, every))) == pytest.approx(2)


@pytest.mark.parametrize(("winter", "summer"), [("GMT", "BST"), ("AEST", "AEDT"), ("CST", "CDT")])
def test_zone_abbreviations(winter, summer, write, read, speed):
    times = [
        f"{t + timedelta(hours=1)} {summer}" if n > 9 else f"{t} {winter}"
        for n, t in enumerate(stamps("2024-03-31", 360))
    ]
    path = write("t.csv", northwards(times, 360))
    assert (speed(path), read(path).samples[0].content.piece.max()) == (pytest.approx(2), 0)
    with pytest.raises(KlguiError, match="XYZT"):
        read(write("u.csv", path.read_text().replace(summer, "XYZT")))


@pytest.mark.parametrize("start", ["2024-05-14 09:58:00", "2024-05-14 23:58:00"])
def test_hhmmss(start, write, speed):
    times = [f"{time:%H%M%S}" for time in stamps(start, 10)]
    assert speed(write("t.csv", northwards(times, 10))) == pytest.approx(2)


def test_nanoseconds_since_boot_are_a_question(write, asks, speed):
    path = write("t.csv", northwards([45 * 10**12 + 10**8 * n for n in range(30)], 0.1))
    assert asks(path) == ("time_unit", "ns") and speed(path, time_unit="ns") == pytest.approx(2, rel=1e-3)


def test_a_watch_that_logs_seldom_while_slow_keeps_its_slow_time(write, speed):
    steps = [(1, 3.5)] * 90 + [(15, 0.5)] * 6
    times, ways = np.cumsum([(0, 0), *((seconds, seconds * pace) for seconds, pace in steps)], axis=0).T
    rows = [("a", time, 7, way / DEGREE) for time, way in zip(times, ways, strict=True)]
    assert speed(write("t.csv", [("id", "time (s)", "lon", "lat"), *rows])) == pytest.approx(2, rel=0.02)


def test_a_lone_column_of_stamps_is_the_time_though_animals_share_them(write, read):
    rows = [
        (animal, time, 7, n / 1000)
        for animal in "abcdef"
        for n, time in enumerate(stamps("2024-05-14", 60, 20))
    ]
    assert read(write("t.csv", [("animal", "local time", "lon", "lat"), *rows])).kind == "tracks"


def test_a_header_under_a_devices_title_lines(write, read):
    title = (
        "---- Made by a logger at 30 Hz ----\nSerial Number: A1\nStart Time 10:15:00\nStart Date 26.03.2020\n"
    )
    rows = "".join(f"0.0{n},0.98,0.{n}\n" for n in range(12))
    path = write("d/a/p.csv", f"{title}Accelerometer X,Accelerometer Y,Accelerometer Z\n{rows}")
    assert [one.name for one in read(path.parents[1]).measured] == [f"Accelerometer {axis}" for axis in "XYZ"]


def test_likely_degrees_sensors_and_movers_in_columns_are_questions(write, read, asks):
    degrees = lines("id,t,x,y", walks(0), lambda m, t, x, y: (m, t, 11 + x / DEGREE, 47 + y / DEGREE))
    assert asks(write("degrees.csv", degrees)) == ("length_unit", "deg")
    swinging = [("a", n, np.sin(n), np.cos(n), np.sin(2 * n)) for n in range(200)]
    assert asks(write("sensor.csv", [("id", "t", "x", "y", "z"), *swinging])) == ("kind", "table")
    assert read(write("named.csv", [("id", "t", "hip_x", "hip_y", "hip_z"), *swinging])).kind == "table"
    wide = [(t, *row.ravel()) for t, row in enumerate(walks(1).swapaxes(0, 1))]
    assert asks(write("d/a/wide.csv", [("t", "x1", "y1", "x2", "y2", "x3", "y3"), *wide]).parents[1]) == (
        "kind",
        "tracks",
    )


@pytest.mark.parametrize(
    ("header", "settings", "units"),
    [
        ("id,time (ms),x (mm),y (mm)", {}, ("m", "s")),
        ("id,frame,x (px),y (px)", {}, ("px", "frame")),
        ("id,t,x,y", {}, ("units", "time unit")),
        ("id,frame,x (px),y (px)", {"pixel_size": "0.1 cm", "frame_rate": "1000 fps"}, ("m", "s")),
    ],
)
def test_a_unit_is_what_is_stated(header, settings, units, write, read, speed):
    path = write("t.csv", lines(header, walks(0), lambda *row: row))
    assert (read(path, **settings).plan.units, speed(path, **settings)) == (units, pytest.approx(2, rel=1e-3))


@pytest.mark.parametrize(
    ("header", "question", "answer"),
    [
        ("id,time (s),x (px),y (px)", "pixel_size", "1 um"),
        ("id,time (s),x,y", "length_unit", "um"),
        ("id,frame,x (um),y (um)", "frame_rate", 1),
    ],
)
def test_files_in_different_units_are_never_mixed(
    header, question, answer, tmp_path, write, asks, read, speeds
):
    write("d/a/1.csv", lines("id,time (s),x (mm),y (mm)", walks(0) / 1000, lambda *row: row))
    write("d/b/2.csv", lines(header, walks(1), lambda *row: row))
    assert asks(tmp_path / "d")[0] == question
    assert list(speeds(read(tmp_path / "d", **{question: answer})).values()) == pytest.approx(
        [2e-6] * 6, rel=1e-3
    )


def test_recordings_at_two_rates_get_one(tmp_path, write, read):
    for label, rate in (("a", 10), ("b", 50)):
        write(
            f"d/{label}/r.csv", [("time (s)", "v"), *((n / rate, np.sin(n / rate)) for n in range(8 * rate))]
        )
    dataset = read(tmp_path / "d", window=2)
    slow, fast = (dataset.sources[f"{label}/r.csv"].content.values for label in "ab")
    np.testing.assert_allclose(fast, slow, atol=1e-3)
    assert dataset.resolved_settings["step"] == 0.1


def test_a_quicker_recording_keeps_its_spread(tmp_path, write, read):
    noise = np.random.default_rng(0).normal(size=2000)
    dataset = read(
        write("r.csv", [("time (s)", "v"), *((n / 50, v) for n, v in enumerate(noise))]), step=0.1, window=2
    )
    assert dataset.sources["r.csv"].content.values.std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("end", "key"), [(60, "label_unit"), (250.5, "frame_rate")])
def test_bouts_that_may_be_seconds_are_not_taken_as_frames(end, key, write, read):
    track = write("t.csv", lines("id,frame,x,y", walks(0, 1, 200), lambda *row: row))
    sheet = write("bouts.csv", [("id", "start", "end", "label"), (1, 0, 30, "a"), (1, 30, end, "b")])
    with pytest.raises(KlguiError) as raised:
        read(track, label_table=str(sheet), window=5)
    assert raised.value.diagnostic.fix.key == key


@pytest.mark.parametrize(
    ("ends", "settings"), [((7.5, 15.5), {}), ((200, 399), {}), ((8, 15), {"label_unit": "s"})]
)
def test_bouts_in_seconds_or_frames(ends, settings, write, read, asks):
    track = write("t.csv", lines("id,frame,x,y", walks(0, 1, 400), lambda *row: row))
    sheet = write("bouts.csv", [("id", "start", "end", "label"), (1, 0, ends[0], "a"), (1, *ends, "b")])
    given = {"label_table": str(sheet), "frame_rate": 25, "window": 2}
    if settings:
        assert asks(track, **given) == ("label_unit", "s")
    counts = read(track, **given, **settings).counts()
    assert min(counts["a"], counts["b"]) >= 3


def test_dated_bouts_find_their_recordings_by_the_clock(tmp_path, write, read):
    bouts = ["Start Time\tEnd Time\tTransportation Mode"]
    for day, mode in enumerate(("bike", "walk", "bike"), 14):
        fixes = (f"{n / 1e4},7,0,-777,1,2024-05-{day},09:00:{n:02}\n" for n in range(30))
        write(f"d/010/Trajectory/{day}.plt", "Geolife trajectory\n" + "-\n" * 5 + "".join(fixes))
        bouts.append(f"2024/05/{day} 09:00:00\t2024/05/{day} 09:00:29\t{mode}")
    write("d/010/labels.txt", "\n".join(bouts))
    assert [sample.label for sample in read(tmp_path / "d").samples] == ["bike", "walk", "bike"]


def test_tracks_among_more_pictures_and_notes_are_tracks(tmp_path, write, read):
    for label in "ab":
        write(f"d/all/{label}/Runs/run.csv", lines("id,t,x,y", walks(0), lambda *row: row))
        for number in range(3):
            Image.new("L", (8, 8)).save(tmp_path / f"d/all/{label}/Runs/run plot {number}.png")
            write(f"d/all/{label}/Runs/scale {number}.txt", "52.3\n")
    assert read(tmp_path / "d").counts() == {"a": 3, "b": 3}


def test_no_labels_is_no_error(write, read):
    dataset = read(write("t.csv", lines("id,Label,t,x,y", walks(0), lambda m, *row: (m, "", *row))))
    (said,) = dataset.diagnostics
    assert (dataset.unlabelled, said.severity) == (3, "note") and "'Label' is empty" in said.text


def test_huge_numbers_are_refused_as_such(write, read):
    with pytest.raises(KlguiError, match=r"the limit is 1e\+30"):
        read(write("t.csv", "id,label,v\na,k,1e40\na,k,2e40\nb,l,3e40\n"))


@pytest.mark.parametrize("ids", ["track", "animal_id"])
def test_files_with_several_tracks_are_groups(ids, tmp_path, write, read):
    for number in range(4):
        write(
            f"d/{'ab'[number % 2]}/movie{number}.csv", lines(f"{ids},t,x,y", walks(number), lambda *row: row)
        )
    dataset = read(tmp_path / "d")
    assert (dataset.labelling.group_field, len(set(dataset.groups))) == ("file", 4)


@pytest.mark.parametrize(
    ("header", "value", "group"),
    [
        ("ring", lambda trip: f"r{trip % 8}", "ring"),  # each lies in one class
        ("ring", lambda trip: f"r{trip // 4}", ""),  # across the classes
        ("bird_id", lambda trip: f"r{trip // 4}", "bird_id"),
        ("site", lambda trip: "uv"[trip % 2], ""),  # one for each class
        ("ring", lambda trip: f"r{trip % 22}", ""),  # two repeats may be chance
    ],
)
def test_a_field_is_a_group_by_how_it_nests(header, value, group, write, read):
    rows = [
        (f"t{trip}", "ab"[trip % 2], value(trip), t, t * (trip + 1), 0)
        for trip in range(24)
        for t in range(4)
    ]
    assert (
        read(write("t.csv", [("trip", "label", header, "t", "x", "y"), *rows])).labelling.group_field == group
    )
