import csv
import json
import os
import subprocess
import sys

import pytest

from klgui.__main__ import main
from tests.storage.examples import write_tracks


@pytest.fixture
def klgui(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds walks.csv, new.csv and a model m."""
    monkeypatch.chdir(tmp_path)
    write_tracks(tmp_path / "walks.csv")
    write_tracks(tmp_path / "new.csv", 1, 2, "id,t,x,y")

    def klgui(line, status=0):
        ended, said = main(line.split()), capsys.readouterr()
        assert ended == status, said.err
        return said.err if status else said.out

    klgui("train walks.csv --method emd-svm --hierarchical --set bins=9 --output m")
    return klgui


def test_predict_gives_the_contracts_json_and_the_same_csv(klgui, tmp_path):
    found = json.loads(klgui("predict m new.csv --json --not-sure 0.8 --output labels.csv"))
    records = found["predictions"]
    assert found["skipped"] == [] and [record["sample"] for record in records] == [f"t{n}" for n in range(6)]
    assert records[0]["label"] == records[3]["label"] == "slow"
    for record in records:
        assert list(record["scores"]) == ["quick/jog", "quick/sprint", "slow"]
        assert sum(record["scores"].values()) == pytest.approx(1)
        assert record["confidence"] == record["scores"][record["label"]]
        assert record["not_sure"] == (record["confidence"] < 0.8)
    assert {record["not_sure"] for record in records} == {False, True}
    rows = csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    assert [(row["label"], float(row["confidence"])) for row in rows] == [
        (record["label"], record["confidence"]) for record in records
    ]
    assert klgui("predict m new.csv --not-sure 1").count("not sure") == 6


def test_the_same_seed_trains_the_same_file(klgui, tmp_path):
    said = klgui("train walks.csv --method emd-svm --hierarchical --set bins=9 --output n --jobs 1 --json")
    assert json.loads(said)["classes"] == {"quick/jog": 6, "quick/sprint": 6, "slow": 6}
    assert (tmp_path / "n").read_bytes() == (tmp_path / "m").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train walks.csv --method js --output walks.csv", "is an input"),
        ("train walks.csv --method js --output no/m", "there is no folder no"),
        ("train new.csv --method js --output n", "label"),
        ("predict absent new.csv", "The model absent cannot be opened"),
        ("predict new.csv m", "is not a klgui model"),
        ("predict m new.csv --set bins=5", "The model has fixed bins"),
        ("predict m new.csv --not-sure 80", "from 0 to 1"),
        ("describe m", "is a model, not data"),
        ("run walks.csv --method js --report r.pdf", "writes HTML"),
    ],
)
def test_mistakes_get_a_message(klgui, line, message):
    assert message in klgui(line, 2)


def test_a_report_needs_no_display_and_no_qt(tmp_path):
    script = "import sys; from klgui.__main__ import main; sys.exit(main() or 'PySide6' in sys.modules)"
    words = [
        "run",
        write_tracks(tmp_path / "walks.csv"),
        "--method",
        "js",
        "--json",
        "--report",
        tmp_path / "r",
    ]
    bare = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "QT_QPA_PLATFORM")}
    ended = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, env=bare, check=True)
    score = json.loads(ended.stdout)["runs"][0]["balanced_accuracy"]
    assert f"<b>{score:.1%}</b>" in (tmp_path / "r").read_text("utf-8")
