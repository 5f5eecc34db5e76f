"""The size and the format of a figure."""

from dataclasses import dataclass
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.figures.chart import Chart

FORMATS = ("pdf", "svg", "png")
ONE_COLUMN, TWO_COLUMNS = 85.0, 180.0  # millimetres
WIDTHS, FONT_SIZES, DPIS = (30.0, 1000.0), (4.0, 36.0), (72, 1200)
POINTS_PER_MM = 72 / 25.4


@dataclass(frozen=True)
class Page:
    width: float | None = None  # millimetres; by default what suits the chart
    font_size: float = 8.0  # points
    dpi: int = 300  # of a PNG, and of the photographs within a PDF or an SVG

    def __post_init__(self) -> None:
        if self.width is not None and not WIDTHS[0] <= self.width <= WIDTHS[1]:
            text = f"A figure's width must be from {WIDTHS[0]:g} to {WIDTHS[1]:g} mm, not {self.width:g}."
            raise KlguiError(text, "bad_usage")

    def width_for(self, chart: Chart) -> float:
        return self.width or (TWO_COLUMNS if chart.wide or len(chart.panels) > 1 else ONE_COLUMN)


@dataclass(frozen=True)
class Rendered:
    data: bytes
    width: float  # millimetres
    height: float
    notes: tuple[str, ...]  # what did not fit, or could not be drawn


def format_of(path: Path) -> str:
    if (suffix := path.suffix.lower()[1:]) not in FORMATS:
        text = f"{path} cannot be written as a figure: its name must end in .pdf, .svg or .png."
        raise KlguiError(text, "bad_usage")
    return suffix
