"""The commands together, and what becomes of an error."""

import io
import os
import sys
from collections.abc import Callable, Sequence

import click

from klgui import __version__
from klgui.cli.evaluating import run
from klgui.cli.inspecting import compare, describe, samples, together
from klgui.cli.listing import methods
from klgui.cli.modelling import predict, train
from klgui.cli.options import Request, data_command
from klgui.cli.reviewing import discover, review
from klgui.core.errors import KlguiError
from klgui.core.headroom import reuse_freed_blocks
from klgui.data.dataset import DataSource

OpenWindow = Callable[[DataSource | None], int]


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="klgui")
def commands() -> None:
    """See how classes of images or trajectories differ, and classify them.

    With no command, `klgui [DATA or PROJECT]` opens the window. DATA is a folder, a file, a zip,
    or one of demo:pairs, demo:crowd, demo:objects, demo:parts and demo:digits.
    """


for command in (describe, samples, compare, together, run, review, discover, train, predict, methods):
    commands.add_command(command)


@data_command
@click.pass_obj
def window(open_window: OpenWindow, request: Request) -> int:
    """Open the window with DATA or a project loaded."""
    if request.relabels:
        raise click.UsageError("In the window, classes are arranged and filtered with the mouse.")
    return open_window(request.source)


def run_command(arguments: Sequence[str], open_window: OpenWindow) -> int:
    # Redirected output takes the system's code page, which may lack a character of a name or a unit.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    first = arguments[0]
    is_data = first not in commands.commands and not first.startswith("-")
    # A lone word is data; one followed by another is more likely a mistyped command.
    is_data = is_data and (len(arguments) == 1 or arguments[1].startswith("-"))
    try:
        chosen = window if is_data else commands
        if not is_data:  # the window stays open for long, and should give memory back
            reuse_freed_blocks()
        return chosen.main(arguments, "klgui", standalone_mode=False, obj=open_window) or 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (KlguiError, OSError) as error:
        click.echo(f"klgui: {error}", err=True)
    except MemoryError:
        click.echo(
            "klgui: out of memory. Use a smaller size, fewer bins or a smaller training part.", err=True
        )
    return 2
