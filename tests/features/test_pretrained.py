"""With the real weights. Where they cannot be had, these skip."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from klgui.__main__ import main
from klgui.core.errors import Cancelled, KlguiError
from klgui.core.progress import Progress
from klgui.features.pretrained import weights
from klgui.features.pretrained.network import SIDE, Network, load_network, prepared
from tests.storage.examples import opened, write_images
from tests.synthetic import evaluated

huggingface_hub = pytest.importorskip("huggingface_hub")
pytest.importorskip("onnxruntime")

# The first values of the class token and of the mean patch token that transformers' Dinov2Model gives.
REFERENCE = [[-3.005, 1.71, 0.958, 0.851, 2.236, 0.414], [-2.866, 1.679, -0.043, -2.565, 2.208, -0.156]]


def pattern():
    down, across = np.indices((SIDE, SIDE))
    waves = [np.sin(down / 5), np.cos(across / 9), np.sin((down + 2 * across) / 7)]
    return (128 + 100 * np.dstack(waves)).astype(np.float32)


@pytest.fixture(scope="module")
def file():
    try:
        return weights.download(Progress())
    except KlguiError as error:
        pytest.skip(f"The weights cannot be had: {error}")


@pytest.fixture
def nothing_downloaded(monkeypatch):
    monkeypatch.setattr(weights, "_verified", [])
    monkeypatch.setattr(weights, "_downloads_allowed", True)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)


def test_it_gives_what_the_reference_implementation_gives(file):
    tokens = load_network(file).embed(np.array([prepared(pattern()), prepared(255 - pattern())]))
    np.testing.assert_allclose(tokens[0, :, :6], REFERENCE, atol=0.02)


def test_the_runtime_keeps_no_record_for_its_maker(file, tmp_path):
    code = f"from klgui.features.pretrained.network import *; load_network({str(file)!r})"
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code], env=home, check=True)
    assert not list(tmp_path.rglob("deviceid"))


def test_embeddings_are_cached_by_content(file, tmp_path, monkeypatch):
    passes, embed = [], Network.embed
    monkeypatch.setattr(
        Network, "embed", lambda self, images: passes.append(len(images)) or embed(self, images)
    )
    folder = write_images(tmp_path / "photos", each=2)
    result = evaluated(opened(folder), "auto", "kfold:2", pretrained="dinov2-small")
    assert sum(passes) == 6 and result.tuned[0][0]["views"]["What a pretrained network sees"] > 0.2
    write_images(tmp_path / "other", seed=1, each=1)
    (tmp_path / "other" / "dark" / "00.png").rename(folder / "dark" / "new.png")
    evaluated(opened(folder), "auto", "kfold:2", pretrained="dinov2-small")
    assert sum(passes) == 7


def test_a_model_knows_its_weights(file, tmp_path, capsys):
    folder, model = tmp_path / "network", str(tmp_path / "a.klmodel")
    folder.mkdir()
    shutil.copy(file, folder / weights.FILE)
    photos = str(write_images(tmp_path / "photos", each=2))
    assert main(["train", photos, "--set", f"pretrained={folder}", "--output", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, photos, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["predictions"][0]["label"] == "dark"
    with (folder / weights.FILE).open("r+b") as changed:
        changed.seek(-4, 2)
        changed.write(b"\0\0\0\0")
    assert main(["predict", model, photos]) == 2 and "other weights" in capsys.readouterr().err
    shutil.rmtree(folder)
    assert main(["predict", model, photos, "--set", f"pretrained={file.parent}"]) == 0


def test_no_connection_and_no_such_folder_are_clear_errors(nothing_downloaded, tmp_path, monkeypatch, capsys):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    command = ["run", str(write_images(tmp_path / "photos")), "--method", "auto"]
    assert main([*command, "--set", "pretrained=dinov2-small"]) == 2
    assert "no connection" in (said := capsys.readouterr().err) and "--set pretrained=FOLDER" in said
    assert main([*command, "--set", "pretrained=dinov3"]) == 2 and "is neither" in capsys.readouterr().err
    assert main(command) == 0


def test_nothing_is_fetched_before_the_window_has_asked(nothing_downloaded):
    weights.set_downloads_allowed(False)
    with pytest.raises(KlguiError, match="88 MB") as caught:
        weights.locate(weights.NAME, Progress())
    assert caught.value.diagnostic.code == "needs_download"


def test_a_download_reports_progress_and_can_be_cancelled(file, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    progress = Progress(lambda fraction, message: fraction > 0 and progress.cancel())
    try:
        weights.download(progress)
    except KlguiError as error:
        pytest.skip(f"The weights cannot be fetched again: {error}")
    except Cancelled:
        assert not weights.is_downloaded()
    else:
        pytest.fail("The download ran to its end.")


def test_a_damaged_download_is_fetched_again(file, nothing_downloaded, tmp_path, monkeypatch):
    (damaged := tmp_path / weights.FILE).write_bytes(b"something else")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: str(damaged))
    monkeypatch.setattr(
        huggingface_hub,
        "hf_hub_download",
        lambda *_, force_download=False, **__: file if force_download else damaged,
    )
    assert not weights.is_downloaded()
    assert weights.locate(weights.NAME, Progress()) == file
