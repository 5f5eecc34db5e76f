"""Simulated recordings whose label changes along the rows."""

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.features.loading import open_data

RATE = 10
BOUTS = (("rest", 0, 10), ("", 10, 13), ("walk", 13, 25), ("run", 25, 33), ("rest", 33, 40))
_SHAKE = {"rest": 0.05, "": 0.3, "walk": 1.0, "run": 6.0}


def rows(seed=0, bouts=BOUTS):
    """Time, label and two signals, at 10 Hz."""
    random = np.random.default_rng(seed)
    return [
        [step / RATE, label, *random.normal(0, _SHAKE[label], 2).round(4)]
        for label, start, end in bouts
        for step in range(start * RATE, end * RATE)
    ]


def write(path, header, body, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(separator.join(map(str, row)) for row in [header.split(","), *body]) + "\n")
    return path


def people(folder, count=4, first=0):
    for number in range(first, first + count):
        body = [[f"p{number}", *row] for row in rows(number)]
        write(folder / f"p{number}.csv", "subject,time,activity,sway,bounce", body)
    return folder


def read(path, columns=None, **settings):
    return open_data(DataSource(str(path), columns or {}, settings), Progress(), need_classes=False)


def windows(dataset):
    return [(s.piece.start, s.piece.end, s.label) for s in dataset.samples]


def codes(dataset):
    return {found.code: found for found in dataset.diagnostics}
