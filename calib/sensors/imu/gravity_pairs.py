"""Gravity's direction over two windows in a row, as three rows of the regression.

A person's own accelerations cancel over a few seconds, so the accelerometer's mean in a frame
that does not turn is gravity. If that seems to drift, the gyroscope has a bias.
"""

from calib.numerics.rotation import (
    ZERO,
    apply,
    columns,
    cross,
    minus,
    norm,
    plus,
    plus_times,
    product,
    times,
)
from calib.numerics.stateful import Stateful
from calib.sensors.imu.parameters import BIAS, SCALE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.kalman import Slopes
    from calib.numerics.rotation import Matrix, Vector
    from calib.sensors.imu.stretches import Stretch

_WINDOW = 3  # Seconds.
_LENGTH_TOLERANCE = 0.3  # g. A mean further from 1 g is not gravity.
_HARDEST_SHAKING = 3  # g: the most that the readings' mean length can be, even in a run.


def is_gravity(force: "Vector") -> bool:
    return abs(norm(force) - 1) < _LENGTH_TOLERANCE


class GravityPair:
    """The `change` between two directions of gravity, and its `slopes`."""

    def __init__(
        self, before: "Vector", after: "Vector", exposure: "Matrix", turn: "Vector"
    ) -> None:
        """`exposure` and `turn` are as for a stretch, from one window's middle to the next's."""
        self.change, mean = minus(after, before), times(0.5, plus(before, after))
        self.slopes: Slopes = {
            index: cross(column, mean) for index, column in zip(BIAS, columns(exposure))
        }
        self.slopes[SCALE] = cross(mean, turn)

    def residual(self, scale: float) -> "Vector":
        return plus_times(self.change, -scale, self.slopes[SCALE])


class GravityWindows(Stateful):
    """The window being summed, and the one before it. Vectors are in the device's latest frame.

    `force` is the integral over `seconds`, `size` that of its length, and `previous` the last
    window's direction. Each has its `exposure` to a bias, as a stretch does. `turn` is the
    window's so far, and `turn_integral` gives its mean. `previous_turn` is the last window's,
    after its own mean.
    """

    def __init__(self) -> None:
        self.previous: Vector | None = None
        self.previous_exposure: Matrix = (ZERO,) * 3
        self.previous_turn: Vector = ZERO
        self.is_wrong_size = False  # Whether the last window's readings were far from 1 g.
        self._start_window()

    def _start_window(self) -> None:
        self.force: Vector = ZERO
        self.turn = self.turn_integral = self.force
        self.exposure: Matrix = (ZERO,) * 3
        self.seconds = self.size = 0.0
        self.moved = False

    def add(self, stretch: "Stretch") -> None:
        back = columns(stretch.rotation)
        self.force = apply(back, plus(self.force, stretch.force))
        self.exposure = product(back, list(map(plus, self.exposure, stretch.exposure)))
        middle = plus_times(self.turn, 0.5, stretch.turn)
        self.turn_integral = apply(
            back, plus_times(self.turn_integral, stretch.force_seconds, middle)
        )
        self.turn = apply(back, plus(self.turn, stretch.turn))
        self.seconds += stretch.force_seconds
        self.size += norm(stretch.force)
        self.moved = self.moved or stretch.moved
        if self.previous:
            self.previous = apply(back, self.previous)
            self.previous_exposure = product(back, self.previous_exposure)
            self.previous_turn = apply(back, self.previous_turn)

    def follow(self, change: "Vector") -> None:
        """Turn the sums to where they would be, had the bias been changed by this all along."""
        turn = apply(self.exposure, change)
        self.force = plus_times(self.force, 0.5, cross(turn, self.force))
        if self.previous:
            turn = plus_times(turn, 0.5, apply(self.previous_exposure, change))
            self.previous = plus(self.previous, cross(turn, self.previous))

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
        self.previous_turn = minus(self.turn, mean_turn)
        self.is_wrong_size = not self._has_right_size()
        self.previous, self.previous_exposure = direction, self.exposure
        self._start_window()
        return pair
