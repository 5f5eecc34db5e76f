"""Runs an experiment in the background, and adds each run to the state as it ends."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from klgui.core.presets import PRESET
from klgui.core.progress import Progress
from klgui.evaluation.description import RunDescription
from klgui.evaluation.experiment import Experiment, FailedRun, PlannedRun, run_in_steps
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import PartialRun
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.experiment import resolved
from klgui.ui.context.fixes import remedies
from klgui.ui.log import diagnose

_WORTH_WATCHING = 1.5  # seconds that a run will take; the partial results of a quicker one would only flicker


def run_experiment(context: AppContext) -> None:
    """What is set on the Classify page, without the runs that would only give the same again."""
    dataset, experiment = context.state.data, context.state.experiment
    if experiment and (not experiment.methods or experiment.test == ""):
        context.navigator.go("classify")
        return
    done = _done(context)

    def plan(progress: Progress) -> list[PlannedRun]:
        runs = resolved(experiment, dataset, progress).runs(dataset)
        return [run for run in runs if run.description not in done]

    _start(context, plan)


def run_again(context: AppContext, runs: Sequence[FinishedRun]) -> None:
    """Those runs' own methods, with the classes, the test plan and the parameters that are set now."""
    dataset, planned, done = context.state.data, list[PlannedRun](), _done(context)
    now = resolved(context.state.experiment, dataset)
    for made in (run.result.description for run in runs):
        preset = PRESET.read(made.settings)
        staged = made.hierarchical and dataset.tree.has_stages()
        experiment = replace(
            Experiment.of_preset(preset) if preset else now,
            methods=[made.method],
            mode="hierarchical" if staged else "flat",
        )
        planned += [run for run in experiment.runs(dataset) if run not in planned]
    if wanted := [run for run in planned if run.description not in done]:
        _start(context, lambda _: wanted)
    else:
        context.notifier.show("The leaderboard already has that run with what is set now.", "info")


def _done(context: AppContext) -> list[RunDescription]:
    """The runs that would only give the same again. A second data set may have changed on disk."""
    runs, labelling = context.state.runs, context.state.data.labelling
    return [run.result.description for run in runs if run.test is None and not run.outdated(labelling, {})]


def run_preset(context: AppContext, name: str) -> None:
    dataset = context.state.data
    _start(context, lambda _: Experiment.of_preset(name).runs(dataset))


def _start(context: AppContext, plan: Callable[[Progress], list[PlannedRun]]) -> None:
    state, navigator, dataset = context.state, context.navigator, context.state.data
    if context.jobs.busy("run"):
        # A second click must not throw away a long run; Cancel does that.
        context.notifier.show("A run is under way. Wait for it, or cancel it in the status bar.", "info")
        return
    started_on: str | None = navigator.step
    failures: list[str] = []

    def work(progress: Progress) -> Iterator[PartialRun | FinishedRun | FailedRun]:
        if runs := plan(progress.part(0, 0)):
            yield from run_in_steps(runs, dataset, progress)

    def show_results() -> None:
        """Once, and only if the user has stayed where they were."""
        nonlocal started_on
        if navigator.step == started_on:
            navigator.go("results")
        started_on = None

    def arrived(outcome: PartialRun | FinishedRun | FailedRun) -> None:
        if isinstance(outcome, PartialRun):
            so_far = outcome.so_far
            if state.partial_run or so_far.seconds * outcome.splits / len(so_far.splits) >= _WORTH_WATCHING:
                state.set_partial_run(outcome)
                show_results()
            return
        if isinstance(outcome, FailedRun):
            problem = diagnose(outcome.error)
            failures.append(outcome.headline)
            context.notifier.show("\n".join([*failures, problem.text]), "error", *remedies(context, problem))
        else:
            state.add_runs([outcome])
            show_results()
        state.set_partial_run(None)

    def ended(_: None) -> None:
        if not failures:
            show_results()

    context.notifier.clear()
    stopped = partial(state.set_partial_run, None)
    context.jobs.start("run", work, ended, message="Getting ready", on_partial=arrived, on_cancel=stopped)
