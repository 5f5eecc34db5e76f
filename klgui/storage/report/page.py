"""Gathers what the report shows, and fills in its template."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FunctionLoader, StrictUndefined

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.labelling import Labelling
from klgui.densities.histogram import DEFAULT_BINS
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import Confusion
from klgui.exploration.distributions.summary import summarise
from klgui.exploration.explanations.leaderboard import LeaderboardRow, headline, leaderboard, score_text
from klgui.exploration.explanations.matrices import Matrix, matrices_of
from klgui.features.describe import describe
from klgui.storage.atomic import replacing
from klgui.storage.command import command_line
from klgui.storage.project.manifest import is_whole
from klgui.storage.report import figures, prose

WIDEST_TABLE = 12
_MOST_CURVES = 8
_MOST_DIMENSIONS = 12


def write_report(
    path: Path,
    runs: Sequence[FinishedRun],
    progress: Progress,
    labelling: Labelling | None = None,
    plan: Mapping[str, Any] | None = None,
) -> None:
    page = report_html(runs, progress, labelling=labelling, plan=plan)
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def report_html(
    runs: Sequence[FinishedRun],
    progress: Progress,
    picture: Callable[[str], str] | None = None,
    labelling: Labelling | None = None,
    plan: Mapping[str, Any] | None = None,
) -> str:
    """`labelling` and `plan` are what is set now, by default the last run's. The data is the best run's.

    For paper, `picture` takes an SVG and gives the name of an image to show in its place.
    """
    measuring, commanding = progress.parts(4, 1)
    board = leaderboard(runs, labelling or runs[-1].result.description.labelling, plan or {})
    run_of = {run.result: run for run in runs}
    dataset = run_of[board[0].result].dataset.with_labelling(board[0].result.description.labelling)
    methods = prose.methods_paragraph(runs)
    environment = Environment(
        loader=FunctionLoader(lambda name: (files("klgui.resources") / "report" / name).read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda rate: "–" if math.isnan(rate) else score_text(rate)
    environment.filters["number"] = lambda value: "–" if value is None else f"{value:.4g}"
    environment.filters["count"] = "{:,}".format
    environment.globals["picture"] = picture
    return environment.get_template("report.html").render(
        dataset=dataset,
        size=dataset.size_in_words,
        labelling=prose.labelling_of(dataset),
        day=date.today().isoformat(),
        finding=headline(board),
        classes=_classes(dataset),
        measured=_measured(dataset, measuring) if is_whole(dataset) else None,
        runs=[_run(run_of[entry.result], entry, commanding.silent()) for entry in commanding.each(board)],
        methods=methods,
        references=[entry for key, entry in prose.REFERENCES.items() if key in methods],
    )


def _classes(dataset: Dataset) -> list[dict[str, Any]]:
    counts, tree = dataset.counts(), dataset.tree.active()
    parents = {child.name: node.name for node in tree.walk() for child in node.children}
    return [
        {
            "name": leaf.name,
            "parent": "" if leaf.name.startswith(parents[leaf.name]) else parents[leaf.name],
            "colour": figures.class_colour(leaf.colour),
            "samples": counts[leaf.name],
        }
        for leaf in tree.leaves()
    ]


def _measured(dataset: Dataset, progress: Progress) -> dict[str, Any]:
    describing, counting = progress.parts(1, 1)
    summary, counts = summarise(dataset, {}, counting), dataset.counts()
    leaves = dataset.tree.active().leaves()
    shown = np.sort(np.argsort([-counts[leaf.name] for leaf in leaves], kind="stable")[:_MOST_CURVES])
    pens = [
        figures.Pen.of(leaves[place].name, leaves[place].colour, order) for order, place in enumerate(shown)
    ]
    plots = []
    for place, dimension in enumerate(summary.dimensions[:_MOST_DIMENSIONS]):
        edges = summary.edges(place, DEFAULT_BINS)
        binned = summary.class_counts(dataset.tree, place, edges)[shown]
        plots.append(figures.Distribution.of(dimension.caption, dimension.unit, edges, binned, pens))
    return {"dimensions": describe(dataset, {}, describing).dimensions, "pens": pens, "plots": plots}


def _run(run: FinishedRun, standing: LeaderboardRow, progress: Progress) -> dict[str, Any]:
    result = run.result
    captions = matrices_of(result)
    return {
        "standing": standing,
        "result": result,
        "plan": "separate test data" if result.description.test else result.description.split,
        "settings": {key: value for key, value in result.parameters.items() if value not in (None, "")},
        "views": result.view_shares(),
        "warnings": list(filter(None, [standing.outdated, *(found.text for found in result.diagnostics)])),
        "command": command_line(run, progress),
        "matrices": [_matrix(caption, Matrix.of(result, key).confusion) for key, caption in captions.items()],
    }


def _matrix(caption: str, confusion: Confusion) -> dict[str, Any]:
    if len(confusion.columns) <= WIDEST_TABLE:
        return {
            "caption": caption,
            "confusion": confusion,
            "map": None,
            "cells": figures.cells(confusion, True),
        }
    picture = figures.HeatMap.of(confusion)
    worst = sorted((cell for cell in picture.cells if not cell.right), key=lambda cell: -cell.share)[:10]
    return {"caption": caption, "confusion": confusion, "map": picture, "cells": worst}
