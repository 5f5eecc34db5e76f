"""A pad to draw on, beside what a model trained on the open data makes of the drawing."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QLabel, QSizePolicy

from klgui.data.dataset import DataSource, Motion
from klgui.data.demos import PREFIX
from klgui.exploration.explanations.leaderboard import percent
from klgui.features.motion import DISTANCE, HEIGHT_DIFFERENCE, SPEED, length
from klgui.figures.bars import Bar, bar_list
from klgui.figures.chart import ACCENT, Chart, Column, Listing, Styled
from klgui.figures.histograms import Party, node_colours
from klgui.models.drawing.forms import CROSSING_SECONDS, Drawing, PathForm
from klgui.models.drawing.judge import Judge, Verdict
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.explanation.charts import PROFILES, profiles_chart, score_bar
from klgui.ui.jobs import CANCELLED, Task
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import AT_TOP, Banner, Card, hbox, holder, vbox
from klgui.ui.widgets.controls import LabelledSlider, button
from klgui.ui.widgets.labels import CENTRE, Heading, Label, named
from klgui.ui.widgets.painting import Painted, block, write
from klgui.ui.widgets.thumbnails import to_image
from klgui.ui.wording import LENGTH, TIME, units

_DEMOS = {"digits": "Draw a digit", "pairs": "Draw a walk"}
_HEADS = {"kl": "KL (nats)", "js": "JS (bits)", "emd": "Earth mover's"}
_LEAST_ROW = 16
_FAR = "It is far from all the training samples, so do not trust the scores."


class Pad(Painted):
    """The square that takes the mouse's strokes."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Drawing pad")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(140, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.pen_width = 0.05  # of the side
        self.one_stroke = False  # whether a new stroke replaces the last
        self._strokes: list[list[tuple[float, float, float]]] = []
        self._drawing = False

    @property
    def strokes(self) -> tuple[np.ndarray, ...]:
        """As `Drawing` takes them."""
        return tuple(np.array(stroke) for stroke in self._strokes)

    @property
    def square(self) -> QRectF:
        side = min(self.width(), self.height())
        return QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)

    def clear(self) -> None:
        self._strokes, self._drawing = [], False
        self.update()
        self.changed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.clear()
        elif event.button() == Qt.MouseButton.LeftButton and self.square.contains(event.position()):
            self._strokes, self._drawing = [[]] if self.one_stroke else [*self._strokes, []], True
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._drawing:
            return
        place, stroke = (event.position() - self.square.topLeft()) / self.square.width(), self._strokes[-1]
        # Events arrive in bunches while the window is busy, so their own times give the hand's speed.
        now = event.timestamp() / 1000
        if len(stroke) == 1:  # a hand rests a while after it presses
            stroke[0] = (max(stroke[0][0], now - 0.05), *stroke[0][1:])
        stroke.append((now, min(max(place.x(), 0), 1), min(max(place.y(), 0), 1)))
        self.update()
        self.changed.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drawing = False

    def draw(self, painter: QPainter) -> None:
        colours, square = theme.colours, self.square
        block(painter, square, colours.selection, 8)
        if not self._strokes:
            write(painter, square, "Press here, and draw", CENTRE, colours.muted, "title")
        width = self.pen_width * square.width()
        pen = QPen(QColor(colours.text), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.setClipRect(square)
        for stroke in self._strokes:
            points = [square.topLeft() + QPointF(x, y) * square.width() for _, x, y in stroke]
            painter.drawPoint(points[0])
            painter.drawPolyline(points)


class DrawingPage(Page):
    """It covers the current step, so that it also serves in presentation mode and within a tour."""

    needs_data = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.verdict: Verdict | None = None
        self._classes: list[Party] = []
        message = "Training on all the data"
        self._training = Task(self.jobs, self._trained, self, message, on_stop=self._refuse)
        self._judging = Task(self.jobs, self._show, self)
        self.tasks += self._training, self._judging
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.close_button = button("Close", lambda: context.navigator.go(context.navigator.step))
        self.pad, self.table = Pad(), ChartView("Scores and divergences")
        self.profiles = ChartView(PROFILES)
        self.clear_button = button("Clear", self.pad.clear, tip="Or right-click the pad")
        self.seen = named(QLabel(), "The drawing as the model sees it")
        self.note = Label("", "small", wrap=True)
        self.sliders: dict[str, LabelledSlider] = {}
        self._lay_out()
        self.pad.changed.connect(self._drawn)
        self.state.dataset_changed.connect(self.invalidate)

    def refresh(self) -> None:
        self._training.forget()
        self._judging.forget()
        self._cards.hide()
        self.banner.clear()
        self.heading.set("Draw your own", "klgui classifies it while you draw.")
        if not (dataset := self.state.dataset) or not self.state.has_data:
            self._refuse("Drawing needs data to learn from.")
            return
        self.heading.subline.setText(f"Learning from {dataset.size_in_words}…")
        self._training.start(partial(Judge.of, dataset))

    def _refuse(self, reason: str) -> None:
        if reason == CANCELLED:
            return self.banner.say(reason, "info", ("Try again", self.invalidate))
        offers = ((title, partial(self.context.commands.draw, name)) for name, title in _DEMOS.items())
        self.heading.subline.setText("klgui classifies it while you draw.")
        self.banner.say(f"{reason} Try it on a demo:", "info", *offers)

    def _trained(self, judge: Judge) -> None:
        form, colours = judge.form, node_colours(judge.trained.description.tree)
        self._classes = [Party(name, colours[name]) for name in judge.trained.model.classes]
        self.sliders, is_path = {}, isinstance(form, PathForm)
        if isinstance(form, PathForm):
            for dimension, usual in ((DISTANCE, form.apart), (HEIGHT_DIFFERENCE, form.taller)):
                if usual:
                    slider = LabelledSlider(dimension.caption, 0, usual[1], usual[0], usual[1] / 100, _metres)
                    slider.changed.connect(self._drawn)
                    self.sliders[dimension.name] = slider
            self.note.setText(_path_note(form))
        else:
            self.note.setText(
                "Your strokes are centred, scaled and thickened like the training images, and cut down to "
                "{} by {} pixels. Size, place and speed play no part.".format(*form.size)
            )
        self._slider_row.refill(*self.sliders.values())
        scored = f"Scores are by {judge.trained.title}{'' if is_path else ', which sees the whole picture'}."
        self._scores.subline.say(f"{scored} Divergences are those of the plots below.")
        self.pad.one_stroke, self.pad.pen_width = is_path, 0.012 if is_path else 0.06
        self.seen.setVisible(not is_path)
        self._cards.show()
        self._show(None)
        self.pad.clear()

    def _drawn(self) -> None:
        if judge := self._training.current:
            values = {name: slider.value() for name, slider in self.sliders.items()}
            apart, taller = (values.get(dimension.name, 0.0) for dimension in (DISTANCE, HEIGHT_DIFFERENCE))
            work = partial(judge.verdict, Drawing(self.pad.strokes, apart, taller))
            self._judging.keep_up(work)

    def _show(self, verdict: Verdict | None) -> None:
        judge = self._training.current
        assert judge
        self.verdict, form = verdict, judge.form
        most = max(self.table.height() // theme.px(_LEAST_ROW) - 2, 2)
        self.table.show_chart(_scores_chart(self._classes, verdict, most))
        if verdict is None:
            what = "a path" if isinstance(form, PathForm) else "one of the classes"
            self.heading.set(f"Draw {what}", judge.trained.sentence)
            self.profiles.show_chart(None)
            self.seen.clear()
            return
        first, second = (self._classes[place] for place in verdict.ranks[:2])
        best, next_ = (percent(verdict.scores[place]) for place in verdict.ranks[:2])
        facts = [_FAR if verdict.far else f"Its score is {best}, and that of “{second.label}” {next_}."]
        if isinstance(content := verdict.content, Motion):
            speed = length(np.diff(content.position.mean(1), axis=0)).mean() / content.step
            facts.append(f"You moved at {_speed(speed)}.")
        else:
            picture = QPixmap.fromImage(to_image(content.pixels(None, False)))
            self.seen.setPixmap(picture.scaled(self.seen.size(), Qt.AspectRatioMode.KeepAspectRatio))
        lead = "Nearest is" if verdict.far else "That looks like"
        self.heading.set(f"{lead} “{first.label}”", " ".join(facts))
        self.profiles.show_chart(profiles_chart(verdict.profiles, (first, second)))

    def _lay_out(self) -> None:
        self.seen.setFixedSize(theme.px(56), theme.px(56))
        self._slider_row, below = hbox(spacing=16), hbox(self.seen, (self.note, 1))
        drawing = Card("Your drawing", header=[self.clear_button])
        drawing.body.add((self.pad, 1), self._slider_row, below)
        self._scores = Card("How far from each class", body=[(self.table, 1)])
        plots = Card("Its distributions, and the two best classes", body=[(self.profiles, 1)])
        self._cards = holder(hbox((drawing, 2), (vbox((self._scores, 3), (plots, 2)), 3)), spacing=12)
        self.heading.row.addWidget(self.close_button, 0, AT_TOP)
        self.body.add(self.heading, self.banner, (self._cards, 1)).addStretch(0)


def _scores_chart(classes: Sequence[Party], verdict: Verdict | None, most: int) -> Chart:
    """Rows keep the classes' order, so that they can be followed. Where not all fit, the best are shown."""
    shown = sorted((verdict.ranks if verdict else range(len(classes)))[:most])
    bars = [Bar(classes[place].label, 0, " ") for place in shown]
    figures, table = [[""] * len(shown)] * len(_HEADS), []
    if verdict:
        scores, best = verdict.scores, verdict.ranks[0]
        bars = [score_bar(classes[p].label, scores[p], classes[p].colour, p == best) for p in shown]
        divergences = [verdict.divergences[name] for name in _HEADS]
        figures = [
            [Styled(f"{own[p]:.3f}", *((ACCENT, True) if p == own.argmin() else ())) for p in shown]
            for own in divergences
        ]
        numbers = np.transpose([scores, *divergences]).tolist()
        table = [(one.label, *own) for one, own in zip(classes, numbers, strict=True)]
    columns = [Column("Score", [bar.text for bar in bars]), *map(Column, _HEADS.values(), figures)]
    panel = bar_list(bars, "Score (%)", Listing(heights=(_LEAST_ROW, 34), columns=columns, cut=True), 100)
    return Chart([panel], table=lambda: [("class", "score", *_HEADS.values()), *table])


def _metres(value: float) -> str:
    factor, unit = units.fitting(LENGTH, value)
    return f"{value * factor:.2g} {unit}" if value * factor < 10 else f"{value * factor:,.0f} {unit}"


def _speed(value: float) -> str:
    return f"{float(f'{value * units.factor(SPEED):.3g}'):g} {units.name(SPEED)}"


def _path_note(form: PathForm) -> str:
    factor, unit = units.fitting(TIME, form.pace)
    counts = (
        "A pair walks abreast along your line; its speed and the sliders count, and its shape does not."
        if form.example.position.shape[1] > 1
        else "Only speed, acceleration and turning count, and a hand moves unlike the real thing."
    )
    return (
        f"The pad stands for {_metres(form.width)}, and a second of your hand for {form.pace * factor:.3g} "
        f"{unit}: crossing it in {CROSSING_SECONDS:g} seconds gives the data's mean speed, "
        f"{_speed(form.speed)}. {counts}"
    )


def show_drawing(context: AppContext, demo: str) -> None:
    """On the open data, or on a demo once that is open."""
    if not demo:
        context.navigator.cover(DrawingPage(context))
        return

    def opened(step: str) -> None:
        context.navigator.moved.disconnect(opened)
        if context.state.dataset and context.state.dataset.source.location == PREFIX + demo:
            show_drawing(context, "")

    context.navigator.moved.connect(opened)
    context.commands.open(DataSource(PREFIX + demo))
