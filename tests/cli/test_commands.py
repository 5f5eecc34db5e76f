import json
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from klgui.__main__ import main
from tests.synthetic import stripes


@pytest.fixture
def tracks(tmp_path):
    random = np.random.default_rng(0)
    lines = ["Track ID,Class,t (s),x (m),y (m)"]
    for label, speed in (("slow", 1), ("mid", 2), ("fast", 3)):
        for track in range(6):
            pace = speed + random.normal(0, 0.05)
            lines += [f"{label}{track},{label},{t / 10},{pace * t / 10},0" for t in range(30)]
    (tmp_path / "tracks.csv").write_text("\n".join(lines))
    return tmp_path / "tracks.csv"


@pytest.fixture
def as_json(capsys):
    def call(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return call


def test_describe(as_json, tracks):
    found = as_json("describe", tracks)
    assert (found["kind"], found["samples"], found["skipped"]) == ("tracks", 18, [])
    assert list(found["classes"].items()) == [("fast", 6), ("mid", 6), ("slow", 6)]
    speed = found["dimensions"][0]
    assert (speed["name"], speed["unit"]) == ("speed", "m/s")
    assert (speed["mean"], speed["std"]) == pytest.approx((2, np.sqrt(2 / 3)), abs=0.05)


def test_compare(as_json, tracks):
    found = as_json("compare", tracks, "slow", "fast", "--set", "bins=12")
    speed = found["dimensions"][0]
    assert len(speed["edges"]) == 13
    assert speed["kl"] == pytest.approx(entropy(speed["p"], speed["q"]))
    assert speed["js"] == pytest.approx(jensenshannon(speed["p_raw"], speed["q_raw"], base=2) ** 2)
    assert found["total"]["emd"] == pytest.approx(sum(d["emd"] for d in found["dimensions"]))


def test_compare_with_different_bins(as_json, tracks):
    speed = as_json("compare", tracks, "slow", "fast", "--set", "bins=4", "--set", "bins_b=6")["dimensions"][
        0
    ]
    assert len(speed["edges"]) == 9
    density = np.array(speed["p"]) / np.diff(speed["edges"])
    assert density[0] == pytest.approx(density[1])
    assert speed["kl"] == pytest.approx(entropy(speed["p"], speed["q"]))


def test_hierarchical_run_in_the_users_order(as_json, tracks):
    options = ["--tree", "calm=slow,mid", "--tree", "rushed=fast", "--hierarchical", "--split", "kfold:3"]
    found = as_json(
        "run", tracks, "--method", "emd", "--method", "js-svm", "--set", "dimensions=speed", *options
    )
    first = found["runs"][0]
    assert [run["method"] for run in found["runs"]] == ["emd", "js-svm"]
    assert first["classes"] == list(found["dataset"]["classes"]) == ["slow", "mid", "fast"]
    assert first["confusion"] == (6 * np.eye(3)).tolist()
    assert [(s["node"], s["classes"]) for s in first["stages"]] == [
        ("", ["calm", "rushed"]),
        ("calm", ["slow", "mid"]),
    ]
    assert first["stages"][0]["detail"]["confusion"] == [[6, 0], [6, 0], [0, 6]]


def test_level_makes_groups_for_a_grouped_split(as_json, tmp_path):
    stripes(tmp_path / "one", 2)
    stripes(tmp_path / "two", 2, seed=1)
    found = as_json("run", tmp_path, "--level", "1", "--split", "grouped:2", "--method", "js")
    assert found["runs"][0]["classes"] == ["one", "two"]
    assert np.sum(found["runs"][0]["confusion"]) == 12


def test_readable_tables(capsys, tracks, as_json):
    for arguments, expected in (
        (["describe", tracks], "turning_rate"),
        (["compare", tracks, "slow", "mid"], "JS (bits)"),
        (["run", tracks, "--method", "auto", "--split", "views:3"], "Guessing would give 33.3%"),
        (["methods"], "approximation"),
    ):
        assert main(list(map(str, arguments))) == 0
        assert expected in capsys.readouterr().out
    assert {"auto", "kl-svm"} < {method["name"] for method in as_json("methods")["methods"]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("describe {}.missing", "no file or folder"),
        ("describe {} --set binz=3", "Did you mean bins"),
        ("describe {} --set bins=2000000000", "from 2 to 1024"),
        ("describe {} --column x=east", "east"),
        ("describe {} --tree p=nobody", "no class called 'nobody'"),
        ("describe {} --classes [", "class tree cannot be read"),
        ("compare {} slow nobody", "no class called 'nobody'"),
        ("run {} --method magic", "no method called 'magic'"),
        ("run {} --method rbf-svm", "is for images"),
        ("run {} --method js --split kfold:9", "'fast' has 6"),
        ("descibe {}", "No such command"),
    ],
)
def test_bad_input_exits_2_with_the_cause(capsys, tracks, arguments, cause):
    assert main([word.format(tracks) for word in arguments.split()]) == 2
    captured = capsys.readouterr()
    assert cause in captured.err and captured.out == ""


def python(code, **environment):
    clean = {
        k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    return subprocess.run(
        [sys.executable, "-c", code], env=clean | environment, capture_output=True, text=True, timeout=120
    )


def test_commands_do_not_import_qt():
    code = "import sys; from klgui.__main__ import main; main(['describe', 'demo:digits'])"
    assert python(code + "; sys.exit('PySide6' in sys.modules)").returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
@pytest.mark.parametrize("environment", [{}, {"QT_QPA_PLATFORM": "no-such-platform"}])
def test_without_a_display_it_points_to_the_command_line(environment):
    done = python("import sys; from klgui.__main__ import main; sys.exit(main([]))", **environment)
    assert done.returncode == 2 and "klgui --help" in done.stderr


def test_a_code_page_that_lacks_a_character_stops_nothing(tracks):
    command = [sys.executable, "-m", "klgui", "describe", str(tracks)]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp932"})
    assert done.returncode == 0 and b"m/s?" in done.stdout
