import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QToolTip

from klgui.measures.histogram import HISTOGRAM_MEASURES
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.glossary import Glossary, explain_what_is_pointed_at, glossary, mentions, term_areas
from klgui.ui.widgets.labels import Label


def titles(text):
    return [term.title for term in mentions(text)]


def test_every_measure_has_an_entry_and_every_spelling_finds_its_own():
    assert all(titles(measure.title) for measure in HISTOGRAM_MEASURES)
    assert all(titles(spelling) == [term.title] for term in glossary() for spelling in term.spellings)


def test_only_whole_words_count_and_each_term_once():
    assert titles("klgui, a cabin, /usr/bin/x and js") == []
    assert titles("Bins for KL, and a bin for the Fisher kernel") == ["Bin", "KL divergence", "Fisher kernel"]


@pytest.mark.parametrize("alignment", [Qt.AlignmentFlag.AlignTop, Qt.AlignmentFlag.AlignCenter])
def test_a_term_is_found_where_the_label_draws_it(qtbot, click, alignment):
    """The same text with the term's letters reversed differs in pixels only where the term lies."""
    words = "😀 <b>Plain</b> words that go on for long enough to wrap, and then {} at last."
    label = Label(words.format("gnihtooms"), wrap=True)
    label.setAlignment(alignment)
    label.setFixedSize(260, 140)
    qtbot.addWidget(label)
    label.show()
    other = label.grab().toImage()
    label.setText(words.format("smoothing"))
    image = label.grab().toImage()
    ((term, area),) = term_areas(label)
    changed = [QPoint(x, y) for x in range(260) for y in range(140) if image.pixel(x, y) != other.pixel(x, y)]
    inside = sum(area.adjusted(-1, -1, 1, 1).contains(point) for point in changed)
    assert inside > 100 and inside > 0.9 * len(changed)
    click(label, QPoint(2, 2))
    assert label.findChild(Glossary) is None
    qtbot.mouseMove(label, area.center().toPoint())
    qtbot.waitUntil(lambda: "small count" in QToolTip.text())
    click(label, area.center().toPoint())
    assert label.findChild(Glossary).entries.toPlainText().split()[0] == term.title == "Smoothing"


def test_help_opens_at_the_control_under_the_pointer_and_can_be_searched(qtbot):
    control = button("Earth mover")
    qtbot.addWidget(control)
    control.show()
    qtbot.waitExposed(control)
    QCursor.setPos(control.mapToGlobal(control.rect().center()))
    explain_what_is_pointed_at(control)
    shown = control.findChild(Glossary)
    assert shown.chosen.title == "Earth mover's distance"
    qtbot.keyClicks(shown.search, "triangle")
    assert shown.entries.toPlainText().split()[0] == "Metric" and "sand" not in shown.entries.toPlainText()
