"""Raw 16-bit counts in flat arrays, such as a FIFO's. Correcting them allocates nothing."""

from calib.base import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# A gain has twice this many fraction bits. They are used in halves, to keep every integer small.
_BITS = const(10)
_CENTER_BITS = const(6)  # Fraction bits of the centre.
_LARGEST_GAIN = const(4)
_LARGEST_OFFSET = const(1 << 29)
_SENSORS = const(("accel", "gyro", "mag"))
# Each `order` is read once, so that correcting allocates nothing.
_LAYOUTS: "dict[str, tuple[int, ...]]" = {"accel,gyro": (0, 3), "accel,gyro,mag": (0, 3, 6)}


class _Row:
    """One row of the matrix, with the offset folded in."""

    def __init__(self, gains: "Sequence[float]", center: "Sequence[float]") -> None:
        fixed = [
            round(max(-_LARGEST_GAIN, min(_LARGEST_GAIN, gain)) * (1 << 2 * _BITS))
            for gain in gains
        ]
        offset = -sum(
            gain * round(value * (1 << _CENTER_BITS)) for gain, value in zip(fixed, center)
        )
        offset = (offset >> _BITS + _CENTER_BITS) + (1 << _BITS - 1)  # The half rounds the result.
        self.offset = max(-_LARGEST_OFFSET, min(_LARGEST_OFFSET, offset))
        self.x, self.fine_x = divmod(fixed[0], 1 << _BITS)
        self.y, self.fine_y = divmod(fixed[1], 1 << _BITS)
        self.z, self.fine_z = divmod(fixed[2] if len(fixed) > 2 else 0, 1 << _BITS)

    def apply(self, x: int, y: int, z: int) -> int:
        """One corrected axis, rounded and held to 16 bits."""
        value = self.x * x + self.y * y + self.z * z + self.offset
        value += (self.fine_x * x + self.fine_y * y + self.fine_z * z) >> _BITS
        value >>= _BITS
        return -32768 if value < -32768 else 32767 if value > 32767 else value


class FixedPointMap:
    """matrix · (reading - center)."""

    def __init__(self, matrix: "Sequence[Sequence[float]]", center: "Sequence[float]") -> None:
        self._rows = [_Row(gains, center) for gains in matrix]

    def correct_into(self, buffer: "Any", at: int = 0, width: int = 3) -> None:
        """Correct x, y, z in place, from `at` in each row of `width`. In a plane, z is left."""
        end = len(buffer)
        while at < end:
            x, y, z = buffer[at], buffer[at + 1], buffer[at + 2]
            place = at
            for row in self._rows:
                buffer[place] = row.apply(x, y, z)
                place += 1
            at += width


def _layout(buffer: "Any", width: int, order: "str | None") -> "tuple[int, ...]":
    """Where the accelerometer, the gyroscope and any magnetometer start in a sample."""
    if not order and width != 6 and width != 9:
        raise ValueError("width must be 9, or 6 with no magnetometer")
    order = order or ("accel,gyro" if width == 6 else "accel,gyro,mag")
    if order not in _LAYOUTS:
        names = order.replace(" ", "").split(",")
        if sorted(names) not in (list(_SENSORS), list(_SENSORS[:2])):
            raise ValueError(
                'order must name accel, gyro and any mag once each, as in "gyro,accel"'
            )
        _LAYOUTS[order] = tuple([3 * at for at in map(names.index, _SENSORS[: len(names)])])
    if len(buffer) % (3 * len(_LAYOUTS[order])):
        raise ValueError("the buffer ends in part of a sample")
    return _LAYOUTS[order]


class Fifo:
    """An IMU's samples."""

    def __init__(self, result: "Any", mag_axes: "list[tuple[int, int]]") -> None:
        """It corrects as an IMU's `result` does with no temperature."""
        accel, gyro, mag = result.accel, result.gyro, result.mag
        matrix = mag.matrix if mag else ((1, 0, 0), (0, 1, 0), (0, 0, 1))
        in_frame = [[sign * gain for gain in matrix[axis]] for axis, sign in mag_axes]
        self._maps = [
            accel and FixedPointMap(accel.matrix, accel.center),
            gyro and FixedPointMap(gyro.matrix, gyro.bias),
            FixedPointMap(in_frame, mag.center if mag else (0, 0, 0)),
        ]

    def correct_into(self, buffer: "Any", width: int, order: "str | None") -> None:
        starts = _layout(buffer, width, order)
        sensor = 0
        for start in starts:
            fixed = self._maps[sensor]
            if fixed:
                fixed.correct_into(buffer, start, 3 * len(starts))
            sensor += 1


def feed(imu: "Any", buffer: "Any", width: int, order: "str | None") -> None:
    starts = _layout(buffer, width, order)
    for at in range(0, len(buffer), 3 * len(starts)):
        imu.update(*[(buffer[at + x], buffer[at + x + 1], buffer[at + x + 2]) for x in starts])
