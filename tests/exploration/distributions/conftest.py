import numpy as np
import pytest

from klgui.data.dataset import DataSource, Dimension, Observations
from klgui.data.images.pictures import ArrayPicture
from tests.synthetic import made


def dataset_of(kind, contents, **fields):
    rows = [
        (f"{label}-{n}", label, content) for label, own in contents.items() for n, content in enumerate(own)
    ]
    names, labels, contents = zip(*rows, strict=True)
    return made(kind, contents, labels, names=names, name="test", source=DataSource("test"), **fields)


@pytest.fixture
def table():
    """table({label: bags}) with the columns x, y and z, or as many as the bags have."""

    def table(bags):
        contents = {label: [Observations(np.asarray(b, float)) for b in own] for label, own in bags.items()}
        count = next(iter(contents.values()))[0].values.shape[1]
        return dataset_of("table", contents, measured=tuple(Dimension(name, "m") for name in "xyz"[:count]))

    return table


@pytest.fixture
def images():
    """images({label: arrays of grey levels})"""

    def images(arrays):
        contents = {label: [ArrayPicture(a.astype(np.uint8)) for a in own] for label, own in arrays.items()}
        return dataset_of("images", contents, resolved_settings={"colour": "grey"})

    return images
