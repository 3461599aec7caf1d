"""How the device turned over one step, by the corrected gyroscope."""

from calib.numerics.rotation import cross, minus, plus, plus_times, rotation, squared, times
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Vector


class Motion:
    """One step, corrected: its `seconds`, mean `rate` in rad/s, and the `turn` that those make.

    `lead` is how far the mean pose was beyond half of that turn, and `rotation` takes the frame
    at the end to that at the start. `force` is the accelerometer's mean in g, and `raw_force` as
    it read. `moved` is whether the rate has changed, as a bias does not.
    """

    def __init__(
        self,
        seconds: float,
        rate: "Vector",
        lead: "Vector",
        force: "Vector | None",
        raw_force: "Vector | None",
    ) -> None:
        self.seconds, self.rate, self.lead = seconds, rate, lead
        self.force, self.raw_force = force, raw_force
        turn = times(seconds, rate)
        # The cross product is the coning term, for an axis that moves during the step.
        self.turn = plus(turn, cross(lead, turn))
        self.squared_angle, self.rotation = squared(turn), rotation(self.turn)
        self.moved = self.clipped = False
        self.is_whole = True  # Whether the gyroscope saw all of the turn.


class FieldSample(Stateful):
    """The magnetometer's mean `reading` over a step, `seconds` after the boundary between two.

    `turn` goes from that boundary to where it was read. The device's `rate` and `acceleration`
    then say where it was a little earlier.
    """

    def __init__(
        self,
        reading: "Vector",
        seconds: float,
        turn: "Vector",
        rate: "Vector",
        acceleration: "Vector",
    ) -> None:
        self.reading, self.seconds, self.turn = reading, seconds, turn
        self.rate, self.acceleration = rate, acceleration

    def turn_with(self, lag: float) -> "Vector":
        """`turn`, for a magnetometer that is `lag` seconds behind the gyroscope."""
        return plus_times(self.turn, -lag, plus_times(self.rate, -lag / 2, self.acceleration))

    def seen_after(self, motion: Motion) -> "FieldSample":
        """From the boundary at the end of this step."""
        # Turns about different axes do not simply subtract.
        turn = plus_times(minus(self.turn, motion.turn), 0.5, cross(self.turn, motion.turn))
        seconds = self.seconds - motion.seconds
        return FieldSample(self.reading, seconds, turn, self.rate, self.acceleration)


def unsmeared(reading: "Vector", offset: "Vector", turn: "Vector", count: int) -> "Vector":
    """The field in the middle of a turn. The mean of readings through it is shorter than that."""
    variance = (1 - 1 / (count * count)) / 12  # Of their places, where the whole turn is one.
    return plus_times(reading, -variance / 2, cross(turn, cross(turn, minus(reading, offset))))
