"""The same tracks come back from every layout, and a container is checked before it is unpacked."""

import pickle

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from klgui.core.errors import KlguiError
from klgui.data.formats import base
from tests.data.tables import writers


def steps(dataset):
    return np.array(
        [np.linalg.norm(np.diff(s.content.position[:, 0], axis=0), axis=1) for s in dataset.samples]
    )


@pytest.mark.parametrize("name", writers.LAYOUTS)
def test_every_layout_gives_the_same_tracks(name, tmp_path, write, read):
    random = np.random.default_rng(list(name.encode()))
    movers, rows = random.integers(2, 5), random.integers(25, 60)
    paths = {label: writers.walks(random.integers(1000), movers, rows) for label in "ab"}
    for label, own in paths.items():
        write(f"d/{label}/{name}", writers.LAYOUTS[name](own))
    dataset = read(tmp_path / "d", labels="folders")
    assert (dataset.kind, dataset.counts(), dataset.skipped) == ("tracks", {"a": movers, "b": movers}, ())
    np.testing.assert_allclose(steps(dataset), np.full((2 * movers, rows - 1), 2), rtol=1e-4)
    if dataset.units["length_unit"] != "deg":
        found = [sample.content.position[:, 0] for sample in dataset.samples]
        np.testing.assert_allclose(found, np.concatenate(list(paths.values())), atol=1e-6)


def test_fit_and_its_twin(tmp_path, write, read):
    path = writers.walks(0, 1)
    write("d/a/1.fit", writers.fit(path[0]))
    write("d/b/2.fit", writers.fit(path[0]))
    write("d/b/2.gpx", writers.gpx(path))
    dataset = read(tmp_path / "d")
    assert dataset.counts() == {"a": 1, "b": 1} and dataset.skipped[0].source == "b/2.fit"
    np.testing.assert_allclose(steps(dataset), 2, atol=0.02)
    with pytest.raises(KlguiError, match="cannot be read as FIT"):
        read(write("cut.fit", writers.fit(path[0])[:-9]))


def test_rows_with_their_labels(write, read):
    values, labels = np.random.default_rng(0).normal(size=(6, 4)), np.array([0, 0, 0, 1, 1, 1])
    dataset = read(write("t.npz", writers.in_memory(lambda file: np.savez(file, X=values, y=labels))))
    assert dataset.counts() == {"0": 3, "1": 3}
    np.testing.assert_array_equal([sample.content.values[0] for sample in dataset.samples], values)
    text = "@relation r\n@attribute a numeric\n@attribute class {u,v}\n@data\n1.5,u\n2.5,u\n?,v\n4.5,v\n"
    assert read(write("t.arff", text)).counts() == {"u": 2, "v": 1}


class Planted:
    def __reduce__(self):
        return pytest.fail, ("a pickle was run",)


def test_no_pickle_is_run(write, read):
    with pytest.raises(KlguiError, match="pickle"):
        read(write("t.npy", writers.in_memory(lambda file: np.save(file, np.array([Planted()])))))
    with pytest.raises(pytest.fail.Exception):  # it would be noticed
        pickle.loads(pickle.dumps(Planted(), 0))
    with pytest.raises(KlguiError, match="other than DeepLabCut"):
        read(write("t.h5", writers.deeplabcut_h5(writers.walks(0), [Planted()])))


@pytest.mark.parametrize(
    "name",
    [
        "plain.h5",
        "columns.npz",
        "frames.npy",
        "columns.mat",
        "rows.arff",
        "outing.kml",
        "outing.kmz",
        "t.fit",
    ],
)
def test_a_container_past_the_limit_is_refused(name, write, read, monkeypatch):
    monkeypatch.setattr(base, "MAX_CONVERTED_CELLS", 200)
    with pytest.raises(KlguiError, match="the limit for such a file is 200"):
        read(write(name, writers.LAYOUTS.get(name, lambda p: writers.fit(p[0]))(writers.walks(0))))


def test_stated_sizes_count_and_not_packed_ones(tmp_path, read, monkeypatch):
    monkeypatch.setattr(base, "MAX_CONVERTED_CELLS", 50_000)
    monkeypatch.setattr("scipy.io.loadmat", lambda *_, **__: pytest.fail("it was unpacked"))
    savemat(tmp_path / "t.mat", {"s": {"x": np.zeros(100_000)}}, do_compression=True)
    with h5py.File(tmp_path / "t.h5", "w") as store:
        store.create_dataset("x", (10**12,), "f8", chunks=(1000,))
    for name in ("t.mat", "t.h5"):
        with pytest.raises(KlguiError, match="the limit for such a file"):
            read(tmp_path / name)


def test_hdf5_reads_no_other_file(tmp_path, write, read):
    with h5py.File(tmp_path / "t.h5", "w") as store:
        store.create_dataset("x", (4,), "u1", external=[(write("other.txt", "1234"), 0, 4)])
    with pytest.raises(KlguiError, match="in other files"):
        read(tmp_path / "t.h5")


def test_no_array_is_passed_over(write, read, monkeypatch):
    monkeypatch.setattr("klgui.data.formats.arrays.MAX_TABLE_COLUMNS", 3)
    with pytest.raises(KlguiError, match="holds 4 arrays, and the limit is 3"):
        read(write("t.npz", writers.LAYOUTS["columns.npz"](writers.walks(0))))
