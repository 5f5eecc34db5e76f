"""Data sets that need no files and no network."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from klgui.core.diagnostics import note
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.demos import objects, parts, pedestrians
from klgui.data.images.pictures import ArrayPicture
from klgui.data.images.settings import resolved_settings
from klgui.data.labelling import Labelling
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.samples import Kind, Sample

PREFIX = "demo:"
REVISION = 1  # projects know a demo by this, so raise it when a demo's samples change
_FULL_INK = 16


@dataclass(frozen=True)
class Demo:
    title: str
    sentence: str
    kind: Kind
    samples: Callable[[Progress], Iterable[Sample]]
    origin: str  # where its data comes from


def _digits(progress: Progress) -> Iterator[Sample]:
    # Importing scikit-learn takes seconds, and its file is a plain table.
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise KlguiError("The digits come with scikit-learn, which is not installed.", "missing_package")
    rows = np.loadtxt(Path(package.origin).parent / "datasets/data/digits.csv.gz", delimiter=",")
    progress.update(0.5)
    images = np.round(rows[:, :-1] * (255 / _FULL_INK)).astype(np.uint8).reshape(-1, 8, 8)
    for number, (digit, image) in enumerate(zip(rows[:, -1], images, strict=True), 1):
        yield Sample(f"digit {number}", ArrayPicture(image), {"digit": str(int(digit))})


DEMOS = {
    "pairs": Demo(
        "Walking pairs (simulated)",
        "Can colleagues, couples, families and friends be told apart by their walk?",
        "pairs",
        pedestrians.pairs,
        "These pairs are simulated. Class sizes follow Yücel et al. 2019, and speeds and spacings follow "
        "Zanlungo et al. 2017; heights and the changes along a walk are assumed.",
    ),
    "crowd": Demo(
        "A crowd (simulated)",
        "Who walks with whom, and how are they related?",
        "tracks",
        pedestrians.crowd,
        "This crowd is simulated: the walks of the demo of pairs, laid across one square, "
        "and some walk alone.",
    ),
    "objects": Demo(
        "Turntable objects (simulated)",
        "Twelve rendered objects in shared colours, seen from all sides.",
        "images",
        objects.objects,
        "These images are simulated: rendered solids under a changing lamp, exposure and framing.",
    ),
    "parts": Demo(
        "Metal plates (simulated)",
        "Which plates have a defect, and where is it?",
        "images",
        parts.plates,
        "These images are simulated: brushed plates under a changing lamp, some with a drawn defect.",
    ),
    "digits": Demo(
        "Handwritten digits",
        "Real digits from 0 to 9, each just 8 by 8 pixels.",
        "images",
        _digits,
        "From Optical Recognition of Handwritten Digits by E. Alpaydin and C. Kaynak "
        "(UCI Machine Learning Repository, CC BY 4.0), as shipped with scikit-learn.",
    ),
}


def load_demo(source: DataSource, progress: Progress) -> Dataset:
    """The first field of its samples is the class."""
    if not (demo := DEMOS.get(name := source.location.removeprefix(PREFIX).casefold())):
        known = ", ".join(PREFIX + own for own in DEMOS)
        text = f"There is no demo called '{source.location}'. The demos are {known}."
        raise KlguiError(text, "unknown_demo")
    progress = progress.part(0.0, 1.0, f"Preparing {demo.title}")
    samples, resolved = tuple(demo.samples(progress)), dict[str, Value](step=pedestrians.STEP)
    if demo.kind == "images":
        resolved = resolved_settings(source.settings, has_colour=name == "objects")
    labelling = Labelling(next(field for sample in samples for field in sample.fields))
    dataset = Dataset(
        name=demo.title,
        kind=demo.kind,
        samples=samples,
        plan=ImportPlan(source, demo.kind, resolved=resolved),
        default_labelling=labelling.with_tree(pedestrians.TREE) if name == "pairs" else labelling,
        import_diagnostics=(note("credit" if name == "digits" else "simulated", demo.origin),),
    )
    return pedestrians.at_asked_step(dataset, progress.part(0.5, 1.0)) if name == "pairs" else dataset
