"""Step 3: choose methods and a test plan, and run them."""

import copy
import dataclasses
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.core.errors import KlguiError
from klgui.core.presets import PRESETS
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.evaluation.methods import METHODS
from klgui.evaluation.planning import preset_for
from klgui.evaluation.splits import Plan
from klgui.features.extractor import FEATURE, features_for
from klgui.ui.context import learned_tree
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.choices import Choices, Request, has_tree
from klgui.ui.context.page import Page
from klgui.ui.context.state import FinishedRun
from klgui.ui.log import explain
from klgui.ui.pages.classify import running
from klgui.ui.pages.classify.method_list import MethodList
from klgui.ui.pages.classify.plan_card import PlanCard
from klgui.ui.widgets.containers import Banner, Card, Fold, column_of, reveal, scrolled
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.form import ParameterForm
from klgui.ui.widgets.labels import Heading, Label
from klgui.ui.wording import rough_time, size_sentence

_MODE_SENTENCES = {
    "flat": "One decision among all the classes.",
    "hierarchical": "First the group, then the class within it, down the tree.",
    "both": "Each method runs both ways, so that you can compare them.",
}
_NO_TREE = "One decision among all the classes. To decide in stages, drag classes together at the left."


class ClassifyPage(Page):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._choices = Choices()
        self._awaited = self._ready = False
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.run_button = button("Run", self._run, "primary", "Ctrl+R")
        QShortcut(QKeySequence("Ctrl+R"), self, self.run_button.click)
        self.run_button.setMinimumWidth(120)
        self.heading.row.addWidget(self.run_button)
        self.methods, self.plan = MethodList(), PlanCard()
        methods = Card("Methods")
        area = scrolled(self.methods)
        methods.body.addWidget(area, 1)
        self.methods.unfolded.connect(partial(reveal, area))
        options = scrolled(self._options())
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
        context.jobs.changed.connect(self._show_activity)

    def refresh(self) -> None:
        dataset = self.state.dataset
        if dataset is None:
            return
        self._choices = copy.copy(self.state.experiment or Choices.usual(dataset))
        self.methods.show_choices(dataset, self._choices)
        self.plan.show_choices(dataset, self._choices)
        self.mode.set_value(self._choices.mode)
        self.mode.setVisible(has_tree(dataset))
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
            partial(running.estimate, running.preset_requests(name, dataset), dataset),
            lambda seconds: self._preset_sentence.setText(f"{text} {_duration(seconds)}"),
            on_error=lambda failure: self._preset_sentence.setText(f"{preset.title}. {failure.message}"),
        )

    def _edited(self) -> bool:
        """Take the choices from the controls, and say whether they can run."""
        dataset, choices = self.state.dataset, self._choices
        assert dataset
        self.jobs.cancel("estimate")
        self.methods.write_to(choices)
        self.plan.write_to(choices)
        choices.mode = self.mode.value()
        self._mode_sentence.setText(_MODE_SENTENCES[choices.mode] if has_tree(dataset) else _NO_TREE)
        count = counted(len(choices.methods), "method")
        self.heading.set(f"Test {count} on {size_sentence(dataset)}", self._method_titles())
        try:
            kept = {key: value for key, value in choices.values.items() if key not in self.form.fields}
            choices.values = kept | self.form.values()
            self._show_parameters(dataset)
            requests = choices.requests(dataset)
        except KlguiError as error:
            self._set_ready(False, explain(error))
            return False
        self.state.experiment = copy.copy(choices)
        self.state.set_plan(choices.plan())
        if not requests or choices.test == "":
            self.heading.finding.setText("Choose the test data" if requests else "Tick one or more methods")
            self._set_ready(False)
            return False
        self._set_ready(True)
        self.jobs.start(
            "estimate",
            partial(running.estimate, requests, dataset),
            lambda seconds: self.heading.subline.setText(f"{self._method_titles()} {_duration(seconds)}"),
            on_error=lambda failure: self._set_ready(False, failure.message),
        )
        return True

    def _method_titles(self) -> str:
        titles = [METHODS[name].title for name in self._choices.methods]
        shown = "; ".join(titles[:4]) + (f"; and {len(titles) - 4} more" if len(titles) > 4 else "")
        return f"{shown}." if titles else "Each is tested on samples that it has not seen."

    def _show_parameters(self, dataset: Dataset) -> None:
        suited = dataclasses.replace(FEATURE, choices=tuple(f.name for f in features_for(dataset.kind)))
        found = [
            suited if p is FEATURE else p for p in self._choices.parameters(dataset, self._choices.methods)
        ]
        if [parameter.key for parameter in found] != list(self.form.fields):
            self.form.set_parameters(found, self._choices.values)
        changed = sum(parameter.key in self._choices.values for parameter in found)
        self.fold.set_title(f"Parameters ({changed} changed)" if changed else "Parameters")
        self._parameters.setVisible(bool(found))

    def _set_ready(self, ready: bool, problem: str = "") -> None:
        self._ready = ready
        self._show_activity()
        dataset, staged = self.state.dataset, self._choices.mode != "flat"
        caution = learned_tree.caution(self.state, dataset.tree) if dataset and staged else ""
        self.banner.say(problem or caution, "error" if problem else "warning")

    def _show_activity(self) -> None:
        """A second click must not throw away a long run; Cancel does that."""
        busy = self.jobs.busy("run")
        self.run_button.setText("Running…" if busy else "Run")
        self.run_button.setEnabled(self._ready and not busy)
        self.preset_button.setEnabled(not busy)

    def _run(self) -> None:
        dataset = self.state.dataset
        if dataset is None or not self._edited():
            return
        # A second data set may have changed on disk; anything else would only give the same again.
        done = [
            run.result.description for run in self.state.runs if run.test is None and not run.data_changed
        ]
        requests: list[Request] = [r for r in self._choices.requests(dataset) if r.description not in done]
        if requests:
            self._start(partial(running.run_all, requests, dataset))
        else:
            self.context.navigator.go("results")

    def _run_preset(self) -> None:
        if self.state.dataset and (name := preset_for(self.state.dataset.kind)):
            self._start(partial(running.run_preset, name, self.state.dataset))

    def _start(self, work: Callable[[Progress], Iterator[FinishedRun | str]]) -> None:
        self._awaited = True
        self.context.notifier.clear()
        self.jobs.start("run", work, message="Getting ready", on_partial=self._arrived)

    def _arrived(self, outcome: FinishedRun | str) -> None:
        if isinstance(outcome, str):
            self.context.notifier.show(outcome)
            return
        others = [run for run in self.state.runs if run.result.description != outcome.result.description]
        self.state.set_runs([*others, outcome])
        if self._awaited and self.isVisible():
            self.context.navigator.go("results")
        self._awaited = False


def _duration(seconds: float) -> str:
    return "It takes a few seconds." if seconds < 8 else f"It takes roughly {rough_time(seconds)}."
