"""A log's windows of about a second: their moments, and which of them are still."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from calib.host.kinds import Array
from calib.sensors.accelerometer import STILL

_USUAL_RATE, _SHORTEST_WINDOW = 50, 5  # Hz, where the log does not say; and readings.


class Windows(NamedTuple):
    """The first row of each window, its `means` of every column, and its `variances` of x, y, z."""

    starts: Array
    means: Array
    variances: Array

    def only(self, is_kept: Any) -> "Windows":
        return Windows(self.starts[is_kept], self.means[is_kept], self.variances[is_kept])


def window_length(rate: float | None) -> int:
    return max(_SHORTEST_WINDOW, round(rate or _USUAL_RATE))


def _products(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", left, right))


def _texture(readings: Array, offsets: Array, sums: Array) -> dict[str, Array]:
    count, steps = readings.shape[2], np.diff(readings)
    step_variances = _products(steps, steps) / (2 * (count - 1))
    is_step, lowest = steps != 0, offsets.min(axis=2)
    least = np.abs(steps).min(axis=(0, 2), where=is_step, initial=np.inf)
    pairs = ((0, 1), (0, 2), (1, 2))
    products = [_products(offsets[i], offsets[j]) - sums[i] * sums[j] / count for i, j in pairs]
    return {
        "changes": is_step.any(axis=0).sum(axis=1),
        "least_step": np.where(least < np.inf, least, 0),
        "lowest": readings[:, :, 0] + lowest,
        "ranges": offsets.max(axis=2) - lowest,
        "step_variances": step_variances,
        "step_variance": step_variances.sum(axis=0),
        "covariances": np.array(products) / (count - 1),
    }


def moments(readings: Array, textured: bool = False) -> dict[str, Array]:
    """The fields of each `WindowSummary`, from readings by axis, by window and within it."""
    count, offsets = readings.shape[2], readings - readings[:, :, :1]
    sums = offsets @ np.ones(count)
    squares = np.maximum(_products(offsets, offsets) - sums * sums / count, 0)
    fields = {"means": readings[:, :, 0] + sums / count, "variances": squares / (count - 1)}
    return fields | _texture(readings, offsets, sums) if textured else fields


def windows_of(rows: Array, length: int) -> Windows:
    """Those of a logger's zeros are left out."""
    count = len(rows) // length
    readings = rows.T[:, : count * length].reshape(rows.shape[1], count, length)
    means, variances = moments(readings[:3]).values()
    found = np.vstack([means, readings[3:].mean(axis=2)]).T
    is_read = np.any(means, axis=0) | variances.any(axis=0)
    return Windows(np.arange(count) * length, found, variances.T).only(is_read)


def still_windows(rows: Array, length: int, gravity: float) -> Windows:
    """Those in which an accelerometer rested."""
    windows = windows_of(rows, length)
    return windows.only(windows.variances.max(axis=1) < (STILL * gravity) ** 2)


def still_means(chunks: Iterable[Array], length: int, gravity: float) -> Array:
    means = [still_windows(rows, length, gravity).means for rows in chunks]
    return np.concatenate(means or [np.empty((0, 4))])
