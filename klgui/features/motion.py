"""What is measured on a track, a pair or a larger group at each moment.

NaN means "not defined here". No difference is taken between rows of different pieces.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, permutations

import numpy as np

from klgui.data.dataset import Dimension, Motion

# From one step to the next, a change of speed is mostly the noise in the positions.
ACCELERATION_LAG = 5

SPEED = Dimension("speed", "m/s", "Speed")
ACCELERATION = Dimension("acceleration", "m/s²", "Acceleration")
TURNING_RATE = Dimension("turning_rate", "rad/s", "Turning rate")
DISTANCE = Dimension("distance", "m", "Distance")
GROUP_SPEED = Dimension("group_speed", "m/s", "Group speed")
VELOCITY_DIFFERENCE = Dimension("velocity_difference", "m/s", "Velocity difference")
HEIGHT_DIFFERENCE = Dimension("height_difference", "m", "Height difference")
ABREAST = Dimension("abreast", "m", "Distance abreast")
DEPTH = Dimension("depth", "m", "Distance in depth")
_OF_ONE = SPEED, ACCELERATION, TURNING_RATE
_OF_GROUP = DISTANCE, GROUP_SPEED, VELOCITY_DIFFERENCE, HEIGHT_DIFFERENCE, ABREAST, DEPTH
MOTION_DIMENSIONS = *_OF_ONE, *_OF_GROUP

_SHORT = 1000  # rows

Measuring = Callable[[Motion, np.ndarray], np.ndarray]  # from a joined motion and the lengths of its parts
BODY_LENGTH = Dimension("body_length", "m", "Body length")
BEND = Dimension("bend", "rad", "Bend")
HEAD_DIRECTION = Dimension("head_direction", "rad", "Head direction")
FACING = Dimension("facing", "rad", "Facing angle")


def motion_dimensions(motion: Motion) -> tuple[Dimension, ...]:
    if motion.position.shape[1] == 1:
        return _OF_ONE
    return tuple(one for one in _OF_GROUP if one is not HEIGHT_DIFFERENCE or motion.height is not None)


def observe(motion: Motion, lengths: np.ndarray | None = None) -> np.ndarray:
    """Shape (rows, dimensions): `motion_dimensions` in SI units, then any channels in their own units.

    `lengths` are those of the motions that were joined into this one.
    """
    movement = _movement(motion, _rounding_speed(motion, [len(motion.piece)] if lengths is None else lengths))
    if motion.channels is None:
        return movement
    # A group's channel is the mean over its members, where all have a value.
    return np.column_stack([movement, motion.channels.mean(axis=1)])


def velocity_of(position: np.ndarray, motion: Motion) -> np.ndarray:
    """Of any positions along the motion's rows: the mean of the steps before and after, or the one known."""
    moves = np.diff(position, axis=0) / motion.step
    moves[np.diff(motion.piece) != 0] = np.nan
    edge = np.full((1, *moves.shape[1:]), np.nan)
    before, after = np.concatenate([edge, moves]), np.concatenate([moves, edge])
    return np.where(np.isnan(before), after, np.where(np.isnan(after), before, (before + after) / 2))


def _movement(motion: Motion, still: np.ndarray) -> np.ndarray:
    velocity = velocity_of(motion.position, motion)
    if motion.position.shape[1] == 1:
        speeding = acceleration(*moves_around(motion, ACCELERATION_LAG))
        turning = turning_rate(still, *moves_around(motion, 1))
        return np.column_stack([length(velocity[:, 0]), speeding, turning])
    return _group(motion, velocity, still)


def moves_around(motion: Motion, lag: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre's mean velocity over `lag` steps before and after each row, and the time that is.

    Rows nearer the end of a piece take the values of the last row with room, and a short piece takes a
    shorter lag. The two stretches are always equally long, or a curve would look like a change of speed.
    """
    starts = np.flatnonzero(np.diff(motion.piece, prepend=motion.piece[0] - 1))
    sizes = np.diff(starts, append=len(motion.piece))
    first, last = starts.repeat(sizes), (starts + sizes - 1).repeat(sizes)
    reach = np.minimum(lag, (last - first) // 2)
    rows = np.arange(len(first)).clip(first + reach, last - reach)
    time = np.where(reach > 0, reach * motion.step, np.nan)
    centre = motion.position[:, 0] if motion.position.shape[1] == 1 else motion.position.mean(axis=1)
    here = centre.take(rows, axis=0)
    before, after = here - centre.take(rows - reach, axis=0), centre.take(rows + reach, axis=0) - here
    return before / time[:, None], after / time[:, None], time


def turning_rate(still: np.ndarray, before: np.ndarray, after: np.ndarray, time: np.ndarray) -> np.ndarray:
    incoming, outgoing = _direction(before, still), _direction(after, still)
    return 2 * np.arctan2(length(outgoing - incoming), length(outgoing + incoming)) / time


def acceleration(before: np.ndarray, after: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The change of speed, whose sign tells starting from stopping."""
    return (length(after) - length(before)) / time


def _group(motion: Motion, velocity: np.ndarray, still: np.ndarray) -> np.ndarray:
    """The speed of the centre; everything else is the mean over all pairs of members."""
    members = velocity.shape[1]
    centre = velocity.mean(axis=1)
    heading = _direction(centre, still)[:, None]
    total = np.zeros((len(velocity), 5 if motion.height is None else 6))
    for one in range(members - 1):
        own, others = np.s_[:, one : one + 1], np.s_[:, one + 1 :]
        apart = motion.position[others] - motion.position[own]
        along = (apart * heading).sum(axis=2)
        total[:, 0] += length(apart).sum(axis=1)
        total[:, 2] += length(velocity[others] - velocity[own]).sum(axis=1)
        if motion.height is not None:
            total[:, 3] += np.abs(motion.height[others] - motion.height[own]).sum(axis=1)
        total[:, -2] += length(apart - along[..., None] * heading).sum(axis=1)
        total[:, -1] += np.abs(along).sum(axis=1)
    total /= members * (members - 1) / 2
    total[:, 1] = length(centre)
    return total


def _rounding_speed(motion: Motion, lengths: np.ndarray | list[int]) -> np.ndarray:
    """For each row, a speed so low that only rounding can have made it."""
    places, starts = motion.position.reshape(len(motion.position), -1), np.cumsum(lengths) - lengths
    offset = np.abs(places[starts]).max(axis=1)
    extent = np.maximum.reduceat(np.abs(places - places[starts].repeat(lengths, axis=0)), starts).max(axis=1)
    return np.repeat((1e-14 * offset + 1e-9 * extent) / motion.step, lengths)


def _direction(velocity: np.ndarray, still: np.ndarray) -> np.ndarray:
    speed = length(velocity)
    return velocity / np.where(speed > still, speed, np.nan)[..., None]


def length(vectors: np.ndarray) -> np.ndarray:
    """Axis by axis, which is several times quicker than a sum along two or three numbers."""
    return np.sqrt(sum(np.square(vectors[..., axis]) for axis in range(vectors.shape[-1])))


def each_measured(motions: Sequence[Motion], measure: Measuring) -> list[np.ndarray]:
    """The rows that `measure` gives for each motion. Short ones lie end to end, and take one pass."""
    alike: dict[tuple, list[int]] = {}
    for place, one in enumerate(motions):
        # A long one gains nothing from company.
        form = one.step, one.position.shape[1:], one.height is None, one.channels is None
        alike.setdefault(form if len(one.piece) <= _SHORT else (place,), []).append(place)
    found: dict[int, np.ndarray] = {}
    for places in alike.values():
        lengths = [len(motions[place].piece) for place in places]
        rows = measure(_joined([motions[place] for place in places], lengths), np.array(lengths))
        spans = pairwise(accumulate(lengths, initial=0))
        found |= {place: rows[start:stop] for place, (start, stop) in zip(places, spans, strict=True)}
    return [found[place] for place in range(len(motions))]


def _joined(motions: Sequence[Motion], lengths: list[int]) -> Motion:
    """Each begins a new piece, so nothing is computed from one into the next."""

    def end_to_end(name: str) -> np.ndarray:
        return np.concatenate([getattr(one, name) for one in motions])

    first, breaks = motions[0], np.diff(end_to_end("piece"), prepend=0) != 0
    breaks[np.cumsum(lengths[:-1], dtype=np.intp)] = True
    height = None if first.height is None else end_to_end("height")
    channels = None if first.channels is None else end_to_end("channels")
    return Motion(first.step, end_to_end("time"), end_to_end("position"), breaks.cumsum(), height, channels)


def posture_dimensions(motion: Motion) -> tuple[Dimension, ...]:
    if motion.pose is None:
        return ()
    skeleton = motion.skeleton
    other = (DISTANCE, FACING) if skeleton.partner else (FACING,) * (motion.position.shape[1] > 1)
    speeds = (Dimension(f"speed_{name}", "m/s", f"{name} speed") for name in skeleton.followed)
    return BODY_LENGTH, *[BEND] * (len(skeleton.spine) == 3), HEAD_DIRECTION, *other, *speeds


def posture(motion: Motion) -> np.ndarray:
    """Shape (rows, `posture_dimensions`), a pair's as its mean; NaN where a needed point is lost."""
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
