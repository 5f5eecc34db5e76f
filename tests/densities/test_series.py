import numpy as np
import pytest
from scipy.ndimage import correlate1d
from scipy.stats import spearmanr

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Motion
from klgui.densities import series
from klgui.densities.encoder import Training
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor, features_of
from tests.synthetic import blobs, evaluated, made, timed


def encoder_of(dataset, **settings):
    training = Training.of(dataset, Batch.of_dataset(dataset), 0)
    return series.SERIES.fit(Extractor.of(dataset, {}), training, settings, Progress())


def test_changes_and_phases_of_a_parabola_by_hand():
    values = np.arange(64.0)[None] ** 2
    lag_1, second_1, _, second_2 = series.changes(values, 8).reshape(4, 8)
    assert lag_1.tolist() == [2 * t + 1 for t in (3, 11, 19, 27, 35, 43, 51, 59)]
    assert set(second_1) == {2} and set(second_2) == {8}
    first_half, second_half, astride = series.phases(values, 64)[:9].reshape(3, 3) ** 0.5
    assert [*first_half, *second_half, *astride] == [0, 16, 31, 32, 48, 63, 16, 32, 47]


def test_delays_tell_which_dimension_follows():
    values = np.random.default_rng(0).normal(size=402)
    rows = np.array([values[2:], 5 * values[:-2] + 3, np.full(400, 0.1)])
    lag_0, _, lag_2 = series.delays(rows, 8).reshape(3, 3, 3)
    assert lag_0[:2, :2] == pytest.approx(np.corrcoef(rows[:2]))
    assert lag_2[1, 0] > 0.98 and abs(lag_2[0, 1]) < 0.15 and not lag_2[2].any()


def test_patterns_agree_with_scipys_filters():
    values = np.random.default_rng(0).normal(size=100)
    size, above, high, low = series.patterns(values[None], 16).reshape(4, 2, -1)
    for turn, dilation in enumerate((1, 2)):
        taps = np.zeros(8 * dilation + 1)
        taps[::dilation] = series._FILTERS[turn + 2 * 5]
        response = correlate1d(values, taps, mode="nearest")
        mean = np.abs(response).mean()
        expected = mean, np.mean(response > 1e-3 * mean), np.mean(response > mean), np.mean(response < -mean)
        assert [part[turn, 5] for part in (size, above, high, low)] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-12, 0), (1e6, 0)])
def test_ranks_depend_on_neither_unit_nor_zero(factor, offset):
    bags = np.random.default_rng(0).normal(size=(30, 40, 2))
    plain, moved = (
        encoder_of(timed(own, "ab" * 15)).encode(own[3]) for own in (bags, bags * factor + offset)
    )
    assert np.mean(plain == moved) > 0.99
    numbers = encoder_of(timed(bags, "ab" * 15), aspect="changes")
    raw, ranked = (np.array([e.encode(bag)[0] for bag in bags]) for e in (numbers.aspects[0], numbers))
    assert spearmanr(raw, ranked).statistic > 0.99


@pytest.mark.parametrize("rows", [0, 1, 2, 3, 33, 40_000])
def test_any_length_and_any_gaps_give_the_same_finite_shape(rows):
    random = np.random.default_rng(0)
    encoder, bag = encoder_of(timed(random.normal(size=(6, 64, 3)), "ab" * 3)), random.normal(size=(rows, 3))
    bag[:, 0], bag[::3, 1] = np.nan, np.nan
    assert all(np.isfinite(aspect.encode(bag)).all() for aspect in encoder.aspects)
    assert encoder.encode(bag).shape == encoder.shape


def test_the_features_by_hand():
    dataset = timed([np.arange(8.0)[:, None] ** 2] * 2, "ab")
    changes, phases = (
        Extractor.of(dataset, {"features": name}).bag(dataset.samples[0].content)
        for name in ("changes", "phases")
    )
    np.testing.assert_array_equal(changes[[0, 5]], [[np.nan] * 3, [9, 24, np.nan]])
    assert np.nansum(phases, 0).tolist() == [0 + 1, 4 + 9, 16 + 25, 36 + 49]


def test_no_change_is_taken_across_a_gap():
    x = np.r_[np.arange(6.0), 100 + 3 * np.arange(6.0)]
    motion = Motion(1.0, np.arange(12.0), np.column_stack([x, 0 * x])[:, None], np.arange(12) // 6)
    extractor = Extractor.of(made("tracks", [motion] * 2, "ab"), {"features": "changes"})
    speed = extractor.bag(motion)[:, 0]
    assert np.flatnonzero(np.isnan(speed)).tolist() == [0, 6] and np.nanmax(speed) == 0


@pytest.mark.parametrize("settings", [{"features": "phases"}, {"density": "series"}])
def test_order_is_refused_without_a_time_column(settings):
    assert [feature.name for feature in features_of(blobs(2))] == ["observables"]
    with pytest.raises(KlguiError, match="has no time column"):
        evaluated(blobs(2), "custom", **settings)
