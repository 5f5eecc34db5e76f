import io
import json

import numpy as np
import pytest
import tifffile

from klgui.__main__ import main
from klgui.core.errors import KlguiError
from klgui.data.images.channels import round_range
from klgui.data.images.pictures import full_size, preview
from klgui.evaluation.methods import methods_for
from klgui.features.extractor import Extractor
from tests.synthetic import evaluated

RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(1, 4090, (12, 16))
COLOUR = RANDOM.integers(1, 4090, (12, 16, 3)).astype(np.uint16)
STAINS = np.stack([RANDOM.integers(100, 200, (12, 16)), RANDOM.integers(0, 60000, (12, 16))]).astype(
    np.uint16
)
BANDS = {"photometric": "minisblack"}


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def named(values, names=("DAPI", "GFP"), axes="CYX"):
    return tiff(values, ome=True, metadata={"axes": axes, "Channel": {"Name": list(names)}}, **BANDS)


def bag(dataset, index=0):
    return Extractor.of(dataset, {}).bag(dataset.samples[index].content)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (COLOUR.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}),
        (
            COLOUR.transpose(2, 0, 1),
            {"photometric": "rgb", "planarconfig": "separate", "compression": "deflate"},
        ),
        (COLOUR.astype(np.float32), {"photometric": "rgb"}),
        (GREY.astype(np.float32), {"byteorder": ">", "compression": "deflate"}),
        (GREY.astype(np.int16), {"byteorder": ">", "compression": "deflate"}),
        (GREY.astype(np.uint16), {"compression": "lzw", "predictor": True, "tile": (16, 16)}),
        (GREY.astype(np.uint16), {"byteorder": ">", "bigtiff": True}),
        ((COLOUR // 16).astype(np.uint8), {"compression": "webp", "compressionargs": {"lossless": True}}),
        ((GREY // 16).astype(np.uint8), {"compression": "jpeg2000"}),
        (GREY.astype(np.float64), {}),
        (GREY.astype(np.float16), {}),
        ((GREY // 16 - 128).astype(np.int8), {}),
        ((GREY * 2**20).astype(np.uint32), {}),
    ],
)
def test_every_depth_and_byte_order_keeps_its_values(save, read, values, options):
    save("a/x.tif", tiff(values, **options))
    wanted = COLOUR if values.ndim == 3 else values
    assert np.corrcoef(bag(read()).ravel(), wanted.ravel().astype(float))[0, 1] > 0.99999


def test_white_is_zero_and_deep_ppm(save, read):
    save("a/x.tif", tiff((65535 - GREY).astype(np.uint16), photometric="miniswhite"))
    save("b/x.ppm", b"P6 16 12 65535\n" + COLOUR.astype(">u2").tobytes())
    dataset = read()
    np.testing.assert_allclose(bag(dataset)[:, 0], GREY.ravel() * 255 / 4095, atol=0.01)
    np.testing.assert_allclose(bag(dataset, 1), COLOUR.reshape(-1, 3) / 4095 * 255, atol=0.01)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_as_in_8_bits(save, read, orientation):
    tags = {"extratags": [(274, "H", 1, orientation)]}
    save("a/x.tif", tiff((GREY // 16 * 257).astype(np.uint16), **tags))
    save("b/x.tif", tiff((GREY // 16).astype(np.uint8), **tags))
    deep, plain = (sample.content.pixels(None, False) for sample in read().samples)
    np.testing.assert_allclose(deep, plain, atol=0.01)


@pytest.mark.parametrize(
    ("data", "names"),
    [
        (named(STAINS), ["DAPI", "GFP"]),
        (tiff(STAINS, imagej=True, metadata={"axes": "CYX", "Labels": ["a, b", "c"]}), ["a b", "c"]),
        (tiff(STAINS, imagej=True, metadata={"axes": "CYX"}), ["channel 1", "channel 2"]),
        (tiff(STAINS, planarconfig="separate", **BANDS), ["channel 1", "channel 2"]),
        (tiff(STAINS.transpose(1, 2, 0), planarconfig="contig", **BANDS), ["channel 1", "channel 2"]),
    ],
    ids=["ome", "imagej labels", "imagej", "planar", "bands"],
)
def test_each_channel_is_a_dimension_in_its_own_counts_and_range(save, read, data, names):
    save("a/x.tif", data)
    extractor = Extractor.of(dataset := read(), {})
    assert [dimension.name for dimension in extractor.dimensions] == names
    np.testing.assert_allclose(bag(dataset), STAINS.reshape(2, -1).T, atol=0.02)
    assert [extractor.support(place) for place in (0, 1)] == [(0, 256), (0, 65536)]


@pytest.mark.parametrize(
    ("rule", "reduce"), [("max", np.max), ("mean", np.mean), ("middle", lambda z, _: z[1])]
)
def test_depth_is_projected_and_time_takes_the_first_point(save, read, rule, reduce):
    stack = np.random.default_rng(1).integers(0, 1000, (2, 3, 2, 12, 16)).astype(np.uint16)
    save("a/x.tif", tiff(stack, imagej=True, metadata={"axes": "TZCYX"}))
    dataset = read(projection=rule)
    np.testing.assert_allclose(bag(dataset), reduce(stack[0], 0).reshape(2, -1).T, atol=0.51)
    assert {"projected", "first_page"} <= {found.code for found in dataset.diagnostics}


def test_channels_are_matched_by_name_and_can_be_chosen(save, read):
    save("a/x.tif", named(STAINS))
    save("b/x.tif", named(STAINS[::-1], ("gfp", "dapi")))
    save("b/y.png")
    dataset = read()
    np.testing.assert_array_equal(bag(dataset), bag(dataset, 1))
    assert [(item.source, "not DAPI, GFP" in item.reason) for item in dataset.skipped] == [("b/y.png", True)]
    np.testing.assert_allclose(bag(read(channels="gfp"), 1).ravel(), STAINS[1].ravel(), atol=0.02)
    with pytest.raises(KlguiError, match="no channel called RFP"):
        read(channels="RFP")


def test_a_round_range_holds_its_values():
    for low, high in np.sort(
        np.random.default_rng(0).normal(size=(200, 2)) * 10.0 ** np.arange(-8, 12, 0.1)[:, None]
    ):
        start, end = round_range(low, high)
        assert start <= low <= high <= end and end - start <= 4 * (high - min(low, 0))


def test_a_narrow_band_of_counts_gets_a_range_of_its_own():
    assert round_range(1e6 + 1, 1e6 + 30) == (1e6, 1e6 + 32)


def test_previews_have_contrast_and_a_sample_opens_with_its_channels(save, read):
    save("a/x.tif", named(np.tile(STAINS // 4, (1, 30, 1))))
    picture = read(channel_ranges="DAPI:0:65535,GFP:0:65535").samples[0].content
    assert picture.pixels(40, True).max() < 60 and preview(picture, 40).max((0, 1)).min() > 254
    shown = full_size(picture)
    assert {name: pixels.shape for name, pixels in shown.items()} == {
        "All channels": (360, 16, 3),
        "DAPI": (360, 16, 1),
        "GFP": (360, 16, 1),
    }


@pytest.fixture
def cells(save):
    """Five channels, of which only the last tells the classes apart."""
    random = np.random.default_rng(0)
    for number in range(12):
        stack = random.normal(1000, 50, (5, 16, 16))
        stack[4] += 600 * (number % 2) * (1 + np.sin(np.arange(16)))
        path = save(f"{'ab'[number % 2]}/{number}.tif", named(stack.astype(np.uint16), "pqrst"))
    return path.parents[1]


@pytest.mark.parametrize("method", [method.name for method in methods_for("images")])
def test_every_image_method_sees_the_last_channel(method, cells, read):
    assert evaluated(read(), method).balanced_accuracy == 1


def test_a_model_reads_new_images_in_its_own_ranges(cells, tmp_path, capsys):
    model = str(tmp_path / "a.klmodel")
    assert main(["train", str(cells), "--output", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, str(cells / "a"), "--json"]) == 0
    assert {found["label"] for found in json.loads(capsys.readouterr().out)["predictions"]} == {"a"}
