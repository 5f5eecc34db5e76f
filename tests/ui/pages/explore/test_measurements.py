"""Explore on simulated textures."""

import numpy as np
import pytest
from PIL import Image

from klgui.data.samples import Dimension
from klgui.exploration.distributions.leaning import Leaning
from klgui.features.measurements import MEASUREMENTS
from klgui.ui.context.state import Side
from klgui.ui.pages.explore.wording import comparison
from tests.ui.charts import middle, names


def textures(folder, classes):
    """`classes` gives each one's brightness and noise."""
    random = np.random.default_rng(0)
    for label, (level, noise) in classes.items():
        (folder / label).mkdir(parents=True)
        for number in range(14):
            pixels = (
                level * random.normal(1, 0.06) * random.normal(1, noise * random.uniform(0.8, 1.2), (24, 24))
            )
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / label / f"{number}.png")
    return folder


def only(page, name):
    page.model.set(unticked=tuple(d.name for d in page.model.summary.dimensions if d.name != name))


def test_it_opens_on_the_most_different_pair_with_pictures(tmp_path, explore, press, settle, window):
    page = explore(
        textures(tmp_path / "t", {"1": (120, 0.1), "2": (120, 0.12), "3": (120, 0.08), "4": (60, 0.08)})
    )
    view, dataset = page.distributions, window.state.dataset
    assert page.controls.feature.currentText() == "Measurements" and window.state.b == Side("4")
    press(
        view.ranking.bars.viewport(), middle(view.ranking.bars, names(view.ranking.bars).index("Brightness"))
    )
    assert view.examples.title.text().startswith("Brightness")
    means = np.array([sample.content.pixels(None, False).mean() for sample in dataset.samples])
    both = np.concatenate(
        [window.state.dataset.members(side.name) for side in (window.state.a, window.state.b)]
    )
    _, typical, lowest, highest = (gallery.indices[0] for gallery in view.examples.galleries)
    assert (means[lowest], means[highest]) == (means[both].min(), means[both].max())
    assert typical in 42 + np.argsort(means[42:])[6:8] and view.examples.titles[1].text() == "Typical class 4"
    gallery = view.examples.galleries[3]
    press(gallery.viewport(), gallery.tile_box(0).center().toPoint())
    assert view.samples.name.text() == dataset.samples[highest].name

    window.state.set_sides(Side("4"), Side("2"))
    only(page, "roughness")
    settle(window.jobs)
    assert view.heading.finding.text() == "Class 4 is smoother than class 2"
    window.state.set_sides(Side("2"), Side("4"))
    settle(window.jobs)
    assert view.heading.finding.text() == "Class 2 is rougher than class 4"
    window.state.set_sides(Side(dataset.samples[0].name, 0))
    settle(window.jobs)
    assert " than " not in view.heading.finding.text()  # one image supports no claim


def test_evening_out_removes_a_difference_in_exposure(tmp_path, explore, window, settle, qtbot):
    page = explore(textures(tmp_path / "t", {"dim": (70, 0.1), "lit": (140, 0.1)}))
    only(page, "brightness")
    settle(window.jobs)
    heading = page.distributions.heading
    assert heading.finding.text() == "Dim is darker than lit" and "even it out" in heading.subline.text()
    window.navigator.go("data")
    settle(window.jobs)
    qtbot.keyClicks(window.page("data").lighting, "E")
    settle(window.jobs)
    assert window.page("data").lighting.currentText() == "Even out exposure"
    window.navigator.go("explore")
    settle(window.jobs)
    assert heading.finding.text() == "Dim and lit do not differ by more than chance"


@pytest.mark.parametrize(
    ("dimension", "higher", "claim"),
    [
        (Dimension("roughness"), 0.9, "Crazing is rougher than class 2"),
        (Dimension("dark_spots"), 0.4, "Crazing tends to have fewer dark spots than class 2"),
        (Dimension("area_of_nucleus"), 0.1, "The nucleus is smaller in crazing than in class 2"),
        (
            Dimension("brightness_of_DAPI", "counts"),
            0.6,
            "DAPI tends to be brighter in crazing than in class 2",
        ),
    ],
)
def test_sentences(dimension, higher, claim):
    assert comparison(("crazing", "2"), dimension, Leaning(higher, 0, (1, 2), ()))[0] == claim


def test_every_measurement_has_four_sentences():
    leanings = [Leaning(higher, 0, (1, 2), ()) for higher in (0.1, 0.4, 0.6, 0.9)]
    claims = {comparison("ab", Dimension(name), own)[0] for name in MEASUREMENTS for own in leanings}
    assert len(claims) == 4 * len(MEASUREMENTS)


def test_it_says_why_it_did_not_open_on_the_largest_cell(tmp_path, explore, settle, window):
    folder = textures(tmp_path / "t", {"1": (120, 0.1), "2": (120, 0.1), "3": (60, 0.1), "4": (200, 0.01)})
    for path in sorted((folder / "4").iterdir())[2:]:
        path.unlink()
    pairs = explore(folder).distributions.pairs
    assert window.state.b == Side("3") and pairs.values[:, 3].max() == pairs.values.max()
    assert "by chance" in pairs.subline.text()
    window.state.set_sides(b=Side("4"))
    settle(window.jobs)
    assert "by chance" not in pairs.subline.text()
