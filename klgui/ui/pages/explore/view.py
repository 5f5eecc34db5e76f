"""The base of the Explore page's views, and the message that stands in for one that has nothing to show."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from klgui.core.progress import Progress
from klgui.ui.context.page import Pane
from klgui.ui.jobs import Task
from klgui.ui.pages.explore.model import ComparedSides, ExploreModel
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import STRETCH, column_of, hbox
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import CENTRE, Label

GAP = 12
_PAUSE_MS = 120


class Notice(QWidget):
    def __init__(self, retry: Callable[[], object]) -> None:
        super().__init__()
        self.label = Label("", "muted", wrap=True, align=CENTRE)
        self.retry_button = button("Try again", retry, "link")
        column_of(self, STRETCH, self.label, (self.retry_button, Qt.AlignmentFlag.AlignHCenter), STRETCH)

    def say(self, text: str, problem: str = "") -> None:
        """A `problem` takes the place of the text, with the offer to try again."""
        self.label.setText(problem or text)
        self.retry_button.setVisible(bool(problem))


class ExploreView(Pane):
    """Put the main picture in `main` and cards in `aside`; draw in `draw`."""

    aside_share = 0.27

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model.context)
        self.model = model
        main, self._aside = QWidget(), QWidget()
        self.main, self.aside = column_of(main, spacing=GAP), column_of(self._aside, spacing=GAP)
        self.body.add((hbox((main, 1), self._aside, spacing=GAP), 1))
        model.emptied.connect(self.clear)
        model.tested.connect(self.show_tests)
        theme.changed.connect(self._redraw)

    def task(self, message: str = "", on_done: Callable[[Any], object] | None = None) -> Task[Any]:
        """Background work that stops while the view is hidden. By default, its end redraws the view."""
        task = Task(self.jobs, on_done or self._redraw, self, message, delay=_PAUSE_MS, on_stop=self._redraw)
        self.tasks.append(task)
        return task

    def retry(self) -> None:
        for task in self.tasks:
            if task.problem:
                task.forget()
        self.invalidate()

    def draw(self, subject: ComparedSides) -> None:
        raise NotImplementedError

    def show_tests(self) -> None:
        """It has become known which sides, or classes, differ by no more than chance."""
        self.invalidate()

    def clear(self) -> None:
        """Let go of everything that came from the summary."""
        for task in self.tasks:
            task.forget()

    def refresh(self) -> None:
        self.model.prepare()
        if self.model.subject and self.model.ticked:
            self.draw(self.model.subject)

    def hidden(self) -> None:
        self.invalidate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.share_width()

    def share_width(self) -> None:
        least = min(theme.px(290), self.width() // 3)
        self._aside.setFixedWidth(max(least, round(self.aside_share * self.width())))

    def _redraw(self, outcome: object = None) -> None:
        self.share_width()
        self.invalidate()


class DataPane(Pane):
    """One piece of work on all the data. Call `ask` in `refresh`, and fill `content` in `show_found`."""

    def __init__(self, model: ExploreModel, message: str) -> None:
        super().__init__(model.context)
        self.model, self._message, self.content, self.notice = model, message, QWidget(), Notice(self.forget)
        self._work = Task(self.jobs, self._arrived, self, message, on_stop=partial(self.notice.say, ""))
        self.tasks.append(self._work)
        self.body.add((self.content, 1), (self.notice, 1))
        self.state.data_replaced.connect(self.forget)

    def ask(self, key: object, work: Callable[[Progress], object]) -> None:
        if self._work.request(key, work):
            self._arrived(None)

    def show_found(self, found: Any) -> None:
        """None while there is nothing to show."""
        raise NotImplementedError

    def forget(self) -> None:
        self._work.forget()
        self._arrived(None)
        self.invalidate()

    def _arrived(self, found: object) -> None:
        self.notice.say(f"{self._message}…")
        self.notice.setVisible(found is None)
        for widget in (self.content, self.heading):
            widget.setVisible(found is not None)
        self.show_found(found)
