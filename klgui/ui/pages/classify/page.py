"""Step 3: choose methods and a test plan, and run them."""

import copy
import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import cast

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.presets import PRESETS
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.data.field_choice import require_classes
from klgui.evaluation.cautions import SCORE_CAUTIONS, leaks_by_design
from klgui.evaluation.experiment import Experiment, Mode, PlannedRun, estimate, preset_for
from klgui.evaluation.methods import METHODS
from klgui.evaluation.splits import Plan
from klgui.features.extractor import FEATURE, features_of
from klgui.features.pretrained.weights import PRETRAINED
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.experiment import following_data, resolved
from klgui.ui.context.fixes import remedies
from klgui.ui.context.page import Page
from klgui.ui.pages.classify.method_list import MethodList
from klgui.ui.pages.classify.plan_card import PlanCard
from klgui.ui.widgets.containers import Banner, Card, Fold, column_of, reveal, scrolled
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.form import ParameterForm
from klgui.ui.widgets.labels import Heading, Label
from klgui.ui.wording import rough_time

_MODE_SENTENCES = {
    "flat": "One decision among all the classes.",
    "hierarchical": "First the group, then the class within it, down the tree.",
    "both": "Each method runs both ways, so that you can compare them.",
}
_NO_TREE = "One decision among all the classes. To decide in stages, drag classes together at the left."


class ClassifyPage(Page):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._experiment = Experiment()
        self._published: Experiment | None = None
        self._ready = False
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.run_button = button("Run", self._run, "primary", "Ctrl+R")
        QShortcut(QKeySequence("Ctrl+R"), self, self.run_button.click)
        self.run_button.setMinimumWidth(120)
        self.heading.row.addWidget(self.run_button)
        self.methods, self.plan = MethodList(context), PlanCard()
        methods = Card("Methods")
        area = scrolled(self.methods)
        methods.body.addWidget(area, 1)
        self.methods.unfolded.connect(partial(reveal, area))
        options = self._options_area = scrolled(self._options())
        options.setMinimumWidth(320)
        self.fold.toggle.clicked.connect(lambda: reveal(options, self._parameters))
        columns = QHBoxLayout()
        columns.setSpacing(12)
        columns.addWidget(methods, 2)
        columns.addWidget(options, 1)
        self.body.addWidget(self.heading)
        self.body.addWidget(self.banner)
        self.body.addLayout(columns, 1)

        for signal in (self.methods.changed, self.plan.changed, self.mode.changed, self.form.changed):
            signal.connect(self._edited)
        context.state.dataset_changed.connect(self.invalidate)
        context.state.settings_replaced.connect(self.invalidate)
        context.state.experiment_changed.connect(self._follow_state)
        context.jobs.changed.connect(self._show_activity)

    def refresh(self) -> None:
        dataset = self.state.dataset
        if dataset is None:
            return
        if dataset.groups is None:
            self._show(dataset)
            return
        # Dealing out groups takes a while, and the first time it imports scikit-learn.
        self._set_ready(False)
        self._options_area.setEnabled(False)
        self.methods.setEnabled(False)
        experiment = self.state.experiment
        self.jobs.start("estimate", lambda _: resolved(experiment, dataset), lambda _: self._show(dataset))

    def _follow_state(self) -> None:
        if self.state.experiment != self._published:
            self.invalidate()

    def _show(self, dataset: Dataset) -> None:
        if dataset is not self.state.dataset:
            return
        self._options_area.setEnabled(True)
        self.methods.setEnabled(True)
        chosen = self.state.experiment or Experiment()
        self._experiment = resolved(chosen, dataset)
        self.methods.show_experiment(dataset, self._experiment)
        self.plan.show_experiment(dataset, self._experiment)
        self.mode.set_value(chosen.mode)
        self.mode.setVisible(dataset.tree.has_stages())
        self._mode_card.setVisible(len(dataset.classes) > 2)
        self.form.set_parameters((), {})
        self._show_preset(dataset)
        self._edited()

    def _options(self) -> QWidget:
        self.mode = Segmented({mode: mode.capitalize() for mode in _MODE_SENTENCES}, "How to decide")
        self._mode_sentence = Label("", "small", wrap=True)
        self._mode_card = Card("How to decide")
        self._mode_card.body.addWidget(self.mode)
        self._mode_card.body.addWidget(self._mode_sentence)
        self.preset, self._preset_sentence = Card("A published protocol"), Label("", "small", wrap=True)
        self.preset_button = button("Run the paper's protocol", self._run_preset)
        self.preset.body.addWidget(self._preset_sentence)
        self.preset.body.addWidget(self.preset_button)
        self.form = ParameterForm()
        self.fold = Fold("Parameters", self.form)
        self._parameters = Card()
        self._parameters.body.addWidget(self.fold)
        column = column_of(holder := QWidget(), 10)
        for card in (self.plan, self._mode_card, self._parameters, self.preset):
            column.addWidget(card)
        column.addStretch(1)
        return holder

    def _show_preset(self, dataset: Dataset) -> None:
        name = preset_for(dataset.kind)
        self.preset.setVisible(name is not None)
        if name is None:
            return
        preset = PRESETS[name]
        text = f"{preset.title}. Its {len(preset.methods)} methods, with its settings. "
        text += Plan.parse(preset.split).sentence
        self._preset_sentence.setText(text)
        self.preset_button.setToolTip(listed(METHODS[method].title for method in preset.methods))
        self.jobs.start(
            "preset-estimate",
            lambda progress: estimate(Experiment.of_preset(name).runs(dataset), dataset, progress),
            lambda seconds: self._preset_sentence.setText(f"{text} {_duration(seconds)}"),
            on_error=lambda failure: self._preset_sentence.setText(f"{preset.title}. {failure.message}"),
        )

    def _edited(self) -> bool:
        """Take the experiment from the controls, and say whether they can run."""
        dataset, experiment = self.state.dataset, self._experiment
        if dataset is None:  # a download has ended after the data was closed
            return False
        self.jobs.cancel("estimate")
        self.methods.write_to(experiment)
        self.plan.write_to(experiment)
        experiment.mode = cast(Mode, self.mode.value())
        self._mode_sentence.setText(
            _MODE_SENTENCES[experiment.mode] if dataset.tree.has_stages() else _NO_TREE
        )
        count = counted(len(experiment.methods), "method")
        self.heading.set(f"Test {count} on {dataset.size_in_words}", self._method_titles())
        try:
            _require_two_classes(dataset)
            kept = {key: value for key, value in experiment.values.items() if key not in self.form.fields}
            experiment.values = kept | self.form.values()
            self._show_parameters(dataset)
            runs = resolved(experiment, dataset).runs(dataset)
        except KlguiError as error:
            self._set_ready(False, error.diagnostic)
            return False
        self._published = following_data(copy.copy(experiment), dataset)
        self.state.set_experiment(self._published)
        if not runs or experiment.test == "":
            self.heading.finding.setText("Choose the test data" if runs else "Tick one or more methods")
            self._set_ready(False)
            return False
        self._set_ready(True)

        def foresee(progress: Progress) -> tuple[float, list[Diagnostic]]:
            return estimate(runs, dataset, progress), _foreseen(runs, dataset)

        def show(found: tuple[float, list[Diagnostic]]) -> None:
            self.heading.subline.setText(f"{self._method_titles()} {_duration(found[0])}")
            self._set_ready(True, *found[1])

        self.jobs.start(
            "estimate", foresee, show, on_error=lambda failure: self._set_ready(False, failure.diagnostic)
        )
        return True

    def _method_titles(self) -> str:
        titles = [METHODS[name].title for name in self._experiment.methods]
        shown = "; ".join(titles[:4]) + (f"; and {len(titles) - 4} more" if len(titles) > 4 else "")
        return f"{shown}." if titles else "Each is tested on samples that it has not seen."

    def _show_parameters(self, dataset: Dataset) -> None:
        suited = dataclasses.replace(FEATURE, choices=tuple(f.name for f in features_of(dataset)))
        found = [
            suited if p is FEATURE else p
            for p in self._experiment.parameters(dataset, self._experiment.methods)
            if p is not PRETRAINED  # it has a tick of its own
        ]
        if [parameter.key for parameter in found] != list(self.form.fields):
            self.form.set_parameters(found, self._experiment.values)
        changed = sum(parameter.key in self._experiment.values for parameter in found)
        self.fold.set_title(f"Parameters ({changed} changed)" if changed else "Parameters")
        self._parameters.setVisible(bool(found))

    def _set_ready(self, ready: bool, *said: Diagnostic) -> None:
        self._ready = ready
        self._show_activity()
        text = " ".join(found.text for found in said)
        self.banner.say(text, "warning" if ready else "error", *remedies(self.context, said))

    def _show_activity(self) -> None:
        """A second click must not throw away a long run; Cancel does that."""
        busy = self.jobs.busy("run")
        self.run_button.setText("Running…" if busy else "Run")
        self.run_button.setEnabled(self._ready and not busy)
        self.preset_button.setEnabled(not busy)

    def _run(self) -> None:
        if self.state.dataset and self._edited():
            self.context.commands.run()

    def _run_preset(self) -> None:
        if self.state.dataset and (name := preset_for(self.state.dataset.kind)):
            self.context.commands.run_preset(name)


def _require_two_classes(dataset: Dataset) -> None:
    """With the question which field is the class, where that is still open."""
    for found in dataset.diagnostics if len(dataset.classes) < 2 else ():
        if found.code == "no_class":
            raise KlguiError.of(found)
    require_classes(dataset)


def _foreseen(runs: Sequence[PlannedRun], dataset: Dataset) -> list[Diagnostic]:
    """What would stand beside the scores, as far as it can be told before they are made."""
    last = runs[-1].description  # which is hierarchical if any is
    found = [d for d in dataset.diagnostics if d.code in SCORE_CAUTIONS]
    if last.test:
        return found
    splits = Plan.parse(last.split).split(dataset, last.seed) if dataset.groups is not None else []
    return [*leaks_by_design(last, dataset, dataset, splits), *found]


def _duration(seconds: float) -> str:
    return "It takes a few seconds." if seconds < 8 else f"It takes roughly {rough_time(seconds)}."
