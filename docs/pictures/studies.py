"""Simulated files for the three studies of the manual, laid out as their pages describe."""

from pathlib import Path

import numpy as np
from PIL import Image


def photos(home: Path) -> Path:
    """Striped leaves: the species sets the stripes, and each plant has its own shade."""
    random, folder = np.random.default_rng(0), home / "simulated photos"
    folder.mkdir()
    lines = ["file,species,specimen,day"]
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    for number in range(72):
        plant, kind = number // 4, number // 4 % 3
        turn, own = random.uniform(-0.6, 0.6), np.random.default_rng(plant).normal(size=4)
        along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
        veins = np.cos((14 + 4 * kind + 2 * own[3]) * (along - np.abs(across)))[..., None]
        leaf = np.abs(across) < (0.45 + 0.04 * kind) * (1 - (along / 0.9) ** 2)
        pixels = np.where(leaf[..., None], (70, 130, 60) + 14 * own[:3] + 22 * veins, 225)
        pixels = (pixels + random.normal(0, 4, pixels.shape)).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"IMG_{412 + number:04}.png")
        lines.append(
            f"IMG_{412 + number:04}.png,{('alder', 'beech', 'elm')[kind]},s{plant + 1},{number % 4 + 1}"
        )
    (folder / "sheet.csv").write_text("\n".join(lines), encoding="utf-8")
    return folder


def tracks(home: Path) -> Path:
    random, lines = np.random.default_rng(0), ["track,species,specimen,day,treatment,time (s),x (mm),y (mm)"]
    for number in range(72):
        specimen, kind = number // 4, number // 4 % 3
        fields = f"t{number + 1},{('ant', 'beetle', 'mite')[kind]},s{specimen + 1},{number % 4 + 1}"
        heading = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.2 + 0.1 * kind, 60))
        steps = random.gamma(6, (3 - 0.5 * kind) * random.uniform(0.8, 1.2) / 6, (60, 1))
        path = random.uniform(0, 300, 2) + np.cumsum(steps * np.c_[np.cos(heading), np.sin(heading)], axis=0)
        lines += [
            f"{fields},{('dry', 'wet')[specimen % 2]},{t},{x:.2f},{y:.2f}" for t, (x, y) in enumerate(path)
        ]
    file = home / "simulated tracks.csv"
    file.write_text("\n".join(lines), encoding="utf-8")
    return file


def recordings(home: Path) -> Path:
    """Six animals with a sensor, each in bouts of three behaviours."""
    random, lines = np.random.default_rng(0), ["subject,time (s),behaviour,sway,bounce"]
    forms = {"resting": (0.05, 0.3), "grazing": (0.35, 0.8), "walking": (0.5, 1.3)}
    for subject in range(6):
        time = 0.0
        for name in [*random.permutation(list(forms))] * 3:
            size, pace = np.multiply(forms[name], random.uniform(0.75, 1.25, 2))
            for _ in range(random.integers(120, 260)):
                sway, bounce = size * np.sin(np.array([6, 12]) * pace * time) + random.normal(0, 0.15, 2)
                lines.append(f"cow {subject + 1},{time:.1f},{name},{sway:.2f},{bounce:.2f}")
                time += 0.1
    file = home / "simulated recordings.csv"
    file.write_text("\n".join(lines), encoding="utf-8")
    return file
