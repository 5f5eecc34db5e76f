"""Excluding, trimming and limiting samples: from the command line, and in what is saved."""

import json
import shlex

import numpy as np
import pytest
from msgspec.structs import replace

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.data.cleaning import Cleaning
from klgui.features.cleaning import cleaned, with_edits
from klgui.storage.command import command_line
from klgui.storage.project.file import read_project
from klgui.storage.project.restoring import restore
from klgui.storage.project.saving import save_project
from klgui.storage.report.prose import methods_paragraph
from tests.storage.examples import finished, opened

EDITS = Cleaning((0.2, 0.0), 2.0, {"speed": (0.0, 2.4)}, {"t1": (1.0, 0.5)}, {"t2": ((1.5, 0),)})


def rows(members=("",), scale=1.0):
    """Twelve walks at 10 Hz. t0 is short, and t11 is far quicker than the others."""
    random = np.random.default_rng(0)
    for number in range(12):
        for member in members:
            pace = 0.9 if number == 11 else 0.1 + 0.02 * (number % 2)
            path = np.cumsum(random.normal((pace, 0), 0.08, (15 if number == 0 else 50, 2)), axis=0) * scale
            yield from ((f"t{number}", "ab"[number % 2], member, t, x, y) for t, (x, y) in enumerate(path))


def written(path, rows, axes="x (m),y (m)"):
    lines = [f"{name},{label},{who},{100 + t / 10:.1f},{x:.9f},{y:.9f}" for name, label, who, t, x, y in rows]
    path.write_text("\n".join([f"sample,label,member,time (s),{axes}", *lines]))
    return path


@pytest.fixture
def walks(tmp_path):
    return written(tmp_path / "walks.csv", rows())


@pytest.fixture
def call(capsys):
    def call(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status
        said = capsys.readouterr()
        return said.err if status else json.loads(said.out)

    return call


def summaries(found):
    return {entry["sample"]: entry["summary"] for entry in found["samples"]}


@pytest.mark.parametrize(
    ("members", "axes", "settings"),
    [(("",), "x,y", ()), (("",), "lon,lat", ("--set", "step=0.25")), ("pq", "x,y", ("--set", "smooth=0.4"))],
)
def test_edits_give_what_the_file_gives_without_those_rows(tmp_path, call, members, axes, settings):
    def gone(name, label, member, t, x, y):
        dropped = member == members[-1] and (name, t) in {("t2", 15), *(("t3", n) for n in range(20, 40))}
        return t < 2 or (name == "t1" and not 10 <= t <= 44) or dropped

    whole = written(tmp_path / "whole.csv", rows(members), axes)
    before = whole.read_bytes()
    by_hand = written(tmp_path / "by hand.csv", (row for row in rows(members) if not gone(*row)), axes)
    fixes = [
        f"--drop-fix=t2=1.5:{len(members)}",
        *(f"--drop-fix=t3={n / 10}:{len(members)}" for n in range(20, 40)),
    ]
    found = summaries(call("samples", whole, "--trim", "0.2:0", "--trim", "t1=1:0.5", *fixes, *settings))
    wanted = summaries(call("samples", by_hand, *settings))
    assert found.keys() == wanted.keys() and whole.read_bytes() == before
    for name in wanted:
        numbers = (np.array(list(summary[name].values()), float) for summary in (found, wanted))
        np.testing.assert_allclose(*numbers, rtol=1e-6)


def test_rules_leave_samples_out_and_say_why(walks, call):
    found = call("describe", walks, "--least-duration", 2, "--range", "Speed:0:2.4", "--exclude", "t5")
    assert (found["samples"], found["excluded"]) == (9, 3)
    assert "the least duration: t0; none of its rows lies within the ranges: t11" in " ".join(found["notes"])
    assert call("describe", walks, "--least-duration", 4.9)["samples"] == 11  # just long enough
    dragged, typed = (
        call("describe", walks, *how) for how in (("--range", "speed:0:1"), ("--set", "ranges=speed:0:1"))
    )
    assert dragged["dimensions"] == typed["dimensions"] and dragged["dimensions"][0]["mean"] < 1


def test_a_table_with_times_is_trimmed_too(tmp_path, call):
    lines = [f"r{n},{'ab'[n % 2]},{t / 2},{t}" for n in range(4) for t in range(10)]
    (tmp_path / "levels.csv").write_text("\n".join(["sample,label,time,level", *lines]))
    found = summaries(call("samples", tmp_path / "levels.csv", "--trim", "r0=1:2"))
    assert (found["r0"], found["r1"]) == ({"rows": 4, "mean_level": 3.5}, {"rows": 10, "mean_level": 4.5})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--exclude", "t99"), "nothing called 't99'"),
        (("--trim", "t99=1:1"), "nothing called 't99'"),
        (("--trim", "1"), "START:END"),
        (("--trim", "-1:0"), "0 or more"),
        (("--trim", "3:3"), "leave no sample"),
        (("--least-duration", "nan"), "takes SECONDS"),
        (("--drop-fix", "t1=0.14"), "nearest is at 0.1 s"),
        (("--drop-fix", "t1=0.1:2"), "no member 2"),
        (("--range", "speed:2:1"), "low to high"),
        (("--range", "pace:0:1"), "names 'pace'"),
        (("--labelling", '{"cleaning": {"least_duration": -1}}'), "0 or more"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(walks, call, options, words):
    assert words in call("describe", walks, *options, status=2)


def test_images_have_nothing_to_trim(call):
    assert "no times" in call("describe", "demo:digits", "--least-duration", 1, status=2)


@pytest.mark.parametrize("corrections", [{}, {"t4": "b"}])
def test_the_copied_command_gives_the_same_numbers(walks, call, corrections):
    plain = opened(walks)
    dataset = with_edits(plain, EDITS, ["t5"], Progress())
    run = finished(dataset.with_labelling(replace(dataset.labelling, corrections=corrections)), "js-svm")
    words = shlex.split(command_line(run, Progress()))[1:]
    assert ("--labelling" in words) == bool(corrections) != ("t1=1:0.5" in words)
    again = call(*words)
    assert again["runs"][0]["confusion"] == run.result.confusion.counts.tolist()
    assert again["dataset"]["samples"] == 9
    flags = [
        "--trim=0.2:0",
        "--trim=t1=1:0.5",
        "--drop-fix=t2=1.5",
        "--least-duration=2",
        "--range=speed:0:2.4",
    ]
    assert again["dataset"]["dimensions"] == call("describe", walks, *flags, "--exclude=t5")["dimensions"]
    text = methods_paragraph(run)
    for said in (
        "(t5)",
        "the first 0.2 s.",
        "t1: the first 1 s and the last 0.5 s",
        "t2 at 1.5 s",
        "at least 2 s",
        "0 to 2.4 m/s",
    ):
        assert said in text


def test_a_project_keeps_the_edits_and_knows_the_runs_from_before(walks, tmp_path):
    plain = opened(walks)
    dataset, path = cleaned(plain, EDITS, Progress()), tmp_path / "walks.klgui"
    save_project(path, dataset, [finished(plain, "js"), finished(dataset, "js")], {}, False, Progress())

    def reopened():
        return restore(read_project(path), path, Progress())

    now = reopened()
    assert not now.changes and now.dataset.digest == dataset.digest != plain.digest
    for own, wanted in ((now.dataset, dataset), (now.runs[0].dataset, plain), (now.runs[1].dataset, dataset)):
        assert [s.content.digest for s in own.samples] == [s.content.digest for s in wanted.samples]
    old, new = (run.outdated(now.dataset.labelling, {}) for run in now.runs)
    assert (old.code, new) == ("other_cleaning", None)
    written(walks, [*rows(), *(("brief", *row[1:]) for row in rows() if row[0] == "t0")])
    assert reopened().dataset.labelling.cleaning.left_out.keys() == {"t0", "t11", "brief"}
    walks.unlink()
    assert reopened().dataset.counts() == dataset.counts()


def test_windows_come_from_the_cleaned_recording_and_keep_their_places(tmp_path, walks, call):
    cut = ("--set", "window=1")
    plain = summaries(call("samples", walks, *cut))
    gap = [f"--drop-fix=t3={n / 10}" for n in range(12, 19)]
    found = summaries(
        call("samples", walks, *cut, "--trim=t1=1:0.5", "--drop-fix=t2=1.5", *gap, "--least-duration=2")
    )
    assert plain.keys() - found.keys() == {"t0 @ 0-1 s", "t1 @ 0-1 s", "t1 @ 4-5 s", "t3 @ 1-2 s"}
    by_hand = written(tmp_path / "by hand.csv", (row for row in rows() if (row[0], row[3]) != ("t2", 15)))
    wanted = summaries(call("samples", by_hand, *cut))
    assert wanted["t2 @ 1-2 s"]["path_length"] < plain["t2 @ 1-2 s"]["path_length"]
    for name, summary in found.items():
        assert summary["path_length"] == pytest.approx(wanted[name]["path_length"])


def test_new_data_and_test_data_get_the_rules_but_not_the_edits_of_single_samples(tmp_path, walks, call):
    rules = ["--trim=0.2:0", "--least-duration=2", "--range=speed:0:2.4", "--method=js"]
    model, own = tmp_path / "walks.klmodel", ["--exclude=t5", "--trim=t1=4:0"]
    call("train", walks, *rules, *own, "--output", model)
    found = call("predict", model, walks)
    assert [entry["source"] for entry in found["skipped"]] == ["t0", "t11"]
    # Only a sample that is cleaned as it was in training has the content that the model saw.
    assert [entry["sample"] for entry in found["predictions"] if not entry["in_training"]] == ["t1", "t5"]
    assert len(call("predict", model, walks, *own)["predictions"]) == 8
    assert "has fixed" in call("predict", model, walks, "--least-duration=1", status=2)
    other = written(tmp_path / "other.csv", rows(scale=1.01))
    assert np.sum(call("run", walks, *rules, *own, "--test", other)["runs"][0]["confusion"]) == 10


def test_the_number_of_members_is_a_field(tmp_path, call):
    groups = written(tmp_path / "groups.csv", (row for row in rows("pqr") if row[2] != "r" or row[0] < "t3"))
    assert call("describe", groups, "--column", "label=members")["classes"] == {"2": 7, "3": 5}
    assert call("describe", groups, "--where", "members=2")["samples"] == 7
