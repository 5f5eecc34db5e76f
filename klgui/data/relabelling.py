"""The user's edits of labels, each as a new `Labelling`, and the sheet that takes the labels elsewhere."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping

from msgspec import structs
from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_CLASSES
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL, ORIGIN, REMOVED, Labelling
from klgui.data.tree import ClassTree


def relabelled(dataset: Dataset, classes: Mapping[int, str], by_model: bool = False) -> Labelling:
    """`classes` gives samples, by index, the name of a class, which may be new, or "" for no label."""
    old, tree = dataset.labelling, dataset.tree
    leaves: dict[str, tuple[str, ...]] = {"": ("",)}
    for name in dict.fromkeys(filter(None, classes.values())):
        tree, leaves[name] = _with_class(tree, " ".join(name.split()))
    corrections, changed = dict(old.corrections), set()
    for index, name in classes.items():
        sample = dataset.samples[index]
        settled = sample.label in leaves[name] and (by_model or dataset.origins[index] != MODEL)
        if sample.excluded or settled:
            continue
        changed.add(sample.name)
        label, origin = old.label_in_files(sample.fields)
        if label in leaves[name] and origin != MODEL and not by_model:
            corrections.pop(sample.name, None)
        else:
            corrections[sample.name] = leaves[name][0]
    made = set(old.model_made) | changed if by_model else set(old.model_made) - changed
    kept = tuple(name for name in old.kept if name not in changed)
    return replace(old, tree=tree, corrections=corrections, model_made=tuple(sorted(made)), kept=kept)


def with_kept(dataset: Dataset, indices: Iterable[int]) -> Labelling:
    """The user has looked at these labels and stands by them, so they no longer look wrong."""
    names = {*dataset.labelling.kept, *(dataset.samples[index].name for index in indices)}
    return replace(dataset.labelling, kept=tuple(sorted(names)))


def with_edits(dataset: Dataset, labelling: Labelling) -> Dataset:
    """As `Dataset.with_labelling`, but where only labels were edited it touches just their samples."""
    old = dataset.labelling
    if old.with_edits_of(labelling) != labelling:
        return dataset.with_labelling(labelling)
    changed = {name for name, _ in old.corrections.items() ^ labelling.corrections.items()}
    samples = tuple(
        structs.replace(sample, label=labelling.label_of(sample.name, sample.fields))
        if sample.name in changed and not sample.excluded
        else sample
        for sample in dataset.samples
    )
    if {sample.label for sample in samples} - {""} != labelling.tree.all_labels():
        return dataset.with_labelling(labelling)  # which fits the tree
    edited = dataclasses.replace(dataset, samples=samples, labelling=labelling)
    vars(edited)["fields"] = dataset.fields  # cached, and the same under every labelling
    return edited


def sheet_rows(dataset: Dataset) -> Iterator[list[object]]:
    """For a CSV file that the setting `label_table` reads back, header first. Excluded samples are in it."""
    labelling = dataset.labelling
    # A class that was renamed or merged goes by its name.
    names = {label: leaf.name for leaf in dataset.tree.leaves() for label in leaf.labels}
    made = set(labelling.model_made)
    yield ["sample", "label", ORIGIN]
    for sample in dataset.samples:
        label = labelling.label_of(sample.name, sample.fields)
        origin = labelling.origin_of(sample.name, sample.fields, made)
        removed = not label and sample.fields.get(labelling.class_field)  # else the data's own would return
        yield [sample.name, names.get(label, label), REMOVED if removed else origin]


def _with_class(tree: ClassTree, name: str) -> tuple[ClassTree, tuple[str, ...]]:
    """The tree, and the labels of its class of that name. A new one comes last, so that no other moves."""
    leaves = tree.leaves()
    for matches in (
        [leaf for leaf in leaves if leaf.name == name],
        [leaf for leaf in leaves if name.casefold() in map(str.casefold, (leaf.name, *leaf.labels))],
    ):
        if matches:
            return tree, matches[0].labels
    if any(node.name == name for node in tree.walk()):
        text = f"'{name}' is a group of classes. Give the class another name."
        raise KlguiError(text if name else "A class needs a name.", "bad_tree")
    if len(leaves) >= MAX_CLASSES:
        raise KlguiError(f"The limit is {MAX_CLASSES:,} classes.", "bad_tree")
    leaf = ClassTree(name, labels=(name,), colour=max([-1, *(leaf.colour for leaf in leaves)]) + 1)
    return replace(tree, children=(*tree.children, leaf)), leaf.labels
