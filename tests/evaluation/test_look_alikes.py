import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.images.pictures import ArrayPicture
from klgui.evaluation import look_alikes
from klgui.evaluation.splits import default_plan
from klgui.evaluation.units import together
from klgui.features.loading import open_data
from tests.synthetic import made


def images(arrays):
    """The first half is one class."""
    pictures = [ArrayPicture(np.clip(array, 0, 255).astype(np.uint8)) for array in arrays]
    return made("images", pictures, ["ab"[2 * n // len(pictures)] for n in range(len(pictures))])


def surface(random):
    return gaussian_filter(random.normal(0, 1, (48, 48)), 1.5)


def same_sets(numbers, truth):
    return np.array_equal(numbers[:, None] == numbers, truth[:, None] == truth)


@pytest.mark.parametrize("leaf", [1024, 64])
def test_shots_of_one_thing_are_found_whatever_their_exposure(leaf, monkeypatch):
    monkeypatch.setattr(look_alikes, "_LEAF", leaf)
    random = np.random.default_rng(0)
    things = [(0.5 + surface(random)).clip(0, 1) for _ in range(40)]
    shown = np.concatenate([np.tile(np.arange(20), 4), 20 + np.arange(20).repeat(4)])
    shots = [random.uniform(90, 300) * things[n] ** random.uniform(0.6, 1.6) for n in shown]
    assert same_sets(together(images([random.normal(shot, 2) for shot in shots]), Progress()), shown)


def frames(random, count):
    scene = surface(random)
    for _ in range(count):
        scene = 0.97 * scene + 0.24 * surface(random)
        yield 128 + 250 * scene


def test_a_video_for_each_class_is_tested_in_blocks_and_several_stay_whole():
    random = np.random.default_rng(0)
    one_each = images([*frames(random, 50), *frames(random, 50)])
    assert str(default_plan(one_each)) == "blocks:5"
    assert same_sets(together(one_each, Progress()), np.arange(100) // 10)
    several = images([frame for _ in range(6) for frame in frames(random, 25)])
    assert str(default_plan(several)) == "grouped:5"
    assert same_sets(together(several, Progress()), np.arange(150) // 25)


@pytest.mark.parametrize("noise", [0, 4])
def test_shapes_on_a_plain_ground_and_stripes_are_not_lumped(noise):
    random, shapes = np.random.default_rng(0), []
    for number in range(120):
        image, corner = Image.new("L", (64, 64), 235), random.uniform(2, 30, 2)
        draw = ImageDraw.Draw(image)
        (draw.ellipse if number < 60 else draw.rectangle)(
            [*corner, *corner + random.uniform(16, 32)], fill=60
        )
        shapes.append(random.normal(np.asarray(image), noise))
    waves = (
        np.indices((48, 48))[n // 30] * random.uniform(0.5, 0.9) + random.uniform(0, 7) for n in range(60)
    )
    for arrays in (shapes, [random.normal(128 + 60 * np.sin(wave), noise) for wave in waves]):
        units = together(images(arrays), Progress())
        assert units is None or len(set(units)) == len(arrays) - 1  # by chance, two are the same picture


@pytest.mark.parametrize("name", ["digits", "objects"])
def test_the_demos_are_not_lumped(name):
    assert together(open_data(DataSource(f"demo:{name}"), Progress()), Progress()) is None


def test_real_textures_are_not_lumped(real_data):
    assert (
        len(set(together(open_data(DataSource(str(real_data / "kth-tips")), Progress()), Progress()))) > 800
    )
