"""A cell and its daughters under one id, taken apart into branches."""

import numpy as np

_MISSED_FRAMES = 3  # that a branch may skip


def forks(time: np.ndarray) -> bool:
    """Whether one row at each time gives way to several for good."""
    several = np.unique(time, return_counts=True)[1] > 1
    first = int(several.argmax())
    return first >= 3 and len(several) - first >= 3 and bool(several[first:].all())


def branches(time: np.ndarray, position: np.ndarray) -> list[list[int]]:
    """The rows of each branch. `position` is (rows, axes).

    Spots are linked from frame to frame by the least total squared distance. Where one is left over, the
    nearest branch has divided: it ends, and each daughter starts a new one.
    """
    from scipy.optimize import linear_sum_assignment

    order = np.argsort(time, kind="stable")
    found: list[list[int]] = []
    seen: dict[int, int] = {}  # living branch -> the last frame that it was in
    for frame, rows in enumerate(np.split(order, np.flatnonzero(np.diff(time[order])) + 1)):
        living = [branch for branch, last in seen.items() if frame - last <= _MISSED_FRAMES + 1]
        seen = {branch: seen[branch] for branch in living}
        ends = position[[found[branch][-1] for branch in living]]
        cost = ((position[rows][:, None] - ends[None]) ** 2).sum(axis=2)
        links = dict(zip(*linear_sum_assignment(cost), strict=True))
        divided = {cost[spot].argmin() for spot in range(len(rows)) if spot not in links and living}
        for place in divided:
            del seen[living[place]]
        for spot, row in enumerate(rows):
            if spot in links and links[spot] not in divided:
                branch = living[links[spot]]
            else:
                branch = len(found)
                found.append([])
            found[branch].append(int(row))
            seen[branch] = frame
    return found
