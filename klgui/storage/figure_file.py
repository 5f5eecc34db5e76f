"""A figure as a file."""

from pathlib import Path

from klgui.core.progress import Progress
from klgui.figures.chart import Chart
from klgui.figures.page import Page, Rendered, format_of
from klgui.storage.atomic import replacing


def write_figure(path: Path, chart: Chart, page: Page, progress: Progress) -> Rendered:
    """In the format that the name ends in."""
    from klgui.figures.rendering import render

    rendered = render(chart, page, format_of(path), progress)
    with replacing(path) as file:
        file.write(rendered.data)
    return rendered
