"""A pad to draw on, beside what a model trained on the open data makes of the drawing."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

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
from klgui.ui.task import Task
from klgui.ui.theme import theme
from klgui.ui.tools.drawing.pad import Pad
from klgui.ui.units import LENGTH, TIME, units
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Banner, Card, clear_layout, row_of
from klgui.ui.widgets.controls import LabelledSlider, button
from klgui.ui.widgets.labels import Heading, Label
from klgui.ui.widgets.thumbnails import to_image

_DEMOS = {"digits": "Draw a digit", "pairs": "Draw a walk"}
_HEADS = {"kl": "KL (nats)", "js": "JS (bits)", "emd": "Earth mover's"}
_LEAST_ROW = 16
_FAR = "It is far from all the training samples, so do not trust the scores."


class DrawingPage(Page):
    """It covers the current step, so that it also serves in presentation mode and within a tour."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.judge: Judge | None = None
        self.verdict: Verdict | None = None
        self._classes: list[Party] = []
        self._training, self._judging = f"drawing-model-{id(self)}", Task(self.jobs, self._show, self)
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.close_button = button("Close", lambda: context.navigator.go(context.navigator.step))
        self.pad, self.table = Pad(), ChartView("Scores and divergences")
        self.profiles = ChartView(PROFILES)
        self.clear_button = button("Clear", self.pad.clear, tip="Or right-click the pad")
        self.seen, self.note = QLabel(), Label("", "small", wrap=True)
        self.sliders: dict[str, LabelledSlider] = {}
        self._lay_out()
        self.pad.changed.connect(self._drawn)
        self.state.dataset_changed.connect(self.invalidate)

    def refresh(self) -> None:
        self.hidden()
        self.judge = None
        self._cards.hide()
        self.banner.clear()
        self.heading.set("Draw your own", "klgui classifies it while you draw.")
        if not (dataset := self.state.dataset) or not self.state.has_data:
            self._refuse("Drawing needs data to learn from.")
            return
        self.heading.subline.setText(f"Learning from {dataset.size_in_words}…")
        self.jobs.start(
            self._training,
            partial(Judge.of, dataset),
            self._trained,
            message="Training on all the data",
            on_error=lambda failure: self._refuse(failure.message),
            on_cancel=lambda: self.banner.say("Cancelled.", "info", ("Try again", self.invalidate)),
        )

    def hidden(self) -> None:
        self.jobs.cancel(self._training)
        self._judging.forget()

    def _refuse(self, reason: str) -> None:
        offers = ((title, partial(self.context.commands.draw, name)) for name, title in _DEMOS.items())
        self.heading.subline.setText("klgui classifies it while you draw.")
        self.banner.say(f"{reason} Try it on a demo:", "info", *offers)

    def _trained(self, judge: Judge) -> None:
        self.judge, form, colours = judge, judge.form, node_colours(judge.trained.description.tree)
        self._classes = [Party(name, colours[name]) for name in judge.trained.model.classes]
        clear_layout(self._slider_row)
        self.sliders, is_path = {}, isinstance(form, PathForm)
        if isinstance(form, PathForm):
            for dimension, usual in ((DISTANCE, form.apart), (HEIGHT_DIFFERENCE, form.taller)):
                if usual:
                    slider = LabelledSlider(dimension.caption, 0, usual[1], usual[0], usual[1] / 100, _metres)
                    slider.changed.connect(self._drawn)
                    self._slider_row.addWidget(slider)
                    self.sliders[dimension.name] = slider
            self.note.setText(_path_note(form))
        else:
            self.note.setText(
                "Your strokes are centred, scaled and thickened like the training images, and cut down to "
                "{} by {} pixels. Size, place and speed play no part.".format(*form.size)
            )
        scored = f"Scores are by {judge.trained.title}" + (
            "." if is_path else ", which sees the whole picture."
        )
        self._scores.set_title(
            "How far from each class", f"{scored} Divergences are those of the plots below."
        )
        self.pad.one_stroke, self.pad.pen_width = is_path, 0.012 if is_path else 0.06
        self.pad.hint = "Press here, and draw"
        self.seen.setVisible(not is_path)
        self._cards.show()
        self._show(None)
        self.pad.clear()

    def _drawn(self) -> None:
        if self.judge:
            values = {name: slider.value() for name, slider in self.sliders.items()}
            apart, taller = (values.get(dimension.name, 0.0) for dimension in (DISTANCE, HEIGHT_DIFFERENCE))
            work = partial(self.judge.verdict, Drawing(self.pad.strokes, apart, taller))
            self._judging.keep_up(work)

    def _show(self, verdict: Verdict | None) -> None:
        assert self.judge
        self.verdict, form = verdict, self.judge.form
        most = max(self.table.height() // theme.px(_LEAST_ROW) - 2, 2)
        self.table.show_chart(_scores_chart(self._classes, verdict, most))
        if verdict is None:
            what = "a path" if isinstance(form, PathForm) else "one of the classes"
            self.heading.set(f"Draw {what}", self.judge.trained.sentence)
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
        self.heading.set(
            f"{'Nearest is' if verdict.far else 'That looks like'} “{first.label}”", " ".join(facts)
        )
        self.profiles.show_chart(profiles_chart(verdict.profiles, (first, second)))

    def _lay_out(self) -> None:
        drawing, self._scores, plots = (
            Card("Your drawing"),
            Card(),
            Card("Its distributions, and the two best classes"),
        )
        self._slider_row, below = QHBoxLayout(), QHBoxLayout()
        self._slider_row.setSpacing(16)
        self.seen.setFixedSize(theme.px(56), theme.px(56))
        self.seen.setAccessibleName("The drawing as the model sees it")
        below.addWidget(self.seen)
        below.addWidget(self.note, 1)
        drawing.header.addWidget(self.clear_button)
        drawing.body.addWidget(self.pad, 1)
        drawing.body.addLayout(self._slider_row)
        drawing.body.addLayout(below)
        self._scores.body.addWidget(self.table, 1)
        plots.body.addWidget(self.profiles, 1)
        right = QVBoxLayout()
        right.addWidget(self._scores, 3)
        right.addWidget(plots, 2)
        self._cards = QWidget()
        row = row_of(self._cards)
        row.addWidget(drawing, 2)
        row.addLayout(right, 3)
        self.heading.row.addWidget(self.close_button, 0, Qt.AlignmentFlag.AlignTop)
        self.body.addWidget(self.heading)
        self.body.addWidget(self.banner)
        self.body.addWidget(self._cards, 1)
        self.body.addStretch(0)


def _scores_chart(classes: Sequence[Party], verdict: Verdict | None, most: int) -> Chart:
    """Rows keep the classes' order, so that they can be followed. Where not all fit, the best are shown."""
    shown = sorted((verdict.ranks if verdict else range(len(classes)))[:most])
    bars = [Bar(classes[place].label, 0, " ") for place in shown]
    figures, table = [[""] * len(shown)] * len(_HEADS), []
    if verdict:
        bars = [
            score_bar(classes[p].label, verdict.scores[p], classes[p].colour, p == verdict.ranks[0])
            for p in shown
        ]
        divergences = [verdict.divergences[name] for name in _HEADS]
        figures = [
            [Styled(f"{own[p]:.3f}", *((ACCENT, True) if p == own.argmin() else ())) for p in shown]
            for own in divergences
        ]
        table = list(
            zip(
                (one.label for one in classes),
                *np.array([verdict.scores, *divergences]).tolist(),
                strict=True,
            )
        )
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
