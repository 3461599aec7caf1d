"""The calibrator of a whole IMU: it routes each reading, and each summary of them."""

from math import pi

from calib.numerics import LARGEST_SETTING
from calib.numerics.axes import SAME, parse_axes
from calib.numerics.buffers import is_buffer, split_row
from calib.numerics.rotation import times
from calib.numerics.scalars import FOREIGN_NUMBERS, check_positive, plain
from calib.results.imu import ImuResult
from calib.results.inertial import AccelResult, GyroResult
from calib.results.shapes import ShapeResult
from calib.results.status import Status
from calib.sensors.accelerometer import AccelCalibrator
from calib.sensors.base import Calibrator
from calib.sensors.imu.fifo import Fifo
from calib.sensors.imu.gyroscope import ImuGyroscope
from calib.sensors.imu.intake import Intake
from calib.sensors.imu.magnetometer import ImuMagnetometer
from calib.sensors.imu.motion import FieldSample, Motion
from calib.sensors.imu.parameters import (
    BIAS,
    BIAS_SD,
    SCALE,
    new_estimate,
    with_likely_scale,
)
from calib.sensors.imu.steps import Step
from calib.sensors.imu.stillness import Stillness
from calib.sensors.imu.wiring import Wiring
from calib.sensors.readings import is_reading, is_temperature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from calib.numerics.slices import Slices
    from calib.results.imu import Reading

_DEGREES_A_SECOND = {"deg/s": 1.0, "rad/s": 180 / pi}
LOWEST_RATE = 5  # Hz. Slower readings cannot follow a turn.
_LOWEST_SLICED_RATE = 40  # Hz. Between slower readings there is time to learn from a step at once.
# Seconds between results: at first, and at most; and between those, as a share of the time so far.
_SOLVE_SECONDS, _SETTLED_SOLVE_SECONDS, _SOLVE_SHARE = 0.895, 9.995, 0.12
_FAR_BIAS = 2 * BIAS_SD  # Turns that were corrected with a bias this wrong taught nothing.


def _degrees_a_second(gyro_unit: "str | float") -> float:
    if not isinstance(gyro_unit, str) and 0 < gyro_unit < LARGEST_SETTING:
        return float(gyro_unit)
    if gyro_unit not in _DEGREES_A_SECOND:
        raise ValueError('gyro_unit must be "deg/s", "rad/s", or the degrees a second of one count')
    return _DEGREES_A_SECOND[str(gyro_unit)]


def _plain(reading: "Any") -> "Any":
    """A reading of Python's own numbers."""
    if reading is None or type(reading[0]) is type(reading[1]) is type(reading[2]) is float:
        return reading
    return list(map(plain, reading))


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
        self.stillness = Stillness()
        self.temperature: float | None = None
        self.count = self.solved_count = 0  # Readings taken: in all, and by the last solve.
        self.unsolved_seconds = 0.0
        self._learning: Slices[None] | None = None  # What is left to learn from the last step.
        self._fifo = Fifo()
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
        intake = self.intake
        if FOREIGN_NUMBERS:
            accel, gyro, mag = _plain(accel), _plain(gyro), _plain(mag)
            temperature = plain(temperature)
        ax, ay, az = accel
        x, y, z = gyro
        has_accel = is_reading(ax, ay, az)
        # A gyroscope at rest may well read zero, but not beside an accelerometer that does.
        if not (has_accel or x or y or z):
            intake.sums.broken = True
            return self._skip()
        if not intake.add_gyro(x, y, z, dt):
            return self._skip()
        self.count += 1
        if temperature is not None and is_temperature(temperature):
            self.temperature = temperature
        has_worked = False
        if not self.stillness.gyro_moving and self.gyro.rests.update(x, y, z, temperature):
            self._learn_rest()
            has_worked = True
        if has_accel:
            intake.sums.add_accel(ax, ay, az)
            if not self.stillness.accel_moving and self.accel.update(ax, ay, az, temperature):
                has_worked = True
        if mag is None:
            intake.sums.miss_mag()
        else:
            x, y, z = mag
            intake.add_mag(x, y, z)
        if not has_worked:
            self._work()
        return True

    def _work(self) -> None:
        """One slice of what is most pressing: learning from a step, or else solving."""
        intake = self.intake
        if not self._learning and intake.sums.count >= intake.glance_at and intake.is_step_over():
            self._learning = self._learn_step(intake.take_step(self.estimate.of(BIAS)))
            if self.options["rate"] < _LOWEST_SLICED_RATE:
                self._finish_learning()
        elif intake.sums.count == intake.midway and self.mag.tumble.surface:
            # The steps of a fast tumble are too far apart to give all of its poses.
            self.mag.tumble.update(intake.mag[0], intake.mag[1], intake.mag[2])
        if self._learning:
            self._learn_slice()
        elif self.solve_due and self._auto_solve:
            self.step()

    def _learn_slice(self) -> None:
        for _ in self._learning or ():
            return
        self._learning = None

    def _finish_learning(self) -> None:
        while self._learning:
            self._learn_slice()

    def step(self) -> bool:
        """Do one slice of a solve, if one is due. True if there is more to do."""
        if self.solve_due and self._learning:  # A solve must not see half of a step.
            self._learn_slice()
            return True
        return super().step()

    def finish_solve(self) -> None:
        self._finish_learning()
        super().finish_solve()

    def extend(self, rows: "Iterable[Any]", width: int = 9) -> None:
        """Take rows for `update` or `update_flat`; or a flat `array`, such as a FIFO's.

        Each sample of that has `width` values: 9 for accel, gyro and mag, or 6 with no mag.
        """
        if is_buffer(rows):
            self._fifo.feed(self, rows, width)
        else:
            super().extend(rows)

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
        self._finish_learning()
        if self.gyro.learn_rest(self.estimate) > _FAR_BIAS:
            self.gyro.rests.solve()
            self.mag.wiring, self.intake.sums.broken = Wiring(), True
            self._slices = None  # Any solve under way is of the old estimate.
            self._restart()
            self._request_solve()
        elif self.gyro.rests.solve_due:
            self._request_solve()

    def _learn_step(self, step: Step) -> "Slices[None]":
        estimate, gyro, mag = self.estimate, self.gyro, self.mag
        motion, sample = self._motion(step), None
        if step.mag and step.last_mag:
            mag.seen, sample = (
                True,
                motion.field_sample(self._axes.apply(step.mag), mag.offset(estimate)),
            )
            mag.tumble.update(step.last_mag[0], step.last_mag[1], step.last_mag[2])
            mag.watch_field(estimate, self._axes.apply(step.last_mag), motion.seconds)
        self._watch_stillness(motion, sample)
        if gyro.is_resting():  # A rest says all that there is to say of the bias.
            mag.keep_anchor(motion, sample)
        else:
            turning = motion.moved or self.stillness.shown_turning
            yield from mag.learn(estimate, motion, sample, turning)
        yield from gyro.learn_gravity(estimate, motion, mag.is_settled())
        yield from self._learn_gains(motion)
        gyro.wander(estimate, motion, self.temperature)
        mag.pairs.wander(estimate, motion.seconds)
        self.unsolved_seconds += motion.seconds
        if self.unsolved_seconds > _SOLVE_SECONDS and self._is_solve_wanted():
            self._request_solve()

    def _motion(self, step: Step) -> Motion:
        force = None
        if step.accel:
            x, y, z = step.accel
            corrected = self.accel.correct(x, y, z, self.temperature)
            force = times(1 / self.options["gravity"], corrected)
        bias, gains = self.estimate.of(BIAS), self.gyro.gains
        return Motion(step, 1 / self.options["rate"], self._unit, bias, gains.corrected, force)

    def _watch_stillness(self, motion: Motion, sample: "FieldSample | None") -> None:
        stillness, error = self.stillness, self.gyro.bias_error(self.estimate)
        reading = sample.reading if sample else None
        motion.moved = stillness.add(motion, reading, error)
        if stillness.gyro_moving:
            self.gyro.rests.interrupt()
        if stillness.accel_moving:
            self.accel.interrupt()

    def _learn_gains(self, motion: Motion) -> "Slices[None]":
        gains, accel = self.gyro.gains, self.accel
        is_still = self.gyro.rests.result is not None and self.stillness.is_still_over(motion)
        gains.add(motion, is_still)
        # While no turn is being followed, so that each is followed with one matrix.
        if gains.waiting and accel.result and not gains.follower.seconds:
            is_full = accel.has_cross_terms()
            for agrees in (yield from gains.learn(accel.result, is_full, self.temperature)):
                self.gyro.note_agreement(agrees)

    def _is_solve_wanted(self) -> bool:
        """Results that have settled change slowly, and are brought up to date less often."""
        mag = self.mag
        is_settled = mag.is_settled() if mag.seen else self.gyro.offered
        if self.accel.solve_due or self.gyro.rests.solve_due or mag.tumble.solve_due:
            return True
        if not (is_settled or self.gyro.is_resting()):
            return True
        age = self.count / self.options["rate"]
        return bool(self.unsolved_seconds > min(_SOLVE_SHARE * age, _SETTLED_SOLVE_SECONDS))

    def solve(self) -> "ImuResult | None":
        """Bring every result up to date, and return `result`."""
        self._finish_learning()
        self.accel.solve_due = self.gyro.rests.solve_due = True
        self._solve_now()
        return self.result

    def _solve(self) -> "Slices[None]":
        mag, gyro, self.unsolved_seconds = self.mag, self.gyro, 0.0
        for part in (gyro.rests, self.accel):
            if part.solve_due:
                yield from part.solve_in_slices()
                yield
        was_mistaken = mag.wiring.is_mistaken()
        yield from mag.check_wiring()
        if mag.wiring.is_mistaken() and not was_mistaken:
            self._restart()  # What the pairs have taught is wrong.
        elif mag.began_wrongly(self.estimate):
            bias, self.estimate, mag.wiring = self.estimate.of(BIAS), new_estimate(), Wiring()
            self.estimate.put(BIAS, bias, [BIAS_SD] * 3)
            mag.restart(self.estimate)
        yield from mag.solve_tumble(self.estimate)
        likely, scale_error = with_likely_scale(self.estimate), self.estimate.errors((SCALE,))[0]
        yield
        mag.solve(likely, scale_error)
        yield
        uses_field = mag.seen and mag.wiring.problem not in ("axes", "unknown axes")
        gyro.solve(self.estimate, likely, uses_field, mag.wiring.cleared and not mag.lagging)
        self.solved_count = self.count
        self._gather_result()
        self._is_outdated = self.accel.solve_due or gyro.rests.solve_due

    def _gather_result(self) -> None:
        accel, gyro, mag = self.accel.result, self.gyro.result, self.mag.result
        self._correction = ImuResult(
            self.solved_count, accel=accel, gyro=gyro, mag=mag,
            mag_axes=self.options["mag_axes"], gyro_unit=self._degrees,
        )  # fmt: skip
        self.result = self._correction if accel or gyro or mag else None
        if self.options["counts"]:
            self._fifo.use(self._correction, self._axes)

    def restore(self, saved: "dict[str, Any]") -> None:
        super().restore(saved)
        self._gather_result()

    def correct(
        self,
        accel: "Reading",
        gyro: "Reading",
        mag: "Reading | None" = None,
        temperature: "float | None" = None,
    ) -> "tuple[tuple[float, ...], tuple[float, ...], tuple[float, ...] | None]":
        """The three readings in the gyroscope's frame, each corrected once it has a result."""
        return self._correction.correct(accel, gyro, mag, temperature)

    def correct_into(self, buffer: "Any", width: int = 9) -> None:
        """Correct an `array("h")` in place, without allocating. It is laid out as for `extend`."""
        if not self.options["counts"]:
            raise ValueError("correct_into needs counts=True")
        self._fifo.correct_into(buffer, width)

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
