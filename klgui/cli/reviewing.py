"""`review` and `discover`: labels that look wrong, suggestions for those that lack, and clusters."""

import click
from msgspec.structs import replace

from klgui.cli.options import Request, data_command
from klgui.cli.output import percent, print_json, print_table, progress_bar, say, tell, warn
from klgui.core.errors import KlguiError
from klgui.core.text import counted, listed
from klgui.data.relabelling import relabelled, sheet_rows
from klgui.storage.spreadsheet import write_csv

_LISTED = 30


@data_command
@click.option("--output", metavar="CSV", help="Write every label and its origin to this sheet.")
@click.option(
    "--accept",
    type=float,
    metavar="0..1",
    help="In the sheet, add the guesses above this confidence as model-made.",
)
def review(request: Request, output: str | None, accept: float | None) -> None:
    """List the labels that look wrong, and suggest one for each sample that has none."""
    from klgui.review import findings
    from klgui.review.likeness import Likeness

    if accept is not None and not (0 <= accept <= 1 and output):
        raise KlguiError("--accept takes a confidence from 0 to 1, and needs --output.")
    dataset = request.open(output, need_classes=False)
    with progress_bar("Reviewing") as progress:
        likeness = Likeness.of(dataset, request.settings, request.seed, progress.part(0, 0.9))
        found = findings.review(dataset, likeness, progress.part(0.9, 1))
    # Here it is no fault that data has no classes.
    said = [replace(one, severity="note") if one.severity == "error" else one for one in dataset.diagnostics]
    said += found.diagnostics
    tell(said)
    if output:
        sure = [] if accept is None else found.sure(accept).tolist()
        guesses = {index: dataset.classes[found.guesses[index]] for index in sure}
        write_csv(output, sheet_rows(dataset.with_labelling(relabelled(dataset, guesses, by_model=True))))
        warn(f"Wrote {output}, with {counted(len(sure), 'guess', 'guesses')} accepted as model-made.")
    record = found.record()
    if request.as_json:
        return print_json(record, said)
    suspects, suggestions = record["suspects"], record["suggestions"]
    say(f"{counted(len(suspects), 'label looks', 'labels look')} wrong.")
    if suspects:
        rows = ((r["sample"], r["label"], r["suggested"], percent(r["confidence"])) for r in suspects)
        print_table(["Sample", "Label", "Suggested", "Confidence"], rows, text_columns=3)
    say(f"{counted(len(suggestions), 'sample has', 'samples have')} no label.")
    if suggestions:
        rows = (
            (r["sample"], r["label"], "like no class" * r["unknown"], r["label"] and percent(r["confidence"]))
            for r in suggestions[:_LISTED]
        )
        print_table(["Label these first", "Guess", "Remark", "Confidence"], rows, text_columns=3)
    if len(suggestions) > _LISTED:
        say(f"--json lists the other {len(suggestions) - _LISTED:,}.")


@data_command
@click.option("--clusters", type=int, metavar="N", help="How many. By default, as many as lie clearly apart.")
@click.option("--output", metavar="CSV", help="Write the clusters to this sheet, as model-made labels.")
def discover(request: Request, clusters: int | None, output: str | None) -> None:
    """Cluster the samples by their divergences, whatever their labels."""
    from klgui.review.kinds import Kinds, Terrain

    if clusters is not None and clusters < 2:
        raise KlguiError(f"--clusters takes 2 or more, not {clusters}.")
    dataset = request.open(output, need_classes=False)
    with progress_bar("Clustering") as progress:
        terrain = Terrain.of(dataset, request.settings, request.seed, progress.part(0, 0.8))
        kinds = Kinds.of(terrain, clusters, request.seed, progress.part(0.8, 1))
    if output:
        write_csv(output, sheet_rows(dataset.with_labelling(kinds.labelling(dataset))))
    record = kinds.record(dataset)
    if request.as_json:
        return print_json(record)
    if kinds.clear:
        say("The samples fall into clusters.")
    else:
        say("There are no clear clusters. This is only one way to cut the data.")
    rows = ((one["name"], ", ".join(one["marks"]), len(one["samples"])) for one in record["clusters"])
    print_table(["Cluster", "What marks it", "Samples"], rows, text_columns=2)
    say(f"The most unusual: {listed(record['unusual'], 5)}.")
