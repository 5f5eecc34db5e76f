"""Gathers what the report shows, and fills in its template."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FunctionLoader, StrictUndefined

from klgui.core.palette import class_colour, shaded
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.labelling import Labelling
from klgui.densities.histogram import DEFAULT_BINS
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import grade_scores
from klgui.exploration.distributions.summary import summarise
from klgui.exploration.explanations.leaderboard import LeaderboardRow, headline, leaderboard, score_text
from klgui.exploration.explanations.matrices import Matrix, matrices_of
from klgui.features.describe import describe
from klgui.figures.captions import plan_name
from klgui.figures.chart import Chart, hex_of, ink_on
from klgui.figures.histograms import classes_chart
from klgui.figures.matrices import confusion_chart
from klgui.figures.page import TWO_COLUMNS, Page
from klgui.figures.rendering import render
from klgui.figures.scores import detection_chart, leaderboard_chart
from klgui.storage.atomic import replacing
from klgui.storage.command import command_line
from klgui.storage.project.manifest import is_whole
from klgui.storage.report import prose

WIDEST_TABLE, _WIDEST_ON_PAPER = 12, 6  # classes; a matrix of more is drawn as a figure
_PAPER_WIDTH, _PAPER_HEIGHT = 640, 820  # the room for a picture, in the PDF's pixels
_MOST_MISTAKES = 10
_MOST_DIMENSIONS = 12


def write_report(
    path: Path,
    runs: Sequence[FinishedRun],
    progress: Progress,
    labelling: Labelling | None = None,
    plan: Mapping[str, Any] | None = None,
    chosen: FinishedRun | None = None,
) -> None:
    page = report_html(runs, progress, labelling=labelling, plan=plan, chosen=chosen)
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def report_html(
    runs: Sequence[FinishedRun],
    progress: Progress,
    picture: Callable[[bytes], str] | None = None,
    labelling: Labelling | None = None,
    plan: Mapping[str, Any] | None = None,
    chosen: FinishedRun | None = None,
) -> str:
    """`labelling` and `plan` are what is set now, by default the last run's.

    The data and the methods are those of the `chosen` run, by default the best.
    For paper, `picture` takes a PNG and gives the name of an image to show in its place.
    """
    measuring, commanding = progress.parts(4, 1)
    board = leaderboard(runs, labelling or runs[-1].result.description.labelling, plan or {})
    run_of = {run.result: run for run in runs}
    chosen = chosen or run_of[board[0].result]
    dataset = chosen.dataset.with_labelling(chosen.result.description.labelling)
    methods = prose.methods_paragraph(chosen, len(runs))
    widest = _WIDEST_ON_PAPER if picture else WIDEST_TABLE

    def figure(chart: Chart) -> str:
        drawn = render(chart, Page(TWO_COLUMNS, dpi=250), "png" if picture else "svg", progress.silent())
        if picture:
            width = min(_PAPER_WIDTH, _PAPER_HEIGHT * drawn.width / drawn.height)
            size = f'width="{width:.0f}" height="{width * drawn.height / drawn.width:.0f}"'
            return f'<img src="{picture(drawn.data)}" {size}>'
        return drawn.data[drawn.data.index(b"<svg") :].decode()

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
    environment.globals |= {"picture": picture, "figure": figure}
    return environment.get_template("report.html").render(
        dataset=dataset,
        size=dataset.size_in_words,
        labelling=prose.labelling_of(dataset),
        day=date.today().isoformat(),
        finding=headline(board),
        classes=_classes(dataset),
        measured=_measured(dataset, measuring) if is_whole(dataset) else None,
        runs=[
            _run(run_of[entry.result], entry, widest, commanding.silent()) for entry in commanding.each(board)
        ],
        scores=leaderboard_chart(board),
        chosen=next(row.name for row in board if row.result is chosen.result),
        methods=methods,
        references=prose.references_in(methods),
    )


def _classes(dataset: Dataset) -> list[dict[str, Any]]:
    counts, tree = dataset.counts(), dataset.tree.active()
    parents = {child.name: node.name for node in tree.walk() for child in node.children}
    return [
        {
            "name": leaf.name,
            "parent": "" if leaf.name.startswith(parents[leaf.name]) else parents[leaf.name],
            "colour": class_colour(leaf.colour),
            "samples": counts[leaf.name],
        }
        for leaf in tree.leaves()
    ]


def _measured(dataset: Dataset, progress: Progress) -> dict[str, Any]:
    describing, counting = progress.parts(1, 1)
    summary = summarise(dataset, {}, counting)
    chart = classes_chart(dataset, summary, range(len(summary.dimensions))[:_MOST_DIMENSIONS], DEFAULT_BINS)
    return {"dimensions": describe(dataset, {}, describing).dimensions, "chart": chart}


def _run(run: FinishedRun, standing: LeaderboardRow, widest: int, progress: Progress) -> dict[str, Any]:
    result = run.result
    captions, found = matrices_of(result), standing.detection
    return {
        "standing": standing,
        "result": result,
        "plan": plan_name(result),
        "settings": {key: value for key, value in result.parameters.items() if value not in (None, "")},
        "graded": grade_scores(result),
        "curves": detection_chart(found, 0.0) if found and found.has_both else None,
        "views": result.view_shares(),
        "warnings": list(filter(None, [standing.outdated, *(found.text for found in result.diagnostics)])),
        "command": command_line(run, progress),
        "matrices": [_matrix(caption, Matrix.of(result, key), widest) for key, caption in captions.items()],
    }


def _matrix(caption: str, matrix: Matrix, widest: int) -> dict[str, Any]:
    """A table of every cell; or, with many classes, a figure and the largest mistakes."""
    confusion, shades, right = matrix.confusion, matrix.shades("rows"), matrix.is_right
    small, fills, shares = len(confusion.columns) <= widest, shaded(shades), confusion.row_shares
    cells = [
        {
            "row": row,
            "column": column,
            "count": int(confusion.counts[row, column]),
            "share": float(shares[row, column]),
            "right": right[row, column],
            "fill": hex_of(fills[row, column]),
            "ink": ink_on(fills[row, column]),
        }
        for row, column in (np.ndindex(shades.shape) if small else matrix.worst(_MOST_MISTAKES))
    ]
    chart = None if small else confusion_chart(matrix)
    return {"caption": caption, "confusion": confusion, "chart": chart, "cells": cells}
