"""Which rows make a sample, and where its label comes from."""

import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.data.reading import scan

HEADER = [["sample", "label", "time", "x", "y"]]


def walk(name, label, speed=1, start=0):
    return [[name, label, start + i, i * speed, 0] for i in range(5)]


def bare(speed=1):
    return [row[2:] for row in HEADER + walk("", "", speed)]


def labels(dataset):
    return {sample.name: sample.label for sample in dataset.samples}


def test_ids_are_text(write, read, speeds):
    assert speeds(read(write("t.csv", HEADER + walk("007", "w") + walk("7", "w", 2)))) == {"007": 1, "7": 2}


def test_swapped_id_and_label_stay_apart(write, read):
    assert labels(read(write("t.csv", HEADER + walk(1, 2) + walk(2, 1)))) == {"1": "2", "2": "1"}


def test_labels_merge_by_case_and_spaces(write, read):
    dataset = read(write("t.csv", HEADER + walk("a", "walk") + walk("b", " Walk ") + walk("c", "walk")))
    assert dataset.counts() == {"walk": 3}
    assert any("only in case" in note for note in dataset.notes)


def test_sample_with_two_labels_is_reported(write, read):
    dataset = read(write("t.csv", HEADER + walk("a", "w") + walk("a", "r", start=5) + walk("b", "w")))
    assert labels(dataset) == {"b": "w"}
    assert [(s.source, s.reason) for s in dataset.skipped] == [("a", "it has more than one label: r, w")]


@pytest.mark.parametrize("start", [0, 100])
def test_ids_that_restart_in_each_class(start, write, read, speeds):
    rows = walk(1, "w") + walk(2, "w", 2) + walk(1, "r", 3, start) + walk(2, "r", 4, start)
    assert speeds(read(write("t.csv", HEADER + rows))) == {"w/1": 1, "w/2": 2, "r/1": 3, "r/2": 4}


def test_ids_that_restart_in_each_file(tmp_path, write, read, speeds):
    for number in (1, 2):
        write(f"d/day{number}.csv", HEADER + walk(1, "w", number) + walk(2, "r", 5))
    expected = {"day1.csv/1": 1, "day1.csv/2": 5, "day2.csv/1": 2, "day2.csv/2": 5}
    assert speeds(read(tmp_path / "d")) == expected


def test_ids_that_restart_for_each_subject(write, read):
    rows = [[subject, *row] for subject in ("ann", "bo") for row in walk(1, "w")]
    dataset = read(write("t.csv", [["Subject", *HEADER[0]], *rows]))
    assert [(s.name, s.group) for s in dataset.samples] == [("ann/1", "ann"), ("bo/1", "bo")]


def test_label_on_the_first_row_only(write, read):
    rows = walk("a", "")
    rows[0][1] = "w"
    dataset = read(write("t.csv", HEADER + rows + walk("b", "NA")))
    assert (labels(dataset), len(dataset.samples[0].content.time)) == ({"a": "w", "b": ""}, 5)
    assert (dataset.unlabelled, dataset.skipped) == (1, ())


def test_tracks_without_a_label_do_not_set_the_step(write, read):
    slow = [["b", "", 2 * i, i, 0] for i in range(5)]
    assert read(write("t.csv", HEADER + walk("a", "w") + slow)).resolved_settings["step"] == 1


def test_unlabelled_data(write, read):
    assert labels(read(write("t.csv", bare()), labelled=False)) == {"t.csv": ""}


def test_folder_with_strays_and_mixed_forms(tmp_path, write, read, speeds):
    write("d/foot/walk/10.csv", bare(2))
    write("d/foot/walk/2.tsv", "Y\tX\tT\tType\n0\t0\t0\tgps\n0\t1,5\t1\tgps\n")
    write("d/bike/1.csv", [["id", *row] if not n else [n, *row] for n, row in enumerate(bare(5))])
    write("d/bike/broken.csv", "")
    write("d/README.txt", "Recorded in 2020")
    write("d/summary.csv", "mean,sd\n1,2\n")
    dataset = read(tmp_path / "d")
    assert list(speeds(dataset).items()) == [
        ("bike/1.csv", 5),
        ("foot/walk/2.tsv", 1.5),
        ("foot/walk/10.csv", 2),
    ]
    assert dataset.counts() == {"bike": 1, "foot/walk": 2}
    assert {skipped.source for skipped in dataset.skipped} == {"bike/broken.csv", "README.txt", "summary.csv"}


def test_train_and_test_folders(tmp_path, write, read):
    for part in ("train", "test"):
        write(f"d/{part}/walk/1.csv", bare())
    assert [(s.label, s.part) for s in read(tmp_path / "d").samples] == [("walk", "test"), ("walk", "train")]


def test_labels_from_file_names(tmp_path, write, read):
    for name in ("ann_walk_01", "bo_run_02"):
        write(f"d/{name}.csv", bare())
    assert read(tmp_path / "d").classes == ["ann_walk", "bo_run"]
    assert read(tmp_path / "d", label_pattern="*_{label}_*").classes == ["run", "walk"]
    with pytest.raises(KlguiError, match="No file name fits"):
        read(tmp_path / "d", label_pattern="x{label}")


def test_labels_from_a_second_table(tmp_path, write, read):
    rows = [[row[0], *row[2:]] for row in HEADER + walk("007", "") + walk("7", "") + walk("8", "")]
    write("key.csv", "Class;ID\nslow;007\nfast;7\n")
    dataset = read(write("t.csv", rows), label_table="key.csv")
    assert labels(dataset) == {"007": "slow", "7": "fast", "8": ""}
    assert "key.csv has no row for 1 sample: 8." in dataset.notes


def test_labels_file_in_a_folder(tmp_path, write, read):
    write("d/1.csv", bare())
    write("d/2.csv", bare())
    write("d/labels.csv", "file,label\n1.csv,walk\n2,run\n")
    dataset = read(tmp_path / "d")
    assert (labels(dataset), dataset.skipped) == ({"1.csv": "walk", "2.csv": "run"}, ())


def test_plain_table(write, read):
    text = ",sample,label,Mass (g),height,remark\n0,a,w,1.5,NA,ok\n1,a,w,2,4,ok\n2,b,r,,5,\n3,b,r,x,6,ok\n"
    dataset = read(write("t.csv", text))
    assert dataset.kind == "table"
    assert [(d.name, d.unit) for d in dataset.measured] == [("Mass (g)", "g"), ("height", "")]
    np.testing.assert_equal(
        [s.content.values for s in dataset.samples], [[[1.5, np.nan], [2, 4]], [[np.nan, 5], [np.nan, 6]]]
    )
    assert [(s.source, s.reason) for s in dataset.skipped] == [
        ("t.csv, row 5", "'x' in the column 'Mass (g)' is not a number")
    ]
    assert any("remark" in note for note in dataset.notes)


def test_plain_files_are_matched_by_header(tmp_path, write, read):
    write("d/p/1.csv", "a,b\n1,2\n")
    write("d/q/1.csv", "B,A\n2,1\n")
    assert [s.content.values.tolist() for s in read(tmp_path / "d").samples] == [[[1, 2]], [[1, 2]]]


def test_odd_text_stays_text(write, read):
    names = ["<b>x</b>", "=1+1", 'a"; --']
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    dataset = read(
        write("t.csv", [["sample", "label", *quoted], *([n, q, 1, 2, 3] for n, q in enumerate(quoted))])
    )
    assert [sample.label for sample in dataset.samples] == names == [d.name for d in dataset.measured]


@pytest.mark.parametrize("limit", ["MAX_TABLE_ROWS", "MAX_TABLE_SAMPLES"])
def test_limits(limit, write, read, monkeypatch):
    monkeypatch.setattr(scan, limit, 1)
    with pytest.raises(KlguiError, match="limit of 1 "):
        read(write("t.csv", HEADER + walk("a", "w") + walk("b", "w")))
