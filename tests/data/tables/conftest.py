import numpy as np
import pytest

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.load import load
from klgui.features.motion import observe


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(",".join(map(str, row)) + "\n" for row in content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    def read(path, columns=None, labelled=True, **settings):
        return load(DataSource(str(path), columns or {}, settings, labelled=labelled), Progress())

    return read


@pytest.fixture
def speeds():
    """Each sample's mean speed, or distance for a pair, by its name."""
    return lambda dataset: {s.name: float(np.nanmean(observe(s.content)[:, 0])) for s in dataset.samples}
