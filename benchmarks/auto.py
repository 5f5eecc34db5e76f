"""`auto` against a random forest and the single methods, and what each of its views adds.

python benchmarks/auto.py DATA SPLIT [--singles] [--set KEY=VALUE ...]

All scores are balanced accuracies in %, on the same splits.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.fusion import FusedTransformer, FusionLearner, suits
from klgui.classifiers.leave_one_out import balancing
from klgui.core.parallel import single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.densities.encoder import Training
from klgui.evaluation.coverage import calibration_error
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import methods_for, resolve
from klgui.evaluation.run import Trial, run
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data


def forest(trial: Trial) -> float:
    """On each dimension's mean, SD and five quantiles."""

    def summary(bag: np.ndarray) -> np.ndarray:
        return np.vstack(
            [np.nanmean(bag, 0), np.nanstd(bag, 0), np.nanquantile(bag, [0.05, 0.25, 0.5, 0.75, 0.95], 0)]
        )

    with warnings.catch_warnings(action="ignore"):  # a dimension may be missing throughout a sample
        every = trial.batch.at(np.arange(len(trial.dataset.samples)))
        rows = np.array(every.map_bags(Extractor.of(trial.dataset, {}), summary, Progress()))
    rows, targets = rows.reshape(len(rows), -1), trial.dataset.targets
    scores = []
    for split in trial.splits:
        model = RandomForestClassifier(300, class_weight="balanced", random_state=0).fit(
            rows[split.train], targets[split.train]
        )
        scores.append(balanced_accuracy_score(targets[split.test], model.predict(rows[split.test])))
    return 100 * float(np.mean(scores))


def ablation(trial: Trial) -> dict[tuple[str, str], float]:
    """The score with all views, with each alone, and with each left out."""
    method = resolve("auto", trial.dataset, {})
    views = [view for view in method.views if suits(view, trial.batch, Progress())]

    def learner_of(kept: Iterable[int]) -> FusionLearner:
        return FusionLearner(replace(method, views=tuple(views[k] for k in kept)))

    every = range(len(views))
    cases = {("all views", ""): list(every)}
    for place, view in enumerate(views):
        cases[view.title, "alone"] = [place]
        cases[view.title, "left out"] = [other for other in every if other != place]
    scores = defaultdict(list)
    for split in trial.splits:
        targets = trial.dataset.targets[split.train]
        transformer, _ = learner_of(every).fit_transform(
            Training(trial.batch.at(split.train), targets, 0), Progress()
        )
        evidence = transformer.transform(trial.batch.at(split.test), None, Progress())
        problem = NodeProblem(np.arange(len(targets)), targets, balancing(targets))
        for case, kept in cases.items():
            some = FusedTransformer(
                tuple(transformer.views[k] for k in kept), tuple(transformer.titles[k] for k in kept)
            )
            head = learner_of(kept).fit_head(some, None, problem, Progress())
            predicted = head.scores(evidence[kept], Progress()).argmax(1)
            scores[case].append(balanced_accuracy_score(trial.dataset.targets[split.test], predicted))
    return {case: 100 * float(np.mean(found)) for case, found in scores.items()}


def against_singles(dataset: Dataset, split: str) -> None:
    for method in methods_for(dataset.kind):
        if method.name != "custom":
            result = run(
                RunDescription(dataset.source, dataset.labelling, method.name, split=split),
                dataset,
                Progress(),
            )
            gap = 100 * calibration_error(result)
            print(
                f"{method.name}: {100 * result.balanced_accuracy:.1f} (confidence off by {gap:.1f})",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("split")
    parser.add_argument("--singles", action="store_true", help="every method, in place of the ablation")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="an import setting")
    arguments = parser.parse_args()
    settings = dict(item.split("=", 1) for item in arguments.set)
    dataset = open_data(DataSource(arguments.data, settings=settings), Progress())
    trial = Trial.of(
        RunDescription(dataset.source, dataset.labelling, "auto", split=arguments.split), dataset, Progress()
    )
    if dataset.kind != "images":
        print(f"random forest: {forest(trial):.1f}", flush=True)
    if arguments.singles:
        against_singles(dataset, arguments.split)
    else:
        with single_threaded_blas():
            for (view, case), score in ablation(trial).items():
                print(f"{view} {case}: {score:.2f}")


if __name__ == "__main__":
    main()
