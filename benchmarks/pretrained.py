"""klgui's DINOv2-small against the reference under PyTorch: the same numbers, and the time for each image.

python benchmarks/pretrained.py reference IMAGES   needs torch and transformers, which klgui does not
python benchmarks/pretrained.py accuracy IMAGES --split views:4 --colour grey
"""

import argparse
import time
from collections.abc import Callable

import numpy as np

from klgui.core import parallel
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.densities.embedding import EMBEDDING
from klgui.densities.encoder import Training
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import Trial
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data
from klgui.features.pixels import decoded
from klgui.features.pretrained import weights
from klgui.features.pretrained.network import load_network, prepared

IMAGES = 64


def reference(dataset: Dataset) -> None:
    import torch
    from transformers import Dinov2Model

    torch.set_num_threads(parallel.job_count())
    model = Dinov2Model.from_pretrained(weights.REPOSITORY, revision=weights.REVISION).eval()
    network = load_network(weights.locate(weights.NAME, Progress()))
    chosen = dataset.samples[:: max(len(dataset.samples) // IMAGES, 1)][:IMAGES]
    images = np.array([prepared(decoded(sample.content, dataset.resolved_settings)) for sample in chosen])

    def theirs(together: int) -> np.ndarray:
        with torch.inference_mode():
            batches = torch.from_numpy(images.transpose(0, 3, 1, 2).copy()).split(together)
            tokens = torch.cat([model(batch).last_hidden_state for batch in batches]).numpy()
        return np.stack([tokens[:, 0], tokens[:, 1:].mean(1)], axis=1)

    def ours() -> np.ndarray:
        blocks = parallel.blocks(len(images), 4)
        return np.vstack(
            parallel.parallel_map(lambda block: network.embed(images[block]), blocks, Progress())
        )

    a, b = ours(), theirs(8)
    cosines = np.vecdot(a, b) / np.linalg.norm(a, axis=2) / np.linalg.norm(b, axis=2)
    print(f"Least cosine to the reference: {cosines.min():.6f}")
    jobs: dict[str, Callable[[], object]] = {"klgui": ours}
    jobs |= {f"PyTorch, {n} at once": lambda n=n: theirs(n) for n in (8, 32)}
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(5):  # in turns, since a machine's speed drifts
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - started)
    for name, seconds in best.items():
        print(
            f"{name}: {1000 * seconds / len(images):.1f} ms an image, {seconds / best['klgui']:.2f} x klgui's"
        )


def accuracy(dataset: Dataset, split: str) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    for name, settings in (("auto", {}), ("auto with the network", {"pretrained": weights.NAME})):
        description = RunDescription(dataset.source, dataset.labelling, "auto", settings, split=split)
        trial = Trial.of(description, dataset, Progress())
        print(f"{name}: {trial.run(Progress()).balanced_accuracy:.2%}", flush=True)
    encoder = EMBEDDING.fit(Extractor.of(dataset, {}), Training.of(dataset, trial.batch, 0), {}, Progress())
    rows, targets, scores = encoder.densities(trial.batch, Progress()), dataset.targets, []
    for part in trial.splits:
        peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        predicted = peer.fit(rows[part.train], targets[part.train]).predict(rows[part.test])
        scores.append(balanced_accuracy_score(targets[part.test], predicted))
    print(f"the network with logistic regression: {np.mean(scores):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("experiment", choices=["reference", "accuracy"])
    parser.add_argument("data")
    parser.add_argument("--split", default="views:4")
    parser.add_argument("--colour", choices=["grey", "colour"])
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    parallel.set_jobs(arguments.jobs)
    settings = {"colour": arguments.colour} if arguments.colour else {}
    dataset = open_data(DataSource(arguments.data, settings=settings), Progress())
    reference(dataset) if arguments.experiment == "reference" else accuracy(dataset, arguments.split)


if __name__ == "__main__":
    main()
