"""How many objects of each class each image holds."""

from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.exploration.objects import Counts, objects_in
from klgui.figures.objects import counts_chart
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import DataView
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.table import TextTable


class CountsView(DataView):
    filtered = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.chart = ChartView("Counts by image", card=self, clickable=True)
        self.table = TextTable("Counts", self._choose)
        self.body.add((self.chart, 1), (self.table, 1))
        self.chart.chosen.connect(self.table.selectRow)

    def refresh(self) -> None:
        counts = Counts.of(self.state.data)
        header, *rows = counts.table()
        self.chart.show_chart(counts_chart(self.state.data, counts))
        self.table.set_rows(header, [list(map(str, row)) for row in rows], range(1, len(rows) + 1))

    def finding(self, dataset: Dataset) -> tuple[str, str]:
        counts = Counts.of(dataset)
        images, sums = len(counts.images), counts.numbers.sum(axis=0)
        each = (f"{name}: {n / max(images, 1):,.1f}" for name, n in zip(counts.classes, sums, strict=True))
        title = f"{counted(sums.sum(), 'object')} in {counted(images, 'image')}"
        return title, f"On average in an image, {listed(each, 6)}."

    def hint(self, dataset: Dataset) -> str:
        return "Click a column or a row to see that image. Export saves the table."

    def _choose(self, row: int) -> None:
        self.state.show_class("")
        self.state.select(objects_in(self.state.data, self.table.content.rows[row][0]))
