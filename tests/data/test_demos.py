import numpy as np
import pytest

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.demos import DEMOS
from klgui.data.load import load

# Pairs; then speed, distance, abreast and depth in mm, each as mean and deviation between pairs.
PUBLISHED = {
    "colleagues": (359, [(1274, 157), (851, 231), (718, 157), (334, 292)]),
    "couples": (100, [(1099, 169), (714, 219), (600, 150), (291, 231)]),
    "families": (238, [(1094, 197), (863, 302), (583, 171), (498, 391)]),
    "friends": (322, [(1138, 200), (792, 199), (662, 134), (314, 268)]),
}


def demo(name, **options):
    return load(DataSource(f"demo:{name}", **options), Progress())


def summary(motion):
    first, second = (motion.position @ [1, 1j]).T
    velocity = np.diff(first + second) / (2 * motion.step)
    apart = (first - second)[1:] * np.abs(velocity) / velocity
    return [1000 * np.abs(series).mean() for series in (velocity, apart, apart.imag, apart.real)]


@pytest.mark.parametrize("name", DEMOS)
def test_demos_are_repeatable_and_say_what_they_are(name):
    dataset = demo(name)
    assert dataset.digest == demo(name).digest
    assert len({sample.name for sample in dataset.samples}) == len(dataset.samples)
    assert ("simulated" in dataset.name) == (name != "digits")


def test_pairs_follow_the_published_statistics():
    dataset = demo("pairs")
    assert dataset.name == "Walking pairs (simulated)"
    assert [(node.name, node.classes()) for node in dataset.tree.children] == [
        ("work", ["colleagues"]),
        ("leisure", ["couples", "families", "friends"]),
    ]
    for label, (count, moments) in PUBLISHED.items():
        found = np.array([summary(dataset.samples[i].content) for i in dataset.members(label)])
        means, deviations = np.transpose(moments)
        assert len(found) == count
        # The distance follows from the other two spacings, so neither its mean nor its spread is set.
        np.testing.assert_allclose(found.mean(axis=0)[1], means[1], rtol=0.05)
        np.testing.assert_allclose(np.delete(found.mean(axis=0), 1), np.delete(means, 1), rtol=0.03)
        np.testing.assert_allclose(np.delete(found.std(axis=0), 1), np.delete(deviations, 1), rtol=0.03)


def test_pairs_honour_step_and_smoothing():
    plain, coarse = demo("pairs"), demo("pairs", settings={"step": 0.5, "smooth": 0.5})
    assert (coarse.resolved_settings["step"], coarse.counts()) == (0.5, plain.counts())
    before, after = plain.samples[0].content, coarse.samples[0].content
    window = np.trapezoid(before.position[:6], axis=0) / 5
    np.testing.assert_allclose(after.position[0], window)
    with pytest.raises(KlguiError, match="limit"):
        demo("pairs", settings={"step": 1e-9})
    with pytest.raises(KlguiError, match="step of 60 s"):
        demo("pairs", settings={"step": 60})


def test_level_follows_a_demos_tree():
    dataset = demo("pairs", level=1)
    assert dataset.counts() == {"work": 359, "leisure": 660}
    assert {sample.group for sample in dataset.samples} == set(PUBLISHED)


def test_objects():
    dataset = demo("objects", settings={"size": 32, "colour": "grey"})
    assert (list(dataset.counts().values()), dataset.tree.depth()) == ([24] * 12, 2)
    assert dataset.resolved_settings == {"size": 32, "colour": "grey"}
    assert dataset.samples[0].content.pixels(None, True).shape == (64, 64, 3)


def test_digits_are_scikit_learns():
    from sklearn.datasets import load_digits

    digits, dataset = load_digits(), demo("digits")
    images = [sample.content.pixels(None, False)[..., 0] for sample in dataset.samples]
    np.testing.assert_allclose(images, digits.images * 255 / 16, atol=0.5)
    assert np.array_equal(dataset.targets, digits.target)


def test_unknown_demo():
    with pytest.raises(KlguiError, match="demo:pairs, demo:crowd, demo:objects, demo:parts, demo:digits"):
        demo("cats")
