"""Colours and type for light and dark. Painted widgets read `theme` while painting."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from importlib.resources import files
from string import Template
from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from klgui.core.palette import class_colour
from klgui.figures import chart

Mode = Literal["system", "light", "dark"]
Role = Literal["heading", "title", "body", "muted", "small", "section"]

_PIXELS: dict[Role, int] = {"heading": 18, "title": 14, "body": 13, "muted": 12, "small": 11, "section": 10}


@dataclass(frozen=True)
class Colours:
    window: str  # behind the cards, and wells within them
    card: str
    border: str
    pale: str  # for what steps back in a plot
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    warning: str
    warning_fill: str
    error: str
    error_fill: str


LIGHT = Colours(
    window=chart.WELL,
    card=chart.PAPER,
    border=chart.FAINT,
    pale=chart.PALE,
    text=chart.INK,
    muted=chart.GREY,
    accent=chart.ACCENT,
    on_accent="#ffffff",
    selection=chart.SELECTED,
    warning=chart.WARNING,
    warning_fill=chart.WARNING_FILL,
    error="#b3261e",
    error_fill="#fdeceb",
)
DARK = Colours(
    window="#14171f",
    card="#1e222d",
    border="#343a4a",
    pale="#505665",
    text="#e7eaf2",
    muted="#9aa4ba",
    accent="#7aa2ff",
    on_accent="#10141d",
    selection="#2a3554",
    warning="#f0c068",
    warning_fill="#372e1a",
    error="#ff9a91",
    error_fill="#3d2123",
)


def resource(name: str) -> str:
    return str(files("klgui.resources") / name).replace("\\", "/")


_LIGHTENING = 0.14  # of classes' colours, on a dark ground


def blend(start: QColor | str, end: QColor | str, share: float) -> QColor:
    """The colour that lies `share` of the way from `start` to `end`."""
    a, b = QColor(start), QColor(end)
    channels = ((a.redF(), b.redF()), (a.greenF(), b.greenF()), (a.blueF(), b.blueF()))
    red, green, blue = (x + (y - x) * min(max(share, 0.0), 1.0) for x, y in channels)
    return QColor.fromRgbF(red, green, blue)


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


@lru_cache(maxsize=1024)
def _shown(on_paper: str, opacity: float, dark: bool) -> QColor:
    if not dark:
        return faded(on_paper, opacity)
    own = (getattr(DARK, name) for name, light in asdict(LIGHT).items() if light == on_paper)
    return faded(next(own, blend(on_paper, "#ffffff", _LIGHTENING)), opacity)


def ink_on(fill: QColor) -> QColor:
    """Dark or white, whichever can be read on `fill`."""
    brightness = 0.299 * fill.redF() + 0.587 * fill.greenF() + 0.114 * fill.blueF()
    return QColor(LIGHT.text if brightness > 0.56 else "#ffffff")


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode: Mode = "system"
        self.scale = 1.0
        self.colours = LIGHT
        self._installed = False

    @property
    def dark(self) -> bool:
        return self.colours is DARK

    def install(self) -> None:
        """Style the application, and follow the system from now on."""
        if not self._installed:
            self._installed = True
            QApplication.setStyle("Fusion")
            QApplication.styleHints().colorSchemeChanged.connect(self._apply)
            self._apply()

    def set_mode(self, mode: Mode) -> None:
        if mode != self.mode:
            self.mode = mode
            self._apply()

    def set_scale(self, scale: float) -> None:
        """Enlarge all type, as for a projector."""
        if scale != self.scale:
            self.scale = scale
            self._apply()

    def px(self, length: float) -> int:
        """A length that grows with the type."""
        return round(length * self.scale)

    def font(self, role: Role = "body", bold: bool = False) -> QFont:
        font = QApplication.font()
        font.setPixelSize(self.px(_PIXELS[role]))
        font.setBold(bold or role in ("heading", "title", "section"))
        return font

    def colour(self, on_paper: str, opacity: float = 1.0) -> QColor:
        """A chart's colour, as the window shows it. It is shared: do not change it."""
        return _shown(on_paper, opacity, self.dark)

    def class_colour(self, place: int) -> QColor:
        return self.colour(class_colour(place))

    def _apply(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.colours = DARK if self.mode == "dark" or (self.mode == "system" and system_is_dark) else LIGHT
        app.setPalette(self._palette())
        sizes = {f"{role}_size": f"{self.px(pixels)}px" for role, pixels in _PIXELS.items()}
        sheet = Template((files("klgui.resources") / "theme.qss").read_text(encoding="utf-8"))
        tick = resource("icons/tick-dark.svg" if self.dark else "icons/tick.svg")
        app.setStyleSheet(sheet.substitute(asdict(self.colours), icons=resource("icons"), tick=tick, **sizes))
        self.changed.emit()

    def _palette(self) -> QPalette:
        colours, role = self.colours, QPalette.ColorRole
        palette = QPalette(QColor(colours.card), QColor(colours.window))
        for roles, colour in (
            ((role.Window, role.AlternateBase), colours.window),
            ((role.Base, role.Button, role.ToolTipBase), colours.card),
            ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), colours.text),
            ((role.Highlight, role.Link, role.Accent), colours.accent),
            ((role.HighlightedText,), colours.on_accent),
            ((role.PlaceholderText,), colours.muted),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        for each in (role.Text, role.WindowText, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, blend(colours.muted, colours.card, 0.35))
        return palette


theme = Theme()
