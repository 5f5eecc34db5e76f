"""Weka's ARFF files."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import IO

from klgui.core.errors import KlguiError
from klgui.data.formats.arrays import as_table
from klgui.data.formats.base import Format, byte_count, check_cells, reading_as


class Arff(Format):
    suffixes = (".arff",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        from scipy.io import arff

        check_cells(byte_count(file) / 4, name)
        with reading_as("ARFF", name):
            text = file.read().decode("utf-8-sig")
            if re.search(r"(?im)^\s*(\{|@attribute\s.*\s(string|relational)\s*$)", text):
                problem = (
                    f"{name} is sparse, or has string or relational attributes. In Weka, save it as CSV."
                )
                raise KlguiError(problem, "other_layout", file=name)
            rows, about = arff.loadarff(io.StringIO(text))
        return as_table({header: rows[header] for header in about.names()}, name)
