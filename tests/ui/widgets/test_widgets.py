from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QGuiApplication, QImage, QPainter, QTextDocument
from PySide6.QtWidgets import QLabel, QPushButton

from klgui.core.errors import KlguiError
from klgui.core.parameters import Numbers, Parameter
from klgui.figures.bars import Bar, bar_list
from klgui.figures.chart import Chart
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Banner, Card
from klgui.ui.widgets.form import ParameterForm
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import Label, sentence_case, shortened
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.thumbnails import Thumbnails
from tests.synthetic import made, table, timed
from tests.ui.charts import to_pixels


class RedPicture:
    digest = "red"

    def __init__(self, decoded):
        self.decoded = decoded

    def pixels(self, size, colour):
        self.decoded.append(self)
        return np.tile(np.float32([255, 0, 0]), (8, 8, 1))


def test_the_gallery_decodes_only_what_is_in_view_and_reports_clicks(qtbot, jobs, settle, click):
    decoded = []
    gallery = Gallery(jobs)
    qtbot.addWidget(gallery)
    gallery.resize(440, 300)
    gallery.show()
    dataset = made(
        "images", [RedPicture(decoded) for _ in range(7200)], "a" * 7200, names=list(map(str, range(7200)))
    )
    gallery.set_samples(dataset, reversed(range(7200)))
    gallery.verticalScrollBar().setValue(gallery.verticalScrollBar().maximum())
    settle(jobs)
    assert 0 < len(decoded) <= 24
    centre = gallery.tile_box(7199).center().toPoint()
    assert gallery.viewport().grab().toImage().pixelColor(centre).name() == "#ff0000"
    with qtbot.waitSignal(gallery.selected) as chosen:
        click(gallery.viewport(), centre)
    assert chosen.args == [0]
    qtbot.keyClick(gallery, Qt.Key.Key_Left)
    assert gallery.current() == 1


def test_a_form_gives_only_what_was_set_and_refuses_a_bad_value(qtbot):
    bins = Parameter("bins", "Bins", "", 40, numbers=Numbers(int, 2, 100))
    form = ParameterForm([bins, Parameter("joint", "Joint", "", False)])
    qtbot.addWidget(form)
    assert form.values() == {}
    qtbot.keyClick(form.fields["joint"], Qt.Key.Key_Up)
    qtbot.keyClicks(form.fields["bins"], "20")
    assert form.values() == {"bins": 20, "joint": True}
    qtbot.keyClicks(form.fields["bins"], "0")
    qtbot.keyClick(form.fields["bins"], Qt.Key.Key_Return)
    assert form.problem.text() == "The setting “Bins” must be a whole number from 2 to 100, not '200'."
    with pytest.raises(KlguiError):
        form.values()


def test_markup_in_a_name_stays_text_in_a_label_and_its_tooltip(qtbot):
    label, document = Label("<b>x</b>"), QTextDocument()
    qtbot.addWidget(label)
    label.setToolTip("<b>x</b>")
    document.setHtml(label.toolTip())
    assert document.toPlainText() == "<b>x</b>"
    assert label.sizeHint().width() > 3 * Label("x").sizeHint().width()


def test_a_widget_exports_as_picture_vector_and_table(qtbot, tmp_path, as_svg):
    card = Card("a < b")
    qtbot.addWidget(card)
    card.resize(200, 100)
    chart = Chart([bar_list([Bar("a < b", 3)], "Count")], table=lambda: [("class", "n"), ("cup", 3)])
    exporter = PlotExporter(card, "Card", lambda: chart)
    exporter.write_csv(tmp_path / "a.csv")
    exporter.menu.actions()[1].trigger()
    assert QGuiApplication.clipboard().image().width() == pytest.approx(85 / 25.4 * 300, abs=1)
    assert "a < b" in "".join(as_svg(exporter).itertext())
    assert (tmp_path / "a.csv").read_text("utf-8-sig").split() == ["class,n", "cup,3"]
    QGuiApplication.clipboard().clear()


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_every_class_has_a_colour_of_its_own(mode):
    theme.set_mode(mode)
    assert theme.dark == (mode == "dark")
    assert len({theme.class_colour(place).name() for place in range(200)}) == 200


def test_names_are_kept_as_they_were_typed(qapp):
    assert sentence_case("couples and friends") == "Couples and friends"
    for name in ("<b>x</b>", "=1+1", 'a"; --', "mRNA"):
        assert sentence_case(f"{name} recognised") == f"{name} recognised"
    metrics = QFontMetrics(qapp.font())
    assert shortened("parents/<b>x</b>", metrics, metrics.horizontalAdvance("pa…/<b>x</b>")).endswith(
        "…/<b>x</b>"
    )


def ink_of(jobs, dataset, index):
    """Where a thumbnail of 110 by 110 pixels is drawn on, within its margin of 5."""
    image = QImage(110, 110, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        Thumbnails(jobs, jobs.parent()).paint(painter, QRectF(image.rect()), dataset, index, QColor("red"))
    return to_pixels(image)[5:105, 5:105, 3] > 0


def test_a_timed_table_shows_its_signals_on_shared_scales_with_gaps_and_spikes(jobs):
    ramp, still = np.linspace(0, 1, 5000), np.full(5000, 0.5)
    holed, spiked = np.where(abs(ramp - 0.5) < 0.1, np.nan, 0.5), np.where(np.arange(5000) == 1234, 1, 0.5)
    dataset = timed([np.c_[ramp, ramp[::-1]], np.c_[still, still], np.c_[holed, spiked]], "abc")
    moving, resting, odd = (ink_of(jobs, dataset, index) for index in range(3))
    rising, falling = moving[:50, 2:95].argmax(0), moving[50:, 2:95].argmax(0)
    assert rising[0] > 40 and rising[-1] < 10 and falling[0] < 10 and falling[-1] > 40
    assert set(np.flatnonzero(resting.any(1))) <= {24, 25, 74, 75} and resting[:, 2:95].any(0).all()
    assert not odd[:50, 43:57].any() and odd[:50, :38].any(0).all()
    assert odd[55, 20:28].any() and not odd[55, 30:].any()


def test_a_table_without_time_shows_its_means(jobs):
    dataset = table([[[0, 9], [2, 9]], [[5, 1], [5, 3]]], "ab")
    assert ink_of(jobs, dataset, 0).sum(0)[[25, 75]].tolist() == [6, 100]


def test_each_warning_has_a_line_and_its_own_button_and_many_fold_away(qtbot, click):
    qtbot.addWidget(banner := Banner(closable=False))
    pressed = []
    said = [(f"Warning {n}.", [(f"Mend {n}", partial(pressed.append, n))]) for n in range(4)]
    banner.say_each([*said, said[0]], "warning")
    assert len(banner.buttons) == 2
    click(next(each for each in banner.findChildren(QPushButton) if each.text() == "2 more…"))
    qtbot.waitUntil(lambda: len({each.y() for each in banner.buttons}) == 4)
    lines = [line for line in banner.findChildren(QLabel) if line.isVisible()]
    for line, each in zip(lines, banner.buttons, strict=True):
        assert (
            line.text()[-2] == each.text()[-1]
            and line.y() <= each.geometry().center().y() < line.y() + line.height()
        )
    click(banner.buttons[3])
    assert pressed == [3]
