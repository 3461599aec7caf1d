"""The reduce half of the IMU: the sums of a few readings. It only adds.

The axes are written out, since every reading passes through here. Integer readings give integer
sums, and a board then allocates nothing.
"""

from calib.numerics.rotation import minus, plus_times, times
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Vector


class StepSums(Stateful):
    """`count` readings over `length` sample periods, of which `accels` and `mags` had those.

    `angle` is the running sum of the gyroscope. `angles` and `times` add up that and `length`
    at every reading, and `missed_angles` and `missed_times` at those with no magnetometer.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        zero: float = 0
        self.count = self.accels = self.mags = 0
        self.length = self.times = self.missed_times = zero
        self.angle_x = self.angle_y = self.angle_z = zero
        self.angles_x = self.angles_y = self.angles_z = zero
        self.missed_angles_x = self.missed_angles_y = self.missed_angles_z = zero
        self.accel_x = self.accel_y = self.accel_z = self.mag_x = self.mag_y = self.mag_z = zero
        self.clipped = False  # Whether the gyroscope was at the end of its range.
        self.broken = False  # Whether readings are missing.

    def add_gyro(self, x: float, y: float, z: float) -> None:
        """One reading, one period after the last."""
        self.count += 1
        self.length += 1
        self.times += self.length
        self.angle_x = x = self.angle_x + x
        self.angle_y = y = self.angle_y + y
        self.angle_z = z = self.angle_z + z
        self.angles_x += x
        self.angles_y += y
        self.angles_z += z

    def add_accel(self, x: float, y: float, z: float) -> None:
        self.accels += 1
        self.accel_x += x
        self.accel_y += y
        self.accel_z += z

    def add_mag(self, x: float, y: float, z: float) -> None:
        self.mags += 1
        self.mag_x += x
        self.mag_y += y
        self.mag_z += z

    def miss_mag(self) -> None:
        self.missed_times += self.length
        self.missed_angles_x += self.angle_x
        self.missed_angles_y += self.angle_y
        self.missed_angles_z += self.angle_z

    def bridge(self, periods: float, rate: "Vector") -> None:
        """Time that the next reading is late by, and the gyroscope's mean meanwhile."""
        self.length += periods
        self.angle_x += periods * rate[0]
        self.angle_y += periods * rate[1]
        self.angle_z += periods * rate[2]

    def turned(self, zero: "Vector") -> float:
        """The sum over the axes of how far each has turned, for a gyroscope with this zero."""
        return (
            abs(self.angle_x - self.length * zero[0])
            + abs(self.angle_y - self.length * zero[1])
            + abs(self.angle_z - self.length * zero[2])
        )


class Step:
    """A few readings, in their own units. Times are in sample periods, and `length` is the step's.

    `rate` is the gyroscope's mean, and `rate_change` is from its reading before the step to its
    last. `mean_lead` is how far its running sum was, on average, ahead of a steady turn, and
    `mean_time` the mean time of the readings. `mag_lead` and `mag_time` are those of the readings
    with a magnetometer, of which there were `mags`. `accel` and `mag` are means, or None.
    """

    def __init__(self, sums: StepSums, rate_change: "Vector", last_mag: "Vector | None") -> None:
        self.rate_change, self.last_mag = rate_change, last_mag
        self.length, self.clipped, self.broken = sums.length, sums.clipped, sums.broken
        self.rate = times(1 / sums.length, (sums.angle_x, sums.angle_y, sums.angle_z))
        self.accel = _mean(sums.accel_x, sums.accel_y, sums.accel_z, sums.accels)
        self.mag = _mean(sums.mag_x, sums.mag_y, sums.mag_z, sums.mags)
        angles = sums.angles_x, sums.angles_y, sums.angles_z
        self.mean_lead, self.mean_time = self._lead(angles, sums.times, sums.count)
        self.mag_lead, self.mag_time = self.mean_lead, self.mean_time
        self.mags = sums.mags
        if 0 < sums.mags < sums.count:
            missed = sums.missed_angles_x, sums.missed_angles_y, sums.missed_angles_z
            self.mag_lead, self.mag_time = self._lead(
                minus(angles, missed), sums.times - sums.missed_times, sums.mags
            )

    def _lead(self, angles: "Vector", periods: float, count: int) -> "tuple[Vector, float]":
        # A reading is in the middle of its period, and each running sum is at the end of it.
        return times(1 / count, plus_times(angles, -periods, self.rate)), periods / count - 0.5


def _mean(x: float, y: float, z: float, count: int) -> "Vector | None":
    return (x / count, y / count, z / count) if count else None
