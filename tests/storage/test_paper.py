"""The tables and the methods paragraph that go into a paper."""

import html
import re

import pytest
from msgspec.structs import replace

from klgui.exploration.explanations.leaderboard import leaderboard_rows
from klgui.exploration.explanations.matrices import END_TO_END, Matrix
from klgui.storage.paper_tables import PaperTable, confusion_table, leaderboard_table
from klgui.storage.report.prose import methods_paragraph, references_in
from tests.storage.examples import finished, opened, write_tracks
from tests.synthetic import blobs, table


@pytest.fixture
def walks(tmp_path):
    return opened(write_tracks(tmp_path / "walks.csv"))


def test_a_table_is_rounded_and_its_text_stays_text():
    made = PaperTable.of("A <b> caption", [["name", "value"], ["<i>\tx", 0.123456], ["=1+1", 12345.678]])
    cells = [html.unescape(cell) for cell in re.findall(r"<td[^>]*>([^<]*)</td>", made.html())]
    assert cells == ["<i>\tx", "0.123", "'=1+1", "12346"] and "<b>" not in made.html()
    assert PaperTable.of("", [["-/- male"]]).rows == [("-/- male",)]
    assert made.text().splitlines()[:3] == ["A <b> caption", "name\tvalue", "<i> x\t0.123"]


def test_the_tables_of_runs_give_their_numbers_under_the_method_and_the_plan(walks):
    result = finished(walks, hierarchical=True).result
    matrix, board = (
        confusion_table(Matrix.of(result, END_TO_END)),
        leaderboard_table(leaderboard_rows([result], [None])),
    )
    counts = result.confusion.counts
    assert list(matrix.rows[1][1:5]) == [*(f"{100 * count / 6:.1f}" for count in counts[0]), "6"]
    row = dict(zip(*board.rows, strict=True))
    assert row["Balanced accuracy (%)"] == f"{100 * counts.trace() / 18:.1f}"
    assert f"stage 2 (quick) {result.stage(1).counts.trace() / 12:.1%}" in row["Stages"]
    for caption in (matrix.caption, board.caption):
        assert (
            "Nearest class, JS (hierarchical)" in caption and "stratified 2-fold cross-validation" in caption
        )


def test_the_methods_paragraph_tells_data_exclusions_bins_groups_plan_and_sources():
    bags = [sample.content.values for sample in blobs(6, {"a": (0, 0), "b": (3, 0)}).samples]
    dataset = table(bags, "a" * 6 + "b" * 6, [f"g{place % 3}" for place in range(12)])
    dataset = dataset.with_labelling(replace(dataset.labelling, excluded=("s0",)))
    paragraph = methods_paragraph(finished(dataset, "emd", {"bins": 17}, split="grouped:3"))
    for said in (
        "11 samples in 2 classes (a: 5, b: 6)",
        "1 sample was excluded by name (s0)",
        "2 variables per observation: d0, d1",
        "17 bins per feature",
        "the same 'group' formed a group (3 in all)",
        "earth mover's distance",
        "3-fold cross-validation over whole groups",
    ):
        assert said in paragraph
    assert "grouped:" not in paragraph and "Jensen" not in paragraph
    assert [entry.split(",")[0].split()[0] for entry in references_in(paragraph)] == ["Yücel"]


def test_the_methods_paragraph_of_auto_says_what_its_views_are(walks):
    paragraph = methods_paragraph(finished(walks, "auto"))
    assert re.search("“Speed”[^.]* histograms of 40 bins and the earth mover's distance", paragraph)
    assert "kfold" not in paragraph
