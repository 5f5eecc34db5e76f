"""Accuracy against one setting, drawn as it arrives."""

import dataclasses
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.palette import class_colour
from klgui.core.progress import Progress
from klgui.data.field_choice import require_classes
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.methods import METHODS, methods_for
from klgui.evaluation.splits import KEEPING_UNITS, Plan
from klgui.exploration.explanations.leaderboard import doubt, score_text
from klgui.exploration.measures.sweeps import AXES, Gap, Point, Sweep, SweepAxis, axes_for, sweep_finding
from klgui.features.occlusion import OCCLUSION
from klgui.figures.chart import GREY, Area, Axis, Chart, Dots, Line, Mark, Panel, Pointer, Rule, Table, Text
from klgui.figures.scales import scale_of
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.experiment import default_split, resolved
from klgui.ui.context.page import Pane
from klgui.ui.context.sweeps import SweepRecord
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import STRETCH, Banner, Card, hbox, holder, scrolled
from klgui.ui.widgets.controls import Choice, button, tick_box
from klgui.ui.widgets.labels import Label
from klgui.ui.wording import rough_time

_CHANNEL = "sweeps"
_QUICK_SPLIT = "holdout:0.5x1"
_PLANS = {"classify": "As on the Classify page", "quick": "Quick: one half trains"}


class Sweeps(Pane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._sweep: Sweep | None = None  # what Run would do
        self.axis = Choice({}, "Setting to vary", self._tick_usual)
        self.plan = Choice(_PLANS, "Test plan", self.invalidate)
        self.methods = {name: tick_box(m.title, self.invalidate, m.sentence) for name, m in METHODS.items()}
        self.run_button, self._duration = button("Run", self._run_or_cancel, "primary"), Label("", "small")
        self.banner, self.card = Banner(closable=False), Card()
        self.plot = ChartView("Accuracy against a setting", card=self.card, printed=self._with_caption)
        self._controls = Card()
        ticks = scrolled(holder(*self.methods.values(), STRETCH, spacing=6))
        for title, control in (("Vary", self.axis), ("Test plan", self.plan), ("Methods", ticks)):
            self._controls.body.add(Label(title, "section"), (control, int(control is ticks))).addSpacing(4)
        self._controls.body.add(self._duration, self.run_button)
        self.card.body.add(self.banner, (self.plot, 1))
        self.body.add((hbox(self._controls, (self.card, 1), spacing=12), 1))
        self.follow(context.state.dataset_changed, theme.changed)
        context.state.settings_replaced.connect(self._restore)
        self._restore()

    def invalidate(self) -> None:
        """Until the next refresh, Run would start the sweep that was set before."""
        self._sweep = None
        self.jobs.cancel("sweep-estimate")
        self._show_activity()
        super().invalidate()

    def refresh(self) -> None:
        dataset, axis = self.state.data, AXES[self.axis.value()]
        self._controls.setFixedWidth(theme.px(260))
        self._duration.setText("")
        self._draw()
        experiment, is_quick = self._experiment(), self.plan.value() == "quick"

        def prepare(progress: Progress) -> tuple[Sweep, float]:
            require_classes(dataset)
            if is_quick:
                usual = default_split(dataset, experiment.seed, progress).partition(":")[0]
                experiment.split = f"{usual}:2" if usual in KEEPING_UNITS else _QUICK_SPLIT
                experiment.test = None
            runs = resolved(experiment, dataset, progress).runs(dataset)
            sweep = Sweep.of(axis, dataset, [run.description for run in runs])
            return sweep, sweep.seconds()

        if experiment.methods:
            self.jobs.start("sweep-estimate", prepare, self._prepared, on_error=self._failed)
        else:
            self._duration.setText("Tick one or more methods.")

    def hidden(self) -> None:
        # The Classify page's choices may change meanwhile. A sweep that is under way goes on.
        self.invalidate()

    def _with_caption(self) -> Chart | None:
        if not (self.plot.chart and self.state.sweeps.get(self.axis.value(), SweepRecord()).points):
            return None
        caption = f"{self.card.title.text()}. {self.card.subline.text()} {self.banner.text()}".strip()
        return dataclasses.replace(self.plot.chart, caption=caption)

    def _restore(self) -> None:
        self.jobs.cancel(_CHANNEL)
        if dataset := self.state.dataset:
            axes = {axis.key: axis.title for axis in axes_for(dataset.kind)}
            self.axis.set_options(axes, next(iter(self.state.sweeps), ""))
            suited = {method.name for method in methods_for(dataset.kind)}
            for name, box in self.methods.items():
                box.setVisible(name in suited)
            self._tick_usual()

    def _tick_usual(self) -> None:
        key = self.axis.value()
        usual = AXES[key].usual_methods(self.state.data.kind)
        ticked = [run.method for run in self.state.sweeps[key].runs] if key in self.state.sweeps else usual
        for name, box in self.methods.items():
            box.setChecked(name in ticked)
        self.invalidate()

    def _experiment(self, methods: Sequence[str] = ()) -> Experiment:
        """For those methods or the ticked ones, with what the Classify page has set."""
        chosen = self.state.experiment or Experiment()
        ticked = [name for name, box in self.methods.items() if box.isChecked()]
        mode = "flat" if chosen.mode == "both" else chosen.mode
        return replace(chosen, methods=list(methods) or ticked, mode=mode)

    def _prepared(self, found: tuple[Sweep, float]) -> None:
        self._sweep, seconds = found
        self._duration.setText(f"It takes roughly {rough_time(max(seconds, 3))}.")
        self._show_activity()

    def _failed(self, fault: Diagnostic) -> None:
        self._draw()
        self.banner.say(fault.text)

    def _run_or_cancel(self) -> None:
        if self.jobs.busy(_CHANNEL):
            self.jobs.cancel(_CHANNEL)
        elif sweep := self._sweep:
            self.state.set_sweep(sweep.axis.key, SweepRecord(sweep.runs, sweep.values))
            self.jobs.start(
                _CHANNEL,
                sweep.points,
                lambda _: self._draw(),
                message=f"Varying {sweep.axis.title.lower()}",
                on_partial=partial(self._arrived, sweep.axis.key),
                on_error=self._failed,
                on_cancel=self._draw,
            )
            self._draw()

    def _arrived(self, axis: str, found: Point | Gap) -> None:
        record = self.state.sweeps[axis]
        if isinstance(found, Gap):
            self.state.set_sweep(axis, replace(record, gaps=(*record.gaps, found)))
        else:
            self.state.set_sweep(axis, replace(record, points=(*record.points, found)))
        self._draw()

    def _show_activity(self) -> None:
        busy = self.jobs.busy(_CHANNEL)
        self.run_button.setText("Cancel" if busy else "Run")
        self.run_button.setEnabled(busy or self._sweep is not None)
        self.axis.setEnabled(not busy)

    def _draw(self) -> None:
        dataset, axis = self.state.dataset, AXES.get(self.axis.value())
        if dataset is None or axis is None:
            return
        self._show_activity()
        record, busy = self.state.sweeps.get(axis.key, SweepRecord()), self.jobs.busy(_CHANNEL)
        classes = (record.runs[0].tree if record.runs else dataset.tree).classes()
        note = "Running…" if busy else "Tick methods at the left, then press Run."
        self.plot.show_chart(sweep_chart(axis, record, 1 / max(len(classes), 1), note))
        self.card.set_title(f"Accuracy against {axis.title.lower()}", _small_print(record))
        self.plot.exporter.set_name(self.card.title.text())
        finding, detail = sweep_finding(axis, record.points) if record.points else ("", "")
        if finding and not record.complete:
            finding, detail = f"So far: {finding}", "" if busy else "The sweep was stopped before its end."
        finding += doubt(record.cautions) if finding else ""
        question = f"How does accuracy depend on {axis.title.lower()}?"
        self.heading.set(finding or question, detail or axis.sentence)
        notes = ["Made under older settings or classes."] if self._outdated(record) else []
        notes += [found.text for found in record.cautions]
        for gap in record.gaps[:1]:
            more = f" ({len(record.gaps) - 1} more points are missing.)" if len(record.gaps) > 1 else ""
            notes.append(f"{METHODS[gap.method].title} with {axis.caption(gap.value)}: {gap.reason}{more}")
        self.banner.say(" ".join(notes), "warning")

    def _outdated(self, record: SweepRecord) -> bool:
        if not (record.runs and (dataset := self.state.dataset)):
            return False
        experiment = replace(self._experiment([run.method for run in record.runs]), split=_QUICK_SPLIT)
        try:
            now = tuple(run.description for run in resolved(experiment, dataset).runs(dataset))
        except KlguiError:
            return True
        # The data may have been moved, and which plan is chosen here is plain to see.
        ignored = {"source": now[0].source, "split": now[0].split, "test": now[0].test}
        if list(record.runs[0].source.added) != list(now[0].source.added):
            return True
        if not record.runs[0].labelling.gives_same_results(now[0].labelling):
            return True
        return now != tuple(replace(run, labelling=now[0].labelling, **ignored) for run in record.runs)


def _small_print(record: SweepRecord) -> str:
    if not record.runs:
        return "Methods take their parameters from the Classify page."
    run = record.runs[0]
    plan = "Tested on the second data set." if run.test else Plan.parse(run.split).sentence
    stages = " Hierarchical." if run.hierarchical else ""
    return f"{plan}{stages} Bands are 95% intervals."


def sweep_chart(axis: SweepAxis, record: SweepRecord, chance: float, note: str) -> Chart:
    """Curves of accuracy with their bands. `note` stands in the middle until there is a point."""
    marks: list[Mark] = [Rule(100 * chance, GREY, "guessing", upright=False, dashes=1)]
    for place, run in enumerate(record.runs):
        if line := [point for point in record.points if point.method == run.method]:
            colour, x, constant = class_colour(place), [point.value for point in line], line[0].constant
            score, low, high = 100 * np.array([(point.score, point.low, point.high) for point in line]).T
            name = METHODS[run.method].title + " (unaffected)" * constant
            marks.append(Area(x, low, high, colour, opacity=0.15))
            marks.append(Line(x, score, colour, name, dashes=constant, print_dashes=place))
            marks += [] if constant else [Dots(x, score, colour, symbol=place, size=4)]
    across = Axis(axis.label, scale="log" if axis.doubling and record.values else "linear")
    forwards, back = scale_of(across)
    places = forwards(np.array(record.values or (0.0, 1.0)))

    def tip(pointer: Pointer) -> str:
        """Every method at the value nearest the pointer."""
        if not record.values:
            return ""
        value = record.values[np.abs(places - forwards(pointer.x)).argmin()]
        points = sorted((p for p in record.points if p.value == value), key=lambda point: -point.score)
        rows = (
            f"{METHODS[p.method].title}: {score_text(p.score)} ({p.low:.0%} to {p.high:.0%})" for p in points
        )
        return "\n".join([f"With {axis.caption(value)}", *rows])

    def table() -> Table:
        yield ["Method", axis.label, "Balanced accuracy", "95% low", "95% high"]
        yield from ([METHODS[p.method].title, p.value, p.score, p.low, p.high] for p in record.points)
        yield from (["warning", found.text] for found in record.cautions)

    margin, bounds = 0.05 * np.ptp(places) or 0.5, [end for p in record.points for end in (p.low, p.high)]
    ticks = [(value, format(value, ".0%" if axis.key == OCCLUSION.key else "g")) for value in record.values]
    limits = back(places[0] - margin), back(places[-1] + margin)
    across = dataclasses.replace(across, limits=limits, ticks=ticks)
    low, high = int(10 * min([chance, *bounds]) - 0.2), math.ceil(10 * max(chance, max(bounds, default=1)))
    up = Axis("Balanced accuracy (%)", (10 * low, 10 * high + 1), grid=True)
    aids = [] if record.points else [Text(0, 0, note, style="message")]
    return Chart([Panel(marks, across, up, aids=aids)], table=table, legend="ends", tip=tip)
