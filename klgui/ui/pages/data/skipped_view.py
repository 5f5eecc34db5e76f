"""What could not be read, and why."""

from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.view import DataView
from klgui.ui.widgets.table import TextTable


class SkippedView(DataView):
    filtered = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.table = TextTable("Skipped")
        self.body.addWidget(self.table)

    def refresh(self) -> None:
        assert self.state.dataset
        self.table.set_rows(("What", "Why"), [(e.source, e.reason) for e in self.state.dataset.skipped])
