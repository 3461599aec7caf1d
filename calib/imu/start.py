"""Beginning from a known calibration, or from an earlier release's state.

Rates are in rad/s, and offsets shares of the field.
"""

from math import sqrt

from calib import _loaded
from calib.base import INFINITY, const
from calib.calibrator import check_result
from calib.imu.field import BIAS, OFFSET
from calib.imu.filter import NARROW_MOVEMENT, START, WIDE_MOVEMENT
from calib.imu.parts import FEWEST_PAIRS, LEAST_ERROR, in_frame, sizes
from calib.numerics import backward, forward
from calib.numerics.regression import Estimate
from calib.numerics.vectors import ZERO, times
from calib.sensors.results import AccelResult, GyroResult, ImuResult, arranged
from calib.sensors.sphere import SOFT_IRON_SD, fits_field, soft_iron_of
from calib.shapes import ShapeResult

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.imu.learner import Learner

# How far each may have moved since, as after a power-on.
_BIAS_MARGIN = const(0.01)
_OFFSET_MARGIN = const(0.05)
_IRON_MARGIN = const(0.005)
_NARROW_SPREAD = const(0.0375)  # Format 3's, of narrow movement.
_SAME_UNIT = const(1e-4)  # Units closer than this share differ only by rounding.


def as_whole(start: "Any", degrees: float) -> ImuResult:
    """A result as an IMU's, for a gyroscope whose unit is so many `degrees` a second."""
    if isinstance(start, AccelResult):
        return ImuResult(accel=start, gyro_unit=degrees)
    if isinstance(start, GyroResult):
        return ImuResult(gyro=start, gyro_unit=degrees)
    if isinstance(start, ShapeResult) and len(start.center) == 3:
        return ImuResult(mag=start, gyro_unit=degrees)
    check_result(start, ImuResult, "an IMU, or of one of its three sensors")
    whole: ImuResult = start
    gyro, factor = whole.gyro, (whole.gyro_unit or degrees) / degrees
    if not gyro or abs(factor - 1) < _SAME_UNIT:
        return whole
    gyro = gyro.replaced(
        bias=times(factor, gyro.bias),
        bias_error=times(factor, gyro.bias_error),
        residual_sd=factor * gyro.residual_sd,
        coefficients=tuple([tuple([factor * part for part in axis]) for axis in gyro.coefficients]),
    )
    return whole.replaced(gyro=gyro, gyro_unit=degrees)


def begin_from(imu: "Learner", start: ImuResult) -> None:
    """Correct with its gyroscope's and magnetometer's results, and take them as the prior."""
    if start.gyro:
        imu.gyro.result = start.gyro
        imu.tracker.estimate.put(BIAS, times(imu.gyro.unit, start.gyro.bias), [_BIAS_MARGIN] * 3)
    if start.mag:
        shape = imu.mag.result = start.mag
        axes, estimate, radius = imu.mag.axes, imu.tracker.estimate, shape.radius
        margin = (LEAST_ERROR + _OFFSET_MARGIN) * radius
        errors = [
            min(error, radius) + margin for error in sizes(arranged(axes, shape.center_error))
        ]
        estimate.put(OFFSET, arranged(axes, shape.center), errors)
        if not shape.is_round:
            error = min(max(map(max, shape.matrix_error)), SOFT_IRON_SD) + _IRON_MARGIN
            estimate.put(0, soft_iron_of(in_frame(axes, shape.matrix)), [error] * 5)
        field = imu.tracker.field
        field.strength, field.noise.count, imu.tracker.is_sure = radius, FEWEST_PAIRS, True
        imu.tracker.guess = radius
        imu.tracker.basis = START
    imu.tracker.after_loading()


def take_results(imu: "Any", old: "Any", changed: "list[str]") -> bool:
    """Begin from those of a calibrator with other settings. False if none holds under these.

    Each result is in its sensor's own axes and unit. The estimate is in the frame, and goes.
    """
    results = old.result or ImuResult()
    # A new unit may be a new range or a mended mistake, which need opposite changes to the bias.
    gyro = None if "gyro_unit" in changed else results.gyro
    mag = results.mag
    if mag and not fits_field(mag.radius, imu.options["field"]):
        mag = None
    is_same = _loaded("calib.state").is_same
    is_same_accel = "gravity" not in changed and is_same(old.accel.start, imu.accel.start)
    if not (gyro or mag or (is_same_accel and results.accel)):
        return False
    imu.reset()
    begin_from(imu.learner, results.replaced(gyro=gyro, mag=mag))
    if is_same_accel:
        imu.learner.accel = old.accel
    imu.learner.after_loading()
    imu.after_loading()
    return True


# Where format 2 had each of an IMU's parameters, in today's order. The first two were x's and y's
# gains.
_IMU_PLACES = (8, 9, 10, 11, 12, 13, 14, 15, 7, 6, 3, 4, 5, 0, 1, 2)


def _imu_estimate(estimate: "Any", values: "Any", covariance: "Any") -> None:
    """Today's estimate keeps the inverse of the covariance."""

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


def migrate(imu: "Any", version: int, state: "Any") -> None:
    """Fill a new IMU in from format 2 or 3."""
    read = _from_format_2 if version == 2 else _from_format_3
    read(imu, state)
    # A result that was not shrunk to zero stays so, until new evidence.
    gyro, mag, errors = imu.gyro, imu.mag, imu.learner.tracker.estimate.errors
    if gyro.result and any(gyro.result.bias):
        gyro.shrinkage.revise(1.0, errors[BIAS:OFFSET])
    if mag.result and any(mag.result.center):
        mag.shrinkage.revise(1.0, mag.result.center_error)


def _from_format_3(imu: "Any", state: "Any") -> None:
    """It judged movement by the variance of the field's direction."""
    learner = state[2]
    tracker, _, gyro, mag, _, _, paused, _ = learner
    spread, alternative = tracker[4], tracker[2]
    tracker[4] = WIDE_MOVEMENT if spread > _NARROW_SPREAD else NARROW_MOVEMENT if spread else START
    tracker.append([0.0, ZERO, ZERO, ZERO])  # The span.
    if alternative:
        del alternative[2:4]
    gyro.append([0.0, 0.0])  # The shrinkage.
    del mag[2][1]  # The error that the wiring gave the scale.
    mag.append([0.0, 0.0])
    learner[6] = max(paused, 0.0)  # It was negative if awake.
    learner.append(max(-paused, 0.0))
    _loaded("calib.state.reading").filled(imu, state)


def _from_format_2(imu: "Any", state: "Any") -> None:
    from calib.sensors.start import accelerometer, bands_of, result_or_none

    _, (values, covariance), _, imu.count, imu.skipped, accel, gyro, mag = state[:8]
    learner, tracker, rests = imu.learner, imu.learner.tracker, gyro[1]
    accelerometer(imu.accel, 2, accel)
    imu.gyro.result, imu.mag.result = result_or_none(gyro[0]), result_or_none(mag[0])
    imu.mag.seen, learner.gravity.noise.count = mag[11], gyro[5]
    if rests[0]:
        imu.gyro.rests = int(rests[0]["count"])
        if rests[0]["residual_sd"] < INFINITY:  # That of a `start` may be unknown.
            imu.gyro.noise = rests[0]["residual_sd"]
    if rests[13] and rests[4][0]:
        curve = imu.gyro.curve = imu.gyro.new_curve()
        bands, curve.width = bands_of(2, rests)
        for band in bands:
            curve.add(band)
    field, (strength, usual, last), pairs = tracker.field, mag[3][:3], mag[3][7]
    if strength:
        _imu_estimate(tracker.estimate, values, covariance)
        field.strength, field.noise.usual, field.noise.last = mag[4][0] or strength, usual, last
        tracker.guess, tracker.basis = field.strength, WIDE_MOVEMENT
        field.noise.count, tracker.is_sure = pairs, mag[16] or bool(imu.mag.result)
    else:
        tracker.estimate.put(10, values[3:6], [sqrt(abs(covariance[at][at])) for at in (3, 4, 5)])
    imu.mag.wiring.is_cleared, tracker.age = mag[2][3], pairs / 3
