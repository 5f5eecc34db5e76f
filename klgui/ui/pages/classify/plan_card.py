"""The test plan: which samples train and which test."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QSpinBox, QWidget

from klgui.core.limits import MAX_SPLITS
from klgui.data.dataset import Dataset
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.splits import KEEPING_UNITS, Plan, has_own_split
from klgui.features.occlusion import OCCLUSION
from klgui.ui.context.experiment import default_split
from klgui.ui.widgets.containers import Card, Fold, holder, row_of
from klgui.ui.widgets.controls import Choice, LabelledSlider, button
from klgui.ui.widgets.labels import Label, named, plain_tip

# Kind -> its caption, what its count means, and the plan that it starts from.
_KINDS = {
    "grouped": ("Whole groups take turns", "Parts", Plan("grouped", 5)),
    "sources": ("Whole recordings or images take turns", "Parts", Plan("sources", 5)),
    "blocks": ("Contiguous blocks take turns", "Blocks", Plan("blocks", 5)),
    "kfold": ("Take turns (cross-validation)", "Parts", Plan("kfold", 5)),
    "holdout": ("Random share (holdout)", "Repeats", Plan("holdout", 20, 0.3)),
    "views": ("A few views of each class", "Views", Plan("views", 4)),
    "given": ("Its own train and test folders", "", Plan("given")),
}
_SECOND = "second"
_ASK = "Choose the test data"


class PlanCard(Card):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Test plan")
        self._test = self._group_field = ""
        self.kind = Choice({}, "Test plan", self._kind_changed)
        self.sentence = Label("", "small", wrap=True)
        self.count = QSpinBox(maximum=MAX_SPLITS)
        self.share = QSpinBox(minimum=1, maximum=99, suffix="%", singleStep=5)
        tip = "The random seed. The same number deals the samples alike, and gives the same result."
        self.seed = named(QSpinBox(maximum=2**31 - 1), "Shuffle number", tip)
        self.occlusion = LabelledSlider("Hide part of each test image", 0, 0.9, 0, 0.05, "{:.0%}".format)
        self.occlusion.setToolTip(plain_tip(OCCLUSION.help))
        self._count_title = Label()
        self._count_title.setBuddy(self.count)
        self._pickers = QWidget()
        folder = button("Test folder…", lambda: self.set_test(QFileDialog.getExistingDirectory(self, _ASK)))
        file = button("Test file…", lambda: self.set_test(QFileDialog.getOpenFileName(self, _ASK)[0]))
        row_of(self._pickers, folder, file, spacing=6)
        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow("Training share", self.share)
        self._form.addRow(self._count_title, self.count)
        rare = QFormLayout()
        rare.addRow("Shuffle number", self.seed)
        rare.addRow(self.occlusion)
        self.more = Fold("Vary the test", holder(rare, spacing=6))
        self.body.add(self.kind, self.sentence, self._pickers, self._form, self.more)
        for signal in (
            *(box.valueChanged for box in (self.count, self.share, self.seed)),
            self.occlusion.changed,
        ):
            signal.connect(self._edited)

    def show_experiment(self, dataset: Dataset, experiment: Experiment) -> None:
        usual = Plan.parse(default_split(dataset, experiment.seed)).kind
        unsuited = {
            "views": dataset.kind != "images",
            "grouped": dataset.groups is None and usual != "grouped",
            "blocks": not dataset.is_cut and usual != "blocks",
            "sources": not (dataset.is_cut and dataset.labelling.group_field),
            "given": not has_own_split(dataset, 1),
        }
        plan = experiment.test_plan(dataset)
        self._group_field = dataset.labelling.group_field
        kinds = {kind: own[0] for kind, own in _KINDS.items() if kind == plan.kind or not unsuited.get(kind)}
        chosen = plan.kind if experiment.test is None else _SECOND
        self.kind.set_options({**kinds, _SECOND: "Test on a second data set"}, chosen)
        self._test = experiment.test or ""
        with QSignalBlocker(self.seed):
            self.seed.setValue(experiment.seed)
        self.occlusion.set_value(experiment.occlusion)
        self.occlusion.setVisible(dataset.kind == "images")
        if experiment.seed or experiment.occlusion:
            self.more.toggle.setChecked(True)
        self._show_plan(plan)

    def write_to(self, experiment: Experiment) -> None:
        experiment.seed, experiment.occlusion = self.seed.value(), self.occlusion.value()
        experiment.test = self._test if self.kind.value() == _SECOND else None
        if experiment.test is None:
            experiment.split = str(self._plan())

    def set_test(self, location: str) -> None:
        if location:
            self._test = location
            self._edited()

    def _plan(self) -> Plan:
        return Plan(self.kind.value(), self.count.value(), self.share.value() / 100)

    def _show_plan(self, plan: Plan) -> None:
        second = self.kind.value() == _SECOND
        with QSignalBlocker(self.count), QSignalBlocker(self.share):
            self.count.setMinimum(2 if plan.kind in ("kfold", *KEEPING_UNITS) else 1)
            self.count.setValue(plan.count)
            self.share.setValue(round(100 * plan.share))
        self._count_title.setText(_KINDS[plan.kind][1])
        self._form.setRowVisible(self.count, not second and plan.kind != "given")
        self._form.setRowVisible(self.share, not second and plan.kind == "holdout")
        self._pickers.setVisible(second)
        self._describe()

    def _describe(self) -> None:
        if self.kind.value() == _SECOND:
            tests = f"“{Path(self._test).name}”" if self._test else "the data that you choose here"
            self.sentence.setText(f"All of the open data trains, and {tests} tests.")
        elif self.kind.value() == "grouped" and self._group_field:
            self.sentence.setText(f"Each “{self._group_field}” stays on one side. {self._plan().sentence}")
        else:
            self.sentence.setText(self._plan().sentence)

    def _kind_changed(self, kind: str) -> None:
        self._show_plan(_KINDS.get(kind, _KINDS["kfold"])[2])
        self.changed.emit()

    def _edited(self) -> None:
        self._describe()
        self.changed.emit()
