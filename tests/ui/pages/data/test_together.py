"""From a raw crowd to its pairs, in the window."""

import pytest
from PySide6.QtCore import QPoint, Qt

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.features.loading import open_data
from klgui.models.training import train
from klgui.storage.model_file import save_model
from klgui.ui.tools.predict.window import PredictionWindow
from tests.exploration.test_together import crowd, written
from tests.synthetic import described


@pytest.fixture
def view(window, drop, click, settle, tmp_path):
    drop(written(tmp_path / "square.csv", crowd()[0], "id,time (s),x (m),y (m)"))
    click(window.page("data").shown.buttons["together"])
    settle(window.jobs)
    return window.page("data").view("together")


def test_the_user_rejects_and_adds_pairs_and_opens_them(window, view, click, settle, qtbot):
    found, table = list(view.pairs), view.table
    qtbot.mouseClick(
        table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(table.model().index(0, 0)).center()
    )
    x, y, movers = view._movers()
    assert set(found[0]) <= set(movers) and len(movers) < 25  # on the scene's clock, not all at once
    click(view.reject_button)
    assert found[0] not in view.pairs
    paired = {index for pair in view.pairs for index in pair}
    alone = [place for place, index in enumerate(movers) if index not in {*paired, *found[0]}][:2]
    for place in alone:
        qtbot.mouseClick(view.canvas, Qt.MouseButton.LeftButton, pos=QPoint(round(x[place]), round(y[place])))
    assert view.confirm_button.text() == "Add this pair"
    click(view.confirm_button)
    assert tuple(movers[alone]) in view.pairs
    wanted = {"+".join(window.state.dataset.samples[index].name for index in pair) for pair in view.pairs}
    click(view.open_button)
    settle(window.jobs)
    assert window.state.dataset.kind == "pairs" and {s.name for s in window.state.dataset.samples} == wanted


def test_the_pairs_go_to_a_saved_model(window, view, click, settle, tmp_path, monkeypatch):
    taught = tmp_path / "taught.csv"
    rows = (
        f"p{n},{('near', 'far')[n % 2]},{member},{t},"
        f"{t * (0.4 + n / 100)},{member * (0.7 + 3 * (n % 2) + n / 100)}"
        for n in range(12)
        for member in (0, 1)
        for t in range(30)
    )
    taught.write_text("\n".join(["sample,label,member,time (s),x (m),y (m)", *rows]))
    dataset = open_data(DataSource(str(taught)), Progress())
    model = tmp_path / "m.klmodel"
    save_model(
        train(described(dataset, "emd", dimensions="distance"), dataset, Progress()), model, Progress()
    )
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getOpenFileName", lambda *_: (str(model), ""))
    click(view.model_button)
    settle(window.jobs)
    found = window.findChild(PredictionWindow).found
    assert [found.classes[label] for label in found.labels] == ["near"] * len(view.pairs)
