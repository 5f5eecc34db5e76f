"""Outlines, objects in their image, and counts, on simulated scenes."""

import csv

import numpy as np
import pytest
from PIL import Image

from klgui.exploration.objects import outlines
from klgui.figures.chart import Boxes, Line, Text
from klgui.ui.pages.data.sample_viewer import SampleViewer, SceneCard
from tests.ui.charts import marks, to_pixels

SCENES = {
    "a": [("bee", 4, 4, 24, 20), ("bee", 30, 8, 60, 44), ("wasp", 40, 20, 50, 30)],
    "b": [("wasp", 10, 10, 30, 30)],
    "c": [],
}


def photo(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(60, 120, (48, 64), np.uint8)).save(path)


@pytest.fixture
def boxes(tmp_path):
    (tmp_path / "hive/Annotations").mkdir(parents=True)
    for seed, (name, objects) in enumerate(SCENES.items()):
        photo(tmp_path / f"hive/JPEGImages/{name}.png", seed)
        each = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{a + 1}</xmin><ymin>{b + 1}</ymin><xmax>{c}</xmax>"
            f"<ymax>{d}</ymax></bndbox></object>"
            for label, a, b, c, d in objects
        )
        (tmp_path / f"hive/Annotations/{name}.xml").write_text(f"<annotation>{each}</annotation>")
    return tmp_path / "hive"


def masked(folder, mask):
    for seed, name in enumerate(("a/1", "a/2", "b/3", "b/4")):
        photo(folder / f"{name}.png", seed)
        Image.fromarray(mask).save(folder / f"{name}_mask.png")
    return folder


def bounds(line):
    return np.nanmin(line.x), np.nanmin(line.y), np.nanmax(line.x), np.nanmax(line.y)


def test_a_click_shows_the_object_among_the_others(boxes, open_in_window, click, settle, as_svg):
    window = open_in_window(boxes)
    page = window.page("data")
    gallery, card = page.view("gallery").gallery, page.findChild(SceneCard)
    assert not card.isVisible() and not page.tile_button.isVisible()
    click(gallery.viewport(), gallery.tile_box(0).center().toPoint())
    settle(window.jobs)
    bees, wasps, *_, bold = marks(card.view, Line)
    assert (bees.label, bounds(bees), bounds(wasps)) == ("bee", (4, 4, 60, 44), (40, 20, 50, 30))
    assert bounds(bold) == (4, 4, 24, 20) and bold.width > bees.width
    click(card.view.viewport(), card.view.to_pixels(45, 25).toPoint())  # the wasp lies within a bee's box
    assert window.state.selection.tolist() == [2] and marks(card.view, Text)[0].text == "wasp"
    assert as_svg(card.view.exporter) is not None

    click(page.selection.view_button)
    settle(window.jobs)
    viewer = window.findChild(SampleViewer)
    assert viewer.heading.subline.text() == "64 × 48 pixels." and marks(viewer.view, Line)
    viewer.outlines.click()
    assert not marks(viewer.view, Line)
    viewer.channel.setCurrentIndex(1)
    assert viewer.heading.subline.text() == "10 × 10 pixels."
    viewer.close()
    window.state.select([0, 3])
    assert not card.isVisible()


def test_counts_are_a_table_and_a_chart(boxes, open_in_window, click, settle, choose_file, tmp_path):
    window = open_in_window(boxes)
    page = window.page("data")
    click(page.shown.buttons["counts"])
    settle(window.jobs)
    view = page.view("counts")
    rows = [
        [f"JPEGImages/{name}.png", *counts] for name, counts in zip("abc", ("213", "011", "000"), strict=True)
    ]
    assert view.table.content.rows == rows
    assert [(m.label, np.diff(m.corners[:, 1::2])[:, 0].tolist()) for m in marks(view.chart, Boxes)] == [
        ("bee", [2, 0, 0]),
        ("wasp", [1, 1, 0]),
    ]
    click(view.chart.viewport(), view.chart.to_pixels(1, 2.5).toPoint())
    assert window.state.selection.tolist() == [0, 1, 2]
    choose_file(tmp_path / "counts.csv")
    page.export_actions()[0].menu().actions()[-1].trigger()
    with (tmp_path / "counts.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["image", "bee", "wasp", "all"], *rows]
    window.state.set_labelling(window.state.dataset.labelling.with_excluded(["JPEGImages/a.png #1"]))
    settle(window.jobs)
    assert view.table.content.rows[0][1:] == ["1", "1", "2"]


def test_a_region_is_shown_by_its_outline(tmp_path, open_in_window, settle):
    mask = np.zeros((48, 64), np.uint8)
    mask[10:30, 20:50] = np.tri(20, 30) * 255
    window = open_in_window(masked(tmp_path / "cells", mask), settings={"masks": "regions"})
    window.state.select([0])
    settle(window.jobs)
    line = marks(window.findChild(SceneCard).view, Line)[0]
    x, y = line.x[:-1], line.y[:-1]
    assert bounds(line) == (20, 10, 40, 30)
    assert abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(210, abs=1)


@pytest.mark.parametrize(("use", "outlined"), [("parts", True), ("where", True), ("none", False)])
def test_the_gallery_outlines_masks(use, outlined, tmp_path, open_in_window, settle):
    mask = np.zeros((48, 64), np.uint8)
    mask[10:30, 20:50] = 255
    window = open_in_window(masked(tmp_path / "cells", mask), settings={"masks": use})
    page = window.page("data")
    gallery = page.view("gallery").gallery
    gallery.grab()
    settle(window.jobs)
    pixels = to_pixels(gallery.viewport().grab(gallery.tile_box(0).toRect()).toImage()).astype(int)
    assert (pixels[..., 1] - pixels[..., 2] > 50).any() == outlined
    assert "counts" not in page.shown.buttons and page.findChild(SceneCard) is None
    if outlined:
        (line,) = outlines(window.state.dataset.samples[0].content).values()
        assert (*np.nanmin(line, 0), *np.nanmax(line, 0)) == (20, 10, 50, 30)
