"""The reduce half of the IMU: the sums of a few readings. It only adds."""

from calib.numerics.rotation import ZERO, minus, plus, plus_times, times
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Vector


class Step:
    """A few readings, in their own units. Times are in sample periods, and `length` is the step's.

    `rate` is the gyroscope's mean. `mean_angle` is its running sum at each reading, averaged, and
    `mean_time` their mean time; `mag_angle` and `mag_time` are those of the readings with a
    magnetometer. `accel` and `mag` are means, or None. `clipped` and `broken` are as for a stretch.
    """

    def __init__(
        self, sums: "StepSums", last_mag: "Vector | None", clipped: bool, broken: bool
    ) -> None:
        self.last_mag, self.clipped, self.broken = last_mag, clipped, broken
        self.length = sums.length
        self.rate = times(1 / sums.length, sums.angle)
        # A reading is in the middle of its period, and each running sum is at the end of it.
        half_a_period = times(0.5, self.rate)
        self.mean_angle = minus(times(1 / sums.count, sums.angles), half_a_period)
        self.mean_time = sums.times / sums.count - 0.5
        self.accel = times(1 / sums.accels, sums.accel) if sums.accels else None
        self.mag = times(1 / sums.mags, sums.mag) if sums.mags else None
        self.mag_angle, self.mag_time = self.mean_angle, self.mean_time
        if 0 < sums.mags < sums.count:
            at_mags = minus(sums.angles, sums.angles_without_mag)
            self.mag_angle = minus(times(1 / sums.mags, at_mags), half_a_period)
            self.mag_time = (sums.times - sums.times_without_mag) / sums.mags - 0.5


class StepSums(Stateful):
    """`count` readings over `length` sample periods, of which `accels` and `mags` had those.

    `angle` is the running sum of the gyroscope. `angles` and `times` add up that and `length`
    at every reading, and the two `_without_mag` at those with no magnetometer.
    """

    def __init__(self) -> None:
        self.count = self.accels = self.mags = 0
        self.length: float = 0
        self.times: float = 0
        self.times_without_mag: float = 0
        self.angle: Vector = ZERO
        self.angles = self.angles_without_mag = self.accel = self.mag = self.angle

    def add(self, accel: "Vector | None", gyro: "Vector", mag: "Vector | None") -> None:
        """One reading, one period after the last."""
        self.count += 1
        self.length += 1
        self.times += self.length
        self.angle = plus(self.angle, gyro)
        self.angles = plus(self.angles, self.angle)
        if accel:
            self.accels += 1
            self.accel = plus(self.accel, accel)
        if mag:
            self.mags += 1
            self.mag = plus(self.mag, mag)
        else:
            self.times_without_mag += self.length
            self.angles_without_mag = plus(self.angles_without_mag, self.angle)

    def bridge(self, periods: float, before: "Vector", after: "Vector") -> None:
        """Time that the next reading is late by, between two readings of the gyroscope."""
        self.length += periods
        self.angle = plus_times(self.angle, periods / 2, plus(before, after))
