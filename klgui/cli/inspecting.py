"""`describe` and `compare`: looking at data."""

import click

from klgui.cli.options import Request, data_options
from klgui.cli.output import print_json, print_table, progress_bar, say
from klgui.core.text import counted
from klgui.exploration.distributions.compare import compare as compared
from klgui.features.describe import describe as described


@click.command()
@click.argument("data")
@data_options
def describe(request: Request, data: str) -> None:
    """Show what was read: classes, dimensions, and what was skipped."""
    dataset = request.open(data)
    with progress_bar("Measuring") as progress:
        found = described(dataset, request.settings, progress)
    if request.as_json:
        return print_json(found)
    classes = counted(len(found.classes), "class", "classes")
    say(f"{dataset.name}: {found.kind}, {counted(found.samples, 'sample')} in {classes}\n")
    print_table(["Class", "Samples"], found.classes.items())
    rows = ((d.name, d.unit, d.mean, d.std) for d in found.dimensions)
    print_table(["Dimension", "Unit", "Mean", "SD"], rows, text_columns=2)
    if found.skipped:
        print_table(
            ["Skipped", "Reason"], ((item.source, item.reason) for item in found.skipped), text_columns=2
        )
    if found.removed:
        print_table(["Rows left out", "Count"], found.removed.items())
    for note in found.notes:
        say(note)


@click.command()
@click.argument("data")
@click.argument("a")
@click.argument("b")
@data_options
def compare(request: Request, data: str, a: str, b: str) -> None:
    """Compare classes or groups A and B, dimension by dimension."""

    dataset = request.open(data)
    with progress_bar("Counting") as progress:
        found = compared(dataset, a, b, request.settings, progress)
    if request.as_json:
        return print_json(found)
    say(f"{dataset.name}: {found.a} against {found.b}\n")
    rows = [(d.name, d.kl, d.js, d.emd) for d in sorted(found.dimensions, key=lambda d: -d.js)]
    total = ("Total", *map(sum, list(zip(*rows, strict=True))[1:]))
    print_table(["Dimension", "KL (nats)", "JS (bits)", "Earth mover's (of range)"], [*rows, total])
