import numpy as np
import pytest

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Motion
from klgui.data.images.pictures import ArrayPicture
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import run
from tests.synthetic import made


def dataset_of(kind, samples, **resolved_settings):
    names, labels, contents = zip(*samples, strict=True)
    return made(
        kind,
        contents,
        labels,
        names=names,
        name=kind,
        source=DataSource(kind),
        resolved_settings=resolved_settings,
    )


@pytest.fixture(scope="session")
def tracks():
    """Four classes in two groups that differ in speed alone, and overlap."""
    random, samples = np.random.default_rng(0), []
    for number in range(64):
        label = ["slow/a", "slow/b", "quick/c", "quick/d"][number % 4]
        speed = 2 + number % 4 + random.normal(0, 0.5)
        path = np.cumsum(random.normal((speed, 0), 0.2, (30, 2)), axis=0)[:, None]
        samples.append((f"t{number}", label, Motion(1.0, np.arange(30.0), path, np.zeros(30, int))))
    return dataset_of("tracks", samples)


@pytest.fixture(scope="session")
def images():
    """Grey noise, with a red or a blue square in the top left quarter."""
    random, samples = np.random.default_rng(0), []
    for number in range(12):
        pixels = random.integers(100, 140, (32, 32, 3), np.uint8)
        pixels[2:14, 2:14, 2 * (number % 2)] += 100
        samples.append((f"i{number}", ["red", "blue"][number % 2], ArrayPicture(pixels)))
    return dataset_of("images", samples, colour="colour", size=32)


@pytest.fixture(scope="session")
def evaluate():
    def evaluate(dataset, method, hierarchical=False, split="holdout:0.5x2", **settings):
        description = RunDescription(dataset.source, dataset.labelling, method, settings, hierarchical, split)
        return run(description, dataset, Progress())

    return evaluate
