"""How far a whole log is from the truth, before and after a calibration."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from calib.base import Result
from calib.drift.result import DriftResult
from calib.host.arrays.windows import moments
from calib.host.calibrate import outliers
from calib.host.calibrate.outliers import Curve, norms
from calib.host.kinds import Array
from calib.host.logs.samples import Samples
from calib.host.report import rough
from calib.sensors.accelerometer import STILL
from calib.sensors.results import AccelResult, GyroResult, ImuResult, parse_axes
from calib.shapes import ShapeResult

_FITTING = 0.85  # With a smaller share of a log within the tolerance, it fits only in part.
_PARTS = 20
_JUDGED = {"accel": "error at rest", "gyro": "error at rest", "mag": "error in a turn"}
_USUAL_RATE, _SHORTEST_WINDOW = 50, 5  # Hz, where the log does not say; and readings.
_RESIDUALS, _ERRORS = 3.5, 3  # The tolerance, in a result's scatter and its standard errors,
_LEAST_SHAPE, _LEAST_ACCEL = 0.01, 0.005  # and at least, in radii.
# For an IMU's field, from one end of a turn to the other; and the share of turns that must fit.
_LEAST_WORN, _WORN_PER_RADIAN, _MOST_TURNS = 0.06, 0.2, 0.5
_TURN_SECONDS, _LEAST_TURN = 0.2, 0.05  # That turn's length, and its angle in radians.
_FALSE_ALARMS = 20  # Chance takes a point past its tolerance in under one table in so many.
ONE_POSE = 0.15  # g from its middle: as far as temperature can move a pose.
_MOST_KEPT = 20_000  # Errors, for their median.
_RESTING = 2.5  # Times a gyroscope's variance at rest.
_ROUNDING = 1e-9  # Of a curve's values.


class _Misses(NamedTuple):
    """For the rows at `places`. With `is_scatter`, only the scatter of `before` is an error."""

    places: Array
    before: Array
    after: Array
    tolerance: Array | float
    is_scatter: bool = False
    length: int = 1  # The rows that each stands for.


def _tolerance(result: ShapeResult | AccelResult, least: float) -> float:
    scatter = result.residual_sd if np.isfinite(result.residual_sd) else 0
    return float(max(_RESIDUALS * scatter, least * result.radius))


def _of_shape(result: ShapeResult, columns: Array) -> _Misses:
    columns = columns[: len(result.center)]
    before = norms(columns)
    places = np.flatnonzero(before > 0)
    after = outliers.lengths(result, columns.T)[places] - result.radius
    return _Misses(places, before[places], after, _tolerance(result, _LEAST_SHAPE), True)


def window_means(columns: Array, length: int) -> tuple[Array, Array]:
    """Each window's mean of every column, and its variances of the first three."""
    count = columns.shape[1] // length
    windows = columns[:, : count * length].reshape(len(columns), count, length)
    fields = moments(windows[:3])
    return np.vstack([fields["means"], windows[3:].mean(axis=2)]), fields["variances"]


def are_still(variances: Array, gravity: float) -> Array:
    """Whether an accelerometer rested in each window, by the variances of `window_means`."""
    return np.asarray(variances.max(axis=0) < (STILL * gravity) ** 2)


def _of_accel(result: AccelResult, columns: Array, length: int, doubt: float = 0) -> _Misses:
    """`doubt` is more to allow for."""
    means, variances = window_means(columns, length)
    is_still = are_still(variances, result.radius) & means[:3].any(axis=0)
    means = means[:, is_still]
    corrected = np.array(result.correct(*means))
    noise = _ERRORS * np.sqrt(variances.max(axis=0)[is_still] / length)
    tolerance = np.hypot(_tolerance(result, _LEAST_ACCEL) + doubt, noise)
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


def _of_gyro(result: GyroResult, columns: Array, length: int) -> _Misses:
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


def _of_turns(result: ImuResult, columns: Array, rate: float) -> _Misses | None:
    """What the gyroscope's turn leaves unexplained of the field's change, over short steps.

    The field's length would not do: it changes from place to place, and so measures the room.
    """
    assert result.mag
    places = np.flatnonzero(np.isfinite(columns[6:9]).all(axis=0) & columns[6:9].any(axis=0))
    ends = places[np.unique(places // max(round(_TURN_SECONDS * rate), 1), return_index=True)[1]]
    if not result.gyro_unit or len(ends) < 2:
        return None
    _, gyro, mag = result.correct(columns.T)
    assert mag is not None

    def misses(rates: Array, fields: Array) -> tuple[Array, Array]:
        angles = np.cumsum(rates, axis=0) - rates / 2
        turns = np.diff(angles[ends], axis=0) * np.radians(result.gyro_unit or 0) / rate
        before, after = fields[ends[:-1]], fields[ends[1:]]
        return norms((after - before + np.cross(turns, (before + after) / 2)).T), norms(turns.T)

    raw = np.array([sign * columns[6 + at] for at, sign in parse_axes(result.mag_axes)]).T
    (before, _), (after, angles) = misses(columns[3:6].T, raw), misses(gyro, mag)
    is_turn = (angles > _LEAST_TURN) & (angles < 1)
    tolerance = (_LEAST_WORN + _WORN_PER_RADIAN * angles[is_turn]) * result.mag.radius
    return _Misses(ends[:-1][is_turn], before[is_turn], after[is_turn], tolerance)


def _of_curve(result: Curve, rows: Array, count: int) -> _Misses:
    """`count` is that of the whole log's rows."""
    places, scatter = np.arange(len(rows)), _RESIDUALS * result.residual_sd
    if isinstance(result, DriftResult):
        before = rows[:, -2] - rows[:, -1]
        after = result.correct(rows[:, :-2], rows[:, -2]) - rows[:, -1]
        return _Misses(places, before, after, scatter + _ROUNDING * np.abs(before).max())
    values, fitted = rows[:, -1], outliers.predictions(result, rows[:, :-1])
    # Every point counts, and among many some are far out by chance.
    scatter *= max(np.sqrt(2 * np.log(_FALSE_ALARMS * count)) / _RESIDUALS, 1)
    tolerance = scatter * (np.abs(values) if result.model == "power" else 1)
    return _Misses(
        places, values, fitted - values, tolerance + _ROUNDING * np.abs(values).max(), True
    )


def _of_each_sensor(
    result: Result, columns: Array, rate: float, count: int
) -> Iterator[tuple[str, _Misses]]:
    length = max(_SHORTEST_WINDOW, round(rate))
    if isinstance(result, ImuResult):
        warmth = [-1] * (len(columns) % 3)
        if result.accel:
            # Movement alone gives a result that is only as good as its errors.
            doubt = _ERRORS * np.nan_to_num(max(result.accel.center_error), posinf=0)
            yield "accel", _of_accel(result.accel, columns[[0, 1, 2, *warmth]], length, doubt)
        if result.gyro:
            yield "gyro", _of_gyro(result.gyro, columns[[3, 4, 5, *warmth]], length)
        if result.mag and len(columns) >= 9 and (turns := _of_turns(result, columns, rate)):
            yield "mag", turns
    elif isinstance(result, AccelResult):
        yield "", _of_accel(result, columns, length)
    elif isinstance(result, GyroResult):
        yield "", _of_gyro(result, columns, length)
    elif isinstance(result, ShapeResult):
        yield "", _of_shape(result, columns)
    elif isinstance(result, Curve):
        yield "", _of_curve(result, columns.T, count)


@dataclass(frozen=True)
class Point:
    """A data `row`, counted from 1, whose known `value` a curve misses by this `error`."""

    row: int
    value: float
    error: float

    def place(self) -> str:
        return f"data row {self.row}, where the value is {self.value:.6g}"


def worst_point(curve: Curve, samples: Samples, by_scatter: bool = False) -> Point:
    """The furthest off; with `by_scatter`, as a share of what is to be expected there."""
    worst, furthest, start = Point(1, 0.0, 0.0), -1.0, 1
    for rows in samples.chunks():
        misses = _of_curve(curve, rows, samples.count)
        sizes = np.abs(misses.after)
        if by_scatter:  # A reading that the curve cannot take is as bad as can be.
            sizes = np.nan_to_num(sizes / misses.tolerance, nan=np.inf)
        at = int(np.nan_to_num(sizes, nan=-1).argmax())
        if sizes[at] > furthest:
            worst, furthest = (
                Point(start + at, float(rows[at, -1]), float(misses.after[at])),
                sizes[at],
            )
        start += len(rows)
    return worst


@dataclass(frozen=True)
class Change:
    """How far a sensor's `quantity` has `moved` on its worst `axis`, and how far is `allowed`."""

    quantity: str
    axis: str
    moved: float
    allowed: float

    @property
    def is_harmless(self) -> bool:
        return abs(self.moved) <= self.allowed

    def __str__(self) -> str:
        moved = f"the {self.quantity} has moved by {rough(self.moved)} along {self.axis}"
        return (
            f"{moved}, {'and' if self.is_harmless else 'but only'} {rough(self.allowed)} is allowed"
        )


@dataclass
class Agreement:
    """The RMS and the median error, in the readings' unit, over `count` rows, rests or turns.

    `fitting` is the share of those that are within the mean `tolerance`, and `needed` the share
    that must be. `off` are the spans in which most are not, each from and to a share of the log.
    Reference points have a `worst`. A sensor that the log could calibrate anew has a `change`, and
    is judged by that.
    """

    count: int = 0
    before: float = np.nan
    after: float = np.nan
    median_before: float = np.nan
    median_after: float = np.nan
    tolerance: float = 0.0
    fitting: float = 1.0
    off: list[tuple[float, float]] = field(default_factory=list)
    needed: float = _FITTING
    worst: Point | None = None
    change: Change | None = None

    @property
    def holds(self) -> bool:
        if self.change:
            return self.change.is_harmless
        return self.fitting >= self.needed

    def __str__(self) -> str:
        if self.change:
            return str(self.change)
        if self.worst:
            out = round(self.count * (1 - self.fitting))
            text = f"{out or 'none'} of {self.count} points {'is' if out < 2 else 'are'} "
            text += f"off by over {rough(self.tolerance)}"
            return (
                f"{text}; the worst is off by {rough(self.worst.error, 3)}, at {self.worst.place()}"
            )
        medians = (
            f"median {rough(self.median_before, 3)} before and {rough(self.median_after, 3)} after"
        )
        if self.needed == _MOST_TURNS:  # The others are the room's.
            return medians + f"; more than {rough(self.tolerance)} is too much" * (not self.holds)
        text = f"RMS {rough(self.before, 3)} before and {rough(self.after, 3)} after; "
        text += f"median {rough(self.median_before, 3)} and {rough(self.median_after, 3)}; "
        text += f"{self.fitting:.0%} of the log is within {rough(self.tolerance)}"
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
    result: Result, samples: Samples, width: int, rate: float | None, tolerance: float | None = None
) -> dict[str, Agreement]:
    """For each sensor of an IMU; or else for one, named "". One with nothing to judge is left out.

    `width` of the samples' columns are readings.
    """
    totals: dict[str, _Totals] = {}
    start = 0
    for chunk in samples.chunks():
        with np.errstate(all="ignore"):
            for name, misses in _of_each_sensor(
                result, chunk.T[:width], rate or _USUAL_RATE, samples.count
            ):
                totals.setdefault(name, _Totals(samples.count)).add(misses, start, tolerance)
        start += len(chunk)
    found = {name: total.agreement() for name, total in totals.items() if total.counts.any()}
    if found and isinstance(result, Curve) and not isinstance(result, DriftResult):
        found[""].worst, found[""].needed = worst_point(result, samples, not tolerance), 1
    if "mag" in found:
        found["mag"].needed = _MOST_TURNS
    return found


def tracked(result: DriftResult, before: Array, after: Array) -> Agreement:
    """The same for a whole log's errors, before and after a corrector that learnt as it went."""
    totals, first = _Totals(len(before)), int(len(before) > 1)  # Nothing can correct the first.
    tolerance = _RESIDUALS * result.residual_sd + _ROUNDING * np.abs(before).max()
    places = np.arange(first, len(before))
    totals.add(_Misses(places, before[first:], after[first:], tolerance), 0, None)
    return totals.agreement()


def as_rows(found: dict[str, Agreement]) -> list[tuple[str, str]]:
    return [
        (f"{name} {'' if one.change else _JUDGED.get(name, 'error')}".strip(), str(one))
        for name, one in found.items()
    ]


def as_facts(found: dict[str, Agreement]) -> dict[str, Any]:
    fields = {name: asdict(one) | {"holds": one.holds} for name, one in found.items()}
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
