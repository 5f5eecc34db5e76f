"""A survey's question as a card: what there is to see, and a button for each answer."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from klgui.core.diagnostics import Diagnostic
from klgui.core.palette import class_colour
from klgui.data.images.channels import with_contrast
from klgui.data.plan import DataSource
from klgui.data.preview import Evidence, evidence_for
from klgui.figures.chart import Axis, Bitmap, Chart, Dots, Line, Panel
from klgui.figures.pictures import to_rgba
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.jobs import Jobs, Task
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import STRETCH, Card, Remedy, hbox, remedy_button, vbox
from klgui.ui.widgets.controls import button, restyle
from klgui.ui.widgets.labels import ElidedLabel, Heading, Label
from klgui.ui.widgets.table import TextTable


class QuestionCard(Card):
    def __init__(
        self, jobs: Jobs, question: Diagnostic, source: DataSource, answers: Sequence[Remedy]
    ) -> None:
        """The likeliest of the `answers` comes first."""
        super().__init__()
        self.setAccessibleName("Question")
        self.question = Label(question.text, "title", wrap=True)
        self.tables: list[TextTable] = []
        self.plot: ChartView | None = None
        self.buttons = [remedy_button(*answer) for answer in answers]
        restyle(self.buttons[0], "role", "primary")
        self._evidence, self.row = hbox(spacing=14), hbox(*self.buttons, STRETCH)
        self.body.add(self.question, self._evidence, self.row).setSpacing(12)
        Task(jobs, self._show, self).start(partial(evidence_for, question, source))

    def _show(self, evidence: Evidence) -> None:
        for title, (headers, *rows) in evidence.tables.items():
            self.tables.append(table := TextTable(title))
            table.set_rows(headers, rows)
            table.setFixedHeight(theme.px(24 * len(rows) + 50))
            self._evidence.add((vbox(ElidedLabel(title, "muted"), table, STRETCH, spacing=4), 1))
        if chart := _chart(evidence):
            self.plot = ChartView("What the data looks like", has_table=False)
            self.plot.setFixedHeight(theme.px(220))
            self.plot.show_chart(chart)
            self._evidence.addWidget(self.plot, 1)


def ask_question(
    context: AppContext,
    question: Diagnostic,
    source: DataSource,
    answers: Sequence[Remedy],
    settings: Callable[[], object] | None = None,
) -> None:
    """In place of the step, until it is answered or given up."""

    def leave(then: Callable[[], object] | None = None) -> None:
        context.navigator.go(context.navigator.step)
        if then:
            then()

    answers = [(text, partial(leave, act)) for text, act in answers]
    page, card = Page(context), QuestionCard(context.jobs, question, source, answers)
    if settings:
        card.row.add(button("Import settings…", partial(leave, settings), "link"))
    card.row.add(button("Cancel", leave, "link"))
    heading = Heading("One question about your data", "Your answer is kept with the study.")
    page.body.add(heading, card, STRETCH)
    context.notifier.clear()
    context.navigator.cover(page)


def _chart(evidence: Evidence) -> Chart | None:
    if evidence.pictures:
        pictures = evidence.pictures.items()
        in_bytes = {name: own if 1 < np.nanmax(own) <= 255 else with_contrast(own) for name, own in pictures}
        panels = [Panel([Bitmap(to_rgba(own))], title=name, to_scale=True) for name, own in in_bytes.items()]
        return Chart(panels, narrowest=6)
    curves, paths = enumerate(evidence.curves.items()), enumerate(evidence.paths.items())
    lines = [Line(np.arange(len(own)) + 1, own, class_colour(n), name, dashes=n) for n, (name, own) in curves]
    dots = [Dots(own[:, 0], own[:, 1], class_colour(n), name, symbol=n, size=2.5) for n, (name, own) in paths]
    if not (lines or dots):
        return None
    return Chart([Panel([*lines, *dots], Axis("Row" if lines else ""), Axis())], legend="above")
