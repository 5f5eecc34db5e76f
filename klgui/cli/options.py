"""The options that all commands on data share, and opening data by them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import msgspec

from klgui.classifiers.alarm import NORMAL
from klgui.classifiers.one_class import ONE_CLASS
from klgui.cli.output import progress_bar, warn
from klgui.core import cache, parallel
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value, checked
from klgui.core.presets import PRESET
from klgui.core.text import counted
from klgui.data.cleaning import NO_TRIM, Cleaning
from klgui.data.dataset import Dataset, DataSource
from klgui.data.field_choice import all_good, require_classes, with_filters
from klgui.data.grades import ORDERED
from klgui.data.labelling import Labelling, Zone
from klgui.data.settings import split_names
from klgui.data.tree import ClassTree
from klgui.evaluation import methods
from klgui.features import loading
from klgui.features.cleaning import with_edits
from klgui.features.extractor import FEATURE
from klgui.features.formulas import DERIVE, as_setting, named_formulas
from klgui.features.measurements import MEASURED
from klgui.features.pretrained import weights
from klgui.features.zones import with_zone
from klgui.storage.container import kind_of
from klgui.storage.outputs import check_outputs, files_of

_IMPORT_KEYS = {parameter.key for parameter in loading.PARAMETERS}
_TRIM, _FIX, _RANGE = "[SAMPLE=]START:END", "SAMPLE=SECONDS[:MEMBER]", "DIMENSION:LOW:HIGH"


@dataclass(frozen=True)
class Request:
    columns: dict[str, str]
    import_settings: dict[str, Value]
    settings: dict[str, Value]  # of features and methods
    parents: list[tuple[str, list[str]]]
    filters: list[tuple[str, list[str]]]
    classes: str | None
    labelling: str | None
    level: int | None
    seed: int
    as_json: bool
    excluded: tuple[str, ...]
    cleaning: Cleaning
    ordered: str
    added: dict[str, DataSource]
    zones: list[tuple[str, Zone]]

    def source(self, location: str, labelled: bool = True) -> DataSource:
        return DataSource(location, self.columns, self.import_settings, self.level, labelled, self.added)

    def open(self, location: str, need_classes: bool = True, outputs: Sequence[str | None] = ()) -> Dataset:
        """`outputs` are the files that the command will write."""
        check_outputs(outputs)
        if kind := kind_of(Path(location)):
            text = f"{location} is a {kind}, not data. `klgui FILE` opens it in the window."
            raise KlguiError(text, "bad_usage")
        with progress_bar("Reading") as progress:
            dataset = loading.open_data(self.source(location), progress, need_classes=False)
        check_outputs(outputs, self.inputs(dataset))
        if (
            dataset.kind == "images"
            and DERIVE.read(self.import_settings)
            and FEATURE.read(self.settings) != MEASURED.name
        ):
            text = "On images, a formula is over their measurements. Add --set features=measurements."
            raise KlguiError(text, "bad_formula")
        if dataset.skipped:
            first = dataset.skipped[0]
            count = counted(len(dataset.skipped), "item")
            warn(f"{count} skipped; the first is {first.source}: {first.reason}")
        if self.labelling:
            dataset = dataset.with_labelling(Labelling.from_json(_text_or_file(self.labelling)))
        if self.excluded or self.cleaning or dataset.labelling.cleaning:
            with progress_bar("Cleaning") as progress:
                dataset = with_edits(dataset, self.cleaning, self.excluded, progress)
        for name, zone in self.zones:
            dataset = with_zone(dataset, name, zone)
        if self.filters:
            dataset = with_filters(dataset, self.filters)
        if need_classes:
            require_classes(dataset)
        tree = dataset.tree.arranged_as(ClassTree.from_json(self.classes)) if self.classes else dataset.tree
        if self.ordered.casefold() == "no":
            tree = tree.unordered()
        elif self.ordered:
            tree = tree.ordered(() if self.ordered.casefold() == "yes" else split_names(self.ordered))
        return dataset.with_tree(tree.with_parents(self.parents))

    def with_normal(self, name: str | None) -> Request:
        return replace(self, settings={**self.settings, NORMAL.key: name}) if name else self

    def open_for(self, methods: Sequence[str], location: str, outputs: Sequence[str | None]) -> Dataset:
        """For one-class, data without any label is all good."""
        dataset = self.open(location, list(methods) != [ONE_CLASS.name], outputs)
        return dataset if dataset.tree.leaves() else all_good(dataset, NORMAL.read(self.settings))

    def inputs(self, dataset: Dataset) -> Iterator[Path]:
        """The data's files, and those that the options name."""
        yield from files_of(dataset)
        if self.labelling and _names_file(self.labelling):
            yield Path(self.labelling)
        if network := weights.PRETRAINED.read(self.settings):
            yield from (Path(network), Path(network, weights.FILE))

    @property
    def relabels(self) -> bool:
        """Whether it arranges, filters, cleans or relabels the samples after they are read."""
        arranged = self.parents or self.classes or self.ordered or self.zones
        return bool(arranged or self.filters or self.labelling or self.excluded or self.cleaning)


def _names_file(labelling: str) -> bool:
    return labelling.lower().endswith(".json")


def _text_or_file(given: str) -> str:
    return Path(given).read_text("utf-8-sig", "replace") if _names_file(given) else given


def _added(text: str) -> dict[str, DataSource]:
    try:
        return msgspec.json.decode(text, type=dict[str, DataSource])
    except (msgspec.DecodeError, RecursionError) as error:
        raise KlguiError(f"--added cannot be read: {error}.", "bad_usage") from None


def _zone(corners: Sequence[str]) -> Zone:
    try:
        return tuple(map(float, corners))
    except ValueError:
        return tuple(corners)


def _pairs(items: Sequence[str], option: str, form: str) -> list[tuple[str, str]]:
    found = []
    for item in items:
        key, equals, value = item.partition("=")
        if not equals or not key.strip():
            raise KlguiError(f"{option} takes {form}, not '{item}'.", "bad_usage")
        found.append((key.strip(), value))
    return found


def _lists(items: Sequence[str], option: str, form: str) -> list[tuple[str, list[str]]]:
    return [(key, [name.strip() for name in names.split(",")]) for key, names in _pairs(items, option, form)]


normal_option = click.option("--normal", metavar="CLASS", help=NORMAL.help)

_OPTIONS = [
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="ROLE=HEADER",
        help="The column or field that has a role.",
    ),
    click.option(
        "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A setting; see `klgui methods`."
    ),
    click.option(
        "--where", multiple=True, metavar="FIELD=A,B", help="Keep the samples with one of these values."
    ),
    click.option("--derive", multiple=True, metavar="NAME=FORMULA", help="Add a dimension from the others."),
    click.option("--zone", multiple=True, metavar="NAME=X,Y,X,Y,...", help="A polygon, or its fixed points."),
    click.option("--exclude", multiple=True, metavar="SAMPLE", help="Leave this sample out."),
    click.option("--trim", multiple=True, metavar=_TRIM, help="Seconds to take off the ends of one or all."),
    click.option("--drop-fix", multiple=True, metavar=_FIX, help="Leave out the position at this time."),
    click.option("--least-duration", metavar="SECONDS", help="Leave out recordings that are shorter."),
    click.option(
        "--range", "ranges", multiple=True, metavar=_RANGE, help="Keep the rows within these values."
    ),
    click.option("--tree", multiple=True, metavar="PARENT=A,B", help="Put classes under a parent."),
    click.option("--classes", metavar="JSON", help="The whole class tree, as Copy as command writes it."),
    click.option(
        "--labelling",
        metavar="JSON",
        help="The whole labelling, or a .json file of it, as Copy as command writes it.",
    ),
    click.option("--added", metavar="JSON", help="Data that was added, as Copy as command writes it."),
    click.option("--level", type=click.IntRange(1), help="The first N levels of a label are its class."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Same seed, same result."),
    click.option("--jobs", type=click.IntRange(1, 1024), help="The cores to use. By default, all."),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the disk cache."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
]


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the shared options, and hands them to the command as `request`."""

    @functools.wraps(command)
    def with_request(*arguments: Any, **given: Any) -> Any:
        parallel.set_jobs(given.pop("jobs"))
        cache.set_enabled(not given.pop("no_cache"))
        typed = dict(_pairs(given.pop("settings"), "--set", "KEY=VALUE"))
        settings = checked(typed, (*loading.PARAMETERS, *methods.PARAMETERS, ORDERED))
        if formulas := _pairs(given.pop("derive"), "--derive", "NAME=FORMULA"):
            settings[DERIVE.key] = as_setting([*named_formulas(settings), *formulas])
        ordered = str(settings.pop(ORDERED.key, "")).strip()
        request = Request(
            {
                role.lower(): header
                for role, header in _pairs(given.pop("columns"), "--column", "ROLE=HEADER")
            },
            {key: value for key, value in settings.items() if key in _IMPORT_KEYS or key == PRESET.key},
            {key: value for key, value in settings.items() if key not in _IMPORT_KEYS},
            _lists(given.pop("tree"), "--tree", "PARENT=CLASS,CLASS"),
            _lists(given.pop("where"), "--where", "FIELD=VALUE,VALUE"),
            **{name: given.pop(name) for name in ("classes", "labelling", "level", "seed", "as_json")},
            excluded=given.pop("exclude"),
            cleaning=_take_cleaning(given),
            ordered=ordered,
            added=_added(given.pop("added") or "{}"),
            zones=[
                (name, _zone(own)) for name, own in _lists(given.pop("zone"), "--zone", "NAME=X,Y,X,Y,...")
            ],
        )
        return command(*arguments, request=request, **given)

    for option in reversed(_OPTIONS):
        with_request = option(with_request)
    return with_request


def _take_cleaning(given: dict[str, Any]) -> Cleaning:
    """From the options but --exclude, which are taken out of `given`."""
    rule, least = NO_TRIM, given.pop("least_duration")
    trims = {}
    for item in given.pop("trim"):
        name, named, ends = item.rpartition("=")
        start, end = _numbers(ends.split(":"), 2, "--trim", _TRIM, item)
        if named:
            trims[name] = start, end
        else:
            rule = start, end
    ranges = {}
    for item in given.pop("ranges"):
        name, *ends = item.rsplit(":", 2)
        low, high = _numbers(ends, 2, "--range", _RANGE, item)
        ranges[name.strip()] = low, high
    (shortest,) = _numbers([least or "0"], 1, "--least-duration", "SECONDS", least)
    try:
        cleaning = Cleaning(rule, shortest, ranges, trims)
    except ValueError as error:
        raise KlguiError(f"The cleaning cannot be used: {error}.", "bad_usage") from None
    for item in given.pop("drop_fix"):
        name, _, fix = item.rpartition("=")
        time, member = _numbers((fix if ":" in fix else f"{fix}:1").split(":"), 2, "--drop-fix", _FIX, item)
        if not name or member < 1 or member % 1:
            raise KlguiError(
                f"--drop-fix takes {_FIX}, with members counted from 1, not '{item}'.", "bad_usage"
            )
        cleaning = cleaning.with_dropped(name, (*cleaning.dropped.get(name, ()), (time, int(member) - 1)))
    return cleaning


def _numbers(texts: Sequence[str], count: int, option: str, form: str, item: str) -> list[float]:
    try:
        numbers = list(map(float, texts))
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise KlguiError(f"{option} takes {form}, not '{item}'.", "bad_usage")
    return numbers
