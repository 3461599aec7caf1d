"""An IMU's readings in one flat array: taking them in, and correcting them in place."""

from calib.numerics.axes import SAME
from calib.numerics.rotation import IDENTITY, ZERO, columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.axes import Axes
    from calib.results.imu import ImuResult
    from calib.sensors.fixed_point import FixedPointMap


def _checked_length(buffer: "Any", width: int) -> int:
    if width not in (6, 9):
        raise ValueError("width must be 9, or 6 with no magnetometer")
    if len(buffer) % width:
        raise ValueError("the buffer ends in part of a sample")
    return len(buffer)


class Fifo:
    """A sample is accel, gyro and, if its `width` is 9, mag. Integers cause no allocation."""

    def __init__(self) -> None:
        self._accel, self._gyro, self._mag = [0] * 3, [0] * 3, [0] * 3
        self._maps: list[FixedPointMap | None] = []

    def feed(self, imu: "Any", buffer: "Any", width: int) -> None:
        accel, gyro, mag = self._accel, self._gyro, self._mag
        at, end = 0, _checked_length(buffer, width)
        while at < end:
            accel[0], accel[1], accel[2] = buffer[at], buffer[at + 1], buffer[at + 2]
            gyro[0], gyro[1], gyro[2] = buffer[at + 3], buffer[at + 4], buffer[at + 5]
            if width == 9:
                mag[0], mag[1], mag[2] = buffer[at + 6], buffer[at + 7], buffer[at + 8]
            imu.update(accel, gyro, mag if width == 9 else None)
            at += width

    def use(self, result: "ImuResult", axes: "Axes") -> None:
        """From now on correct as `result` does with no temperature, in integers."""
        from calib.sensors.fixed_point import FixedPointMap

        accel, gyro, mag = result.accel, result.gyro, result.mag
        matrix, center = (mag.matrix, mag.center) if mag else (IDENTITY, ZERO)
        in_frame = columns([axes.apply(column) for column in columns(matrix)])
        self._maps = [
            FixedPointMap(accel.matrix, accel.center) if accel else None,
            FixedPointMap(gyro.matrix, gyro.bias) if gyro else None,
            FixedPointMap(in_frame, center) if mag or result.mag_axes != SAME else None,
        ]

    def correct_into(self, buffer: "Any", width: int) -> None:
        _checked_length(buffer, width)
        at = 0
        for fixed in self._maps:
            if fixed and at < width:
                fixed.correct_into(buffer, at, width)
            at += 3
