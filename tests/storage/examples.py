"""Small generated data sets, and a description for every method."""

import numpy as np
from PIL import Image

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.description import RunDescription
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.methods import methods_for
from klgui.evaluation.run import Trial
from klgui.features.loading import open_data

SPEEDS = {"slow": 1.0, "quick/jog": 1.5, "quick/sprint": 1.8}
SHADES = {"dark": (40, 50, 60), "light/red": (170, 140, 130), "light/green": (150, 160, 130)}


def write_tracks(path, seed=0, each=6, header="sample,label,time,x,y", scale=1.0):
    """With four headers, the table has no labels."""
    random, lines = np.random.default_rng(seed), [header]
    for number in range(3 * each):
        label, speed = list(SPEEDS.items())[number % 3]
        steps = random.normal((speed + random.normal(0, 0.15), 0), 0.3, (20, 2))
        start = f"t{number},{label}" if header.count(",") > 3 else f"t{number}"
        lines += [f"{start},{t},{x:.3f},{y:.3f}" for t, (x, y) in enumerate(scale * steps.cumsum(0))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def write_images(folder, seed=0, each=4, labelled=True):
    random = np.random.default_rng(seed)
    for place, (label, shade) in enumerate(SHADES.items()):
        within = folder / label if labelled else folder
        within.mkdir(parents=True, exist_ok=True)
        for number in range(each):
            pixels = random.normal(random.normal(shade, 8), 15, (11, 11, 3)).clip(0, 255)
            Image.fromarray(pixels.astype(np.uint8)).save(within / f"{place}{number}.png")
    return folder


def opened(location, **fields):
    return open_data(DataSource(str(location), **fields), Progress())


def described(dataset, method="js", settings=None, **fields):
    return RunDescription(
        dataset.source, dataset.labelling, method, settings or {}, **{"split": "kfold:2", **fields}
    )


def finished(dataset, *arguments, **fields):
    description = described(dataset, *arguments, **fields)
    trial = Trial.of(description, dataset, Progress())
    return FinishedRun(trial.run(Progress()), dataset, trial.tested if description.test else None)


def every_method(kind):
    """Name -> (method, settings), with the densities and scoring that no named method uses."""
    cases = {method.name: (method.name, {}) for method in methods_for(kind)}
    good = {"normal": "dark" if kind == "images" else "slow"}
    cases |= {"one-class": ("one-class", good), "js with a good class": ("js", good)}
    cases |= {density: ("custom", {"density": density}) for density in ("top", "families")}
    return cases | ({} if kind == "images" else {"events": ("bayes", {"scoring": "event"})})
