import numpy as np
import pytest
from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.bouts import suggested_window
from klgui.data.field_choice import require_classes
from klgui.evaluation.cautions import shared_groups
from klgui.evaluation.splits import Split, default_plan
from tests.data.pieces.recordings import codes, people, read, rows, windows, write

HEADER = "time,activity,sway,bounce"


@pytest.mark.parametrize(("window", "hop"), [(2, 2), (2.5, 0.7), (0.35, 1.9), (4, 0.1)])
def test_windows_hold_their_rows_and_only_a_label_that_all_have(tmp_path, window, hop):
    body = rows()
    shuffled = [body[place] for place in np.random.default_rng(0).permutation(len(body))]
    dataset = read(write(tmp_path / "one.csv", HEADER, shuffled), window=window, hop=hop)
    assert len(dataset.samples) == int((40 - window) / hop + 1e-9) + 1
    for number, sample in enumerate(dataset.samples):
        own = [row for row in body if -1e-9 <= row[0] - number * hop < window - 1e-9]
        labels = {row[1] for row in own}
        assert (sample.piece.start, sample.piece.end) == pytest.approx((number * hop, number * hop + window))
        assert sample.content.values.tolist() == [row[2:] for row in own]
        assert sample.label == (labels.pop() if len(labels) == 1 else "")


def test_pieces_inherit_fields_and_stay_with_their_subject_or_recording(tmp_path):
    body = [[f"r{n}", f"s{n // 2}", f"site{n % 2}", *row] for n in range(6) for row in rows(n)]
    file = write(tmp_path / "all.csv", f"recording,subject,site,{HEADER}", body)
    dataset = read(file, window=2, hop=1)
    sample = next(s for s in dataset.samples if s.piece.source == "r3" and s.piece.start == 14)
    assert (sample.label, sample.group, sample.fields["site"]) == ("walk", "s1", "site1")
    for labelled in (dataset, dataset.with_labelling(dataset.labelling.with_group(""))):
        for split in default_plan(labelled).split(labelled, 0):
            train, test = (
                {labelled.samples[i].piece.source for i in part} for part in (split.train, split.test)
            )
            assert test and train.isdisjoint(test)
    without = dataset.with_labelling(replace(dataset.labelling, excluded=("r3",)))
    assert {s.piece.source for s in without.samples if s.excluded} == {"r3"}


def test_with_one_subject_each_recording_still_stays_whole(tmp_path):
    body = [[f"r{n}", "ann", *row] for n in range(3) for row in rows(n)]
    dataset = read(write(tmp_path / "all.csv", f"recording,subject,{HEADER}", body), window=2)
    plan = default_plan(dataset)
    assert (dataset.samples[0].group, str(plan)) == ("ann", "sources:3")
    for split in plan.split(dataset, 0):
        train, test = ({dataset.samples[i].piece.source for i in part} for part in (split.train, split.test))
        assert (len(train), len(test)) == (2, 1) and train.isdisjoint(test)


def test_recordings_of_one_name_in_two_data_sets_are_not_one_group(tmp_path):
    a, b, again = (read(write(tmp_path / f"{n}/r.csv", HEADER, rows(n % 2)), window=2) for n in range(3))
    split = [Split(np.arange(3), np.arange(3))]
    assert (shared_groups(a, b, split), shared_groups(a, again, split)) == ([], ["r.csv"])


@pytest.mark.parametrize("header", [HEADER, "time,activity,x,y"])
def test_no_window_spans_a_gap(tmp_path, header):
    body = [[1000 + t, label, t, a] for t, label, a, _ in rows() if not 3 <= t < 5.5]
    found = windows(read(write(tmp_path / "one.csv", header, body), window=2))
    assert found[:4] == [(0, 2, "rest"), (5.5, 7.5, "rest"), (7.5, 9.5, "rest"), (9.5, 11.5, "")]


def test_a_pair_is_cut_on_its_shared_time_counted_from_the_first_row(tmp_path):
    body = [["p", "a", t, label, t, 0] for t, label, *_ in rows()]
    body += [["p", "b", t, "", t, 1] for t, *_ in rows() if t >= 5]
    dataset = read(write(tmp_path / "pair.csv", "pair,member,time,label,x,y", body), window=4)
    assert dataset.kind == "pairs"
    assert windows(dataset)[:3] == [(5, 9, "rest"), (9, 13, ""), (13, 17, "walk")]
    assert dataset.samples[2].content.position[0].tolist() == [[13, 0], [13, 1]]


def test_a_label_on_the_first_row_stands_for_all_but_one_on_some_rows_does_not(tmp_path):
    write(tmp_path / "d/first.csv", HEADER, [[t, "" if t else "run", a, b] for t, _, a, b in rows()])
    write(tmp_path / "d/some.csv", HEADER, [[t, "walk" if t < 10 else "", a, b] for t, _, a, b in rows()])
    assert read(tmp_path / "d", window=5).counts() == {"run": 8, "walk": 2}
    assert "some.csv" in codes(read(tmp_path / "d"))["partly_labelled"].text


def test_an_id_that_is_labelled_in_one_group_alone_lends_no_label(tmp_path):
    body = [
        [name, label if subject == "A" else "", subject, t, a, b]
        for name, label in (("p", "run"), ("q", "walk"))
        for subject in "AB"
        for t, _, a, b in rows()
    ]
    dataset = read(write(tmp_path / "d.csv", "sample,label,group,time,sway,tilt", body))
    labels = {sample.name: sample.label for sample in dataset.samples}
    assert labels == {"run/A/p": "run", "walk/A/q": "walk", "B/p": "", "B/q": ""}


def test_folders_give_the_class_unless_the_column_changes(tmp_path):
    for name in ("ann", "bo"):
        write(tmp_path / f"changing/{name}/1.csv", HEADER, rows())
        write(tmp_path / f"steady/{name}/1.csv", HEADER, rows(0, [("walk", 0, 9)]))
    assert read(tmp_path / "changing", window=2).classes == ["rest", "run", "walk"]
    assert read(tmp_path / "steady", window=2).classes == read(tmp_path / "steady").classes == ["ann", "bo"]
    assert codes(read(tmp_path / "changing"))["unused_labels"].severity == "warning"


@pytest.mark.parametrize("single", [False, True])
def test_uncut_recordings_get_no_label_and_an_offer_to_cut(tmp_path, single):
    dataset = read(write(tmp_path / "one.csv", HEADER, rows()) if single else people(tmp_path / "d"))
    assert not dataset.classes
    assert [(b.label, b.start, b.end) for b in dataset.samples[0].bouts][1] == ("walk", 13, 25)
    with pytest.raises(KlguiError, match=r"changes along the rows.*--set window=1\.5\."):
        require_classes(dataset)


def test_ids_parted_by_label_are_offered_a_cut_and_then_stay_whole(tmp_path):
    file = write(tmp_path / "all.csv", f"subject,{HEADER}", [[n, *row] for n in range(3) for row in rows(n)])
    assert codes(read(file))["changing_labels"].fix.choices == ("1.5",)
    assert list(read(file, window=2).sources) == ["0", "1", "2"]


def test_ids_that_restart_in_each_class_are_not_one_recording(tmp_path):
    body = [
        [n, t + shift, label, a, b]
        for n in (1, 2)
        for label, shift in (("rest", 0), ("run", 0.05))
        for t, _, a, b in rows()
    ]
    dataset = read(write(tmp_path / "all.csv", f"id,{HEADER}", body), window=10)
    assert dataset.counts() == {"rest": 8, "run": 8}


def test_the_suggested_window_fits_five_times_into_the_shortest_class(tmp_path):
    bouts = read(people(tmp_path, 1)).samples[0].bouts
    assert (suggested_window(bouts, 0.1), suggested_window(bouts, 1.0)) == (1.5, 5)


def test_a_class_shorter_than_the_window_and_a_short_recording_are_reported(tmp_path):
    write(people(tmp_path, 2) / "brief.csv", f"subject,{HEADER}", [["q", *row] for row in rows()[:20]])
    dataset = read(tmp_path, window=9, hop=1)
    assert "run" in codes(dataset)["empty_classes"].text
    assert [(one.source, one.reason) for one in dataset.skipped] == [
        ("brief.csv", "it lasts 2 time units, less than a window of 9 time units")
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"window": 41}, "longer than every recording.*lasts 40 time units"),
        ({"window": 20}, "No window of 20 time units has one label.*12 time units"),
        ({"window": 2, "hop": 1e-6}, "38,0[0-9,]+ pieces, and the limit is 200,000"),
        ({"window": 0.1}, "does not hold two rows"),
        ({"window": 2, "hop": 0.01}, "would repeat windows"),
        ({"hop": 1}, "needs a window"),
        ({"tile": 8}, "holds no images"),
        ({"tile": 8, "window": 1}, "only one of them"),
        ({"window": 0}, "must be a number"),
    ],
)
def test_refusals_name_the_cause(tmp_path, settings, cause):
    with pytest.raises(KlguiError, match=cause):
        read(people(tmp_path, 1), **settings)


def test_a_table_without_times_is_refused(tmp_path):
    file = write(tmp_path / "t.csv", "sample,label,a", [[n // 5, n // 10, n * 0.3] for n in range(20)])
    with pytest.raises(KlguiError, match="no time column"):
        read(file, window=2)
