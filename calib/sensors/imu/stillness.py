"""Whether the device is still, by all of its sensors. Rates are in rad/s."""

from math import sqrt

from calib.numerics.rotation import ZERO, minus, plus, plus_times, squared
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Vector
    from calib.sensors.imu.motion import Motion

_CHANGED_RATE = 0.07  # 4 °/s: more than any gyroscope's noise over a step.
_SETTLING = 0.3  # Seconds of steady rate before a rest can begin.
_SLOW = 0.05  # 3 °/s. An accelerometer's pose may turn this fast.
_STILL = 0.01  # 0.6 °/s: the ends of a turn must be this still.
_KNOWN_REST = 0.002  # 0.1 °/s from a known bias: no turn that slow is worth a doubt.
_UNEXPECTED_RATE, _UNEXPECTED_ERRORS = 0.02, 4  # A rate beyond their sum is a turn,
_PATIENCE = 60  # unless it lasts this many seconds and no other sensor shows it.

_SHORTEST_TREND, _LONGEST_TREND = 1.2, 10  # Seconds.
_LEAST_POINTS = 5
# A trend's chi-squared must pass this, and more as the square of the time past this many
# seconds. A turn's grows as the cube, and that of noise, however filtered, does not grow.
_TREND_CHI_SQUARED, _TREND_SECONDS = 14, 3
_UNSTEADY = 2  # Times: the field's speed over one trend, beside the next.
_SLOWEST_TILT = 0.002  # g a second. Less is the accelerometer settling.


class Trend(Stateful):
    """The sums for a straight line through a sensor's steps, measured from the `first`."""

    def __init__(self) -> None:
        self.count = 0
        self.first: Vector = ZERO
        self.last = self.total = self.moment = self.first
        self.squared_steps = 0.0

    def add(self, value: "Vector") -> None:
        if not self.count:
            self.first = self.last = value
        offset = minus(value, self.first)
        self.squared_steps += squared(minus(value, self.last))
        self.last, self.total = value, plus(self.total, offset)
        self.moment = plus_times(self.moment, self.count, offset)
        self.count += 1

    def speed(self, seconds: float) -> float:
        """How far the values move in a second, or zero if noise could account for it."""
        count = self.count
        if count < _LEAST_POINTS:
            return 0.0
        spread = count * (count * count - 1) / 12  # Of the steps' numbers.
        squared_slope = squared(plus_times(self.moment, (1 - count) / 2, self.total)) / spread**2
        noise = self.squared_steps / (6 * (count - 1))  # On one axis.
        limit = _TREND_CHI_SQUARED * max(1, seconds / _TREND_SECONDS) ** 2
        return (
            sqrt(squared_slope) * count / seconds if squared_slope * spread > limit * noise else 0.0
        )


class Stillness(Stateful):
    """A gyroscope alone cannot tell a steady turn from a bias; gravity and the field can.

    The rate has kept near `rate` for `steady_seconds`, and the trends cover the last
    `trend_seconds` of those. `shown_turning` is their latest verdict.
    """

    def __init__(self) -> None:
        self.rate: Vector | None = None
        self.steady_seconds = 0.0
        self.shown_turning = False
        self.field_speed = 0.0  # Over the last whole trend.
        self.field_wanders = False  # Whether that has varied, as no steady turn's would.
        self.gyro_moving = self.accel_moving = False  # What each single calibrator is told.
        self._restart_trends()

    def _restart_trends(self) -> None:
        self.force, self.field, self.trend_seconds = Trend(), Trend(), 0.0

    def add(self, motion: "Motion", mag: "Vector | None", bias_error: "float | None") -> bool:
        """Take one step; true if the rate changed. `bias_error` is None with no known bias."""
        raw_rate = motion.raw_rate
        moved = self.rate is not None and squared(minus(raw_rate, self.rate)) > _CHANGED_RATE**2
        if moved or self.rate is None:
            self.rate, self.steady_seconds, self.shown_turning = raw_rate, 0.0, False
            self.field_speed, self.field_wanders = 0.0, False
            if self.trend_seconds:
                self._restart_trends()
        else:
            self._watch_others(motion, mag)
        settling = moved or (self.accel_moving and self.steady_seconds < _SETTLING)
        self.gyro_moving, self.accel_moving = settling or self.shown_turning, settling
        if bias_error is not None:
            speed = squared(motion.rate)
            unexpected = speed > (_UNEXPECTED_RATE + _UNEXPECTED_ERRORS * bias_error) ** 2
            if unexpected and self.steady_seconds < _PATIENCE:
                self.gyro_moving = True
            elif speed < _KNOWN_REST**2:
                self.gyro_moving = settling
            self.accel_moving = settling or (unexpected and speed > _SLOW**2)
        return moved

    def is_still_over(self, motion: "Motion") -> bool:
        """Whether the device lay still through a step, given that the bias is known."""
        slow = motion.squared_angle < (_STILL * motion.seconds) ** 2
        return slow and not (motion.moved or self.gyro_moving)

    def _watch_others(self, motion: "Motion", mag: "Vector | None") -> None:
        self.steady_seconds = min(self.steady_seconds + motion.seconds, _PATIENCE)
        seconds = self.trend_seconds = self.trend_seconds + motion.seconds
        if motion.force:
            self.force.add(motion.force)
        if mag:
            self.field.add(mag)
        if seconds > _SHORTEST_TREND:
            field_turns = not self.field_wanders and self.field.speed(seconds) > 0
            self.shown_turning = field_turns or self.force.speed(seconds) > _SLOWEST_TILT
        if seconds > _LONGEST_TREND:
            speed, last = self.field.speed(seconds), self.field_speed
            if last and speed and max(speed, last) > _UNSTEADY * min(speed, last):
                self.field_wanders = True
            self.field_speed = speed
            self._restart_trends()
