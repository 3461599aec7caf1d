"""Beginning from a known calibration. Rates are in rad/s, and offsets are shares of the field."""

from calib.numerics import const
from calib.numerics.vectors import times
from calib.results.inertial import AccelResult, GyroResult, ImuResult, arranged
from calib.results.shapes import ShapeResult
from calib.sensors import check_result
from calib.sensors.imu.field import BIAS, OFFSET
from calib.sensors.imu.parts import FEWEST_PAIRS, LEAST_ERROR, in_frame, sizes
from calib.sensors.iron import IRON_SD, stretch_of

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.sensors.imu.learner import Learner

# How far each may have moved since, as after a power-on.
_BIAS_DOUBT = const(0.01)
_OFFSET_DOUBT = const(0.05)
_IRON_DOUBT = const(0.005)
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
        imu.tracker.estimate.put(BIAS, times(imu.gyro.unit, start.gyro.bias), [_BIAS_DOUBT] * 3)
    if start.mag:
        shape = imu.mag.result = start.mag
        axes, estimate, radius = imu.mag.axes, imu.tracker.estimate, shape.radius
        doubt = (LEAST_ERROR + _OFFSET_DOUBT) * radius
        errors = [min(error, radius) + doubt for error in sizes(arranged(axes, shape.center_error))]
        estimate.put(OFFSET, arranged(axes, shape.center), errors)
        if not shape.is_round:
            error = min(max(map(max, shape.matrix_error)), IRON_SD) + _IRON_DOUBT
            estimate.put(0, stretch_of(in_frame(axes, shape.matrix)), [error] * 5)
        field = imu.tracker.field
        field.strength, field.noise.count, imu.tracker.is_sure = radius, FEWEST_PAIRS, True
        imu.tracker.guess = radius
        imu.tracker.spread = 0.0  # It rests on no movement of this device, so any may overturn it.
    imu.tracker.after_loading()
