"""What is left of the error in some rows of a log. A residual is the result less the truth."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from calib.host.kinds import Array
from calib.host.stillness import still_windows, windows_of
from calib.sensors.results import AccelResult, GyroResult, ImuResult, parse_axes
from calib.shapes import ShapeResult

SCATTERS, ERRORS = 3.5, 3  # A tolerance, in a result's scatter and in its standard errors.
ONE_POSE = 0.15  # g from its middle: as far as temperature can move a pose.
_LEAST_SHAPE, _LEAST_ACCEL = 0.01, 0.005  # Radii: no tolerance is tighter.
_RESTING = 2.5  # Times a gyroscope's variance at rest.
_TURN_SECONDS, _LEAST_TURN = 0.2, 0.05  # A turn's length, and its angle in radians.
_LEAST_WORN, _WORN_PER_RADIAN = 0.06, 0.2  # Radii by which a room may change the field in a turn.


class Residuals(NamedTuple):
    """The error `before` and `after` correction, for the rows at `places`.

    `ranges` says where in the calibration's range each lies, such as at what temperature.
    """

    places: Array
    before: Array
    after: Array
    tolerance: Array | float
    ranges: dict[str, Array]


def norms(columns: Iterable[Array]) -> Array:
    """The length of each row, from its columns."""
    return np.sqrt(sum(column * column for column in columns))


def lengths(result: Any, rows: Array) -> Array:
    """The length of each row of a sensor's readings after correction."""
    return norms(result.correct(*rows.T))


def predictions(curve: Any, inputs: Array) -> Array:
    """What a curve gives for each row of inputs."""
    return np.asarray(curve.predict(inputs[:, 0] if inputs.shape[1] == 1 else inputs))


def curve_residuals(curve: Any, rows: Array) -> Array:
    """For rows of inputs and then a value."""
    return np.asarray(predictions(curve, rows[:, :-1]) - rows[:, -1])


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values * values)))


def robust_sd(values: Array) -> float:
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def rounding(values: Array) -> float:
    """An error that is only the arithmetic's, in values that may be as far out as timestamps."""
    return float(1e-9 * np.ptp(values) + 1e-15 * np.abs(values).max())


def _scatter(result: ShapeResult | AccelResult | GyroResult) -> float:
    """Zero if it is unknown, so that the other terms of a tolerance decide."""
    return result.residual_sd if np.isfinite(result.residual_sd) else 0.0


def _directions(corrected: Iterable[Array], sizes: Array) -> dict[str, Array]:
    return {f"the direction's {axis}": one / sizes for axis, one in zip("xyz", corrected)}


def _temperatures(means: Array) -> dict[str, Array]:
    return {"the temperature": means[:, 3]} if means.shape[1] > 3 else {}


def of_shape(result: ShapeResult, rows: Array) -> Residuals:
    """Raw readings have no true length, so their error is how far their lengths vary."""
    columns = rows.T[: len(result.center)]
    raw = norms(columns)
    places = np.flatnonzero(raw > 0)
    corrected = [one[places] for one in result.correct(*columns)]
    sizes, before = norms(corrected), raw[places] - raw.sum() / max(len(places), 1)
    tolerance = max(SCATTERS * _scatter(result), _LEAST_SHAPE * result.radius)
    ranges = _directions(corrected, sizes)
    return Residuals(places, before, sizes - result.radius, tolerance, ranges)


def of_accel(result: AccelResult, length: int, margin: float, rows: Array) -> Residuals:
    """In still windows of this `length`. `margin` is added to the tolerance."""
    rests, gravity = still_windows(rows, length, result.radius), result.radius
    # A sweep's result, from one pose, claims only that that pose stays where it is.
    middle = np.zeros(3)
    if result.count == 1 and len(rests.starts):
        corrected = result.correct(rests.means)
        middle, gravity = np.median(corrected, axis=0), 0.0
        rests = rests.only(norms((corrected - middle).T) < ONE_POSE * result.radius)
    corrected = (result.correct(rests.means) - middle).T
    before, after = norms((rests.means[:, :3] - middle).T), norms(corrected)
    noise = ERRORS * np.sqrt(rests.variances.max(axis=1) / length)
    allowed = max(SCATTERS * _scatter(result), _LEAST_ACCEL * result.radius) + margin
    ranges = _temperatures(rests.means) | (_directions(corrected, after) if gravity else {})
    tolerance = np.hypot(allowed, noise)
    return Residuals(rests.starts, before - gravity, after - gravity, tolerance, ranges)


def of_gyro(result: GyroResult, length: int, rows: Array) -> Residuals:
    """In windows as calm as its rests were. A bias that was learnt while moving knows of none."""
    windows, scatter = windows_of(rows, length), _scatter(result)
    rests = windows.only(windows.variances.mean(axis=1) < _RESTING * scatter**2)
    noise = SCATTERS * np.sqrt(rests.variances.sum(axis=1) / length)
    tolerance = np.hypot(np.hypot(ERRORS * np.linalg.norm(result.bias_error), scatter), noise)
    before, after = norms(rests.means.T[:3]), lengths(result, rests.means)
    return Residuals(rests.starts, before, after, tolerance, _temperatures(rests.means))


def of_turns(result: ImuResult, rate: float, rows: Array) -> Residuals:
    """What the gyroscope's turn leaves unexplained of the field's change, over short steps.

    The field's length would not do: it changes from place to place, and so measures the room.
    """
    _, gyro, mag = result.correct(rows)
    assert result.mag and result.gyro_unit and mag is not None
    places = np.flatnonzero(np.isfinite(rows[:, 6:9]).all(axis=1) & rows[:, 6:9].any(axis=1))
    ends = places[np.unique(places // max(round(_TURN_SECONDS * rate), 1), return_index=True)[1]]
    radians = np.radians(result.gyro_unit) / rate  # In one period, for each unit of a reading.

    def unexplained(rates: Array, fields: Array) -> tuple[Array, Array]:
        turns = np.diff((np.cumsum(rates, axis=0) - rates / 2)[ends], axis=0) * radians
        first, last = fields[ends[:-1]], fields[ends[1:]]
        return norms((last - first + np.cross(turns, (first + last) / 2)).T), norms(turns.T)

    raw = np.array([sign * rows[:, 6 + at] for at, sign in parse_axes(result.mag_axes)]).T
    (before, _), (after, angles) = unexplained(rows[:, 3:6], raw), unexplained(gyro, mag)
    is_turn = (angles > _LEAST_TURN) & (angles < 1)
    tolerance = (_LEAST_WORN + _WORN_PER_RADIAN * angles[is_turn]) * result.mag.radius
    return Residuals(ends[:-1][is_turn], before[is_turn], after[is_turn], tolerance, {})
