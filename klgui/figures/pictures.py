"""An image as a chart."""

import numpy as np

from klgui.figures.chart import Bitmap, Chart, Panel


def to_rgba(pixels: np.ndarray) -> np.ndarray:
    """The bytes of `Picture.pixels`. What is missing is clear."""
    from klgui.data.images.channels import as_rgb  # its package is slow to import

    pixels = as_rgb(pixels)
    rgba = np.empty((*pixels.shape[:2], 4), np.uint8)
    rgba[..., :3] = np.nan_to_num(pixels).clip(0, 255)
    rgba[..., 3] = np.where(np.isnan(pixels[..., 0]), 0, 255)
    return rgba


def picture_chart(pixels: np.ndarray) -> Chart:
    """Of RGB or RGBA bytes."""
    return Chart([Panel([Bitmap(pixels)], to_scale=True)])
