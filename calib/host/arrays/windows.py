"""The NumPy twin of the windows: for a calibrator's `extend`, sum many of them at once.

The calibrator still learns from each window, and does the slices of its solves, as `update` would
have had it do. Rows that do not make whole, clean windows go through `update` itself.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from calib.base import LARGEST_SETTING
from calib.host.arrays.frames import rows_of
from calib.host.kinds import Array, Frame, is_frame
from calib.host.logs import Log
from calib.host.logs.times import Feeder
from calib.host.models import model_of, role_of
from calib.host.stillness import moments
from calib.sensors.window import BETWEEN_GLITCHES, HIGHEST_TEMPERATURE, WindowSummary

if TYPE_CHECKING:
    from calib import AccelCalibrator, GyroCalibrator, ImuCalibrator

_BLOCK = 1 << 16  # Rows at a time: it bounds the memory, and stays in the processor's cache.
_ROUNDING = 1e-6  # Of a variance.


def extend(calibrator: Any, table: Any) -> None:
    """Take the rows of an array or a frame, as `update` or `learn` would one by one."""
    role, model = role_of(calibrator), model_of(calibrator)
    if role == "imu" and is_frame(table):
        return _extend_imu(calibrator, table)
    rows = rows_of(table, None, role)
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


def _extend_imu(imu: ImuCalibrator, frame: Frame) -> None:
    """A frame's times show where rows were lost."""
    from calib.host.logs.typed import memory_table

    log = Log(memory_table(frame), None, "imu", timed=True)
    feeder = Feeder(imu, len(log.names))
    for chunk in log.chunks():
        for start in range(0, len(chunk), _BLOCK):
            feeder.feed(chunk[start : start + _BLOCK])
    imu.skipped += log.skipped_lines


def _unusable(readings: Array) -> list[int]:
    """The places of readings that `update` must judge for itself."""
    if readings.min() > -LARGEST_SETTING and readings.max() < LARGEST_SETTING and readings[0].all():
        return []
    is_reading = (np.abs(readings) < LARGEST_SETTING).all(axis=0) & readings.any(axis=0)
    return list(np.flatnonzero(~is_reading).tolist())


def _extend_windows(calibrator: Any, columns: Array) -> None:
    length, at, count = calibrator.window_length, 0, columns.shape[1]
    learn = _learn_accel if hasattr(calibrator, "glitch") else _learn_gyro
    for end in [*_unusable(columns[:3]), count]:
        start = at + -calibrator.window.count % length
        whole = (end - start) // length * length
        if whole > 0:
            calibrator.extend(columns[:, at:start].T.tolist())
            at = start + whole
            learn(calibrator, columns[:, start:at].reshape(len(columns), -1, length))
        calibrator.extend(columns[:, at : end + 1].T.tolist())
        at = end + 1


def _work(calibrator: AccelCalibrator | GyroCalibrator, slices: int) -> None:
    """As so many readings would."""
    for _ in range(slices if calibrator.solve_due and calibrator.options["auto_solve"] else 0):
        if not calibrator.step():
            break


def _learn_gyro(gyro: GyroCalibrator, windows: Array) -> None:
    """`windows` has an axis for the columns, one for the windows, and one for their readings."""
    fields = moments(windows[:3], textured=True)
    summary, names = object.__new__(WindowSummary), [*fields, "temperature"]
    summary.count = gyro.window_length
    columns = [values.T.tolist() for values in fields.values()]
    for values in zip(*columns, _mean_temperatures(windows), strict=True):
        summary.__dict__.update(zip(names, values))
        if gyro.solve_due:
            _work(gyro, gyro.window_length - 1)
        summary.is_textured = gyro.window.texture is not None
        gyro.learn_window(summary)
        if gyro.solve_due:
            _work(gyro, 1)


def _learn_accel(accel: AccelCalibrator, windows: Array) -> None:
    """Once it has a result, movement teaches it nothing, and a rest that goes on very little."""
    _hold_glitches(accel, windows[:3])
    (means, variances), summary = moments(windows[:3]).values(), object.__new__(WindowSummary)
    scatter, fit = variances.max(axis=0) / accel.still**2, accel.fit
    # Only a window that may be clipped, or is on the very limit, needs the calibrator's verdict.
    is_moving, is_rest = scatter > 1 + _ROUNDING, (scatter < 1 - _ROUNDING) & variances.all(axis=0)
    verdicts = is_moving.tolist(), is_rest.tolist()
    columns = zip(*means.tolist()), _mean_temperatures(windows), *verdicts
    for at, (mean, celsius, moves, rests) in enumerate(zip(*columns)):
        if accel.solve_due or not (accel.result and (rests or moves)):
            _work(accel, accel.window_length - 1)
            summary.means, summary.variances = list(mean), variances[:, at].tolist()
            summary.temperature = celsius
            accel.learn_window(summary)
        elif rests:
            fit.learn_rest(mean, celsius)
            accel.solve_due = fit.is_due


def _hold_glitches(accel: AccelCalibrator, readings: Array) -> None:
    """Put the reading before in the place of each lone leap."""
    is_leap = np.zeros(readings.shape[1:], dtype=bool)
    for axis in readings:
        is_leap[:, 1:] |= np.abs(axis[:, 1:] - axis[:, :-1]) > accel.glitch
    leaps = np.append(-1 - accel.since_leap, np.flatnonzero(is_leap))
    window, place = np.divmod(leaps[1:][np.diff(leaps) > BETWEEN_GLITCHES], readings.shape[2])
    readings[:, window, place] = readings[:, window, place - 1]
    accel.since_leap = min(is_leap.size - 1 - int(leaps[-1]), BETWEEN_GLITCHES)


def _mean_temperatures(windows: Array) -> list[float | None]:
    if len(windows) < 4:
        return [None] * windows.shape[1]
    if windows[3].min() > -HIGHEST_TEMPERATURE and windows[3].max() < HIGHEST_TEMPERATURE:
        return list((windows[3] @ np.ones(windows.shape[2]) / windows.shape[2]).tolist())
    is_known = np.abs(windows[3]) < HIGHEST_TEMPERATURE
    sums, counts = windows[3].sum(axis=1, where=is_known).tolist(), is_known.sum(axis=1).tolist()
    return [total / count if count else None for total, count in zip(sums, counts)]
