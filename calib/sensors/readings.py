"""Which readings of a three-axis sensor are passed over."""

from calib.numerics import LARGEST_SETTING
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

LARGEST_TEMPERATURE = 1e9  # No unit of temperature comes near it.
_LOWEST = -LARGEST_SETTING


def is_finite(x: float, y: float, z: float) -> bool:
    """And small enough to square. Comparing, unlike `abs`, allocates nothing."""
    high = LARGEST_SETTING
    return _LOWEST < x < high and _LOWEST < y < high and _LOWEST < z < high


def is_reading(x: float, y: float, z: float) -> bool:
    """Finite, and not the zeros of a sleeping logger."""
    return is_finite(x, y, z) and bool(x or y or z)


def is_temperature(temperature: "float | None") -> bool:
    """Finite, or not given."""
    return temperature is None or abs(temperature) < LARGEST_TEMPERATURE


class Extremes(Stateful):
    """Each axis's `lowest` and `highest` reading. Only a clipped axis meets one exactly, again."""

    def __init__(self) -> None:
        self.lowest: list[Any] = [0] * 3
        self.highest: list[Any] = [0] * 3
        self.started = False

    def repeated(self, reading: "Sequence[Any]") -> "Any":
        """Note a reading. If an axis is at an extreme again, its range so far; or else -1."""
        found = -1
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
