"""What is done for speed gives what the plain way gives."""

from functools import partial

import numpy as np
import pytest
from msgspec import structs
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.view_weights import left_out_loss, symmetric_inverse
from klgui.core import memory, parallel
from klgui.core.progress import Progress
from klgui.data.images import kept
from klgui.data.import_log import ImportLog
from klgui.data.plan import REPAIRS
from klgui.data.tracks.raw import already_clean, clean_track
from klgui.data.tracks.resampling import Timing, resample_all, resampled
from klgui.densities.histogram import Histograms
from klgui.densities.parametric import Gaussians
from klgui.densities.scaling import Scaling
from klgui.features.describe import describe
from klgui.features.extractor import Extractor
from klgui.features.observables import OBSERVABLES
from klgui.features.order import DYNAMICS
from klgui.measures.catalogue import measures_for
from klgui.measures.comparison import Comparison
from klgui.measures.histogram import cityblock
from tests.storage.examples import opened
from tests.synthetic import blobs, evaluated


@pytest.mark.parametrize(("size", "ridge"), [(3, 0.1), (49, 1e-4), (201, 1e-4), (201, -0.3)])
def test_the_inverse_by_halves_is_lapacks(size, ridge):
    points = np.random.default_rng(size).normal(size=(size, 3))
    matrix = np.exp(-cdist(points, points) / 5) + 1 + ridge * np.eye(size)
    np.testing.assert_allclose(symmetric_inverse(matrix), np.linalg.inv(matrix), atol=1e-8)


@pytest.mark.parametrize(("rows", "columns", "bins"), [(1, 1, 2), (70, 53, 40), (3, 5, 3000)])
def test_cityblock_is_scipys(rows, columns, bins):
    random = np.random.default_rng(0)
    p, q = (random.random((count, bins), np.float32) / bins for count in (rows, columns))
    np.testing.assert_allclose(cityblock(p, q), cdist(p, q, "cityblock"), atol=1e-5)


def test_joined_bags_have_the_densities_that_each_has_alone():
    random, extractor = np.random.default_rng(0), Extractor.of(blobs(2, {"a": (0, 0), "b": (1, 1)}), {})
    bags = [random.normal(size=(rows, 2)) for rows in (5, 0, 1, 30, 4, 3)]
    bags[3][random.random((30, 2)) < 0.4] = bags[4][:, 0] = bags[5][:] = np.nan
    scaling, edges = Scaling(0.02, np.array([0.1, 0.3]), np.array([2.0, 0.5])), (np.linspace(-1, 1, 6),) * 2
    for either in (False, True):
        for encoder in (Gaussians(extractor, scaling, either), Histograms(extractor, edges, either, True)):
            joined = encoder.encode_joined(np.concatenate(bags), np.array([len(bag) for bag in bags]))
            np.testing.assert_allclose(joined, [encoder.encode(bag) for bag in bags], rtol=1e-4, atol=1e-5)


def test_splits_side_by_side_decide_as_they_do_in_turn(monkeypatch):
    dataset, found = blobs(25, {"a": (0, 0), "b": (0, 0.2)}), []
    for jobs in (1, 3):
        monkeypatch.setattr(parallel, "_jobs", jobs)
        found.append(evaluated(dataset, "auto", "kfold:5").decisions)
    np.testing.assert_array_equal(found[0].split, found[1].split)
    np.testing.assert_array_equal(found[0].confidence, found[1].confidence)


@pytest.mark.parametrize("size", [None, 100, 20])
def test_a_kept_image_has_the_pixels_of_its_file(tmp_path, size):
    for label in "ab":
        (tmp_path / label).mkdir()
        noise = np.random.default_rng(ord(label)).integers(0, 256, (150, 200, 3), np.uint8)
        Image.fromarray(noise).save(tmp_path / label / "one.jpg")
    picture = opened(tmp_path).samples[0].content
    assert kept.recall((picture.file_digest, picture.projection), None) is not None
    remembered = picture.pixels(size, True)
    kept.forget()
    np.testing.assert_array_equal(remembered, picture.pixels(size, True))


def rough_tracks():
    """Rows of time, x and y: mostly regular, some with a gap, a hole, a jump or a fix at 0, 0."""
    random = np.random.default_rng(0)
    for number in range(60):
        rows = int(random.integers(2, 50))
        values = np.vstack([np.arange(rows) / 2, 50 + random.normal(1, 0.3, (2, rows)).cumsum(1)])
        if rows > 20 and (fault := number % 8) < 5:
            place = (np.s_[0, 9:], np.s_[1, 5], np.s_[1, 7], np.s_[2, -1], np.s_[1:, 3])[fault]
            values[place] = (values[place] + 40, np.nan, 9000, 9000, 0)[fault]
        yield values


def test_tracks_taken_together_are_read_and_measured_as_each_is_alone():
    tracks, timing = list(rough_tracks()), Timing(0.5, 0.5, 0.0, None)
    alone = [clean_track(own, ["time", "x", "y"], False, "it", ImportLog(), REPAIRS) for own in tracks]
    quick = already_clean(tracks)
    assert 30 < sum(track is not None for track in quick) < 50
    for found, wanted in zip(quick, alone, strict=True):
        np.testing.assert_equal(structs.asdict(found or wanted), structs.asdict(wanted))
    named = {str(place): [track] for place, track in enumerate(alone)}
    made = resample_all(named, timing, False, ImportLog(), Progress())
    motions = [made[name] for name in named]
    assert [one.digest for one in motions] == [resampled([track], timing, False).digest for track in alone]
    for feature in (OBSERVABLES, DYNAMICS):
        for found, motion in zip(feature.bags(motions, {}), motions, strict=True):
            np.testing.assert_array_equal(found, feature.bag(motion, {}))


@pytest.mark.parametrize("ridge", [1e-5, 0.004, 0.2])
def test_the_loss_in_single_precision_is_that_in_double(ridge):
    points = np.random.default_rng(0).normal(size=(3, 300, 4))
    targets = (points[0, :, 0] + points[1, :, 1] > 0).astype(int)
    views, problem = (
        np.array([cdist(p, p) / 3 for p in points]),
        NodeProblem(np.arange(300), targets, np.ones(300)),
    )
    logs = np.log([0.3, 0.3, 0.4, ridge, 5])
    single, double = (left_out_loss(logs, views.astype(kind), problem) for kind in (np.float32, float))
    assert single[0] == pytest.approx(double[0], rel=1e-4)
    np.testing.assert_allclose(single[1], double[1], atol=1e-3 * np.abs(double[1]).max())
    np.testing.assert_allclose(single[2], double[2], atol=1e-3)


@pytest.mark.parametrize("bins", [7, 200])
def test_earth_movers_over_all_histograms_at_once_is_the_sum_of_scipys(bins):
    random, extractor = np.random.default_rng(0), Extractor.of(blobs(2, {"a": (0, 0), "b": (1, 1)}), {})
    edges = np.linspace(0, 1, bins + 1), np.linspace(-5, 3, 12)
    encoder = Histograms(extractor, edges, False, True)
    counts = random.poisson(2.0, (6, *encoder.shape)).astype(np.float32)
    comparison = Comparison.of(encoder, measures_for("histogram")["emd"], "symmetric", {}, 0)
    wanted = 0
    for part, own in zip(encoder.parts, edges, strict=True):
        centres = (own[1:] + own[:-1]) / 2 / np.ptp(own)
        moved = partial(wasserstein_distance, centres, centres)
        wanted += cdist(counts[:2, part], counts[:, part], moved)
    np.testing.assert_allclose(comparison.between(counts[:2], counts, Progress()), wanted, atol=1e-5)


def test_a_description_is_the_same_where_nothing_is_kept():
    dataset = blobs(300, {"a": (0, 0), "b": (1, 1)})
    once = describe(dataset, {}, Progress(), again=False)
    assert not memory._kept
    assert once == describe(dataset, {}, Progress()) and memory._kept
