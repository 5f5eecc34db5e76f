"""Folders of images, in any format that Pillow reads."""

from klgui.data.images.decoding import is_image
from klgui.data.images.reader import read_images
from klgui.data.images.settings import PARAMETERS

__all__ = ["PARAMETERS", "is_image", "read_images"]
