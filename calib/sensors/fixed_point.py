"""A shape's correction in integers, for raw 16-bit counts."""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class FixedPoint:
    """The matrix has 20 fraction bits, used 10 at a time so that every value is a small integer."""

    def __init__(self, surface: "list[Any]") -> None:
        """From a surface as `iron` lays it out."""
        # For each row: three high halves, three low halves, and the offset with 10 fraction bits.
        self.terms = array("i", bytes(84))
        self.terms[16] = 1024  # A planar shape leaves z alone.
        for row, gains in enumerate(surface[2:]):
            offset = 0
            for column, gain in enumerate(gains):
                fixed = round(max(-4, min(4, gain)) * 1048576)
                self.terms[7 * row + column], self.terms[7 * row + column + 3] = divmod(fixed, 1024)
                offset -= fixed * round(surface[0][column] * 64)
            self.terms[7 * row + 6] = max(-(1 << 29), min(1 << 29, (offset >> 16) + 512))
        radius, self.shift = surface[1][0], 0
        while radius > 8192:
            radius, self.shift = radius / 2, self.shift + 1
        width = radius * surface[1][1] + 1
        self.inner, self.outer = int(max(radius - width, 0) ** 2), int((radius + width) ** 2)

    def holds(self, x: int, y: int, z: int) -> bool:
        """Whether a reading is within the surface's tolerance."""
        square = 0
        for at in range(0, 21, 7):
            value = min(abs(self.axis(at, x, y, z)) >> self.shift, 16383)
            square += value * value
        return self.inner <= square <= self.outer

    def axis(self, at: int, x: int, y: int, z: int) -> int:
        """One corrected axis, rounded and held to 16 bits. `at` is 0, 7 or 14."""
        terms = self.terms
        value = terms[at] * x + terms[at + 1] * y + terms[at + 2] * z + terms[at + 6]
        value += (terms[at + 3] * x + terms[at + 4] * y + terms[at + 5] * z) >> 10
        return max(-32768, min(32767, value >> 10))

    def correct_into(self, buffer: "Any") -> None:
        at = 0
        while at < len(buffer):
            x, y, z = buffer[at], buffer[at + 1], buffer[at + 2]
            buffer[at] = self.axis(0, x, y, z)
            buffer[at + 1] = self.axis(7, x, y, z)
            buffer[at + 2] = self.axis(14, x, y, z)
            at += 3
