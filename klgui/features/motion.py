"""What is measured on a track, a pair or a larger group at each moment.

NaN means "not defined here". No difference is taken between rows of different pieces.
"""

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
MOTION_DIMENSIONS = (
    SPEED,
    ACCELERATION,
    TURNING_RATE,
    DISTANCE,
    GROUP_SPEED,
    VELOCITY_DIFFERENCE,
    HEIGHT_DIFFERENCE,
    ABREAST,
    DEPTH,
)


def motion_dimensions(motion: Motion) -> tuple[Dimension, ...]:
    if motion.position.shape[1] == 1:
        return SPEED, ACCELERATION, TURNING_RATE
    height = () if motion.height is None else (HEIGHT_DIFFERENCE,)
    return DISTANCE, GROUP_SPEED, VELOCITY_DIFFERENCE, *height, ABREAST, DEPTH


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
        return np.column_stack(
            [length(velocity[:, 0]), speeding, turning_rate(still, *moves_around(motion, 1))]
        )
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
