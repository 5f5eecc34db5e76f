"""Every column is measured, a field, or named as unused."""

import duckdb
import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.data.field_choice import require_classes
from klgui.data.reading import blocks
from klgui.data.settings import join_names
from klgui.data.tables import files
from klgui.features.observables import OBSERVABLES


def table(header, row, samples=4, rows=5):
    return header + "\n" + "".join(row(s, i) + "\n" for s in range(samples) for i in range(rows))


def unused(dataset):
    return next((found for found in dataset.diagnostics if found.code == "unused_columns"), None)


def measured(dataset):
    return [dimension.name for dimension in OBSERVABLES.dimensions(dataset, {})]


def bag(sample):
    return OBSERVABLES.bag(sample.content, {})


TRACKS = table(
    "sample,label,time,x,y,Heart rate (bpm),site,age,remark",
    lambda s, i: (
        f"t{s},{'ab'[s % 2]},{i},{i},0,{60 + 2 * i},{'' if i else ('north', 'south')[s // 2]},{s + 20},r{i}"
    ),
)


def test_columns_along_tracks(tmp_path, write, read):
    path = write("t.csv", TRACKS)
    duckdb.read_csv(str(path)).write_parquet(str(tmp_path / "t.parquet"))
    for dataset in (read(path), read(tmp_path / "t.parquet")):
        assert dataset.samples[2].fields == {"label": "a", "site": "south", "age": "22"}
        assert unused(dataset).text.endswith(": Heart rate (bpm), remark.")
    fix = unused(dataset).fix
    wider = read(path, **{fix.key: fix.choices[0]})
    assert measured(wider) == ["speed", "acceleration", "turning_rate", "Heart rate (bpm)"]
    assert (wider.measured[0].unit, bag(wider.samples[0])[:, 3].tolist()) == ("bpm", [60, 62, 64, 66, 68])
    assert unused(wider).text.endswith(": remark.")
    assert wider.samples[0].content.digest != dataset.samples[0].content.digest


def test_a_column_that_changes_far_down_is_no_field(write, read, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 1001)
    monkeypatch.setattr(blocks, "BLOCK", 1001)
    text = table(
        "sample,label,v,site,room", lambda s, i: f"{s},a,{i},{'xy'[i == 299]},{'Rr'[i % 2]} ", 2, 300
    )
    dataset = read(write("t.csv", text))
    assert (list(dataset.fields), unused(dataset).text.endswith(": site.")) == (["label", "room"], True)


def test_a_channel_is_resampled_with_its_track_and_keeps_its_gaps(write, read):
    def row(_, i):
        depth = 3 * i if i % 2 == 0 and 2 <= i <= 30 and not 10 < i < 24 else ""
        return f"a,w,{i},{i},0,{depth}"

    path = write("t.csv", table("sample,label,time,x,y,depth", row, 1, 34))
    time = np.arange(34.0)
    expected = np.where(((time >= 2) & (time <= 10)) | ((time >= 24) & (time <= 30)), 3 * time, np.nan)
    np.testing.assert_equal(bag(read(path, channels="DEPTH").samples[0])[:, 3], expected)
    coarse = read(path, channels="depth", step=2).samples[0]
    np.testing.assert_allclose(bag(coarse)[:, 3], expected[1:33:2])


def test_a_pairs_channel_is_the_mean_of_its_members(write, read):
    text = table("sample,label,member,time,x,y,depth", lambda s, i: f"p,w,{s},{i},{i},{s},{10 * s + i}", 2)
    dataset = read(write("t.csv", text), channels="depth")
    assert measured(dataset)[-2:] == ["depth", "depth (column)"]
    assert bag(dataset.samples[0])[:, -1].tolist() == [5, 6, 7, 8, 9]


@pytest.mark.parametrize(("name", "message"), [("pulse", "no column 'pulse'"), ("site", "holds no numbers")])
def test_channels_that_cannot_be_measured(name, message, write, read):
    with pytest.raises(KlguiError, match=message):
        read(write("t.csv", TRACKS), channels=name)


PLAIN = table(
    'sample,label,day,plate_id,cell_id,dose,count,"mass, dry (g)",stain',
    lambda s, i: f"s{s},{'ab'[s % 2]},{s // 2 + 1},{s + 100},{i + 7},{s * 10},{i * s},{i}.5,red",
)


def test_numbers_stay_measured_unless_they_count_or_name_things(write, read):
    dataset = read(write("t.csv", PLAIN))
    assert measured(dataset) == ["dose", "count", "mass, dry (g)"]
    assert dataset.samples[3].fields == {"label": "b", "day": "2", "plate_id": "103", "stain": "red"}
    assert unused(dataset).text.endswith(": cell_id.")
    by_dose = read(write("t.csv", PLAIN), {"label": "dose", "group": "day"})
    assert (measured(by_dose), by_dose.classes) == (["count", "mass, dry (g)"], ["0", "10", "20", "30"])
    assert [(s.group, s.fields["label"]) for s in by_dose.samples] == list(zip("1122", "abab", strict=True))


@pytest.mark.parametrize("text", [join_names(["mass, dry (g)", "day", "cell_id"]), "Mass, dry, day,cell id"])
def test_a_named_column_is_always_measured(text, write, read):
    dataset = read(write("t.csv", PLAIN), channels=text)
    assert measured(dataset) == ["mass, dry (g)", "day", "cell_id"]
    assert bag(dataset.samples[3])[0].tolist() == [0.5, 2, 7]
    assert ("dose" in dataset.fields, "day" in dataset.fields) == (True, False)
    assert unused(dataset).text.endswith(": count.")


def test_measurements_under_such_headers_stay_measured(write, read):
    single = table("sample,label,activity,day,strain", lambda s, _: f"{s},a,{s}.5,{100 + s},{s % 2}.25", 9, 1)
    assert measured(read(write("t.csv", single))) == ["activity", "day", "strain"]
    counts = table("sample,label,activity,lipid", lambda s, i: f"{s},a,{i},{s}")
    assert measured(read(write("t.csv", counts))) == ["activity", "lipid"]


def test_an_age_is_not_the_class_unasked(write, read):
    assert not read(
        write("t.csv", table("id,t,x,y,age", lambda s, i: f"{s},{i},{i},0,{20 + s // 2}"))
    ).classes


def test_a_numbered_label_column_is_not_measured_beside_another_class(write, read):
    text = table("sample,class,site,v", lambda s, i: f"{s},{s % 2},{'xy'[s // 2]},{i}")
    dataset = read(write("t.csv", text), {"label": "site"})
    assert (measured(dataset), dataset.fields["class"]) == (["v"], ["0", "1"])


def test_a_column_gives_the_class_where_nothing_else_does(tmp_path, write, read):
    for number in range(4):
        write(f"d/cell_{number}.csv", table("area,Cell_Type", lambda _, i, n=number: f"{i},{n % 2}", 1))
    dataset = read(tmp_path / "d")
    assert (dataset.labelling.class_field, measured(dataset)) == ("Cell_Type", ["area"])
    two = table("id,cell_type,strain,v", lambda s, i: f"{s},{'ab'[s % 2]},{'xy'[s // 2]},{i}")
    with pytest.raises(KlguiError, match="--column label=cell_type or --column label=strain"):
        require_classes(read(write("t.csv", two)))


def test_a_specimen_column_is_proposed_as_the_group(write, read):
    text = table("track,label,animal,t,x,y", lambda s, i: f"{s},{'ab'[s % 2]},m{s // 2},{i},{i},0", 8)
    path = write("t.csv", text)
    assert [sample.group for sample in read(path).samples][1:4] == ["m0", "m1", "m1"]
    assert read(path, {"group": ""}).groups is None
    same_as_class = table(
        "track,label,animal,v", lambda s, i: f"{s},{'ab'[s % 2]},{('cat', 'dog')[s % 2]},{i}"
    )
    assert read(write("t.csv", same_as_class)).groups is None


@pytest.mark.parametrize("columns", [{}, {"group": "subject"}, {"sample": "subject", "group": "subject"}])
def test_one_column_is_the_recording_and_the_group(columns, write, read):
    text = table("subject,activity,time,v", lambda s, i: f"p{s},{'ab'[i // 3]},{i},{i}", 3, 6)
    dataset = read(write("t.csv", text), columns)
    assert [(s.name, s.group) for s in dataset.samples][2:4] == [("a/p2", "p2"), ("b/p0", "p0")]


def test_ids_stay_apart_by_subject_when_the_group_is_another_field(tmp_path, write, read):
    write("d/x/t.csv", table("subject,trial,label,v", lambda s, i: f"p{s // 2},{s % 2},a,{i}"))
    dataset = read(tmp_path / "d", {"group": "folder"})
    assert [(len(s.content.values), s.group) for s in dataset.samples] == [(5, "x")] * 4


def test_rows_of_a_plain_table_keep_their_times(write, read):
    dataset = read(write("t.csv", "sample,label,time (ms),v\na,w,1500,3\na,w,500,1\na,w,1000,2\n"))
    content = dataset.samples[0].content
    assert (content.time.tolist(), content.values[:, 0].tolist()) == ([0, 0.5, 1], [1, 2, 3])


def test_columns_with_one_name_and_two_remarks_keep_distinct_captions(write, read):
    rows = [
        ("id", "label", "Intensity (red)", "Intensity (green)", "Area (mm)"),
        ("a", "k", 1, 2, 3),
        ("a", "k", 2, 4, 7),
    ]
    captions = [dimension.caption for dimension in read(write("t.csv", rows)).measured]
    assert captions == ["Intensity (red)", "Intensity (green)", "Area"]
