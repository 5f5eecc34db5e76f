"""The one chart widget, through the mouse and the keys."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from klgui.core.progress import Progress
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import (
    ACCENT,
    BARE,
    Area,
    Axis,
    Bitmap,
    Boxes,
    Chart,
    Dots,
    Line,
    Listing,
    Panel,
    Rule,
    Span,
    Text,
    tinted,
)
from klgui.figures.matrices import values_chart
from klgui.figures.page import Page
from klgui.figures.rendering import render
from klgui.figures.scales import ticks_of
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.figure_dialog import FigureDialog
from tests.ui import charts

LEFT, KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier


@pytest.fixture
def shown(qtbot):
    def shown(chart, size=(400, 300)):
        view = ChartView("Test", clickable=True)
        qtbot.addWidget(view)
        view.show_chart(chart)
        view.resize(*size)
        view.show()
        return view

    return shown


@pytest.fixture
def drag(qtbot):
    def drag(view, *points):
        pixels = [view.to_pixels(*point).toPoint() for point in points]
        qtbot.mousePress(view.viewport(), LEFT, pos=pixels[0])
        for pixel in pixels[1:]:
            qtbot.mouseMove(view.viewport(), pixel)
        qtbot.mouseRelease(view.viewport(), LEFT, pos=pixels[-1])

    return drag


def heard(signal):
    found = []
    signal.connect(lambda *given: found.append(given[0] if len(given) == 1 else given))
    return found


def scroll(view, pixel, keys=KEYS.NoModifier):
    rest = Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase, False
    QCoreApplication.sendEvent(
        view.viewport(), QWheelEvent(pixel, QPointF(), QPoint(), QPoint(0, 120), *rest)
    )


def colour_at(view, x, y):
    return view.grab().toImage().pixelColor(view.to_pixels(x, y).toPoint()).name()


@pytest.mark.parametrize("scale", ["linear", "log", "root"])
@pytest.mark.parametrize("mode", ["light", "dark"])
def test_every_mark_is_drawn_where_its_values_say_and_is_printed(shown, scale, mode):
    marks = [
        Bitmap(tinted(np.ones((2, 2)), "#00ff00"), (2, 4, 60, 90)),
        Area((20, 40), (2, 2), (4, 4), opacity=1),
        Boxes([(50, 50, 90, 90)]),
        Line((1, 8, np.nan, 12, 100), (10, 10, np.nan, 10, 10), width=3),
        Dots([10], [30], size=6),
        Rule(45, width=3, colour=ACCENT, label="a rule"),
        Text(5, 5, "<b>$x$"),
    ]
    axes = (Axis(title, (1, 100), scale=scale) for title in "xy")
    view = shown(Chart([Panel(marks, *axes)], legend="above"), (900, 900))
    theme.set_mode(mode)
    for point in ((30, 3), (70, 70), (4, 10), (10, 30), (45, 20)):
        assert colour_at(view, *point) == theme.colours.accent
    assert colour_at(view, 10, 10) == theme.colours.card and colour_at(view, 3, 75) == "#00ff00"
    pointer = view.pointer_at(view.to_pixels(10, 30))
    assert (pointer.x, pointer.y) == pytest.approx((10, 30))
    printed = render(view.exporter.chart(), Page(), "svg", Progress()).data
    assert b"a rule" in printed and b"&lt;b&gt;$x$" in printed


@pytest.mark.parametrize("value", [0.0, 1e-12, 3e15, np.nan])
def test_values_with_no_spread_are_drawn(shown, value):
    line = shown(Chart([Panel([Line([value] * 2, [value] * 2)], Axis("x"), Axis("y"))]))
    bars = shown(Chart([bar_list([Bar("a", value), Bar("b", value)], "x")]))
    for view in (line, bars):
        view.grab()
        assert np.isfinite(view.frames[0].limits()).all() and np.ptp(view.frames[0].limits()) > 0


def test_ticks_are_round_within_their_limits_and_at_least_two():
    random = np.random.default_rng(0)
    for low, span, most in zip(
        random.normal(0, 50, 300), 10 ** random.uniform(-3, 9, 300), range(300), strict=True
    ):
        ticks = ticks_of(Axis(), (low, low + span), most % 10)
        places = np.array([place for place, _ in ticks])
        assert 2 <= len(ticks) <= 11 and np.all(np.abs(places - low - span / 2) <= 0.50001 * span)
        assert [float(text.replace(",", "").replace("−", "-")) for _, text in ticks] == pytest.approx(places)


def test_a_new_chart_keeps_the_items(shown):
    view = shown(Chart([Panel([Line([0, 1], [0, 1])])] * 2))
    view.grab()
    items = view.items()
    view.show_chart(Chart([Panel([Dots([0], [0])])] * 2))
    view.grab()
    assert view.items() == items


def test_a_click_takes_the_nearest_dot_and_a_lasso_leaves_out_its_hollow(shown, drag, click):
    dots = Dots(np.array([0.5, 1.5, 9]), np.array([2, 2, 9]), keys=np.array([5, 6, 7]))
    view = shown(Chart([Panel([dots], Axis(limits=(-1, 10)), Axis(limits=(-1, 10)))], drag="lasso"))
    chosen, enclosed = heard(view.chosen), heard(view.enclosed)
    drag(view, (0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3))
    for point in ((9.1, 9), (5, 5)):
        click(view.viewport(), view.to_pixels(*point).toPoint())
    assert [keys.tolist() for keys in enclosed] == [[5]] and chosen == [7]


def test_a_span_takes_whole_bins_and_its_ends_do_not_cross(shown, drag):
    chart = Chart([Panel([], Axis("x", (0, 10)), BARE)], drag=Span(sweeps=True, edges=np.arange(11.0)))
    view = shown(chart)
    drag(view, (6.5, 0), (2.5, 0))
    assert view.span.ends == (2, 7)
    view.show_chart(replace(chart, drag=Span((2, 7), movable=(0, 1))))
    drag(view, (4, 0), (5, 0))
    assert view.span.ends == (2, 7)
    drag(view, (2, 0), (9, 0))
    assert view.span.ends == (7, 7)


def test_a_stack_zooms_across_with_ctrl_and_prints_what_is_in_view(shown, qtbot):
    spike = np.where(np.arange(100_000) == 70_001, 1.0, 0.0)
    panel = Panel([Line(np.arange(len(spike)), spike)], Axis("t", (0, len(spike))), Axis(limits=(-1, 1)))
    view = shown(Chart([panel, panel], stacked=True, zoom="ctrl"))
    x, y = view.to_pixels(70_001, 0.5).toPoint().toTuple()
    assert np.ptp(charts.to_pixels(view.grab().toImage())[y, x - 2 : x + 3, 0]) > 50
    scroll(view, QPointF(x, y))
    assert view.frames[0].limits() == (0, len(spike))
    for _ in range(5):
        scroll(view, QPointF(x, y), KEYS.ControlModifier)
    assert view.to_pixels(70_001, 0.5, 1).x() == pytest.approx(x, abs=3) and view.frames[1].limits(True) == (
        1,
        -1,
    )
    assert np.ptp(view.exporter.chart().panels[1].x.limits) < 30_000
    qtbot.mouseDClick(view.viewport(), LEFT)
    assert view.frames[0].limits() == (0, len(spike))


@pytest.mark.parametrize("names", ["beside", "above", "over"])
def test_a_bar_is_chosen_by_a_click_and_by_the_keys(shown, click, qtbot, names):
    bars = [Bar(f"bar {place}", 3 - place, tip="more") for place in range(3)]
    view = shown(Chart([bar_list(bars, "Count", Listing(names, (26, 30)))], tip=bar_tips(bars)))
    chosen = heard(view.chosen)
    click(view.viewport(), charts.middle(view, 2))
    click(view.viewport(), QPoint(50, 250))
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Return):
        qtbot.keyClick(view, key)
    assert chosen == [2, 1] and view.tip_at(view.box_of(0).center()) == "bar 0: 3\nmore"
    assert view.accessibleDescription() == "bar 0: 3; bar 1: 2; bar 2: 1"


def test_a_matrix_of_a_hundred_classes_zooms_and_pans_to_a_cell_that_can_be_clicked(
    shown, qtbot, click, drag
):
    values = np.random.default_rng(0).random((100, 100))
    view = shown(values_chart(values, values, [f"class {n}" for n in range(100)], "Test", ""), (300, 300))
    chosen = heard(view.chosen)
    for _ in range(12):
        scroll(view, view.box_of((70, 20)).center())
    assert view.box_of((70, 20)).width() > 30
    before = view.box_of((70, 20))
    drag(view, (20, 70), (19, 70))
    assert view.box_of((70, 21)).left() == pytest.approx(before.left(), abs=2)
    click(view.viewport(), charts.middle(view, (70, 20)))
    view.set_current((5, 4))
    assert view.frames[0].area.contains(view.box_of((5, 4)).center())
    click(view.viewport(), charts.middle(view, (5, 5)))
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert chosen == [(70, 20), (5, 6)]


def test_moving_a_zoomed_view_changes_no_span_and_is_no_click(shown, drag):
    panel = Panel([], Axis("x", (0, 10)), BARE)
    view = shown(Chart([panel], stacked=True, zoom="wheel", drag=Span((0, 10), movable=(0, 1))))
    told = heard(view.released), heard(view.clicked)
    view.zoom_by(2)
    drag(view, (5, 0), (4, 0))
    assert view.frames[0].limits() == pytest.approx((3.5, 8.5), abs=0.05)
    assert told == ([], []) and view.span.ends == (0, 10)


@pytest.mark.parametrize("in_card", [False, True])
def test_a_rest_gives_the_tip_and_a_right_click_the_export_menu(qtbot, in_card):
    card, bars = Card(), [Bar("<b>a", 1)]
    view = ChartView("Test", card=card if in_card else None)
    card.body.addWidget(view)
    qtbot.addWidget(card)
    view.show_chart(Chart([bar_list(bars, "Count")], tip=bar_tips(bars)))
    card.show()
    at = charts.middle(view, 0)
    QCoreApplication.sendEvent(view.viewport(), QHelpEvent(QEvent.Type.ToolTip, at, view.mapToGlobal(at)))
    assert "&lt;b&gt;a: 1" in QToolTip.text()
    right_click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, view.mapToGlobal(at))
    QCoreApplication.sendEvent(view.viewport(), right_click)
    menu = QApplication.activePopupWidget()
    assert menu.actions()[0].text() == "Save figure…"
    menu.close()


def test_a_right_click_makes_an_axis_logarithmic_for_this_chart_the_next_and_the_figure(shown, qtbot):
    def stack(values):
        above = Panel([Dots(values, [1, 2, 3])], Axis("Size", (0, 2000)), Axis("Count"))
        return Chart(
            [above, Panel([Line(values, [1, 1, 1])], Axis(limits=(0, 2000), ticks=()))], stacked=True
        )

    def choose(caption):
        view.customContextMenuRequested.emit(view.rect().center())
        menu = QApplication.activePopupWidget()
        (action,) = (action for action in menu.actions() if action.text() == caption and action.isVisible())
        qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())

    def gaps(panel):
        return np.diff([view.to_pixels(x, 1, panel).x() for x in (10, 100, 1000)])

    view = shown(stack([10, 100, 1000]))
    choose("Logarithmic x axis")
    view.show_chart(stack([1, 100, 1000]))
    assert [*gaps(0), *gaps(1)] == pytest.approx([gaps(0)[0]] * 4)
    view.exporter.menu.actions()[0].trigger()
    dialog = view.findChild(FigureDialog)
    assert dialog.editor.log.isChecked() and dialog.chart().panels[0].x.title == "Size, log scale"
    dialog.reject()
    choose("Logarithmic x axis")
    assert gaps(0)[1] == pytest.approx(10 * gaps(0)[0])
    view.show_chart(values_chart(np.eye(2), np.eye(2), ["a", "b"], "", ""))
    view.exporter.opening.emit()
    assert not any(action.isVisible() for action in view.log_actions)
