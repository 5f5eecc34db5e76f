"""`auto` on series in which order matters, beside MiniRocket. Balanced accuracy in %.

python benchmarks/order.py FOLDER [--peer minirocket.json]

FOLDER holds a folder for each set, with `train.csv` and `test.csv`. `minirocket.py` makes the peer's scores.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.description import RunDescription
from klgui.evaluation.run import run
from klgui.features.loading import open_data


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path)
    arguments = parser.parse_args()
    peer = json.loads(arguments.peer.read_text()) if arguments.peer else {}
    scores = []
    print(f"{'':20}  auto  MiniRocket  seconds")
    for path in sorted(arguments.folder.glob("*/train.csv")):
        dataset = open_data(DataSource(str(path)), Progress())
        test = DataSource(str(path.with_name("test.csv")))
        result = run(
            RunDescription(dataset.source, dataset.labelling, "auto", test=test), dataset, Progress()
        )
        own, other = 100 * result.balanced_accuracy, peer.get(path.parent.name, np.nan)
        scores.append((own, other))
        print(f"{path.parent.name:20}{own:6.1f}{other:12.1f}{result.seconds:9.1f}", flush=True)
    print("{:20}{:6.1f}{:12.1f}".format("Mean", *np.mean(scores, axis=0)))


if __name__ == "__main__":
    main()
