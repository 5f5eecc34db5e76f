"""The options that commands share, and opening data and writing a figure by them."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import msgspec

from klgui.classifiers.alarm import NORMAL
from klgui.classifiers.one_class import OneClassLearner
from klgui.cli.output import progress_bar, say, warn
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
from klgui.figures.chart import Chart
from klgui.figures.page import ONE_COLUMN, TWO_COLUMNS, Page, format_of
from klgui.storage.container import kind_of
from klgui.storage.figure_file import write_figure
from klgui.storage.outputs import check_outputs, files_of

_IMPORT_KEYS = {parameter.key for parameter in loading.PARAMETERS}
_COLUMN, _SET, _DERIVE, _ZONE = "ROLE=HEADER", "KEY=VALUE", "NAME=FORMULA", "NAME=X,Y,X,Y,..."
_TRIM, _FIX, _RANGE = "[SAMPLE=]START:END", "SAMPLE=SECONDS[:MEMBER]", "DIMENSION:LOW:HIGH"


@dataclass(frozen=True)
class Request:
    data: str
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

    @property
    def source(self) -> DataSource:
        return DataSource(self.data, self.columns, self.import_settings, self.level, added=self.added)

    def open(self, *outputs: str | None, need_classes: bool = True) -> Dataset:
        """`outputs` are the files that the command will write."""
        check_outputs(outputs)
        if kind := kind_of(Path(self.data)):
            raise KlguiError(f"{self.data} is a {kind}, not data. `klgui FILE` opens it in the window.")
        with progress_bar("Reading") as progress:
            dataset = loading.open_data(self.source, progress, need_classes=False)
        check_outputs(outputs, self.inputs(dataset))
        on_pixels = dataset.kind == "images" and FEATURE.read(self.settings) != MEASURED.name
        if on_pixels and DERIVE.read(self.import_settings):
            text = "On images, a formula is over their measurements. Add --set features=measurements."
            raise KlguiError(text, "bad_formula")
        if dataset.skipped:
            first = dataset.skipped[0]
            count = counted(len(dataset.skipped), "item")
            warn(f"{count} skipped; the first is {first.source}: {first.reason}")
        if self.labelling:
            file = self._labelling_file
            text = file.read_text("utf-8-sig", "replace") if file else self.labelling
            dataset = dataset.with_labelling(Labelling.from_json(text))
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

    def open_for(self, methods: Sequence[str], *outputs: str | None) -> Dataset:
        """For one-class, data without any label is all good."""
        dataset = self.open(*outputs, need_classes=list(methods) != [OneClassLearner.name])
        return dataset if dataset.tree.leaves() else all_good(dataset, NORMAL.read(self.settings))

    def inputs(self, dataset: Dataset) -> Iterator[Path]:
        """The data's files, and those that the options name."""
        yield from files_of(dataset)
        if self._labelling_file:
            yield self._labelling_file
        if network := weights.PRETRAINED.read(self.settings):
            yield from (Path(network), Path(network, weights.FILE))

    @property
    def relabels(self) -> bool:
        """Whether it arranges, filters, cleans or relabels the samples after they are read."""
        arranged = self.parents or self.classes or self.ordered or self.zones
        return bool(arranged or self.filters or self.labelling or self.excluded or self.cleaning)

    @property
    def _labelling_file(self) -> Path | None:
        return Path(self.labelling) if self.labelling and self.labelling.lower().endswith(".json") else None


def _added(text: str) -> dict[str, DataSource]:
    try:
        return msgspec.json.decode(text, type=dict[str, DataSource])
    except (msgspec.DecodeError, RecursionError) as error:
        raise KlguiError(f"--added cannot be read: {error}.") from None


def _zone(corners: Sequence[str]) -> Zone:
    try:
        return tuple(map(float, corners))
    except ValueError:
        return tuple(corners)


def _repeated(flag: str, form: str, text: str) -> Callable[[Any], Any]:
    return click.option(flag, multiple=True, metavar=form, help=text)


normal_option = click.option("--normal", metavar="CLASS", help=NORMAL.help)

_OPTIONS = [
    _repeated("--column", _COLUMN, "The column or field that has a role."),
    _repeated("--set", _SET, "A setting; see `klgui methods`."),
    _repeated("--where", "FIELD=A,B", "Keep the samples with one of these values."),
    _repeated("--derive", _DERIVE, "Add a dimension from the others."),
    _repeated("--zone", _ZONE, "A polygon, or its fixed points."),
    _repeated("--exclude", "SAMPLE", "Leave this sample out."),
    _repeated("--trim", _TRIM, "Seconds to take off the ends of one or all."),
    _repeated("--drop-fix", _FIX, "Leave out the position at this time."),
    click.option("--least-duration", metavar="SECONDS", help="Leave out recordings that are shorter."),
    _repeated("--range", _RANGE, "Keep the rows within these values."),
    _repeated("--tree", "PARENT=A,B", "Put classes under a parent."),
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


def data_command(function: Callable[..., Any]) -> click.Command:
    """A command with DATA as its first argument, unless it names its own place, and the shared options.

    They reach the function as `request`.
    """

    @functools.wraps(function)
    def with_request(**given: Any) -> Any:
        parallel.set_jobs(given.pop("jobs"))
        cache.set_enabled(not given.pop("no_cache"))
        return function(_take_request(given), **given)

    command = click.command()(with_request)
    if all(parameter.name != "data" for parameter in command.params):
        command.params.insert(0, click.Argument(["data"]))
    for option in _OPTIONS:
        option(command)
    return command


def _take_request(given: dict[str, Any]) -> Request:
    """From the shared options, which are taken out of `given`."""

    def pairs(option: str, form: str) -> Iterator[tuple[str, str]]:
        for item in given.pop(option):
            key, equals, value = item.partition("=")
            if not equals or not key.strip():
                raise KlguiError(f"--{option} takes {form}, not '{item}'.")
            yield key.strip(), value

    def lists(option: str, form: str) -> list[tuple[str, list[str]]]:
        return [(key, [name.strip() for name in names.split(",")]) for key, names in pairs(option, form)]

    settings = checked(dict(pairs("set", _SET)), (*loading.PARAMETERS, *methods.PARAMETERS, ORDERED))
    if formulas := list(pairs("derive", _DERIVE)):
        settings[DERIVE.key] = as_setting([*named_formulas(settings), *formulas])
    if normal := given.pop("normal", None):  # of the commands that have `normal_option`
        settings[NORMAL.key] = normal
    return Request(
        ordered=str(settings.pop(ORDERED.key, "")).strip(),
        columns={role.lower(): header for role, header in pairs("column", _COLUMN)},
        import_settings={key: value for key, value in settings.items() if key in (*_IMPORT_KEYS, PRESET.key)},
        settings={key: value for key, value in settings.items() if key not in _IMPORT_KEYS},
        parents=lists("tree", "PARENT=CLASS,CLASS"),
        filters=lists("where", "FIELD=VALUE,VALUE"),
        excluded=given.pop("exclude"),
        cleaning=_take_cleaning(given),
        added=_added(given.pop("added") or "{}"),
        zones=[(name, _zone(corners)) for name, corners in lists("zone", _ZONE)],
        **{name: given.pop(name) for name in ("data", "classes", "labelling", "level", "seed", "as_json")},
    )


def _take_cleaning(given: dict[str, Any]) -> Cleaning:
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
    for item in given.pop("range"):
        name, *ends = item.rsplit(":", 2)
        low, high = _numbers(ends, 2, "--range", _RANGE, item)
        ranges[name.strip()] = low, high
    (shortest,) = _numbers([least or "0"], 1, "--least-duration", "SECONDS", least)
    try:
        cleaning = Cleaning(rule, shortest, ranges, trims)
    except ValueError as error:
        raise KlguiError(f"The cleaning cannot be used: {error}.") from None
    for item in given.pop("drop_fix"):
        name, _, fix = item.rpartition("=")
        time, member = _numbers((fix if ":" in fix else f"{fix}:1").split(":"), 2, "--drop-fix", _FIX, item)
        if not name or member < 1 or member % 1:
            raise KlguiError(f"--drop-fix takes {_FIX}, with members counted from 1, not '{item}'.")
        cleaning = cleaning.with_dropped(name, (*cleaning.dropped.get(name, ()), (time, int(member) - 1)))
    return cleaning


def _numbers(texts: Sequence[str], count: int, option: str, form: str, item: str) -> list[float]:
    try:
        numbers = list(map(float, texts))
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise KlguiError(f"{option} takes {form}, not '{item}'.")
    return numbers


def figure_options(what: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    figure = click.option("--figure", metavar="FILE", help=f"Also draw {what}, as .pdf, .svg or .png.")
    usual = f"By default {ONE_COLUMN:g}, or {TWO_COLUMNS:g} for a large one."
    width = click.option("--width", type=float, metavar="MM", help=f"The figure's width. {usual}")
    return lambda command: figure(width(command))


@dataclass(frozen=True)
class WantedFigure:
    path: Path
    page: Page

    @classmethod
    def of(cls, figure: str | None, width: float | None) -> "WantedFigure | None":
        """Refuses before the work what would fail after it."""
        if figure is None:
            if width is not None:
                raise KlguiError("--width is a figure's width, so it needs --figure FILE.")
            return None
        format_of(Path(figure))
        return cls(Path(figure), Page(width))

    def refuse_within(self, dataset: Dataset) -> None:
        """A PNG among the images would be read as a sample the next time."""
        source, folder = Path(dataset.source.location), self.path.parent.resolve()
        if dataset.kind != "images" or self.path.suffix.lower() != ".png" or not source.is_dir():
            return
        if folder.is_relative_to(source.resolve()):
            text = f"{self.path} would lie among the images of {dataset.name}. Write it to another folder."
            raise KlguiError(text)

    def write(self, chart: Chart, quiet: bool) -> None:
        with progress_bar("Drawing") as progress:
            rendered = write_figure(self.path, chart, self.page, progress)
        if rendered.notes:
            warn(f"{self.path}: {' '.join(rendered.notes)}")
        if not quiet:
            say(f"Wrote {self.path}, {rendered.width:g} by {rendered.height:.0f} mm. Its caption:")
            say(chart.caption)
