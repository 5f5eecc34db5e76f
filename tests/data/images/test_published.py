"""Images as their makers publish them: with masks, boxes, lists and sheets, and in their own formats."""

import io
import shutil

import numpy as np
import pytest
import tifffile

from klgui.__main__ import main
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import listing
from klgui.data.field_choice import group_fields
from klgui.data.images import boxes
from klgui.data.load import load
from klgui.data.plan import DataSource
from klgui.features.extractor import Extractor
from klgui.features.loading import open_like
from tests.data.images.writers import BOXES, SCENE, annotated, dicom, png
from tests.synthetic import loaded_twice

RANDOM = np.random.default_rng(0)


def noise():
    return RANDOM.integers(20, 200, (24, 24), np.uint8)


def square(side, value=255):
    mask = np.zeros((24, 24), np.uint8)
    mask[4 : 4 + side, 4 : 4 + side] = value
    return mask


def grey(sample):
    return sample.content.pixels(None, False)[..., 0]


@pytest.fixture
def lay_out(save):
    return lambda files: [
        save(name, own.encode() if isinstance(own, str) else own) for name, own in files.items()
    ]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("form", ["voc", "coco", "yolo"])
def test_each_box_is_a_sample_whose_group_is_its_image(form, zipped, lay_out, tmp_path):
    lay_out(annotated(form))
    place = shutil.make_archive(tmp_path / "z", "zip", tmp_path, "data") if zipped else tmp_path / "data"
    dataset = loaded_twice(DataSource(str(place)))
    assert {sample.label: sample.piece.box for sample in dataset.samples} == BOXES
    assert (dataset.noun, len({sample.group for sample in dataset.samples})) == ("object", 1)
    np.testing.assert_array_equal(grey(dataset.samples[0]), SCENE[2:12, 4:14])
    assert len(loaded_twice(DataSource(str(place), settings={"boxes": "ignore"})).samples) == 1


def test_yolos_list_of_classes_is_an_input(lay_out, read, tmp_path):
    lay_out(annotated("yolo"))
    assert not read().skipped
    assert main(["samples", str(tmp_path / "data"), "--output", str(tmp_path / "data/data.yaml")]) == 2


def test_boxes_follow_a_resized_image_and_bad_ones_are_named(lay_out, save, read):
    files = annotated("voc")
    lay_out(files)
    save("JPEGImages/s.png", SCENE.repeat(2, 0).repeat(2, 1))
    assert read().samples[0].piece.box == (8, 4, 28, 24)
    save("Annotations/s.xml", files["Annotations/s.xml"].replace("<xmax>14", "<xmax>5").encode())
    assert [one.reason for one in read().skipped] == ["its box has no area in the image"]
    save("JPEGImages/s.png", SCENE.T.copy())
    with pytest.raises(KlguiError, match="drawn on 40 by 32 pixels, not on 32 by 40"):
        read()
    save("Annotations/s.xml", files["Annotations/s.xml"].replace("<xmax>14", "<xmax>wide").encode())
    with pytest.raises(KlguiError, match=r"s\.xml cannot be read as Pascal VOC"):
        read()


def test_a_model_of_whole_images_gets_whole_images(lay_out, save, read, tmp_path):
    lay_out({"old/a/1.png": png(noise()), "old/b/1.png": png(noise())})
    lay_out({f"new/{name}": content for name, content in annotated("voc").items()})
    old = read("old")
    source = DataSource(str(tmp_path / "data/new"), labelled=False)
    assert len(open_like(source, old.plan, Extractor.of(old, {}).dimensions, Progress()).samples) == 1


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("{c}/p{n}.png", "{c}/p{n}_mask.png"),
        ("{c}/Imgs/p{n}.bmp", "{c}/Imgs/p{n}.png"),
        ("images/{c}/p{n}.png", "masks/{c}/p{n}.png"),
        ("{c}/images/p{n}.png", "{c}/Ground Truth/p{n}_gt.tif"),
    ],
)
def test_masks_are_no_samples(photo, mask, save, read):
    for c, n in ((c, n) for c in "ab" for n in (1, 2)):
        save(photo.format(c=c, n=n), noise())
        save(mask.format(c=c, n=n), square(8 + n + 4 * (c == "b")))
    dataset = read()
    assert (dataset.counts(), dataset.skipped, dataset.resolved_settings["masks"]) == (
        {"a": 2, "b": 2},
        (),
        "parts",
    )
    assert len(dataset.files) == 8 and not np.isnan(grey(dataset.samples[0])).any()
    assert [np.isfinite(grey(sample)).sum() for sample in read(masks="limit").samples] == [81, 100, 169, 196]
    assert len(read(masks="none").samples) == 8


def test_a_class_called_mask_is_a_class(save, read):
    for name in ("mask/1.png", "mask/2.png", "bare/1.png", "bare/2.png"):
        save(name, noise())
    assert read().counts() == {"bare": 2, "mask": 2}


@pytest.mark.parametrize("second", [square(0), square(12, 100), None])
def test_a_mask_that_gives_the_class_away_is_no_input(second, save, read):
    for n in range(3):
        save(f"a/{n}.png", noise())
        save(f"a/{n}_mask.png", square(12))
        save(f"b/{n}.png", noise())
        if second is not None:
            save(f"b/{n}_mask.png", second)
    dataset = read()
    assert dataset.resolved_settings["masks"] == "where"
    assert [sample.content.digest for sample in dataset.samples] == [
        s.content.file_digest for s in dataset.samples
    ]


def test_each_region_of_a_label_mask_is_a_sample(save, read):
    labels = np.zeros((24, 24), np.uint16)
    for n in range(6):
        labels[4 * n : 4 * n + 3, 2 : 5 + n] = n + 1
    labels[0, 2] = 0
    for name in ("a/1", "b/1"):
        save(f"{name}.png", noise())
        save(f"{name}_masks.png", labels)
    dataset = read()
    assert (dataset.counts(), dataset.samples[1].piece.box) == ({"a": 6, "b": 6}, (2, 4, 6, 7))
    assert [np.isfinite(grey(sample)).sum() for sample in dataset.samples[:2]] == [8, 12]


def test_lists_give_the_split(save, read):
    for name in ("a/1", "a/2", "b/3", "b/4"):
        save(f"{name}.png")
    save("splits/train.txt", b"a/1.png 0\r\nb/3.png 1\r\n")
    save("splits/val.txt", b"2\n\n4\n")
    assert [sample.part for sample in read().samples] == ["train", "test", "train", "test"]


def test_each_folder_takes_its_own_sheet(save, read):
    for folder, labels in (("Set 1", "uv"), ("Set 12", "vw")):
        save(f"{folder}/001.png")
        save(f"{folder}/002.png")
        save(f"Labels of {folder}.csv", f"image ID,class\n1,{labels[0]}\n2,{labels[1]}\n".encode())
    assert [sample.label for sample in read().samples] == list("uvvw")
    assert [sample.label for sample in read("Set 12").samples] == list("vw")


def test_numbers_that_each_folder_gives_its_images_are_not_offered_as_groups(save, read):
    for folder in ("Set 1", "Set 2"):
        for number in (1, 2, 3):
            save(f"{folder}/00{number}.png")
        save(f"Labels of {folder}.csv", b"image ID,class,photo session\n1,u,am\n2,v,am\n3,u,pm\n")
    assert "image ID" in read().fields
    assert sorted(group_fields(read())) == ["folder", "photo session"]


def test_metadata_in_lines_of_json(save, read):
    for part in ("train", "test"):
        save(f"{part}/1.png")
        save(f"{part}/2.png")
        lines = (f'{{"file_name": "{n}.png", "label": "{part[1]}{n}", "box": [1]}}\n' for n in (1, 2))
        save(f"{part}/metadata.jsonl", "".join(lines).encode())
    assert [(s.label, s.part) for s in read().samples] == [
        ("e1", "test"),
        ("e2", "test"),
        ("r1", "train"),
        ("r2", "train"),
    ]


def test_a_sheet_beside_class_folders_gives_its_subjects(save, read):
    names = [f"{c}/{n}{c}.png" for c in "ab" for n in range(4)]
    for name in names:
        save(f"photos/{name}")
    save(
        "sheet.csv",
        "".join(["file,donor,label\n", *(f"{n},d{at // 2},x\n" for at, n in enumerate(names))]).encode(),
    )
    dataset = read("photos")
    assert (dataset.classes, dataset.labelling.group_field) == (["a", "b"], "donor")


def tiff(values, **options):
    tifffile.imwrite(data := io.BytesIO(), values, **options)
    return data.getvalue()


def test_a_display_lut_is_not_applied_but_a_palette_is(save, read):
    values, ramp = noise(), np.outer([0, 256, 0], np.arange(256)).astype(np.uint16)
    save("a/1.tif", tiff(values, imagej=True, colormap=ramp))
    np.testing.assert_array_equal(read().samples[0].content.pixels(None, True)[..., 0], values)
    palette = RANDOM.integers(0, 256, (3, 256)).astype(np.uint16)
    save("a/1.tif", tiff(values, imagej=True, colormap=256 * palette))
    np.testing.assert_array_equal(read().samples[0].content.pixels(None, True), palette.T[values])


@pytest.mark.parametrize(("code", "kind"), [(-9999, np.float32), (-3.4e38, np.float32), (65535, np.uint16)])
def test_the_no_data_value_is_left_out(code, kind, save, read):
    values = noise().astype(kind)
    values[:5] = code
    save("a/1.tif", tiff(values, extratags=[(42113, "s", 0, str(code))]))
    found = grey(read().samples[0])
    assert np.isnan(found[:5]).all()
    np.testing.assert_allclose(found[5:], values[5:], atol=1e-3)


@pytest.mark.parametrize("axis", [0, 2])
def test_a_short_axis_of_a_plain_array_holds_channels(axis, save, read):
    planes = [noise() for _ in range(5)]
    save("a/1.tif", tiff(np.stack(planes, axis)))
    np.testing.assert_allclose(read().samples[0].content.pixels(None, True), np.dstack(planes), rtol=0.01)


def test_files_that_ome_links_are_one_image(save, read):
    planes = {"DAPI": noise(), "GFP": noise()}
    parts = "".join(f'<Channel ID="Channel:{name}" Name="{name}" SamplesPerPixel="1"/>' for name in planes)
    parts += "".join(
        f'<TiffData FirstC="{n}" PlaneCount="1"><UUID FileName="{name}.ome.tif">urn:uuid:{n}</UUID>'
        "</TiffData>"
        for n, name in enumerate(planes)
    )
    sizes = 'DimensionOrder="XYZCT" Type="uint8" SizeX="24" SizeY="24" SizeZ="1" SizeC="2" SizeT="1"'
    for n, (name, values) in enumerate(planes.items()):
        about = f'<?xml version="1.0"?><OME UUID="urn:uuid:{n}"><Image><Pixels {sizes}>{parts}'
        about += "</Pixels></Image></OME>"
        last = save(f"a/{name}.ome.tif", tiff(values, description=about, metadata=None))
    dataset = read()
    assert [dimension.name for dimension in Extractor.of(dataset, {}).dimensions] == list(planes)
    (sample,) = dataset.samples
    np.testing.assert_allclose(sample.content.pixels(None, True), np.dstack(list(planes.values())), rtol=0.01)
    last.unlink()
    with pytest.raises(KlguiError, match="links is missing"):
        read()


def test_dicom_is_rescaled_and_its_patients_are_groups(save, read):
    values = noise()
    for n in range(8):
        stored = (values + np.int16(1000 + n)).astype(np.int16)
        save(
            f"{'ab'[n // 4]}/IM{n}",
            dicom(stored, PatientID=f"p{n // 2}", RescaleIntercept=-1000, RescaleSlope=1),
        )
    dataset = read()
    assert (dataset.counts(), dataset.labelling.group_field) == ({"a": 4, "b": 4}, "patient")
    np.testing.assert_allclose(grey(dataset.samples[3]), values + 3, atol=1e-3)
    save("c/1.dcm", dicom(values, "MONOCHROME1"))
    np.testing.assert_array_equal(grey(read("c").samples[0]), 255 - values)


def test_arrays_of_images(save, read, monkeypatch):
    images, labels = np.array([noise() for _ in range(4)]), np.array([3, 5, 3, 5])
    arrays = {
        "x_train": images[:, None],
        "y_train": labels[:, None],
        "x_test": images[:2] // 2,
        "y_test": labels[:2],
    }
    np.savez(data := io.BytesIO(), **arrays)
    save("all.npz", data.getvalue())
    for name, array in (("pair/X", images / 255), ("pair/y", np.eye(6)[labels]), ("single/a/1", images[0])):
        np.save(data := io.BytesIO(), array)
        save(f"{name}.npy", data.getvalue())
    found = [(sample.part, sample.label) for sample in read("all.npz").samples]
    assert found == [("test", "3"), ("test", "5"), *(("train", str(label)) for label in labels)]
    assert read("pair").counts() == {"3": 2, "5": 2}
    for sample in (read("all.npz").samples[2], read("pair").samples[0], read("single").samples[0]):
        np.testing.assert_allclose(grey(sample), images[0], atol=1e-3)
    monkeypatch.setattr(listing, "MAX_ARRAY_VALUES", 1000)
    with pytest.raises(KlguiError, match="the limit for arrays of images is 1,000"):
        read("all.npz")


def test_a_huge_annotation_file_is_refused(lay_out, read, monkeypatch):
    lay_out(annotated("coco"))
    monkeypatch.setattr(boxes, "MAX_ANNOTATION_BYTES", 10)
    with pytest.raises(KlguiError, match="over the limit"):
        read()


@pytest.mark.parametrize(
    ("folder", "counts", "masks"),
    [
        ("tiles", [115, 85, 57, 32, 952, 103], "where"),
        ("wbc/Dataset 1", [176, 53, 48, 22, 1], "parts"),
        ("wbc", [209, 90, 63, 34, 4], "parts"),
        ("bccd", [361, 4153, 372], None),
    ],
)
def test_published_sets(folder, counts, masks, real_data):
    dataset = load(DataSource(str(real_data / "published" / folder)), Progress())
    assert (list(dataset.counts().values()), dataset.resolved_settings.get("masks")) == (counts, masks)


def test_huge_values_and_many_channels_are_refused_as_such(tmp_path, capsys):
    for label in "ab":
        for name, values in (("huge", np.full((24, 24), 1e40)), ("many", RANDOM.random((19, 24, 24), "f"))):
            (tmp_path / name / label).mkdir(parents=True)
            for number in range(2):
                axes = {"axes": "CYX"[-values.ndim :]}
                tifffile.imwrite(tmp_path / name / label / f"{number}.tif", values + number, metadata=axes)
    assert main(["describe", str(tmp_path / "huge")]) == 2 and "beyond 1e30" in capsys.readouterr().err
    assert main(["run", str(tmp_path / "many"), "--method", "chi2-svm", "--split", "kfold:2"]) == 2
    assert "at most 18 dimensions or channels, and there are 19" in capsys.readouterr().err
