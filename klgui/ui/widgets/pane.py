"""The base of the views that share a page."""

from PySide6.QtGui import QAction

from klgui.ui.exporting import Exporter
from klgui.ui.jobs import Jobs
from klgui.ui.page import Page
from klgui.ui.state import State
from klgui.ui.widgets.labels import Heading


class Pane(Page):
    """A page within a page: it has no margins, and its host puts the switch between views in `heading`."""

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self.heading = Heading()
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(10)
        self.body.addWidget(self.heading)

    def export_actions(self) -> list[QAction]:
        exporters = self.findChildren(Exporter)
        return [each.action for each in exporters if each.menu.parentWidget().isVisible()]  # type: ignore[union-attr]
