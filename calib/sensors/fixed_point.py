"""A surface's correction in integers, for raw 16-bit counts. Applying it allocates nothing."""

from calib.numerics import const
from calib.sensors.surface import HIGHEST_LEVEL, ON_SURFACE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.sensors.surface import Surface

# A gain has twice this many fraction bits. They are used in halves, to keep every integer small.
_BITS = const(10)
_CENTER_BITS = const(6)  # Fraction bits of the centre.
_LARGEST_GAIN = const(4)
_LARGEST_OFFSET = const(1 << 29)
_LARGEST_RADIUS = const(8192)  # Lengths are halved until it fits, so that their squares are small.
_LARGEST_PART = const(16383)
_SMALL_SQUARE = const(60000)  # Times the highest level, it is still a small integer.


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


class FixedPointSurface(FixedPointMap):
    def __init__(self, surface: "Surface") -> None:
        super().__init__(surface.matrix, surface.center)
        radius, self._shift = surface.radius, 0
        while radius > _LARGEST_RADIUS:
            radius, self._shift = radius / 2, self._shift + 1
        width = radius * surface.tolerance + 1
        self._inner, self._outer = int(max(radius - width, 0) ** 2), int((radius + width) ** 2)
        self._squared_radius = max(int(radius * radius), 1)

    def holds(self, x: int, y: int, z: int) -> bool:
        """Whether a reading is within the surface's tolerance."""
        return self._inner <= self._square(x, y, z) <= self._outer

    def level(self, x: int, y: int, z: int) -> int:
        """As `Surface.level`."""
        square, unit = self._square(x, y, z), self._squared_radius
        if unit > _SMALL_SQUARE:
            return min(square // (unit // ON_SURFACE), HIGHEST_LEVEL)
        return min(square, unit * (HIGHEST_LEVEL // ON_SURFACE)) * ON_SURFACE // unit

    def _square(self, x: int, y: int, z: int) -> int:
        square = 0
        for row in self._rows:
            part = min(abs(row.apply(x, y, z)) >> self._shift, _LARGEST_PART)
            square += part * part
        return square
