"""Results go to standard output; progress and warnings go to standard error."""

import json
import math
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import click
import msgspec

from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Listener, Progress
from klgui.data.samples import Skipped

_FIRST_LINE, _LONGEST_SILENCE = 5.0, 600.0  # seconds


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on a terminal, after a second. Anything else, such as a log file, gets a few plain lines."""
    lock = threading.Lock()
    with _bar(title) if sys.stderr.isatty() else nullcontext(_Lines()) as show:

        def listen(fraction: float, message: str) -> None:
            with lock:
                show(fraction, _printable(message or title))

        progress = Progress(listen)
        try:
            yield progress
        finally:
            progress.cancel()  # after Ctrl+C, this stops the other threads


@contextmanager
def _bar(title: str) -> Iterator[Listener]:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(total=1.0, desc=title, bar_format=layout, delay=1, miniters=0, smoothing=0, leave=False) as bar:

        def show(fraction: float, message: str) -> None:
            bar.desc = message
            bar.update(max(min(fraction, 0.999) - bar.n, 0))

        yield show


class _Lines:
    """One once the job proves slow, one for each further quarter, and one after a long silence."""

    def __init__(self) -> None:
        self._last, self._quarter = time.monotonic(), -1

    def __call__(self, fraction: float, message: str) -> None:
        silence, quarter = time.monotonic() - self._last, min(int(4 * fraction), 3)
        if silence >= (_FIRST_LINE if quarter > self._quarter else _LONGEST_SILENCE):
            self._last, self._quarter = time.monotonic(), quarter
            click.echo(f"{message}: {fraction:.0%}", err=True)


def warn(message: str) -> None:
    click.echo(f"klgui: {_printable(message)}", err=True)


def say(text: str = "") -> None:
    click.echo("\n".join(map(_printable, text.split("\n"))))


def tell(diagnostics: Iterable[Diagnostic]) -> None:
    for said in diagnostics:
        warn(said.sentence)


def print_json(value: Any, diagnostics: Iterable[Diagnostic] | None = None) -> None:
    if diagnostics is not None:
        value = {**value, "diagnostics": [said.record() for said in diagnostics]}
    # msgspec turns NaN into null; the second pass escapes what a console's code page could not print.
    click.echo(json.dumps(msgspec.json.decode(msgspec.json.encode(value))))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """The first columns are text, set left; the others are numbers, set right."""
    cells = [[_printable(_cell(value)) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("  ".join(padded).rstrip())
    click.echo()


def print_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        print_table(["Skipped", "Reason"], ((item.source, item.reason) for item in skipped), text_columns=2)


def percent(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{100 * rate:.2f}%"


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _printable(text: str) -> str:
    """Control characters in a user's names would steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)
