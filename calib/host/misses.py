"""How far a whole log is from the truth, before and after a calibration."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from calib.host import outliers
from calib.host.outliers import norms
from calib.host.samples import Array, Samples
from calib.host.streams import moments
from calib.numerics.vectors import split_row
from calib.sensors.accelerometer import STILL

_FITTING = 0.85  # With a smaller share of a log within the tolerance, it fits only in part.
_PARTS = 20
_USUAL_RATE, _SHORTEST_WINDOW = 50, 5  # Hz, where the log does not say; and readings.
_RESIDUALS, _ERRORS = 3.5, 3  # The tolerance, in a result's scatter and its standard errors,
_LEAST_SHAPE, _LEAST_ACCEL = 0.01, 0.005  # and at least, in radii.
_LEAST_WORN = 0.1  # For an IMU, which is carried through a field that varies this much.
ONE_POSE = 0.15  # g from its middle: as far as temperature can move a pose.
_MOST_KEPT = 20_000  # Errors, for their median.
_RESTING = 2.5  # Times a gyroscope's variance at rest.
_ROUNDING = 1e-9  # Of a curve's values.


class _Misses(NamedTuple):
    """For the rows at `places`. With `is_scatter`, only the scatter of `before` is an error."""

    places: Array
    before: Array
    after: Array
    tolerance: Any
    is_scatter: bool = False
    length: int = 1  # The rows that each stands for.


def _tolerance(result: Any, least: float) -> float:
    scatter = result.residual_sd if np.isfinite(result.residual_sd) else 0
    return float(max(_RESIDUALS * scatter, least * result.radius))


def _of_shape(result: Any, columns: Any, least: float = _LEAST_SHAPE) -> _Misses:
    columns = np.array(columns[: len(result.center)])
    before = norms(columns)
    places = np.flatnonzero(before > 0)
    after = outliers.lengths(result, columns.T)[places] - result.radius
    return _Misses(places, before[places], after, _tolerance(result, least), True)


def window_means(columns: Any, length: int) -> tuple[Array, Array]:
    """Each window's mean of every column, and its variances of the first three."""
    count = len(columns[0]) // length
    windows = np.array([column[: count * length] for column in columns])
    windows = windows.reshape(len(columns), count, length)
    fields = moments(windows[:3])
    return np.vstack([fields["means"], windows[3:].mean(axis=2)]), fields["variances"]


def are_still(variances: Array, gravity: float) -> Array:
    """Whether an accelerometer rested in each window, by the variances of `window_means`."""
    return np.asarray(variances.max(axis=0) < (STILL * gravity) ** 2)


def _of_accel(result: Any, columns: Any, length: int) -> _Misses:
    means, variances = window_means(columns, length)
    is_still = are_still(variances, result.radius) & means[:3].any(axis=0)
    means = means[:, is_still]
    corrected = np.array(result.correct(*means))
    noise = _ERRORS * np.sqrt(variances.max(axis=0)[is_still] / length)
    tolerance = np.hypot(_tolerance(result, _LEAST_ACCEL), noise)
    places = np.flatnonzero(is_still) * length
    if result.count > 1 or not len(places):
        before, after = norms(means[:3]), norms(corrected)
        return _Misses(
            places, before - result.radius, after - result.radius, tolerance, False, length
        )
    # A sweep's result claims only that one pose stays where it is.
    middle = np.median(corrected, axis=1, keepdims=True)
    before, after = norms(means[:3] - middle), norms(corrected - middle)
    is_posed = after < ONE_POSE * result.radius
    return _Misses(
        places[is_posed], before[is_posed], after[is_posed], tolerance[is_posed], False, length
    )


def _of_gyro(result: Any, columns: Any, length: int) -> _Misses:
    means, variances = window_means(columns, length)
    # A bias that was learnt while moving knows no noise, and so no rest.
    scatter = result.residual_sd if np.isfinite(result.residual_sd) else 0
    variance = variances.sum(axis=0)
    is_resting = (variance < _RESTING * 3 * scatter**2) & (means[:3].any(axis=0) | (variance > 0))
    means = means[:, is_resting]
    noise = _RESIDUALS * np.sqrt(variance[is_resting] / length)
    tolerance = np.hypot(np.hypot(_ERRORS * np.linalg.norm(result.bias_error), scatter), noise)
    places = np.flatnonzero(is_resting) * length
    return _Misses(
        places, norms(means[:3]), norms(result.correct(*means)), tolerance, False, length
    )


def _of_curve(result: Any, rows: Array) -> _Misses:
    places, is_drift = np.arange(len(rows)), result.model == "drift"
    inputs = rows[:, : -2 if is_drift else -1]
    if is_drift:
        before, after = rows[:, -2] - rows[:, -1], result.correct(inputs, rows[:, -2]) - rows[:, -1]
    else:
        before, after = rows[:, -1], rows[:, -1] - outliers.predictions(result, inputs)
    tolerance = _RESIDUALS * result.residual_sd + _ROUNDING * np.abs(before).max()
    return _Misses(places, before, after, tolerance, not is_drift)


def _of_each_sensor(result: Any, rows: Array, length: int) -> Iterator[tuple[str, _Misses]]:
    columns = list(rows.T)
    if result.model == "imu":
        accel, gyro, mag, temperature = split_row(columns)
        warmth = [] if temperature is None else [temperature]
        if result.accel:
            yield "accel", _of_accel(result.accel, [*accel, *warmth], length)
        if result.gyro:
            yield "gyro", _of_gyro(result.gyro, [*gyro, *warmth], length)
        if result.mag and mag:
            yield "mag", _of_shape(result.mag, mag, _LEAST_WORN)
    elif result.model in ("accelerometer", "gyroscope"):
        measure = _of_accel if result.model == "accelerometer" else _of_gyro
        yield "", measure(result, columns, length)
    else:
        yield "", _of_shape(result, columns) if hasattr(result, "axes") else _of_curve(result, rows)


@dataclass(frozen=True)
class Agreement:
    """The RMS and the median error, in the readings' unit, over `count` rows or rests.

    `fitting` is the share of those that are within the mean `tolerance`. `off` are the spans in
    which most are not, each from and to a share of the log.
    """

    count: int
    before: float
    after: float
    median_before: float
    median_after: float
    tolerance: float
    fitting: float
    off: list[tuple[float, float]]

    @property
    def holds(self) -> bool:
        return self.fitting >= _FITTING

    def __str__(self) -> str:
        text = f"RMS {self.before:.3g} before and {self.after:.3g} after; "
        text += f"median {self.median_before:.3g} and {self.median_after:.3g}; "
        text += f"{self.fitting:.0%} of the log is within {self.tolerance:.2g}"
        spans = ", ".join(f"{start:.0%} to {end:.0%}" for start, end in self.off[:4])
        if self.holds or self.off == [(0, 1)]:
            return text
        return f"{text}. It fits only part of the log" + f", and not {spans}" * bool(spans)


class _Totals:
    def __init__(self, rows: int) -> None:
        self._rows, self._origin, self._kept = rows, None, list[Array]()
        self.counts, self._off, self._sums = np.zeros(_PARTS), np.zeros(_PARTS), np.zeros(4)

    def add(self, misses: _Misses, start: int, tolerance: float | None) -> None:
        if not len(misses.places):
            return
        limits = np.broadcast_to(tolerance or misses.tolerance, misses.after.shape)
        if misses.is_scatter and self._origin is None:
            self._origin = misses.before[0]
        before = misses.before - (self._origin or 0)
        self._sums += before.sum(), before @ before, misses.after @ misses.after, limits.sum()
        step = self._rows // _MOST_KEPT // misses.length + 1
        self._kept.append(np.array([before[::step], misses.after[::step]]))
        parts = (start + misses.places) * min(_PARTS, self._rows) // self._rows
        self.counts += np.bincount(parts, minlength=_PARTS)
        self._off += np.bincount(parts[~(np.abs(misses.after) <= limits)], minlength=_PARTS)

    def agreement(self) -> Agreement:
        count = self.counts.sum()
        mean, square, after, tolerance = (self._sums / count).tolist()
        variance = square if self._origin is None else max(square - mean * mean, 0)
        is_off = np.concatenate([[0], 2 * self._off > self.counts, [0]])
        ends = (np.flatnonzero(np.diff(is_off)) / min(_PARTS, self._rows)).tolist()
        fitting = float(1 - self._off.sum() / count)
        spans = list(zip(ends[::2], ends[1::2], strict=True))
        kept = np.hstack(self._kept)
        kept[0] -= 0 if self._origin is None else np.median(kept[0])
        typical, left = np.median(np.abs(kept), axis=1).tolist()
        return Agreement(
            int(count), variance**0.5, after**0.5, typical, left, tolerance, fitting, spans
        )


def agreements(
    result: Any, samples: Samples, width: int, rate: float | None, tolerance: float | None = None
) -> dict[str, Agreement]:
    """For each sensor of an IMU; or else for one, named "". One with nothing to judge is left out.

    `width` of the samples' columns are readings.
    """
    length = max(_SHORTEST_WINDOW, round(rate or _USUAL_RATE))
    totals: dict[str, _Totals] = {}
    start = 0
    for chunk in samples.chunks():
        with np.errstate(all="ignore"):
            for name, misses in _of_each_sensor(result, chunk[:, :width], length):
                totals.setdefault(name, _Totals(samples.count)).add(misses, start, tolerance)
        start += len(chunk)
    return {name: total.agreement() for name, total in totals.items() if total.counts.any()}


def as_rows(found: dict[str, Agreement]) -> list[tuple[str, str]]:
    return [(f"{name} error".strip(), str(one)) for name, one in found.items()]


def as_facts(found: dict[str, Agreement]) -> dict[str, Any]:
    fields = {name: vars(one) | {"holds": one.holds} for name, one in found.items()}
    return {"error": fields.get("", fields or None)}


def rests_of(samples: Samples, length: int, gravity: float, most: int) -> Array:
    """The means of up to about `most` of an accelerometer's still windows, as rows."""
    step, parts = max(1, samples.count // length // most), [np.empty((0, samples.width))]
    for chunk in samples.chunks():
        windows = chunk[: len(chunk) // length * length].reshape(-1, length, samples.width)
        means, variances = window_means(windows[::step].reshape(-1, samples.width).T, length)
        is_still = are_still(variances, gravity) & means[:3].any(axis=0)
        parts.append(means.T[is_still])
    return np.concatenate(parts)
