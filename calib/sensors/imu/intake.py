"""Checking each reading of an IMU, on its way into the sums of a step."""

from calib.numerics import LARGEST_SETTING
from calib.numerics.rotation import minus, norm, plus, times
from calib.numerics.stateful import Stateful
from calib.sensors.imu.steps import Step, StepSums
from calib.sensors.readings import Extremes, is_finite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.rotation import Vector

_LONGEST_GAP = 0.1  # Seconds past its period that a reading may be late by, and be bridged.
_NARROWEST_RANGE = 0.5  # rad/s. A gyroscope that repeats a smaller extreme is just at rest.
_END_OF_RANGE = 32767  # Counts.
# A step lasts this many seconds, or less if it would turn by more than this many radians. Longer
# steps are more upset by an uneven field, and shorter ones are more work.
_STEP_SECONDS, _STEP_TURN = 0.36, 0.35
_MOST_READINGS = 250  # In a step, so that the sums of counts stay small integers.
# A sudden turn ends a step early: one of this many radians, added over the axes. It is looked for
# at this interval, in seconds.
_SUDDEN_TURN, _GLANCE_SECONDS = 0.6, 0.08


class Intake(Stateful):
    """`gyro` and `mag` are the last good readings, and `gyro_before` the last of the step before.

    The step is planned to have `planned` readings, for a gyroscope that reads `zero` at rest. It
    is next looked at when it has `glance_at`. In a fast turn, it is half done at `midway`.
    """

    def __init__(self, rate: float, gyro_unit: float, counts: bool) -> None:
        """`gyro_unit` is the rad/s of one unit of the readings."""
        self._rate, self._unit, self._counts = rate, gyro_unit, counts
        self._narrowest_range: float = _NARROWEST_RANGE / gyro_unit
        self._sudden_turn: float = _SUDDEN_TURN * rate / gyro_unit
        if counts:
            self._narrowest_range = int(self._narrowest_range)
            self._sudden_turn = int(self._sudden_turn)
        self._glance = max(1, round(_GLANCE_SECONDS * rate))
        self.sums = StepSums()
        self.gyro: list[Any] = [0] * 3
        self.mag: list[Any] = [0] * 3
        self.gyro_before: Vector | None = None
        self.gyro_extremes, self.mag_extremes = Extremes(), Extremes()
        self.planned = self.glance_at = self._glance
        self.midway = -1
        self.zero: Vector = (0,) * 3

    def add_gyro(self, x: float, y: float, z: float, dt: "float | None") -> bool:
        """False if the reading is of no use."""
        is_usual = self.gyro_extremes.holds(x, y, z)
        if not (is_usual or is_finite(x, y, z)):
            self.sums.broken = True
            return False
        if dt is not None and not self._allow_for(float(dt), (x, y, z)):
            return False
        last = self.gyro
        is_held = not is_usual and x == last[0] and y == last[1] and z == last[2]
        last[0], last[1], last[2] = x, y, z
        if not (is_usual or is_held):
            self._check_range()
        self.sums.add_gyro(x, y, z)
        return True

    def _allow_for(self, dt: float, gyro: "Vector") -> bool:
        """False if no time has passed: it is the last reading again."""
        late = dt * self._rate - 1
        if not -1 <= late <= _LONGEST_GAP * self._rate:
            self.sums.broken = True
        elif self.sums.count or self.gyro_before:
            if not dt:
                return False
            self.sums.bridge(late, times(0.5, plus(self.gyro, gyro)))
        return True

    def _check_range(self) -> None:
        x, y, z = self.gyro
        if self.gyro_extremes.repeated(self.gyro) > self._narrowest_range or (
            self._counts and max(abs(x), abs(y), abs(z)) >= _END_OF_RANGE
        ):
            self.sums.clipped = True

    def add_mag(self, x: float, y: float, z: float) -> None:
        """Passes over a bad reading, a clipped one, and the last one again from a slower sensor."""
        last = self.mag
        if (x or y or z) and not (x == last[0] and y == last[1] and z == last[2]):
            is_usual = self.mag_extremes.holds(x, y, z)
            if is_usual or is_finite(x, y, z):
                last[0], last[1], last[2] = x, y, z
                if is_usual or self.mag_extremes.repeated(last) < 0:
                    self.sums.add_mag(x, y, z)
                    return
        self.sums.miss_mag()

    def is_step_over(self) -> bool:
        """Ask once the sums' `count` has reached `glance_at`."""
        count = self.sums.count
        if count >= self.planned or self.sums.turned(self.zero) > self._sudden_turn:
            return True
        self.glance_at = count + self._glance
        if self.glance_at + self._glance // 2 >= self.planned:
            self.glance_at = self.planned
        return False

    def take_step(self, bias: "Vector") -> Step:
        """And plan the next. `bias` is the gyroscope's, in rad/s."""
        gyro, zero = tuple(self.gyro), times(1 / self._unit, bias)
        step = Step(self.sums, minus(gyro, self.gyro_before or gyro), tuple(self.mag))
        self.sums.clear()
        self.gyro_before, self.zero = gyro, tuple(map(int, zero)) if self._counts else zero
        speed = norm(minus(step.rate, zero)) * self._unit
        seconds = _STEP_TURN / speed if speed * _STEP_SECONDS > _STEP_TURN else _STEP_SECONDS
        self.planned = max(1, min(round(seconds * self._rate), _MOST_READINGS))
        self.glance_at = min(self._glance, self.planned)
        self.midway = self.planned // 2 if 2 * seconds < _STEP_SECONDS else -1
        return step

    def restore(self, saved: "dict[str, Any]") -> None:
        super().restore(saved)
        if not (self.sums.count == 0 or 0 < self.sums.length < LARGEST_SETTING):
            raise ValueError("the step's length is out of range")
