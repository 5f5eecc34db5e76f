import csv
import json
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageColor

from klgui.__main__ import main
from klgui.core.palette import NO_CLASS, class_colour
from klgui.models.bouts import smoothed
from klgui.models.class_map import OPACITY
from tests.data.pieces.recordings import people, rows, write
from tests.storage.examples import write_images


@pytest.fixture
def klgui(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds the recordings of four people."""
    monkeypatch.chdir(tmp_path)
    people(tmp_path / "people")

    def klgui(line, status=0):
        ended, said = main([*line.split(), "--json"]), capsys.readouterr()
        assert ended == status, said.err
        return said.err if status else json.loads(said.out)

    return klgui


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_people_stay_together_unless_the_plan_parts_them(klgui):
    line = "run people --set window=2 --set hop=1 --method js"
    found = klgui(line)
    assert (found["dataset"]["groups"], found["runs"][0]["diagnostics"]) == (4, [])
    for more in ("", "--column group="):
        (said, *_) = klgui(f"{line} --split kfold:2 {more}")["runs"][0]["diagnostics"]
        assert said["code"] == "shared_groups" and said["fix"][0].startswith("--split grouped")
    assert "--set window=1.5" in klgui("run people --method js", 2)


def test_a_model_remembers_its_window_and_gives_bouts(klgui, tmp_path):
    klgui("train people --set window=2 --method gauss-svm --output m")
    bouts = (("walk", 0, 12), ("rest", 12, 30), ("run", 30, 41))
    write(tmp_path / "new.csv", "time,sway,bounce", [[t + 700, a, b] for t, _, a, b in rows(8, bouts)])
    found = klgui("predict m new.csv --output w.csv --bouts b.csv --times t.csv")
    places = [(one["source"], one["start"], one["end"]) for one in found["predictions"]]
    assert places == [("new.csv", start, start + 2) for start in range(0, 40, 2)]
    expected = [("walk", 0, 12), ("rest", 12, 30), ("run", 30, 40)]
    assert [(b["label"], b["start"], b["end"]) for b in found["bouts"]] == expected
    assert [
        (b["label"], float(b["start (time unit)"]), float(b["end (time unit)"]))
        for b in table(tmp_path / "b.csv")
    ] == expected
    assert {t["label"]: float(t["share"]) for t in table(tmp_path / "t.csv")} == {
        "rest": 0.45,
        "run": 0.25,
        "walk": 0.3,
    }
    assert [table(tmp_path / "w.csv")[7][key] for key in ("start (time unit)", "smoothed")] == [
        "14.0",
        "rest",
    ]

    dense = klgui("predict m new.csv --set hop=0.5")["bouts"]
    assert [b["label"] for b in dense] == ["walk", "rest", "run"]
    assert [b["end"] for b in dense[:-1]] == [b["start"] for b in dense[1:]] == pytest.approx([12, 30], abs=1)
    assert "trained with window=2" in klgui("predict m new.csv --set window=3", 2)
    assert "--map needs tiles" in klgui("predict m new.csv --map m.png", 2)
    write(tmp_path / "slow.csv", "time,sway,bounce", [[t, a, b] for t, _, a, b in rows(9)[::2]])
    assert "resampled" in [said["code"] for said in klgui("predict m slow.csv")["diagnostics"]]


def test_a_short_bout_that_is_very_far_is_none_of_these(klgui, tmp_path):
    klgui("train people --set window=2 --method gauss-svm --output m")
    body = [[t, a + 50 * (14 <= t < 20), b] for t, _, a, b in rows(8, [("walk", 0, 40)])]
    write(tmp_path / "new.csv", "time,sway,bounce", body)
    assert [(b["start"], b["end"]) for b in klgui("predict m new.csv")["bouts"] if b["unknown"]] == [(14, 20)]


def test_images_take_a_formula_over_their_measurements(klgui, tmp_path):
    write_images(tmp_path / "photos")
    given = "photos --derive twice=2*brightness"
    assert "features=measurements" in klgui(f"samples {given}", 2)
    given += " --set features=measurements"
    summary = klgui(f"samples {given}")["samples"][0]["summary"]
    assert summary["mean_twice"] == pytest.approx(2 * summary["mean_brightness"])
    klgui(f"train {given} --set dimensions=twice --method emd --output m")
    assert klgui("predict m photos")["predictions"]


def test_a_model_of_good_ones_is_scored_on_classes_that_it_never_saw(klgui, tmp_path):
    header = "time,label,sway,bounce"
    write(tmp_path / "good.csv", header, rows(7, [("rest", 0, 80)]))
    write(tmp_path / "new.csv", header, rows(8, [("rest", 0, 20), ("run", 20, 30)]))
    given = "good.csv --set window=2 --method one-class"
    klgui(f"train {given} --output m")
    assert klgui("predict m new.csv")["score"]["confusion"][1] == [0, 5]
    (run,) = klgui(f"run {given} --test new.csv")["runs"]
    assert run["confusion"][1] == [0, 5]
    assert "chosen_labels" not in [said["code"] for said in run["diagnostics"]]


def test_unlabelled_data_taken_as_all_good_has_no_chosen_labels(klgui, tmp_path):
    body = [[t, a, b] for t, _, a, b in rows(7, [("rest", 0, 80)])]
    write(tmp_path / "bare.csv", "time,sway,bounce", body)
    (run,) = klgui("run bare.csv --set window=2 --method one-class")["runs"]
    assert run["classes"] == ["good", "not good"]
    assert "chosen_labels" not in [said["code"] for said in run["diagnostics"]]


def test_no_bout_spans_a_gap_and_alpha_0_keeps_each_windows_label(klgui, tmp_path):
    klgui("train people --set window=2 --method js --output m")
    body = [[t, a, b] for t, _, a, b in rows(9, [("run", 0, 10), ("run", 20, 30), ("", 30, 60)])]
    write(tmp_path / "new.csv", "time,sway,bounce", body)
    found = klgui("predict m new.csv --set alpha=0")
    assert {10, 30} <= {b["end"] for b in found["bouts"]} and 20 in {b["start"] for b in found["bouts"]}
    assert not any(b["start"] < 20 and b["end"] > 10 for b in found["bouts"])
    for one in found["predictions"]:
        assert one["smoothed"] == one["label"]


def test_an_activity_never_taught_is_no_bout_of_a_taught_one(klgui, tmp_path):
    klgui("train people --set window=2 --where activity=rest,run --method gauss-svm --output m")
    body = rows(9, (("rest", 0, 20), ("walk", 20, 40), ("run", 40, 61)))
    write(tmp_path / "new.csv", "time,sway,bounce", [[t, a, b] for t, _, a, b in body])
    found = klgui("predict m new.csv --bouts b.csv --times t.csv")
    assert {one["label"] for one in found["predictions"]} == {"rest", "run"}
    expected = [("rest", 20, False), ("none of these", 40, True), ("run", 60, False)]
    assert [(b["label"], b["end"], b["unknown"]) for b in found["bouts"]] == expected
    assert [b["label"] for b in table(tmp_path / "b.csv")] == ["rest", "none of these", "run"]
    times = {t["label"]: float(t["time (time unit)"]) for t in table(tmp_path / "t.csv")}
    assert times == {"rest": 20, "run": 20, "none of these": 20}


def test_smoothing_sums_over_every_sequence_of_classes():
    likelihood, alpha = np.random.default_rng(0).dirichlet(np.ones(3), 6), 0.7
    follows = np.array([False, True, True, True, False, True])
    stay, expected = alpha * np.eye(3) + (1 - alpha) / 3, np.zeros((6, 3))
    for path in product(range(3), repeat=6):
        moves = [stay[path[t - 1], path[t]] for t in np.flatnonzero(follows)]
        expected[range(6), path] += likelihood[range(6), path].prod() * np.prod(moves)
    found = np.exp(smoothed(np.log(likelihood), follows, alpha))
    assert found / found.sum(1, keepdims=True) == pytest.approx(expected / expected.sum(1, keepdims=True))


def test_a_model_of_tiles_paints_a_new_image(klgui, tmp_path):
    random = np.random.default_rng(0)
    for (label, level), number in product((("dark", 40), ("light", 180)), range(2)):
        (tmp_path / "tiles" / label).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(level, level + 40, (64, 64), np.uint8)
        Image.fromarray(pixels).save(tmp_path / "tiles" / label / f"{number}.png")
    klgui("train tiles --set tile=32 --method js --output m")
    light = random.random((3, 12)) < 0.5
    pixels = (
        np.where(light, 180, 40).repeat(32, 0).repeat(32, 1) + random.integers(0, 40, (96, 384))
    ).astype(np.uint8)
    Image.fromarray(pixels).save(tmp_path / "new.png")
    tiles = klgui("predict m new.png --map map.png --output t.csv")["predictions"]
    assert [tile["label"] == "light" for tile in tiles] == light.ravel().tolist()
    assert (tiles[13]["source"], tiles[13]["box"]) == ("new.png", [32, 32, 64, 64])
    assert table(tmp_path / "t.csv")[13]["bottom (px)"] == "64"
    tints = np.array([ImageColor.getrgb(class_colour(place)) for place in (0, 1)])[light.astype(int)]
    tints[np.reshape([t["far"] or t["unknown"] for t in tiles], light.shape)] = ImageColor.getrgb(
        class_colour(NO_CLASS)
    )
    expected = (1 - OPACITY) * pixels[::32, ::32, None] + OPACITY * tints
    assert np.asarray(Image.open(tmp_path / "map.png"))[:96:32, ::32] == pytest.approx(expected, abs=0.51)
    assert "needs a folder" in klgui("predict m tiles --map map.png", 2)
    assert "is an input" in klgui("predict m new.png --map new.png", 2)
