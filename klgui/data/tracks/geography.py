"""Longitude and latitude into metres, on a sphere.

No single map keeps lengths everywhere. So a track is resampled in space, where there is no pole
and no date line, and then rolled out on a plane, which keeps each step's length and each turn.
"""

import numpy as np

EARTH_RADIUS = 6_371_008.8


def on_globe(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """Unit vectors from the Earth's centre; shape (3, points)."""
    lon, lat = np.radians(longitude), np.radians(latitude)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def degrees_of(points: np.ndarray) -> np.ndarray:
    """(points, 3) on the globe as longitudes and latitudes, shape (2, points)."""
    x, y, z = points.T
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])


def rolled_out(points: np.ndarray) -> np.ndarray:
    """(rows, members, 3) on the globe as (rows, members, 2) in metres, starting at 0 with north up."""
    points = _unit(points)
    lead = points[:, 0]
    leaving, arriving = _towards(lead[:-1], lead[1:]), -_towards(lead[1:], lead[:-1])
    # North swings round along a great circle; carrying that angle along keeps a straight track straight.
    swing = np.where(np.abs(leaving) > 1e-6, np.angle(leaving * arriving.conj()), 0.0)
    turn = np.exp(1j * np.r_[0.0, np.cumsum(swing)])
    path = np.r_[0.0, np.cumsum(leaving * turn[:-1])]
    plane = path[:, None] + _towards(lead[:, None], points) * turn[:, None]
    return np.stack([plane.real, plane.imag], axis=2)


def middle_of(points: np.ndarray) -> np.ndarray:
    """The unit vector amid (points, 3) on the globe."""
    mean = points.mean(axis=0)
    return _unit(mean if np.linalg.norm(mean) > 1e-6 else points[0])


def projected(points: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """(points, 3) on the globe as (points, 2) in metres, for showing many tracks together.

    It is the azimuthal equidistant map: distances and bearings from `middle` are true, and north is up there.
    """
    plane = _towards(middle, _unit(points))
    return np.column_stack([plane.real, plane.imag])


def unprojected(plane: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """The reverse of `projected`."""
    lon, arc = np.arctan2(middle[1], middle[0]), np.linalg.norm(plane, axis=1, keepdims=True) / EARTH_RADIUS
    east = np.array([-np.sin(lon), np.cos(lon), 0.0])
    return np.cos(arc) * middle + np.sin(arc) * (_unit(plane) @ np.stack([east, np.cross(middle, east)]))


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=-1, keepdims=True), 1e-300)


def _towards(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The great-circle step as east + north * 1j, in metres."""
    lon = np.arctan2(start[..., 1], start[..., 0])
    east = np.stack([-np.sin(lon), np.cos(lon), np.zeros_like(lon)], axis=-1)
    chord = end - start
    bearing = np.angle((chord * east).sum(axis=-1) + 1j * (chord * np.cross(start, east)).sum(axis=-1))
    arc = 2 * np.arcsin(np.minimum(np.linalg.norm(chord, axis=-1) / 2, 1.0))
    # Under a micrometre is rounding, which must not give a standing animal a heading.
    return np.where(arc > 1e-13, EARTH_RADIUS * arc, 0.0) * np.exp(1j * bearing)
