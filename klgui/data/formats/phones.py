"""phyphox and Sensor Logger give each recording a folder, with a file about the phone in it."""

import os
from collections.abc import Sequence
from pathlib import Path

from klgui.data.formats.base import NO_SAMPLES, Format, Place

_SENSORS = ("Accelerometer", "Gyroscope", "Gravity", "Magnetometer", "TotalAcceleration", "Location.")


class Phone(Format):
    def place(self, path: Path) -> Place:
        about = ("meta/device.csv", *(["Metadata.csv"] if path.name.startswith(_SENSORS) else []))
        found = any(os.path.isfile(f"{path.parent}/{name}") for name in about)  # noqa: PTH113  Asked for every table, so kept quick.
        return Place(1, one_a_folder=True) if found else Place()

    def companions(self, files: Sequence[Path]) -> dict[Path, str]:
        return {
            p: NO_SAMPLES for p in files if p.name in ("device.csv", "time.csv") and p.parent.name == "meta"
        }
