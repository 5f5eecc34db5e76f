"""The labels of an image's tiles, painted over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from klgui.core.limits import MAX_IMAGE_SIDE
from klgui.data.dataset import Dataset
from klgui.data.images.channels import as_rgb
from klgui.data.images.pictures import preview

OPACITY = 0.45
_TYPE, _LINE = 14, 22  # of the legend, in pixels


@dataclass(frozen=True, eq=False)
class ClassMap:
    source: str
    picture: Any
    samples: np.ndarray  # (tiles,) places in the data set
    boxes: np.ndarray  # (tiles, 4) in the image's own pixels
    labels: np.ndarray  # (tiles,) places among the classes

    @classmethod
    def all_of(cls, dataset: Dataset, labels: np.ndarray) -> list["ClassMap"]:
        """One for each image of a data set of tiles."""
        tiles: dict[str, dict[int, Any]] = {}
        for place, sample in enumerate(dataset.samples):
            if sample.piece:
                tiles.setdefault(sample.piece.source, {})[place] = sample.piece.box
        maps = []
        for name, own in tiles.items():
            places, boxes = np.array(list(own)), np.array(list(own.values()))
            maps.append(cls(name, dataset.sources[name].content, places, boxes, labels[places]))
        return maps

    def shares(self, classes: int) -> np.ndarray:
        """Of the tiles, for each class."""
        return np.bincount(self.labels, minlength=classes) / len(self.labels)

    def background(self) -> np.ndarray:
        """RGB on a 0-255 scale, at the image's own size up to the limit; NaN where transparent."""
        return as_rgb(preview(self.picture, min(max(self.picture.extent), MAX_IMAGE_SIDE)))

    def painted(self, classes: Sequence[str], colours: Sequence[str]) -> Image.Image:
        """The image under its tiles' colours, above a legend with each class's share."""
        pixels = np.nan_to_num(self.background(), nan=255.0)
        height, width = pixels.shape[:2]
        boxes = (self.boxes * width / self.picture.extent[0]).round().astype(int)
        tints = np.array([ImageColor.getrgb(colour) for colour in colours])
        for (left, top, right, bottom), label in zip(boxes, self.labels, strict=True):
            pixels[top:bottom, left:right] += OPACITY * (tints[label] - pixels[top:bottom, left:right])
        shares, font = self.shares(len(classes)), ImageFont.load_default(_TYPE)
        present = np.flatnonzero(shares).tolist()
        captions = [f"{classes[place]}  {shares[place]:.0%}" for place in present]
        pitch = round(max(map(font.getlength, captions))) + 2 * _LINE
        columns = max(width // pitch, 1)
        lines = -(-len(present) // columns)
        page = Image.new("RGB", (max(width, pitch), height + _LINE * lines + 8), "white")
        page.paste(Image.fromarray(pixels.round().astype(np.uint8)))
        pen = ImageDraw.Draw(page)
        for number, (place, caption) in enumerate(zip(present, captions, strict=True)):
            left, top = 6 + number % columns * pitch, height + 8 + number // columns * _LINE
            pen.rectangle((left, top, left + _TYPE, top + _TYPE), colours[place])
            pen.text((left + _LINE, top - 1), caption, "black", font)
        return page
