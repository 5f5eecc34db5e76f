"""A diagnostic's fix as buttons."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import cast

from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption, UseSplit
from klgui.core.units import PLURALS
from klgui.data.dataset import DataSource
from klgui.data.field_choice import class_fields, group_fields
from klgui.features.pretrained import weights
from klgui.ui.context.app_context import AppContext
from klgui.ui.widgets.containers import Message, Remedy
from klgui.ui.wording import ROLE_TITLES, field_caption

MOST_CHOICES = 6
_CAPTIONS = {
    "label_table": "Use {}",
    "channels": "Measure {}",
    "window": "Cut into windows of {} {unit}",
    "sheet": "The sheet {}",
    "label_key": "The column {}",
}
_UNITS = {
    **{"m": "Metres", "cm": "Centimetres", "mm": "Millimetres", "um": "Micrometres", "px": "Pixels"},
    **{"s": "Seconds", "ms": "Milliseconds", "us": "Microseconds", "ns": "Nanoseconds", "min": "Minutes"},
    **{"h": "Hours", "d": "Days", "frames": "Frames", "deg": "Longitude and latitude"},
    "units": "Leave it without a unit",
}
# Setting -> value -> the words for it.
_ANSWERS = {
    **dict.fromkeys(("length_unit", "height_unit", "time_unit", "label_unit"), _UNITS),
    "kind": {
        "tracks": "Tracks of things that move",
        "pairs": "Pairs that move together",
        "table": "A table of measurements",
        "images": "The images",
    },
    "decimal": {"comma": "Decimals: 1,250 is 1¼", "point": "Thousands: 1,250 is 1250"},
    "time_format": {
        "day-first": "Day first: 01/02 is 1 February",
        "month-first": "Month first: 01/02 is January 2",
        "hours-minutes": "Hours and minutes",
        "minutes-seconds": "Minutes and seconds",
    },
    "label_times": {"clock": "On the recordings' clock", "elapsed": "From each one's first row"},
    "null": {"class": "Yes, null is a class", "missing": "No, they have no label"},
}
DOWNLOAD = "network"  # the channel of the job


def remedies(context: AppContext, diagnostic: Diagnostic) -> list[Remedy]:
    """For a diagnostic about the open data or a run on it."""
    return _remedies(context, diagnostic)[:MOST_CHOICES]


def messages(context: AppContext, diagnostics: Iterable[Diagnostic]) -> list[Message]:
    """For a banner: each with its own remedies, and the notes last."""
    ordered = sorted(diagnostics, key=lambda found: found.severity == "note")
    return [(found.text, remedies(context, found)) for found in ordered]


def reading_remedies(
    diagnostic: Diagnostic, source: DataSource, read: Callable[[DataSource], object], unit: str = ""
) -> list[Remedy]:
    """One for each choice that the fix names: it reads `source` again in that way. `unit` is of its times."""
    fix, ways = diagnostic.fix, {}
    if isinstance(fix, SetOption):
        caption = _CAPTIONS.get(fix.key, f"{_import_titles().get(fix.key, fix.key)}: {{}}")
        words = {"units": "Yes, the same unit"} if fix.choices == ("units",) else _ANSWERS.get(fix.key, {})
        lead = "" if diagnostic.code == "ambiguous_input" else "Read it as: "
        for value in fix.choices:
            said = lead + words[value] if value in words else caption.format(value, unit=unit).strip()
            ways[said] = replace(source, settings={**source.settings, fix.key: value})
    elif isinstance(fix, ChooseColumn):
        for header in fix.choices:
            caption = f"{ROLE_TITLES.get(fix.role, fix.role)}: {header or 'no column'}"
            caption = "Measure it instead" if diagnostic.code == "time_not_measured" else caption
            ways[caption] = replace(source, columns={**source.columns, fix.role: header})
    return [(caption, partial(read, way)) for caption, way in list(ways.items())[:MOST_CHOICES]]


def _remedies(context: AppContext, diagnostic: Diagnostic) -> list[Remedy]:
    state, fix, dataset = context.state, diagnostic.fix, context.state.dataset
    if diagnostic.code == "needs_download":
        return [download_remedy(context, context.commands.run)]
    if fix is None or dataset is None or not state.has_data:
        return []
    if isinstance(fix, UseSplit):
        how = {"grouped": "whole groups", "sources": "whole recordings", "blocks": "contiguous blocks"}
        caption = f"Run with {how.get(fix.split.partition(':')[0], fix.split)}"
        return [(caption, partial(_run_with, context, fix.split))]
    if isinstance(fix, SetOption) and fix.key not in _import_titles():
        return [("See the parameters", partial(context.navigator.go, "classify"))]
    about_fields = isinstance(fix, ChooseColumn) and fix.role in ("label", "group")
    if about_fields and (fields := _field_remedies(context, cast(ChooseColumn, fix))):
        return fields
    unit = PLURALS.get(dataset.base_units.time, "s")
    direct = reading_remedies(diagnostic, dataset.source, context.commands.open, unit)
    title = _import_titles()[fix.key] if isinstance(fix, SetOption) else "Import settings"
    return direct or [(f"{title}…", partial(context.commands.mend_import, dataset.source, diagnostic))]


def class_remedies(context: AppContext, names: Iterable[str]) -> list[Remedy]:
    """Each makes a field the class at once, with no new reading."""
    dataset, choose = context.state.data, partial(context.relabel, context.state.set_class_field)
    others = (name for name in names if name in dataset.fields and name != dataset.labelling.class_field)
    return [(field_caption(dataset, name), partial(choose, name)) for name in others]


def _field_remedies(context: AppContext, fix: ChooseColumn) -> list[Remedy]:
    state, dataset = context.state, context.state.data
    if fix.role == "label":
        offered = class_remedies(context, fix.choices or class_fields(dataset))
        return [(f"{field} as the class", act) for field, act in offered]
    return [
        (f"Keep {name or 'nothing'} together", partial(state.set_group_field, name))
        for name in fix.choices or group_fields(dataset)
        if not name or name in group_fields(dataset)
    ]


def _run_with(context: AppContext, split: str) -> None:
    from klgui.evaluation.experiment import Experiment

    context.state.set_experiment(replace(context.state.experiment or Experiment(), split=split, test=None))
    context.commands.run()


def _import_titles() -> dict[str, str]:
    from klgui.features.loading import PARAMETERS

    return {parameter.key: parameter.title for parameter in PARAMETERS}


def download_remedy(context: AppContext, then: Callable[[], object]) -> Remedy:
    """The pretrained network is only downloaded after a yes, to a message that has given `weights.TERMS`."""

    def arrived(_: object) -> None:
        context.notifier.clear()
        then()

    def failed(fault: Diagnostic) -> None:
        context.notifier.show(fault.text, "error", ("Try again", start))

    def start() -> None:
        context.notifier.clear()
        work = weights.download
        context.jobs.start(DOWNLOAD, work, arrived, message="Downloading", on_error=failed, lasting=True)

    return f"Download {weights.MEGABYTES} MB", start
