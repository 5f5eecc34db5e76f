"""Simulated pose files, as DeepLabCut writes them."""

import numpy as np


def walking(turned=0.0, ahead=0.0, fixed=True):
    """Each point's positions: a body of 20 and 30 pixels that walks 2 a frame along x, past four corners."""
    centre = np.column_stack([100 + ahead + 2.0 * np.arange(100), np.full(100, 200.0)])
    head = 20 * np.array([np.cos(turned), np.sin(turned)])
    points = {
        "nose": centre + head,
        "ear": centre + np.array([12, 5]),
        "centre": centre,
        "tailbase": centre - (30, 0),
    }
    corners = {"c1": (150, 150), "c2": (200, 150), "c3": (200, 250), "c4": (150, 250)} if fixed else {}
    return points | {name: np.full((100, 2), place, float) for name, place in corners.items()}


def write_poses(path, animals):
    columns = [
        (who, name, axis) for who, own in animals.items() for name in own for axis in ("x", "y", "likelihood")
    ]
    who, names, axes = zip(*columns, strict=True)
    head = [
        ("scorer", *["net"] * len(who)),
        *[("individuals", *who)] * any(who),
        ("bodyparts", *names),
        ("coords", *axes),
    ]
    blocks = [
        np.column_stack([np.nan_to_num(xy, nan=5), np.isfinite(xy[:, 0])])
        for own in animals.values()
        for xy in own.values()
    ]
    rows = [(str(frame), *map(str, row)) for frame, row in enumerate(np.hstack(blocks).tolist())]
    path.write_text("\n".join(map(",".join, head + rows)))
    return path
