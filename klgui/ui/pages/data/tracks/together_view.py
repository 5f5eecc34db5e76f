"""Find pairs: a scene on its own clock, with companions joined by lines, to correct and to take further."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QFileDialog

from klgui.core.cache import digest
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset, DataSource
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.paths import Paths
from klgui.exploration.together.companions import Company, Pair, find_company, pair_rows, pairs_in
from klgui.exploration.together.scenes import Scene, id_of
from klgui.figures.chart import ACCENT, Table
from klgui.storage.spreadsheet import write_csv
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import DataView
from klgui.ui.context.settings import SettingsKey
from klgui.ui.jobs import Task
from klgui.ui.log import home_folder
from klgui.ui.pages.data.tracks.ink import Ink
from klgui.ui.pages.data.tracks.path_canvas import REACH, PathCanvas, dots, draw_dots
from klgui.ui.pages.data.tracks.player import Player
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card, hbox
from klgui.ui.widgets.controls import Choice, button
from klgui.ui.widgets.table import TextTable


class Verdicts(msgspec.Struct, frozen=True):
    """The user's own, by the names of the two samples."""

    confirmed: tuple[tuple[str, str], ...] = ()
    rejected: tuple[tuple[str, str], ...] = ()


SETTINGS = SettingsKey("together", Verdicts())


class TogetherView(DataView):
    filtered = shows_facts = shows_selection = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.company: Company | None = None
        self.groups: list[list[int]] = []
        self.pairs: list[Pair] = []  # of the scene that shows, the least sure first
        self.canvas, self.player = PathCanvas(self.jobs, "The scene", pans=True), Player("Time in the scene")
        self.scenes = Choice({}, "Scene", self.invalidate, letters=18)
        self.table = TextTable("Pairs", self._row_chosen)
        self.table.setMinimumHeight(theme.px(170))
        self.confirm_button = button("Confirm", partial(self._judge, True))
        self.reject_button = button("Reject", partial(self._judge, False))
        self.open_button = button("Open as pairs", self._open, "primary")
        self.model_button = button("Give to a saved model…", self._choose_model)
        self.save_button = button("Save as CSV…", lambda: context.export_csv("pairs", self._rows()))
        self._finding = Task(self.jobs, self._found, self)
        self._laying_out = Task(self.jobs, self._laid, self)
        self._list = Card(body=[self.table, hbox(self.confirm_button, self.reject_button)])
        self._further = Card("Take the pairs further")
        self._further.body.add(self.open_button, self.model_button, self.save_button)
        self.body.add((self.canvas, 1), hbox((self.player, 1), self.scenes))
        self.cards.add(self._list, self._further)
        self.canvas.overlay, self.canvas.dimmed = self._draw_over, True
        self.canvas.clicked.connect(self._clicked)
        self.player.moved.connect(self.canvas.update)

    @property
    def _scene(self) -> Scene:
        assert self.company
        return self.company.scenes[max(self.scenes.currentIndex(), 0)]

    def refresh(self) -> None:
        dataset = self.state.data
        key = [None if sample.excluded else sample.content for sample in dataset.samples]
        if self._finding.request(key, partial(find_company, dataset, 0)):
            self._forget("Finding pairs…")
        elif self.company:
            self._found(self.company)

    def reset(self) -> None:
        self._finding.forget()
        self._forget("")

    def hidden(self) -> None:
        self.player.set_playing(False)

    def finding(self, dataset: Dataset) -> tuple[str, str] | None:
        if not self.company:
            return None
        tracks = sum(len(s.members) for s in self.company.scenes)
        larger = sum(len(g) > 2 for g in self.groups)
        line = "They stay closer, and move more alike, than strangers in the same scene do."
        line += f" There {'is' if larger == 1 else 'are'} {counted(larger, 'larger group')}." * bool(larger)
        found = f"{counted(len(pairs_in(self.groups)), 'pair')} among {counted(tracks, 'track')}"
        return found, line if self.groups else "No two stay closer, or move more alike, than strangers do."

    def hint(self, dataset: Dataset) -> str:
        return "Click two movers to confirm or reject them as a pair. Scroll to zoom."

    def show_selection(self, selection: np.ndarray) -> None:
        self.canvas.mark(selection)
        is_two = self.company and len(selection) == 2 and np.isin(selection, self._scene.members).all()
        listed = tuple(selection.tolist()) in self.pairs
        self.confirm_button.setText("Confirm" if listed or not is_two else "Add this pair")
        self.confirm_button.setEnabled(bool(is_two))
        self.reject_button.setEnabled(listed)

    def _forget(self, message: str) -> None:
        self.company, self.groups, self.pairs, self.canvas.message = None, [], [], message
        self._laying_out.forget()
        self.canvas.set_paths(None)
        self.player.set_span(0.0)
        self.card_column.setEnabled(False)

    def _found(self, company: Company) -> None:
        self.company, dataset, verdicts = company, self.state.data, self.state.settings.get(SETTINGS)
        self.scenes.set_options({scene.name: scene.name for scene in company.scenes})
        self.scenes.setVisible(len(company.scenes) > 1)
        index_of = {dataset.samples[i].name: i for scene in company.scenes for i in scene.members.tolist()}
        confirmed, rejected = (
            [(index_of[a], index_of[b]) for a, b in own if a in index_of and b in index_of]
            for own in (verdicts.confirmed, verdicts.rejected)
        )
        self.groups, members = company.groups(confirmed, rejected), self._scene.members.tolist()
        self.pairs = sorted(pairs_in([own for own in self.groups if own[0] in members]), key=company.score)
        names = (" + ".join(id_of(dataset, index) for index in pair) for pair in self.pairs)
        rows = [
            (name, percent(company.score(pair)), "yes" * (pair in confirmed))
            for name, pair in zip(names, self.pairs, strict=True)
        ]
        self.table.set_rows(("Pair", "Score", "Confirmed"), rows)
        self._list.set_title("Least sure first")
        self.card_column.setEnabled(True)
        self._further.setEnabled(bool(self.groups))
        motions: list[Any] = [dataset.samples[index].content for index in members]
        if self._laying_out.request(motions, lambda _: Paths.of(motions, members)):
            self.canvas.set_paths(None)
        self.show_selection(self.state.selection)
        self.canvas.update()
        self.reworded.emit()

    def _laid(self, paths: Paths) -> None:
        self.canvas.set_paths(paths, Ink.of(self.state.data, ""))
        begins = self._scene.begins - self._scene.begins.min()
        self.player.set_span(float((begins + paths.durations).max()), float(np.median(paths.durations)))
        if self.pairs:
            self._turn_to(self.pairs[-1])

    def _movers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those that are under way: their pixels and their indices."""
        assert self.canvas.paths
        x, y, owner = self.canvas.paths.at(self.player.time - self._scene.begins + self._scene.begins.min())
        return *self.canvas.frame.pixels(x, y), owner

    def _draw_over(self, painter: QPainter) -> None:
        x, y, owner = self._movers()
        at = dict(zip(owner.tolist(), map(QPointF, x, y), strict=True))
        painter.setPen(QPen(theme.colour(ACCENT, 0.35), theme.px(18), c=Qt.PenCapStyle.RoundCap))
        painter.drawLines([QLineF(at[a], at[b]) for a, b in self.pairs if a in at and b in at])
        chosen = np.isin(owner, self.canvas.marked)
        dots(painter, x[chosen], y[chosen], theme.colours.text, theme.px(14))
        draw_dots(painter, x, y, owner, self.canvas.ink, theme.px(9))

    def _clicked(self, point: QPointF, keys: Qt.KeyboardModifier) -> None:
        x, y, owner = self._movers()
        gaps, before = np.hypot(x - point.x(), y - point.y()), self.state.selection
        hit = owner[[gaps.argmin()]] if len(gaps) and gaps.min() <= REACH else owner[:0]
        self.state.select(np.union1d(before, hit) if len(before) == len(hit) == 1 else hit)

    def _row_chosen(self, row: int) -> None:
        self.state.select(self.pairs[row])
        self._turn_to(self.pairs[row])

    def _turn_to(self, pair: Pair) -> None:
        if paths := self.canvas.paths:
            places = self._scene.members.searchsorted(pair)
            begins = self._scene.begins[places] - self._scene.begins.min()
            self.player.set_time(float(begins.max() + (begins + paths.durations[places]).min()) / 2)

    def _judge(self, together: bool) -> None:
        first, second = (self.state.data.samples[index].name for index in self.state.selection)
        now = self.state.settings.get(SETTINGS)
        confirmed, rejected = (
            (*(pair for pair in own if pair != (first, second)), *[(first, second)] * is_this)
            for own, is_this in ((now.confirmed, together), (now.rejected, not together))
        )
        self.state.settings.put(SETTINGS, Verdicts(confirmed, rejected))
        self.refresh()

    def _rows(self) -> Callable[[Progress], Table]:
        assert self.company
        rows = pair_rows(self.state.data, self.company, self.groups)
        return lambda _: rows

    def _keep(self, then: Callable[[Path], object]) -> None:
        """In klgui's own folder, where a project of the pairs finds them again."""
        dataset, rows = self.state.data, self._rows()
        path = home_folder() / "pairs" / digest(dataset.digest, self.groups) / f"{dataset.name} pairs.csv"

        def write(progress: Progress) -> Path:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_csv(path, rows(progress))
            return path

        self.jobs.start(f"export {path}", write, then, message=f"Writing {path.name}", lasting=True)

    def _open(self) -> None:
        self._keep(lambda path: self.context.commands.open(DataSource(str(path))))

    def _choose_model(self) -> None:
        if model := QFileDialog.getOpenFileName(self, "Choose a model of pairs", "", "Models (*.klmodel)")[0]:
            self._keep(lambda path: self.context.commands.open_model(Path(model), [str(path)]))
