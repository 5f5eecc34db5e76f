"""The views of the Data page, in the order of their switch."""

from collections.abc import Callable
from dataclasses import dataclass

from klgui.data.dataset import Dataset
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.gallery_view import GalleryView
from klgui.ui.pages.data.label.view import LabelView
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


VIEWS = {
    "gallery": ViewEntry(lambda data: "Gallery", GalleryView),
    "table": ViewEntry(lambda data: "Table", TableView),
    "overview": ViewEntry(lambda data: "Overview" if data.kind in ("tracks", "pairs") else "", _overview),
    "label": ViewEntry(lambda data: "Label", LabelView),
    "skipped": ViewEntry(
        lambda data: f"Skipped ({len(data.skipped):,})" if data.skipped else "", SkippedView
    ),
}
