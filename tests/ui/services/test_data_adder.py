import json
import shutil

import numpy as np
import pytest
from PySide6.QtWidgets import QMenu

from klgui.__main__ import main
from klgui.core.progress import Progress
from klgui.data.relabelling import relabelled
from klgui.storage.command import arguments
from tests.storage.examples import finished, write_images, write_tracks


def labels(window):
    return {sample.name: sample.label for sample in window.state.dataset.samples}


def reasons(window):
    return [found and found.code for found in map(window.state.outdated, window.state.runs)]


@pytest.fixture
def add(window, settle):
    def add(location, *more):
        window.commands.add_data(location if isinstance(location, list) else str(location), *more)
        settle(window.jobs)
        return window.banner.text()

    return add


@pytest.fixture
def study(open_in_window, tmp_path):
    """Twelve images, with a correction, an exclusion, a renamed class and a run."""
    window = open_in_window(write_images(tmp_path / "work" / "photos"))
    state = window.state
    state.set_labelling(relabelled(state.dataset, {0: "light/red"}).with_excluded(["dark/01.png"]))
    state.set_tree(state.dataset.tree.renamed("light/green", "lime"))
    state.set_runs([finished(state.dataset)])
    return window


def test_the_button_adds_a_folder_and_keeps_the_work(study, tmp_path, click, answer, choose_file):
    before = study.state.dataset.labelling
    choose_file(write_images(tmp_path / "march", seed=1))
    click(study.page("data").changes.toggle)
    click(study.page("data").add_button)
    answer(study, "A folder…")
    assert study.banner.text() == "Added 12 images. Earlier runs are of the data as it was."
    assert study.state.dataset.labelling == before and study.project.unsaved
    assert study.state.dataset.counts() == {"dark": 6, "lime": 8, "light/red": 9}
    assert labels(study)["march/dark/00.png"] == "dark" and reasons(study) == ["data_changed"]
    assert len(study.state.runs[0].dataset.samples) == 12


def test_added_data_can_be_taken_out_again(study, add, tmp_path, pick):
    before = labels(study), study.state.dataset.labelling
    add(write_images(tmp_path / "march", 1, labelled=False), {"00.png": "owl"})
    pick("march", next(menu for menu in study.findChildren(QMenu) if "added data" in menu.title()))
    assert (labels(study), study.state.dataset.labelling) == before and reasons(study) == [None]


@pytest.mark.parametrize("how", ["in place", "moved", "included"])
def test_it_survives_saving(study, add, tmp_path, pick, choose_file, drop, how):
    work = tmp_path / "work"
    add(write_images(work / "march", 1))
    loose = write_images(work / "loose", 2, labelled=False)
    add([str(loose / "00.png"), str(loose / "20.png")], {"20.png": "lime"})
    study.state.set_runs([*study.state.runs, finished(study.state.dataset)])
    before, digest, path = labels(study), study.state.dataset.digest, work / "study.klgui"
    assert (before["00.png"], before["20.png"]) == ("", "light/green")
    choose_file(path)
    pick("Save and include the data…" if how == "included" else "Save project")
    pick("Close data")
    if how == "moved":
        path = work.rename(tmp_path / "elsewhere") / path.name
    elif how == "included":
        path = path.rename(tmp_path / path.name)
        shutil.rmtree(work)
    drop(path)
    assert (labels(study), study.state.dataset.digest, study.banner.text()) == (before, digest, "")
    assert reasons(study) == ["data_changed", None]


def test_a_project_opens_without_added_data_that_is_gone(
    study, add, tmp_path, pick, choose_file, drop, click, settle
):
    add(write_images(tmp_path / "march", 1, labelled=False), {"00.png": "dark"})
    before = labels(study)
    choose_file(tmp_path / "study.klgui")
    pick("Save project")
    pick("Close data")
    choose_file((tmp_path / "march").rename(tmp_path / "spring"))
    drop(tmp_path / "study.klgui")
    assert len(labels(study)) == 12 and "march could not be read" in study.banner.text()
    click(study.banner.buttons[0])
    settle(study.jobs)
    assert labels(study) == before


def test_the_folders_that_files_lie_in_give_only_known_classes(study, add, tmp_path):
    new = write_images(tmp_path / "new", 1)
    add(new / "light")
    add(new / "dark" / "00.png")
    assert add(write_images(tmp_path / "loose", 2, labelled=False)).startswith("Added 12 images, 12 with no")
    found = labels(study)
    assert (found["light (2)/red/10.png"], found["00.png"], found["loose/00.png"]) == (
        "light/red",
        "dark",
        "",
    )


def test_copies_do_not_join(study, add, tmp_path):
    copy = shutil.copytree(tmp_path / "work" / "photos", tmp_path / "copy")
    assert add(copy) == "Nothing was added. All of that is in photos already."
    write_images(copy, seed=1, each=1)
    assert "Added 3 images. Skipped 9, such as copy/dark/01.png: it is there" in add(copy)


def test_files_that_were_put_into_the_folder_are_read_once(study, add, tmp_path):
    new = shutil.copy(write_images(tmp_path / "new", 1) / "dark/00.png", tmp_path / "work/photos/dark/9.png")
    assert add(new, {"9.png": "lime"}).startswith("Added 1 image.")
    assert labels(study)["dark/9.png"] == "light/green" and not study.state.dataset.source.added


def test_tracks_are_converted_or_refused(open_in_window, add, tmp_path, capsys):
    window = open_in_window(write_tracks(tmp_path / "a.csv", header="sample,label,time (s),x (m),y (m)"))
    (tmp_path / "sizes.csv").write_text("label,width\na,1\nb,2\n")
    pixels = write_tracks(tmp_path / "px.csv", 1, header="sample,label,time (s),x (px),y (px)")
    for other in (write_images(tmp_path / "photos"), tmp_path / "sizes.csv", pixels):
        assert add(other).startswith("Nothing was added.") and len(labels(window)) == 18
    add(write_tracks(tmp_path / "cm.csv", 1, header="sample,label,time (s),x (cm),y (cm)", scale=100))
    dataset = window.state.dataset
    slow = [np.ptp(s.content.position[..., 0]) for s in dataset.samples if s.label == "slow"]
    assert len(slow) == 12 and np.mean(slow[6:]) == pytest.approx(19, rel=0.2)
    assert main([*arguments(finished(dataset), Progress()), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["dataset"]["samples"] == 36


@pytest.mark.parametrize(("field", "sizes"), [("file", [18] * 4), ("sample", [4] * 18)])
def test_an_added_file_is_grouped_as_the_others_are(field, sizes, open_in_window, add, tmp_path):
    for seed in range(3):
        write_tracks(tmp_path / "walks" / f"{seed}.csv", seed)
    state = open_in_window(tmp_path / "walks").state
    state.set_group_field(field)
    add(write_tracks(tmp_path / "0.csv", 9))
    assert np.bincount(state.dataset.groups).tolist() == sizes
