"""A measure of the user's own: its name and formula, and what that gives on the data as it is typed."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.formulas import DERIVE, FUNCTIONS, as_setting, named_formulas, spelled
from klgui.features.observables import OBSERVABLES
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import Task
from klgui.ui.pages.data.dialogs import DataDialog
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label, named

_MOST_SAMPLES = 200


class MeasureDialog(DataDialog):
    def __init__(self, context: AppContext, parent: QWidget) -> None:
        super().__init__(context, parent, "Add a measure", "Add")
        dataset = self.dataset
        self._formulas = named_formulas(dataset.source.settings)
        dimensions = OBSERVABLES.dimensions(dataset, {})
        self.name = QLineEdit(f"measure_{len(self._formulas) + 1}")
        self.formula = QLineEdit(placeholderText=f"such as log({spelled(dimensions[0].name)})")
        self.preview = Label("", wrap=True)
        self._trying = Task(context.jobs, self._tried, self, delay=150)
        form = QFormLayout()
        for title, field in (("Name", self.name), ("Formula", self.formula)):
            field.textChanged.connect(self._try)
            form.addRow(Label(title), named(field, title))
        for name, text in self._formulas:
            others = as_setting([one for one in self._formulas if one[0] != name])
            remove = button("Remove", partial(self.read_with, {DERIVE.key: others}), "link")
            form.addRow(remove, Label(f"{name} = {text}", wrap=True))
        names = listed((one.header(spelled(one.name)) for one in dimensions), 24)
        about = f"Dimensions: {names}.\n\nAlso numbers, + - * / ^ < > and {listed(FUNCTIONS, 30)}."
        self.body.add(form, self.preview, Label(about, "muted", wrap=True))
        self.apply_button.setEnabled(False)
        self.formula.setFocus()

    def apply(self) -> None:
        self.read_with(self.settings())

    def settings(self) -> dict[str, str]:
        return {DERIVE.key: as_setting([*self._formulas, (self.name.text().strip(), self.formula.text())])}

    def _try(self) -> None:
        self.apply_button.setEnabled(False)
        tried = self.dataset.with_plan(resolved={**self.dataset.resolved_settings, **self.settings()})
        self._trying.start(partial(_preview, tried))

    def _tried(self, outcome: tuple[str, str]) -> None:
        gives, problem = outcome
        self.preview.setText(gives)
        self.problem.say(problem if self.formula.text().strip() else "")
        self.apply_button.setEnabled(not problem)
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


def _preview(dataset: Dataset, progress: Progress) -> tuple[str, str]:
    """What the last formula gives, or else what is wrong with it."""
    try:
        extractor = Extractor.of(dataset, {})
    except KlguiError as error:
        return "", error.diagnostic.text
    some = Batch.of([sample.content for sample in dataset.samples], False).spread(_MOST_SAMPLES)
    values = np.concatenate(some.map(lambda content: extractor.whole_bag(content)[0][:, -1], progress))
    if not len(known := values[np.isfinite(values)]):
        return "", "This gives a number for no row."
    low, middle, high = np.quantile(known, [0, 0.5, 1])
    where = f"In {counted(len(some), dataset.noun)}, it runs from {low:.3g} to {high:.3g}"
    missing = f" {len(values) - len(known):,} of {len(values):,} rows get no number."
    return f"{where}, with a median of {middle:.3g}.{missing * (len(known) < len(values))}", ""
