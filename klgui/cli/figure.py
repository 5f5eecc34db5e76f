"""`--figure` and `--width`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from klgui.cli.output import progress_bar, say, warn
from klgui.core.errors import KlguiError
from klgui.data.dataset import Dataset
from klgui.figures.chart import Chart
from klgui.figures.page import ONE_COLUMN, TWO_COLUMNS, Page, format_of
from klgui.storage.figure_file import write_figure


def figure_options(what: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    figure = click.option("--figure", metavar="FILE", help=f"Also draw {what}, as .pdf, .svg or .png.")
    usual = f"By default {ONE_COLUMN:g}, or {TWO_COLUMNS:g} for a large one."
    width = click.option("--width", type=float, metavar="MM", help=f"The figure's width. {usual}")
    return lambda command: figure(width(command))


@dataclass(frozen=True)
class WantedFigure:
    path: Path
    page: Page

    @classmethod
    def of(cls, figure: str | None, width: float | None) -> "WantedFigure | None":
        """Refuses before the work what would fail after it."""
        if figure is None:
            if width is not None:
                raise KlguiError("--width is a figure's width, so it needs --figure FILE.")
            return None
        format_of(Path(figure))
        return cls(Path(figure), Page(width))

    def refuse_within(self, dataset: Dataset) -> None:
        """A PNG among the images would be read as a sample the next time."""
        source, folder = Path(dataset.source.location), self.path.parent.resolve()
        if dataset.kind != "images" or self.path.suffix.lower() != ".png" or not source.is_dir():
            return
        if folder.is_relative_to(source.resolve()):
            text = f"{self.path} would lie among the images of {dataset.name}. Write it to another folder."
            raise KlguiError(text)

    def write(self, chart: Chart, quiet: bool) -> None:
        with progress_bar("Drawing") as progress:
            rendered = write_figure(self.path, chart, self.page, progress)
        if rendered.notes:
            warn(f"{self.path}: {' '.join(rendered.notes)}")
        if not quiet:
            say(f"Wrote {self.path}, {rendered.width:g} by {rendered.height:.0f} mm. Its caption:")
            say(chart.caption)
