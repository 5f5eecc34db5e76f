"""Choosing the length of windows, or the side of tiles."""

from PySide6.QtWidgets import QLineEdit, QWidget

from klgui.core.errors import KlguiError
from klgui.core.text import counted
from klgui.core.units import time_text
from klgui.data.dataset import Dataset
from klgui.data.pieces.cutting import count_pieces, suggested_settings
from klgui.data.settings import HOP, TILE, WINDOW
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.setting_dialog import SettingDialog
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.form import ParameterForm
from klgui.ui.widgets.labels import Label

_ABOUT = {
    "recording": "Each window becomes a sample. It trains or is tested only if all its rows have one label.",
    "image": "Each tile becomes a sample with its image's label. A model of tiles maps new images.",
}


def cut_caption(dataset: Dataset) -> str:
    settings = dataset.resolved_settings
    if not dataset.is_cut or dataset.noun == "object":
        return "Cut into tiles…" if dataset.kind == "images" else "Cut into windows…"
    return (
        f"Tiles of {TILE.read(settings)} px…"
        if dataset.kind == "images"
        else f"Windows of {time_text(WINDOW.read(settings) or 0, dataset.base_units.time)}…"
    )


class CutDialog(SettingDialog):
    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(context, parent, "", "Cut")
        dataset, column = self.dataset, self.body
        self.setWindowTitle("Cut into tiles" if dataset.kind == "images" else "Cut into windows")
        given = dataset.source.settings if dataset.is_cut else suggested_settings(dataset)
        self.form = ParameterForm((TILE,) if dataset.kind == "images" else (WINDOW, HOP), given)
        self.form.set_time_unit(dataset.base_units.time)
        self.outcome = Label("", wrap=True)
        self.cut_button, self._uncut = self.apply_button, dict.fromkeys((WINDOW.key, HOP.key, TILE.key), "")
        self.whole_button = button(f"Keep {dataset.source_noun}s whole", lambda: self.read_with(self._uncut))
        self.row.insertWidget(0, self.whole_button)
        kept = f" The pieces of one {dataset.source_noun} stay on one side of every test."
        column.addWidget(Label(_ABOUT[dataset.source_noun] + kept, "muted", wrap=True))
        column.addWidget(self.form)
        column.addWidget(self.outcome)
        edited = {*dataset.labelling.corrections, *dataset.labelling.excluded}
        if own := sum(sample.name in edited for sample in dataset.samples if sample.piece):
            text = f"Your labels and exclusions for {counted(own, dataset.noun)} hold only at this size."
            column.addWidget(Label(text, "muted", wrap=True))
        column.addStretch(1)
        self.whole_button.setVisible(dataset.is_cut)
        for key, field in self.form.fields.items():
            if isinstance(field, QLineEdit):
                field.setPlaceholderText("The window's length" if key == HOP.key else "")
                field.textChanged.connect(self._count)
        self._count()

    def _count(self) -> None:
        try:
            count = count_pieces(self.dataset, self.form.values())
            noun = "tile" if self.dataset.kind == "images" else "window"
            text = f"This gives {counted(count, noun)}." if count else "Type a length."
        except KlguiError as error:
            count, text = 0, error.diagnostic.text
        self.outcome.setText(text)
        self.cut_button.setEnabled(count > 0)

    def apply(self) -> None:
        self.read_with({**self._uncut, **self.form.values()})
