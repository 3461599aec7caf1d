"""Saved state in formats 1 and 2, which are released. It is loaded only to read such a file.

Those held a calibrator's every attribute, by position. Its options, its results and what they rest
on carry over. A half-finished window does not, nor does a verdict on the settings.
"""

from math import sqrt

from calib.numerics import const
from calib.state.reading import result_from
from calib.state.writing import saved

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

_END_BIAS = const(32768)  # Format 1 added it to the first and last samples of exact sums.
_LINE_MONOMIALS = const(6)
_TEMPERATURE_UNIT = const(10)  # °C, of an accelerometer's poses.
_LEAST_ERROR = const(1e-5)  # g.
# Where format 2 had each of an IMU's parameters, in today's order. The first two were x's and y's
# gains.
_IMU_PLACES = (8, 9, 10, 11, 12, 13, 14, 15, 7, 6, 3, 4, 5, 0, 1, 2)


def _result(fields: "Any") -> "Any":
    return fields and result_from(fields)


def _power_sums(sums: "Any") -> "list[Any]":
    """Format 1 knew nothing of correlation, so its samples get the steps of independent ones."""
    count, skipped, origin, scales, (cells, carry) = sums
    step_variance = 2 * cells[-1] / (count or 1)
    return [count, skipped, origin[:-1], origin[-1], scales, [cells, carry], step_variance, 0.0]


def _exact_totals(ends: "Any", totals: "Any", tally: "Any") -> "list[Any]":
    last, first = ([value - _END_BIAS for value in part] for part in (ends[:3], ends[3:]))
    lags = [0, 0, 0]
    if len(totals[2:]) == _LINE_MONOMIALS and totals[2]:
        count, x, y = totals[2:5]
        lags = [
            x * x // count - (first[0] * first[0] + last[0] * last[0] + 1) // 2,
            2 * x * y // count - first[0] * first[1] - last[0] * last[1],
            y * y // count - (first[1] * first[1] + last[1] * last[1] + 1) // 2,
        ]
    return [totals[0], first, last, totals[1], totals[2:], lags, tally]


def _fit(fit: "Any", sums: "Any") -> "list[Any]":
    """Only format 1 differs from today's."""
    tally = [[0] * 2 * fit.width, [0] * 2 * fit.width, 0]
    if fit.options.get("counts"):
        return [[_exact_totals(sums[0][0], sums[0][1], tally)]]
    if "counts" not in fit.options:
        return [_power_sums(sums)]
    if "through_origin" not in fit.options:
        return [sums + [tally]]
    totals, block = (list(part[:3]) + [2 * part[2]] + list(part[3:]) for part in sums[7:])
    return [sums[:7] + [0.0] * 4 + [totals, block]]


def _magnetometer(compass: "Any", version: int, state: "Any") -> None:
    sieve, compass.coverage = (state[12], state[10]) if version == 1 else (state[3], state[16])
    ring, (spacing, head, filled) = sieve[0], sieve[3:6] if version == 1 else sieve[4:7]
    result, poses, compass.skipped = _result(state[0]), compass.poses, state[2]
    compass.sieve.spacing = spacing
    if result:
        doubt, earned_error = (0, ()) if version == 1 else state[10][2:]
        compass.result = result.replaced(center_error=tuple(earned_error)) if doubt else result
        compass.seed(0)
        compass.result, compass.doubt = result, doubt
        poses.retired = max(int(result.count) - filled, 0)
        poses.noise = min(result.residual_sd / result.radius, poses.noise) or poses.noise
    for back in range(min(filled, len(ring) // 3) - 1, -1, -1):
        at = (head - 3 * back) % len(ring)
        poses.add(list(ring[at : at + 3]) + [0, 1], len(ring), is_new=not result)


def _seed_sphere(fit: "Any", fitted: "Any", has_cross_terms: bool) -> None:
    """Let the older poses stand as a prior, with their share of what the result knew."""
    from calib.sensors.iron import stretch_of

    rests, sphere, gravity, matrix = fit.rests, fit.sphere, fit.gravity, fitted.matrix
    radius = 3 * fitted.radius / (matrix[0][0] + matrix[1][1] + matrix[2][2])
    low, reference, high = fitted.temperatures
    warmth = reference - (fit.temperatures or [reference])[0]
    center = [
        value - warmth * slope for value, slope in zip(fitted.center, fitted.temperature_slope)
    ]
    sds = list(sphere.errors)
    if rests.retired:
        error = max(max(fitted.center_error) / gravity, _LEAST_ERROR)
        error *= sqrt(abs(fitted.count) / rests.retired)
        known = [error] * 2 + [error if has_cross_terms else 1] * 3 + [error * gravity] * 4
        sds = list(map(min, sds, known + [4 * error * gravity / ((high - low) or error)] * 3))
    sphere.put(0, stretch_of(matrix) + [radius] + center + list(fitted.temperature_slope), sds)
    rests.is_firm = True
    if has_cross_terms:  # The recent poses will show as much at the next solve.
        sphere.errors[2] = sphere.errors[3] = sphere.errors[4] = _LEAST_ERROR


def _accelerometer(fit: "Any", version: int, state: "Any") -> None:
    if version == 1:
        poses, origin, extremes, retired = state[4:8]
        fitted, celsius, has_cross_terms = state[0], origin[3], state[10]
    else:
        (poses, _, retired, coldest, warmest), fitted, origin, celsius = state[4:8]
        poses = [list(point) + [warmth, seconds] for point, warmth, seconds in poses]
        extremes, has_cross_terms = (coldest, warmest), state[13]
    fit.result, fitted = _result(state[0]), _result(fitted)
    if extremes[0] <= extremes[1]:
        fit.temperatures = [celsius] + [celsius + _TEMPERATURE_UNIT * end for end in extremes]
    if not poses:
        return
    rests = fit.rests = fit.new_rests()
    rests.retired = retired
    for pose in poses:
        point = [origin[axis] + fit.gravity * pose[axis] for axis in range(3)]
        rests.add(point + [_TEMPERATURE_UNIT * pose[3], pose[4]], len(poses))
    if fitted:
        _seed_sphere(fit, fitted, has_cross_terms)


def _bands(version: int, state: "Any") -> "tuple[list[Any], float]":
    """And their width."""
    if version == 1:
        return [list(band) + [0.0] for band in state[4]], state[5]
    return [list(band[0]) + band[1:] for band in state[4][0]], state[4][1]


def _gyroscope(gyro: "Any", version: int, state: "Any") -> None:
    gyro.result, gyro.skipped, noise = _result(state[0]), state[2], gyro.noise
    gyro.curve.bands, gyro.curve.width = _bands(version, state)
    if version == 1:
        noise.variance = max(state[6], 0)
        gyro.latest = list(state[11]) + [1, 0]
        gyro.has_temperature = state[12]
        gyro.temperature = state[7][3]
    else:
        noise.variance, noise.independent, noise.count = state[5][1] or 0, state[5][2], state[5][3]
        gyro.latest = list(state[7][0]) + state[7][1:]
        gyro.has_temperature = state[13]
        gyro.temperature = state[14]


def _imu_estimate(estimate: "Any", values: "Any", covariance: "Any") -> None:
    """Today's estimate keeps the inverse of the covariance."""
    from calib.numerics.regression import Estimate
    from calib.numerics.triangular import backward, forward

    def today(old: "Any") -> "list[float]":
        new = [old[place] for place in _IMU_PLACES]
        return [(new[0] - new[1]) / 2, (new[0] + new[1]) * sqrt(3) / 2] + new[2:]

    size, inverse = len(_IMU_PLACES), Estimate([1] * len(_IMU_PLACES))
    for row, line in zip(inverse.information, map(today, zip(*map(today, covariance)))):
        for at in range(len(row)):
            row[at] = line[at]
    estimate.put(0, today(values), [sqrt(abs(row[-1])) for row in inverse.information])
    root = inverse.factor()
    for index, row in enumerate(estimate.information):
        unit = [at == index for at in range(size)]
        for at, value in enumerate(backward(root, forward(root, unit))[: index + 1]):
            row[at] = value


def _imu(imu: "Any", state: "Any") -> None:
    _, (values, covariance), _, imu.count, imu.skipped, accel, gyro, mag = state[:8]
    learner, tracker, rests = imu.learner, imu.learner.tracker, gyro[1]
    _accelerometer(imu.accel, 2, accel)
    imu.gyro.result, imu.mag.result, imu.mag.seen = _result(gyro[0]), _result(mag[0]), mag[11]
    learner.gravity.noise.count = gyro[5]
    if rests[0]:
        imu.gyro.rests, imu.gyro.noise = int(rests[0]["count"]), rests[0]["residual_sd"]
    if rests[13] and rests[4][0]:
        curve = imu.gyro.curve = imu.gyro.new_curve()
        bands, curve.width = _bands(2, rests)
        for band in bands:
            curve.add(band)
    field, (strength, usual, last), pairs = tracker.field, mag[3][:3], mag[3][7]
    if strength:
        _imu_estimate(tracker.estimate, values, covariance)
        field.strength, field.noise.usual, field.noise.last = mag[4][0] or strength, usual, last
        tracker.guess = field.strength
        field.noise.count, tracker.is_sure = pairs, mag[16] or bool(imu.mag.result)
    else:
        tracker.estimate.put(10, values[3:6], [sqrt(abs(covariance[at][at])) for at in (3, 4, 5)])
    imu.mag.wiring.is_cleared, tracker.age = mag[2][3], pairs / 3


def migrated(thing: "Any", version: int, state: "Any") -> "list[Any]":
    """The state as today's format has it. A new calibrator is filled in on the way."""
    name = type(thing).__name__
    if name.endswith("Fit"):
        return _fit(thing, state)
    if name == "DriftCorrector":
        from calib.drift.older import migrate

        migrate(thing, version, state)
    elif name == "MagCalibrator":
        _magnetometer(thing, version, state)
    elif name == "AccelCalibrator":
        _accelerometer(thing.fit, version, state)
        thing.skipped = state[2]
    elif name == "GyroCalibrator":
        _gyroscope(thing, version, state)
    else:
        _imu(thing, state)
    return saved(thing)  # type: ignore[no-any-return]
