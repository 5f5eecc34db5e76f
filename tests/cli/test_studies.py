"""Sheets, fields and groups, from the command line."""

import csv
import json
import shlex
import shutil

import msgspec
import numpy as np
import pytest
from PIL import Image

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.storage.command import command_line
from tests.release import FOLDER
from tests.storage.examples import finished, opened, write_tracks
from tests.storage.test_projects import saved

SHEET = ("--set", "label_table=sheet.csv")
SPECIES = (*SHEET, "--column", "label=species", "--column", "group=specimen")


@pytest.fixture
def photos(tmp_path):
    """Twelve specimens with four photos each, and one photo that the sheet lacks."""
    folder, random = tmp_path / "photos", np.random.default_rng(0)
    folder.mkdir()
    lines = ["filename,species,specimen,day,treatment"]
    for number in range(49):
        specimen = number // 4
        shade = np.random.default_rng(specimen).uniform(60, 200, 3)
        Image.fromarray(random.normal(shade, 20, (10, 10, 3)).clip(0, 255).astype(np.uint8)).save(
            folder / f"p{number}.png"
        )
        species, treatment = ["ash", "oak"][specimen % 2], ["dry", "wet"][specimen // 6 % 2]
        lines.append(f"p{number}.png,{species},s{specimen},{number % 2 + 1},{treatment}")
    (folder / "sheet.csv").write_text("\n".join(lines[:-1]))
    return folder


@pytest.fixture
def call(capsys):
    def call(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return call


def codes(record):
    return [found["code"] for found in record["diagnostics"]]


def test_describe_counts_fields_groups_and_unlabelled_samples(photos, call):
    found = call("describe", photos, *SPECIES)
    assert (found["samples"], found["unlabelled"], found["groups"]) == (48, 1, 12)
    assert found["fields"].items() >= {"species": 2, "specimen": 12, "day": 2, "treatment": 2}.items()
    assert [said["text"] for said in found["diagnostics"]] == found["notes"] and "unlabelled" in codes(found)
    narrowed = call("describe", photos, *SPECIES, "--where", "day=1", "--where", "treatment=wet")
    assert (narrowed["classes"], narrowed["groups"], narrowed["unlabelled"]) == ({"ash": 6, "oak": 6}, 6, 0)


def test_groups_stay_together_by_default_and_another_plan_says_that_they_do_not(photos, call):
    found = call("run", photos, *SPECIES, "--method", "emd-svm", "--method", "js")
    first, second = found["runs"]
    assert (first["split"], first["diagnostics"]) == ("grouped:5", [])
    (compared,) = found["comparisons"]
    assert (compared["a"], compared["b"]) == ("emd-svm", "js") and 0 < compared["p"] <= 1
    assert compared["difference"] == pytest.approx(first["balanced_accuracy"] - second["balanced_accuracy"])
    (leaking,) = call("run", photos, *SPECIES, "--method", "emd-svm", "--split", "kfold:4")["runs"]
    assert codes(leaking) == ["shared_groups"] and "--split grouped:5" in leaking["warnings"][0]
    assert leaking["balanced_accuracy"] > first["balanced_accuracy"] + 0.2
    (loose,) = call("run", photos, *SPECIES, "--column", "group=", "--method", "js")["runs"]
    assert codes(loose) == ["confounded"] and "--column group=specimen" in loose["warnings"][0]


def test_samples_lists_every_sample(photos, call, tmp_path):
    found = call("samples", photos, *SPECIES, "--output", tmp_path / "rows.csv")["samples"]
    assert (len(found), found[-1]["label"], found[-1]["group"]) == (49, None, None)
    assert (found[5]["label"], found[5]["group"], found[5]["fields"]["day"]) == ("oak", "s1", "2")
    red = np.asarray(Image.open(photos / "p5.png"))[..., 0].mean()
    assert found[5]["summary"]["mean_red"] == pytest.approx(red)
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["sample"], row["label"]) for row in rows] == [(s["sample"], s["label"] or "") for s in found]
    assert main(["samples", str(photos), *SPECIES, "--output", str(photos / "sheet.csv")]) == 2


def test_a_track_is_summed_up_even_without_labels(call, tmp_path):
    corners = [(0, 0), (3, 0), (3, 4)]
    rows = [f"a,{2 * step},{x},{y}" for step, (x, y) in enumerate(corners)]
    (tmp_path / "one.csv").write_text("\n".join(["id,time,x,y", *rows]))
    (found,) = call("samples", tmp_path / "one.csv")["samples"]
    wanted = {"duration": 4, "path_length": 7, "displacement": 5, "straightness": 5 / 7}
    assert {key: found["summary"][key] for key in wanted} == pytest.approx(wanted)


def test_near_copies_in_other_groups_are_kept_on_one_side(photos, call):
    lines = []
    for number in range(4):
        Image.open(photos / f"p{number}.png").save(photos / f"copy{number}.bmp")
        lines.append(f"\ncopy{number}.bmp,ash,t{number},1,dry")
    (photos / "sheet.csv").write_text((photos / "sheet.csv").read_text() + "".join(lines))
    (run,) = call("run", photos, *SPECIES, "--method", "js")["runs"]
    assert codes(run) == ["kept_together"]


@pytest.mark.parametrize(
    ("edit", "option"),
    [
        ({"class_field": "treatment"}, "label=treatment"),
        ({"where": {"day": ("1",)}}, "day=1"),
        ({"excluded": ("p1.png",), "corrections": {"p2.png": "oak"}}, "--labelling"),
    ],
)
def test_the_copied_command_repeats_a_labelling(edit, option, photos, call):
    dataset = opened(
        photos, settings={"label_table": "sheet.csv"}, columns={"label": "species", "group": "specimen"}
    )
    run = finished(
        dataset.with_labelling(msgspec.structs.replace(dataset.labelling, **edit)), split="grouped:3"
    )
    _, *words = shlex.split(command_line(run, Progress()))
    assert option in words and call(*words)["runs"][0]["confusion"] == run.result.confusion.counts.tolist()


def test_a_failed_method_or_report_costs_no_score(call, tmp_path, monkeypatch):
    walks = write_tracks(tmp_path / "walks.csv", each=3)
    found = call("run", walks, "--method", "linear-svm", "--method", "js", status=2)
    assert [(run["method"], run["split"]) for run in found["runs"]] == [("js", "kfold:3")]
    assert [(one["method"], one["code"]) for one in found["failed"]] == [("linear-svm", "unsuited_method")]

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    assert call("run", walks, "--method", "js", "--report", tmp_path / "r.html", status=2)["runs"]


def test_a_project_of_either_format_is_described(call, tmp_path):
    expected = json.loads((FOLDER / "expected.json").read_text())["projects"]["window.klgui"]
    old = call("describe", FOLDER / "window.klgui")
    assert list(old["classes"]) == expected["classes"]
    assert [run["confusion"] for run in old["runs"]] == [run["confusion"] for run in expected["runs"]]
    walks = opened(write_tracks(tmp_path / "data" / "walks.csv"))
    path = saved(tmp_path / "a.klgui", walks, [finished(walks)])
    new = call("describe", path)
    assert (new["samples"], len(new["dimensions"]), new["runs"][0]["outdated"]) == (18, 3, None)
    shutil.rmtree(tmp_path / "data")
    gone = call("describe", path)
    assert (gone["classes"], gone["runs"], codes(gone)[0]) == (new["classes"], new["runs"], "missing_data")
    assert main(["describe", str(path)]) == 0


def test_new_data_without_the_time_column_says_that_its_order_is_the_files(call, tmp_path):
    rows = [(f"s{n}", "ab"[n % 2], t, np.sin(t / (1 + n % 2) + n)) for n in range(8) for t in range(24)]
    timed, untimed, model = (tmp_path / name for name in ("timed.csv", "untimed.csv", "a.klmodel"))
    timed.write_text("sample,label,time,v\n" + "".join(f"{s},{c},{t},{v}\n" for s, c, t, v in rows))
    untimed.write_text("sample,label,v\n" + "".join(f"{s},{c},{v}\n" for s, c, _, v in rows))
    call("train", timed, "--output", model)
    assert ["lost_order" in codes(call("predict", model, new)) for new in (timed, untimed)] == [False, True]
    assert "lost_order" in codes(call("run", timed, "--method", "auto", "--test", untimed)["runs"][0])
