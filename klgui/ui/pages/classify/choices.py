"""The few choices that the page opens on."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFileDialog, QFrame, QRadioButton, QWidget

from klgui.evaluation.experiment import Experiment, preset_for
from klgui.features.pretrained import weights
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import DOWNLOAD, download_remedy
from klgui.ui.theme import Role
from klgui.ui.widgets.containers import STRETCH, column_of
from klgui.ui.widgets.controls import restyle
from klgui.ui.widgets.dialogs import ask
from klgui.ui.widgets.labels import Label, named

BEST, GOOD, MEASURES, PAPER = "best", "good", "measures", "paper"
_TITLES = {
    BEST: "The best result",
    GOOD: "Whatever is unlike the good ones",
    MEASURES: "The three measures side by side",
    PAPER: "The KL kernel of Vasconcelos et al. (2004)",
}
INDENT = 23  # of the text beside a tick box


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
        self.radio, self.sentence = QRadioButton(title), indented("", "muted")
        self.column = column_of(self, self.radio, self.sentence, spacing=3, margins=(12, 7, 12, 7))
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
        column_of(self, *self._tiles.values())
        for key, radio in self.buttons.items():
            self._group.addButton(radio)
            radio.clicked.connect(lambda _, key=key: self.chosen.emit(key))
        extra.setContentsMargins(INDENT, 5, 0, 0)
        self._extra = extra
        self._tiles[BEST].column.addWidget(extra)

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


class NetworkTick(QWidget):
    """Adds a pretrained network's view to a method. It shows as ticked only once that is at hand."""

    changed = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self.source = ""  # the value of the setting `pretrained`
        title = "Add a pretrained network"
        self.box = named(QCheckBox(title), title, weights.TERMS)
        words = f"It also asks DINOv2, which knows photos. It is one download of {weights.MEGABYTES} MB."
        column_of(self, self.box, indented(words), STRETCH, spacing=0)
        self.box.clicked.connect(self._clicked)

    def set_source(self, source: str) -> None:
        self.source = source
        self.box.setChecked(bool(source))

    def _clicked(self, ticked: bool) -> None:
        self.box.setChecked(False)
        if not ticked:
            self._take("")
        elif not self._context.jobs.busy(DOWNLOAD):
            self._context.jobs.start(DOWNLOAD, lambda _: weights.is_downloaded(), self._looked)

    def _looked(self, at_hand: bool) -> None:
        if at_hand:
            self._take(weights.NAME)
            return
        ask(
            self._context.dialog_parent,
            "Download the pretrained network?",
            weights.TERMS,
            download_remedy(self._context, lambda: self._take(weights.NAME)),
            ("I have it in a folder…", self._choose_folder),
        )

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, f"Choose the folder with {weights.FILE}"):
            self._context.jobs.start(DOWNLOAD, partial(weights.locate, folder), lambda _: self._take(folder))

    def _take(self, source: str) -> None:
        self.set_source(source)
        self.changed.emit()


def indented(sentence: str, role: Role = "small") -> Label:
    """For below a tick box."""
    label = Label(sentence, role, wrap=True)
    label.setContentsMargins(INDENT, 0, 0, 0)
    return label
