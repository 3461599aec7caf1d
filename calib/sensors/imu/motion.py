"""How the device turned over one step, by the corrected gyroscope."""

from calib.numerics.rotation import cross, minus, plus, plus_times, rotation, squared, times
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from calib.numerics.rotation import Vector
    from calib.sensors.imu.steps import Step


class Motion:
    """One step, corrected: its `seconds`, mean `rate` in rad/s, and the `turn` that those make.

    `lead` is how far the mean pose was beyond half of that turn, and `rotation` takes the frame
    at the end to that at the start. `force` is the accelerometer's mean in g, and `raw_force` as
    it read. `moved` is whether the rate has changed, as a bias does not.
    """

    def __init__(
        self,
        step: "Step",
        period: float,
        unit: float,
        bias: "Vector",
        with_gains: "Callable[[Vector], Vector]",
        force: "Vector | None",
    ) -> None:
        """`period` is a sample's seconds, and `unit` the rad/s of one unit of the gyroscope."""
        self._step, self._period, self._unit = step, period, unit
        self.seconds, self.force, self.raw_force = step.length * period, force, step.accel
        self.raw_rate = times(unit, step.rate)
        self.rate = with_gains(minus(self.raw_rate, bias))
        self.lead = with_gains(times(unit * period, step.mean_lead))
        turn = times(self.seconds, self.rate)
        # The cross product is the coning term, for an axis that moves during the step.
        self.turn = plus(turn, cross(self.lead, turn))
        self.squared_angle, self.rotation = squared(turn), rotation(self.turn)
        self.moved, self.clipped = False, step.clipped
        self.is_whole = not (step.clipped or step.broken)  # Whether all of the turn was seen.

    def field_sample(self, reading: "Vector", offset: "Vector | None") -> "FieldSample":
        """From the step's start. `reading` is its mean field, in the gyroscope's frame."""
        step, lead = self._step, self.lead
        if step.mag_lead is not step.mean_lead:
            lead = times(self._unit * self._period, step.mag_lead)
        if offset:
            # The mean of a field through a turn is shorter, across the axis, than the field.
            variance = (1 - 1 / (step.mags * step.mags)) / 12  # Of the readings' places in it.
            across = cross(self.turn, cross(self.turn, minus(reading, offset)))
            reading = plus_times(reading, -variance / 2, across)
        seconds = step.mag_time * self._period
        turn = plus_times(lead, seconds, self.rate)
        acceleration = times(self._unit / self.seconds, step.rate_change)
        return FieldSample(reading, seconds, turn, self.rate, acceleration)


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
