"""Which methods run: the few choices that the page opens on, and the list of all."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFileDialog, QFrame, QGridLayout, QRadioButton, QWidget

from klgui.core.parameters import Value
from klgui.data.dataset import Dataset
from klgui.densities.catalogue import DENSITIES
from klgui.evaluation import custom
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE
from klgui.evaluation.experiment import Experiment, preset_for
from klgui.evaluation.methods import Method, methods_for
from klgui.features.extractor import FEATURE, features_of
from klgui.features.pretrained import weights
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import DOWNLOAD, download_remedy
from klgui.ui.theme import Role
from klgui.ui.widgets.containers import STRETCH, PairGrid, clear_layout, column_of
from klgui.ui.widgets.controls import Choice, restyle
from klgui.ui.widgets.dialogs import ask
from klgui.ui.widgets.labels import Label, named, plain_tip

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


class MethodList(QWidget):
    """The methods as tick boxes, and the drop-downs of those that the user puts together."""

    changed = Signal()
    unfolded = Signal(QWidget)  # drop-downs that have just appeared

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, QCheckBox] = {}
        self.recipes: dict[str, RecipeChooser] = {}
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(5)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)
        column_of(self, self._grid, STRETCH)

    def show_experiment(self, dataset: Dataset, experiment: Experiment) -> None:
        clear_layout(self._grid)
        self.boxes, self.recipes = {}, {}
        groups: dict[str, list[Method]] = {}
        for method in methods_for(dataset.kind, one_class=True):
            groups.setdefault(method.group, []).append(method)
        row = 0
        # The group that holds the usual method comes first, so that it needs no scrolling.
        usual = Experiment().methods
        for group in sorted(groups, key=lambda group: not any(m.name in usual for m in groups[group])):
            title = Label(group, "section")
            title.setContentsMargins(0, 7 if row else 0, 0, 0)
            self._grid.addWidget(title, row, 0, 1, 2)
            for place, method in enumerate(groups[group]):
                entry = self._entry(method, dataset, experiment)
                self._grid.addWidget(entry, row + 1 + place // 2, place % 2)
            row += 1 + (len(groups[group]) + 1) // 2

    def write_to(self, experiment: Experiment) -> None:
        experiment.methods = [name for name, box in self.boxes.items() if box.isChecked()]
        experiment.recipes = {name: chooser.values() for name, chooser in self.recipes.items()}

    def tick_only(self, names: Collection[str]) -> None:
        """Silently."""
        with QSignalBlocker(self):
            for name, box in self.boxes.items():
                box.setChecked(name in names)

    def _entry(self, method: Method, dataset: Dataset, experiment: Experiment) -> QWidget:
        box = self.boxes[method.name] = QCheckBox(method.title)
        box.setObjectName(f"method-{method.name}")
        box.setChecked(method.name in experiment.methods)
        box.setToolTip(plain_tip(f"On the command line: {method.name}"))
        box.setAccessibleDescription(method.sentence)
        box.toggled.connect(self.changed)
        column = column_of(entry := QWidget(), box, indented(method.sentence), spacing=0)
        if DENSITY in method.parameters(dataset, {}):
            chooser = RecipeChooser(method, dataset, experiment.recipes.get(method.name, {}))
            self.recipes[method.name] = chooser
            column.addWidget(chooser)
            chooser.setVisible(box.isChecked())
            box.toggled.connect(chooser.setVisible)
            box.clicked.connect(lambda ticked: self.unfolded.emit(chooser) if ticked else None)
            chooser.changed.connect(self.changed)
        column.addStretch(1)
        return entry


class RecipeChooser(QWidget):
    """Features, density, classifier and measure. Each offers only what suits those above it."""

    changed = Signal()

    def __init__(self, method: Method, dataset: Dataset, chosen: Mapping[str, Value]) -> None:
        super().__init__()
        self._method, self._dataset = method, dataset
        parameters, self._grid = (FEATURE, DENSITY, CLASSIFIER, MEASURE), PairGrid((0, 1), 5)
        self.fields = {each.key: Choice({}, each.title, self._edited) for each in parameters}
        column_of(self, self._grid, margins=(INDENT, 6, 0, 0))
        self._grid.set_rows((Label(each.title, "muted"), self.fields[each.key]) for each in parameters)
        self._offer(chosen)

    def values(self) -> dict[str, Value]:
        return {key: field.value() for key, field in self.fields.items() if field.value()}

    def _edited(self) -> None:
        self._offer(self.values())
        self.changed.emit()

    def _offer(self, chosen: Mapping[str, Value]) -> None:
        def offer(key: str, declarations: Iterable[Any], usual: str = "") -> str:
            field, options = self.fields[key], {each.name: each for each in declarations}
            value = str(chosen[key]) if chosen.get(key) in options else usual
            tips = (each.sentence for each in options.values())
            field.set_options({name: each.title for name, each in options.items()}, value, tips)
            field.setToolTip(field.currentData(Qt.ItemDataRole.ToolTipRole) or "")
            self._grid.show_row(field, len(options) > 1)
            return field.value()

        feature = offer(FEATURE.key, features_of(self._dataset))
        density = DENSITIES[offer(DENSITY.key, custom.densities_for(self._dataset, feature))]
        possible = custom.classifiers_on(density)
        suited = {each.name: each for each in possible if self._method.classifier in (None, each.name)}
        classifier = suited[offer(CLASSIFIER.key, suited.values())]
        usual = custom.checked_measure(density, classifier, {})
        offer(MEASURE.key, custom.measures_on(density) if usual else (), usual.name if usual else "")
