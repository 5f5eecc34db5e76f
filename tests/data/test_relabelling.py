import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.relabelling import relabelled, with_edits, with_kept
from klgui.features.loading import open_data, open_test_data
from tests.synthetic import blobs


def test_the_quick_edit_gives_what_the_whole_labelling_gives():
    random, data = np.random.default_rng(0), blobs(2, {"b": (0, 0), "c": (1, 1)})
    data = data.with_labelling(data.labelling.with_excluded(["s1"]))
    for _ in range(60):
        edit = {int(random.integers(4)): str(random.choice(["", "a", "b", "c"]))}
        labelling = relabelled(data, edit, by_model=bool(random.integers(2)) and all(edit.values()))
        whole, data = data.with_labelling(labelling), with_edits(data, labelling)
        assert (data.digest, data.labelling) == (whole.digest, whole.labelling)
        assert data.origins.tolist() == whole.origins.tolist()


def test_a_new_class_comes_last_and_a_merged_one_keeps_its_labels():
    data = blobs(2)
    data = data.with_tree(data.tree.merged(["a"], "first"))
    assert relabelled(data, {0: "first", 2: "first"}) == data.labelling
    edited = data.with_labelling(relabelled(data, {0: " A  new one "}))
    assert edited.classes == [*data.classes, "A new one"]
    assert [leaf.colour for leaf in edited.tree.leaves()][:-1] == [leaf.colour for leaf in data.tree.leaves()]
    assert with_kept(data, [0]).gives_same_results(data.labelling)
    with pytest.raises(KlguiError, match="group of classes"):
        relabelled(data, {0: "b"})


def test_files_of_one_name_are_unlabelled_except_as_test_data(tmp_path):
    for folder, names in (("both", ("cat", "dog")), ("cats", ("cat",))):
        (tmp_path / folder).mkdir()
        for name in (f"{name}_{number}.csv" for name in names for number in range(3)):
            (tmp_path / folder / name).write_text("t,x,y\n0,0,0\n1,1,0\n2,2,1\n3,4,1\n")
    both, cats = (DataSource(str(tmp_path / folder)) for folder in ("both", "cats"))
    assert open_data(cats, Progress(), need_classes=False).unlabelled == 3
    assert open_test_data(cats, open_data(both, Progress()), Progress()).targets.tolist() == [0, 0, 0]
