"""`ImuCalibrator`: its settings, and the way in and out for readings."""

from math import pi

from calib import _loaded
from calib.base import FOREIGN_NUMBERS, LARGEST_SETTING, check_positive, const, is_buffer, plain
from calib.calibrator import Calibrator, is_finite
from calib.imu.learner import Learner
from calib.imu.status import describe
from calib.numerics.vectors import split_row
from calib.sensors.results import SAME_AXES, ImuResult

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from calib.base import Slices
    from calib.imu.parts import ImuGyroscope, ImuMagnetometer
    from calib.sensors.gravity_fit import GravityFit
    from calib.sensors.results import AccelResult, Corrected, GyroResult, Reading
    from calib.shapes import ShapeResult

if FOREIGN_NUMBERS:
    from calib.host.arrays.dispatch import plain_reading

LOWEST_RATE = const(5)  # Hz. Slower readings cannot follow a turn.
_ASLEEP = const(60)  # Seconds of drift that are allowed for on resuming. A tenth comes off a pause.
_AT_RISK = const(0.2)  # Of the time since boot: a shorter batch is not worth a solve before a save.
_SAVED_POSES = const(3)
_SLICE_RATE = const(50)  # Slices a second. Between slower readings there is time for several.


def _degrees_a_second(gyro_unit: "Any") -> float:
    degrees = {"deg/s": 1.0, "rad/s": 180 / pi}.get(gyro_unit, gyro_unit)
    if isinstance(degrees, str) or not 0 < degrees < LARGEST_SETTING:
        raise ValueError('gyro_unit must be "deg/s", "rad/s", or the degrees a second of one count')
    return float(degrees)


class ImuCalibrator(Calibrator):
    """Calibrates an accelerometer, a gyroscope and any magnetometer from everyday movement.

    `rate` is in Hz. `gyro_unit` is "deg/s", "rad/s", or the degrees a second of one count.
    `gravity` is about 1 g as the accelerometer reads it, and `field` the rough strength of the
    field, if known. `mag_axes`, such as "y,x,-z", says which magnetometer axis lies along each
    of the gyroscope's. `counts=True` takes signed 16-bit integers.

    `accel`, `gyro` and `mag` each have their own `result`, `status` and `correct`. The IMU's
    `status` is "none", "partial", or "full" once every sensor has a result. It is `disturbed` if
    any sensor's is, and has the most pressing message.
    """

    KIND = "ImuCalibrator"
    SAVED = "count skipped learner"

    first_format = 4

    result: "ImuResult | None"

    def __init__(
        self,
        rate: float,
        gyro_unit: "str | float",
        gravity: float = 1.0,
        field: "float | None" = None,
        mag_axes: str = SAME_AXES,
        counts: bool = False,
        start: "ImuResult | AccelResult | GyroResult | ShapeResult | None" = None,
        auto_solve: bool = True,
    ) -> None:
        for name, value in (
            ("rate", rate),
            ("gravity", gravity),
            ("field", field or field is None),
        ):
            check_positive(name, value)
        if rate < LOWEST_RATE:
            raise ValueError("rate must be %d Hz or more, to follow a turn" % LOWEST_RATE)
        self._degrees = _degrees_a_second(gyro_unit)
        whole = None if start is None else _loaded("calib.imu.start").as_whole(start, self._degrees)
        self._slices_per_reading = max(round(_SLICE_RATE / rate), 1)
        super().__init__(
            rate=rate,
            gyro_unit=gyro_unit,
            gravity=gravity,
            field=field,
            mag_axes=ImuResult.checked_axes(
                whole.mag_axes if whole and mag_axes == SAME_AXES else mag_axes
            ),
            counts=counts,
            start=whole,
            auto_solve=auto_solve,
        )

    def reset(self) -> None:
        super().reset()
        self.learner, self.count = Learner(self.options, self._degrees * pi / 180), 0
        self._round: Slices[None] | None = None  # What is left of the filter's, if under way.
        self.after_loading()

    def after_loading(self) -> None:
        """Gather the sensors' results."""
        learner = self.learner
        accel, gyro, mag = learner.accel.result, learner.gyro.result, learner.mag.result
        self._correction = ImuResult(
            count=self.count,
            accel=accel,
            gyro=gyro,
            mag=mag,
            mag_axes=self.options["mag_axes"],
            gyro_unit=self._degrees,
            rate=self.options["rate"] / learner.gyro.clock,
        )
        self.status = describe(learner)
        self.result = self._correction if accel or gyro or mag else None
        if self.options["counts"]:
            self._fifo = _loaded("calib.sensors.fixed_point").Fifo(
                self._correction, learner.mag.axes
            )

    @property
    def accel(self) -> "GravityFit":
        return self.learner.accel

    @property
    def gyro(self) -> "ImuGyroscope":
        return self.learner.gyro

    @property
    def mag(self) -> "ImuMagnetometer":
        return self.learner.mag

    def update(
        self,
        accel: "Reading",
        gyro: "Reading | None",
        mag: "Reading | None" = None,
        temperature: "float | None" = None,
        dt: "float | None" = None,
    ) -> bool:
        """Take one reading of each sensor, as x, y, z. False if it was skipped.

        `gyro` is None while it is off. `mag` is None when there is no new reading, or no
        magnetometer. `temperature` is in °C. `dt` is the seconds since the last call, where the
        rate is uneven.
        """
        if FOREIGN_NUMBERS:
            accel, gyro, mag = plain_reading(accel), plain_reading(gyro), plain_reading(mag)
            temperature, dt = plain(temperature), plain(dt)
        steps = self.learner.steps
        if dt == 0 or not steps.add(accel, gyro, mag, dt):
            return self._skip()
        self.count += 1
        if temperature is not None and is_finite(temperature, 0, 0):
            self.learner.temperature = temperature
        if steps.is_over or self.solve_due or self._round:
            self._work()
        return True

    def _work(self) -> None:
        """A slice of what is most pressing. A step goes on until any round is over."""
        learner = self.learner
        if learner.steps.is_over and not self._round:
            if learner.learn_step():
                self._round = learner.try_batch()
            if learner.is_changed:
                self.status = describe(learner)
            self.solve_due = self.solve_due or (
                learner.accel.is_due and learner.stillness.seconds > 0
            )
            return
        for _ in range(self._slices_per_reading):
            if self._round:
                self._round_slice()
            elif self._auto_solve:
                self.step()

    def _round_slice(self) -> None:
        for _ in self._round or ():
            return
        self._round, self.solve_due = None, True

    def finish_solve(self) -> None:
        while self._round:
            self._round_slice()
        super().finish_solve()

    def extend(self, rows: "Iterable[Any]", width: int = 9, order: "str | None" = None) -> None:
        """Take rows for `update` or `update_flat`; or a flat `array`, such as a FIFO's.

        Each sample of that has `width` values: 9 for accel, gyro and mag, or 6 with no mag. Or
        `order` names a chip's own, such as "gyro,accel".
        """
        if is_buffer(rows):
            _loaded("calib.sensors.fixed_point").feed(self, rows, width, order)
        elif order:
            raise ValueError("order is for a flat array")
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

    def solve(self) -> "ImuResult | None":
        """Bring every result up to date, and return `result`."""
        self.finish_solve()
        if self.learner.tracker.batch.seconds or self.learner.is_stale():
            self._round = self.learner.try_batch()
        self._solved()
        return self.result

    def before_saving(self) -> None:
        accel = self.accel
        if accel.rests and len(accel.rests.recent) > accel.rests.most:
            accel.is_due = True  # A solve retires the oldest.
        if self.learner.tracker.batch.seconds > _AT_RISK * self.learner.uptime or accel.is_due:
            self.solve()
        self.finish_solve()
        if accel.is_firm() and not accel.rests.outliers():  # They agree, and room is short.
            for _ in accel.rests.retire(accel.sphere, _SAVED_POSES):
                pass

    def dispensable(self) -> "list[Any]":
        learner = self.learner
        parts = learner.tracker.alternative, learner.mag.wiring.sums, learner.gyro.unfinished_gains
        return [part for part in parts if part]

    def _solve(self) -> "Slices[None]":
        yield from self.learner.offer_results()
        self.after_loading()

    def correct(
        self,
        accel: "Reading",
        gyro: "Reading | None",
        mag: "Reading | None" = None,
        temperature: "float | None" = None,
    ) -> "Corrected":
        """The three readings in the gyroscope's frame, each corrected once it has a result."""
        return self._correction.correct(accel, gyro, mag, temperature)

    def correct_into(self, buffer: "Any", width: int = 9, order: "str | None" = None) -> None:
        """Correct an `array("h")` in place, without allocating. It is laid out as for `extend`."""
        if not self.options["counts"]:
            raise ValueError("correct_into needs counts=True")
        self._fifo.correct_into(buffer, width, order)

    def is_mistaken(self) -> bool:
        """Whether the readings show that `rate`, `gyro_unit` or `mag_axes` is wrong."""
        return self.learner.is_mistaken()

    def problem(self) -> "str | None":
        """A mistake in the settings, the one that explains the most first."""
        return self.status.message if self.status.mistake else None

    @property
    def wants_gyro(self) -> bool:
        """Whether the gyroscope's readings would teach it something now."""
        learner = self.learner
        return not (
            learner.paused > 0
            or (
                learner.resting > 0
                and learner.gyro.result
                and not learner.tracker.is_contested(of_offset=False)
            )
        )

    def take_over(self, old: "Any", changed: "list[str]") -> bool:
        if set(changed) <= {"counts", "auto_solve"}:
            return super().take_over(old, changed)
        return _loaded("calib.imu.start").take_results(self, old, changed)  # type: ignore[no-any-return]

    def migrate(self, version: int, state: "Any") -> None:
        _loaded("calib.imu.start").migrate(self, version, state)

    def resume(self, saved: "Any") -> bool:
        is_resumed, learner = super().resume(saved), self.learner
        if is_resumed:
            learner.elapsed = float(_ASLEEP)
            learner.paused = max(learner.paused - _ASLEEP / 10, 0.0)
        return is_resumed
