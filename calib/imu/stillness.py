"""Whether the device is at rest, by all of its sensors.

A gyroscope alone cannot tell a steady turn from a bias. Gravity and the field can: they then
travel one way, whereas noise ends about as far from where it began as it moves in one step.
"""

from calib.base import Stateful, const
from calib.numerics.vectors import ZERO, minus, plus, squared, times

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.numerics.vectors import Vector

_STEADY_RATE = const(0.0004)  # (rad/s)² from where a quiet run began,
_STEADY_FORCE = const(0.0009)  # and g².
_WINDOW = const(1.0)  # Seconds.
_PROOF = const(2.7)  # Seconds in which nothing travels, to show that a new rate is no turn.
_TRAVELLING = const(5)  # Times a step's mean square: the squared distance come.
_CREEP = const(1e-6)  # (g/s)²: an accelerometer drifts this fast as it warms or settles.
_NEW_RATE = const(60)  # Variances, from one window to the next.
_LONGEST_RUN = const(10)  # Seconds. Over more, any sensor drifts.


class Stillness(Stateful):
    """A run of quiet steps, cut into windows.

    A window has the gyroscope's mean `rate` in rad/s, the `variance` of that on each axis, and the
    accelerometer's mean `force`, as it was read.
    """

    def __init__(self, gravity: float) -> None:
        self._steady_force = _STEADY_FORCE * gravity * gravity
        self._first: list[Vector] = []
        self._earlier_rate = ZERO
        self.seconds = self.proof = 0.0

    def _start_run(self, means: "list[Vector]") -> None:
        self._first = self._last = means
        self._steps, self._squares, self._run_seconds = 0, [0.0] * 3, 0.0

    def add(
        self, rate: "Vector", force: "Vector | None", field: "Vector | None", seconds: float
    ) -> bool:
        """Take a step's means. True when a window is over."""
        first = self._first
        means = [rate, force or ZERO, field or (self._last[2] if first else ZERO)]
        if not (
            first
            and force
            and squared(minus(rate, first[0])) < _STEADY_RATE
            and squared(minus(force, first[1])) < self._steady_force
        ):
            self._start_run(means)
            self.seconds = self.proof = self._summed = 0.0
            return False
        if not self._summed:
            self.rate = self.force = ZERO
        for sensor in range(3):
            self._squares[sensor] += squared(minus(means[sensor], self._last[sensor]))
        self.rate, self.force = plus(self.rate, rate, seconds), plus(self.force, force, seconds)
        self._last, self._steps, self._summed = means, self._steps + 1, self._summed + seconds
        self.seconds += seconds
        if self._summed < _WINDOW:
            return False
        summed, steps, self._summed = self._summed, self._steps, 0.0
        self.rate, self.force = times(1 / summed, self.rate), times(1 / summed, self.force)
        self.variance = self._squares[0] / steps / 6 * seconds / summed
        if (
            self.proof < 0
            and squared(minus(self.rate, self._earlier_rate)) > _NEW_RATE * self.variance
        ):
            self._start_run(means)  # A slow turn has begun or ended.
            self.proof, first = 0.0, means
        self._earlier_rate = self.rate
        self.proof += summed
        self._run_seconds += summed
        creep = _CREEP * self._run_seconds**2 * squared(force)
        for sensor, allowed in ((1, creep), (2, 0)):
            come = squared(minus(means[sensor], first[sensor])) - allowed
            if come * steps > _TRAVELLING * self._squares[sensor]:
                self.proof = -min(self.seconds, _LONGEST_RUN) / 2
        if self._run_seconds > _LONGEST_RUN:
            self._start_run(means)
        return True

    def is_proven(self) -> bool:
        return self.proof > _PROOF
