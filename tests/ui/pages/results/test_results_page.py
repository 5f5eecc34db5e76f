import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from PIL import Image
from PySide6.QtCore import QPoint, QRectF, Qt

from klgui.core.diagnostics import warning
from klgui.evaluation.experiment import Experiment
from klgui.figures.chart import Boxes
from klgui.storage.project.manifest import MissingContent
from klgui.ui.services.project_controller import Session
from klgui.ui.widgets.plot_export import PlotExporter
from tests.ui import charts


def click_run(page, click, result, modifier=Qt.KeyboardModifier.NoModifier):
    place = [standing.result for standing in page.leaderboard.board].index(result)
    click(page.leaderboard.viewport(), page.leaderboard.box_of(place).center().toPoint(), modifier)


def shown_values(page):
    return np.array(
        [row[1:-1] for row in charts.table(page.matrices.first)[: len(page.matrix.confusion.rows)]]
    )


def test_with_no_runs_it_points_to_classify(open_in_window, track_file, click):
    window = open_in_window(track_file)
    window.navigator.go("results")
    click(window.page("results").start_button)
    assert window.navigator.step == "classify"


def test_the_best_run_leads_and_a_click_shows_another_stage_by_stage(show_runs, pair_runs, click, qtbot):
    page, staged = show_runs(pair_runs), pair_runs[0].result
    best = max((run.result for run in pair_runs), key=lambda result: result.balanced_accuracy)
    assert page.run.result is best and page.heading.finding.text().startswith(best.title)
    assert page.window().width() == 1280
    click_run(page, click, staged)
    for key, expected in (("detail:0", staged.stage_in_detail(0)), ("stage:1", staged.stage(1))):
        click(page.matrices.stages.buttons[key])
        assert (page.matrix.confusion.counts == expected.counts).all()
    click(page.matrices.views.buttons["counts"])
    assert (shown_values(page) == staged.stage(1).counts).all()


def test_a_cell_shows_its_samples_and_explains_the_first(show_runs, pair_runs, click_cell):
    page = show_runs(pair_runs[1:])
    click_cell(page, 2, 1)
    made = page.run.result.decisions
    assert page.samples.cell_title.text() == "Families taken for couples"
    assert set(page.samples.gallery.indices) == set(made.sample[(made.truth == 2) & (made.predicted == 1)])
    trace = page.why.explainer.explanation.trace
    assert trace.case.sample.name == page.run.result.samples[page.samples.gallery.indices[0]]
    assert trace.pair.names == ("couples", "families") and page.summary.pulls.isVisible()


def test_groups_fold_and_unfold_by_clicks(show_runs, pair_runs, click):
    page = show_runs(pair_runs)
    view = page.matrices.first
    click(view.viewport(), view.frames[0].group_box(view.frames[0].y.groups[1], True).center().toPoint())
    assert page.matrix.confusion.rows == ("colleagues", "leisure")
    click(view.viewport(), view.frames[0].name_box(1, False).center().toPoint())
    assert page.matrix.confusion.rows == page.run.result.classes


def test_a_worst_confusion_leads_to_its_cell(show_runs, pair_runs, click):
    page = show_runs(pair_runs)
    click(page.samples.tabs.buttons["worst"])
    click(page.samples.worst.viewport(), page.samples.worst.box_of(1).center().toPoint())
    assert page.matrices.first.current == page.matrix.worst()[1] and page.samples.gallery.isVisible()


def test_two_runs_side_by_side_and_their_difference(show_runs, pair_runs, click):
    page, (first, second) = show_runs(pair_runs), (run.result for run in pair_runs)
    click_run(page, click, first)
    click_run(page, click, second, Qt.KeyboardModifier.ControlModifier)
    assert page.matrices.second.isVisible() and "sign-flip test" in page.heading.subline.text()
    differ = first.decisions.predicted != second.decisions.predicted
    assert set(page.samples.gallery.indices) == set(first.decisions.sample[differ])
    click(page.matrices.pairing.buttons["difference"])
    assert np.allclose(shown_values(page), first.confusion.row_shares - second.confusion.row_shares)


def test_dragging_the_threshold_and_restoring_the_view(show_runs, pair_runs, click, click_cell, settle):
    page = show_runs(pair_runs)
    click_cell(page, 3, 0)
    click(page.samples.tabs.buttons["unsure"])
    click(page.samples.coverage.viewport(), page.samples.coverage.frames[0].area.center().toPoint())
    threshold = page.shown.threshold
    assert abs((page.run.result.decisions.confidence >= threshold).mean() - 0.5) < 0.01
    saved = json.loads(json.dumps(Session.of(page.state, "results").as_view()))
    page.state.set_dataset(None)
    assert page.run is None
    Session.read(saved).restore_pages(show_runs(pair_runs).state)
    settle(page.jobs)
    assert page.samples.coverage.isVisible() and page.samples.coverage.threshold == threshold
    assert page.matrices.first.current == (3, 0)


def test_older_settings_and_warnings_are_said(show_runs, pair_runs, settle):
    run = pair_runs[0]
    page = show_runs(
        [
            replace(
                run,
                result=replace(run.result, diagnostics=(warning("near_duplicates", "Twins."),)),
                plan={"seed": 0},
            )
        ]
    )
    assert page.banner.text() == "Twins." and "too high" not in page.heading.finding.text()
    page.state.set_experiment(Experiment(seed=1))
    settle(page.jobs)
    assert page.banner.isVisible() and page.banner.text() == "Made under older settings.\nTwins."


def test_results_stand_without_their_data(show_runs, pair_runs, click_cell):
    run = pair_runs[0]
    gone = tuple(
        structs.replace(sample, content=MissingContent(sample.content.digest))
        for sample in run.dataset.samples
    )
    page = show_runs([replace(run, dataset=replace(run.dataset, samples=gone))])
    click_cell(page, 0, 0)
    assert page.samples.absent.isVisible() and not page.summary.isVisible()
    assert page.samples.names.content.rows[0][0].startswith("colleagues")


def test_a_hundred_classes_zoom_and_small_cells_can_be_hit(show_runs, runs_on, tmp_path, click, settle):
    random = np.random.default_rng(0)
    lines = [f"s{n},c{n % 100},{n % 100 + random.normal()}" for n in range(400) for _ in range(3)]
    (tmp_path / "many.csv").write_text("\n".join(["sample,label,value", *lines]))
    page = show_runs(runs_on(tmp_path / "many.csv", "emd", split="kfold:2"))
    view, cell = page.matrices.first, page.matrix.worst()[3]
    click(view.viewport(), view.box_of(cell).center().toPoint())
    assert view.current == cell and view.box_of(cell).height() < 5
    view.grab()
    for _ in range(4):
        click(page.matrices.zoom_in)
    assert view.box_of(cell).height() > 15 and view.frames[0].area.contains(view.box_of(cell).center())
    settle(page.jobs)


def test_replay_plays_and_every_plot_saves(show_runs, pair_runs, click, settle, qtbot, tmp_path, as_svg):
    page, saved = show_runs(pair_runs), set()

    def save_all():
        settle(page.jobs)
        offered = page.export_actions()
        for exporter in (e for e in page.findChildren(PlotExporter) if e.menu.menuAction() in offered):
            if exporter.parent().accessibleName() not in saved:
                assert page.data_name in "".join(as_svg(exporter).itertext())
            exporter.write_csv(tmp_path / "plot.csv")
            rows = list(csv.reader((tmp_path / "plot.csv").read_text("utf-8-sig").splitlines()))
            assert len(rows) > 1 and len({len(row) for row in rows}) == 1
            saved.add(exporter.parent().accessibleName())

    for tab in ("worst", "unsure", "samples"):
        click(page.samples.tabs.buttons[tab])
        save_all()
    click(page.summary.more)
    save_all()
    click(page.why.tabs.buttons["replay"])
    replay = page.why.replay
    qtbot.waitUntil(lambda: replay.slider.value() > 1)
    click(replay.play)
    first = charts.table(replay.profiles)[0][0]
    assert (
        replay.play.text() == "Play"
        and 0 < sum(row[4] for row in charts.table(replay.profiles) if row[0] == first) < 1
    )
    save_all()
    assert saved >= {
        *("Leaderboard", "Confusion matrix", "Accuracy against coverage", "Shares of the decision"),
        *("Distributions of the sample", "Posterior over time"),
    }
    click(page.back_button)
    assert page.matrices.isVisible()


def image_box(canvas):
    return QRectF(canvas.to_pixels(0, 0), canvas.to_pixels(*canvas.covered.shape[::-1])).toRect()


def test_painting_changes_the_answers(show_runs, runs_on, image_folder, click, settle, qtbot):
    page = show_runs(runs_on(image_folder, "emd", split="kfold:2"))
    click(page.summary.more)
    click(page.why.tabs.buttons["paint"])
    settle(page.jobs)
    paint = page.why.paint
    assert [label.text() for label in paint.verdicts] == ["dark ✓"] * 3
    click(paint.tool.buttons["brush"])
    click(paint.ink.buttons["white"])
    box = image_box(paint.canvas)
    for y in range(box.top(), box.bottom(), box.height() // 9):
        qtbot.mousePress(
            paint.canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(box.left() + 1, y + 1)
        )
        qtbot.mouseMove(paint.canvas.viewport(), QPoint(box.right(), y + 1))
        qtbot.mouseRelease(paint.canvas.viewport(), Qt.MouseButton.LeftButton)
    settle(page.jobs)
    assert [paint.verdicts[place].text() for place in (0, 2)] == ["light ✗"] * 2
    click(paint.wipe)
    settle(page.jobs)
    assert paint.verdicts[0].text() == "dark ✓"


def test_closing_the_data_in_mid_explanation_leaves_nothing(show_runs, pair_runs, click, settle):
    page = show_runs(pair_runs)
    click_run(page, click, pair_runs[0].result)
    page.state.set_dataset(None)
    settle(page.jobs)
    assert page.run is None and page.why.explainer.case is None


def test_two_matrices_zoom_and_scroll_together(show_runs, runs_on, tmp_path, click, settle):
    lines = [f"s{n},c{n % 30},{n % 30 + n / 50}" for n in range(120)]
    (tmp_path / "many.csv").write_text("\n".join(["sample,label,value", *lines]))
    page = show_runs(runs_on(tmp_path / "many.csv", "emd", "js", split="kfold:2"))
    click(
        page.leaderboard.viewport(),
        page.leaderboard.box_of(1).center().toPoint(),
        Qt.KeyboardModifier.ControlModifier,
    )
    settle(page.jobs)
    click(page.matrices.zoom_in)
    first, second = page.matrices.first, page.matrices.second
    before = first.box_of((0, 0)).top()
    second.scroll_bars[1].setValue(second.scroll_bars[1].maximum())
    assert first.zoom == second.zoom and first.zoom.factors[0] > 1
    assert first.box_of((0, 0)).top() < before and first.box_of((29, 0)).bottom() == pytest.approx(
        first.frames[0].area.bottom()
    )


def test_votes_are_mapped_and_hold_under_a_patch_that_misleads_the_whole_image(
    show_runs, runs_on, tmp_path, click, settle, qtbot
):
    random, (rows, columns) = np.random.default_rng(0), np.indices((32, 32))
    for label, stripes, level in (("across", rows, 60), ("down", columns, 160)):
        (tmp_path / label).mkdir()
        for number in range(4):
            pixels = level + 25 * np.sign(np.sin(stripes * 1.6)) + random.normal(0, 3, rows.shape)
            Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / label / f"{number}.png")
    page = show_runs(runs_on(tmp_path, "kl-vote", split="kfold:2"))
    click(page.summary.more)
    leader, share = charts.marks(page.why.reasons.picture, Boxes)[0].label.split()
    assert leader == "across" and float(share.rstrip("%")) > 90
    click(page.why.tabs.buttons["paint"])
    settle(page.jobs)
    paint = page.why.paint
    click(paint.ink.buttons["white"])
    paint.patch.slider.setValue(6)
    box = image_box(paint.canvas)
    qtbot.mousePress(paint.canvas.viewport(), Qt.MouseButton.LeftButton, pos=box.center())
    qtbot.mouseMove(paint.canvas.viewport(), box.topLeft())
    qtbot.mouseRelease(paint.canvas.viewport(), Qt.MouseButton.LeftButton, pos=box.topLeft())
    settle(page.jobs)
    assert paint.canvas.covered[0, 0] and paint.canvas.covered.mean() == pytest.approx(0.35, abs=0.02)
    assert [label.text() for label in paint.verdicts[:2]] == ["across ✓", "down ✗"] and paint.cards[
        2
    ].isHidden()
