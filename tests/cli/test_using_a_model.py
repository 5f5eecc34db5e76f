import json

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from klgui.__main__ import main
from tests.data.pieces.recordings import people


@pytest.fixture
def klgui(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def klgui(line, status=0):
        ended, said = main(line.split()), capsys.readouterr()
        assert ended == status, said.err
        return said.err if status else json.loads(said.out) if "--json" in line else said.out

    return klgui


def write_table(path, seed, labels, header="label"):
    random, lines = np.random.default_rng(seed), [f"sample,{header},u"]
    for number, label in enumerate(labels):
        lines += (
            f"s{number},{label},{u:.3f}" for u in random.normal({"b": 0.4, "c": 9}.get(label, 0), 1, 20)
        )
    path.write_text("\n".join(lines))


def write_cells(folder, seed, masked):
    """Small and large cells. The first `masked` have a mask of two parts, and a sheet has the classes."""
    random, distance = np.random.default_rng(seed), np.hypot(*np.mgrid[-16:16, -16:16])
    folder.mkdir()
    for number in range(12):
        mask = (distance < 7 + 6 * (number % 2)) * 128 + (distance < 4) * 127
        photo = 220 - mask / 2 + random.normal(0, 8, mask.shape)
        Image.fromarray(photo.clip(0, 255).astype(np.uint8)).save(folder / f"c{number}.bmp")
        if number < masked:
            Image.fromarray(mask.astype(np.uint8)).save(folder / f"c{number}.png")
    rows = (f"c{number}.bmp,{('small', 'large')[number % 2]}" for number in range(12))
    (folder / "labels.csv").write_text("\n".join(["file,class", *rows]))


def test_new_data_with_labels_is_counted_and_scored(klgui, tmp_path):
    truth = ["a"] * 20 + ["b"] * 8
    write_table(tmp_path / "old.csv", 0, "ab" * 20)
    write_table(tmp_path / "new.csv", 1, [*truth, "c", "c", ""], "class")
    klgui("train old.csv --method js --output m")
    found = klgui("predict m new.csv --json")
    said, score = [one["label"] for one in found["predictions"]][:28], found["score"]
    assert score["accuracy"] == accuracy_score(truth, said) < 1
    assert score["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(truth, said))
    assert (score["samples"], score["untaught"], score["untaught_noticed"]) == (28, 2, 2)
    assert sum(found["counts"].values()) == 31 and found["counts"]["none of these"] >= 2
    assert "of 28 (balanced accuracy" in klgui("predict m new.csv")
    assert klgui("predict m old.csv --json")["score"] is None
    write_table(tmp_path / "days.csv", 2, ["monday", "tuesday"])
    assert klgui("predict m days.csv --json")["score"] is None


def test_windows_are_scored_where_they_have_one_label(klgui, tmp_path):
    people(tmp_path / "old"), people(tmp_path / "new", 1, 7)
    klgui("train old --set window=2 --method gauss-svm --output m")
    score = klgui("predict m new --json")["score"]
    assert (score["samples"], score["accuracy"]) == (16, 1)


def test_a_model_of_masks_needs_masks_and_is_scored_by_a_sheet(klgui, tmp_path):
    for seed, (name, masked) in enumerate((("old", 12), ("most", 11), ("bare", 0))):
        write_cells(tmp_path / name, seed, masked)
    klgui("train old --method js --set features=measurements --output m")
    assert "trained on images with masks" in klgui("predict m bare", 2)
    assert "trained on images with masks" in klgui("predict m most/c0.bmp", 2)
    found = klgui("predict m most --json")
    assert {"source": "c11.bmp", "reason": "it has no mask, and the model was trained with masks"} in found[
        "skipped"
    ]
    assert (found["score"]["samples"], found["score"]["accuracy"]) == (11, 1)
