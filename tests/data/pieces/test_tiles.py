import numpy as np
import pytest
from PIL import Image

from klgui.core.errors import KlguiError
from tests.data.pieces.recordings import codes, read


def saved(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return pixels


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_tiles_are_the_images_own_pixels(tmp_path, suffix):
    file = tmp_path / f"wood/big.{suffix}"
    saved(file, np.random.default_rng(0).integers(0, 256, (650, 1300, 3), np.uint8))
    saved(tmp_path / "moss/small.png", np.zeros((300, 150, 3), np.uint8))
    dataset, pixels = read(tmp_path, tile=200), np.asarray(Image.open(file))
    assert len({sample.content.digest for sample in dataset.samples}) == len(dataset.samples) == 18
    for sample in dataset.samples:
        left, top, right, bottom = sample.piece.box
        assert (sample.label, sample.group) == ("wood", f"wood/big.{suffix}")
        assert np.array_equal(sample.content.pixels(None, True), pixels[top:bottom, left:right])
    assert [one.source for one in dataset.skipped] == ["moss/small.png"]
    assert "reduced" not in codes(dataset)
    assert {"tile_edges", "empty_classes"} <= codes(dataset).keys()


def test_deep_tiles_share_their_images_levels_and_transparent_ones_are_left_out(tmp_path):
    saved(tmp_path / "deep/a/1.png", np.arange(0, 4096, 4, dtype=np.uint16).reshape(32, 32))
    whole = read(tmp_path / "deep").samples[0].content.pixels(None, False)
    assert np.array_equal(
        read(tmp_path / "deep", tile=16).samples[3].content.pixels(None, False), whole[16:, 16:]
    )
    pixels = np.full((16, 32, 4), 200, np.uint8)
    pixels[:, :18, 3] = 0
    saved(tmp_path / "holed/a/1.png", pixels)
    assert [s.piece.box for s in read(tmp_path / "holed", tile=16).samples] == [(16, 0, 32, 16)]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tile": 1001}, "larger than every image.*1200 by 1000"),
        ({"tile": 2}, "300,000 pieces, and the limit is 200,000"),
        ({"window": 2}, "holds images"),
    ],
)
def test_refusals_name_the_cause(tmp_path, settings, cause):
    saved(tmp_path / "a/1.png", np.zeros((1000, 1200), np.uint8))
    with pytest.raises(KlguiError, match=cause):
        read(tmp_path, **settings)
