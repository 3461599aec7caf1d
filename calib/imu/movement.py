"""How a device moves: whether it is still, how widely it ranges, and whether a sensor is stuck.

These only watch the steps. The limits were tuned on the simulated bad days, but for the span's,
which come from the gym's recordings.
"""

from math import sqrt

from calib.base import Stateful, const
from calib.numerics.vectors import ZERO, cross, minus, plus, squared, times, unit

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.imu.steps import Steps
    from calib.numerics.vectors import Vector

TURNING = const(0.0009)  # rad². A step that turns less says next to nothing.

# Stillness.
_STEADY_RATE = const(0.0004)  # (rad/s)² from where a quiet run began.
_STEADY_FORCE = const(0.0009)  # g² from there.
_WINDOW = const(1.0)  # Seconds.
_PROOF = const(2.7)  # Seconds in which nothing travels, to show that a new rate is no turn.
_TRAVELLING = const(5)  # Times a step's mean square: the squared distance come.
_CREEP = const(1e-6)  # (g/s)²: an accelerometer drifts this fast as it warms or settles.
_NEW_RATE = const(60)  # Variances, from one window to the next.
_LONGEST_RUN = const(10)  # Seconds. Over more, any sensor drifts.

# The span.
_SWING = const(1.5)  # Seconds over which a limb's swing cancels.
_SPAN_MEMORY = const(50)  # Seconds of turning.
_WIDE = const(0.8)  # Of the field's strength.

# Stuck axes. They are numbered through the sensors, from each one's x.
GYRO = const(0)
MAG = const(3)
ACCEL = const(6)
_SUSPECT_STEPS = const(2)  # Repeats of a whole reading, before the sensor teaches nothing.
_STUCK_STEPS = const(15)  # Repeats of an axis through movement, before it is named.


class Stillness(Stateful):
    """A run of quiet steps, cut into windows.

    A slow turn is quiet too, but gravity or the field then travels one way, whereas noise ends
    about as far from where it began as it moves in one step. `proof` is the seconds for which
    neither has travelled. After a turn it starts below zero, since more is needed then.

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
        summed, self._summed = self._summed, 0.0
        self.rate, self.force = times(1 / summed, self.rate), times(1 / summed, self.force)
        self.variance = self._squares[0] / self._steps / 6 * seconds / summed
        self._seek_proof(means, summed)
        return True

    def _seek_proof(self, means: "list[Vector]", seconds: float) -> None:
        is_new_rate = squared(minus(self.rate, self._earlier_rate)) > _NEW_RATE * self.variance
        if self.proof < 0 and is_new_rate:  # A slow turn has begun or ended.
            self._start_run(means)
            self.proof = 0.0
        self._earlier_rate = self.rate
        self.proof += seconds
        self._run_seconds += seconds
        creep = _CREEP * self._run_seconds**2 * squared(means[1])
        for sensor, allowed in ((1, creep), (2, 0)):
            come = squared(minus(means[sensor], self._first[sensor])) - allowed
            if come * self._steps > _TRAVELLING * self._squares[sensor]:
                self.proof = -min(self.seconds, _LONGEST_RUN) / 2
        if self._run_seconds > _LONGEST_RUN:
            self._start_run(means)

    def is_proven(self) -> bool:
        return self.proof > _PROOF


class Span(Stateful):
    """The box, from `low` to `high`, that the field's running `mean` has lately ranged through.

    A limb that swings through one arc beside steel meets a change of field that looks exactly like
    an offset, or like wrong axes. Only new poses tell them apart, and only those move the mean.
    """

    SAVED = "seconds mean low high"

    def __init__(self) -> None:
        self.seconds = 0.0  # How many the mean rests on.
        self.mean = self.low = self.high = ZERO

    def add(self, field: "Vector", seconds: float) -> None:
        """Take the mean of a step that turned."""
        is_settled = self.seconds >= _SWING
        self.seconds = max(min(self.seconds + seconds, _SWING), seconds)
        mean = self.mean = plus(self.mean, minus(field, self.mean), seconds / self.seconds)
        fading = seconds / _SPAN_MEMORY if is_settled else 1
        self.low = tuple(map(min, mean, plus(self.low, minus(mean, self.low), fading)))
        self.high = tuple(map(max, mean, plus(self.high, minus(mean, self.high), fading)))

    def width(self, strength: float) -> float:
        """The box's diagonal, as a share of that of wide movement in a field of this strength."""
        return sqrt(squared(minus(self.high, self.low))) / _WIDE / strength


class Stuck(Stateful):
    """`axes` have kept one value through movement. The sensors in `silenced` teach nothing."""

    def __init__(self) -> None:
        self.axes: list[int] = []
        self.silenced: list[int] = []
        self._latest: Vector = ()
        # None is for an axis that has never varied, and may simply have no noise.
        self._repeats: list[int | None] = [None] * 9

    def add(self, steps: "Steps", is_still: bool) -> None:
        before, self._latest = self._latest, steps.gyro + steps.mag + steps.accel
        if not before or steps.is_blind:
            return
        self.axes, self.silenced = [], []
        is_turning = squared(steps.turn) > TURNING
        self._watch(GYRO, before, is_turning or not is_still)
        self._watch(MAG, before, is_turning and steps.has_mag and not self.silenced)
        is_tilting = steps.forces and squared(cross(steps.turn, unit(steps.force))) > TURNING
        self._watch(ACCEL, before, bool(is_tilting) and GYRO not in self.silenced)

    def _watch(self, sensor: int, before: "Vector", should_vary: bool) -> None:
        repeats, suspects = self._repeats, 0
        same = [axis for axis in range(sensor, sensor + 3) if self._latest[axis] == before[axis]]
        # No turn leaves two axes of the field or of gravity as they were, even with no noise.
        is_impossible = should_vary and sensor != GYRO and len(same) > 1
        for axis in range(sensor, sensor + 3):
            count = repeats[axis]
            if axis not in same:
                repeats[axis] = 0
            elif count is not None or is_impossible:
                count = repeats[axis] = (count or 0) + should_vary
                suspects += count >= _SUSPECT_STEPS
                if count > _STUCK_STEPS:
                    self.axes.append(axis)
        if suspects == 3 or (self.axes and self.axes[-1] >= sensor):
            self.silenced.append(sensor)
