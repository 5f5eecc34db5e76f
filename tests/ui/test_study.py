"""A flat folder with a sheet, worked by mouse alone."""

import csv

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from klgui.evaluation.experiment import Experiment
from klgui.exploration.explanations.leaderboard import score_text
from tests.ui import charts

SPECIES = {"ash": (150, 60, 60), "elm": (60, 150, 60), "oak": (60, 60, 150)}


@pytest.fixture
def study(tmp_path):
    """Four specimens of three species, photographed on four days. One more photo has no species."""
    folder, random = tmp_path / "leaves", np.random.default_rng(0)
    folder.mkdir()
    rows = [["filename", "species", "specimen", "day", "treatment"]]
    for specimen in range(12):
        species = list(SPECIES)[specimen % 3]
        colour = SPECIES[species] + random.integers(-15, 15, 3)
        for day in (1, 2, 3, 10):
            rows.append([f"{len(rows):04}.png", species, f"s{specimen}", day, ["dry", "wet"][specimen // 6]])
            pixels = colour + random.integers(-40, 40, (16, 16, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / rows[-1][0])
    Image.fromarray(random.integers(0, 255, (16, 16, 3), np.uint8)).save(folder / "0099.png")
    with (folder / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([*rows, ["0099.png", "", "s99", 1, ""]])
    return folder


@pytest.fixture
def mouse(window, click, settle):
    """Clicks, waits for what follows, and counts."""

    class Mouse:
        clicks = 0

        def __call__(self, widget, point=None):
            self.clicks += 1
            click(widget, point)
            settle(window.jobs)

        def answer(self, banner, start):
            self(next(button for button in banner.buttons if button.text().startswith(start)))

        def pick(self, choice, key):
            self(choice)
            view = choice.view()
            # A list that has just opened takes a click for the end of the one that opened it.
            QTest.qWait(QApplication.doubleClickInterval() + 50)
            self(view.viewport(), view.visualRect(view.model().index(choice.findData(key), 0)).center())

    return Mouse()


@pytest.fixture
def prepared(window, drop, study):
    drop(study)
    return window


def run_from_data(window, mouse):
    mouse(window.page("data").classify_button)
    mouse(window.page("classify").run_button)


def with_unknown_headers(study):
    """None of these says by itself that it is a class or a subject."""
    sheet = study / "sheet.csv"
    sheet.write_text(sheet.read_text().replace("species,specimen,day,treatment", "tree,pot,day,feed"))
    return study


@pytest.mark.parametrize(
    ("first", "group", "second", "clicks"),
    [("species", "specimen", "treatment", 7), ("tree", "pot", "feed", 7)],
)
def test_a_few_clicks_lead_from_a_folder_with_a_sheet_to_a_report_on_two_fields(
    window, drop, study, mouse, choose_file, tmp_path, first, group, second, clicks
):
    state, page = window.state, window.page("data")
    if first == "species":
        drop(study)
        pickers = window.side_bar.pickers
        assert (pickers.class_field.value(), pickers.group_field.value()) == (first, group)
        run_from_data(window, mouse)
    else:
        drop(with_unknown_headers(study))
        mouse.answer(page.question, first)
        assert f"each “{group}” kept together" in page.question.text()
        mouse.answer(page.question, "Run now")
    results = window.page("results")
    assert results.isVisible() and results.matrix.confusion.counts.tolist() == np.diag([16] * 3).tolist()
    mouse.pick(window.side_bar.pickers.class_field, second)
    assert first in results.banner.text()
    mouse.answer(results.banner, "Run again")
    choose_file(tmp_path / "report.html")
    mouse(results.exports.report_button)
    assert mouse.clicks + 1 == clicks  # with Save in the file dialog

    made = [
        (d.labelling.class_field, d.labelling.group_field, d.split)
        for d in (r.result.description for r in state.runs)
    ]
    assert made == [(first, group, "grouped:5"), (second, group, "grouped:5")]
    score = score_text(state.runs[1].result.balanced_accuracy)
    assert results.run.result.classes == ("dry", "wet") and score in results.heading.finding.text()
    assert results.heading.finding.text() in (tmp_path / "report.html").read_text()


def test_choosing_fields_reads_no_file_keeps_the_runs_and_can_be_undone(prepared, mouse, monkeypatch):
    window, state = prepared, prepared.state
    run_from_data(window, mouse)
    state.set_tree(state.dataset.tree.renamed("oak", "Quercus"))
    [run] = state.runs
    assert state.outdated(run) is None and "Quercus" in run.result.classes
    mouse(window.top_bar.steps["explore"])
    monkeypatch.setattr(Image, "open", None)
    mouse.pick(window.side_bar.pickers.class_field, "treatment")
    assert window.page("explore").model.subject.names == ("dry", "wet")
    assert "do not differ" in window.page("explore").distributions.heading.finding.text()
    assert state.outdated(state.runs[0]).code == "other_class_field"
    mouse(window.side_bar.classes.undo_button)
    assert window.side_bar.pickers.class_field.value() == "species" and state.outdated(state.runs[0]) is None
    for field in ("specimen", "species"):
        mouse.pick(window.side_bar.pickers.class_field, field)
    assert "Quercus" in state.dataset.classes and state.outdated(state.runs[0]) is None


def test_a_plan_that_splits_groups_says_so_wherever_its_score_shows(prepared, mouse):
    window = prepared
    mouse(window.page("data").classify_button)
    classify = window.page("classify")
    assert classify.plan.kind.value() == "grouped" and not classify.banner.isVisible()
    mouse.pick(classify.plan.kind, "kfold")
    assert "both sides" in classify.banner.text()
    mouse(classify.run_button)
    results = window.page("results")
    board = results.leaderboard
    assert "too high" not in results.heading.finding.text() and results.banner.isVisible()
    assert "too high" in results.banner.text() and "both sides" in results.banner.text()
    assert not board._note(board.board[0])  # the banner says it
    for table in map(charts.table, (board, results.matrices.first)):
        assert "both sides" in table[-1][-1]
    mouse.answer(results.banner, "Run with whole groups")
    assert results.run.result.description.split == "grouped:5" and not results.banner.isVisible()
    assert "too high" not in results.heading.finding.text()
    assert ["groups are split" in board._note(row) for row in board.board] == [False, True]


def test_a_sweep_on_split_groups_says_so(prepared, mouse):
    prepared.state.set_experiment(Experiment(split="kfold:2"))
    mouse(prepared.top_bar.steps["explore"])
    page = prepared.page("explore")
    mouse(page.tabs["measures"])
    mouse(page.view("measures").switch.buttons["sweeps"])
    sweeps = page.view("measures").pane
    mouse(sweeps.run_button)
    assert "both sides" in sweeps.banner.text() and "both sides" in charts.table(sweeps.plot)[-1][-1]
    assert "too high" in sweeps.heading.finding.text()


def test_the_plan_follows_a_group_that_is_picked_later(window, drop, study, mouse):
    drop(with_unknown_headers(study))
    mouse.answer(window.page("data").question, "tree")
    mouse(window.page("data").classify_button)
    mouse.pick(window.side_bar.pickers.group_field, "")
    assert window.page("classify").plan.kind.value() == "kfold"
    mouse.pick(window.side_bar.pickers.group_field, "pot")
    assert window.page("classify").plan.kind.value() == "grouped"


def test_every_page_bears_data_with_no_class_yet(window, drop, study, mouse):
    drop(with_unknown_headers(study))
    assert window.page("data").heading.finding.text() == "49 images, with no class yet"
    assert len(window.page("data").view("gallery").gallery.indices) == 49
    for step in ("explore", "results", "classify"):
        mouse(window.top_bar.steps[step])
    classify = window.page("classify")
    assert not classify.run_button.isEnabled()
    mouse.answer(classify.banner, "feed")
    assert classify.run_button.isEnabled() and window.state.dataset.classes == ["dry", "wet"]


def test_a_filter_narrows_the_samples_until_it_is_removed(prepared, mouse):
    filters, page = prepared.side_bar.filters, prepared.page("data")
    filters.menu.popup(QPoint())
    day = next(action for action in filters.menu.actions() if action.text().startswith("day"))
    mouse(filters.menu, filters.menu.actionGeometry(day).center())
    values = filters.values.list
    for row in (1, 3):
        mouse(values.viewport(), values.visualItemRect(values.item(row)).center())
    filters.values.hide()
    assert (
        prepared.state.dataset.labelling.where == {"day": ("2", "10")}
        and len(page.view("gallery").gallery.indices) == 24
    )
    assert "25 are filtered out" in page.heading.subline.text()
    mouse(filters.remove_buttons["day"])
    assert len(page.view("gallery").gallery.indices) == 49


def test_the_table_sorts_by_any_column_and_lists_the_unlabelled(prepared, mouse):
    page = prepared.page("data")
    mouse(page.shown.buttons["table"])
    model, header = page.view("table").table.content, page.view("table").table.horizontalHeader()
    titles = [column.title for column in model.columns]
    assert titles[:5] == ["Sample", "species (class)", "specimen", "day", "treatment"] and len(titles) == 8

    def sorted_by(title):
        place = titles.index(title)
        header.setOffsetToSectionPosition(place)
        mouse(header.viewport(), QPoint(header.sectionViewportPosition(place) + 20, 8))
        return [model.index(row, place).data() for row in range(model.rowCount())]

    assert sorted_by("day") == ["1"] * 13 + ["2"] * 12 + ["3"] * 12 + ["10"] * 12
    assert sorted_by("treatment")[-1] == sorted_by("treatment")[-1] == "–"
    reds = list(map(float, sorted_by(titles[5])))
    assert reds == sorted(reds)
    assert prepared.side_bar.classes.unlabelled.text() == "1 with no label"
    mouse(prepared.side_bar.classes.unlabelled)
    assert [model.index(row, 0).data() for row in range(model.rowCount())] == ["0099.png"]


def test_the_map_is_coloured_by_any_field(prepared, mouse):
    mouse(prepared.top_bar.steps["explore"])
    mouse(prepared.page("explore").tabs["map"])
    view = prepared.page("explore").view("map")
    mouse.pick(view.colour_by, "treatment")
    assert [tag.text for tag in view.plot.chart.panels[0].aids] == ["dry", "wet"] and len(
        view.placing.latest.members
    ) == 48


def test_a_sheet_beside_class_folders_is_joined(window, drop, image_folder):
    rows = [f"{label}/{n}.png,{label}{n // 2}" for label in ("dark", "light") for n in range(6)]
    (image_folder.parent / "about.csv").write_text("\n".join(["file,subject", *rows]))
    drop(image_folder)
    assert len(window.state.dataset.fields["subject"]) == 6 and window.state.dataset.classes == [
        "dark",
        "light",
    ]


@pytest.mark.parametrize(("answer", "group"), [("pot", "pot"), ("None", "")])
def test_it_asks_what_to_keep_together(window, drop, study, mouse, answer, group):
    drop(with_unknown_headers(study))
    question = window.page("data").question
    mouse.answer(question, "day")
    mouse.answer(question, answer)
    assert window.state.dataset.labelling.group_field == group and question.text().startswith("Ready")
