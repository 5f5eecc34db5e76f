import shutil

import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.field_choice import require_classes
from klgui.data.images import facts
from klgui.data.images.decoding import UnusableImageError
from klgui.data.load import load


def labels(dataset):
    return [sample.label for sample in dataset.samples]


def test_nested_folders_make_a_tree_in_natural_order(save, read):
    for name in ("animal/cow/10.png", "animal/cow/2.png", "animal/cat/1.png", "tool/1.png"):
        save(name)
    dataset = read()
    assert [s.name for s in dataset.samples][:3] == [
        "animal/cat/1.png",
        "animal/cow/2.png",
        "animal/cow/10.png",
    ]
    assert dataset.classes == ["animal/cat", "animal/cow", "tool"]
    assert dataset.samples[0].fields == {
        "folder": "animal/cat",
        "folder level 1": "animal",
        "folder level 2": "cat",
    }
    cut = read(level=1)
    assert cut.counts() == {"animal": 3, "tool": 1}
    assert [sample.group for sample in cut.samples] == ["cat", "cow", "cow", None]


@pytest.mark.parametrize("form", ["{}__{}", "{}_{}", "{}.{}", "{} ({})", "{}{}", "inner/{}__{}"])
def test_class_in_the_file_name(save, read, form):
    for label, number in (("dog", 1), ("cat", 10), ("cat", 5)):
        save(form.format(label, number) + ".png")
    dataset = read()
    assert labels(dataset) == ["cat", "cat", "dog"]
    assert dataset.samples[0].name == form.format("cat", 5) + ".png"


def test_folders_win_over_names_and_loose_files_have_no_label(save, read):
    for name in ("a/x__1.png", "b/y__1.png", "b/z__1.png", "overview.png"):
        save(name)
    dataset = read()
    assert labels(dataset) == ["a", "b", "b", ""]
    assert [sample.fields.get("file name") for sample in dataset.samples] == ["x", "y", "z", None]


def test_a_loose_colour_image_leaves_a_grey_set_grey(save, read):
    save("a/1.png", np.eye(8, dtype=np.uint8))
    save("overview.png")
    assert read().resolved_settings["colour"] == "grey"


def test_labels_from_a_pattern_or_a_table(save, read):
    for name in ("1_cup_a.png", "2_can_a.png", "3_cup_b.png"):
        save(name)
    save("labels.csv", b"file,label\n1_cup_a.png,old\n2_can_a,new\n")
    assert labels(read(label_pattern="*_{label}_*")) == ["cup", "can", "cup"]
    tabled = read(label_table="labels.csv")
    assert (labels(tabled), tabled.skipped) == (["old", "new", ""], ())


def test_one_class_loads(save, read):
    save("a/1.png")
    assert read().classes == ["a"]


def test_unlabelled_images(save, read):
    save("1.png")
    save("2.png")
    with pytest.raises(KlguiError, match="which class"):
        require_classes(read())
    assert labels(read(labelled=False)) == ["", ""]
    assert [sample.name for sample in read("2.png", labelled=False).samples] == ["2.png"]


def test_system_files_are_never_samples_or_classes(save, read):
    for name in ("a/1.png", "a/._1.png", ".thumbs/1.png", "__MACOSX/a/1.png"):
        save(name)
    save("a/Thumbs.db", b"x")
    dataset = read()
    assert (labels(dataset), dataset.skipped) == (["a"], ())


def test_what_cannot_be_used_is_named(save, read):
    whole = save("a/good.png").read_bytes()
    save("a/cut.png", whole[: len(whole) // 2])
    save("a/empty.png", b"")
    save("a/clear.png", np.zeros((8, 8, 4), np.uint8))
    save("a/notes.doc", b"x")
    save("b/text.jpg", b"not a picture").with_name("link.png").symlink_to("nowhere")
    dataset = read()
    reasons = {entry.source: entry.reason for entry in dataset.skipped}
    expected = {"a/cut.png": "damaged", "a/empty.png": "empty", "a/clear.png": "transparent"}
    expected |= {"a/notes.doc": "not an image", "b/text.jpg": "damaged", "b/link.png": "cannot be read"}
    assert reasons.keys() == expected.keys()
    assert all(word in reasons[name] for name, word in expected.items())
    assert any(note.endswith("left out: b.") for note in dataset.notes)


def test_accents_and_case_do_not_split_a_class(save, read):
    save("train/Caf\u00e9/1.png")
    save("test/cafe\u0301/1.png")
    assert read().counts() == {"caf\u00e9": 2}


def test_link_loops_and_linked_folders(save, read, tmp_path):
    folder = save("b/1.png").parent
    save("../elsewhere/1.png")
    for name, target in (
        ("self", "."),
        ("up", ".."),
        ("out", tmp_path),
        ("../a", "b"),
        ("../c", "../elsewhere"),
    ):
        (folder / name).symlink_to(target)
    assert [sample.name for sample in read().samples] == ["b/1.png", "c/1.png"]


@pytest.mark.parametrize("form", ["{part}/{label}/1.png", "{label}/{part}/1.png", "{part}/{label}__1.png"])
def test_train_and_test_are_a_split(save, read, form):
    cases = {
        form.format(part=p, label=label): (label, p.lower()) for p in ("Train", "test") for label in "ab"
    }
    for name in cases:
        save(name)
    assert {s.name: (s.label, s.part) for s in read().samples} == cases


def test_a_train_among_vehicles_is_a_class(save, read):
    save("bus/1.png")
    save("train/1.png")
    assert [(s.label, s.part) for s in read().samples] == [("bus", None), ("train", None)]


def test_identical_files_draw_a_warning_only_in_different_classes(save, read):
    first, second, third = save("train/a/1.png"), save("test/a/2.png"), save("test/b/3.png")
    shutil.copy(first, second)
    assert not read().notes
    shutil.copy(first, third)
    assert read().notes[0].startswith("Identical files are in different classes")


def test_only_new_content_is_decoded_again(save, read, monkeypatch):
    save("a/1.png")
    save("a/2.png")
    save("a/bad.png", b"x")
    first, seen, decoded = read(), [], facts.decoded
    monkeypatch.setattr(facts, "decoded", lambda path, *rest: seen.append(path.name) or decoded(path, *rest))
    again = read()
    assert (set(seen), again.digest, again.skipped) == ({"bad.png"}, first.digest, first.skipped)
    save("a/2.png")
    assert read().digest != first.digest
    assert [name for name in seen if name != "bad.png"] == ["2.png"]


def test_kth_tips(real_data):
    dataset = load(DataSource(str(real_data / "kth-tips")), Progress())
    assert (list(dataset.counts().values()), dataset.resolved_settings) == ([81] * 10, {"colour": "grey"})


def test_a_passing_fault_is_not_remembered(save, read, monkeypatch):
    save("a/1.png", np.zeros((8, 8), np.uint8))
    save("a/2.png", np.ones((8, 8), np.uint8))
    decoded = facts.decoded

    def failing(path, *rest):
        if path.name == "1.png":
            raise UnusableImageError("it is damaged (the disk was busy)")
        return decoded(path, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(facts, "decoded", failing)
        assert len(read().samples) == 1
    assert len(read().samples) == 2
