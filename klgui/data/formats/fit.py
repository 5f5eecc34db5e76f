"""The FIT recordings of sports watches and bicycle computers."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO

from klgui.core.errors import KlguiError
from klgui.data.formats.base import byte_count, check_cells, reading_as
from klgui.data.formats.gpx import Gpx

_DEGREES = 180 / 2**31  # in one of its semicircles
_FURTHER = {"ele (m)": ("enhanced_altitude", "altitude"), "heart rate (bpm)": ("heart_rate",)}


class Fit(Gpx):
    title = "FIT"
    suffixes = (".fit",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        import fitdecode

        check_cells(byte_count(file), name)
        rows, segment = [], 1
        with reading_as("FIT", name):
            for message in fitdecode.FitReader(
                file, check_crc=fitdecode.CrcCheck.RAISE, error_handling=fitdecode.ErrorHandling.IGNORE
            ):
                kind = message.name if isinstance(message, fitdecode.FitDataMessage) else ""
                own = {one.name: one.value for one in message.fields if one.value is not None} if kind else {}
                if kind == "event" and own.get("event") == "timer":
                    segment += str(own.get("event_type")).startswith("stop")
                elif kind == "record" and own.keys() >= {"timestamp", "position_long", "position_lat"}:
                    further = (
                        next((own[key] for key in keys if key in own), "") for keys in _FURTHER.values()
                    )
                    place = own["position_long"] * _DEGREES, own["position_lat"] * _DEGREES
                    rows.append((1, own["timestamp"], *place, *further, segment))
        if not rows:
            raise KlguiError(
                f"{name} has no positions. It may have been recorded indoors.", "no_times", file=name
            )
        return chain([("track", "time", "lon", "lat", *_FURTHER, "segment")], rows)
