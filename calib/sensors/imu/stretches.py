"""How the device turned over a short stretch of time, by the corrected gyroscope."""

from calib.numerics.rotation import (
    IDENTITY,
    ZERO,
    apply,
    columns,
    cross,
    minus,
    plus,
    plus_times,
    product,
    rotation,
    squared_chord,
    times,
)
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Matrix, Vector


class Motion:
    """One step, corrected: its `seconds`, mean `rate`, and the `turn` that those make.

    `mean_turn` takes the step's start to its mean pose. `force` is the accelerometer's mean in g,
    and `raw_force` as it read.
    """

    def __init__(
        self,
        seconds: float,
        rate: "Vector",
        mean_turn: "Vector",
        force: "Vector | None",
        raw_force: "Vector | None",
    ) -> None:
        self.seconds, self.rate, self.turn = seconds, rate, times(seconds, rate)
        self.mean_turn, self.force, self.raw_force = mean_turn, force, raw_force


class FieldSample(Stateful):
    """The magnetometer's mean `reading` over the last step of a stretch.

    `turn` goes from the stretch's end back to where it was read. The device's `rate` and
    `acceleration` then say where it was a little earlier still.
    """

    def __init__(
        self, reading: "Vector", turn: "Vector", rate: "Vector", acceleration: "Vector"
    ) -> None:
        self.reading, self.turn, self.rate, self.acceleration = reading, turn, rate, acceleration

    def turn_with(self, lag: float) -> "Vector":
        """`turn`, for a magnetometer that is `lag` seconds behind the gyroscope."""
        return plus_times(self.turn, -lag, self.rate_with(lag / 2))

    def rate_with(self, lag: float) -> "Vector":
        return plus_times(self.rate, -lag, self.acceleration)


class Stretch(Stateful):
    """Vectors are in the device's frame at the start, and R takes a later frame to that one.

    `rotation` is R at the end. `exposure` is the integral of R over time: a bias δ turns the end
    by exposure · δ. `turn` is the integral of the rate, and `force` that of the accelerometer
    over `force_seconds`. `raw_force` is the latter with no correction and no R.
    """

    def __init__(self) -> None:
        self.seconds = self.force_seconds = 0.0
        self.rotation: Matrix = IDENTITY
        self.exposure: Matrix = (ZERO,) * 3
        self.turn: Vector = ZERO
        self.force = self.raw_force = self.turn
        self.moved = False  # Whether the rate changed, as a bias does not.
        self.clipped = False  # Whether the gyroscope was at the end of its range.
        self.broken = False  # Whether readings are missing.

    def add(self, motion: Motion) -> None:
        middle, seconds = product(self.rotation, rotation(motion.mean_turn)), motion.seconds
        self.seconds += seconds
        self.exposure = [plus_times(old, seconds, row) for old, row in zip(self.exposure, middle)]
        self.turn = plus(self.turn, apply(middle, motion.turn))
        if motion.force and motion.raw_force:
            self.force_seconds += seconds
            self.force = plus_times(self.force, seconds, apply(middle, motion.force))
            self.raw_force = plus_times(self.raw_force, seconds, motion.raw_force)
        # The cross product is the coning term, for an axis that moves during the step.
        coned = plus(motion.turn, cross(motion.mean_turn, motion.turn))
        self.rotation = product(self.rotation, rotation(coned))

    def own_turn(self) -> "Vector":
        """`turn`, in the device's own frame as that was on average."""
        return times(1 / self.seconds, apply(columns(self.exposure), self.turn))

    def squared_angle(self) -> float:
        return squared_chord(self.rotation)

    def is_whole(self) -> bool:
        """Whether the gyroscope saw all of the turn."""
        return not (self.clipped or self.broken)


def field_sample(
    reading: "Vector", turn_to_it: "Vector", motion: Motion, earlier_rate: "Vector"
) -> FieldSample:
    """`turn_to_it` is from the start of the step `motion`, and `earlier_rate` the last step's."""
    acceleration = times(1 / motion.seconds, minus(motion.rate, earlier_rate))
    return FieldSample(reading, minus(turn_to_it, motion.turn), motion.rate, acceleration)
