"""Step 3: choose methods and a test plan, and run them."""

import copy
import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import cast

import msgspec
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from klgui.classifiers.alarm import NORMAL
from klgui.classifiers.one_class import OneClassLearner
from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.presets import PRESETS
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.field_choice import all_good, require_classes
from klgui.evaluation.cautions import cautions
from klgui.evaluation.detection import likely_good
from klgui.evaluation.experiment import Experiment, Mode, PlannedRun, estimate, preset_for
from klgui.evaluation.methods import METHODS
from klgui.evaluation.splits import Plan, Split
from klgui.features.extractor import FEATURE, features_of
from klgui.features.pretrained.weights import PRETRAINED
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.experiment import default_split, following_data, knows_default_split, resolved
from klgui.ui.context.fixes import messages
from klgui.ui.context.page import Page
from klgui.ui.context.settings import SettingsKey
from klgui.ui.pages.classify.choices import BEST, PAPER, Choices, MethodList, NetworkTick
from klgui.ui.pages.classify.plan import PlanCard, Preview
from klgui.ui.widgets.containers import STRETCH, Banner, Card, Fold, hbox, holder, reveal, scrolled
from klgui.ui.widgets.controls import Choice, Segmented, button
from klgui.ui.widgets.form import ParameterForm
from klgui.ui.widgets.labels import CTRL, Heading, Label
from klgui.ui.wording import rough_time

_MODES = {
    "flat": "One decision among all the classes.",
    "hierarchical": "First the group, then the class within it, down the tree.",
    "both": "Each method runs both ways, so that you can compare them.",
}
_MORE = "Choose the methods yourself"
_NO_TREE = "To decide in stages, drag classes together at the left."


class ClassifySettings(msgspec.Struct, frozen=True):
    protocol: bool = False  # Run follows a paper's protocol, and the user's own experiment waits unchanged


SETTINGS = SettingsKey("classify", ClassifySettings())


class ClassifyPage(Page):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._experiment = Experiment()
        self._published: Experiment | None = None
        self._ready = self._inspects = False
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.run_button = button("Run", self._run, "primary", f"{CTRL}+R")
        QShortcut(QKeySequence("Ctrl+R"), self, self.run_button.click)
        self.run_button.setMinimumWidth(120)
        self.heading.row.addWidget(self.run_button)
        self.network, self.methods, self.plan = NetworkTick(context), MethodList(), PlanCard()
        self.choices, self.more = Choices(self.network), Fold(_MORE, self.methods)
        self._methods_card = Card("What do you want to see?", body=[self.choices, self.more])
        self.preview = Preview()
        area = scrolled(holder(self._methods_card, (self.preview, 1000), STRETCH, spacing=12))
        self.more.toggle.clicked.connect(lambda: reveal(area, self.more, at_top=True))
        self.methods.unfolded.connect(partial(reveal, area))
        options = self._options_area = scrolled(self._options())
        options.setMinimumWidth(320)
        self.fold.toggle.clicked.connect(lambda: reveal(options, self._parameters))
        self.body.add(self.heading, self.banner, (hbox((area, 2), (options, 1)), 1))

        for signal in (self.plan.changed, self.mode.changed, self.normal.changed, self.form.changed):
            signal.connect(self._edited)
        self.methods.changed.connect(lambda: self._follow_protocol(False))
        self.choices.chosen.connect(self._choose)
        self.network.changed.connect(self._network_changed)
        self.follow(context.state.dataset_changed, context.state.settings_replaced)
        context.state.dataset_changed.connect(self.preview.hide)
        context.state.data_replaced.connect(lambda: self.more.toggle.setChecked(False))
        context.state.experiment_changed.connect(self._follow_state)
        context.jobs.changed.connect(self._show_activity)

    def refresh(self) -> None:
        dataset = self.state.data
        if knows_default_split(dataset):
            self._show(dataset)
            return
        self._set_ready(False)
        self._options_area.setEnabled(False)
        self._methods_card.setEnabled(False)
        self.heading.set("Choosing the test plan…")
        find = partial(default_split, dataset, (self.state.experiment or Experiment()).seed)
        self.jobs.start("estimate", find, lambda _: self._show(dataset))

    def _follow_state(self) -> None:
        if self.state.experiment != self._published:
            self.state.settings.put(SETTINGS, ClassifySettings())
            self.invalidate()

    def _show(self, dataset: Dataset) -> None:
        if dataset is not self.state.dataset:
            return
        self._options_area.setEnabled(True)
        self._methods_card.setEnabled(True)
        chosen = self.state.experiment or Experiment()
        self._experiment = resolved(chosen, dataset)
        self.methods.show_experiment(dataset, self._experiment)
        good = likely_good(dataset)
        self.choices.offer(dataset.kind, good is not None)
        self._inspects = good is not None or len(dataset.classes) == 2
        # By a label, which outlasts a renaming.
        classes = {leaf.labels[0]: leaf.name for leaf in dataset.tree.active().leaves()}
        self.normal.set_options({"": "None: all classes count alike"} | classes, NORMAL.read(chosen.settings))
        if len(dataset.classes) == 1:
            self.methods.tick_only([OneClassLearner.name])
        self.network.set_source(str(chosen.values.get(PRETRAINED.key, "")))
        self.network.setVisible(dataset.kind == "images")
        if self._protocol():
            self.methods.tick_only(())
        elif not self.choices.key_of(chosen.methods):
            self.more.toggle.setChecked(True)
        self.plan.show_experiment(dataset, self._experiment)
        self.mode.set_value(chosen.mode)
        self.mode.setVisible(dataset.tree.has_stages())
        self.form.set_parameters((), {})
        self._edited()

    def _options(self) -> QWidget:
        self.mode = Segmented({mode: mode.capitalize() for mode in _MODES}, "How to decide")
        self._mode_sentence = Label("", "small", wrap=True)
        self._mode_card = Card("How to decide", body=[self.mode, self._mode_sentence])
        self.normal, self.form, self.protocol_card = Choice({}, NORMAL.title), ParameterForm(), Card()
        words = "For inspection: all other classes are to be caught, with about 5% false alarms at most."
        self._normal_card = Card(NORMAL.title, body=[self.normal, Label(words, "small", wrap=True)])
        self.fold = Fold("Parameters", self.form)
        self._parameters = Card(body=[self.fold])
        cards = self.plan, self._mode_card, self._normal_card, self._parameters, self.protocol_card
        return holder(*cards, STRETCH, spacing=10)

    def _protocol(self) -> str | None:
        """The preset that Run follows, if any."""
        dataset = self.state.dataset
        return preset_for(dataset.kind) if dataset and self.state.settings.get(SETTINGS).protocol else None

    def _choose(self, key: str) -> None:
        methods = self.choices.offers[key].methods
        self.methods.tick_only(methods)
        self._follow_protocol(not methods)

    def _follow_protocol(self, follow: bool) -> None:
        if follow != self.state.settings.get(SETTINGS).protocol:
            self.state.settings.put(SETTINGS, ClassifySettings(follow))
        self._edited()

    def _network_changed(self) -> None:
        if (
            self.network.source
            and self.methods.boxes
            and OneClassLearner.name not in self._experiment.methods
        ):
            self.methods.boxes[self.choices.offers[BEST].methods[0]].setChecked(True)
        self._edited()

    def _edited(self) -> bool:
        """Take the experiment from the controls, and say whether they can run."""
        dataset, protocol = self.state.dataset, self._protocol()
        if dataset is None:  # a download has ended after the data was closed
            return False
        self.jobs.cancel("estimate")
        self.protocol_card.setVisible(bool(protocol))
        self.plan.setVisible(not protocol)
        try:
            runs = self._protocol_runs(dataset, protocol) if protocol else self._own_runs(dataset)
        except KlguiError as error:
            self._set_ready(False, error.diagnostic)
            return False
        self._set_ready(bool(runs))
        if runs:
            self._foresee(runs, dataset)
        return bool(runs)

    def _protocol_runs(self, dataset: Dataset, name: str) -> list[PlannedRun]:
        preset = PRESETS[name]
        self._mark(PAPER)
        for card in (self._parameters, self._mode_card, self._normal_card):
            card.hide()
        staged = preset.hierarchical and dataset.tree.has_stages()
        modes = " Each method runs flat and hierarchically." if staged else ""
        self.protocol_card.set_title("Their test plan", Plan.parse(preset.split).sentence + modes)
        self._announce(dataset, preset.methods)
        _require_two_classes(dataset)
        return Experiment.of_preset(name).runs(dataset)

    def _own_runs(self, dataset: Dataset) -> list[PlannedRun]:
        """None while something is still to be chosen."""
        experiment = self._experiment
        self.methods.write_to(experiment)
        self._mark(self.choices.key_of(experiment.methods))
        self.plan.write_to(experiment)
        experiment.mode = cast(Mode, self.mode.value())
        self._mode_card.setVisible(len(dataset.classes) > 2 and experiment.methods != [OneClassLearner.name])
        self._mode_sentence.setText(_MODES[experiment.mode] if dataset.tree.has_stages() else _NO_TREE)
        self._announce(dataset, experiment.methods)
        self._take_normal(dataset, experiment)
        if experiment.methods != [OneClassLearner.name] or not dataset.classes:
            _require_two_classes(dataset)
        replaced = {*self.form.fields, PRETRAINED.key}
        kept = {key: value for key, value in experiment.values.items() if key not in replaced}
        network = {PRETRAINED.key: self.network.source} if self.network.source else {}
        experiment.values = kept | network | self.form.values()
        self._show_parameters(dataset)
        runs = resolved(experiment, dataset).runs(dataset)
        self._published = following_data(copy.copy(experiment), dataset)
        self.state.set_experiment(self._published)
        if not runs or experiment.test == "":
            self.heading.finding.setText("Choose the test data" if runs else "Tick one or more methods")
            return []
        return runs

    def _take_normal(self, dataset: Dataset, experiment: Experiment) -> None:
        if OneClassLearner.name in experiment.methods and dataset.classes and not self.normal.value():
            self.normal.set_value((likely_good(dataset) or dataset.tree.active().leaves()[0]).labels[0])
        label = self.normal.value()
        self._normal_card.setVisible(len(dataset.classes) > 1 and (self._inspects or bool(label)))
        others = {key: value for key, value in experiment.settings.items() if key != NORMAL.key}
        experiment.settings = others | ({NORMAL.key: label} if label else {})

    def _mark(self, choice: str) -> None:
        self.choices.mark(choice)
        self.more.set_title(_MORE if choice else f"{_MORE} ({len(self._experiment.methods)} ticked)")

    def _announce(self, dataset: Dataset, methods: Sequence[str]) -> None:
        titles = [METHODS[name].title for name in methods]
        shown = "; ".join(titles[:4]) + (f"; and {len(titles) - 4} more" if len(titles) > 4 else "")
        subline = f"{shown}." if titles else "Each is tested on samples that it has not seen."
        self.heading.set(f"Test {counted(len(methods), 'method')} on {dataset.size_in_words}", subline)

    def _foresee(self, runs: Sequence[PlannedRun], dataset: Dataset) -> None:
        """Show what they will do, the time that they take, and what is to be said against their scores."""
        titles = self.heading.subline.text()
        last = runs[-1].description  # which is hierarchical if any is

        def foresee(progress: Progress) -> tuple[float, list[Split], list[Diagnostic]]:
            splits = [] if last.test else Plan.parse(last.split).split(dataset, last.seed)
            said = cautions(last, dataset, dataset, splits, progress.silent()) if splits else ()
            # The Data page has told what concerns the data, and the plan's own sentence tells of blocks.
            new = [found for found in said if found not in dataset.diagnostics and found.code != "blocks"]
            return estimate(runs, dataset, progress), splits, new

        def show(found: tuple[float, list[Split], list[Diagnostic]]) -> None:
            seconds, splits, said = found
            takes = "a few seconds" if seconds < 4 else f"roughly {rough_time(seconds)}"
            self.heading.subline.setText(f"{titles} It takes {takes}.")
            self.preview.show_run(last, dataset, splits, [one for one in said if one.severity == "note"])
            self._set_ready(True, *(one for one in said if one.severity != "note"))

        self.jobs.start("estimate", foresee, show, on_error=partial(self._set_ready, False))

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
        lines, dataset = messages(self.context, said), self.state.dataset
        if dataset and not dataset.tree.leaves() and not ready and said:
            caption = "They are all good: learn from them"
            learn = caption, lambda: self.state.set_labelling(all_good(dataset).labelling)
            lines[0] = lines[0][0], [*lines[0][1], learn]
        self.banner.say_each(lines, "warning" if ready else "error")
        if not ready:
            self.preview.hide()

    def _show_activity(self) -> None:
        """A second click must not throw away a long run; Cancel does that."""
        busy = self.jobs.busy("run")
        self.run_button.setText("Running…" if busy else "Run")
        self.run_button.setEnabled(self._ready and not busy)

    def _run(self) -> None:
        if not self._edited():
            return
        if protocol := self._protocol():
            self.context.commands.run_preset(protocol)
        else:
            self.context.commands.run()


def _require_two_classes(dataset: Dataset) -> None:
    """With the question which field is the class, where that is still open."""
    for found in dataset.diagnostics if len(dataset.classes) < 2 else ():
        if found.code == "no_class":
            raise KlguiError.of(found)
    require_classes(dataset)
