"""The table for the paper: every measure against all classes, and for the chosen one its pairs of classes."""

import math
from functools import partial

from PySide6.QtGui import QGuiApplication

from klgui.core.text import counted
from klgui.exploration.statistics_table import MOST_PAIRED, Row, StatisticsTable, statistics_table
from klgui.features.extractor import FEATURE
from klgui.figures.bars import Bar, bar_list
from klgui.figures.chart import ACCENT, INK, PALE, Chart, Line, Listing
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.pages.explore.view import DataPane
from klgui.ui.units import units
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.table import TextTable

_LEVEL, _MOST_COLUMNS = 0.05, 12


class StatisticsView(DataPane):
    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model, "Testing every measurement")
        self.found: StatisticsTable | None = None
        self._rows: list[Row] = []
        self.table, self.pairs = TextTable("Statistics", self._row_chosen), TextTable("Pairs of classes")
        self.copy_button = button("Copy methods paragraph", self._copy, "link")
        self._all = Card(header=[self.copy_button], body=[(self.table, 1)])
        self._chosen = Card(body=[(self.pairs, 1)])
        column_of(self.content, (self._all, 3), (self._chosen, 2), spacing=12)
        self.exporter = PlotExporter(self._all, "Table of statistics", self._chart)

    def refresh(self) -> None:
        if dataset := self.state.dataset:
            settings = {FEATURE.key: self.model.feature}
            self.ask((dataset.digest, dataset.tree, settings), partial(statistics_table, dataset, settings))

    def show_found(self, found: StatisticsTable | None) -> None:
        self.found = found
        self._rows = rows = sorted(found.rows if found else (), key=lambda row: (row.p_adjusted, -row.effect))
        if not found:
            return
        real = sum(row.p_adjusted < _LEVEL for row in rows)
        measured = counted(len(rows), "measurement")
        finding = f"The classes differ in {real} of {measured}, most in {rows[0].title}"
        self.heading.set(
            finding if real else "No measurement differs by more than chance",
            f"Corrected p allows for testing them all. Each {found.tested} counts once.",
        )
        names = [own.name for own in rows[0].classes][:_MOST_COLUMNS]
        more = " The export has all classes." * (len(rows[0].classes) > _MOST_COLUMNS)
        words = f"Each class's median, and its number of {found.tested}s. The effect runs from 0 to 1.{more}"
        self._all.set_title("All classes", words)
        headers = ["Measurement", "Effect (95% interval)", "p", "Corrected p", *names]
        self.table.set_rows(headers, list(map(_cells, rows)))
        self.table.selectRow(0)

    def _row_chosen(self, place: int) -> None:
        row = self._rows[place]
        words = "1 means that the first is always higher, and −1 that it is always lower."
        words = words if row.pairs else f"Given for up to {MOST_PAIRED} classes."
        self._chosen.set_title(f"{row.title}: each two classes", words)
        pairs = sorted(row.pairs, key=lambda pair: (pair.p_adjusted, -abs(pair.effect)))
        cells = [[one.a, one.b, _effect(one.effect, one.interval), _p(one.p_adjusted)] for one in pairs]
        self.pairs.set_rows(["First", "Second", "Effect (95% interval)", "Corrected p"], cells)

    def _chart(self) -> Chart | None:
        if not self.found:
            return None
        rows = [row for row in self._rows if row.effect >= 0]
        bars = [
            Bar(row.title, row.effect, f"p {_p(row.p_adjusted)}", ACCENT if row.p_adjusted < _LEVEL else PALE)
            for row in rows
        ]
        spans = [Line(row.interval, [place, place], INK) for place, row in enumerate(rows)]
        panel = bar_list(bars, "Effect (epsilon squared), with corrected p", Listing(), further=spans)
        return Chart([panel], self.found.methods, table=partial(self.found.cells, units.of))

    def _copy(self) -> None:
        assert self.found
        QGuiApplication.clipboard().setText(self.found.methods)
        self.context.notifier.show("Copied the methods paragraph of this table.", "info")


def _cells(row: Row) -> list[str]:
    tested = _effect(row.effect, row.interval), _p(row.p), _p(row.p_adjusted)
    factor = units.factor(row.dimension)
    medians = (f"{own.median * factor:.3g} ({own.n:,})" for own in row.classes[:_MOST_COLUMNS])
    return [units.title(row.dimension), *tested, *medians]


def _effect(effect: float, interval: tuple[float, float]) -> str:
    return "–" if math.isnan(effect) else f"{effect:z.2f} ({interval[0]:z.2f} to {interval[1]:z.2f})"


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
