import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from klgui.__main__ import main
from tests.storage.examples import write_images, write_tracks


@pytest.fixture
def tracks(tmp_path):
    return str(write_tracks(tmp_path / "walks.csv", header="sample,label,time (s),x (m),y (m)"))


def test_compare_draws_every_dimension_and_keeps_its_json_clean(tracks, tmp_path, capsys):
    file = tmp_path / "a.SVG"
    assert main(["compare", tracks, "slow", "quick", "--figure", str(file), "--width", "254", "--json"]) == 0
    dimensions, root = json.loads(capsys.readouterr().out)["dimensions"], ElementTree.parse(file).getroot()
    written = " ".join(root.itertext())
    assert root.get("width") == "720pt" and "quick (n = 12 tracks)" in written and "Speed (m/s)" in written
    assert all(f"JS\xa0{one['js']:.3f}" in written for one in dimensions)


def test_run_draws_the_best_runs_matrix(tracks, tmp_path, capsys):
    file = tmp_path / "a.svg"
    assert main(["run", tracks, "--method", "kl", "--method", "emd", "--figure", str(file), "--json"]) == 0
    scores = [run["balanced_accuracy"] for run in json.loads(capsys.readouterr().out)["runs"]]
    assert scores[0] != scores[1]
    assert f"{max(scores):.1%}" in " ".join(ElementTree.parse(file).getroot().itertext())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--figure", "a.jpg"], ".pdf, .svg or .png"),
        (["--figure", "nowhere/a.pdf"], "no folder"),
        (["--figure", "a.pdf", "--width", "0"], "from 30 to 1000 mm"),
        (["--width", "85"], "needs --figure"),
        (["--figure", "photos/dark/a.png"], "among the images"),
    ],
)
def test_a_figure_that_cannot_be_written_is_refused_first(options, said, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_images(tmp_path / "photos").parent)
    assert main(["run", "photos", "--method", "js", *options]) == 2
    printed = capsys.readouterr()
    assert said in printed.err and not printed.out and not list(tmp_path.rglob("a.*"))


def test_matplotlib_is_loaded_only_to_draw_and_never_brings_qt(tracks, tmp_path):
    script = """
import sys
from klgui.__main__ import main
compare = ["compare", sys.argv[1], "slow", "quick"]
assert main(compare) == main(["run", sys.argv[1], "--method", "js"]) == 0 and "matplotlib" not in sys.modules
assert main([*compare, "--figure", sys.argv[2]]) == 0 and "PySide6" not in sys.modules
"""
    subprocess.run(
        [sys.executable, "-c", script, tracks, tmp_path / "a.pdf"], check=True, capture_output=True
    )
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("classes", [[], ["slow", "quick"]])
def test_compare_refuses_a_width_without_a_figure(classes, tracks, capsys):
    assert main(["compare", tracks, *classes, "--width", "80"]) == 2
    printed = capsys.readouterr()
    assert "needs --figure" in printed.err and not printed.out
