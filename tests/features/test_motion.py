import numpy as np
import pytest

from klgui.data.dataset import Motion
from klgui.features.motion import motion_dimensions, observe

STEP = 0.01
TIME = np.arange(200) * STEP


def motion(*members, piece=None, height=None):
    position = np.stack([np.column_stack(np.broadcast_arrays(*axes)) for axes in members], axis=1)
    rows = len(position)
    return Motion(
        STEP, TIME[:rows], position, np.zeros(rows, int) if piece is None else np.array(piece), height
    )


@pytest.mark.parametrize("rate", [2.0, -2.0])
def test_circle(rate):
    values = observe(motion((3 * np.cos(rate * TIME), 3 * np.sin(rate * TIME))))
    np.testing.assert_allclose(values, np.tile([6, 0, 2], (200, 1)), rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("rate", [0.7, -0.7])
def test_acceleration_is_the_signed_change_of_speed(rate):
    values = observe(motion((50 * TIME + rate * TIME**2 / 2, 0 * TIME)))
    np.testing.assert_allclose(values[:, 1], rate, rtol=1e-6)


def test_helix():
    values = observe(motion((3 * np.cos(TIME), 3 * np.sin(TIME), 4 * TIME)))
    np.testing.assert_allclose(values, np.tile([5, 0, 3 / 5], (200, 1)), rtol=1e-3, atol=1e-9)


def test_agrees_with_numpy_within_pieces():
    x, y = np.random.default_rng(0).normal(size=(2, 13))
    values = observe(motion((x, y), piece=[0] * 5 + [1] + [2] * 2 + [3] * 5))
    for rows in (slice(0, 5), slice(6, 8), slice(8, 13)):
        np.testing.assert_allclose(
            values[rows, 0], np.hypot(np.gradient(x[rows]), np.gradient(y[rows])) / STEP
        )
    assert np.isnan(values[5]).all()
    assert np.isnan(values[6:8, 1:]).all()


def test_diverging_pair():
    pair = motion((TIME, 0.3 * TIME), (TIME + 2, -0.3 * TIME), height=np.tile([1.6, 1.85], (200, 1)))
    found = {d.name: column for d, column in zip(motion_dimensions(pair), observe(pair).T, strict=True)}
    expected = {
        "distance": np.hypot(2, 0.6 * TIME),
        "group_speed": 1,
        "velocity_difference": 0.6,
        "height_difference": 0.25,
        "abreast": 0.6 * TIME,
        "depth": 2,
    }
    assert list(found) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-9)


def test_standing_pair_has_no_abreast_or_depth():
    values = observe(motion((0 * TIME, 0), (0 * TIME, 1)))
    np.testing.assert_equal(values, np.tile([1, 0, 0, np.nan, np.nan], (200, 1)))


@pytest.mark.parametrize("members", [1, 2, 4])
def test_turning_moving_and_reordering_change_nothing(members):
    chance = np.random.default_rng(members)
    position = chance.normal(size=(members, 3, 50)).cumsum(axis=2)
    turned = np.linalg.qr(chance.normal(size=(3, 3)))[0] @ position + 100
    np.testing.assert_allclose(observe(motion(*turned[::-1])), observe(motion(*position)), rtol=1e-6)
