"""How the window speaks of data sets and of time."""

from klgui.core.text import called, counted
from klgui.core.units import time_text
from klgui.data.dataset import Dataset
from klgui.ui.units import units

ROLE_TITLES = {
    "sample": "Sample",
    "label": "Class",
    "member": "Pair member",
    "group": "Keep together",
    "time": "Time",
    "x": "x",
    "y": "y",
    "z": "z",
    "height": "Body height",
    "lon": "Longitude",
    "lat": "Latitude",
}
# For the values of settings that mean little by themselves.
VALUE_WORDS = {
    "masks": {
        "parts": "an object's parts",
        "limit": "all that counts",
        "regions": "many objects",
        "where": "the defects",
        "none": "nothing: no masks",
    },
    "boxes": {"samples": "the samples", "ignore": "ignored"},
}


def balance_sentences(dataset: Dataset) -> str:
    per_class = dataset.counts()
    sizes = {name: per_class[name] for name in dataset.classes}
    sentences = []
    if len(sizes) > 1:
        least, most = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
        if sizes[least] == sizes[most]:
            sentences.append(f"Every class has {sizes[most]:,}.")
        else:
            ends = (f"{sizes[name]:,} ({called(name)})" for name in (least, most))
            sentences.append("Classes range from {} to {}.".format(*ends))
    if off := len(per_class) - len(sizes):
        sentences.append(f"{counted(off, 'class is', 'classes are')} switched off.")
    out = [dataset.labelling.passes(sample.fields) for sample in dataset.samples if sample.excluded]
    if filtered := out.count(False):
        sentences.append(f"{counted(filtered, 'is', 'are')} filtered out.")
    if excluded := out.count(True):
        sentences.append(f"{counted(excluded, 'is', 'are')} excluded.")
    if dataset.skipped:
        sentences.append(f"{counted(len(dataset.skipped), 'item was', 'items were')} skipped.")
    return " ".join(sentences)


def field_caption(dataset: Dataset, field: str) -> str:
    return f"{field} ({len(dataset.fields.get(field, ())):,})"


def duration(seconds: float, held: str = "") -> str:
    """In the chosen unit, or the largest of which there are two. `held` is the unit of other data's times."""
    if (held := held or units.held.time) != "s":
        return time_text(seconds, held)
    if units.chosen.time:
        return f"{seconds * units.time[0]:,.4g} {units.time[1]}"
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.4g} s"


def trimmed_ends(trim: tuple[float, float]) -> str:
    ends = zip(("first", "last"), trim, strict=True)
    return " and ".join(f"{end} {duration(seconds)}" for end, seconds in ends if seconds)


def rough_time(seconds: float) -> str:
    if seconds < 55:
        return f"{max(round(seconds), 1) if seconds < 15 else 5 * round(seconds / 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
