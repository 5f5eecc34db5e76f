"""No command writes over what it reads, and none finds out after the work that it cannot write."""

import os
import shutil
from pathlib import Path

import pytest

from klgui.__main__ import main
from klgui.classifiers.model import Model
from tests.storage.examples import write_images, write_tracks


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name in ("walks", "new"):
        (folder / name).mkdir()
        write_tracks(folder / name / "a.csv", len(name))
    write_images(folder / "photos")
    (folder / "sheet.csv").write_text("id,site\n" + "".join(f"t{n},s{n % 2}\n" for n in range(18)))
    (folder / "labelling.json").write_text('{"class_field": "label"}')
    shutil.make_archive(folder / "packed", "zip", folder / "walks")
    for name, data, setting in (("m", "walks", "window=4"), ("tiles", "photos", "tile=8")):
        line = [str(folder / data), "--method", "js", "--set", setting, "--output", str(folder / name)]
        assert main(["train", *line]) == 0
    return folder


@pytest.fixture
def folder(study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study, tmp_path / "study"))
    return tmp_path / "study"


@pytest.fixture
def refusal(folder, capsys, monkeypatch):
    """What a command says that fits nothing, predicts nothing and changes no file."""

    def contents():
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    def refusal(line):
        before = contents()
        with monkeypatch.context() as patch:
            patch.setattr(Model, "fit", lambda *_: pytest.fail("the work began"))
            patch.setattr("klgui.models.prediction.predict_samples", lambda *_: pytest.fail("the work began"))
            assert main(line.split()) == 2
        assert contents() == before
        return capsys.readouterr().err

    return refusal


@pytest.mark.parametrize(
    "line",
    [
        "train walks --output walks/a.csv",
        "train packed.zip --output packed.zip",
        "train photos --output photos/dark/00.png",
        "train walks --set label_table=sheet.csv --output sheet.csv",
        "train walks --labelling labelling.json --output labelling.json",
        "run walks --method js --report walks/a.csv",
        "run walks --method js --test new --report new/a.csv",
        "run photos --method js --figure photos/dark/00.png",
        "compare photos dark light --figure photos/dark/01.png",
        "samples photos --output photos/dark/00.png",
        "review walks --output new/../walks/a.csv",
        "predict m new --output new/a.csv",
        "predict m new --output m",
        "predict m new --bouts new/a.csv",
        "predict m new --times new/a.csv",
        "predict tiles photos/dark/00.png --map photos/dark/00.png",
    ],
)
def test_an_input_is_never_overwritten(line, refusal):
    assert "is an input" in refusal(line)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nor_under_another_name(link, folder, refusal):
    try:
        link(folder / "new/a.csv", "other.csv")
    except OSError:
        pytest.skip("This system makes no such links.")
    assert "is an input" in refusal("predict m new --output other.csv")
    assert "is an input" in refusal("predict m other.csv --output new/a.csv")


def test_a_map_in_a_folder_spares_an_image_of_its_name(refusal):
    shutil.copy("photos/dark/01.png", "photos/dark/00.png.map.png")
    assert "is an input" in refusal("predict tiles photos/dark --map photos/dark")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("predict m new --output a.csv --bouts new/../a.csv", "are one file"),
        ("predict m new --bouts a.csv --times A.CSV", "are one file"),
        ("run walks --method js --report a.svg --figure a.svg", "are one file"),
        ("predict m new --times no/a.csv", "there is no folder no"),
        ("review walks --output new", "is a folder"),
        ("predict tiles photos --map a.png", "needs a folder"),
    ],
)
def test_outputs_that_cannot_all_be_written_are_refused_first(line, said, refusal):
    assert said in refusal(line)


def test_nor_a_table_that_could_not_be_read(folder, refusal):
    (folder / "walks/b.csv").write_text("sample,label,time,x\nt1,slow,0,1\nt1,slow,1,2\n")
    assert "is an input" in refusal("samples walks --output walks/b.csv")


@pytest.mark.parametrize(
    "line",
    [
        "train walks --output new/m",
        "run walks --method js --report new/r.html",
        "run walks --method js --figure new/f.png",
        "compare photos dark light --figure new/f.png",
        "samples walks --output new/s.csv",
        "review walks --output new/s.csv",
        "predict m new --output new/s.csv",
        "predict m new --bouts new/s.csv",
        "predict m new --times new/s.csv",
        "predict tiles photos --map new",
    ],
)
def test_a_folder_that_takes_no_file_is_refused_first(line, refusal, monkeypatch):
    def denied(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", denied)  # permissions would not bind a test that runs as root
    assert "cannot be written: Permission denied" in refusal(line)


@pytest.mark.parametrize(
    "line",
    [
        "train walks --method js --output walks/m.klmodel",
        "run walks --method js --test new --report new/report.html",
        "predict m new --output labels.csv",
        "predict m new --output new/labels.csv",
        "predict tiles photos --output photos/labels.csv",
    ],
)
def test_an_earlier_output_is_written_again_also_among_the_data(line, folder):
    for _ in range(2):
        assert main(line.split()) == 0
    assert Path(line.split()[-1]).stat().st_size and not list(folder.rglob("*.part"))
