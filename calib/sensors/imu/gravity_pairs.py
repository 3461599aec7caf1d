"""Gravity's direction over two windows in a row, as three rows of the regression.

A person's own accelerations cancel over a few seconds, so the accelerometer's mean in a frame
that does not turn is gravity. If that seems to drift, the gyroscope has a bias.
"""

from calib.numerics.rotation import (
    IDENTITY,
    ZERO,
    apply,
    columns,
    cross,
    minus,
    norm,
    plus,
    plus_times,
    product,
    rotation,
    squared,
    times,
)
from calib.numerics.stateful import Stateful
from calib.sensors.imu.parameters import BIAS, SCALE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.kalman import Slopes
    from calib.numerics.rotation import Matrix, Vector
    from calib.sensors.imu.motion import Motion

_WINDOW = 2.995  # Seconds. Steps may add up to just 3, and rounding would then decide.
_LENGTH_TOLERANCE = 0.3  # g. A mean further from 1 g is not gravity.
_HARDEST_SHAKING = 3  # g: the most that the readings' mean length can be, even in a run.
_SLIGHT_CHANGE = 0.002  # rad/s, of the bias.


def is_gravity(force: "Vector") -> bool:
    return abs(norm(force) - 1) < _LENGTH_TOLERANCE


class GravityPair:
    """The `change` between two directions of gravity, and its `slopes`."""

    def __init__(
        self, before: "Vector", after: "Vector", exposure: "Matrix", turn: "Vector"
    ) -> None:
        """`exposure` and `turn` are as for a window, from one window's middle to the next's."""
        self.change, mean = minus(after, before), times(0.5, plus(before, after))
        self.slopes: Slopes = {
            index: cross(column, mean) for index, column in zip(BIAS, columns(exposure))
        }
        self.slopes[SCALE] = cross(mean, turn)

    def residual(self, scale: float) -> "Vector":
        return plus_times(self.change, -scale, self.slopes[SCALE])


class GravityWindows(Stateful):
    """The window being summed, and the one before it. Vectors are in the frame at the window's
    start, and `rotation` takes the latest frame to that one.

    `force` is the integral over `seconds`, `size` that of its length, and `previous` the last
    window's direction. Each has its `exposure`, the integral of the rotation over time: a bias δ
    turns the end by exposure · δ. `turn` is the window's so far, and `turn_integral` gives its
    mean. `previous_turn` is the last window's, after its own mean. All allow for `bias`.
    """

    def __init__(self) -> None:
        self.previous: Vector | None = None
        self.previous_exposure: Matrix = (ZERO,) * 3
        self.previous_turn: Vector = ZERO
        self.bias: Vector = ZERO
        self.is_wrong_size = False  # Whether the last window's readings were far from 1 g.
        self._start_window()

    def _start_window(self) -> None:
        self.force: Vector = ZERO
        self.turn = self.turn_integral = self.force
        self.rotation: Matrix = IDENTITY
        self.exposure: Matrix = (ZERO,) * 3
        self.seconds = self.size = 0.0
        self.moved = False

    def add(self, motion: "Motion") -> None:
        start, half = self.rotation, motion.seconds / 2
        end = self.rotation = product(start, motion.rotation)
        # Twice the mean rotation over the step, by the trapezoid rule.
        twice = plus(start[0], end[0]), plus(start[1], end[1]), plus(start[2], end[2])
        x, y, z = self.exposure
        self.exposure = (
            plus_times(x, half, twice[0]),
            plus_times(y, half, twice[1]),
            plus_times(z, half, twice[2]),
        )
        before, self.turn = self.turn, plus(self.turn, apply(start, motion.turn))
        self.moved = self.moved or motion.moved
        if motion.force:
            force = plus(motion.force, cross(motion.lead, motion.force))
            self.force = plus_times(self.force, half, apply(twice, force))
            self.turn_integral = plus_times(self.turn_integral, half, plus(before, self.turn))
            self.seconds += motion.seconds
            self.size += motion.seconds * norm(force)

    def follow(self, bias: "Vector") -> None:
        """Turn the sums to where they would be, had they been corrected with this bias all along.

        A slight change waits until there is more of it.
        """
        change = minus(bias, self.bias)
        if squared(change) < _SLIGHT_CHANGE * _SLIGHT_CHANGE:
            return
        self.bias, turn = bias, apply(self.exposure, change)
        self.rotation = product(rotation(times(-1, turn)), self.rotation)
        self.force = plus_times(self.force, -0.5, cross(turn, self.force))
        if self.previous:
            turn = apply(self.previous_exposure, change)
            self.previous = plus_times(self.previous, 0.5, cross(turn, self.previous))

    def is_complete(self) -> bool:
        return self.seconds >= _WINDOW

    def _has_right_size(self) -> bool:
        return 1 - _LENGTH_TOLERANCE < self.size / self.seconds < _HARDEST_SHAKING

    def is_scattered(self) -> bool:
        """Whether readings of about 1 g cancel, as they do if the frame turns wrongly."""
        return self._has_right_size() and norm(self.force) < (1 - _LENGTH_TOLERANCE) * self.seconds

    def close(self) -> "GravityPair | None":
        """End the window. There is a pair if both windows saw gravity."""
        force, pair = times(1 / self.seconds, self.force), None
        direction = times(1 / norm(force), force) if is_gravity(force) else None
        mean_turn = times(1 / self.seconds, self.turn_integral)
        if direction and self.previous:
            both = map(plus, self.previous_exposure, self.exposure)
            exposure, turn = [times(0.5, row) for row in both], plus(self.previous_turn, mean_turn)
            pair = GravityPair(self.previous, direction, exposure, turn)
        self.is_wrong_size = not self._has_right_size()
        back = columns(self.rotation)  # Into the next window's frame.
        self.previous_turn = apply(back, minus(self.turn, mean_turn))
        self.previous = direction and apply(back, direction)
        self.previous_exposure = product(back, self.exposure)
        self._start_window()
        return pair
