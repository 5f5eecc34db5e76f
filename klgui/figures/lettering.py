"""Measures and breaks a figure's text, and finds fonts for users' names."""

import re
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

FAMILY = "DejaVu Sans"  # it comes with matplotlib, so a figure is the same on every computer
LEADING = 1.25  # the height of a line, in font sizes


def plain(text: str) -> str:
    """Without the characters that XML forbids."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


class Lettering:
    """Sizes are in points. `families` grows as text is measured that the first font cannot show."""

    def __init__(self, size: float) -> None:
        self.size, self.line = size, LEADING * size
        self.families = [FAMILY]
        self.missing: set[str] = set()
        self.shortened = False
        self._letters: dict[str, float] = {}

    def font(self, bold: bool = False, scale: float = 1.0) -> FontProperties:
        weight = "bold" if bold else "normal"
        return FontProperties(family=[*self.families, "sans-serif"], size=scale * self.size, weight=weight)

    def width(self, text: str, bold: bool = False) -> float:
        widest = max(sum(map(self._letter, line)) for line in text.split("\n"))
        return widest * (1.15 if bold else 1.0)

    def height(self, text: str) -> float:
        return (text.count("\n") + 1) * self.line if text else 0.0

    def fitted(self, text: str, room: float, most: int = 99, bold: bool = False) -> str:
        """On at most `most` lines. What is still too long loses its middle: names differ at their ends."""
        text, room = plain(text), max(room / (1.15 if bold else 1.0), 2 * self.size)
        lines = self._lines(text, room)
        kept = min(len(text), int(4 * most * room / self.size))
        while len(lines) > most and kept > 2:
            kept, self.shortened = kept - 1, True
            lines = self._lines(text[: kept // 3] + "…" + text[kept // 3 - kept :], room)
        return "\n".join(lines)

    def _lines(self, text: str, room: float) -> list[str]:
        lines = [""]
        for word in re.findall(r"\(n = [\d,]+\)|[^ /]+[ /]*|[ /]+", text):
            for piece in [word] if self.width(word.rstrip()) <= room else word:
                if lines[-1] and self.width((lines[-1] + piece).rstrip()) > room:
                    lines.append("")
                lines[-1] += piece
        return [line.rstrip() for line in lines]

    def _letter(self, letter: str) -> float:
        if letter not in self._letters:
            if (family := _family_with(letter)) is None:
                self.missing.add(letter)
            elif family not in self.families:
                self.families.append(family)
            self._letters[letter] = self.size * (_advance(letter, family) if family else 1.15)
        return self._letters[letter]


@cache
def _advance(letter: str, family: str) -> float:
    font = FontProperties(family=[FAMILY, family], size=100)
    between, without = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{letter}|", "||")
    )
    return (between - without) / 100


@cache
def _family_with(letter: str) -> str | None:
    others = sorted({font.name for font in fontManager.ttflist if font.style == "normal"})
    return next((name for name in (FAMILY, *others) if ord(letter) in _alphabet(name)), None)


@cache
def _alphabet(family: str) -> frozenset[int]:
    """Empty for a font of placeholders, and for one that has no outlines to embed."""
    if "lastresort" in family.lower().replace(" ", ""):
        return frozenset()
    try:
        font = FT2Font(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
