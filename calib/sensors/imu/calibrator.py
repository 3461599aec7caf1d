"""The calibrator of a whole IMU: it routes each reading, and each summary of them."""

from math import pi

from calib.numerics import LARGEST_SETTING
from calib.numerics.axes import SAME, parse_axes
from calib.numerics.rotation import ZERO, apply, minus, norm, plus_times, times
from calib.numerics.scalars import check_positive
from calib.results.imu import ImuResult, split_row
from calib.results.inertial import AccelResult, GyroResult
from calib.results.shapes import ShapeResult
from calib.results.status import Status
from calib.sensors.accelerometer import AccelCalibrator
from calib.sensors.base import Calibrator
from calib.sensors.imu.gyroscope import ImuGyroscope
from calib.sensors.imu.intake import Intake
from calib.sensors.imu.magnetometer import ImuMagnetometer
from calib.sensors.imu.parameters import BIAS, BIAS_SD, new_estimate
from calib.sensors.imu.steps import Step
from calib.sensors.imu.stillness import Stillness
from calib.sensors.imu.stretches import Motion, Stretch, field_sample
from calib.sensors.imu.wiring import Wiring
from calib.sensors.readings import is_temperature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics.rotation import Vector
    from calib.numerics.slices import Slices
    from calib.results.imu import Reading
    from calib.sensors.imu.stretches import FieldSample

_DEGREES_A_SECOND = {"deg/s": 1.0, "rad/s": 180 / pi}
LOWEST_RATE = 5  # Hz. Slower readings cannot follow a turn.
# A step lasts this many seconds, or less if it would turn by more than this many radians.
_STEP_SECONDS, _STEP_TURN = 0.1, 0.25
# A stretch ends after this turn or this time: short ones are the least upset by an uneven field.
# It then waits for the magnetometer, but no longer than this.
_STRETCH_TURN, _STRETCH_SECONDS, _LONGEST_STRETCH = 0.3, 0.35, 1.5
_SOLVE_SECONDS = 0.9  # Between results.
_FAR_BIAS = 2 * BIAS_SD  # Turns that were corrected with a bias this wrong taught nothing.


def _degrees_a_second(gyro_unit: "str | float") -> float:
    if not isinstance(gyro_unit, str) and 0 < gyro_unit < LARGEST_SETTING:
        return float(gyro_unit)
    if gyro_unit not in _DEGREES_A_SECOND:
        raise ValueError('gyro_unit must be "deg/s", "rad/s", or the degrees a second of one count')
    return _DEGREES_A_SECOND[str(gyro_unit)]


def _as_whole(start: "Any") -> "ImuResult | None":
    """One sensor's result, as that of an IMU."""
    if isinstance(start, AccelResult):
        return ImuResult(accel=start)
    if isinstance(start, GyroResult):
        return ImuResult(gyro=start)
    if isinstance(start, ShapeResult) and len(start.center) == 3:
        return ImuResult(mag=start)
    if start is not None and not isinstance(start, ImuResult):
        raise ValueError("start must be the result of an IMU, or of one of its three sensors")
    return start


class ImuCalibrator(Calibrator):
    """Calibrates an accelerometer, a gyroscope and any magnetometer from everyday movement.

    `rate` is in Hz. `gyro_unit` is "deg/s", "rad/s", or the degrees a second of one count.
    `gravity` is about 1 g as the accelerometer reads it, and `field` the rough strength of the
    field, if known. `mag_axes`, such as "y,x,-z", says which magnetometer axis lies along each
    of the gyroscope's. `counts=True` takes signed 16-bit integers.

    `accel`, `gyro` and `mag` each have their own `result`, `status` and `correct`.
    """

    result: "ImuResult | None"

    def __init__(
        self,
        rate: float,
        gyro_unit: "str | float",
        gravity: float = 1.0,
        field: "float | None" = None,
        mag_axes: str = SAME,
        counts: bool = False,
        start: "ImuResult | AccelResult | GyroResult | ShapeResult | None" = None,
        auto_solve: bool = True,
    ) -> None:
        check_positive("rate", rate)
        if rate < LOWEST_RATE:
            raise ValueError("rate must be %d Hz or more, to follow a turn" % LOWEST_RATE)
        start = _as_whole(start)
        self._degrees = _degrees_a_second(gyro_unit)
        self._axes = parse_axes(start.mag_axes if start and mag_axes == SAME else mag_axes)
        super().__init__(
            rate=rate,
            gyro_unit=gyro_unit,
            gravity=gravity,
            field=field,
            mag_axes=str(self._axes),
            counts=counts,
            start=start,
            auto_solve=auto_solve,
        )

    def reset(self) -> None:
        super().reset()
        options = self.options
        rate, start = options["rate"], options["start"] or ImuResult()
        self._unit = self._degrees * pi / 180
        self.accel = AccelCalibrator(rate, options["gravity"], False, start.accel)
        self.gyro = ImuGyroscope(rate, self._unit, start.gyro)
        self.mag = ImuMagnetometer(self._axes, options["field"], options["counts"], start.mag)
        self.intake = Intake(rate, self._unit, options["counts"])
        self.stillness, self.stretch = Stillness(), Stretch()
        self.step_length = max(1, round(_STEP_SECONDS * rate))  # Readings.
        self.last_rate: Vector = ZERO  # Of the last step, in rad/s.
        self.temperature: float | None = None
        self.count = self.solved_count = 0  # Readings taken: in all, and by the last solve.
        self.unsolved_seconds = 0.0
        self._restart()
        self._gather_result()

    def _restart(self) -> None:
        self.estimate = new_estimate()
        self.gyro.restart(self.estimate)
        self.mag.restart(self.estimate)

    def update(
        self,
        accel: "Reading",
        gyro: "Reading",
        mag: "Reading | None" = None,
        temperature: "float | None" = None,
        dt: "float | None" = None,
    ) -> bool:
        """Take one reading of each sensor, as x, y, z. False if it was skipped.

        `mag` is None when there is no new reading, or no magnetometer. `temperature` is in °C.
        `dt` is the seconds since the last call, where the rate is uneven.
        """
        intake, stillness = self.intake, self.stillness
        if not intake.add(accel, gyro, mag, dt):
            return self._skip()
        self.count += 1
        if temperature is not None and is_temperature(temperature):
            self.temperature = temperature = float(temperature)
        else:
            temperature = None
        x, y, z = intake.gyro
        if self.gyro.rests.update(x, y, z, temperature, stillness.gyro_moving):
            self._learn_rest()
        if intake.accel:
            x, y, z = intake.accel
            self.accel.update(x, y, z, temperature, stillness.accel_moving)
        if intake.sums.count >= self.step_length:
            self.learn_step(intake.take_step())
        if self.solve_due and self._auto_solve:
            self.step()
        return True

    def _take_row(self, row: "Sequence[Any]") -> None:
        """`extend` takes what `update` does, or what `update_flat` does."""
        if len(row) < 6:
            self.update(*row)
        else:
            self.update_flat(row)

    def update_flat(self, row: "Sequence[float]", dt: "float | None" = None) -> bool:
        """As `update`, for a log's row: accel, gyro, perhaps mag, and perhaps temperature."""
        accel, gyro, mag, temperature = split_row(row)
        return self.update(accel, gyro, mag, temperature, dt)

    def _learn_rest(self) -> None:
        if self.gyro.learn_rest(self.estimate) > _FAR_BIAS:
            self.gyro.rests.solve()
            self.mag.wiring, self.stretch.broken = Wiring(), True
            self._restart()
        self._request_solve()

    def learn_step(self, step: Step) -> None:
        """Learn from the sums of a few readings."""
        stretch, raw_rate, mag = self.stretch, times(self._unit, step.rate), None
        motion = self._motion(step, raw_rate)
        if step.mag and step.last_mag:
            self.mag.seen = True
            self.mag.tumble.update(*step.last_mag)
            mag = self._axes.apply(step.mag)
            self.mag.watch_field(self.estimate, mag, motion.seconds)
        if self.stillness.add(motion, raw_rate, mag, self.gyro.bias_error(self.estimate)):
            stretch.moved = True
        stretch.add(motion)
        stretch.clipped, stretch.broken = (
            stretch.clipped or step.clipped,
            stretch.broken or step.broken,
        )
        is_long = stretch.squared_angle() > _STRETCH_TURN**2 or stretch.seconds > _STRETCH_SECONDS
        if is_long and (mag or not self.mag.seen or stretch.seconds > _LONGEST_STRETCH):
            turn = self._turn(step.mag_angle, step.mag_time)
            self._learn_stretch(field_sample(mag, turn, motion, self.last_rate) if mag else None)
        self.last_rate = motion.rate
        seconds = min(_STEP_SECONDS, _STEP_TURN / (norm(motion.rate) or 1))
        self.step_length = max(1, round(seconds * self.options["rate"]))

    def _turn(self, angle: "Vector", periods: float) -> "Vector":
        """A sum of the gyroscope's readings over this many sample periods, in radians."""
        turn = plus_times(times(self._unit, angle), -periods, self.estimate.of(BIAS))
        return apply(self.gyro.gains.matrix(), times(1 / self.options["rate"], turn))

    def _motion(self, step: Step, raw_rate: "Vector") -> Motion:
        rate, force = apply(self.gyro.gains.matrix(), minus(raw_rate, self.estimate.of(BIAS))), None
        if step.accel:
            x, y, z = step.accel
            force = times(
                1 / self.options["gravity"], self.accel.correct(x, y, z, self.temperature)
            )
        mean_turn = self._turn(step.mean_angle, step.mean_time)
        return Motion(step.length / self.options["rate"], rate, mean_turn, force, step.accel)

    def _learn_stretch(self, end: "FieldSample | None") -> None:
        stretch, self.stretch = self.stretch, Stretch()
        estimate, gyro, mag = self.estimate, self.gyro, self.mag
        bias_used = estimate.of(BIAS)
        pair = None
        if gyro.is_resting():  # A rest says all that there is to say of the bias.
            mag.anchor = end
        else:
            pair = mag.pair_up(
                estimate, stretch, end, stretch.moved or self.stillness.shown_turning
            )
        if pair:
            mag.learn(estimate, pair, stretch)
        gyro.learn_gravity(estimate, stretch, bias_used)
        self._learn_gains(stretch)
        gyro.wander(estimate, stretch, self.temperature)
        mag.pairs.wander(estimate, stretch.seconds)
        self.unsolved_seconds += stretch.seconds
        if self.unsolved_seconds > _SOLVE_SECONDS:
            self._request_solve()

    def _learn_gains(self, stretch: Stretch) -> None:
        gains, accel = self.gyro.gains, self.accel
        is_still = self.gyro.rests.result is not None and self.stillness.is_still_over(stretch)
        gains.add(stretch, is_still)
        # While no turn is being followed, so that each is followed with one matrix.
        if gains.waiting and accel.result and not gains.follower.seconds:
            for agrees in gains.learn(accel.result, accel.has_cross_terms(), self.temperature):
                self.gyro.note_agreement(agrees)

    def solve(self) -> "ImuResult | None":
        """Bring every result up to date, and return `result`."""
        self.accel.solve_due = True
        self._solve_now()
        return self.result

    def _solve(self) -> "Slices[None]":
        yield from ()
        self.unsolved_seconds, self.solved_count = 0.0, self.count
        mag, was_mistaken = self.mag, self.mag.wiring.is_mistaken()
        if self.accel.solve_due:
            self.accel.solve()
        mag.check_wiring()
        if mag.wiring.is_mistaken() and not was_mistaken:
            self._restart()  # What the pairs have taught is wrong.
        elif mag.began_wrongly(self.estimate):
            bias, self.estimate, mag.wiring = self.estimate.of(BIAS), new_estimate(), Wiring()
            self.estimate.put(BIAS, bias, [BIAS_SD] * 3)
            mag.restart(self.estimate)
        mag.solve(self.estimate)
        uses_field = mag.seen and mag.wiring.problem not in ("axes", "unknown axes")
        self.gyro.solve(self.estimate, uses_field, mag.wiring.cleared and not mag.lagging)
        self._gather_result()

    def _gather_result(self) -> None:
        accel, gyro, mag = self.accel.result, self.gyro.result, self.mag.result
        self._correction = ImuResult(
            self.solved_count, accel=accel, gyro=gyro, mag=mag,
            mag_axes=self.options["mag_axes"], gyro_unit=self._degrees,
        )  # fmt: skip
        self.result = self._correction if accel or gyro or mag else None

    def restore(self, saved: "dict[str, Any]") -> None:
        super().restore(saved)
        self._gather_result()
        if self.step_length < 1:
            raise ValueError("step_length is out of range")

    def correct(
        self,
        accel: "Reading",
        gyro: "Reading",
        mag: "Reading | None" = None,
        temperature: "float | None" = None,
    ) -> "tuple[tuple[float, ...], tuple[float, ...], tuple[float, ...] | None]":
        """The three readings in the gyroscope's frame, each corrected once it has a result."""
        return self._correction.correct(accel, gyro, mag, temperature)

    @property
    def status(self) -> Status:
        """The state is "none", "partial", or "full" once every sensor has a result.

        `disturbed` is true if it is for any sensor. The message is the most pressing one.
        """
        parts = [("gyroscope", self.gyro.status), ("accelerometer", self.accel.status)]
        if self.mag.seen:
            parts.insert(0, ("magnetometer", self.mag.status))
        statuses = [status for _, status in parts]
        disturbed = [status.message for status in statuses if status.disturbed]
        missing = [(name, status.message) for name, status in parts if status.state == "none"]
        message = min(statuses, key=lambda status: status.progress).message
        if missing:
            message = "The %s is not calibrated yet. %s" % missing[0]
        return Status(
            "none" if self.result is None else "partial" if missing else "full",
            sum([status.progress for status in statuses]) / len(statuses),
            self.problem() or (disturbed[0] if disturbed else message),
            bool(disturbed),
        )

    def is_mistaken(self) -> bool:
        """Whether the readings show that `rate`, `gyro_unit` or `mag_axes` is wrong."""
        return self.mag.wiring.is_mistaken() or self.gyro.is_mistaken()

    def problem(self) -> "str | None":
        """A mistake in the settings, the one that explains the most first."""
        mag, gyro = self.mag.problem(), self.gyro.problem()
        if self.mag.wiring.is_mistaken() or mag or gyro:
            return mag if self.mag.wiring.is_mistaken() else gyro or mag
        if self.gyro.gravity.is_wrong_size and self.accel.result is None:
            return "The accelerometer does not read about 1 g: check `gravity`."
        return None
