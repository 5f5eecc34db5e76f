"""Simulated mouse strokes: a few ways to write each digit, bent, slanted and shaken."""

import numpy as np


def arc(x, y, across, down, start, end):
    """Degrees run clockwise from the right, as on a screen."""
    angles = np.radians(np.linspace(start, end, 24))
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


# In a box one wide and one high. Each way of writing is a list of strokes.
WAYS = {
    "0": [[arc(0.5, 0.5, 0.5, 0.5, 270, -90)], [arc(0.5, 0.5, 0.45, 0.5, 290, -55)]],
    "1": [
        [[(0.5, 0), (0.5, 1)]],
        [[(0.15, 0.3), (0.6, 0), (0.6, 1)]],
        [[(0.2, 0.2), (0.5, 0), (0.5, 1)], [(0.1, 1), (0.9, 1)]],
    ],
    "2": [
        [[*arc(0.5, 0.25, 0.45, 0.25, 190, 390), (0, 1), (1, 1)]],
        [[(0.1, 0.05), (0.8, 0), (0.85, 0.25), (0.05, 1), (1, 0.95)]],
    ],
    "3": [
        [[*arc(0.45, 0.24, 0.45, 0.24, 210, 450), *arc(0.45, 0.74, 0.52, 0.26, 270, 510)]],
        [[(0.1, 0), (0.9, 0), *arc(0.42, 0.7, 0.52, 0.3, 270, 500)]],
    ],
    "4": [
        [[(0.3, 0), (0, 0.62), (1, 0.62)], [(0.72, 0.25), (0.68, 1)]],
        [[(0.72, 1), (0.72, 0), (0, 0.66), (1, 0.66)]],
        [[(0.1, 0), (0.05, 0.5), (0.9, 0.5)], [(0.85, 0), (0.85, 1)]],
    ],
    "5": [
        [[(0.95, 0), (0.15, 0), (0.1, 0.43), *arc(0.45, 0.7, 0.5, 0.3, 240, 510)]],
        [[*arc(0.55, 0.23, 0.45, 0.23, 310, 95), *arc(0.45, 0.73, 0.48, 0.27, 275, 500)]],
    ],
    "6": [
        [[*arc(0.7, 0.65, 0.7, 0.65, 275, 180), *arc(0.5, 0.73, 0.5, 0.27, 180, -170)]],
        [[(0.6, 0), (0.15, 0.4), *arc(0.5, 0.76, 0.47, 0.24, 180, -160)]],
    ],
    "7": [[[(0, 0), (1, 0), (0.35, 1)]], [[(0.05, 0), (0.85, 0), (0.35, 1)], [(0.2, 0.52), (1, 0.5)]]],
    "8": [
        [arc(0.5, 0.23, 0.42, 0.23, 90, 450), arc(0.5, 0.73, 0.5, 0.27, 270, 630)],
        [[*arc(0.5, 0.22, 0.45, 0.22, 400, 140), *arc(0.5, 0.77, 0.45, 0.23, -40, 220), (0.85, 0.35)]],
    ],
    "9": [
        [[*arc(0.48, 0.26, 0.47, 0.26, 360, 0), (0.9, 1)]],
        [[*arc(0.5, 0.26, 0.47, 0.26, 360, 0), *arc(0.45, 0.7, 0.52, 0.3, 0, 140)]],
    ],
}


def digit(name, way, random):
    """Strokes of (seconds, right, down), anywhere on the pad and of any size."""
    height = random.uniform(0.35, 0.8)
    width, slant = height * random.uniform(0.45, 0.85), random.normal(0.05, 0.1)
    corner = random.uniform(0.05, 0.15, 2)
    phases, strokes = random.uniform(0, 2 * np.pi, 2), []
    for corners in WAYS[name][way]:
        corners = np.array(corners, float)
        along = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))
        steps = np.linspace(0, along[-1], 50)
        points = np.column_stack([np.interp(steps, along, values) for values in corners.T])
        points += 0.04 * np.sin(5 * points[:, ::-1] + phases) + random.normal(0, 0.02, 2)
        points += random.normal(0, 0.008, points.shape)
        x, y = points[:, 0] * width + slant * height * (1 - points[:, 1]), points[:, 1] * height
        strokes.append(np.column_stack([steps, x + corner[0], y + corner[1]]))
    return tuple(strokes)


def line(seconds, length=0.9):
    """Straight across the pad at an even speed."""
    along = np.linspace(0, 1, 60)
    return (np.column_stack([along * seconds, 0.05 + along * length, np.full(60, 0.5)]),)
