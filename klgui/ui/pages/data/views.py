"""The views of the Data page: which suit the data, and what shows them."""

from klgui.data.dataset import Dataset
from klgui.data.editing import has_clock
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.gallery_view import GalleryView
from klgui.ui.pages.data.table_view import TableView
from klgui.ui.pages.data.view import DataView
from klgui.ui.widgets.table import TextTable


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
