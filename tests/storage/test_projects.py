import re
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.dataset import DataSource
from klgui.data.transfer_labels import labelled_as
from klgui.evaluation.record import run_record
from klgui.storage.project.file import read_project
from klgui.storage.project.manifest import MissingContent, is_whole
from klgui.storage.project.restoring import restore
from klgui.storage.project.saving import save_project
from tests.storage.examples import finished, opened, write_images, write_tracks


def reopened(path, relinked=None):
    return restore(read_project(path), path, Progress(), relinked)


def saved(path, dataset, runs=(), include=False):
    save_project(path, dataset, runs, {}, include, Progress())
    return path


@pytest.fixture
def photos(tmp_path):
    """A project beside its images."""
    dataset = opened(write_images(tmp_path / "study" / "photos"))
    return saved(tmp_path / "study" / "a.klgui", dataset, [finished(dataset)])


def test_everything_comes_back(tmp_path):
    dataset = opened(write_tracks(tmp_path / "walks.csv"), settings={"step": 2.0})
    edited = dataset.with_tree(dataset.tree.renamed("slow", "étoile <b>").switched("quick/jog", False))
    other = DataSource(str(write_tracks(tmp_path / "other.csv", 1)))
    runs = [finished(dataset, "emd-svm", hierarchical=True, seed=3), finished(edited, "kl", test=other)]
    view = {"explore": {"bins": 12, "@type": [1.5, None, "x"]}}
    save_project(tmp_path / "a.klgui", edited, runs, view, False, Progress())
    back = reopened(tmp_path / "a.klgui")
    assert (back.view, back.missing, back.changes) == (view, {}, {})
    assert (back.dataset.tree, back.dataset.source, back.dataset.digest) == (
        edited.tree,
        edited.source,
        edited.digest,
    )
    for old, new in zip(runs, back.runs, strict=True):
        assert (new.result.description, new.dataset.tree) == (old.result.description, old.dataset.tree)
        np.testing.assert_equal(run_record(new), run_record(old))
        np.testing.assert_equal(vars(new.result.decisions), vars(old.result.decisions))
    assert back.runs[1].test.digest == runs[1].test.digest
    assert back.runs[0].saved_versions["NumPy"] == np.__version__


def test_results_outlive_the_data_and_it_can_be_relinked(photos, tmp_path):
    before, old = reopened(photos), photos.parent / "photos"
    new = old.rename(tmp_path / "elsewhere")
    gone = reopened(photos)
    assert list(gone.missing) == [str(old)] and not is_whole(gone.dataset)
    assert gone.dataset.counts() == before.dataset.counts()
    assert run_record(gone.runs[0]) == run_record(before.runs[0])
    with pytest.raises(KlguiError, match="gone or has changed"):
        gone.dataset.samples[0].content.pixels(None, True)
    saved(photos, gone.dataset, gone.runs)  # saving without the data loses nothing
    with pytest.raises(KlguiError, match="not this project's data"):
        reopened(photos, {str(old): str(write_tracks(tmp_path / "walks.csv"))})
    found = reopened(photos, {str(old): str(new)})
    assert (found.missing, found.changes, found.dataset.digest) == ({}, {}, before.dataset.digest)
    assert found.runs[0].result.description.source.location == str(new)


def test_a_project_that_moves_with_its_data_finds_it(photos, tmp_path):
    moved = photos.parent.rename(tmp_path / "moved")
    assert reopened(moved / "a.klgui").dataset.source.location == str(moved / "photos")


def test_changed_data_is_noticed_and_runs_keep_their_own_samples(photos):
    before, dark = reopened(photos), photos.parent / "photos" / "dark"
    (dark / "00.png").unlink()
    shutil.copy(dark / "02.png", dark / "01.png")
    shutil.copytree(dark, dark.with_name("new"))
    after = reopened(photos)
    assert after.changes == {"photos": "3 samples added, 1 sample removed, 1 sample altered"}
    assert "new" in after.dataset.classes and is_whole(after.dataset)
    for run in (after.runs[0], reopened(saved(photos, after.dataset, after.runs)).runs[0]):
        assert run.data_changed and run.dataset.digest == before.dataset.digest
        absent = [s.name for s in run.dataset.samples if isinstance(s.content, MissingContent)]
        assert absent == ["dark/00.png", "dark/01.png"]


@pytest.mark.parametrize("form", ["folder", "zip", "table", "table of labels"])
def test_included_data_travels_in_one_file(form, tmp_path):
    home, settings = tmp_path / ".home", {}
    if form in ("folder", "zip"):
        location = write_images(home / "photos")
        location = shutil.make_archive(location, "zip", location) if form == "zip" else location
    elif form == "table":
        location = write_tracks(home / "walks.csv")
    else:
        location = write_tracks(home / "tracks" / "walks.csv", header="id,t,x,y")
        (home / "who.csv").write_text("id,label\n" + "".join(f"t{n},{'ab'[n % 2]}\n" for n in range(18)))
        settings = {"label_table": str(home / "who.csv")}
    dataset = opened(location, settings=settings)
    path = saved(tmp_path / "a.klgui", dataset, [finished(dataset)], include=True)
    shutil.rmtree(home)
    for _ in range(2):
        back = reopened(path)
        assert back.included and (back.missing, back.changes) == ({}, {})
        assert (back.dataset.name, back.dataset.digest) == (dataset.name, dataset.digest)
        saved(path, back.dataset, back.runs, include=True)


@pytest.mark.parametrize("named", [True, False])
def test_included_photos_keep_their_sheet_whether_or_not_it_was_named(named, tmp_path):
    folder = write_images(tmp_path / "photos", labelled=False)
    rows = (f"{file.name},{'ab'[n % 2]},s{n // 2}" for n, file in enumerate(sorted(folder.iterdir())))
    (folder / "sheet.csv").write_text("\n".join(["filename,species,specimen", *rows]))
    dataset = opened(folder, settings={"label_table": "sheet.csv"} if named else {})
    path = saved(tmp_path / "a.klgui", dataset, [finished(dataset)], include=True)
    shutil.rmtree(folder)
    back = reopened(path)
    assert (back.missing, back.changes, back.dataset.labelling) == ({}, {}, dataset.labelling)


def edited_study(folder, header="id,label,subject,t,x,y", **options):
    """A project beside its table, with a correction, an exclusion, a renamed class and a run."""
    folder.mkdir()
    rows = (
        f"t{n},{'ab'[n % 2]},s{n // 2},{t},{t * (1 + n % 2 + n / 50)},0" for n in range(12) for t in range(9)
    )
    (folder / "walks.csv").write_text("\n".join([header, *rows]))
    data = opened(folder / "walks.csv", **options)
    edits = {"corrections": {"t0": "b"}, "excluded": ("t3",), "tree": data.tree.renamed("a", "slow")}
    data = data.with_labelling(msgspec.structs.replace(data.labelling, **edits))
    return data, saved(folder / "a.klgui", data, [finished(data)])


def rewritten(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("columns", [{}, {"group": "subject", "label": "label"}])
@pytest.mark.parametrize(("old", "new"), [("subject", "who"), ("subject", "participant"), ("label", "gait")])
def test_a_renamed_column_loses_no_edit(old, new, columns, tmp_path):
    data, path = edited_study(tmp_path / "study", columns=columns)
    rewritten(path.with_name("walks.csv"), old, new)
    back = reopened(path)
    assert back.changes == {"walks": f"the field '{old}' is now called '{new}'"}
    assert not back.runs[0].data_changed
    again, said = labelled_as(data, opened(path.with_name("walks.csv"), columns={}))
    for now in (back.dataset, reopened(saved(path, back.dataset, back.runs)).dataset, again):
        assert [(s.label, s.group, s.excluded) for s in now.samples] == [
            (s.label, s.group, s.excluded) for s in data.samples
        ]
        assert now.classes == ["slow", "b"] and not said


def test_a_column_that_is_gone_keeps_its_saved_values(tmp_path):
    data, path = edited_study(tmp_path / "study")
    table = path.with_name("walks.csv")
    table.write_text(re.sub(r",(subject|s\d),", ",", table.read_text()))
    back = reopened(path)
    assert "'subject' is gone" in back.changes["walks"] and back.dataset.labelling == data.labelling
    assert [s.group for s in back.dataset.samples] == [s.group for s in data.samples]
    again, said = labelled_as(data, opened(table))
    assert (again.labelling, said) == (data.labelling.with_group(""), ["The field 'subject' is gone."])


@pytest.mark.parametrize("moved", ["all", "all but the data"])
def test_a_project_that_moves_with_its_sheet_finds_it(moved, tmp_path):
    (home := tmp_path / "study").mkdir()
    table = write_tracks((home if moved == "all" else tmp_path) / "data" / "walks.csv", header="id,t,x,y")
    (home / "who.csv").write_text("id,label\n" + "".join(f"t{n},{'ab'[n % 2]}\n" for n in range(18)))
    data = opened(table, settings={"label_table": str(home / "who.csv")})
    saved(home / "a.klgui", data, [finished(data)])
    back = reopened(home.rename(tmp_path / "elsewhere") / "a.klgui")
    assert (back.missing, back.changes, back.dataset.counts()) == ({}, {}, data.counts())


@pytest.mark.parametrize("gone", ["some", "all"])
def test_included_data_is_saved_whole_though_the_cache_was_cleared(gone, tmp_path):
    data = opened(write_images(tmp_path / "photos"))
    path = saved(tmp_path / "a.klgui", data, include=True)
    shutil.rmtree(tmp_path / "photos")
    back = reopened(path)
    for _ in range(2):
        shutil.rmtree(archive.folder() if gone == "all" else next(iter(back.dataset.files)).parent)
        saved(path, back.dataset, include=True)
    again = reopened(path)
    assert (again.changes, again.dataset.digest) == ({}, data.digest)


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_bytes(b"other")])
def test_data_that_is_no_longer_whole_replaces_no_project(harm, tmp_path):
    data = opened(write_images(tmp_path / "photos"))
    before = (path := saved(tmp_path / "a.klgui", data, include=True)).read_bytes()
    harm(next(iter(data.files)))
    with pytest.raises(KlguiError, match="is gone or has changed"):
        saved(path, data, include=True)
    assert path.read_bytes() == before
