"""Maps of simulated images with a planted patch or crack."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt, gaussian_filter

from klgui.core.progress import Progress
from klgui.data.images.pictures import ArrayPicture
from klgui.evaluation.methods import methods_for
from klgui.exploration.explanations.case import ExplanationInput, trace_prediction
from klgui.exploration.explanations.saliency import DecodedPicture, pull_map
from klgui.models.training import train
from tests.synthetic import described, made

WHOLE = ("linear-svm", "poly2-svm", "rbf-svm")  # they know a patch by its place alone


def planted(count, side, mark, seed, size=None):
    """Good and marked surfaces in turn, and where each mark lies."""
    random, pictures, masks = np.random.default_rng(seed), [], []
    for number in range(count):
        pixels = 140 + 40 * gaussian_filter(random.normal(size=(side, side)), 1.5)
        masks.append(mark(random, *np.indices(pixels.shape)) & bool(number % 2))
        pixels[masks[-1]] -= random.normal(80, 10, masks[-1].sum())
        pictures.append(ArrayPicture(pixels.clip(0, 255).astype(np.uint8)))
    settings = {"colour": "grey", "size": size or side}
    return made("images", pictures, ["good", "marked"] * (count // 2), resolved_settings=settings), masks


def patch(random, down, across):
    top, left = random.integers(2, [10, len(down) - 12])  # high up, since Bayes reads from the top
    return (abs(down - top - 5) < 6) & (abs(across - left - 5) < 6)


def fixed_patch(random, down, across):
    return (abs(down - 12) < 6) & (abs(across - 34) < 6)


def crack(random, down, across):
    """One pixel wide, and a third of the side long."""
    (y, x), angle = random.uniform(0.2, 0.8, 2) * len(down), random.uniform(0, np.pi)
    along = (down - y) * np.sin(angle) + (across - x) * np.cos(angle)
    aside = (down - y) * np.cos(angle) - (across - x) * np.sin(angle)
    return (abs(aside) < 0.6) & (abs(along) < len(down) / 6)


def answer_map(model, sample, progress):
    trace = trace_prediction(ExplanationInput(model, None, None, sample), progress)
    return pull_map(trace, DecodedPicture(sample.content), progress)


def gap(found, mask):
    x, y = np.multiply(found.peak, mask.shape[::-1])
    return distance_transform_edt(~mask)[int(y), int(x)]


@pytest.mark.parametrize("method", [method.name for method in methods_for("images")])
def test_a_map_favours_the_answer_and_peaks_on_the_patch(method):
    mark = fixed_patch if method in WHOLE else patch
    (taught, _), (new, masks) = planted(16, 48, mark, 0), planted(4, 48, mark, 1)
    model = train(described(taught, method), taught, Progress()).model
    for sample, mask in zip(new.samples, masks, strict=True):
        trace = trace_prediction(ExplanationInput(model, None, None, sample), Progress())
        found = answer_map(model, sample, Progress())
        assert found.values.shape == mask.shape and found.values.sum() > 0
        if mask.any():
            assert model.classes[trace.predicted] == "marked"
            assert gap(found, mask) <= 4 and found.values[mask].mean() > 2 * abs(found.values[~mask].mean())


def test_auto_points_at_a_thin_crack_in_the_images_own_pixels():
    (taught, _), (new, masks) = planted(24, 160, crack, 0, 128), planted(8, 160, crack, 1, 128)
    model = train(described(taught, "auto"), taught, Progress()).model
    for sample, mask in zip(new.samples[1::2], masks[1::2], strict=True):
        found = answer_map(model, sample, Progress())
        assert found.values.shape == (128, 128) and gap(found, mask) <= 5
        assert np.mean(found.values > found.values.max() / 2) < 0.05
