from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from PIL import Image
from scipy.ndimage import gaussian_filter

from klgui.core import memory
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Motion, Observations
from klgui.data.images.pictures import ArrayPicture, FilePicture, grey_sketch
from klgui.evaluation.duplicates import resemblance
from klgui.features.loading import open_data
from tests.synthetic import stripes


def contents_of(location):
    return [sample.content for sample in open_data(DataSource(str(location)), Progress()).samples]


def distinct(contents):
    return len(set(resemblance(contents, Progress())["copies"]))


def assert_paired(originals, copies):
    count = len(originals)
    numbers = resemblance([*originals, *copies], Progress())["copies"]
    assert numbers[count:].tolist() == numbers[: len(copies)].tolist()
    assert len(set(numbers)) == count


def walks(count, rows=40):
    paths = np.random.default_rng(0).normal(0.1, 0.1, (count, rows, 1, 2)).cumsum(1)
    return [Motion(0.1, np.arange(rows) / 10, path, np.zeros(rows, int)) for path in paths]


@pytest.mark.parametrize(
    ("ending", "quality", "side"), [("bmp", 0, 96), ("jpg", 95, 96), ("jpg", 50, 96), ("jpg", 80, 80)]
)
def test_resaved_images_are_paired_with_their_originals(tmp_path, ending, quality, side):
    random = np.random.default_rng(0)
    for folder in "ab":
        (tmp_path / folder).mkdir()
    for number in range(12):
        pixels = 128 + 300 * gaussian_filter(random.normal(0, 1, (96, 96, 3)), (2, 2, 0))
        image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        image.save(tmp_path / f"a/{number}.png")
        if number < 8:
            image.resize((side, side)).save(tmp_path / f"b/{number}.{ending}", quality=quality)
    contents = contents_of(tmp_path)
    assert_paired(contents[:12], contents[12:])


@pytest.mark.parametrize("shape", [(8, 8), (1, 40), (97, 130)])
def test_a_sketch_is_pillows_thumbnail(shape):
    values = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    thumbnail = Image.fromarray(values.astype(np.float32)).resize((16, 16), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(grey_sketch(ArrayPicture(values)), np.append(thumbnail, min(shape)), 1e-3)


def test_a_file_is_sketched_as_it_is_read_and_not_decoded_again(tmp_path, monkeypatch):
    pictures = [sample.content for sample in stripes(tmp_path).samples]
    np.testing.assert_array_equal(grey_sketch(pictures[0]), grey_sketch(replace(pictures[0], sketch=b"")))
    monkeypatch.setattr(FilePicture, "pixels", None)
    assert distinct(pictures) == len(pictures)


def test_rounded_tracks_and_tables_are_paired_with_their_originals():
    tracks = walks(300)
    shorter = [structs.replace(t, position=t.position[:-1], piece=t.piece[:-1]) for t in tracks[50:60]]
    assert_paired(tracks, [structs.replace(t, position=t.position.round(2)) for t in tracks[:50]] + shorter)
    bags = np.random.default_rng(0).normal((5000, 0, 7), (300, 0.5, 0), (100, 20, 3))
    bags[:, 3, 1] = np.nan
    assert_paired([Observations(bag) for bag in bags], [Observations(bag.round(2)) for bag in bags[:30]])


def test_samples_that_are_merely_alike_are_no_copies():
    random = np.random.default_rng(0)
    scene = random.uniform(20, 230, (8, 8)).repeat(16, 0).repeat(16, 1)
    shots = [ArrayPicture(random.normal(scene, 2).astype(np.uint8)) for _ in range(20)]
    assert distinct(shots) == 20
    assert distinct([Observations(row[None]) for row in random.normal(0, 1, (3000, 2))]) == 3000
    tracks = walks(50)
    assert distinct([*tracks, structs.replace(tracks[0], position=tracks[0].position + 0.02)]) == 51


def test_identical_contents_match_and_the_answer_is_cached(monkeypatch):
    tracks = walks(5)
    assert_paired(tracks, tracks[:2])
    assert_paired(tracks[:1], tracks[:1])
    memory.forget()
    monkeypatch.setattr("klgui.evaluation.duplicates._numbers", None)
    assert_paired(tracks, tracks[:2])


@pytest.mark.parametrize("name", ["kth-tips", "pairs.csv", "vru"])
def test_no_false_alarm_on_real_data(real_data, name):
    contents = contents_of(real_data / name)
    assert distinct(contents) == len(contents)
