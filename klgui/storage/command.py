"""A run as the command line that repeats it."""

import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace
from platformdirs import user_data_path

from klgui.core.cache import digest
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource, recordings
from klgui.data.labelling import Labelling
from klgui.data.tree import ClassTree
from klgui.evaluation.finished import FinishedRun
from klgui.features.formulas import DERIVE, named_formulas
from klgui.features.loading import open_data
from klgui.storage.atomic import replacing

_LONGEST_ARGUMENT = 4000  # bytes; Windows takes 8,191 characters in all, and its quoting adds many
_Lists = Iterable[tuple[str, Sequence[str]]]


def command_line(run: FinishedRun, progress: Progress) -> str:
    """Quoted for this system's shell."""
    words = ["klgui", *arguments(run, progress)]
    return for_windows(words) if sys.platform == "win32" else shlex.join(words)


def for_windows(words: Sequence[str]) -> str:
    """For cmd.exe and PowerShell alike. The second passes on what follows --% as it is; klgui skips that."""

    def quoted(word: str) -> str:
        if re.fullmatch(r"[\w=:/\\][\w=:/\\.+-]*|--[\w-]+", word):
            return word
        # A doubled quote keeps both shells within the quotes. Quotes in the name of a %variable% hide it.
        word = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word)
        return '"' + re.sub(r"%(\w)", r'%"\1"', word) + '"'

    stop = ["--%"] * any(re.search(r'["$`%“”„]|\\\Z|\A\Z', word) for word in words)
    return " ".join([words[0], *stop, *map(quoted, words[1:])])


def arguments(run: FinishedRun, progress: Progress) -> list[str]:
    description = run.result.description
    source, labelling = _labelling_options(run.dataset.with_labelling(description.labelling), progress)
    location = f"./{source.location}" if source.location.startswith("-") else source.location
    words = ["run", location, "--method", description.method]
    words += ["--test", description.test.location] if description.test else ["--split", description.split]
    if description.hierarchical:
        words.append("--hierarchical")
    if source.added:
        words += ["--added", msgspec.json.encode(source.added).decode()]
    if source.level:
        words += ["--level", str(source.level)]
    for option, pairs in (("--column", source.columns), ("--set", source.settings | description.settings)):
        for key, value in pairs.items():
            words += [option, f"{key}={value}"] * (key != DERIVE.key)
    for name, text in named_formulas(source.settings):
        words += ["--derive", f"{name}={text}"]
    return [*words, "--seed", str(description.seed), *labelling]


def _whole(labelling: Labelling) -> str:
    """As JSON or, where no shell would take that much, as a file among the user's application data."""
    text = msgspec.json.encode(labelling)
    if len(text) <= _LONGEST_ARGUMENT:
        return text.decode()
    path = user_data_path("klgui", False) / "labellings" / f"{digest(text)}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(text)
    return str(path)


def _labelling_options(dataset: Dataset, progress: Progress) -> tuple[DataSource, list[str]]:
    """The source to name and the options that give the labelling: plain ones where they can say it."""
    labelling, source = dataset.labelling, dataset.source
    asked = replace(labelling.cleaning, left_out={})  # the rest gives those again
    whole = source, ["--labelling", _whole(replace(labelling, cleaning=asked))]
    if labelling.corrections or not _names_are_known(dataset) or not _are_plain(labelling.where.items()):
        return whole
    opened = dataset.with_labelling(dataset.default_labelling)
    fields = labelling.class_field, labelling.group_field
    if fields != (opened.labelling.class_field, opened.labelling.group_field):
        source = replace(source, columns=source.columns | {"label": fields[0], "group": fields[1]})
        # A column's role may also decide which rows form a sample, which only reading again shows.
        try:
            opened = open_data(source, progress)
        except KlguiError:
            return whole
    chosen = replace(opened.labelling, where=labelling.where, excluded=labelling.excluded)
    opened = opened.with_labelling(replace(chosen, cleaning=labelling.cleaning))
    if opened.digest != dataset.digest:
        return whole
    filters = _listing("--where", labelling.where.items())
    return source, [*filters, *_cleaning_options(labelling), *_tree_options(labelling.tree, opened.tree)]


def _names_are_known(dataset: Dataset) -> bool:
    """A labelling may still name a sample that the files have lost, which the plain options refuse."""
    chosen, known = dataset.labelling, {*recordings(dataset), *(sample.name for sample in dataset.samples)}
    return known >= {*chosen.excluded, *chosen.cleaning.trims, *chosen.cleaning.dropped}


def _cleaning_options(labelling: Labelling) -> list[str]:
    def joined(*numbers: float) -> str:
        return ":".join(repr(float(number)).removesuffix(".0") for number in numbers)

    cleaning = labelling.cleaning
    options = [("--exclude", name) for name in labelling.excluded]
    options += [("--trim", joined(*cleaning.trim))] if any(cleaning.trim) else []
    options += [("--trim", f"{name}={joined(*trim)}") for name, trim in cleaning.trims.items()]
    options += [
        ("--drop-fix", f"{name}={joined(time, member + 1) if member else joined(time)}")
        for name, fixes in cleaning.dropped.items()
        for time, member in fixes
    ]
    options += [("--least-duration", joined(cleaning.least_duration))] if cleaning.least_duration else []
    options += [("--range", f"{name}:{joined(*limits)}") for name, limits in cleaning.ranges.items()]
    return [word for option in options for word in option]


def _listing(option: str, lists: _Lists) -> list[str]:
    return [word for key, names in lists for word in (option, f"{key}={','.join(names)}")]


def _are_plain(lists: _Lists) -> bool:
    """Whether `_listing` can say them."""
    names = (name for key, own in lists for name in (key, *own))
    return all("," not in name and "=" not in name and name == name.strip() for name in names)


def _tree_options(tree: ClassTree, as_read: ClassTree) -> list[str]:
    if _shape(as_read) == _shape(tree):
        return []
    old = {_shape(node) for node in as_read.walk()}
    changed = [node for node in tree.walk() if node.name and node.children and _shape(node) not in old]
    changed.sort(key=ClassTree.depth)  # a group must exist before another can hold it
    groups = [(node.name, [child.name for child in node.children]) for node in changed]
    with suppress(KlguiError):
        if _shape(as_read.with_parents(groups)) == _shape(tree) and _are_plain(groups):
            return _listing("--tree", groups)
    return ["--classes", tree.to_json()]


def _shape(tree: ClassTree) -> ClassTree:
    """Without the colours, which change no result."""
    return replace(tree, colour=0, children=tuple(map(_shape, tree.children)))
