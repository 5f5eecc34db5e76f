"""Damages small files at random and opens them. The only right outcomes are data, a question or a refusal.

python benchmarks/fuzz.py [--rounds 3000] [--seed 0]     (Linux; it caps its own memory and time)
"""

import argparse
import random
import resource
import signal
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.data.plan import DataSource
from klgui.features.loading import open_data
from tests.data.images.writers import SCENE, annotated, dicom, png
from tests.data.tables import writers

MOST_BYTES, MOST_SECONDS = 3 * 2**30, 20
PIECES = [
    b"",
    b",",
    b";",
    b'"',
    b"\n",
    b"\0",
    b" ",
    b"-9999",
    b"1e400",
    b"nan",
    b"\xff\xff\xff\x7f",
    b"<",
    b"0",
    b"a",
]


def studies() -> list[dict[str, bytes | str]]:
    """Each is some files, of which the first gets damaged."""
    paths = writers.walks(0, 2, 12)
    track = writers.LAYOUTS["long.csv"](paths)
    found: list[dict[str, bytes | str]] = [{name: write(paths)} for name, write in writers.LAYOUTS.items()]
    found.append({"a.fit": writers.fit(paths[0])})
    found.append({"a.ts": "@classLabel true u v\n@data\n1,2,3:4,5,6:u\n1,2:2,3:v\n"})
    found.append({"labels.csv": "id,label,subject\n1,a,s\n2,b,t\n", "t.csv": track})
    found.append({"bouts.csv": "id,start,end,label\n1,0,0:05,a\n1,6,11,b\n2,0,11,a\n", "t.csv": track})
    found += [annotated(form) for form in ("voc", "coco", "yolo")]
    found.append({"metadata.jsonl": '{"file_name": "a.png", "label": "u"}\n' * 2, "a.png": png(SCENE)})
    found.append({"a.dcm": dicom(SCENE.astype("int16"))})
    found.append({"a_mask.png": png(SCENE // 200), "a.png": png(SCENE)})
    found.append({"a.npz": writers.in_memory(lambda file: np.savez(file, x=[SCENE] * 3, y=[0, 1, 0]))})
    return found


def damaged(content: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice((1, 1, 2, 5))):
        at, piece = chance.randrange(len(content) + 1), chance.choice([*PIECES, chance.randbytes(1)])
        at = chance.choice((at, at % 200))  # headers matter most
        content = content[:at] + piece + content[at + chance.choice((0, len(piece), 1, 30, 10**6)) :]
    return content


class TooSlow(BaseException):
    """No handler of ordinary errors may swallow it."""


def too_slow(*_: object) -> None:
    raise TooSlow


def outcome(folder: Path) -> str:
    signal.alarm(MOST_SECONDS)
    try:
        open_data(DataSource(str(folder)), Progress(), need_classes=False)
        return "data"
    except KlguiError as error:
        return "question" if isinstance(error, AmbiguousInputError) else "refusal"
    except (Exception, TooSlow):
        traceback.print_exc(limit=-3)
        return "fault"
    finally:
        signal.alarm(0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0, help="of the first round; each round has its own")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGALRM, too_slow)
    counts, every = Counter[str](), studies()
    for seed in range(options.seed, options.seed + options.rounds):
        files = every[seed % len(every)]
        with tempfile.TemporaryDirectory() as folder:
            for place, (name, content) in enumerate(files.items()):
                data = content.encode() if isinstance(content, str) else content
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data if place else damaged(data, random.Random(seed)))
            counts[found := outcome(Path(folder))] += 1
        if found == "fault":
            print(f"A fault with the seed {seed}, in {next(iter(files))}", file=sys.stderr)
    print(dict(counts))
    return int("fault" in counts)


if __name__ == "__main__":
    sys.exit(main())
