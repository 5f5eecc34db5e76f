"""Which classes are grades, and their scores."""

import csv
import json
import shlex

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, mean_absolute_error

from klgui.__main__ import main
from klgui.core.palette import class_colour
from klgui.core.progress import Progress
from klgui.data.grades import grades_among
from klgui.data.plan import DataSource
from klgui.data.tree import ClassTree
from klgui.features.loading import open_data
from klgui.storage.command import command_line
from tests.storage.examples import finished
from tests.synthetic import graded_table

THIRDS = ["0.0", "0.3333333333333333", "0.6666666666666666", "1.0"]


@pytest.mark.parametrize(
    ("field", "order"),
    [
        ("label", "0|1/3|2/3|1"),
        ("label", "|".join(THIRDS)),
        ("label", "0|0.25|0.5|1"),
        ("label", "Low|medium|HIGH|very_high"),
        ("label", "low|normal|high"),
        ("label", "No|Mild|Moderate|Severe"),
        ("folder", "grade 1|grade_2|Grade10"),
        ("folder", "stage I|stage IV|stage V|stage IX"),
        ("KL_grade", "0|1|2|3|4"),
        ("damage level", "-1|2|10"),
        ("Quality", "A|B|C"),
    ],
)
def test_plain_grades_are_ordered(field, order):
    labels = order.split("|")
    assert list(grades_among(sorted(labels, reverse=True), field)) == labels


@pytest.mark.parametrize(
    ("field", "labels"),
    [
        ("class", "1|2|3|4|5"),
        ("digit", "0|1|2"),
        ("folder level 1", "1|2|3"),
        ("label", "obj1|obj2|obj100"),
        ("label", "1.1|1.2|2.1"),
        ("label", "1/1|1/2|2/1"),
        ("label", "a|b|c"),
        ("label", "low|high"),
        ("label", "low|medium|high|blue"),
        ("label", "0|0.5|1/2"),
        ("grade", "beef|pork|lamb"),
        ("label", "stagecoach|stagehand|stages"),
    ],
)
def test_other_classes_are_not(field, labels):
    assert grades_among(labels.split("|"), field) == ()


def opened(path):
    return open_data(DataSource(str(path)), Progress())


@pytest.mark.parametrize(
    ("labels", "names"), [(THIRDS, ["0.0", "0.33", "0.67", "1.0"]), (["0", "1/3", "2/3", "1"],) * 2]
)
def test_grades_get_short_names_and_a_ramp(labels, names, tmp_path):
    tree = opened(graded_table(tmp_path, labels)).tree
    assert (tree.classes(), tree.depth(), tree.find(labels[1]).name) == (names, 1, names[1])
    light = [
        np.dot(list(bytes.fromhex(class_colour(one.colour)[1:])), (0.3, 0.6, 0.1)) for one in tree.leaves()
    ]
    assert (np.diff(light) < -20).all()


def test_the_scale_outlasts_edits():
    labels = ["none", "mild", "moderate", "severe"]
    tree = ClassTree().fitted_to(labels).renamed("none", "fine")
    assert tree.switched("mild", False).steps() == [0, 2, 3]
    assert tree.merged(["mild", "moderate"], "some").steps() == [0, 1, 2]
    assert tree.grouped("ends", ["severe", "fine"]).steps() == [1, 2, 3, 0]
    filtered = tree.fitted_to(["none", "moderate", "severe"], labels)
    assert filtered.steps() == [0, 2, 3] and filtered.fitted_to(labels) == tree
    grown = tree.fitted_to([*labels, "blurred"])
    assert (grown.steps(), grown.find("blurred").colour) == ([], 0)
    assert grown.switched("blurred", False).steps() == [0, 1, 2, 3]


@pytest.fixture
def run(capsys):
    def run(path, *options):
        assert main(["run", str(path), "--method", "js", "--json", *map(str, options)]) == 0
        return json.loads(capsys.readouterr().out)["runs"][0]

    return run


def test_scores_agree_with_scikit_learn(run, tmp_path, capsys):
    order = ["none", "mild", "moderate", "severe"]
    path, report = graded_table(tmp_path, order), tmp_path / "report.html"
    found = run(path, "--predictions", tmp_path / "answers.csv", "--report", report)["ordered"]
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    truth, answers = (np.array([order.index(row[key]) for row in rows]) for key in ("truth", "predicted"))
    kappa = cohen_kappa_score(truth, answers, weights="quadratic")
    assert found == {
        "grades": order,
        "mean_error": pytest.approx(mean_absolute_error(truth, answers)),
        "within_one": pytest.approx(np.mean(abs(truth - answers) <= 1)),
        "weighted_kappa": pytest.approx(kappa),
    }
    assert 0.5 < found["within_one"] < 1 and f"kappa is {kappa:.2f}" in report.read_text("utf-8")
    main(["run", str(path), "--method", "js"])
    assert f"kappa is {kappa:.2f}" in capsys.readouterr().out
    plain = run(path, "--set", "ordered=no")
    assert "ordered" not in plain and plain["accuracy"] == np.mean(truth == answers)


def test_the_setting_orders_any_classes(run, tmp_path, capsys):
    path = graded_table(tmp_path, ["2", "10", "1"])
    assert "ordered" not in run(path)
    assert run(path, "--set", "ordered=yes")["ordered"]["grades"] == ["1", "2", "10"]
    own = run(path, "--set", "ordered=2,10,1")
    assert own["classes"] == own["ordered"]["grades"] == ["2", "10", "1"]
    for wrong in ("2,10", "2,10,1,1", "maybe"):
        assert main(["run", str(path), "--method", "js", "--set", f"ordered={wrong}"]) == 2
    assert "must name each class once" in capsys.readouterr().err
    dataset = opened(path)
    words = shlex.split(command_line(finished(dataset.with_tree(dataset.tree.ordered()), "js"), Progress()))
    assert run(path, *words[-2:])["ordered"]["grades"] == ["1", "2", "10"]
