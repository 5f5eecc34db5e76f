import io
import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

from klgui.core.errors import KlguiError
from klgui.core.palette import class_colour, shaded
from klgui.core.progress import Progress
from klgui.data.demos import DEMOS
from klgui.exploration.distributions.colours import side_colours
from klgui.exploration.distributions.contrast import contrast
from klgui.exploration.distributions.summary import summarise
from klgui.exploration.explanations.matrices import END_TO_END, Matrix, shade_of
from klgui.figures.chart import Axis, Boxes, Chart, Dots, Line, Panel
from klgui.figures.histograms import classes_chart, contrast_chart
from klgui.figures.look import AxisLook, Look, restyled
from klgui.figures.matrices import confusion_chart, stages_chart
from klgui.figures.page import Page
from klgui.figures.rendering import render
from klgui.figures.samples import gallery_chart
from tests.synthetic import blobs, evaluated, table, timed

ODD = ["$x_1$ and $y", "<b>a & b", r"_\alpha^2"]


def drawn(chart, kind="svg", **page):
    return render(chart, Page(**page), kind, Progress())


def texts(chart):
    """With the height at which each stands."""
    found = ElementTree.fromstring(drawn(chart).data).iterfind(".//{*}text")
    place = re.compile(r"translate\([-\d.]+ ([-\d.]+)")
    return {one.text: float(one.get("y") or place.search(one.get("transform"))[1]) for one in found}


def contrast_of(dataset, a, b):
    summary = summarise(dataset, {}, Progress())
    sides = [
        summary.select_sample(s) if isinstance(s, int) else summary.select(dataset.tree, s) for s in (a, b)
    ]
    return contrast_chart(
        dataset, summary, sides, (0, 1), [contrast(summary, *sides, 0, summary.edges(0, 20), 5.0)], 5.0
    )


@pytest.fixture(scope="module")
def odd():
    return blobs(4, {name: (place, 0) for place, name in enumerate(ODD)})


def test_names_stay_literal_text_with_their_counts(odd):
    histogram = texts(contrast_of(odd, *ODD[:2]))
    assert {f"{name} (n = 4 samples)" for name in ODD[:2]} | {"d0", "Observations (%)"} <= histogram.keys()
    matrix = confusion_chart(Matrix.of(evaluated(odd, "js", "kfold:2"), END_TO_END))
    assert all(name in " ".join(texts(matrix)) for name in ODD)
    assert "“Nearest class, JS”" in matrix.caption and "stratified 2-fold cross-validation" in matrix.caption


def test_each_format_has_the_width_asked_for_and_the_same_bytes_each_time(odd):
    chart = contrast_of(odd, *ODD[:2])
    pdf = drawn(chart, "pdf", width=127).data
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(5 * 72)
    assert (
        b"/FontFile2" in pdf
        and b"/ToUnicode" in pdf
        and b"/Type3" not in pdf
        and b"/Subtype /Image" not in pdf
    )
    assert pdf == drawn(chart, "pdf", width=127).data
    svg = drawn(chart, width=127, font_size=11).data
    assert ElementTree.fromstring(svg).get("width") == "360pt" and b"11px" in svg
    png = Image.open(io.BytesIO(drawn(chart, "png", width=127, dpi=100).data))
    assert png.width == 500 and png.info["dpi"][0] == pytest.approx(100, abs=0.1)
    with pytest.raises(KlguiError, match="past the limit"):
        drawn(chart, "png", width=1000, dpi=1200)


def test_a_zoomed_line_is_clipped_to_its_axes():
    panel = Panel([Line([-50, 50], [-50, 50], "#ff0000")], Axis("x", (0, 1)), Axis("y", (0, 1)))
    root = ElementTree.fromstring(drawn(Chart([panel])).data)
    (line,) = (path for path in root.iterfind(".//{*}path") if "#ff0000" in path.get("style", ""))
    assert root.find(".//{*}clipPath").get("id") in line.get("clip-path")


def test_a_short_sample_gets_no_plateau_and_its_outlier_no_spike():
    random = np.random.default_rng(0)
    bags = [[[0.5], [0.5], [0.5], [99.0]], *random.uniform(0, 1, (8, 200, 1))]
    (panel,) = contrast_of(table(bags, "a" * 5 + "b" * 4), 0, "b").panels
    outline = next(mark for mark in panel.marks if isinstance(mark, Line))
    assert sorted(set(outline.y.round(9))) == [0, 75]
    ((left, _, _, share),) = next(mark for mark in panel.marks if isinstance(mark, Boxes)).corners
    assert share == 25 and left > outline.x.max()


@pytest.mark.parametrize("count", [3, 10])
def test_all_classes_by_all_dimensions(count):
    dataset = blobs(2, {f"c{place}": (place, 0) for place in range(count)})
    chart = classes_chart(dataset, summarise(dataset, {}, Progress()), [0, 1], 10)
    written = texts(chart)
    assert len(chart.panels) == 2 and {"d0", "d1"} <= written.keys()
    assert {text.split()[0] for text in written if "(n = 2" in text} == set(dataset.classes)


def test_recordings_are_drawn_against_time():
    chart = gallery_chart(timed([[[1, 5], [2, 6], [4, 7]]] * 2, "ab"), [1])
    first = chart.panels[0].marks[0]
    assert (first.x.tolist(), first.y.tolist()) == ([0, 0.5, 1], [1, 2, 4])
    assert {"s1 (b)", "Time (s)", "d0", "d1"} <= texts(chart).keys()


def test_a_stage_hangs_under_the_stage_that_leads_to_it():
    chart = stages_chart(evaluated(blobs(4), "js", "kfold:2", hierarchical=True))
    assert [panel.parent for panel in chart.panels] == [None, 0, 0, 2]
    root, a, b, below_b = map(texts(chart).get, (panel.title for panel in chart.panels))
    assert root < a == b < below_b and "within b/u" in chart.panels[3].title


@pytest.mark.parametrize("ground", ["#ffffff", "#1f2430"])
def test_a_small_mistake_shows_and_is_far_quieter_than_a_hit(ground):
    shares = np.array([0, 0.035, 0.07, 0.14, 0.28, 0.56])
    wrong, right = (rgb2lab(shaded(way * shade_of(shares), ground)) for way in (-1, 1))
    assert np.linalg.norm(np.diff(wrong, axis=0), axis=1).min() > 3  # a little above what can just be seen
    loudness = [np.linalg.norm(colours - colours[0], axis=1) for colours in (wrong, right)]
    assert loudness[0][2] < loudness[1][-1] / 4 and (loudness[0] <= 1.1 * loudness[1]).all()


def test_neighbouring_classes_and_any_two_of_the_first_nine_differ_in_colour():
    colours = rgb2lab(np.array([list(bytes.fromhex(class_colour(n)[1:])) for n in range(100)], np.uint8))
    assert deltaE_ciede2000(colours[:-1], colours[1:]).min() > 20
    assert min(deltaE_ciede2000(a, b) for a, b in combinations(colours[:9], 2)) > 20
    hues = np.degrees(np.arctan2(colours[:9, 2], colours[:9, 1]))
    assert np.count_nonzero(np.abs(hues - hues[1]) < 35) == 1  # one orange


def test_a_class_keeps_its_colour_against_a_sample_of_its_own():
    tree = blobs(2).tree
    own, taken = tree.find("a/y"), {leaf.colour for leaf in tree.leaves()}
    sample, kept = side_colours(tree, own, own, (True, False))
    assert kept == own.colour and sample not in taken
    assert side_colours(tree, own, own, (False, True)) == (kept, sample)


def test_the_method_and_the_data_are_in_the_caption_alone_but_simulated_data_says_so(odd):
    chart = confusion_chart(Matrix.of(evaluated(odd, "js", "kfold:2"), END_TO_END))
    for words in ("Nearest class", "cross-validation", "accuracy"):
        assert words in chart.caption and words not in " ".join(texts(chart))
    assert "Simulated data" not in texts(chart)
    assert "Simulated data" in texts(replace(chart, caption=f"On {DEMOS['pairs'].title}."))


@pytest.mark.parametrize(
    ("values", "ticks"), [([1, 30, 1000], ["1", "10", "100"]), ([-1000, 0, 1000, 1], ["−100", "0", "100"])]
)
def test_a_logarithmic_axis_has_even_decades_and_loses_no_point(values, ticks):
    panel = Panel(
        [Dots(np.zeros(len(values)), values)], Axis("x", ticks=()), Axis("y", (min(*values, 0), 1001))
    )
    chart = restyled(Chart([panel]), Look({(1, "y"): AxisLook(log=True)}))
    low, high = chart.panels[0].y.limits
    assert low <= min(values) and high >= max(values)
    first, second, third = map(texts(chart).get, ticks)
    assert first - second == pytest.approx(second - third) and first > second
