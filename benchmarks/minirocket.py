"""MiniRocket with ridge regression, the peer of `order.py`. It needs aeon, and does not need klgui.

python benchmarks/minirocket.py FOLDER > minirocket.json

FOLDER holds a folder for each set, with `train.csv` and `test.csv`: sample, label, time, then the channels.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from aeon.classification.convolution_based import MiniRocketClassifier
from sklearn.metrics import balanced_accuracy_score


def read(path: Path) -> tuple[list[np.ndarray], np.ndarray]:
    samples = [rows for _, rows in pd.read_csv(path).sort_values("time").groupby("sample")]
    return [rows.iloc[:, 3:].to_numpy(float).T for rows in samples], np.array(
        [rows["label"].iloc[0] for rows in samples]
    )


def padded(series: list[np.ndarray], length: int) -> np.ndarray:
    """With zeros, since it takes only equal lengths."""
    return np.array([np.pad(one, ((0, 0), (0, length - one.shape[1]))) for one in series])


def main() -> None:
    scores = {}
    for path in sorted(Path(sys.argv[1]).glob("*/train.csv")):
        (train, labels), (test, truth) = read(path), read(path.with_name("test.csv"))
        length = max(one.shape[1] for one in train + test)
        model = MiniRocketClassifier(random_state=0).fit(padded(train, length), labels)
        scores[path.parent.name] = 100 * balanced_accuracy_score(truth, model.predict(padded(test, length)))
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
