"""Simulated data sets of any size, whose classes overlap so that no method gets them all right."""

from pathlib import Path

import numpy as np
from PIL import Image

# Each class's share of the samples, its speed in m/s, its turning in rad/s, and its sway in m/s.
_MOVERS = {
    "brisk": (0.35, 1.5, 0.3, 0.1),
    "slow": (0.35, 1.0, 0.3, 0.1),
    "winding": (0.28, 1.2, 0.7, 0.1),
    "limping": (0.02, 1.1, 0.3, 0.35),
}
_STEP, _SIDE, _PATTERNS = 0.2, 32, 10


def write_tracks(path: Path, count: int) -> Path:
    """One table of tracks with 20 to 60 positions each. One class in fifty samples is rare."""
    random, names = np.random.default_rng(count), list(_MOVERS)
    with path.open("w") as file:
        file.write("sample,label,time,x,y\n")
        for number, name in enumerate(random.choice(names, count, p=[row[0] for row in _MOVERS.values()])):
            speed, turning, sway = _MOVERS[name][1:] * random.lognormal(0, [0.15, 0.3, 0.3])
            time = _STEP * np.arange(random.integers(20, 61))
            heading = random.uniform(0, 7) + np.cumsum(random.normal(0, turning * _STEP, len(time)))
            pace = speed + sway * np.sin(5 * time + random.uniform(0, 7))
            place = np.cumsum(_STEP * pace * [np.cos(heading), np.sin(heading)], axis=1)
            place += random.uniform(0, 100, (2, 1)) + random.normal(0, 0.005, place.shape)
            rows = zip(time.tolist(), *place.tolist(), strict=True)
            file.writelines(f"t{number},{name},{t:.1f},{x:.3f},{y:.3f}\n" for t, x, y in rows)
    return path


def write_classes(path: Path, count: int) -> Path:
    """One table with five samples of each class, each of 20 rows in three dimensions."""
    random = np.random.default_rng(count)
    with path.open("w") as file:
        file.write("sample,label,a,b,c\n")
        for number, centre in enumerate(random.normal(0, 2, (count, 3)).repeat(5, axis=0)):
            rows = centre + random.normal(0, 1, (20, 3))
            file.writelines(f"s{number},c{number // 5},{a:.3f},{b:.3f},{c:.3f}\n" for a, b, c in rows)
    return path


def write_images(folder: Path, count: int) -> Path:
    """Noisy colour stripes of 32 x 32 pixels, in ten classes by their direction and width."""
    random, (down, across) = np.random.default_rng(count), np.indices((_SIDE, _SIDE))
    for number in range(count):
        kind = number % _PATTERNS
        angle = np.pi * (kind // 2 + random.normal(0, 0.25)) / (_PATTERNS // 2)
        waves = (0.6, 0.9)[kind % 2] * random.lognormal(0, 0.12)
        stripes = np.sin(waves * (down * np.sin(angle) + across * np.cos(angle)) + random.uniform(0, 7))
        light = random.uniform(90, 160, 3) + random.uniform(15, 50) * stripes[..., None]
        pixels = (light + random.normal(0, 15, light.shape)).clip(0, 255).astype(np.uint8)
        (own := folder / f"pattern{kind}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(own / f"{number}.png", compress_level=1)
    return folder
