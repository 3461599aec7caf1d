"""The NumPy twin of an accelerometer's rest that goes on: its seconds join their pose at once."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any

import numpy as np

from calib.host.kinds import Array
from calib.sensors.poses import (
    LONGEST_SECONDS,
    SAME_POSE,
    SAME_TEMPERATURE,
    SECONDS,
    SOLVE_AT_SECONDS,
    TEMPERATURE,
)

GravityFit = Any  # Its module imports this one.

_FEWEST = 6  # Windows. Fewer are as quick one by one.
_ROUNDING = 1e-6
_KEPT = 1 - 1 / LONGEST_SECONDS  # Of a long pose, by each further second.


class Runs:
    """Each row of `table` is a window's mean x, y, z and °C, and its three variances.

    `still` is the most that an axis may scatter at rest. A run is of windows that plainly rest.
    """

    def __init__(self, table: Array, still: float) -> None:
        self._means, variances = table[:, :4], table[:, 4:]
        scatter, has_celsius = variances.max(axis=1) / still**2, np.isfinite(table[:, TEMPERATURE])
        # One that may be clipped, is on the very limit or lacks a temperature is not plain.
        is_plain = (
            variances.all(axis=1) & (scatter < 1 - _ROUNDING) & (has_celsius == has_celsius.any())
        )
        self._rests: list[int] = [*np.flatnonzero(scatter < 1 + _ROUNDING).tolist(), len(table)]
        self._ends: list[int] = [*np.flatnonzero(~is_plain).tolist(), len(table)]

    def passed_over(self, at: int, fit: GravityFit) -> int:
        """The next window from `at` that the calibrator must see for itself."""
        while True:
            at = self._rests[bisect_left(self._rests, at)]
            end = self._ends[bisect_left(self._ends, at)]
            taken = _join(fit, self._means[at:end]) if end - at >= _FEWEST else 0
            if not taken:
                return at
            at += taken


def _pose_of(
    poses: list[list[float]], low: list[float], high: list[float], near: list[float]
) -> list[float] | None:
    """The pose that every second in this box goes to: the latest that is near. Or else None."""
    for pose in reversed(poses):
        if low[0] - near[0] <= pose[0] <= high[0] + near[0]:
            spans = list(zip(pose, low, high, near))
            if all(a - limit <= own <= b + limit for own, a, b, limit in spans):
                # As it moves, the pose stays between where it is and the box.
                is_sure = all(max(b, own) - min(a, own) < limit for own, a, b, limit in spans)
                return pose if is_sure else None
    return None


def _join(fit: GravityFit, means: Array) -> int:
    """How many of the first it has added to their pose, as `Rests.take` would with no solve."""
    known = fit.temperatures
    if fit.start or not fit.rests or np.isnan(means[0, TEMPERATURE]) == bool(known):
        return 0
    near = [SAME_POSE * fit.gravity] * 3 + [SAME_TEMPERATURE]
    values = means - (0, 0, 0, known[0]) if known else np.nan_to_num(means)
    first = values[0].tolist()
    while True:
        low, high = values.min(axis=0).tolist(), values.max(axis=0).tolist()
        if pose := _pose_of(fit.rests.recent, low, high, near):
            break
        if len(values) < 2 * _FEWEST or not _pose_of(fit.rests.recent, first, first, near):
            return 0
        values = values[: len(values) // 2]
    seconds = int(pose[SECONDS])
    if not fit.rests.retired:
        values = values[
            : min([len(values), *(due - seconds - 1 for due in SOLVE_AT_SECONDS if due > seconds)])
        ]
    growing, fading = values[: LONGEST_SECONDS - seconds], values[LONGEST_SECONDS - seconds :]
    pose[SECONDS] = seconds + len(growing)
    mean = (np.multiply(pose[:4], seconds) + growing.sum(axis=0)) / pose[SECONDS]
    if len(fading):
        mean = (
            mean * _KEPT ** len(fading)
            + (1 - _KEPT) * _KEPT ** np.arange(len(fading))[::-1] @ fading
        )
    pose[0], pose[1], pose[2], pose[TEMPERATURE] = mean.tolist()
    if known and len(values):
        celsius = means[: len(values), TEMPERATURE]
        fit.temperatures = [
            known[0],
            min(known[1], float(celsius.min())),
            max(known[2], float(celsius.max())),
        ]
    return len(values)
