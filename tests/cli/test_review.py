import csv
import json
import shlex

import numpy as np
import pytest
from PIL import Image

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.relabelling import relabelled, sheet_rows
from klgui.evaluation.finished import FinishedRun
from klgui.features.loading import open_data
from klgui.storage import command
from klgui.storage.spreadsheet import write_csv
from tests.synthetic import evaluated


@pytest.fixture
def klgui(capsys, tmp_path, monkeypatch):
    """Beside t.csv: 60 samples of the classes -1 and up. s0 is wrong, and every third has no label."""
    monkeypatch.chdir(tmp_path)
    random, lines = np.random.default_rng(0), ["sample,label,u,v"]
    for number in range(60):
        label = "" if number % 3 == 2 else "up" if number % 2 or not number else "-1"
        lines += (
            f"s{number},{label},{u:.3f},{v:.3f}" for u, v in random.normal(2 * (number % 2), 1, (20, 2))
        )
    (tmp_path / "t.csv").write_text("\n".join(lines))

    def klgui(line, status=0):
        ended, said = main(shlex.split(line)), capsys.readouterr()
        assert ended == status, said.err
        return said.err if status else json.loads(said.out) if "--json" in line else said.out

    return klgui


def codes(record):
    return {one["code"] for one in record["diagnostics"]}


def test_review_gives_the_contracts_json(klgui):
    found = klgui("review t.csv --json")
    assert [(s["sample"], s["label"], s["suggested"]) for s in found["suspects"]] == [("s0", "up", "-1")]
    guesses = {s["sample"]: s["label"] for s in found["suggestions"]}
    assert guesses == {f"s{n}": "up" if n % 2 else "-1" for n in range(2, 60, 3)}
    assert "1 label looks wrong" in klgui("review t.csv")
    assert "needs --output" in klgui("review t.csv --accept 0.9", 2)
    assert "is an input" in klgui("review t.csv --output t.csv", 2)


def test_accepted_guesses_are_never_test_truth_after_reading_back(klgui):
    klgui("review t.csv --accept 0.5 --output sheet.csv")
    rows = klgui("samples t.csv --set label_table=sheet.csv --json")["samples"]
    made = sum(row["label_origin"] == "model" for row in rows)
    assert made > 15 and {row["label"] for row in rows} - {None} == {"-1", "up"}
    klgui("samples t.csv --set label_table=sheet.csv --output again.csv")
    for sheet in ("sheet.csv", "again.csv"):
        found = klgui(f"run t.csv --set label_table={sheet} --method js --json --report r.html")
        assert np.sum(found["runs"][0]["confusion"]) == 40 and found["dataset"]["samples"] == 40 + made
        assert "model_labels_left_out" in codes(found["runs"][0]) and "model_labels" in codes(
            found["dataset"]
        )
    assert f"{made} labels were made by a model" in open("r.html", encoding="utf-8").read()  # noqa: SIM115, PTH123


def test_a_models_csv_is_marked_too(klgui, tmp_path):
    klgui("train t.csv --method js --output m")
    found = klgui("predict m t.csv --json --output p.csv")
    assert "training_samples" in codes(found) and sum(p["in_training"] for p in found["predictions"]) == 40
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text("utf-8-sig").splitlines()))
    assert [row["unknown"] == "yes" for row in rows] == [p["unknown"] for p in found["predictions"]]
    assert "a model made do not count" in klgui("run t.csv --set label_table=p.csv --method js", 2)


def test_the_users_edits_come_back_from_the_sheet_and_from_the_command(klgui, tmp_path, monkeypatch):
    data = open_data(DataSource("t.csv"), Progress())
    data = data.with_labelling(relabelled(data, {0: "-1", 1: "", 2: "-1", 3: "UP"}))
    data = data.with_labelling(relabelled(data, {5: "up"}, by_model=True))
    assert data.origins[:6].tolist() == ["user", "", "user", "file", "file", "model"]
    write_csv("sheet.csv", sheet_rows(data))
    back = open_data(DataSource("t.csv", settings={"label_table": "sheet.csv"}), Progress())
    assert [s.label for s in back.samples] == [s.label for s in data.samples]
    assert back.origins.tolist() == data.origins.tolist()

    result = evaluated(data, "js", "kfold:3")
    monkeypatch.setattr(command, "_LONGEST_ARGUMENT", 10)
    monkeypatch.setattr(command, "user_data_path", lambda *_: tmp_path)
    words = command.arguments(FinishedRun(result, data), Progress())
    (run,) = klgui(shlex.join([*words, "--json"]))["runs"]
    assert words[-1].endswith(".json") and run["confusion"] == result.confusion.counts.tolist()
    assert {"chosen_labels", "model_labels_left_out"} <= codes(run)


def test_a_cameras_folder_opens_without_labels(klgui, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(6):
        pixels = np.random.default_rng(number).integers(40, 90, (8, 8), np.uint8) + 120 * (number % 2)
        Image.fromarray(pixels).save(tmp_path / "photos" / f"{'IMG_' if number else 'DSC'}{number:04}.png")
    found = klgui("review photos --json")
    assert [(s["label"], s["confidence"]) for s in found["suggestions"]] == [(None, None)] * 6
    (tmp_path / "some.csv").write_text("file,label\nIMG_0001.png,bright\nIMG_0002.png,dark\nIMG_0003.png,\n")
    found = klgui("review photos --set label_table=some.csv --json")
    assert {s["sample"][-5]: s["label"] for s in found["suggestions"]} == {
        "0": "dark", "3": "bright", "4": "dark", "5": "bright"
    }  # fmt: skip


def test_labels_of_windows_come_back_from_every_export(klgui, tmp_path):
    random, lines = np.random.default_rng(0), ["sample,time,label,u"]
    for name in "pqr":
        for row in range(200):
            label = "" if row >= 160 else ("rest", "run")[row // 40 % 2]
            lines.append(f"{name},{row / 10},{label},{random.normal(3 * (row // 40 % 2)):.3f}")
    (tmp_path / "r.csv").write_text("\n".join(lines))
    data = "r.csv --set window=1"
    found = klgui(f"review {data} --accept 0.5 --output sheet.csv --json")
    assert [s["label"] for s in found["suggestions"]] == ["rest"] * 12 and not found["suspects"]
    rows = klgui(f"samples {data} --set label_table=sheet.csv --json")["samples"]
    origins = [row["label_origin"] for row in rows]
    assert origins.count("file") == 48 and origins.count("model") > 8 and rows[-1]["group"] == "r"
    assert "windows or tiles" in klgui("samples r.csv --set label_table=sheet.csv", 2)
    klgui(f"train {data} --method js --output m")
    klgui("predict m r.csv --output p.csv --bouts b.csv")
    for sheet in ("p.csv", "b.csv"):
        rows = klgui(f"samples {data} --set label_table={sheet} --json")["samples"]
        assert {row["label_origin"] for row in rows} == {"model"}
