"""One small scene, in the files that annotation tools and scanners write."""

import io
import json

import numpy as np
from PIL import Image

BOXES = {"wasp": (4, 2, 14, 12), "bee": (20, 16, 36, 28)}  # left, top, right and bottom
SCENE = np.random.default_rng(0).integers(1, 40, (32, 40), np.uint8)
SCENE[2:12, 4:14] += 200
SCENE[16:28, 20:36] += 100


def png(values):
    Image.fromarray(values).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def annotated(form):
    """The annotations come first."""
    if form == "voc":
        objects = "".join(
            f"<object><name>{name}</name><bndbox><xmin>{a + 1}</xmin><ymin>{b + 1}</ymin><xmax>{c}</xmax>"
            f"<ymax>{d}</ymax></bndbox></object>"
            for name, (a, b, c, d) in BOXES.items()
        )
        text = f"<annotation><size><width>40</width><height>32</height></size>{objects}</annotation>"
        return {"Annotations/s.xml": text, "JPEGImages/s.png": png(SCENE)}
    if form == "coco":
        boxes = [[a, b, c - a, d - b] for a, b, c, d in BOXES.values()]
        content = {
            "images": [{"id": 7, "file_name": "s.png", "width": 40, "height": 32}],
            "categories": [{"id": n + 3, "name": name} for n, name in enumerate(BOXES)],
            "annotations": [{"image_id": 7, "category_id": n + 3, "bbox": box} for n, box in enumerate(boxes)]
            + [{"image_id": 7, "category_id": 3, "bbox": [0, 0, 40, 32], "iscrowd": 1}],
        }
        return {"annotations/instances.json": json.dumps(content), "images/s.png": png(SCENE)}
    lines = "".join(
        f"{n} {(a + c) / 80} {(b + d) / 64} {(c - a) / 40} {(d - b) / 32}\n"
        for n, (a, b, c, d) in enumerate(BOXES.values())
    )
    names = "names:\n  0: wasp\n  1: bee\n"
    return {"labels/s.txt": lines, "data.yaml": names, "images/s.png": png(SCENE)}


def dicom(values, photometric="MONOCHROME2", **tags):
    import pydicom

    file = pydicom.Dataset()
    file.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    file.set_pixel_data(values, photometric, 8 * values.itemsize)
    file.update(tags)
    file.save_as(data := io.BytesIO(), enforce_file_format=True)
    return data.getvalue()
