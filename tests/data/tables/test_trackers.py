"""Simulated files in the layouts of trackers and sensors. Each mover goes straight, at a known speed."""

import zipfile

import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.data.field_choice import require_classes

FRAMES = range(20)
DEGREE = 111_195.08


def codes(dataset):
    return {found.code for found in dataset.diagnostics}


def table(header, rows, separator=","):
    return header + "".join(separator.join(map(str, row)) + "\n" for row in rows)


def spots(cells):
    """Two movers, 50 apart, at 3 a frame."""
    return [cells(i, who, 10 + 3 * i, 50 * who) for i in FRAMES for who in (1, 2)]


def deeplabcut(animals, doubtful=()):
    columns = [(a, p, c) for a in animals for p in ("snout", "rump") for c in ("x", "y", "likelihood")]
    top = [["scorer", *["net"] * len(columns)]]
    top += [
        [title, *(c[n] for c in columns)] for n, title in enumerate(("individuals", "bodyparts", "coords"))
    ]
    if len(animals) == 1:
        del top[1]
    rows = [[i] for i in FRAMES]
    for i, row in enumerate(rows):
        for n in range(len(animals)):
            row += [900, 900, 0.02] if i in doubtful else [20 + 3 * i, 50 * n + 5, 0.9]
            row += [10 + 3 * i, 50 * n + 5, 0.9]
    return table("", top + rows)


def trackmate_session():
    found = "".join(
        f'<Spot ID="{who}0{i}" POSITION_T="{i}" POSITION_X="{x}" POSITION_Y="{y}" POSITION_Z="0"/>'
        for i, who, x, y in spots(lambda *cells: cells)
    )
    edge = '<Edge SPOT_SOURCE_ID="{0}0{1}" SPOT_TARGET_ID="{0}0{2}"/>'
    tracks = "".join(
        f'<Track TRACK_ID="{who}">{"".join(edge.format(who, i - 1, i) for i in FRAMES[1:])}</Track>'
        for who in (1, 2)
    )
    return (
        '<TrackMate version="7"><Model spatialunits="mm" timeunits="sec">'
        f"<AllSpots><SpotsInFrame>{found}</SpotsInFrame></AllSpots><AllTracks>{tracks}</AllTracks>"
        "</Model></TrackMate>"
    )


PARTICLE = (
    "<particle>" + "".join(f'<detection t="{i}" x="{3 * i}" y="4" z="0"/>' for i in FRAMES) + "</particle>"
)
MOVERS = {
    "dlc.csv": (deeplabcut(["a", "b"]), 3),
    "sleap.csv": (
        table(
            "track,frame_idx,instance.score,head.x,head.y,head.score,tip.x,tip.y,tip.score\n",
            spots(lambda i, who, x, y: (f"t{who}", i, 1, x, y, 1, x + 4, y, 1)),
        ),
        3,
    ),
    "growing boxes.txt": (
        table("", spots(lambda i, who, x, y: (i + 1, who, x - i, y, 8 + 2 * i, 9, 1, -1, -1, -1))),
        3,
    ),
    "gt.txt": (table("", spots(lambda i, who, x, y: (i + 1, who, x, y, 8, 9, 1, 1, 0.5))), 3),
    "manual.xls": (
        table(" \tTrack n°\tSlice n°\tX\tY\n", spots(lambda i, who, x, y: (2 * i + who, who, i, x, y)), "\t"),
        3,
    ),
    "mtrackj.csv": (
        table(
            "Nr,TID,PID,x [mm],y [mm],t [sec]\n", spots(lambda i, who, x, y: (2 * i + who, who, i, x, y, i))
        ),
        3e-3,
    ),
    "imaris.csv": (
        table(
            "\nPosition\n ====\nPosition X,Position Y,Position Z,Unit,Category,Collection,Time,Parent,ID,\n",
            spots(lambda i, who, x, y: (x, y, 1, "um", "Spot", "Position", i, who, 2 * i + who, "")),
        ),
        3e-6,
    ),
    "petrack.txt": (
        table("# framerate: 16 fps\n# id frame x/cm y/cm\n", spots(lambda i, w, x, y: (w, i, x, y)), " "),
        0.48,
    ),
    "jupedsim.txt": (
        table("#framerate: 8.00\n#ID\tFR\tX\tY\n", spots(lambda i, w, x, y: (w, i, x, y)), "\t"),
        24,
    ),
    "rate.csv": (table("id,frame,x,y,fps,unit\n", spots(lambda i, w, x, y: (w, i, x, y, 10, "cm"))), 0.3),
    "rounded.csv": (
        table("id,frame,time,x,y\n", spots(lambda i, w, x, y: (w, i, round(i / 30, 2), x, y))),
        90,
    ),
    "twice.csv": (table("frame,x,y,frame,particle\n", spots(lambda i, w, x, y: (i, x, y, i, w))), 3),
    "tracks.xml": (
        f'<Tracks spaceUnits="µm" frameInterval="2" timeUnits="min">{PARTICLE * 2}</Tracks>',
        2.5e-8,
    ),
    "session.xml": (trackmate_session(), 3e-3),
    "same times.csv": (table("t,mood,wer,x,y\n", spots(lambda i, w, x, y: (i, i // 7, w, x, y))), 3),
    "in turns.csv": (table("t,boat,x,y\n", spots(lambda i, w, x, y: (i + w / 2, f"b{w}", x, y))), 3),
    "arenas.csv": (table("t,arena,id,x,y\n", spots(lambda i, w, x, y: (i, w, 0, x, y))), 3),
    "spot ids.csv": (table("id,t,wer,x,y\n", spots(lambda i, w, x, y: (2 * i + w, i, w, x, y))), 3),
    "ranks.csv": (table("object,t,wer,x,y\n", spots(lambda i, w, x, y: ((i + w) % 2, i, w, x, y))), 3),
    "named boxes.csv": (
        table("frame,id,bb_left,bb_top,bb_width,bb_height\n", spots(lambda i, w, x, y: (i, w, x, y, 4, 4))),
        3,
    ),
    "one by one.csv": (
        table("t,wer,x,y\n", [(i, w, 3 * i, 50 * w) for w in (1, 2) for i in range(200)]),
        3,
    ),
    "ships.csv": (
        table(
            "# Timestamp,MMSI,Latitude,Longitude\n",
            spots(lambda i, w, x, y: (f"2020-01-01 10:00:{i:02}", w, 91 if i == 4 else x / DEGREE, w)),
        ),
        3,
    ),
}


@pytest.mark.parametrize("name", MOVERS)
def test_two_movers_in_each_file(name, tmp_path, write, read, speeds):
    content, speed = MOVERS[name]
    for label in "ab":
        write(f"d/{label}/{name}", content)
    dataset = read(tmp_path / "d")
    assert (dataset.kind, dataset.counts()) == ("tracks", {"a": 2, "b": 2})
    assert list(speeds(dataset).values()) == pytest.approx([speed] * 4, rel=1e-5)


@pytest.mark.parametrize("name", ["dlc.csv", "sleap.csv", "same times.csv"])
def test_two_animals_as_a_pair(name, write, read, speeds):
    dataset = read(write(name, MOVERS[name][0]), kind="pairs")
    assert (dataset.kind, list(speeds(dataset).values())) == ("pairs", [pytest.approx(50)])


def test_doubtful_points_do_not_move_the_centre(write, read):
    path = write("m.csv", deeplabcut(["m"], doubtful=(5, 6)))
    centre, rump = read(path), read(path, body_point="Rump")
    assert centre.samples[0].content.position[:, 0, 0] == pytest.approx([15 + 3 * i for i in FRAMES])
    assert rump.samples[0].content.position[:, 0, 0] == pytest.approx([10 + 3 * i for i in FRAMES])
    assert (centre.removed, rump.removed) == ({"a point of low confidence": 2}, {})
    assert (rump.resolved_settings["body_point"], centre.units["length_unit"]) == ("Rump", "px")
    with pytest.raises(KlguiError, match=r"no body point 'ear'.*snout, rump"):
        read(path, body_point="ear")


@pytest.mark.parametrize("timed", [True, False])
def test_a_column_for_each_mover(timed, tmp_path, write, read, speeds):
    rows = [["time", "x1", "y1", "x2", "y2"], *([i, 2.5 * i, 1, 2.5 * i, 7] for i in FRAMES)]
    write("d/a/w.csv", [row if timed else row[1:] for row in rows])
    with pytest.raises(KlguiError, match="kind=tracks or --set kind=pairs or --set kind=table"):
        read(tmp_path / "d")
    assert list(speeds(read(tmp_path / "d", kind="tracks")).values()) == [2.5, 2.5]
    assert list(speeds(read(tmp_path / "d", kind="pairs")).values()) == [6]


def test_a_state_along_one_track_is_no_id(tmp_path, write, read):
    write("d/a/1.csv", table("t,zone_id,x,y\n", [(i, i // 7, 3 * i, 1) for i in FRAMES]))
    assert len(read(tmp_path / "d").samples) == 1


def test_a_number_that_leaps_between_movers_is_asked_about(write, read):
    rows = spots(lambda i, who, x, y: (i, (who + i) % 2, x, y))
    with pytest.raises(KlguiError, match=r"Which column tells them apart.*sample=rank"):
        read(write("t.csv", table("t,rank,x,y\n", rows)))


def test_ships_ask_only_for_the_class(write, read):
    rows = [(w, f"2020-01-01T10:00:{i:02}", i / DEGREE, 5, 30 + w // 2) for i in FRAMES for w in range(4)]
    path = write("ais.csv", table("MMSI,BaseDateTime,LAT,LON,VesselType\n", rows))
    with pytest.raises(KlguiError, match=r"Which field is the class.*label=VesselType"):
        require_classes(read(path))
    assert read(path, {"label": "VesselType"}).counts() == {"30": 2, "31": 2}


def test_tcx_and_geolife(tmp_path, write, read, speeds):
    point = (
        "<Trackpoint><Time>2020-01-01T10:00:{:02}Z</Time><Position><LatitudeDegrees>{}</LatitudeDegrees>"
        "<LongitudeDegrees>7</LongitudeDegrees></Position></Trackpoint>"
    )
    points = "".join(point.format(i, 2 * i / DEGREE) for i in FRAMES)
    write("d/a/1.tcx", f' <T xmlns="t"><Activity><Lap><Track>{points}</Track></Lap></Activity></T>')
    fixes = [(2 * i / DEGREE, 7, 0, -777, 1, "2020-01-01", f"10:00:{i:02}") for i in FRAMES]
    write("d/b/Trajectory/1.plt", table("Geolife trajectory\n" + "-\n" * 5, fixes))
    dataset = read(tmp_path / "d")
    assert (dataset.classes, list(speeds(dataset).values())) == (["a", "b"], pytest.approx([2, 2]))


@pytest.mark.parametrize(
    ("wrong", "cause"), [((0, 0), "no fix"), ((-1, -1), "no fix"), ((900, 40), "a lone jump out and back")]
)
def test_bad_fixes(wrong, cause, write, read, speeds):
    rows = [("a", i, *(wrong if i in (4, 8, 11, 16) else (200 + i, 300))) for i in FRAMES]
    path = write("t.csv", table("id,t,x,y\n", rows))
    assert (speeds(read(path)), read(path).removed) == ({"a": 1}, {cause: 4})
    assert speeds(read(path, bad_fixes="keep")) == speeds(read(path, repairs=())) != {"a": 1}


def test_clean_tracks_lose_nothing(write, read):
    random = np.random.default_rng(0)
    paths = [random.normal(size=(300, 2)).cumsum(axis=0) for _ in range(20)]
    paths.append(np.array([(max(i - 9, 0), 0) for i in FRAMES]))  # waits at 0, 0
    paths.append(np.array([(900 * (i % 5 == 2) + i % 2, 5) for i in range(40)]))  # trips from a nest
    rows = [(n, 3600 * i, *place) for n, path in enumerate(paths) for i, place in enumerate(path)]
    assert read(write("t.csv", table("id,t,x,y\n", rows))).removed == {}


def test_gpx_segments_are_not_joined(write, read, speeds):
    point = '<trkpt lat="{}" lon="7"><time>2020-01-01T10:00:{:02}Z</time></trkpt>'
    first, second = (
        "".join(point.format((i + ahead) / DEGREE, i) for i in times)
        for ahead, times in ((0, range(9)), (500, range(10, 19)))
    )
    path = write("a.gpx", f"<gpx><trk><trkseg>{first}</trkseg><trkseg>{second}</trkseg></trk></gpx>")
    assert speeds(read(path))["1"] == pytest.approx(1)
    assert speeds(read(path, repairs=()))["1"] > 20


def test_movebank_marks_without_the_column_visible(write, read):
    header = "timestamp,location-long,location-lat,individual-local-identifier,"
    header += "algorithm-marked-outlier,manually-marked-valid\n"
    rows = [(i, 7, i / DEGREE, "a", "TRUE" * (i in (3, 8)), "true" * (i == 8)) for i in FRAMES]
    path = write("t.csv", table(header, rows))
    assert read(path).removed == {"marked as an outlier in Movebank": 1}


@pytest.mark.parametrize("header", ["TRACK_ID,POSITION_T,POSITION_X,POSITION_Y\n", "cell,t,x,y\n"])
def test_daughters_are_branches_of_one_group(header, write, read, speeds):
    rows = [(7, i, i + 1, 9) for i in range(12)]
    rows += [(7, i, 12, 9 + side * (i - 11)) for i in range(12, 18) for side in ((1, -1), (-1, 1))[i % 2]]
    path = write("t.csv", table(header, rows))
    dataset = read(path)
    assert speeds(dataset) == {"7.1": 1, "7.2": 1, "7.3": 1}
    assert {sample.group for sample in dataset.samples} == {"t.csv/7"}
    assert list(speeds(read(path, repairs=()))) == ["7"]


@pytest.mark.parametrize("name", ["petrack.txt", "rounded.csv"])
def test_a_plan_without_repairs_takes_the_times_as_written(name, tmp_path, write, read, speeds):
    write(f"d/a/{name}", MOVERS[name][0])
    old = read(tmp_path / "d", repairs=())
    contents = [sample.content.digest for sample in read(tmp_path / "d").samples]
    assert old.samples[0].content.digest not in contents


def test_sensors(tmp_path, write, read):
    rows = [(i // 4, np.sin(i), 9.8 + np.cos(i), np.sin(2 * i)) for i in FRAMES]
    write("units/a/1.csv", table("time,x (m/s²),y (m/s²),z (m/s²)\n", rows))
    write("bare/a/1.csv", table("time,x,y,z\n", [(i, *row[1:]) for i, row in enumerate(rows)]))
    write("seconds/a/1.csv", table("time,x,y,z\n", rows))
    write("flight/a/1.csv", table("time,x,y,z\n", [(i, 5 * i, i, i / 2) for i in FRAMES]))
    assert read(tmp_path / "units").kind == "table"
    assert read(tmp_path / "flight").kind == "tracks"
    for folder in ("bare", "seconds"):
        with pytest.raises(KlguiError, match="kind=table"):
            read(tmp_path / folder)
    values = read(tmp_path / "seconds", kind="table").samples[0].content.values
    assert values == pytest.approx(np.array(rows)[:, 1:])


def test_phone_exports(tmp_path, write, read):
    for run in ("a/1", "a/2", "b/1"):
        rows = [(i / 10, 70 + i, 1.7e9 + i / 10, i % 3) for i in FRAMES]
        write(f"d/{run}/Raw Data.csv", table("Time (s),packet,system time,Pressure (hPa)\n", rows))
        write(f"d/{run}/meta/time.csv", "event,experiment time,system time\nSTART,0,1\n")
        write(f"d/{run}/meta/device.csv", "property,value\nversion,1\n")
    dataset = read(tmp_path / "d")
    assert (dataset.counts(), [d.name for d in dataset.measured]) == ({"a": 2, "b": 1}, ["Pressure (hPa)"])


def test_rows_that_end_in_a_semicolon(write, read):
    path = write("raw.txt", table("", [(1, "sit", i, 0.5, "2.5;") for i in FRAMES]))
    columns = {"sample": "Column 1", "label": "Column 2", "time": "Column 3"}
    assert read(path, columns).samples[0].content.values[0].tolist() == [0.5, 2.5]


def test_archives_of_series(tmp_path, write, read):
    for part in ("TRAIN", "TEST"):
        write(f"d/S_{part}.tsv", table("", [(label, *range(9), "NaN") for label in (-1, 1)], "\t"))
        write(f"d/S_{part}.txt", table("", [(f" {label:e}", *range(9)) for label in (-1, 1)], "  "))
    dataset = read(tmp_path / "d")
    assert sorted((s.part, s.label) for s in dataset.samples) == [
        (part, label) for part in ("test", "train") for label in ("-1", "1")
    ]
    assert dataset.samples[0].content.values[:, 0].tolist() == list(range(9))
    sample = read(write("S.ts", "# a\n@classLabel true u v\n@data\n1,?,3:4,5,6:u\n1:2:v\n")).samples[0]
    assert sample.label == "u"
    np.testing.assert_array_equal(sample.content.values, [[1, 4], [np.nan, 5], [3, 6]])


def test_a_sample_in_each_row(write, read):
    dataset = read(write("t.csv", table("n,mass,species\n", [(i, i / 4, "ab"[i // 10]) for i in FRAMES])))
    assert (dataset.counts(), [d.name for d in dataset.measured]) == ({"a": 10, "b": 10}, ["mass"])
    assert (dataset.samples[1].name, dataset.resolved_settings) == ("row 3", {"samples": "rows"})
    path = write("u.csv", table("Probe,mass,species\n", [(i // 5, i / 4, "ab"[i // 10]) for i in FRAMES]))
    with pytest.raises(KlguiError, match=r"sample=Probe.*samples=rows"):
        read(path)
    assert len(read(path, samples="rows").samples) == 20


def test_an_image_is_a_bag_of_cells(write, read):
    rows = [(i // 5, i % 5, i // 5, i % 2, 200 + i % 3, "ab"[i // 10]) for i in FRAMES]
    dataset = read(
        write("Cells.csv", table("ImageNumber,ObjectNumber,Metadata_Site,Parent_Nuclei,Area,class\n", rows))
    )
    assert (dataset.counts(), [d.name for d in dataset.measured]) == ({"a": 2, "b": 2}, ["Area"])


def test_cells_numbered_anew_in_each_image(write, read):
    rows = [(i // 5, i % 5, 200 + i % 3) for i in FRAMES]
    dataset = read(write("t.csv", table("image,cell,area\n", rows)))
    assert (len(dataset.samples), [d.name for d in dataset.measured]) == (4, ["area"])


def test_two_kinds_of_object_in_one_image_stay_together(tmp_path, write, read):
    text = table("ImageNumber,ObjectNumber,Area\n", [(i // 5, i % 5, 200 + i % 3) for i in FRAMES])
    write("d/a/Cells.csv", text)
    write("d/a/Nuclei.csv", text)
    dataset = read(tmp_path / "d")
    groups = {sample.name: sample.group for sample in dataset.samples}
    assert groups["a/Cells.csv/0"] == groups["a/Nuclei.csv/0"] != groups["a/Cells.csv/1"]


def test_numbers_with_signs(write, read):
    text = 'id,cost,share,net,mass\na,"$1,200.50",5 %,7-,1 kg\na,($3.00),6%,(2),1 g\na,-$4,7%,3,2 g\n'
    dataset = read(write("t.csv", text))
    assert dataset.samples[0].content.values.tolist() == [[1200.5, 5, -7], [-3, 6, -2], [-4, 7, 3]]
    assert [d.unit for d in dataset.measured] == ["$", "%", ""]


@pytest.mark.parametrize(
    "times",
    [("31.12.99 23:59:59", "01.01.00 00:00:00"), ("2020-07-01 12:00:00 CEST", "2020-07-01 10:00:01 UTC")],
)
def test_centuries_and_summer_time(times, write, read, speeds):
    assert speeds(
        read(write("t.csv", table("id,time,x,y\n", [("a", t, 5 + i, 1) for i, t in enumerate(times)])))
    ) == {"a": 1}


def test_foreign_files_are_named(tmp_path, write, read):
    path = write("d/a/mouse.nwb", b"\x89HDF\r\n")
    for location in (path, tmp_path / "d"):
        with pytest.raises(KlguiError, match=r"mouse\.nwb seems to be a Neurodata.*as CSV"):
            read(location)


def test_names_in_a_code_page(tmp_path, read):
    path = tmp_path / "t.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for label in ("QQQQ", "b"):
            archive.writestr(f"{label}/1.csv", "v\n1\n3\n")
    path.write_bytes(path.read_bytes().replace(b"QQQQ", "表面".encode("cp932")))
    assert "zip_names" in codes(read(path))
    assert read(path, zip_encoding="cp932").classes == ["b", "表面"]
