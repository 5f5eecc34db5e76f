import csv
import json
import shlex
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.record import run_record
from klgui.exploration.explanations.matrices import END_TO_END, Matrix
from klgui.storage import result_tables
from klgui.storage.command import command_line, for_windows
from klgui.storage.project.manifest import DatasetManifest
from klgui.storage.report.page import report_html
from klgui.storage.spreadsheet import write_csv
from tests.storage.examples import finished, opened, write_images, write_tracks

MARKUP = '=<script>alert("a&b")</script> {{ 7*7 }}'

EDITS = {
    "none": (lambda tree: tree, None),
    "grouped": (lambda tree: tree.with_parents([("easy going", ["slow", "quick/jog"])]), "--tree"),
    "comma": (lambda tree: tree.with_parents([("a=b,c", ["slow", "quick/jog"])]), "--classes"),
    "renamed": (lambda tree: tree.renamed("slow", 'it\'s "slow" $HOME'), "--classes"),
    "merged": (lambda tree: tree.merged(["slow", "quick/jog"], "both"), "--classes"),
    "switched off": (lambda tree: tree.switched("quick/jog", False), "--classes"),
    "ungrouped": (lambda tree: tree.ungrouped("quick"), "--classes"),
}


@pytest.fixture
def walks(tmp_path):
    path = write_tracks(tmp_path / "my walks.csv", header="who,label,time (s),x (m),y (m)")
    return opened(path, columns={"sample": "who"}, settings={"smooth": 2.5})


def assert_repeats(run, capsys):
    program, *words = shlex.split(command_line(run, Progress()))
    assert program == "klgui" and main([*words, "--json"]) == 0
    (again,) = json.loads(capsys.readouterr().out)["runs"]
    first = json.loads(json.dumps(run_record(run)).replace("NaN", "null"))
    assert again | {"seconds": 0} == first | {"seconds": 0}
    return words


@pytest.mark.parametrize("name", EDITS)
def test_the_command_repeats_a_run_with_its_class_tree(name, walks, capsys):
    edit, option = EDITS[name]
    dataset = walks.with_tree(edit(walks.tree))
    settings = {"bins": 7, "gamma": 1 / 3}
    run = finished(dataset, "emd-svm", settings, hierarchical=True, split="holdout:0.5x3", seed=5)
    assert {"--tree", "--classes"} & set(assert_repeats(run, capsys)) == {option} - {None}


def test_the_command_repeats_a_demo_a_level_and_a_test_set(tmp_path, capsys):
    demo = opened("demo:objects", settings={"size": 8, "colour": "grey"})
    assert "--classes" not in assert_repeats(finished(demo, hierarchical=True), capsys)
    photos = opened(write_images(tmp_path / "a"), level=1, settings={"colour": "grey"})
    assert_repeats(finished(photos, test=DataSource(str(write_images(tmp_path / "b", 1)))), capsys)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_stands_alone_and_keeps_text_as_text(walks):
    dataset = walks.with_tree(walks.tree.renamed("slow", MARKUP))
    runs = [finished(dataset, "js", hierarchical=True, seed=77), finished(dataset, "kl-svm", seed=77)]
    assert "Moreno" in report_html(runs, Progress(), chosen=runs[1])
    page = Page(report_html(runs, Progress(), chosen=runs[0]))
    assert "Moreno" not in page.text
    assert not {"script", "link", "img"} & set(page.tags) and not {"src", "href"} & page.attributes
    assert page.tags.count("svg") == 2 and "Speed (m/s)" in page.text
    scores = [f"{run.result.balanced_accuracy:.1%}" for run in runs]
    wanted = [MARKUP, *scores, "Stage 2", "seed was 77", np.__version__, "PLOS ONE"]
    assert [text for text in wanted if text not in page.text] == []


def test_the_report_copes_with_many_classes_and_with_no_data(tmp_path):
    rows = [f"s{n},c{n % 30}<i>,{n % 30 + n / 70}" for n in range(120)]
    (tmp_path / "many.csv").write_text("\n".join(["sample,label,size <u>", *rows]))
    run = finished(opened(tmp_path / "many.csv"), "emd")
    page = Page(report_html([run], Progress()))
    assert page.text.count("c29<i> (n = 4)") == 2 and not {"i", "u"} & set(page.tags)
    assert page.tags.count("svg") == 3
    gone = FinishedRun(run.result, DatasetManifest.of(run.dataset).dataset(None))
    assert "its distributions are not shown" in report_html([gone], Progress())


def read_back(rows, tmp_path):
    write_csv(tmp_path / "out.csv", rows)
    return list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))


def test_predictions_add_up_to_the_matrix_and_names_stay_text(walks, tmp_path):
    run = finished(walks.with_tree(walks.tree.renamed("slow", MARKUP)))
    header, *matrix = read_back(result_tables.confusion_rows(run.result.confusion), tmp_path)
    _, *predictions = read_back(result_tables.prediction_rows(run), tmp_path)
    assert header[1:] == [row[0] for row in matrix] == ["quick/jog", "quick/sprint", "'" + MARKUP]
    for truth, *counts in matrix:
        found = [sum(row[2:4] == [truth, name] for row in predictions) for name in header[1:]]
        assert list(map(int, counts)) == found and sum(found) == 6


def test_latex_escapes_what_it_would_obey(walks):
    result = finished(walks.with_tree(walks.tree.renamed("slow", r"[5%] \input{x} & a_b"))).result
    table = result_tables.confusion_latex(Matrix.of(result, END_TO_END))
    assert table.count(r"{[}5\%{]} \textbackslash{}input\{x\} \& a\_b") == 2
    assert (
        "“Nearest class, JS” on my walks.csv, tested by stratified 2{-}fold" in table
        and table.count(r"\textbf") == 3
    )


def test_divergences_between_samples_are_those_of_the_runs_measure(tmp_path):
    photos = opened(write_images(tmp_path / "photos"))
    header, *rows = read_back(
        result_tables.divergence_rows(finished(photos, "rbf-svm"), Progress()), tmp_path
    )
    pixels = [sample.content.pixels(None, True).ravel() / 255 for sample in photos.samples]
    assert header[1:] == [row[0] for row in rows] == [sample.name for sample in photos.samples]
    found = np.array([row[1:] for row in rows], float)
    np.testing.assert_allclose(found, cdist(pixels, pixels, "sqeuclidean"), atol=1e-3)


def test_fused_divergences_put_a_sample_nearer_to_its_own_class(walks, tmp_path):
    _, *rows = read_back(result_tables.divergence_rows(finished(walks, "auto"), Progress()), tmp_path)
    found = np.array([row[1:] for row in rows], float)
    same = walks.targets[:, None] == walks.targets
    assert np.allclose(found, found.T) and not found.diagonal().any()
    assert found[same & (found > 0)].mean() < found[~same].mean()


def test_a_command_for_windows_keeps_special_characters_as_text():
    plain = ["klgui", "run", r"C:\data", "--set", "a=b,c", "R&D^1", "a & b"]
    assert for_windows(plain) == r'klgui run C:\data --set "a=b,c" "R&D^1" "a & b"'
    odd = ["klgui", '{"name":"a&b"}', "$x", "%PATH%", "a b\\", ""]
    assert for_windows(odd) == r'klgui --% "{""name"":""a&b""}" "$x" "%"P"ATH%" "a b\\" ""'
