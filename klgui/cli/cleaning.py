"""The options that exclude, trim and limit samples."""

import math
from collections.abc import Sequence
from typing import Any

import click

from klgui.core.errors import KlguiError
from klgui.data.cleaning import NO_TRIM, Cleaning

_TRIM, _FIX, _RANGE = "[SAMPLE=]START:END", "SAMPLE=SECONDS[:MEMBER]", "DIMENSION:LOW:HIGH"

OPTIONS = [
    click.option("--exclude", multiple=True, metavar="SAMPLE", help="Leave this sample out."),
    click.option("--trim", multiple=True, metavar=_TRIM, help="Seconds to take off the ends of one or all."),
    click.option("--drop-fix", multiple=True, metavar=_FIX, help="Leave out the position at this time."),
    click.option("--least-duration", metavar="SECONDS", help="Leave out recordings that are shorter."),
    click.option(
        "--range", "ranges", multiple=True, metavar=_RANGE, help="Keep the rows within these values."
    ),
]


def take_cleaning(given: dict[str, Any]) -> Cleaning:
    """From the options but --exclude, which are taken out of `given`."""
    rule, least = NO_TRIM, given.pop("least_duration")
    trims = {}
    for item in given.pop("trim"):
        name, named, ends = item.rpartition("=")
        start, end = _numbers(ends.split(":"), 2, "--trim", _TRIM, item)
        if named:
            trims[name] = start, end
        else:
            rule = start, end
    ranges = {}
    for item in given.pop("ranges"):
        name, *ends = item.rsplit(":", 2)
        low, high = _numbers(ends, 2, "--range", _RANGE, item)
        ranges[name.strip()] = low, high
    (shortest,) = _numbers([least or "0"], 1, "--least-duration", "SECONDS", least)
    try:
        cleaning = Cleaning(rule, shortest, ranges, trims)
    except ValueError as error:
        raise KlguiError(f"The cleaning cannot be used: {error}.", "bad_usage") from None
    for item in given.pop("drop_fix"):
        name, _, fix = item.rpartition("=")
        time, member = _numbers((fix if ":" in fix else f"{fix}:1").split(":"), 2, "--drop-fix", _FIX, item)
        if not name or member < 1 or member % 1:
            raise KlguiError(
                f"--drop-fix takes {_FIX}, with members counted from 1, not '{item}'.", "bad_usage"
            )
        cleaning = cleaning.with_dropped(name, (*cleaning.dropped.get(name, ()), (time, int(member) - 1)))
    return cleaning


def _numbers(texts: Sequence[str], count: int, option: str, form: str, item: str) -> list[float]:
    try:
        numbers = list(map(float, texts))
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise KlguiError(f"{option} takes {form}, not '{item}'.", "bad_usage")
    return numbers
