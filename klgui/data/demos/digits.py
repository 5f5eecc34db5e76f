"""The handwritten digits that come with scikit-learn."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from klgui.core.diagnostics import note
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.images.pictures import ArrayPicture
from klgui.data.images.settings import resolved_settings
from klgui.data.labelling import Labelling
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.samples import Sample

TITLE = "Handwritten digits"
_CREDIT = (
    "From Optical Recognition of Handwritten Digits by E. Alpaydin and C. Kaynak "
    "(UCI Machine Learning Repository, CC BY 4.0), as shipped with scikit-learn."
)
_FULL_INK = 16


def build(source: DataSource, progress: Progress) -> Dataset:
    # Importing scikit-learn takes seconds, and its file is a plain table.
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise KlguiError("The digits come with scikit-learn, which is not installed.", "missing_package")
    rows = np.loadtxt(Path(package.origin).parent / "datasets/data/digits.csv.gz", delimiter=",")
    progress.update(0.5)
    images = np.round(rows[:, :-1] * (255 / _FULL_INK)).astype(np.uint8).reshape(-1, 8, 8)
    labels = [str(int(digit)) for digit in rows[:, -1]]
    samples = tuple(
        Sample(f"digit {number}", ArrayPicture(image), {"digit": label})
        for number, (label, image) in enumerate(zip(labels, images, strict=True), 1)
    )
    return Dataset(
        name=TITLE,
        kind="images",
        samples=samples,
        plan=ImportPlan(source, "images", resolved=resolved_settings(source.settings, False)),
        default_labelling=Labelling("digit"),
        import_diagnostics=(note("credit", _CREDIT),),
    )
