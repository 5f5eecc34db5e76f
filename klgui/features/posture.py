"""What the points of a pose say at each moment. For a pair, each is the mean over its members."""

from itertools import permutations

import numpy as np

from klgui.data.dataset import Dimension, Motion
from klgui.features.motion import DISTANCE, length, velocity_of

BODY_LENGTH = Dimension("body_length", "m", "Body length")
BEND = Dimension("bend", "rad", "Bend")
HEAD_DIRECTION = Dimension("head_direction", "rad", "Head direction")
FACING = Dimension("facing", "rad", "Facing angle")


def posture_dimensions(motion: Motion) -> tuple[Dimension, ...]:
    if motion.pose is None:
        return ()
    skeleton = motion.skeleton
    other = (DISTANCE, FACING) if skeleton.partner else (FACING,) * (motion.position.shape[1] > 1)
    speeds = (Dimension(f"speed_{name}", "m/s", f"{name} speed") for name in skeleton.followed)
    return BODY_LENGTH, *[BEND] * (len(skeleton.spine) == 3), HEAD_DIRECTION, *other, *speeds


def posture(motion: Motion) -> np.ndarray:
    """Shape (rows, `posture_dimensions`); NaN where a point that it needs is lost."""
    assert motion.pose is not None
    skeleton, position, joints = motion.skeleton, motion.position, len(motion.skeleton.spine)
    pose = motion.pose[..., : position.shape[2]]
    bones = pose[:, :, : joints - 1] - pose[:, :, 1:joints]  # each points forwards
    head, travel = bones[:, :, 0], velocity_of(position, motion)
    travel[length(travel) * motion.step < 1e-9 * length(head)] = np.nan  # only rounding
    bend = [_angle(head, bones[:, :, -1])] * (joints == 3)
    columns = [length(bones).sum(axis=2), *bend, _angle(head, travel)]
    if skeleton.partner:
        columns += [length(pose[:, :, -1] - position), _angle(head, pose[:, :, -1] - position)]
    elif position.shape[1] > 1:
        one, other = np.array(list(permutations(range(position.shape[1]), 2))).T
        columns.append(_angle(head[:, one], position[:, other] - position[:, one]))
    speeds = length(velocity_of(pose[:, :, joints : joints + len(skeleton.followed)], motion))
    return np.column_stack([own.mean(axis=1) for own in (*columns, speeds)])


def _angle(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """From 0 to π, so that left and right count alike."""
    a, b = (own / np.where(length(own) > 0, length(own), np.nan)[..., None] for own in (one, other))
    return 2 * np.arctan2(length(a - b), length(a + b))
