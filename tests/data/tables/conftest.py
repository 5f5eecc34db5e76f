import numpy as np
import pytest

from klgui.data.dataset import DataSource
from klgui.data.plan import REPAIRS
from klgui.features.motion import observe
from tests.synthetic import loaded_twice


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
    def read(path, columns=None, labelled=True, repairs=REPAIRS, **settings):
        return loaded_twice(DataSource(str(path), columns or {}, settings, labelled=labelled), repairs)

    return read


@pytest.fixture
def speeds():
    """Each sample's mean speed, or distance for a pair, by its name."""
    return lambda dataset: {s.name: float(np.nanmean(observe(s.content)[:, 0])) for s in dataset.samples}
