"""A scale that the user types, as the import settings that read the data in true units."""

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.units import SECONDS, amount_in
from klgui.data.dataset import Dataset
from klgui.data.plan import DataSource
from klgui.data.settings import FRAME_RATE, GAP, HOP, PIXEL_SIZE, SMOOTH, STEP, TIME_UNIT, WINDOW


def rescaled(dataset: Dataset, length: str, time: str, apart: float = 1.0) -> DataSource:
    """`length` is that of `apart` of the files' units, and `time` a rate or what one of them lasts.

    Both are typed with their unit, or empty to stay as they are.
    """
    old = dataset.source.settings
    new = dict[str, Value]()
    if length.strip():
        metres = _amount(length, "m", "0.0945 cm")
        new[PIXEL_SIZE.key] = PIXEL_SIZE.parse(metres / apart)
    if time.strip():
        is_rate = amount_in(time, "Hz") != time
        amount = _amount(time, "Hz" if is_rate else "s", "25 fps or 1 s")
        tick = 1 / amount if is_rate else amount
        unit = next((name for name, size in SECONDS.items() if size == tick), None)
        if unit and dataset.base_units.time == "time unit":
            new[TIME_UNIT.key] = unit
        else:
            new[TIME_UNIT.key] = "frames"
            new[FRAME_RATE.key] = FRAME_RATE.parse(amount if is_rate else 1 / tick)
        # A window of 50 frames stays that long.
        factor = tick * (FRAME_RATE.read(old) or 1.0)
        for setting in (WINDOW, HOP, STEP, SMOOTH, GAP):
            if value := setting.read(old):
                new[setting.key] = float(f"{value * factor:.12g}")
    return replace(dataset.source, settings={**old, **new})


def _amount(text: str, unit: str, example: str) -> float:
    """A bare number is refused: its unit would be a guess."""
    if (number := amount_in(text, unit)) != text and float(number) > 0:
        return float(number)
    raise KlguiError(f"Type an amount above zero with its unit, such as {example}.", "bad_setting")
