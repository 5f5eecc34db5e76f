"""How many planted near-copies are found, how many samples are flagged without any, and how long it takes.

python benchmarks/duplicates.py [DATA ...]   By default, the demos and 100,000 simulated tracks.
"""

import io
import sys
import time

import numpy as np
from msgspec import structs
from PIL import Image

from klgui.core import cache
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Motion, Observations, Picture
from klgui.data.images.pictures import ArrayPicture
from klgui.evaluation.duplicates import resemblance
from klgui.evaluation.splits import default_plan
from klgui.evaluation.units import units_of
from klgui.features.batch import evenly
from klgui.features.loading import open_data

RESAVED = {"JPEG 95": (95, 1), "JPEG 75": (75, 1), "JPEG 50": (50, 1), "JPEG 85, 80% size": (85, 0.8)}
ROUNDED = {"3 decimals": 3, "2 decimals": 2, "1 decimal": 1}


def resaved(picture: Picture, quality: int, scale: float) -> Picture:
    image, file = Image.fromarray(picture.pixels(None, True).round().astype(np.uint8)), io.BytesIO()
    image = image.resize([round(scale * side) for side in image.size], Image.Resampling.LANCZOS)
    image.save(file, "JPEG", quality=quality)
    return ArrayPicture(np.array(Image.open(file)))


def rounded(content: Motion | Observations, decimals: int) -> Motion | Observations:
    if isinstance(content, Observations):
        return Observations(content.values.round(decimals))
    return structs.replace(content, position=content.position.round(decimals))


def measure(name: str, contents: list) -> None:
    started = time.perf_counter()
    numbers = resemblance(contents, Progress())["copies"]
    seconds, distinct = time.perf_counter() - started, len({content.digest for content in contents})
    print(f"{name}: {len(contents):,} samples, {len(contents) - distinct} identical, ", end="")
    print(f"{distinct - len(set(numbers))} near-copies, {seconds:.1f} s")
    if isinstance(contents[0], Motion | Observations):
        ways = {title: lambda c, d=decimals: rounded(c, d) for title, decimals in ROUNDED.items()}
    else:
        ways = {title: lambda c, how=how: resaved(c, *how) for title, how in RESAVED.items()}
    # Each way is planted on samples of its own, so that one search serves all.
    chosen = evenly(len(contents), 100 * len(ways))
    copies = [list(ways.values())[n % len(ways)](contents[index]) for n, index in enumerate(chosen)]
    numbers = resemblance([*contents, *copies], Progress())["copies"]
    found = numbers[chosen] == numbers[len(contents) :]
    print("  found:", ", ".join(f"{t} {found[n :: len(ways)].mean():.0%}" for n, t in enumerate(ways)))


def main() -> None:
    cache.set_enabled(False)
    for location in sys.argv[1:] or ("demo:pairs", "demo:objects", "demo:digits"):
        dataset = open_data(DataSource(location), Progress())
        measure(location, [sample.content for sample in dataset.samples])
        units = units_of(dataset, Progress())
        twinned = np.count_nonzero(np.bincount(units.twins)[units.twins] > 1)
        print(f"  {twinned} copies or look-alikes, {units.chained.sum()} in chains: {default_plan(dataset)}")
    if not sys.argv[1:]:
        walks = np.random.default_rng(0).normal(0, 1, (100_000, 30, 1, 2)).cumsum(1)
        measure("simulated walks", [Motion(1.0, np.arange(30.0), w, np.zeros(30, int)) for w in walks])


if __name__ == "__main__":
    main()
