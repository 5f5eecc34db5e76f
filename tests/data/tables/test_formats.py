"""Formats that open with no column mapping, on simulated files and on real ones."""

import pytest


def test_movebank(write, read, speeds):
    header = "event-id,visible,timestamp,location-long,location-lat,individual-taxon-canonical-name,"
    header += "tag-local-identifier,individual-local-identifier\n"
    rows = [f'{i},true,2021-05-25 01:0{i}:00.000,-14,{i / 1000},"Sula sula","t","bird"\n' for i in range(6)]
    rows[2] = rows[2].replace("true", "false").replace("-14", "99")
    rows[3] = rows[3].replace("-14,0.003", ",")
    dataset = read(write("study.csv", header + "".join(rows)))
    assert (speeds(dataset), dataset.classes) == (pytest.approx({"bird": 111.195 / 60}, 1e-4), ["Sula sula"])
    assert dataset.removed == {"marked as an outlier in Movebank": 1, "no position": 1}


def test_eth_scenes(tmp_path, write, read, speeds):
    for scene, frames in (("hotel", 10), ("square", 6)):
        rows = [
            [1 + i * frames, person, i * 0.4, 0, person, 1, 0, 0] for i in range(5) for person in range(1, 6)
        ]
        write(f"d/{scene}/obsmat.txt", "".join("".join(f"   {v:.7e}" for v in row) + "\r\n" for row in rows))
        write(f"d/{scene}/groups.txt", " 2 1\n 2 4\n\n 1 2\n")
    dataset = read(tmp_path / "d")
    assert (dataset.counts(), dataset.resolved_settings["step"], dataset.skipped) == (
        {"hotel": 2, "square": 2},
        0.4,
        (),
    )
    alone = read(tmp_path / "d/square/obsmat.txt")
    assert (speeds(alone), alone.classes) == ({"1+2": 1, "2+4": 2}, ["square"])
    assert alone.removed == {"not in a listed group": 10}


@pytest.mark.parametrize(
    "relations",
    [
        "id,relation\n11,couple\n13,friends\n",
        "id1,id2,label\n12,11,couple\n13,15,friends\n",
        "11 12 couple\n13 15 friends\n",
    ],
)
def test_atc(relations, tmp_path, write, read, speeds):
    rows = [
        [f"{1351651000 + i * 0.04:.3f}", person, 48 * i, 700 * person, 1500 + 10 * person, 1200, 0.1, 0.1]
        for i in range(30)
        for person in range(11, 17)
    ]
    day = write("d/person_ATC-1_1000.csv", rows)
    write("d/groups_ATC-1.dat", "11 2 12 1 12\n12 2 11 1 11\n13 2 15 0\n15 2 13 0\n")
    write("d/groups_ATC-10.dat", "14 2 16 0\n")
    write("d/relations.csv", relations)
    for dataset in (read(day), read(tmp_path / "d")):
        assert list(speeds(dataset).values()) == pytest.approx([0.7, 1.4])
        assert [sample.label for sample in dataset.samples] == ["couple", "friends"]
        assert dataset.samples[0].content.height[0] == pytest.approx([1.61, 1.62])
        assert [file.name for file in dataset.files] == [day.name, "groups_ATC-1.dat", "relations.csv"]
        assert (dataset.resolved_settings["step"], dataset.removed) == (0.04, {"not in a listed group": 60})


def test_trackmate(tmp_path, write, read, speeds):
    top = (
        "LABEL,ID,TRACK_ID,QUALITY,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME\n"
        "Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame\n"
        "Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame\n"
        ",,,(quality),(micron),(micron),(micron),(min),\n"
    )
    spots = [f"ID{i},{i},{i % 2},9,{60 * (i // 2)},{i % 2},0,{i // 2},{i // 2}\n" for i in range(10)]
    for condition in ("control", "treated"):
        path = write(f"d/{condition}/spots.csv", top + "ID99,99,,9,5,5,0,0,0\n" + "".join(spots))
    assert read(tmp_path / "d").counts() == {"control": 2, "treated": 2}
    dataset = read(path)
    assert speeds(dataset) == pytest.approx({"0": 1e-6, "1": 1e-6})
    assert dataset.removed == {"not part of a track": 1}


def test_gpx_folder(tmp_path, write, read, speeds):
    for name, step in (("walk", 1e-4), ("ride", 5e-4)):
        points = "".join(
            f'<trkpt lat="{i * step}" lon="7"><ele>{i}0</ele><time>2024-05-01T10:00:{i}0Z</time></trkpt>'
            for i in range(6)
        )
        text = f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'
        write(f"d/{name}/a.gpx", text)
    write("d/walk/plan.gpx", '<gpx><rte><rtept lat="1" lon="2"/></rte></gpx>')
    dataset = read(tmp_path / "d")
    assert speeds(dataset) == pytest.approx({"walk/a.gpx": 1.11195, "ride/a.gpx": 5.55975}, 1e-4)
    assert [skipped.source for skipped in dataset.skipped] == ["walk/plan.gpx"]


@pytest.mark.parametrize(
    ("name", "kind", "samples", "classes"),
    [("pairs.csv", "pairs", 157, 4), ("seabirds.csv", "tracks", 121, 4), ("eth-ucy", "pairs", 205, 4)],
)
def test_real_data(name, kind, samples, classes, real_data, read):
    dataset = read(real_data / name)
    assert (dataset.kind, len(dataset.samples) - dataset.unlabelled, len(dataset.classes)) == (
        kind,
        samples,
        classes,
    )
