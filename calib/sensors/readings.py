"""Which readings of a three-axis sensor are passed over."""

from calib.numerics import LARGEST_SETTING
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE = -1e9, 1e9  # No unit of temperature comes near them.
BETWEEN_GLITCHES = 2  # Readings with no leap. Leaps that are any closer are movement.
_LOWEST = -LARGEST_SETTING


def is_finite(x: float, y: float, z: float) -> bool:
    """And small enough to square. Comparing, unlike `abs`, allocates nothing."""
    high = LARGEST_SETTING
    return _LOWEST < x < high and _LOWEST < y < high and _LOWEST < z < high


def is_reading(x: float, y: float, z: float) -> bool:
    """Finite, and not the zeros of a sleeping logger."""
    if not (x or y or z):
        return False
    high = LARGEST_SETTING  # `is_finite`, without the cost of a call.
    return _LOWEST < x < high and _LOWEST < y < high and _LOWEST < z < high


def is_temperature(temperature: float) -> bool:
    return LOWEST_TEMPERATURE < temperature < HIGHEST_TEMPERATURE


class Box(Stateful):
    """The readings near one point. Asking about one costs only comparisons."""

    def __init__(self) -> None:
        self.center_on(0, 0, 0, 0)

    def center_on(self, x: float, y: float, z: float, reach: float) -> None:
        self._low_x, self._high_x = x - reach, x + reach
        self._low_y, self._high_y = y - reach, y + reach
        self._low_z, self._high_z = z - reach, z + reach

    def empty(self) -> None:
        self._low_x = self._high_x

    def holds(self, x: float, y: float, z: float) -> bool:
        """Never for a reading that is not finite, or all zero."""
        if not (x or y or z):
            return False
        return (
            self._low_x < x < self._high_x
            and self._low_y < y < self._high_y
            and self._low_z < z < self._high_z
        )


class Extremes(Stateful):
    """Each axis's `lowest` and `highest` reading. Only a clipped axis meets one exactly, again."""

    def __init__(self) -> None:
        self.lowest: list[float] = [0] * 3
        self.highest: list[float] = [0] * 3
        self.started = False

    def holds(self, x: float, y: float, z: float) -> bool:
        """Whether a reading is inside the extremes, and so finite, and nothing to note."""
        low, high = self.lowest, self.highest
        return low[0] < x < high[0] and low[1] < y < high[1] and low[2] < z < high[2]

    def repeated(self, reading: "Sequence[Any]") -> "Any":
        """Note a reading. If an axis is at an extreme again, its range so far; or else -1."""
        if self.holds(reading[0], reading[1], reading[2]):
            return -1
        found: float = -1
        for axis in range(3):
            value, low, high = reading[axis], self.lowest[axis], self.highest[axis]
            if low < value < high:
                continue
            if not self.started:
                self.lowest[axis] = self.highest[axis] = value
            elif value < low:
                self.lowest[axis] = value
            elif value > high:
                self.highest[axis] = value
            elif low < high:
                found = max(found, high - low)
        self.started = True
        return found
