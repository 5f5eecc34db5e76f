import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from klgui.core.errors import KlguiError
from klgui.data.images import kept
from klgui.features.extractor import Extractor

ROWS, COLUMNS = np.indices((32, 48))
COLOUR = np.dstack([5 * COLUMNS + 10, 7 * ROWS + 20, 250 - 2 * (ROWS + COLUMNS)]).astype(np.uint8)
GREY = COLOUR[..., 0]


def pixels(dataset, index=0, size=None, colour=None):
    colour = dataset.resolved_settings["colour"] == "colour" if colour is None else colour
    return dataset.samples[index].content.pixels(size, colour)


def png(width, height, bits, colour_type, rows):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">2I5B", width, height, bits, colour_type, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows), 1))
    return b"\x89PNG\r\n\x1a\n" + header + body + chunk(b"IEND", b"")


def tiff48(values, compressed):
    data = values.astype("<u2").tobytes()
    data = zlib.compress(data) if compressed else data
    height, width, _ = values.shape
    tags = {256: width, 257: height, 258: 16, 259: 8 if compressed else 1, 262: 2, 273: 8, 277: 3}
    tags |= {278: height, 279: len(data)}
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", 9) + entries + bytes(4)


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("x.png", {}, 0),
        ("x.PNG", {}, 0),
        ("x.Tif", {"compression": "tiff_lzw"}, 0),
        ("x.bmp", {}, 0),
        ("x.ppm", {}, 0),
        ("x.webp", {"lossless": True}, 0),
        ("x.JPG", {"quality": 95}, 2),
        ("x.gif", {}, 5),
        ("misnamed.jpg", {"format": "PNG"}, 0),
    ],
)
def test_every_format_gives_the_same_picture(save, read, name, options, error):
    save(f"a/{name}", COLOUR, **options)
    found = pixels(read())
    assert (found.dtype, found.shape) == (np.float32, COLOUR.shape)
    assert np.abs(found - COLOUR).mean() <= error


def test_phone_photos_in_heic(save, read):
    pillow_heif.from_pillow(Image.fromarray(COLOUR)).save(save("a/x.HEIC", b""), quality=95)
    assert np.abs(pixels(read()) - COLOUR).mean() < 3


@pytest.mark.parametrize(("mode", "suffix"), [("1", "png"), ("P", "png"), ("CMYK", "tif"), ("L", "pgm")])
def test_modes(save, read, mode, suffix):
    image = Image.fromarray(COLOUR).convert(mode)
    save(f"a/x.{suffix}", image)
    dataset = read()
    assert np.array_equal(pixels(dataset, colour=True), image.convert("RGB"))
    assert dataset.resolved_settings == {"colour": "grey" if mode in "1L" else "colour"}


def test_grey_is_pillows(save, read):
    path = save("a/x.png")
    assert np.array_equal(pixels(read(colour="grey"))[..., 0], Image.open(path).convert("L"))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x.png", GREY.astype(np.uint16) * 257),
        ("x.tif", GREY.astype(">u2") * np.array(257, ">u2")),
        ("x.pgm", GREY.astype(np.uint16) * 257),
        ("12-bit.png", np.round(GREY * (4095 / 255)).astype(np.uint16)),
        ("10-bit.tif", np.round(GREY * (1023 / 255)).astype(np.uint16)),
        ("8-bit.tif", GREY.astype(np.int32)),
        ("unit.tif", GREY.astype(np.float32) / 255),
        ("float.tif", GREY.astype(np.float32)),
    ],
)
def test_deep_images_equal_their_8_bit_copy(save, read, name, values):
    save(f"a/{name}", values)
    save("b/copy.png", GREY)
    dataset = read()
    np.testing.assert_allclose(pixels(dataset)[..., 0], GREY, atol=0.13)
    np.testing.assert_allclose(pixels(dataset, size=12), pixels(dataset, 1, size=12), atol=1)


@pytest.mark.parametrize("white", [4095, 65535])
@pytest.mark.parametrize("form", ["png", "tif", "deflated.tif"])
def test_16_bit_colour_keeps_its_low_bits(save, read, white, form):
    values = np.round(COLOUR * (white / 255)).astype(">u2")
    data = png(48, 32, 16, 2, map(bytes, values)) if form == "png" else tiff48(values, form != "tif")
    save(f"a/x.{form}", data)
    dataset = read()
    np.testing.assert_allclose(pixels(dataset), COLOUR, atol=0.1)
    np.testing.assert_allclose(
        pixels(dataset, colour=False)[..., 0], Image.fromarray(COLOUR).convert("L"), atol=0.6
    )


def test_one_range_serves_the_set_and_new_data(save, read):
    save("dark/x.png", np.full((8, 8), 200, np.uint16))
    save("light/x.png", np.full((8, 8), 4095, np.uint16))
    whole = read()
    assert pixels(whole).mean() == pytest.approx(200 / 4095 * 255)
    alone, alike = read("dark", labelled=False), read("dark", labelled=False, **whole.resolved_settings)
    assert np.array_equal(pixels(alike), pixels(whole))
    assert alone.samples[0].content.digest != alike.samples[0].content.digest
    assert any("clipped in 1 " in note for note in read(integer_range="0:1000").notes)
    with pytest.raises(KlguiError, match="integer_range must be"):
        read(integer_range="12")


def test_a_dark_16_bit_copy_is_not_stretched(save, read):
    save("a/x.png", (GREY // 8).astype(np.uint16) * 257)
    np.testing.assert_allclose(pixels(read())[..., 0], GREY // 8, atol=1e-3)


def test_negative_and_missing_floats(save, read):
    save("a/x.tif", np.array([[-1, 0, 1, np.nan]], np.float32))
    np.testing.assert_allclose(pixels(read()).ravel(), [0, 127.5, 255, np.nan], atol=1e-3)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_exif_rotation(save, read, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(f"a/x.{suffix}", np.rot90(COLOUR), exif=exif, **({} if suffix == "tif" else {"quality": 95}))
    dataset = read()
    assert np.abs(pixels(dataset) - COLOUR).mean() < 2
    assert pixels(dataset, size=24).shape == (16, 24, 3)


@pytest.mark.parametrize("size", [None, 10, 100])
def test_colour_under_transparency_does_not_count(save, read, size):
    for name, hidden in (("red", (255, 0, 0, 0)), ("blue", (0, 0, 255, 0))):
        image = np.full((20, 20, 4), (90, 90, 90, 255), np.uint8)
        image[:, :10] = hidden
        save(f"a/{name}.png", image)
    dataset = read()
    assert dataset.resolved_settings["colour"] == "grey"
    for index in (0, 1):
        found = pixels(dataset, index, size, colour=True)
        assert np.isnan(found).mean() == 0.5
        np.testing.assert_allclose(found[~np.isnan(found)], 90, atol=1e-3)


def test_palette_transparency(save, read):
    image = Image.fromarray((COLUMNS < 12).astype(np.uint8)).convert("P")
    save("a/x.gif", image, transparency=1)
    assert np.array_equal(np.isnan(pixels(read())[..., 0]), COLUMNS < 12)


def test_grey_and_colour_and_sizes_mix(save, read):
    save("a/x.png", COLOUR)
    save("b/x.png", GREY[:3, :5])
    dataset = read()
    assert dataset.resolved_settings == {"colour": "colour"}
    assert np.array_equal(pixels(dataset, 1), np.dstack([GREY[:3, :5]] * 3))
    assert any("1 small image" in note for note in dataset.notes)


def test_grey_saved_as_colour_is_grey(save, read):
    save("a/x.jpg", np.dstack([GREY] * 3))
    assert read(size=64).resolved_settings == {"colour": "grey", "size": 64}


def test_first_page_is_used_and_noted(save, read):
    save("a/x.tif", GREY, save_all=True, append_images=[Image.fromarray(255 - GREY)])
    dataset = read()
    assert np.array_equal(pixels(dataset)[..., 0], GREY)
    assert any("first page" in note for note in dataset.notes)


def test_large_photos_are_reduced_while_decoding(save, read, monkeypatch):
    save("a/x.jpg", Image.new("RGB", (6000, 4000), (200, 100, 50)))
    dataset, widths, resize = read(), [], Image.Image.resize
    monkeypatch.setattr(
        Image.Image, "resize", lambda im, *a, **k: widths.append(im.width) or resize(im, *a, **k)
    )
    found = pixels(dataset)
    assert (found.shape, widths) == ((171, 256, 3), [750])
    np.testing.assert_allclose(found.mean(axis=(0, 1)), (200, 100, 50), atol=2)


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap is Linux's.")
@pytest.mark.parametrize("side", [12000, 30000])
def test_a_huge_png_is_refused_under_a_memory_cap(save, side):
    # One bit a pixel keeps the test quick; as float32 the larger would take 3.6 GB.
    path = save("a/huge.png", png(side, side, 1, 0, [bytes(side // 8)] * side))
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)\n"
        "from klgui.data.load import DataSource, KlguiError, Progress, load\n"
        "try: load(DataSource(sys.argv[1]), Progress())\n"
        "except KlguiError as error: print(error)"
    )
    done = subprocess.run([sys.executable, "-c", script, path.parents[1]], capture_output=True, text=True)
    assert "a/huge.png: it is over the limit of 120 million pixels" in done.stdout
    assert not done.stderr


def test_a_file_that_vanishes_or_changes_is_named(save, read):
    gone = save("a/gone.png")
    save("a/other.png")
    dataset = read()
    before = pixels(dataset, 1)
    gone.unlink()
    save("a/other.png")
    assert (pixels(dataset, 1) == before).all()  # what was read, while there is room to keep it
    kept.forget()
    with pytest.raises(KlguiError, match=r"gone\.png was there before"):
        pixels(dataset, 0)
    with pytest.raises(KlguiError, match=r"other\.png has changed"):
        pixels(dataset, 1)


@pytest.mark.filterwarnings("ignore:::PIL")
def test_mutated_files_are_read_or_skipped(save, read):
    random = np.random.default_rng(1)
    for suffix in ("png", "jpg", "tif", "bmp", "gif", "webp", "ppm"):
        data = np.frombuffer(save(f"a/clean.{suffix}", COLOUR).read_bytes(), np.uint8)
        for number in range(15):
            mutated = data.copy()
            mutated[random.integers(0, 200, 2) % len(data)] = random.integers(0, 128, 2)
            save(f"a/{number}.{suffix}", mutated.tobytes())
    dataset = read()
    assert dataset.skipped
    assert len(dataset.samples) + len(dataset.skipped) == 7 * 16
    assert all(pixels(dataset, index).shape[2] == 3 for index in range(len(dataset.samples)))


def test_channels_choose_what_is_measured(save, read):
    save("a/x.png", COLOUR)
    dataset = read(channels="Blue, red")
    extractor = Extractor.of(dataset, {})
    assert [dimension.name for dimension in extractor.dimensions] == ["red", "blue"]
    assert np.array_equal(extractor.bag(dataset.samples[0].content), COLOUR[..., ::2].reshape(-1, 2))
    assert np.array_equal(pixels(dataset), COLOUR * [1, 0, 1])
    assert dataset.samples[0].content.digest != read().samples[0].content.digest
    assert read(channels="grey").resolved_settings == {"colour": "grey"}
    with pytest.raises(KlguiError, match="have red, green and blue"):
        read(channels="dapi")
