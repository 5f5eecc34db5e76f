"""Helper processes take as long to start as the command line's imports, so they start before those."""

import os
from collections.abc import Sequence
from itertools import islice

import click

from klgui.core import helpers, parallel
from klgui.data.folders import USUAL_IMAGES

_COMMANDS = ("run", "train", "review")
_MANY_IMAGES, _FILES_SEEN = 500, 2000


def start_helpers(arguments: Sequence[str]) -> None:
    """One, where the command's data is a folder of many images. A wrong guess costs only an idle process."""
    if len(arguments) < 2 or arguments[0] not in _COMMANDS:
        return
    names = islice((name for _, _, files in os.walk(arguments[1]) for name in files), _FILES_SEEN)
    if sum(name.lower().endswith(USUAL_IMAGES) for name in names) < _MANY_IMAGES:
        return
    jobs = click.Command(None, params=[click.Option(["--jobs"], type=click.IntRange(1))])
    given = jobs.make_context(None, list(arguments), ignore_unknown_options=True, resilient_parsing=True)
    parallel.set_jobs(given.params["jobs"])
    helpers.start(helpers.WORTH_SECONDS, "klgui.densities.mixture")
