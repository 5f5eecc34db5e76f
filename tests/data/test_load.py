import io
import zipfile

import pytest
from PIL import Image

from klgui.core.errors import Cancelled, KlguiError
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.dataset import DataSource
from klgui.data.load import PARAMETERS
from klgui.data.preview import table_files
from tests.synthetic import loaded_twice

TRACK = "time,x,y\n" + "".join(f"{t},{t},0\n" for t in range(6))


def picture(shade):
    Image.new("L", (8, 8), shade).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in entries.items():
            file.writestr(name, data)
    return path


def read(path, **options):
    return loaded_twice(DataSource(str(path), **options))


def test_import_keys_are_distinct():
    assert len({parameter.key for parameter in PARAMETERS}) == len(PARAMETERS)


def test_nothing_to_read(tmp_path):
    with pytest.raises(KlguiError, match=r"no file or folder at .*absent"):
        read(tmp_path / "absent")
    with pytest.raises(KlguiError, match="is empty"):
        read(tmp_path)
    (tmp_path / "letter.doc").write_text("x")
    with pytest.raises(KlguiError, match="no images and no tables"):
        read(tmp_path)


@pytest.mark.parametrize("form", ["{}/1.png", "wrap/{}/1.png", "a/b/{}/1.png", "w\\{}\\1.png", "w/{}__1.png"])
def test_zip_layouts(tmp_path, form):
    entries = {form.format(label): picture(shade) for shade, label in enumerate(("café", "tea"))}
    entries |= {"README.txt": "About", "__MACOSX/w/._1.png": "x", "empty/": ""}
    path = zipped(tmp_path / "drinks.ZIP", entries)
    dataset = read(path)
    assert (dataset.name, dataset.classes, dataset.source.location) == ("drinks", ["café", "tea"], str(path))
    assert dataset.samples[1].content.pixels(None, False).mean() == 1


def test_zipped_tables_and_level(tmp_path):
    names = ["walk/ann/1.csv", "walk/bob/1.csv", "run/ann/1.csv"]
    path = zipped(
        tmp_path / "t.zip", {f"wrap/{name}": TRACK for name in names} | {"wrap/plot.png": picture(0)}
    )
    dataset = read(path, level=1)
    assert (dataset.kind, dataset.counts()) == ("tracks", {"run": 1, "walk": 2})
    assert [sample.group for sample in dataset.samples] == ["ann", "ann", "bob"]
    assert [file.read_text() for file in table_files(DataSource(str(path)))] == [TRACK] * 3


def test_a_table_beside_images_does_not_make_them_tables(tmp_path):
    path = zipped(tmp_path / "x.zip", {"a/1.png": picture(0), "b/1.png": picture(1), "info.csv": TRACK})
    assert [entry.source for entry in read(path).skipped] == ["info.csv"]
    assert table_files(DataSource(str(path))) == []


@pytest.mark.parametrize("name", ["../out.png", "a/../../out.png", "..\\out.png", "{}/out.png", "C:/out.png"])
def test_no_entry_lands_outside(tmp_path, name):
    path = zipped(tmp_path / "x.zip", {"a/1.png": picture(0), name.format(tmp_path): "x"})
    with pytest.raises(KlguiError, match="outside its folder"):
        read(path)
    assert list(tmp_path.iterdir()) == [path]
    assert not archive.folder().exists()


def test_a_zip_past_the_limit_is_refused_before_unpacking(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as file:
        file.writestr("a/1.png", "x")
        file.filelist[0].file_size = 2 * 2**30
    with pytest.raises(KlguiError, match=r"would unpack to 2\.0 GB"):
        read(tmp_path / "x.zip")
    assert not archive.folder().exists()


def test_damaged_zip(tmp_path):
    path = zipped(tmp_path / "x.zip", {"a/1.png": picture(0)})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(KlguiError, match=r"x\.zip is damaged"):
        read(path)


def test_unpacked_files_are_reused_and_mended(tmp_path):
    path = zipped(tmp_path / "x.zip", {"a/1.png": picture(0), "b/1.png": picture(1)})
    file = read(path).samples[0].content.path
    written = file.stat().st_mtime_ns
    read(path)
    assert file.stat().st_mtime_ns == written
    file.unlink()
    assert len(read(path).samples) == 2


def test_old_unpacked_zips_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "KEPT_BYTES", 10)
    for shade in range(5):
        archive.unpacked(zipped(tmp_path / "x.zip", {"1.png": picture(shade)}), Progress())
    assert len(list(archive.folder().iterdir())) == archive.ALWAYS_KEPT


def test_a_cancelled_unpacking_leaves_nothing(tmp_path):
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        archive.unpacked(zipped(tmp_path / "x.zip", {"1.png": "x", "2.png": "y"}), progress)
    assert not list(archive.folder().iterdir())


def test_a_cache_that_cannot_be_written_gives_a_message(tmp_path, monkeypatch):
    path = zipped(tmp_path / "x.zip", {"1.png": "x"})
    monkeypatch.setenv("KLGUI_CACHE", str(path))
    with pytest.raises(KlguiError, match="cannot be unpacked into"):
        read(path)


def test_too_many_entries_are_refused_by_the_count_that_the_zip_states(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 5)  # so that it writes the record of a large zip
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as packed:
        for number in range(12):
            packed.writestr(f"{number}.png", b"")
    monkeypatch.setattr(archive, "MAX_FILES", 10)
    monkeypatch.setattr(archive, "ZipFile", lambda *_, **__: pytest.fail("it was listed"))
    with pytest.raises(KlguiError, match="holds 12 entries and the limit is 10"):
        archive.unpacked(tmp_path / "d.zip", Progress())
