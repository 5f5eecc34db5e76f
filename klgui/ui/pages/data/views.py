"""The views of the Data page, in the order of their switch."""

from collections.abc import Callable
from dataclasses import dataclass

from klgui.data.dataset import Dataset
from klgui.data.editing import has_clock
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.gallery_view import GalleryView
from klgui.ui.pages.data.skipped_view import SkippedView
from klgui.ui.pages.data.table_view import TableView
from klgui.ui.pages.data.view import DataView


@dataclass(frozen=True)
class ViewEntry:
    title: Callable[[Dataset], str]  # empty for data that the view does not suit
    create: Callable[[AppContext], DataView]  # called on first use: import plots within it


def _overview(context: AppContext) -> DataView:
    from klgui.ui.pages.data.tracks.overview import OverviewView

    return OverviewView(context)


def _together(context: AppContext) -> DataView:
    from klgui.ui.pages.data.tracks.together_view import TogetherView

    return TogetherView(context)


def _together_title(data: Dataset) -> str:
    from klgui.exploration.together.scenes import holds_crowd

    return "Find pairs" if holds_crowd(data) else ""


def _timeline(context: AppContext) -> DataView:
    from klgui.ui.pages.data.timeline_view import TimelineView

    return TimelineView(context)


def _counts(context: AppContext) -> DataView:
    from klgui.ui.pages.data.counts_view import CountsView

    return CountsView(context)


def _label(context: AppContext) -> DataView:
    from klgui.ui.pages.data.label.view import LabelView

    return LabelView(context)


def _timeline_title(data: Dataset) -> str:
    return "Timeline" if data.kind != "images" and any(has_clock(s.content) for s in data.samples) else ""


def first_view(data: Dataset | None) -> str:
    """Labels over time are best seen over time."""
    return "timeline" if data and (data.bout_field or data.is_cut) and _timeline_title(data) else "gallery"


VIEWS = {
    "gallery": ViewEntry(lambda data: "Gallery", GalleryView),
    "table": ViewEntry(lambda data: "Table", TableView),
    "overview": ViewEntry(lambda data: "Overview" if data.kind in ("tracks", "pairs") else "", _overview),
    "together": ViewEntry(_together_title, _together),
    "counts": ViewEntry(lambda data: "Counts" if data.noun == "object" else "", _counts),
    "timeline": ViewEntry(_timeline_title, _timeline),
    "label": ViewEntry(lambda data: "Label", _label),
    "skipped": ViewEntry(
        lambda data: f"Skipped ({len(data.skipped):,})" if data.skipped else "", SkippedView
    ),
}
