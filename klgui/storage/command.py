"""A run as the command line that repeats it."""

import shlex
import subprocess
import sys

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.demos import PREFIX
from klgui.data.tree import ClassTree
from klgui.evaluation.description import RunDescription
from klgui.evaluation.finished import FinishedRun
from klgui.features.loading import open_data
from klgui.features.selection import RANGES


def command_line(run: FinishedRun, progress: Progress) -> str:
    """Quoted for this system's shell."""
    words = ["klgui", *arguments(run.result.description, _tree_as_read(run, progress))]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def arguments(description: RunDescription, as_read: ClassTree | None) -> list[str]:
    """`as_read` is the tree that the data has before any edit, if that is known."""
    source = description.source
    location = f"./{source.location}" if source.location.startswith("-") else source.location
    words = ["run", location, "--method", description.method]
    words += ["--test", description.test.location] if description.test else ["--split", description.split]
    if description.hierarchical:
        words.append("--hierarchical")
    if source.level:
        words += ["--level", str(source.level)]
    for option, pairs in (("--column", source.columns), ("--set", source.settings | description.settings)):
        for key, value in pairs.items():
            words += [option, f"{key}={value}"]
    return [*words, "--seed", str(description.seed), *_tree_options(description.tree, as_read)]


def _tree_as_read(run: FinishedRun, progress: Progress) -> ClassTree | None:
    dataset = run.dataset
    if not dataset.source.location.startswith(PREFIX) and RANGES.key not in dataset.resolved_settings:
        return ClassTree.from_labels(label for leaf in dataset.tree.leaves() for label in leaf.labels)
    # A demo brings groups of its own, and a range filter may have pruned the tree.
    try:
        return open_data(dataset.source, progress).tree
    except KlguiError:
        return None


def _tree_options(tree: ClassTree, as_read: ClassTree | None) -> list[str]:
    whole = ["--classes", tree.to_json()]
    if as_read is None:
        return whole
    if _shape(as_read) == _shape(tree):
        return []
    old = {_shape(node) for node in as_read.walk()}
    changed = [node for node in tree.walk() if node.name and node.children and _shape(node) not in old]
    changed.sort(key=ClassTree.depth)  # a group must exist before another can hold it
    groups = [(node.name, [child.name for child in node.children]) for node in changed]
    names = [name for parent, children in groups for name in (parent, *children)]
    try:
        same = _shape(as_read.with_parents(groups)) == _shape(tree)
    except KlguiError:
        return whole
    if not same or any("," in name or "=" in name or name != name.strip() for name in names):
        return whole
    return [word for parent, children in groups for word in ("--tree", f"{parent}={','.join(children)}")]


def _shape(tree: ClassTree) -> ClassTree:
    """Without the colours, which change no result."""
    return replace(tree, colour=0, children=tuple(map(_shape, tree.children)))
