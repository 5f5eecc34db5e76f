import numpy as np
import pytest

from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Sample
from klgui.data.images.pictures import ArrayPicture
from klgui.data.tree import ClassTree


def dataset_of(kind, contents, **fields):
    samples = tuple(
        Sample(f"{label}-{number}", label, content)
        for label, own in contents.items()
        for number, content in enumerate(own)
    )
    return Dataset("test", kind, samples, ClassTree.from_labels(contents), DataSource("test"), **fields)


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
        return dataset_of("images", contents, settled={"colour": "grey"})

    return images
