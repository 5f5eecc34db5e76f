from contextlib import suppress

import msgspec
import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_CLASSES, MAX_TREE_DEPTH
from klgui.data.tree import ClassTree

TREE = ClassTree.from_labels(["tool", "animal/cow", "animal/cat10", "animal/cat2"])


def shape(node):
    return {child.name: shape(child) for child in node.children} or None


def test_labels_nest_in_natural_order():
    assert TREE.classes() == ["animal/cat2", "animal/cat10", "animal/cow", "tool"]
    assert [child.title(TREE.children[0]) for child in TREE.children[0].children] == ["cat2", "cat10", "cow"]
    assert shape(ClassTree.from_labels(["a", "a/b"])) == {"a/": {"a": None, "a/b": None}}


@pytest.mark.parametrize("labels", [["/a", "/b"], ["a/", "a/b"], ["a//b", "a"], ["/", "x"], ["a", "a/"]])
def test_stray_slashes_keep_every_label_and_unique_names(labels):
    tree = ClassTree.from_labels(labels)
    names = [node.name for node in tree.walk()]
    assert sorted(label for leaf in tree.leaves() for label in leaf.labels) == sorted(labels)
    assert len(set(names)) == len(names)


def test_limits():
    with pytest.raises(KlguiError, match="limit"):
        ClassTree.from_labels(map(str, range(MAX_CLASSES + 1)))
    with pytest.raises(KlguiError, match="limit"):
        ClassTree.from_labels(["a/" * MAX_TREE_DEPTH + "b"])


def test_find():
    assert TREE.find(" COW").name == "animal/cow"
    with pytest.raises(KlguiError, match="could mean a/x, b/x"):
        ClassTree.from_labels(["a/x", "b/x"]).find("x")
    with pytest.raises(KlguiError, match="no class called 'pig'"):
        TREE.find("pig")


def test_parents_come_in_the_order_given():
    tree = ClassTree.from_labels("abcd").with_parents([("y", ["c", "b"]), ("x", ["a"])])
    assert tree.classes() == ["c", "b", "a", "d"]
    assert shape(tree) == {"y": {"c": None, "b": None}, "x": {"a": None}, "d": None}


def test_edits():
    assert TREE.merged(["cat2", "cat10"], "cat").find("cat").labels == ("animal/cat2", "animal/cat10")
    assert TREE.renamed("cow", "ox").find("ox").colour == TREE.find("cow").colour
    assert shape(TREE.switched("animal", False).active()) == {"tool": None}
    assert TREE.ungrouped("animal") == TREE.flattened()
    assert TREE.grouped("animal", ["tool"]).find("animal").classes() == TREE.classes()
    with pytest.raises(KlguiError, match="taken"):
        TREE.renamed("cow", "tool")
    with pytest.raises(KlguiError, match="inside itself"):
        TREE.grouped("animal", ["animal"])


@pytest.mark.parametrize("seed", range(30))
def test_no_run_of_edits_loses_a_label(seed):
    random = np.random.default_rng(seed)
    labels = ["a/1", "a/2", "b/c/1", "b/c/2", "b/d", "e", "f"]
    tree = ClassTree.from_labels(labels)
    for step in range(25):
        names = [node.name for node in tree.walk()]
        some = [str(name) for name in random.choice(names[1:], 2)]
        target = str(random.choice([*names, f"new {step}"]))
        edit, arguments = [
            (tree.grouped, (target, some)),
            (tree.grouped, (f"group {step}", some)),
            (tree.merged, (some, target)),
            (tree.renamed, (some[0], target)),
            (tree.ungrouped, (some[0],)),
            (tree.switched, (some[0], bool(step % 2))),
        ][random.integers(6)]
        with suppress(KlguiError):
            tree = edit(*arguments)
        assert sorted(label for leaf in tree.leaves() for label in leaf.labels) == labels
        assert len({node.name for node in tree.walk()}) == len(list(tree.walk()))
    assert msgspec.json.decode(msgspec.json.encode(tree), type=ClassTree) == tree
