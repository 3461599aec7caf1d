"""Which rows of a log a shape is fitted to: no zeros, clipped readings or outliers.

A long rest counts once, or it would outweigh all the movement of the log.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from calib.host.kinds import Array
from calib.host.logs.samples import MOST_SHOWN, Samples
from calib.host.report import counted
from calib.host.screening import outliers

_CELL_STEPS = 6  # Usual steps between rows. Rows within a cell of this size are one place.
_REST_RADIUS = 0.12  # Of the size of the movement.
_FACES = 6  # So many equal rests are a method, as for an accelerometer, and are left alone.
_LONG_REST, _LONG_SHARE = 3, 0.08  # Times the last of those, and of the whole log.
_FEWEST_KEPT = 4  # Rows of a rest.
# A rest's noise is within this many steps of its middle, and fills a volume: its nearest tenth
# is under this share of the way to its furthest. A whole tumble beside a magnet is a shell.
_NOISE_STEPS, _HOLLOW = 10, 0.5
_DOMINANT_REST = 0.4  # Of the log. A shorter rest is good data, unless it is off the surface.
_CAUSES = {
    "zeros": "Skipped {} of zeros",
    "resting": "Passed over {} of a long rest, so that its pose counts once",
    "clipped": "Passed over {} clipped at the end of the sensor's range",
    "outliers": "Dropped {} far off the surface",
}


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


class Screen:
    """With `drop` false, every row is used.

    `sample` is evenly spaced through the rows that are readings and no surplus of a rest, at the
    `places` in the log; `is_used` says which of those pass. `passed_over` counts the others by
    cause, once `chunks` has been gone through.
    """

    def __init__(self, samples: Samples, drop: bool) -> None:
        self._samples = samples
        self.sample = samples.thinned()
        self.places = np.arange(len(self.sample)) * samples.count // max(len(self.sample), 1)
        is_zero = ~self.sample.any(axis=1)
        # One may be a point of a shape. More are what a sleeping logger writes.
        self._drops_zeros = drop and 1 < np.count_nonzero(is_zero) < len(self.sample)
        readings = self.sample[~is_zero] if self._drops_zeros else self.sample
        self._rests = long_rests(readings, samples.count) if drop else []
        if self._drops_zeros or self._rests:
            self._sample_again()
        if any(rest.share < _DOMINANT_REST for rest in self._rests):
            is_near = outliers.shape_filter(self.sample)
            is_dominant = [rest.share >= _DOMINANT_REST for rest in self._rests]
            is_off = ~is_near(np.array([rest.middle for rest in self._rests]))
            self._rests = list(compress(self._rests, is_off | is_dominant))
            self._sample_again()
        self._is_unclipped = outliers.clip_filter(self.sample) if drop else outliers.keep_all
        unclipped = self._is_unclipped(self.sample)
        self.sample, self.places = self.sample[unclipped], self.places[unclipped]
        self._is_near = outliers.shape_filter(self.sample) if drop else outliers.keep_all
        self.is_used = self._is_near(self.sample)

    def _candidates(self) -> Iterator[tuple[Array, Array]]:
        self.passed_over, start = dict.fromkeys(_CAUSES, 0), 0
        for rows in self._samples.chunks():
            places, start = np.arange(start, start + len(rows)), start + len(rows)
            if self._drops_zeros:
                rows, places = self._only("zeros", np.count_nonzero(rows, axis=1) > 0, rows, places)
            for rest in self._rests:
                rows, places = self._only("resting", ~rest.surplus(rows, places), rows, places)
            yield rows, places

    def _only(self, cause: str, kept: Array, *columns: Array) -> list[Array]:
        self.passed_over[cause] += int(np.count_nonzero(~kept))
        return [column if kept.all() else column[kept] for column in columns]

    def _sample_again(self) -> None:
        step = -(-sum(len(rows) for rows, _ in self._candidates()) // MOST_SHOWN) or 1
        parts = [(rows[::step].copy(), at[::step].copy()) for rows, at in self._candidates()]
        self.sample, self.places = (np.concatenate(part) for part in zip(*parts, strict=True))

    def chunks(self) -> Iterator[Array]:
        """The rows to fit."""
        for rows, _ in self._candidates():
            (rows,) = self._only("clipped", self._is_unclipped(rows), rows)
            yield self._only("outliers", self._is_near(rows), rows)[0]

    def notes(self) -> list[str]:
        return [
            text.format(counted(count, "outlier" if cause == "outliers" else "row"))
            + "; `keep_outliers` keeps them."
            for cause, text in _CAUSES.items()
            if (count := self.passed_over[cause])
        ]
