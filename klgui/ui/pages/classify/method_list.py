"""The methods as tick boxes, and the drop-downs of those that the user puts together."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from klgui.core.parameters import Value
from klgui.data.dataset import Dataset
from klgui.densities.catalogue import DENSITIES
from klgui.evaluation import custom
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.methods import Method, methods_for
from klgui.features.extractor import FEATURE, features_of
from klgui.ui.pages.classify.choices import INDENT, indented
from klgui.ui.widgets.containers import STRETCH, PairGrid, clear_layout, column_of
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.labels import Label, plain_tip


class MethodList(QWidget):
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
