from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.spatial.distance import jensenshannon

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.images.pictures import ArrayPicture
from klgui.features.loading import open_data
from klgui.features.motion import observe
from klgui.models.drawing.forms import CROSSING_SECONDS, Drawing, InkForm
from klgui.models.drawing.judge import Judge
from tests.models.hands import WAYS, digit, line


def opened(location):
    return open_data(DataSource(str(location)), Progress())


@pytest.fixture(scope="module")
def digits():
    return opened("demo:digits")


@pytest.fixture(scope="module")
def pairs():
    return opened("demo:pairs")


@pytest.fixture(scope="module")
def walks(pairs):
    return Judge.of(pairs, Progress())


def test_simulated_mouse_digits_are_mostly_right_for_all_ten(digits):
    judge, random, right = Judge.of(digits, Progress()), np.random.default_rng(1), {}
    for name, ways in WAYS.items():
        drawings = [Drawing(digit(name, turn % len(ways), random)) for turn in range(6)]
        right[name] = np.mean([judge.verdict(d, Progress()).ranks[0] == int(name) for d in drawings])
    assert min(right.values()) >= 0.5 and np.mean(list(right.values())) > 0.85
    verdict = judge.verdict(drawings[0], Progress())
    own, nines = (
        verdict.content.values,
        sum((ink := digits.samples[i].content.values) / ink.sum() for i in digits.members("9")),
    )
    expected = sum(jensenshannon(own.sum(a), nines.sum(a), base=2) ** 2 for a in (0, 1))
    assert verdict.divergences["js"][9] == pytest.approx(expected, rel=1e-3)


def test_ink_ignores_size_and_place_and_follows_the_training_images(digits):
    form, strokes = InkForm.of(digits), digit("2", 0, np.random.default_rng(0))
    image = form.content(Drawing(strokes)).values
    assert np.allclose(form.content(Drawing(tuple(s * 0.4 + 0.3 for s in strokes))).values, image, atol=5)
    assert image.sum() == pytest.approx(np.median([s.content.values.sum() for s in digits.samples]), rel=0.05)
    assert form.content(Drawing((np.array([[0, 0.5, 0.5]]),))) is None
    on_white = [structs.replace(s, content=ArrayPicture(255 - s.content.values)) for s in digits.samples]
    dark = InkForm.of(replace(digits, samples=tuple(on_white))).content(Drawing(strokes)).values
    assert np.allclose(255 - dark, image, atol=5)


def test_a_drawn_pair_has_the_stated_speed_and_the_classifiers_own_divergences(walks):
    verdict = walks.verdict(Drawing(line(0.9 * CROSSING_SECONDS), 0.6, 0.2), Progress())
    distance, speed, _, taller, abreast, _ = observe(verdict.content).T
    assert np.allclose(speed, walks.form.speed, rtol=0.02) and np.allclose(taller, 0.2)
    assert np.allclose([distance, abreast], 0.6)
    model = walks.trained.model
    counts = model.transformer.histograms.encode_content(verdict.content)[None]
    assert verdict.divergences["kl"] == pytest.approx(model.stages[0].head.divergences(counts, Progress())[0])


def test_brisk_is_colleagues_a_child_is_family_and_a_dash_is_far(walks):
    def answer(seconds, taller):
        verdict = walks.verdict(Drawing(line(seconds), 0.8, taller), Progress())
        return walks.trained.model.classes[verdict.ranks[0]], verdict.far

    assert answer(2.2, 0.05) == ("colleagues", False) and answer(3, 0.45) == ("families", False)
    assert answer(0.4, 0.05)[1] and walks.verdict(Drawing(line(0.01)), Progress()) is None


def test_tracks_with_a_third_axis_and_a_column_of_their_own_can_be_drawn(tmp_path):
    random, lines = np.random.default_rng(0), ["sample,label,time,x,y,z,pulse"]
    for number in range(12):
        label, speed = [("slow", 1), ("quick", 3)][number % 2]
        path = np.cumsum(random.normal((speed, 0, 0), 0.2, (40, 3)), axis=0)
        lines += [f"t{number},{label},{t},{x},{y},{z},{random.random()}" for t, (x, y, z) in enumerate(path)]
    (tmp_path / "walks.csv").write_text("\n".join(lines))
    judge = Judge.of(opened(tmp_path / "walks.csv"), Progress())
    for label, speed in (("slow", 1), ("quick", 3)):
        verdict = judge.verdict(Drawing(line(0.9 * CROSSING_SECONDS * judge.form.speed / speed)), Progress())
        assert judge.trained.model.classes[verdict.ranks[0]] == label and len(verdict.profiles) == 3


def test_photographs_are_refused():
    with pytest.raises(KlguiError, match="cannot be drawn"):
        Judge.of(opened("demo:objects"), Progress())
