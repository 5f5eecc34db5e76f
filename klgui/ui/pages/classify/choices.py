"""The few choices that the page opens on."""

from collections.abc import Collection
from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QRadioButton, QWidget

from klgui.evaluation.experiment import Experiment, preset_for
from klgui.ui.pages.classify.network_tick import INDENT
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import restyle
from klgui.ui.widgets.labels import Label

BEST, GOOD, MEASURES, PAPER = "best", "good", "measures", "paper"
_TITLES = {
    BEST: "The best result",
    GOOD: "Whatever is unlike the good ones",
    MEASURES: "The three measures side by side",
    PAPER: "The KL kernel of Vasconcelos et al. (2004)",
}


@dataclass(frozen=True)
class Offer:
    sentence: str
    methods: tuple[str, ...] = ()  # none where it is a published protocol, which brings its own
    title: str = ""  # in place of the choice's usual one


_PROTOCOLS = {
    "yucel2019": Offer(
        "How they told who walks with whom: their four methods, settings and test plan.",
        title="The method of Yücel et al. (2019)",
    ),
    "vasconcelos2004": Offer(
        "How they recognised objects from a few photos: their method, four rivals and their test plan."
    ),
}
_KL_KERNEL = Offer("Sums up each sample as a few bell curves, and learns from how those differ.", ("kl-svm",))


def offers(kind: str) -> dict[str, Offer]:
    preset = preset_for(kind)
    return {
        BEST: Offer(
            "Automatic looks at the data in several ways, and learns how much to trust each. Start here.",
            tuple(Experiment().methods),
        ),
        GOOD: Offer(
            "Learns from good samples alone, so it also finds kinds of defect that it never saw.",
            ("one-class",),
        ),
        MEASURES: Offer(
            "Each sample gets its nearest class by KL, Jensen-Shannon and earth mover's distance.",
            ("kl", "js", "emd"),
        ),
        PAPER: _PROTOCOLS[preset] if preset else _KL_KERNEL,
    }


class _Tile(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setObjectName("choice")
        self.radio, self.sentence = QRadioButton(title), Label("", "muted", wrap=True)
        self.sentence.setContentsMargins(INDENT, 0, 0, 0)
        self.column = column_of(self, 3)
        self.column.setContentsMargins(12, 7, 12, 7)
        self.column.addWidget(self.radio)
        self.column.addWidget(self.sentence)
        self.radio.toggled.connect(lambda chosen: restyle(self, "chosen", chosen))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.radio.click()


class Choices(QWidget):
    """None of them is marked while the user has put other methods together."""

    chosen = Signal(str)

    def __init__(self, extra: QWidget) -> None:
        """`extra` goes with the first choice, or with learning from good samples while that is chosen."""
        super().__init__()
        self.setAccessibleName("Three choices")
        self.offers: dict[str, Offer] = {}
        self._tiles = {key: _Tile(title) for key, title in _TITLES.items()}
        self.buttons = {key: tile.radio for key, tile in self._tiles.items()}
        self._group = QButtonGroup(self)
        column = column_of(self, 8)
        for place, tile in enumerate(self._tiles.values()):
            self._group.addButton(tile.radio, place)
            column.addWidget(tile)
        extra.setContentsMargins(INDENT, 5, 0, 0)
        self._extra = extra
        self._tiles[BEST].column.addWidget(extra)
        self._group.idClicked.connect(lambda place: self.chosen.emit(list(_TITLES)[place]))

    def offer(self, kind: str, has_good_class: bool) -> None:
        self._tiles[GOOD].setVisible(has_good_class)
        self.offers = offers(kind)
        for key, tile in self._tiles.items():
            tile.radio.setText(self.offers[key].title or _TITLES[key])
            tile.sentence.setText(self.offers[key].sentence)
            tile.radio.setAccessibleDescription(self.offers[key].sentence)

    def key_of(self, methods: Collection[str]) -> str:
        matching = (key for key, offer in self.offers.items() if set(offer.methods) == set(methods))
        return next(matching, "") if methods else ""

    def mark(self, key: str) -> None:
        self._group.setExclusive(False)  # or the last mark could not be taken away
        for each, radio in self.buttons.items():
            radio.setChecked(each == key)
        self._group.setExclusive(True)
        if self._extra.parent() is not (tile := self._tiles[GOOD if key == GOOD else BEST]):
            tile.column.addWidget(self._extra)
