"""Cells and defects: klgui beside simple peers, on the same splits.

python benchmarks/laboratory.py classes DATA [--leave-out CLASS]
python benchmarks/laboratory.py defects DATA --normal CLASS

The peers are DINOv2-small at 224 pixels with logistic regression, a forest on klgui's measurements, and for
defects the mean distance of the network's three most unusual patches from the nearest good ones.
For defects, the first three quarters of the good images by their last number train, and all the rest test.
"""

import argparse
import re
from dataclasses import replace

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from klgui.core import parallel
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.data.images.channels import as_rgb
from klgui.densities.ranks import Means
from klgui.evaluation.description import RunDescription
from klgui.evaluation.detection import Detection
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.run import Trial
from klgui.evaluation.splits import Split
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data
from klgui.features.pixels import decoded
from klgui.features.pretrained import weights
from klgui.features.pretrained.network import load_network, prepared

WAYS = {"without the network": {}, "with it": {"pretrained": weights.NAME}}


def tokens(dataset: Dataset, keep: object) -> list[np.ndarray]:
    network = load_network(weights.locate(weights.NAME, Progress()))

    def of(picture: object) -> np.ndarray:
        image = prepared(as_rgb(decoded(picture, dataset.resolved_settings)), 16, 16)
        return keep(network.tokens(image[None])[0])

    return Batch.of_dataset(dataset).map(of, Progress())


def classes(dataset: Dataset) -> None:
    for name, settings in WAYS.items():
        (planned,) = Experiment(["auto"], settings=settings).runs(dataset)
        trial = Trial.of(planned.description, dataset, Progress())
        print(
            f"auto {name}, {planned.description.split}: {trial.run(Progress()).balanced_accuracy:.1%}",
            flush=True,
        )
    measured = Means(Extractor.of(dataset, {"features": "measurements"}))
    peers = {
        "a forest on the measurements": (
            RandomForestClassifier(300, class_weight="balanced", random_state=0),
            measured.densities(Batch.of_dataset(dataset), Progress()),
        ),
        "the network with logistic regression": (
            make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
            np.array(tokens(dataset, lambda own: np.append(own[0], own[1:].mean(0)))),
        ),
    }
    truth, tested = dataset.targets, np.concatenate([split.test for split in trial.splits])
    for name, (peer, rows) in peers.items():
        answers = [peer.fit(rows[s.train], truth[s.train]).predict(rows[s.test]) for s in trial.splits]
        print(f"{name}: {balanced_accuracy_score(truth[tested], np.concatenate(answers)):.1%}", flush=True)


def defects(dataset: Dataset, normal: str) -> None:
    good = sorted(dataset.members(normal), key=lambda i: int(re.findall(r"\d+", dataset.samples[i].name)[-1]))
    train = np.sort(good[: len(good) * 3 // 4])
    split = Split(train, np.setdiff1d(np.flatnonzero(dataset.targets >= 0), train))
    for name, settings in WAYS.items():
        made = RunDescription(dataset.source, dataset.labelling, "one-class", {"normal": normal, **settings})
        trial = replace(Trial.of(made, dataset, Progress()), splits=[split])
        print(f"one-class {name}: {Detection.of(trial.run(Progress())).record()}", flush=True)
    patches = tokens(
        dataset, lambda own: (own[1:] / np.linalg.norm(own[1:], axis=1)[:, None]).astype(np.float16)
    )
    bank = np.vstack([patches[index] for index in train])[::4].astype(np.float32)
    scores = [-np.sort((patches[i].astype(np.float32) @ bank.T).max(1))[:3].mean() for i in split.test]
    print(f"the network's nearest good patches: AUC {roc_auc_score(~np.isin(split.test, good), scores):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("experiment", choices=["classes", "defects"])
    parser.add_argument("data")
    parser.add_argument("--leave-out")
    parser.add_argument("--normal")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    parallel.set_jobs(given.jobs)
    dataset = open_data(DataSource(given.data), Progress())
    if given.leave_out:
        names = (dataset.samples[index].name for index in dataset.members(given.leave_out))
        dataset = dataset.with_labelling(dataset.labelling.with_excluded(names))
    classes(dataset) if given.experiment == "classes" else defects(dataset, given.normal)


if __name__ == "__main__":
    main()
