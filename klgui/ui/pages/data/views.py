"""The views of the Data page: the two plainest, and which suit the data."""

from functools import partial
from pathlib import PurePosixPath

import numpy as np

from klgui.core.text import levels
from klgui.data.dataset import Dataset
from klgui.data.editing import has_clock
from klgui.data.labelling import ORIGIN
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import DataView
from klgui.ui.pages.data.table_view import TableView
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.table import TextTable
from klgui.ui.widgets.thumbnails import MOST_SIGNALS, has_signals

_HINTS = {
    "images": "",
    "tracks": "Seen from above; a dot marks the start. ",
    "pairs": "Seen from above; dots mark the start. ",
    "table": "Each bar is the mean of one column. ",
}
_OUTLINES = {
    "parts": "Outlines come from the masks. ",
    "limit": "Outlines come from the masks. ",
    "where": "Outlines show where the masks say; no method sees them. ",
}


class GalleryView(DataView):
    """The samples as thumbnails."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.gallery = Gallery(self.jobs, several=True)
        self.body.addWidget(self.gallery)
        PlotExporter(self.gallery, "Samples", lambda: self.gallery.chart(self._rows))
        self.gallery.marked.connect(self.state.select)
        self.gallery.activated.connect(self.opened)

    def refresh(self) -> None:
        dataset, name = self.state.data, self.state.shown_class
        one_class = bool(name and dataset.tree.path(name)) and dataset.tree.find(name).is_leaf
        indices = interleaved(dataset, self.state.shown())
        self.gallery.set_samples(dataset, indices, partial(_short_name, dataset) if one_class else None)

    def reset(self) -> None:
        self.gallery.set_samples(None)

    def show_selection(self, selection: np.ndarray) -> None:
        self.gallery.mark(selection)

    def hint(self, dataset: Dataset) -> str:
        if has_signals(dataset.samples[0].content):
            names = ", ".join(dimension.caption for dimension in dataset.measured[:MOST_SIGNALS])
            return f"Against time, on shared scales. From the top: {names}."
        if dataset.noun == "object":
            return "Click to see an object in its image, with Ctrl or Shift to select several."
        outlined = _OUTLINES.get(str(dataset.resolved_settings.get("masks")), "")
        return outlined + _HINTS[dataset.kind] + "Click to select, with Ctrl or Shift for several."

    def _rows(self) -> list[tuple[str, ...]]:
        samples, origins = self.state.data.samples, self.state.data.origins
        shown = sorted(self.gallery.indices)
        rows = ((samples[i].name, samples[i].label, samples[i].group or "", origins[i]) for i in shown)
        return [("sample", "label", "group", ORIGIN), *rows]


def interleaved(dataset: Dataset, indices: np.ndarray) -> np.ndarray:
    """The classes take turns, so that the first screen shows all of them. Unlabelled samples come last."""
    labelled = np.array([bool(dataset.samples[index].label) for index in indices.tolist()], bool)
    by_class = indices[labelled][np.argsort(dataset.targets[indices[labelled]], kind="stable")]
    targets = dataset.targets[by_class]
    turns = np.arange(len(targets)) - np.searchsorted(targets, targets)
    return np.concatenate([by_class[np.argsort(turns, kind="stable")], indices[~labelled]])


def _short_name(dataset: Dataset, index: int) -> str:
    name = levels(dataset.samples[index].name)[-1]
    return PurePosixPath(name).stem if dataset.kind == "images" else name


class SkippedView(DataView):
    """What could not be read, and why."""

    filtered = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.table = TextTable("Skipped")
        self.body.addWidget(self.table)

    def refresh(self) -> None:
        self.table.set_rows(("What", "Why"), [(e.source, e.reason) for e in self.state.data.skipped])


def view_titles(data: Dataset) -> dict[str, str]:
    """Of those that suit the data, in the order of their switch."""
    from klgui.exploration.together.scenes import holds_crowd

    views = {
        "gallery": ("Gallery", True),
        "table": ("Table", True),
        "overview": ("Overview", data.kind in ("tracks", "pairs")),
        "together": ("Find pairs", holds_crowd(data)),
        "counts": ("Counts", data.noun == "object"),
        "timeline": ("Timeline", _has_timeline(data)),
        "label": ("Label", True),
        "skipped": (f"Skipped ({len(data.skipped):,})", bool(data.skipped)),
    }
    return {key: title for key, (title, suits) in views.items() if suits}


def first_view(data: Dataset) -> str:
    """Labels over time are best seen over time."""
    return "timeline" if (data.bout_field or data.is_cut) and _has_timeline(data) else "gallery"


def view_type(key: str) -> type[DataView]:
    """Those with plots are imported on first use."""
    if key == "overview":
        from klgui.ui.pages.data.tracks.overview import OverviewView

        return OverviewView
    if key == "together":
        from klgui.ui.pages.data.tracks.together_view import TogetherView

        return TogetherView
    if key == "timeline":
        from klgui.ui.pages.data.timeline_view import TimelineView

        return TimelineView
    if key == "counts":
        from klgui.ui.pages.data.counts_view import CountsView

        return CountsView
    if key == "label":
        from klgui.ui.pages.data.label.view import LabelView

        return LabelView
    return {"gallery": GalleryView, "table": TableView, "skipped": SkippedView}[key]


def _has_timeline(data: Dataset) -> bool:
    return data.kind != "images" and any(has_clock(sample.content) for sample in data.samples)
