"""Small generated data sets for the engine's tests."""

import json
from types import SimpleNamespace
from unittest import mock

import msgspec
import numpy as np
from PIL import Image

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Sample
from klgui.data.labelling import Labelling
from klgui.data.load import load
from klgui.data.plan import REPAIRS, ImportPlan
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import run
from klgui.exploration.distributions.compare import CountedSides
from klgui.features.loading import open_data
from klgui.storage import codec
from klgui.storage.records import COMMON

CENTRES = {"a/x": (0, 0), "a/y": (0, 2), "b/u/1": (3, 0), "b/u/2": (3, 2), "b/v": (6, 1)}


def made(
    kind,
    contents,
    labels,
    groups=None,
    names=None,
    name="made",
    source=None,
    resolved_settings=None,
    measured=(),
    **parts,
):
    """A data set with the fields `label` and `group`."""
    groups = groups or [None] * len(contents)
    names = names or [f"s{place}" for place in range(len(contents))]
    samples = tuple(
        Sample(name, content, {key: value for key, value in (("label", label), ("group", group)) if value})
        for name, content, label, group in zip(names, contents, labels, groups, strict=True)
    )
    plan = ImportPlan(source or DataSource("made"), kind, measured=measured, resolved=resolved_settings or {})
    labelling = Labelling("label", "group" if any(groups) else "")
    return Dataset(name=name, plan=plan, kind=kind, samples=samples, **parts).with_default_labelling(
        labelling
    )


def table(bags, labels, groups=None):
    dimensions = tuple(Dimension(f"d{place}") for place in range(np.shape(bags[0])[1]))
    contents = [Observations(np.asarray(bag, float)) for bag in bags]
    return made("table", contents, labels, groups, measured=dimensions)


def timed(bags, labels):
    """A table with a time column, and a row every half second."""
    contents = [Observations(np.asarray(bag, float), np.arange(len(bag)) / 2) for bag in bags]
    return made("table", contents, labels, measured=table(bags[:1], "a").measured)


def blobs(per_class=8, centres=CENTRES, seed=0):
    random = np.random.default_rng(seed)
    labels = [label for label in centres for _ in range(per_class)]
    return table([random.normal(centres[label], 1, (random.integers(40, 60), 2)) for label in labels], labels)


def stripes(folder, per_class=6, side=24, seed=0):
    """Three classes that differ in the direction of their stripes and in colour."""
    random = np.random.default_rng(seed)
    down, across = np.indices((side, side))
    for label, wave, tint in (
        ("flat/h", down, (1, 0.6, 0.6)),
        ("flat/v", across, (0.6, 1, 0.6)),
        ("tilted", down + across, (0.6, 0.6, 1)),
    ):
        (folder / label).mkdir(parents=True)
        for place in range(per_class):
            light = 128 + 80 * np.sin(wave + random.normal(0, 0.3)) + random.normal(0, 8, wave.shape)
            Image.fromarray((light[..., None] * tint).clip(0, 255).astype(np.uint8)).save(
                folder / label / f"{place}.png"
            )
    return open_data(DataSource(str(folder)), Progress())


def described(dataset, method, split="holdout:0.5x1", hierarchical=False, seed=0, test=None, **settings):
    return RunDescription(
        dataset.source, dataset.labelling, method, settings, hierarchical, split, test, seed
    )


def evaluated(dataset, *arguments, **settings):
    return run(described(dataset, *arguments, **settings), dataset, Progress())


def loaded_twice(source, repairs=REPAIRS):
    """As first opened. Following its plan as a project stores it gives the same, without any survey."""
    first = load(source, Progress(), ImportPlan(source, repairs=repairs))
    content, _ = codec.encode(first.plan, COMMON)
    plan = codec.Decoder(COMMON, ()).decode(msgspec.json.decode(msgspec.json.encode(content)), ImportPlan, "")
    assert plan == first.plan
    with mock.patch("klgui.data.load._survey", side_effect=AssertionError("it guessed again")):
        again = load(source, Progress(), plan)

    def told(dataset):
        samples = [
            (s.name, s.content.digest, s.fields, s.part, s.bouts, s.label, s.group) for s in dataset.samples
        ]
        return dataset.plan, samples, dataset.skipped, dataset.removed, dataset.diagnostics, dataset.files

    assert told(again) == told(first)
    return first


def graded_table(folder, labels):
    """A file of samples whose value rises with the place of their label, with much overlap."""
    random, lines = np.random.default_rng(0), ["sample,label,wear"]
    for number in range(16 * len(labels)):
        step = number % len(labels)
        lines += [f"s{number},{labels[step]},{value}" for value in random.normal(random.normal(step), 1, 20)]
    (folder / "parts.csv").write_text("\n".join(lines))
    return folder / "parts.csv"


def compare(dataset, a, b, settings, progress, shuffles=0):
    """The JSON of `klgui compare`, with its keys as attributes."""
    record = CountedSides.of(dataset, a, b, settings, progress).record(progress, shuffles, 0)
    return json.loads(json.dumps(record), object_hook=lambda own: SimpleNamespace(**own))
