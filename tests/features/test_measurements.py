"""The measurements of simulated textures and shapes, against arithmetic."""

import numpy as np
import pytest
from PIL import Image
from scipy.signal import convolve2d
from skimage import draw

from klgui.core.progress import Progress
from klgui.data.plan import DataSource
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data
from tests.data.images.writers import annotated

DOWN, ACROSS = np.indices((128, 128))
NOISE = np.random.default_rng(0).integers(60, 140, (128, 128))


def measured(folder, **settings):
    dataset = open_data(DataSource(str(folder), settings=settings), Progress(), False)
    extractor = Extractor.of(dataset, {"features": "measurements"})
    (row,) = extractor.bag(dataset.samples[0].content)
    return dict(zip((dimension.name for dimension in extractor.dimensions), row.tolist(), strict=True))


@pytest.fixture
def measure(tmp_path_factory):
    def measure(pixels, mask=None, **settings):
        folder = tmp_path_factory.mktemp("pictures")
        Image.fromarray(np.round(pixels).astype(np.uint8)).save(folder / "one.png")
        if mask is not None:
            Image.fromarray(mask.astype(np.uint8)).save(folder / "one_mask.png")
            settings = {"masks": "parts", **settings}
        return measured(folder, **settings)

    return measure


def test_brightness_contrast_and_colour(measure):
    pixels = np.where(ACROSS[..., None] < 64, (200, 100, 50), (100, 100, 150))
    found, grey = measure(pixels), pixels @ (0.299, 0.587, 0.114)
    assert (found["brightness"], found["contrast"]) == pytest.approx((grey.mean(), grey.std()), rel=2e-3)
    # Red less green is 100 or 0, and yellow less blue 100 or -50.
    assert (found["redness"], found["yellowness"]) == pytest.approx((50, 25), rel=1e-3)
    assert found["colour_variety"] == pytest.approx(np.hypot(50, 75), rel=1e-3)
    assert "redness" not in measure(NOISE) and "area" not in found


def test_detail_at_three_scales(measure):
    def blurred(side):
        return convolve2d(NOISE, np.full((side, side), 1 / side**2), "same", "symm")

    bands = {
        "graininess": NOISE - blurred(3),
        "roughness": blurred(3) - blurred(9),
        "patchiness": blurred(9) - blurred(27),
    }
    found = measure(NOISE)
    for (name, band), period in zip(bands.items(), (3, 10, 32), strict=True):
        assert found[name] == pytest.approx(np.sqrt(np.mean(band**2)), rel=1e-3)
        assert max(bands, key=measure(120 + 40 * np.sin(2 * np.pi * ACROSS / period)).get) == name


@pytest.mark.parametrize("degrees", [0, 30, -30, 60, 90])
def test_streaks_and_their_direction(degrees, measure):
    turn = np.radians(degrees)
    found = measure(120 + 50 * np.sin((DOWN * np.cos(turn) + ACROSS * np.sin(turn)) / 3))
    assert found["streakiness"] > 0.98 and found["streak_direction"] == pytest.approx(abs(degrees), abs=1)
    assert measure(NOISE)["streakiness"] < 0.05


def test_spots(measure):
    """A speck of 3 by 3 shows in a mean of 3 by 3 wherever that holds enough of it."""
    pixels = np.full((128, 128), 100)
    pixels[30:33, 30:33] = pixels[90:93, 30:33] = 50  # 15% darker needs 3 of its pixels: 3 x 3 + 4 x 1 places
    pixels[60:63, 90:93] = 200  # 15% brighter needs 2: all of 5 x 5 places but the corners
    found = measure(pixels)
    assert (found["dark_spots"], found["bright_spots"]) == pytest.approx(np.array([26, 21]) / 128**2 * 100)


def shape(*pixels):
    mask = np.zeros((128, 128), np.uint8)
    for own in pixels:
        mask[own] = 255
    return mask


def test_shapes(measure):
    disc = measure(NOISE, shape(draw.disk((64, 64), 40)))
    assert disc["area"] == pytest.approx(np.pi * 40**2, rel=0.01)
    assert [disc[key] for key in ("roundness", "elongation", "solidity")] == pytest.approx([1] * 3, abs=0.025)
    ellipse = measure(NOISE, shape(draw.ellipse(64, 64, 20, 60, rotation=0.5)))
    perimeter = np.pi * (3 * 80 - np.sqrt((3 * 60 + 20) * (60 + 3 * 20)))  # Ramanujan's
    assert ellipse["elongation"] == pytest.approx(3, rel=0.03)
    assert ellipse["roundness"] == pytest.approx(4 * np.pi**2 * 1200 / perimeter**2, rel=0.03)
    corner = measure(NOISE, shape(np.s_[20:100, 20:60], np.s_[60:100, 60:100]))
    assert (corner["area"], corner["solidity"]) == pytest.approx((4800, 3 / 3.5), rel=0.01)


def test_parts_are_measured_apart_and_in_the_images_own_pixels(measure):
    mask = shape(np.s_[24:104, 24:104]) // 2
    mask[44:84, 44:84] = 255
    pixels = np.select([mask == 255, mask > 0], [40, 160], 250)
    found = measure(pixels, mask, parts="cytoplasm,nucleus")
    expected = {
        "brightness": 130,
        "brightness_of_nucleus": 40,
        "brightness_of_cytoplasm": 160,
        "area": 6400,
        "area_of_nucleus": 1600,
        "share_of_nucleus": 25,
        "share_of_cytoplasm": 75,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert measure(pixels, mask, size=64)["area"] == 6400


def test_the_truth_about_where_is_not_measured(measure):
    assert measure(NOISE, shape(np.s_[20:60, 20:60]), masks="where") == measure(NOISE)


def test_a_box_has_a_size(tmp_path):
    for name, content in annotated("voc").items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    found = measured(tmp_path)
    assert (found["area"], found["elongation"]) == (100, 1) and "roundness" not in found
    assert "area" not in measured(tmp_path, boxes="ignore")


def test_evening_out_exposure(measure):
    dim, bright = (measure(NOISE * gain, even_out="exposure") for gain in (0.8, 1.6))
    assert dim["contrast"] == pytest.approx(bright["contrast"], rel=0.01)
    assert dim["brightness"] == pytest.approx(bright["brightness"], rel=1e-3)


def test_evening_out_a_stain(measure):
    """By Beer and Lambert, under another lamp and with more dye."""
    dye = np.clip(1 - np.hypot(DOWN - 64, ACROSS - 64) / 45, 0, 1)[..., None] * (0.5, 0.9, 0.4)
    slides = (240, 240, 240) * np.exp(-dye), (220, 200, 170) * np.exp(-1.6 * dye)
    for key in ("brightness", "contrast", "yellowness"):
        before, after = (
            np.ptp([measure(slide, **how)[key] for slide in slides]) for how in ({}, {"even_out": "stain"})
        )
        assert after < before / 5
