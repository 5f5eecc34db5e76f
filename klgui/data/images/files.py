"""The bytes of image files, and the digests by which they are known."""

import hashlib
import os
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_PIXELS
from klgui.data.images.decoding import UnusableImageError, faults_explained
from klgui.data.images.tiffs import joined, linked_files

_MAX_BYTES = 8 * MAX_PIXELS  # four channels of 16 bits, uncompressed


def content_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def read_file(path: Path) -> bytes:
    if linked_files(path):
        with faults_explained():
            return joined(path)
    try:
        with path.open("rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            if not size:
                raise UnusableImageError("it is empty")
            if size > _MAX_BYTES:
                raise UnusableImageError(f"it is over the limit of {_MAX_BYTES // 10**6} MB")
            return file.readall()
    except OSError as error:
        raise UnusableImageError(f"it cannot be read ({error.strerror})") from None


def read_again(path: Path, digest: str) -> bytes:
    """The same bytes as before: others would be cached under the wrong key."""
    try:
        data = read_file(path)
    except UnusableImageError as error:
        text = f"{path} was there before, but now {error}. Open the data again."
        raise KlguiError(text, "changed_file") from None
    if content_digest(data) != digest:
        raise KlguiError(f"{path} has changed since it was opened. Open the data again.", "changed_file")
    return data
