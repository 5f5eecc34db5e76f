"""A project that release 1 saved from its window comes back with every page as it was left."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from klgui.data.dataset import DataSource
from klgui.densities.histogram import DEFAULT_BINS
from klgui.ui.context.state import Side
from klgui.ui.pages.results.settings import key_of
from klgui.ui.services.project_controller import Session
from tests.ui import charts

KINDS = Path(__file__).parents[2] / "storage" / "version1" / "kinds"
STORED = json.loads((KINDS / "expected.json").read_text())["projects"]["window.klgui"]["view"]


@pytest.fixture
def page_of(open_in_window, settle, tmp_path):
    window = open_in_window(shutil.copytree(KINDS, tmp_path / "kinds") / "window.klgui")

    def page_of(step):
        window.navigator.go(step)
        settle(window.jobs)
        return window.page(step)

    assert window.navigator.step == "results" and not window.banner.text()
    return page_of


def check_pages(page_of):
    results = page_of("results")
    assert (results.state.a, results.state.b) == (Side("run"), Side("calm"))
    assert not any(map(results.state.outdated, results.state.runs))
    board = results.leaderboard
    keys = [key_of(board.board[place].result) for place in (board.current, board.other)]
    assert keys == [STORED["pages"]["results"][which] for which in ("run", "other")]
    assert results.matrices.views.value() == "counts" and results.samples.coverage.threshold == 0.4
    row, column = results.matrices.first.current
    assert (results.matrix.rows.names[row], results.matrix.columns.names[column]) == ("calm", "run")

    classify = page_of("classify")
    assert {name for name, box in classify.methods.boxes.items() if box.isChecked()} == {"auto", "emd", "knn"}
    assert (classify.mode.value(), classify.form.values()) == ("both", {"bins": 10})
    plan = classify.plan
    assert (plan.kind.value(), plan.share.value(), plan.count.value(), plan.seed.value()) == (
        "holdout",
        50,
        3,
        7,
    )
    assert "derived anew" in classify.preview.tree_card.subline.text()
    assert not any(map(results.state.outdated, results.state.runs))

    explore = page_of("explore")
    assert json.loads(msgspec.json.encode(explore.model.options)) == STORED["pages"]["explore"]
    sweeps = explore.view("measures").pane
    assert sweeps.isVisible() and sweeps.axis.value() == "bins" and "older" not in sweeps.banner.text()
    assert [row[2] for row in charts.table(sweeps.plot)] == [
        p["score"] for p in STORED["pages"]["sweeps"]["bins"]["points"]
    ]


def test_every_page_is_restored_and_survives_saving(page_of, window, settle):
    path = window.project.path
    window.commands.save()  # before Classify and Explore have read their settings
    settle(window.jobs)
    window.commands.close_data()
    window.commands.open(DataSource(str(path)))
    settle(window.jobs)
    check_pages(page_of)


def test_every_page_is_restored(page_of, window):
    check_pages(page_of)
    assert not window.project.unsaved


def test_damaged_settings_fall_back_one_by_one(page_of, window):
    pages = {
        "explore": {"bins": -1, "measure": "emd"},
        "results": {"threshold": "high", "view": "counts"},
        "classify": {"seed": 3, "split": "nonsense", "methods": ["gone", "js"], "mode": "sideways"},
        "measures": 7,
        "sweeps": [1],
    }
    Session(pages=pages).restore_pages(window.state)
    options = page_of("explore").model.options
    assert (options.bins, options.measure) == (DEFAULT_BINS, "emd")
    assert page_of("results").matrices.views.value() == "counts"
    classify = page_of("classify")
    assert classify.plan.seed.value() == 3 and classify.run_button.isEnabled()
