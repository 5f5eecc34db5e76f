"""JSON Lines, such as the `metadata.jsonl` beside images: an object on each line is a row."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import msgspec

from klgui.data.formats.base import Format, byte_count, check_cells, reading_as


class JsonLines(Format):
    suffixes = (".jsonl", ".ndjson")

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        """Lists and nested objects are no cells."""
        check_cells(byte_count(file) / 10, name)
        with reading_as("JSON Lines", name):
            lines = msgspec.json.Decoder(dict[str, Any]).decode_lines(file.read().decode("utf-8-sig"))
        headers = list(
            {key: 0 for line in lines for key, own in line.items() if not isinstance(own, list | dict)}
        )
        check_cells(len(headers) * len(lines), name)
        return iter([headers, *([line.get(key) for key in headers] for line in lines)])


def as_lines(path: Path) -> Format | None:
    """The one format that sheets about the samples come in too."""
    return JsonLines() if JsonLines().converts(path) else None
