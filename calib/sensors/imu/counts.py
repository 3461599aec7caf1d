"""An IMU's correction in integers, for `correct_into`."""

from calib.numerics.axes import SAME
from calib.numerics.rotation import IDENTITY, ZERO, columns
from calib.sensors.fixed_point import FixedPointMap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.axes import Axes
    from calib.results.imu import ImuResult


def integer_maps(result: "ImuResult", axes: "Axes") -> "list[FixedPointMap | None]":
    """For accel, gyro and mag, as `correct` is with no temperature. None changes nothing."""
    accel, gyro, mag = result.accel, result.gyro, result.mag
    matrix, center = (mag.matrix, mag.center) if mag else (IDENTITY, ZERO)
    in_frame = columns([axes.apply(column) for column in columns(matrix)])
    return [
        FixedPointMap(accel.matrix, accel.center) if accel else None,
        FixedPointMap(gyro.matrix, gyro.bias) if gyro else None,
        FixedPointMap(in_frame, center) if mag or result.mag_axes != SAME else None,
    ]
