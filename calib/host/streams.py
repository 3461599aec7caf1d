"""The NumPy twin of the windows: for a calibrator's `extend`, sum many of them at once.

The calibrator still learns from each window, and does the slices of its solves, as `update` would
have had it do. Rows that do not make whole, clean windows go through `update` itself.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from calib.host.frames import rows_for
from calib.host.models import model_of, role_of
from calib.host.samples import Array
from calib.numerics import LARGEST_SETTING
from calib.sensors.window import BETWEEN_GLITCHES, HIGHEST_TEMPERATURE, WindowSummary

_BLOCK = 1 << 16  # Rows at a time: it bounds the memory, and stays in the processor's cache.


def extend(calibrator: Any, table: Any) -> None:
    """Take the rows of an array or a frame, as `update` or `learn` would one by one."""
    role, model = role_of(calibrator), model_of(calibrator)
    rows = rows_for(table, role)
    has_windows = role in ("accel", "gyro") and rows.ndim == 2 and rows.shape[1] in (3, 4)
    # A subclass's own `update` sees every row.
    has_windows &= type(calibrator).__name__ == model.learner
    length, start = getattr(calibrator, "window_length", 1), 0
    while start < len(rows):
        # A block ends with a window, so that few rows are left over for `update`.
        begun = calibrator.window.count if has_windows else 0
        block = rows[start : start + (_BLOCK // length + 1) * length - begun % length]
        start += len(block)
        if np.ma.isMaskedArray(block):
            block = np.ma.filled(block.astype(float), np.nan)
        if has_windows:
            _extend_windows(calibrator, np.array(block.T, dtype=float, order="C"))
        else:
            calibrator.extend(block.tolist())


def _unusable(readings: Array) -> list[int]:
    """The places of readings that `update` must judge for itself."""
    if readings.min() > -LARGEST_SETTING and readings.max() < LARGEST_SETTING and readings[0].all():
        return []
    is_reading = (np.abs(readings) < LARGEST_SETTING).all(axis=0) & readings.any(axis=0)
    return list(np.flatnonzero(~is_reading).tolist())


def _extend_windows(calibrator: Any, columns: Array) -> None:
    length, at, count = calibrator.window_length, 0, columns.shape[1]
    for end in [*_unusable(columns[:3]), count]:
        start = at + -calibrator.window.count % length
        whole = (end - start) // length * length
        if whole > 0:
            calibrator.extend(columns[:, at:start].T.tolist())
            at = start + whole
            _learn(calibrator, columns[:, start:at].reshape(len(columns), -1, length))
        calibrator.extend(columns[:, at : end + 1].T.tolist())
        at = end + 1


def _learn(calibrator: Any, windows: Array) -> None:
    """`windows` has an axis for the columns, one for the windows, and one for their readings."""
    readings, is_accel = windows[:3], hasattr(calibrator, "glitch")
    if is_accel:
        _hold_glitches(calibrator, readings)
    slices, auto_solve = calibrator.window_length - 1, calibrator.options["auto_solve"]
    for summary in summaries(windows, textured=not is_accel):
        if calibrator.solve_due and auto_solve:
            for _ in range(slices):
                if not calibrator.step():
                    break
        if not is_accel:
            summary.is_textured = calibrator.window.texture is not None
        calibrator.learn_window(summary)
        if not is_accel and calibrator.solve_due and auto_solve:
            calibrator.step()


def _hold_glitches(accel: Any, readings: Array) -> None:
    """Put the reading before in the place of each lone leap."""
    is_leap = np.zeros(readings.shape[1:], dtype=bool)
    for axis in readings:
        is_leap[:, 1:] |= np.abs(axis[:, 1:] - axis[:, :-1]) > accel.glitch
    leaps = np.append(-1 - accel.since_leap, np.flatnonzero(is_leap))
    window, place = np.divmod(leaps[1:][np.diff(leaps) > BETWEEN_GLITCHES], readings.shape[2])
    readings[:, window, place] = readings[:, window, place - 1]
    accel.since_leap = min(is_leap.size - 1 - int(leaps[-1]), BETWEEN_GLITCHES)


def _products(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", left, right))


def _mean_temperatures(windows: Array) -> list[float | None]:
    if len(windows) < 4:
        return [None] * windows.shape[1]
    is_known = np.abs(windows[3]) < HIGHEST_TEMPERATURE
    totals, counts = windows[3].sum(axis=1, where=is_known), is_known.sum(axis=1)
    return [total / n if n else None for total, n in zip(totals.tolist(), counts.tolist())]


def _texture(readings: Array, offsets: Array, sums: Array) -> dict[str, Array]:
    count, steps = readings.shape[2], np.diff(readings)
    step_variances = _products(steps, steps) / (2 * (count - 1))
    is_step = steps != 0
    least = np.abs(steps).min(axis=(0, 2), where=is_step, initial=np.inf)
    products = [
        _products(offsets[i], offsets[j]) - sums[i] * sums[j] / count
        for i, j in ((0, 1), (0, 2), (1, 2))
    ]
    lowest = offsets.min(axis=2)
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
    """The fields of each window's summary, with the windows along the last axis."""
    count, offsets = readings.shape[2], readings - readings[:, :, :1]
    sums = offsets @ np.ones(count)
    squares = np.maximum(_products(offsets, offsets) - sums * sums / count, 0)
    fields = {"means": readings[:, :, 0] + sums / count, "variances": squares / (count - 1)}
    return fields | _texture(readings, offsets, sums) if textured else fields


def summaries(windows: Array, textured: bool) -> Iterator[WindowSummary]:
    """One object, filled in again for each window."""
    fields = moments(windows[:3], textured)
    names = [*fields, "temperature"]
    columns = [values.T.tolist() for values in fields.values()]
    summary = object.__new__(WindowSummary)
    summary.count = windows.shape[2]
    for values in zip(*columns, _mean_temperatures(windows), strict=True):
        summary.__dict__.update(zip(names, values))
        yield summary
