"""Counting a pose once: a long rest would otherwise outweigh all the movement of a log."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from calib.host.kinds import Array

_CELL_STEPS = 6  # Usual steps between rows. Rows within a cell of this size are one place.
_REST_RADIUS = 0.12  # Of the size of the movement.
_FACES = 6  # So many equal rests are a method, as for an accelerometer, and are left alone.
_LONG_REST, _LONG_SHARE = 3, 0.08  # Times the last of those, and of the whole log.
_FEWEST_KEPT = 4  # Rows of a rest.
# A rest's noise is within this many steps of its middle, and fills a volume: its nearest tenth
# is under this share of the way to its furthest. A whole tumble beside a magnet is a shell.
_NOISE_STEPS, _HOLLOW = 10, 0.5


@dataclass(frozen=True)
class Rest:
    """The rows within `radius` of `middle`, a `share` of the log. One in `stride` is kept."""

    middle: Array
    radius: float
    share: float
    stride: int

    def surplus(self, rows: Array, places: Array) -> Array:
        """Which rows to pass over, given their places in the log."""
        is_near = np.linalg.norm(rows - self.middle, axis=1) <= self.radius
        return np.asarray(is_near & (places % self.stride != 0))


def _usual_step(rows: Array) -> float:
    steps = np.linalg.norm(np.diff(rows, axis=0), axis=1)
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def _size_of_movement(rows: Array) -> float:
    """However few of the rows move, and whatever spikes there are."""
    steady = np.median([rows[:-2], rows[1:-1], rows[2:]], axis=0)
    cells = np.floor(steady / (_CELL_STEPS * _usual_step(rows) or 1))
    places = steady[np.unique(cells, axis=0, return_index=True)[1]]
    return max(
        float(np.quantile(np.linalg.norm(some - np.median(some, axis=0), axis=1), 0.8))
        for some in (places, rows)
    )


def _is_noise(rows: Array) -> bool:
    distances = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    near, usual, far = np.quantile(distances, [0.1, 0.5, 0.9])
    return bool(usual <= _NOISE_STEPS * _usual_step(rows) and near <= _HOLLOW * far)


def _crowds(rows: Array, radius: float) -> list[Array]:
    """The rows of the most crowded places, fullest first."""
    _, cells = np.unique(np.floor(rows / radius), axis=0, return_inverse=True)
    cells, crowds = cells.ravel(), list[Array]()
    while len(rows) and len(crowds) < _FACES:
        middle = np.median(rows[cells == np.bincount(cells).argmax()], axis=0)
        distances = np.linalg.norm(rows - middle, axis=1)
        crowds.append(rows[distances <= radius])
        rows, cells = rows[distances > 2 * radius], cells[distances > 2 * radius]
    return sorted(crowds, key=len, reverse=True)


def long_rests(sample: Array, count: int) -> list[Rest]:
    """The long rests in an evenly spaced `sample` of a log's `count` rows."""
    radius = _REST_RADIUS * _size_of_movement(sample) if len(sample) > _FACES**2 else 0
    if not 0 < radius < np.inf:
        return []
    crowds = _crowds(sample, radius)
    usual = max(len(crowds[-1]), _FEWEST_KEPT * len(sample) / count)
    return [
        Rest(np.median(crowd, axis=0), radius, len(crowd) / len(sample), int(len(crowd) / usual))
        for crowd in crowds
        if len(crowd) > max(_LONG_REST * usual, _LONG_SHARE * len(sample)) and _is_noise(crowd)
    ]
