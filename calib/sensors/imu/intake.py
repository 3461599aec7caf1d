"""Checking each reading of an IMU, on its way into the sums of a step."""

from calib.numerics import LARGEST_SETTING
from calib.numerics.stateful import Stateful
from calib.sensors.imu.steps import Step, StepSums
from calib.sensors.readings import Extremes, is_finite, is_reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.rotation import Vector

_LONGEST_GAP = 0.1  # Seconds past its period that a reading may be late by, and be bridged.
_NARROWEST_RANGE = 0.5  # rad/s. A gyroscope that repeats a smaller extreme is just at rest.
_END_OF_RANGE = 32767  # Counts.


class Intake(Stateful):
    """`accel`, `gyro` and `mag` are the last good readings; `accel` is None after a bad one."""

    def __init__(self, rate: float, gyro_unit: float, counts: bool) -> None:
        """`gyro_unit` is the rad/s of one unit of the readings."""
        self._rate, self._counts = rate, counts
        self._narrowest_range = _NARROWEST_RANGE / gyro_unit
        self.sums = StepSums()
        self.accel: Vector | None = None
        self.gyro: Any = None
        self.mag: Vector | None = None
        self.gyro_extremes, self.mag_extremes = Extremes(), Extremes()
        self.clipped = self.broken = False  # As for a stretch, but of this step.

    def add(self, accel: "Any", gyro: "Any", mag: "Any", dt: "float | None") -> bool:
        """False if the gyroscope's reading is of no use."""
        x, y, z = accel
        self.accel = (float(x), float(y), float(z)) if is_reading(x, y, z) else None
        x, y, z = gyro
        # A gyroscope at rest may well read zero, but not beside an accelerometer that does.
        if not (is_finite(x, y, z) and (self.accel or x or y or z)):
            self.broken = True
            return False
        gyro = float(x), float(y), float(z)
        if dt is not None and not self._allow_for(float(dt), gyro):
            return False
        if gyro != self.gyro:
            self._check_range(gyro)
        self.gyro = gyro
        self.sums.add(self.accel, gyro, None if mag is None else self._new_mag(mag))
        return True

    def _allow_for(self, dt: float, gyro: "Vector") -> bool:
        """False if no time has passed: it is the last reading again."""
        late = dt * self._rate - 1
        if not -1 <= late <= _LONGEST_GAP * self._rate:
            self.broken = True
        elif self.gyro:
            if not dt:
                return False
            self.sums.bridge(late, self.gyro, gyro)
        return True

    def _check_range(self, gyro: "Vector") -> None:
        if self.gyro_extremes.repeated(gyro) > self._narrowest_range or (
            self._counts and max(map(abs, gyro)) >= _END_OF_RANGE
        ):
            self.clipped = True

    def _new_mag(self, mag: "Any") -> "Vector | None":
        """None for a bad reading, a clipped one, or the last one again from a slower sensor."""
        x, y, z = mag
        if not is_reading(x, y, z):
            return None
        mag = float(x), float(y), float(z)
        if mag == self.mag:
            return None
        self.mag = mag
        return None if self.mag_extremes.repeated(mag) >= 0 else mag

    def take_step(self) -> Step:
        step = Step(self.sums, self.mag, self.clipped, self.broken)
        self.sums, self.clipped, self.broken = StepSums(), False, False
        return step

    def restore(self, saved: "dict[str, Any]") -> None:
        for name in ("accel", "gyro", "mag"):
            saved[name] = saved[name] and tuple(saved[name])
        super().restore(saved)
        if not (self.sums.count == 0 or 0 < self.sums.length < LARGEST_SETTING):
            raise ValueError("the step's length is out of range")
