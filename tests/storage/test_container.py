"""Saving is atomic, and a file that is damaged, odd or too new is refused."""

import dataclasses
import io
import json
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.models.prediction import predict_samples
from klgui.models.training import train
from klgui.storage import codec
from klgui.storage.container import DOCUMENT, kind_of
from klgui.storage.model_file import RECORDS, load_model, misfit, save_model
from klgui.storage.project.file import read_project
from klgui.storage.project.saving import save_project
from tests.release import FOLDER
from tests.storage.examples import described, every_method, finished, opened, write_images, write_tracks

SAVE = """
import os, pathlib, resource, signal, sys
from klgui.core.progress import Progress
from klgui.storage.project.file import read_project
from klgui.storage.project.restoring import restore
from klgui.storage.project.saving import save_project
path = pathlib.Path(sys.argv[1])
old = restore(read_project(path), path, Progress())
def die_halfway(fraction, message):
    if fraction > 0.4 and list(path.parent.glob(".*.part")):
        os.kill(os.getpid(), signal.SIGKILL)
if sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
progress = Progress(die_halfway if sys.argv[2] == "kill" else None)
save_project(path, old.dataset, old.runs, {"new": 1}, True, progress)
"""


@pytest.fixture
def dataset(tmp_path):
    return opened(write_tracks(tmp_path / "walks.csv"))


@pytest.fixture
def project(dataset, tmp_path):
    save_project(tmp_path / "a.klgui", dataset, [finished(dataset)], {}, False, Progress())
    return tmp_path / "a.klgui"


@pytest.fixture
def model(dataset, tmp_path):
    save_model(train(described(dataset), dataset, Progress()), tmp_path / "a.klmodel", Progress())
    return tmp_path / "a.klmodel"


def rewrite(path, name, edit):
    with ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    edited = edit(members[name])
    assert edited != members[name]
    with ZipFile(path, "w") as archive:
        for member, data in (members | {name: edited}).items():
            archive.writestr(member, data)


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.skipif(sys.platform == "win32", reason="It uses POSIX signals and limits.")
@pytest.mark.parametrize("mishap", ["kill", "full"])
def test_a_mishap_in_mid_save_leaves_the_old_file_whole(project, mishap):
    before = project.read_bytes()
    ended = subprocess.run([sys.executable, "-Bc", SAVE, project, mishap], capture_output=True, text=True)
    if mishap == "kill":
        assert ended.returncode == -9
    else:
        assert f"Could not write {project}" in ended.stderr and not list(project.parent.glob(".*.part"))
    assert project.read_bytes() == before


def test_files_hold_only_json_and_plain_arrays(project, model):
    for path, kind in ((project, "project"), (model, "model")):
        with ZipFile(path) as archive:
            document, *arrays = archive.namelist()
            assert json.loads(archive.read(document))["version"] == 4
            assert {np.load(archive.open(name), allow_pickle=False).dtype.kind for name in arrays} <= set(
                "bif"
            )
        assert kind_of(path.rename(path.with_suffix(".zip"))) == kind


def test_a_newer_version_or_the_other_kind_is_refused(project, model):
    with pytest.raises(KlguiError, match="is a project, not a model"):
        load_model(project)
    rewrite(model, DOCUMENT, lambda text: text.replace(b'"version":4', b'"version":5'))
    with pytest.raises(KlguiError, match="saved by a newer klgui, in format version 5"):
        load_model(model)


def test_any_cut_or_flipped_byte_is_refused_or_harmless(project):
    whole, random, refused = project.read_bytes(), np.random.default_rng(0), 0
    counts = read_project(project).runs[0].result.confusion.counts.tolist()
    for place in random.integers(0, len(whole), 150).tolist():
        for data in (whole[:place], whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :]):
            project.write_bytes(data)
            try:
                assert read_project(project).runs[0].result.confusion.counts.tolist() == counts
            except KlguiError as error:
                assert "damaged" in str(error)
                refused += 1
    assert refused > 230


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"@type":"nearest-class"', b'"@type":"pathlib.Path"', "cannot be a 'pathlib.Path'"),
        (b'"@type":"density-reader"', b'"@type":"scaling"', "model.reader cannot be a 'scaling'"),
        (b'"joint":false', b'"joint":"no"', "histograms.joint"),
        (b'"joint":false,', b"", "'histograms' lacks joint"),
        (b'"joint":false', b'"joint":false,"extra":1', "no field 'extra'"),
        (b'{"@array":0}', b'{"@array":999}', "histograms.edges"),
        (b'"choice_of":[0,1,2]', b'"choice_of":[0]', "do not fit"),
    ],
)
def test_an_odd_model_is_refused_with_the_place(model, old, new, cause):
    rewrite(model, DOCUMENT, lambda text: text.replace(old, new))
    with pytest.raises(KlguiError, match=f"damaged.*{cause}"):
        load_model(model)


def test_odd_arrays_are_refused(project, model, dataset):
    with ZipFile(project) as archive:
        result = json.loads(archive.read(DOCUMENT))["content"]["runs"][0]["result"]
    rewrite(
        project,
        f"arrays/{result['decisions']['truth']['@array']}.npy",
        lambda data: npy(np.load(io.BytesIO(data)) + 7),
    )
    with pytest.raises(KlguiError, match="predictions do not fit"):
        read_project(project)
    rewrite(model, "arrays/0.npy", lambda _: npy(np.arange(300.0)))
    with pytest.raises(KlguiError, match=r"damaged.*its parts do not fit"):
        load_model(model)
    rewrite(model, "arrays/1.npy", lambda _: npy(np.array([{}], object)))
    with pytest.raises(KlguiError, match="damaged"):
        load_model(model)


@pytest.mark.parametrize("kind", ["tracks", "images"])
def test_any_array_of_another_shape_is_refused_on_opening_or_is_usable(kind, dataset, tmp_path):
    dataset = dataset if kind == "tracks" else opened(write_images(tmp_path / "photos"))
    methods = every_method(kind).values() if kind == "tracks" else [("kl-vote", {}), ("auto", {})]
    new = dataclasses.replace(dataset, samples=dataset.samples[:2])
    for method, settings in methods:
        trained = train(described(dataset, method, settings), dataset, Progress())
        content, arrays = codec.encode(trained, RECORDS)
        for number, array in enumerate(arrays):
            for odd in (array[:-1], array[None]):
                others = [*arrays[:number], odd, *arrays[number + 1 :]]
                altered = codec.Decoder(RECORDS, others).decode(content, type(trained), "model")
                if not misfit(altered):
                    assert (
                        odd.ndim == array.ndim
                        or array is trained.fingerprints
                        or array is trained.unknown.rows
                    )
                    assert len(predict_samples(altered, new, Progress()).labels) == 2


@pytest.mark.parametrize(
    "place",
    [
        "klgui.data.tree.ClassTree.classes",  # as the record is built
        "klgui.storage.model_file.misfit",
        "klgui.classifiers.nearest_class.softmax",
    ],
)
def test_a_fault_in_klgui_is_not_called_damage(place, model, dataset, monkeypatch):
    monkeypatch.setattr(place, None)
    with pytest.raises(TypeError, match="not callable"):
        predict_samples(load_model(model), dataset, Progress())


def test_nor_is_a_fault_in_a_migration(monkeypatch):
    monkeypatch.setattr("klgui.storage.migrations.version3._upgrade_model", None)
    with pytest.raises(KlguiError, match=r"format 1 .*TypeError.*klgui is at fault"):
        load_model(FOLDER / "pairs-emd.klmodel")
