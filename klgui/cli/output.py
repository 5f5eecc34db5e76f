"""Results go to standard output; progress and warnings go to standard error."""

import json
import math
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
import msgspec
from tqdm import tqdm

from klgui.core.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Appears after a second; a log file gets a line now and then in place of an animation."""
    pause = 0.1 if sys.stderr.isatty() else 5.0
    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    lock = threading.Lock()
    with tqdm(
        total=1.0,
        desc=title,
        bar_format=layout,
        delay=1,
        mininterval=pause,
        miniters=0,
        smoothing=0,
        leave=False,
    ) as bar:

        def show(fraction: float, message: str) -> None:
            with lock:
                bar.desc = _printable(message or title)
                bar.update(max(min(fraction, 0.999) - bar.n, 0))

        progress = Progress(show)
        try:
            yield progress
        finally:
            progress.cancel()  # after Ctrl+C, this stops the other threads


def warn(message: str) -> None:
    click.echo(f"klgui: {_printable(message)}", err=True)


def say(text: str = "") -> None:
    click.echo("\n".join(map(_printable, text.split("\n"))))


def print_json(value: object) -> None:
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


def percent(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{100 * rate:.2f}%"


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _printable(text: str) -> str:
    """Control characters in a user's names would steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)
