import numpy as np
import pytest
from PIL import Image

from klgui.data.dataset import DataSource
from tests.synthetic import loaded_twice


@pytest.fixture
def save(tmp_path):
    """Writes an image under the data folder; by default, noise unlike any other."""
    random = np.random.default_rng(0)

    def save(name, image=None, **options):
        if image is None:
            image = random.integers(0, 256, (12, 16, 3), np.uint8)
        path = tmp_path / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(image, bytes):
            path.write_bytes(image)
        else:
            (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
        return path

    return save


@pytest.fixture
def read(tmp_path):
    def read(inside="", level=None, labelled=True, **settings):
        return loaded_twice(DataSource(str(tmp_path / "data" / inside), {}, settings, level, labelled))

    return read
