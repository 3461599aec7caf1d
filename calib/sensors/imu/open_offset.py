"""A device that turns about one axis leaves the offset along that axis open.

An uneven field, with the gyroscope's noise for tilt, would in time fill it in wrongly. So it is
held open for as long as the turns keep to that axis. Errors are shares of the field's strength.
"""

from math import sqrt

from calib.numerics.linear import eigen
from calib.numerics.rotation import ZERO, inner, minus, norm, plus_times, squared, times
from calib.numerics.stateful import Stateful
from calib.sensors.imu.parameters import OFFSET

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.kalman import Estimate
    from calib.numerics.rotation import Vector

# A direction that is not known is open after this many pairs about one axis, or this many of any.
_OPEN_PAIRS, _SURELY_OPEN_PAIRS = 30, 500
_LEVEL_TILT = 0.08  # Of a turn: with less of it off the axis, the device keeps to that axis.
_TILT_MEMORY = 20  # Turns.
_STATED_ERROR = 2  # Of the part of the field that is seen. The rest may be several times that.


class OpenOffset(Stateful):
    """`direction` is the open one, if any. `tilt` is negative while turns keep to one `axis`."""

    def __init__(self) -> None:
        self.direction: Vector | None = None
        self.axis: Vector = ZERO
        self.tilt = 0.0

    def note_turn(self, turn: "Vector") -> None:
        """`turn` is in the device's own frame."""
        along, size = inner(turn, self.axis), squared(self.axis)
        if size:
            excess = (1 - _LEVEL_TILT * _LEVEL_TILT) * squared(turn) - along * along / size
            self.tilt += (excess - self.tilt) / _TILT_MEMORY
        sign = -1 if along < 0 else 1
        self.axis = plus_times(times(1 - 1 / _TILT_MEMORY, self.axis), sign, turn)

    def hold(self, estimate: "Estimate", reading: "Vector", strength: float) -> None:
        """Keep the open part of the offset at the reading's, and in doubt."""
        if self.direction and self.tilt < 0:
            direction = times(1 / norm(self.axis), self.axis)
            seen = inner(direction, minus(reading, estimate.of(OFFSET)))
            estimate.shift(OFFSET, times(seen, direction))
            lacking = strength * strength - estimate.variance(OFFSET)
            estimate.loosen_along(OFFSET, times(sqrt(max(lacking, 0)), direction))

    def error(
        self, estimate: "Estimate", strength: float, pairs: int, limit: float, is_offered: bool
    ) -> float:
        """Find any open direction, whose error is over `limit`, and give the error across it."""
        variances, directions = eigen(estimate.block(OFFSET))
        least, middle, most = times(1 / (strength * strength), list(map(abs, variances)))
        is_open = most > limit * limit and (
            self.direction is not None
            or (pairs > _OPEN_PAIRS and self.tilt < 0)
            or (pairs > _SURELY_OPEN_PAIRS and not is_offered)
        )
        self.direction = directions[-1] if is_open else None
        return sqrt(least + middle + (0 if is_open else most))

    def widen(self, estimate: "Estimate", strength: float) -> None:
        """Give an estimate that is to be shown the error that the open direction really has."""
        if self.direction:
            estimate.loosen_along(OFFSET, times(_STATED_ERROR * strength, self.direction))
