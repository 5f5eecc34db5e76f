"""`together`: who moves with whom."""

from dataclasses import replace

import click

from klgui.cli.options import Request, data_options
from klgui.cli.output import percent, print_json, print_table, progress_bar, say, warn
from klgui.core.text import counted
from klgui.data.settings import KIND


@click.command()
@click.argument("data")
@click.option("--output", metavar="CSV", help="Write the pairs as a table that klgui opens as pairs.")
@data_options
def together(request: Request, data: str, output: str | None) -> None:
    """Find the pairs and larger groups among tracks on a common clock."""
    from klgui.exploration.together.companions import find_company
    from klgui.exploration.together.table import pair_rows, records
    from klgui.storage.spreadsheet import write_csv

    request = replace(request, import_settings={KIND.key: "tracks", **request.import_settings})
    dataset = request.open(data, need_classes=False, outputs=[output])
    with progress_bar("Finding pairs") as progress:
        company = find_company(dataset, request.seed, progress)
    said = [
        one for one in dataset.diagnostics if one.code not in ("no_class", "label_origin", "group_origin")
    ]
    for one in said:
        warn(one.sentence)
    found = records(dataset, company, groups := company.groups())
    if output:
        write_csv(output, pair_rows(dataset, company, groups))
    if request.as_json:
        return print_json({**found, "diagnostics": [one.record() for one in said]})
    tracks = counted(sum(len(scene.members) for scene in company.scenes), "track")
    say(f"{counted(len(found['pairs']), 'pair')} in {counted(len(groups), 'group')}, among {tracks}.")
    rows = ((one["source"], ", ".join(one["members"]), percent(one["score"])) for one in found["groups"])
    if groups:
        print_table(["Scene", "Members", "Score"], rows, text_columns=2)
