"""A chart as the bytes of a PDF, an SVG or a PNG. It is laid out from the top down, in points."""

import io
import logging
import math
import threading
import warnings
from collections.abc import Sequence
from itertools import groupby

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.figures.chart import GREY, INK, Chart, Panel
from klgui.figures.lettering import Lettering, plain
from klgui.figures.page import POINTS_PER_MM, Page, Rendered
from klgui.figures.panels import DrawnPanel, legend_entry

# Named here, and not left to matplotlib to import, so that the stand-alone build finds them.
_CANVASES = {"pdf": FigureCanvasPdf, "svg": FigureCanvasSVG, "png": FigureCanvasAgg}
_STYLE = {
    "text.parse_math": False,
    "text.color": INK,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "klgui",
    "pdf.fonttype": 42,
    "hatch.linewidth": 0.5,
    "agg.path.chunksize": 10_000,
}
_MARGIN = 2.0
_MOST_IN_LEGEND = 120
_MOST_PIXELS = 150_000_000
_PAGE_HEIGHT = 250  # millimetres
_one_at_a_time = threading.Lock()  # matplotlib's settings and fonts are shared by all threads
# It tells of each font that has no bold, and of each table that it leaves out of a PDF.
for _name in ("matplotlib.font_manager", "fontTools"):
    logging.getLogger(_name).setLevel(logging.ERROR)


def render(chart: Chart, page: Page, kind: str, progress: Progress) -> Rendered:
    """`kind` is one of `page.FORMATS`. The same chart gives the same bytes."""
    with _one_at_a_time, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        sheet = _Sheet(page.width_for(chart) * POINTS_PER_MM, page.font_size)
        sheet.lay_out(chart, progress.part(0, 0.5))
        pixels = sheet.width * sheet.height * (page.dpi / 72) ** 2
        if kind == "png" and pixels > _MOST_PIXELS:
            raise KlguiError(
                f"A PNG of {pixels / 1e6:,.0f} million pixels is past the limit of {_MOST_PIXELS // 10**6} "
                "million. Make it narrower, lower the resolution, or save a PDF.",
                "over_limit",
            )
        progress.check()
        file, caption = io.BytesIO(), plain(chart.caption)
        about = {
            "pdf": {"Subject": caption, "Creator": "klgui", "CreationDate": None},
            "svg": {"Description": caption, **dict.fromkeys(("Creator", "Date", "Format", "Type"))},
            "png": {"Description": caption, "Software": "klgui"},
        }
        _CANVASES[kind](sheet.figure).print_figure(file, page.dpi, format=kind, metadata=about[kind])
    return Rendered(file.getvalue(), page.width_for(chart), sheet.height / POINTS_PER_MM, sheet.notes(kind))


class _Sheet:
    """Its height grows as parts are added."""

    def __init__(self, width: float, font_size: float) -> None:
        self.width, self.height, self._room = width, _MARGIN, width - 2 * _MARGIN
        self.figure, self._letters = Figure(dpi=72), Lettering(font_size)
        FigureCanvasAgg(self.figure)
        self._from_top = Affine2D()  # to inches from the bottom, once the height is known
        self._place = self._from_top + self.figure.dpi_scale_trans
        self._notes: set[str] = set()
        self._placed: list[tuple[DrawnPanel, float, float]] = []  # with the corner of its room

    def lay_out(self, chart: Chart, progress: Progress) -> None:
        self._add_legend(chart)
        self._add_panels(chart.panels, chart.narrowest, progress)
        self._add_panels(chart.keys, 12, progress.silent(), 22 * self._letters.size)
        self._write("Simulated data" * chart.simulated)
        self.height += _MARGIN
        self.figure.set_size_inches(self.width / 72, self.height / 72)
        self._from_top.scale(1, -1).translate(0, self.height).scale(1 / 72)
        for drawn, left, top in self._placed:
            corner = (left + drawn.left) / self.width, 1 - (top + drawn.top + drawn.height) / self.height
            drawn.axes.set_position((*corner, drawn.width / self.width, drawn.height / self.height))

    def notes(self, kind: str) -> tuple[str, ...]:
        notes = sorted(self._notes | ({"Long names are shortened."} if self._letters.shortened else set()))
        notes += ["A wider figure or a smaller font gives more room."] * bool(notes)
        if self._letters.missing and kind != "svg":
            letters = listed(sorted(self._letters.missing), 5)
            notes.append(f"No font on this computer has {letters}, so boxes stand in. An SVG keeps them.")
        if self.height / POINTS_PER_MM > max(_PAGE_HEIGHT, 1.4 * self.width / POINTS_PER_MM):
            notes.append("It is taller than a page.")
        return tuple(notes)

    def _write(self, text: str) -> None:
        if text:
            font = self._letters.font()
            self.figure.text(_MARGIN, self.height + 1, text, font=font, va="top", transform=self._place)
            self.height += self._letters.height(text) + self._letters.size / 3

    def _add_legend(self, chart: Chart) -> None:
        if not (labelled := chart.labelled()):
            return
        letters, shown = self._letters, labelled[:_MOST_IN_LEGEND]
        if len(shown) < len(labelled):
            self._notes.add(f"The legend names the first {len(shown)} of {len(labelled):,}.")
        labels = [letters.fitted(mark.label, self._room - 3 * letters.size, 3) for mark in shown]
        widths = [letters.width(label) + 3.4 * letters.size for label in labels]
        columns = len(labels) if sum(widths) <= self._room else max(int(self._room // max(widths)), 1)
        legend = self.figure.legend(
            [legend_entry(mark) for mark in shown],
            labels,
            loc="upper left",
            bbox_to_anchor=(_MARGIN, self.height + 1),
            bbox_transform=self._place,
            ncols=columns,
            prop=letters.font(),
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.8,
            handletextpad=0.5,
            columnspacing=1.1,
            labelspacing=0.3,
        )
        self.height += legend.get_window_extent().height + 0.7 * letters.size

    def _add_panels(
        self, panels: Sequence[Panel], narrowest: float, progress: Progress, widest: float = math.inf
    ) -> None:
        """In a grid; or, where they have parents, with each level of the tree on rows of its own."""
        if not panels:
            return
        gap, depths = self._letters.size, list[int]()
        for panel in panels:
            depths.append(0 if panel.parent is None else depths[panel.parent] + 1)
        by_depth = sorted(range(len(panels)), key=depths.__getitem__)
        levels = [list(level) for _, level in groupby(by_depth, depths.__getitem__)]
        most = max(int((self._room + gap) / (narrowest * self._letters.size + gap)), 1)
        longest, tree = max(map(len, levels)), len(levels) > 1
        columns = math.ceil(longest / math.ceil(longest / most))
        room = min((self._room + gap) / (min(most, 2) if tree and columns < 2 else columns) - gap, widest)
        drawn = [
            DrawnPanel(self.figure, panel, room, self._letters, self._notes)
            for panel in progress.each(panels)
        ]
        rows = [level[start : start + columns] for level in levels for start in range(0, len(level), columns)]
        feet: dict[int, tuple[float, float]] = {}  # of each panel so far, the middle of its lower edge
        last: Sequence[int] = ()
        for row in rows:
            # A line from further up than the last row would cross other panels; the title says it instead.
            hanging = [place for place in row if panels[place].parent in last]
            self.height += 2 * gap * bool(hanging)
            top = max(drawn[place].top for place in row)
            indent = (self._room + gap - len(row) * (room + gap)) / 2 if tree or room == widest else 0
            for column, place in enumerate(row):
                one, left = drawn[place], _MARGIN + indent + column * (room + gap)
                one.top = top
                one.finish(one.left if tree else max(other.left for other in drawn[column::columns]))
                self._placed.append((one, left, self.height))
                feet[place] = left + one.left + one.width / 2, self.height + top + one.height + one.bottom
                if place in hanging:
                    start = feet[panels[place].parent or 0]
                    # Right below its parent, a panel needs no bend in the line.
                    x = start[0] if abs(start[0] - feet[place][0]) < one.width / 4 else feet[place][0]
                    self._join(start, (x, self.height - gap / 4))
            last, self.height = row, max(feet[place][1] for place in row) + 0.8 * gap

    def _join(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        level = end[1] - self._letters.size
        x, y = (start[0], start[0], end[0], end[0]), (start[1], level, level, end[1])
        self.figure.add_artist(Line2D(x, y, color=GREY, linewidth=0.8, transform=self._place))
