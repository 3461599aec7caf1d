"""Reduces an IMU's readings to steps of a small turn. It decides nothing.

Readings are only added, until they make a block. The axes are written out, since every reading
passes through here.
"""

from calib.base import INFINITY, Stateful, const
from calib.calibrator import is_finite
from calib.numerics.vectors import ZERO, apply, joined, squared

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.numerics.vectors import Matrix, Vector

_BLOCK_RATE = const(25)  # Hz, and half that while the device turns at under
_GENTLE = const(2.0)  # this many rad/s.
_IDLE_RATE = const(10)  # Hz, of the accelerometer's and the magnetometer's readings that are used.
# A step ends after this many seconds, or with this square of its turn. Longer steps are more upset
# by an uneven field, and shorter ones are more work.
_STEP_SECONDS = const(0.315)
_STEP_TURN = const(0.15)
_ON_TIME = const(0.001)  # Periods.
_LONGEST_GAP = const(0.1)  # Seconds past its period that a reading may be late by, and be bridged.
# A clipped axis meets its extreme again: exactly, above the first of these rates in rad/s; or
# within a share of it and flat, above the second, since a maker's filter leaves the top uneven.
_LOWEST_CLIP = const(0.25)
_LOWEST_UNEVEN_CLIP = const(4)
_LARGEST_COUNT = const(32767)
_NEAR_CLIP = const(0.975)
_FLAT = const(0.003)  # The share by which such a top may change from one block to the next.
_FASTEST = const(40)  # rad/s: beyond any gyroscope's range.
_WIDEST_BLOCK = const(1.0)  # The square of its turn. A faster turn cannot be followed.


class Steps(Stateful):
    """The step so far: its `turn`, its `length` in sample periods, and each sensor's sums.

    `swing` is what turning each of the `forces` into the step's first frame adds to their sum.
    `poses` is the sum of the turns at which the `fields` were read, and `times` that of their
    times. `accel`, `gyro` and `mag` are late readings. A step `is_whole` if all its turn was seen,
    and `is_blind` if the gyroscope was off. `is_timed` once a `dt` has been given.

    `cubes` is the sum of the blocks' cubed lengths. `bias`, `center` and `gains` are the
    corrections so far, in the readings' units.
    """

    # A block's sums, and the step's of the field. Those of whole counts stay whole.
    gx: float
    gy: float
    gz: float
    ax: float
    ay: float
    az: float
    mx: float
    my: float
    mz: float
    times: float
    length: float
    cubes: float
    _periods: float
    _times: float

    def __init__(self, rate: float, unit: float, counts: bool) -> None:
        """`unit` is the rad/s of one unit of the gyroscope's readings."""
        self.rate, self.unit, self.turn_unit = rate, unit, unit / rate
        self.bias = self.center = self.accel = self.gyro = self.mag = ZERO
        self.gains: Matrix | None = None
        self._full_scale = _LARGEST_COUNT * unit if counts else INFINITY
        self.is_timed, self._near_clip = False, 0.0
        self._extremes = [0.0] * 6  # The fastest rate each way about each axis.
        self.clear(False, False)

    def clear(self, is_coarse: bool, is_idle: bool) -> None:
        """Begin a step. A coarse one is a single block, and an idle one skips most readings."""
        self._stride, self._wait = int(self.rate / _IDLE_RATE) if is_idle else 0, 0
        self._block = round(self.rate * _STEP_SECONDS) if is_coarse else self._brisk()
        self.turn = self.swing = self.poses = self.rates = self.force = ZERO
        self.mx = self.my = self.mz = self.length = self.times = self.cubes = 0
        self.forces = self.fields = 0
        self.is_clipped = self.is_too_fast = self.is_over = self.is_blind = self.has_mag = False
        self.is_whole, self.is_coarse = True, is_coarse
        self._clear_block()

    def _brisk(self) -> int:
        """The readings in a short block."""
        return round(self.rate / _BLOCK_RATE) or 1

    def _clear_block(self) -> None:
        self.gx = self.gy = self.gz = self.ax = self.ay = self.az = 0
        self._periods = self._forces = self._fields = self._times = 0

    def add(
        self, accel: "Vector", gyro: "Vector | None", mag: "Vector | None", dt: "float | None"
    ) -> bool:
        """False if the sample is of no use."""
        if gyro is None:
            gyro, self.is_blind, self.is_whole = self.bias, True, False
        x, y, z = gyro
        self._wait -= 1
        is_wanted = self._wait <= 0 or not (x or y or z)
        # A gyroscope at rest may well read zero, but not beside an accelerometer that does.
        if not (is_finite(x, y, z) and ((is_wanted and self._add_accel(accel)) or x or y or z)):
            self.is_whole = False
            return False
        if dt is not None:
            self._bridge(gyro, dt)
        if is_wanted:
            self._wait = self._stride
            if mag is not None:
                self._add_mag(mag)
        self.gyro = x, y, z
        self.gx += x
        self.gy += y
        self.gz += z
        self._periods += 1
        if self._periods >= self._block:
            self._end_block()
        return True

    def _bridge(self, gyro: "Vector", dt: float) -> None:
        """Fill the time by which a reading is late with the gyroscope's mean meanwhile."""
        late, (x, y, z), (a, b, c) = dt * self.rate - 1, gyro, self.gyro
        self.is_timed = True
        if -_ON_TIME < late < _ON_TIME:
            return
        if not (-1 <= late <= _LONGEST_GAP * self.rate and (a or b or c)):
            self.is_whole = False
            return
        self._periods += late
        self.gx += late * (x + a) / 2
        self.gy += late * (y + b) / 2
        self.gz += late * (z + c) / 2

    def _add_accel(self, accel: "Vector") -> bool:
        """False if it is no reading."""
        x, y, z = accel
        if not ((x or y or z) and is_finite(x, y, z)):
            return False
        if not self._forces:
            self.accel = x, y, z
        self.ax += x
        self.ay += y
        self.az += z
        self._forces += 1
        return True

    def _add_mag(self, mag: "Vector") -> None:
        """Passes over a bad reading, and the last one again from a slower sensor."""
        x, y, z = mag
        mag, self.has_mag = (x, y, z), True
        if (x or y or z) and mag != self.mag and is_finite(x, y, z):
            self.mag = mag
            self.mx += x
            self.my += y
            self.mz += z
            self._fields += 1
            self._times += self._periods

    def _meets_clip(self) -> bool:
        """Whether the last reading is at the end of the gyroscope's range, as far as is known."""
        extremes, place, before = self._extremes, 0, self._near_clip
        is_clipped, self._near_clip = False, 0.0
        for value in self.gyro:
            at, size = place + (value < 0), abs(value) * self.unit
            if size > _NEAR_CLIP * extremes[at] and size > _LOWEST_CLIP:
                known, extremes[at] = extremes[at], max(extremes[at], size)
                is_clipped = is_clipped or size == known or size >= self._full_scale
                if size > _LOWEST_UNEVEN_CLIP:
                    is_clipped = is_clipped or abs(size - before) < _FLAT * size
                    self._near_clip = size
            place += 2
        return is_clipped

    def _end_block(self) -> None:
        periods, unit, before = self._periods, self.turn_unit, self.turn
        x, y, z = self.rates
        self.rates = x + self.gx, y + self.gy, z + self.gz
        x, y, z = self.bias
        x = (self.gx - periods * x) * unit
        y = (self.gy - periods * y) * unit
        z = (self.gz - periods * z) * unit
        if self.gains:
            x, y, z = apply(self.gains, (x, y, z))
        size = x * x + y * y + z * z
        self.is_clipped = self._meets_clip() or self.is_clipped
        speed = size * (self.rate / periods) ** 2
        self._block = self._brisk()
        if speed < _GENTLE * _GENTLE and 2 * self.rate > 3 * _BLOCK_RATE:
            self._block *= 2
        if size < _WIDEST_BLOCK and not self.is_clipped:
            size = 1 + size / 12  # From an angle to a Gibbs vector.
            self.turn = joined(before, (x * size, y * size, z * size))
        else:
            self.is_whole, self.is_too_fast = False, speed > _FASTEST * _FASTEST
        (a, b, c), (x, y, z), count = before, self.turn, self._fields
        if count:
            since = self._times + count / 2  # A reading is in the middle of its period.
            self.times += since + count * self.length
            since /= periods
            (p, q, r), rest = self.poses, count - since
            self.poses = (
                p + a * rest + x * since,
                q + b * rest + y * since,
                r + c * rest + z * since,
            )
            self.fields += count
        a, b, c, count = (a + x) / 2, (b + y) / 2, (c + z) / 2, self._forces
        x, y, z = self.force
        self.force = x + self.ax, y + self.ay, z + self.az
        x, y, z = self.center
        x, y, z = self.ax - count * x, self.ay - count * y, self.az - count * z
        p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
        x, y, z = self.swing
        self.swing = (
            x + p + (b * r - c * q) / 2,
            y + q + (c * p - a * r) / 2,
            z + r + (a * q - b * p) / 2,
        )
        self.forces += count
        self.length += periods
        self.cubes += periods * periods * periods
        self.is_over = (
            self.is_coarse
            or self.length >= _STEP_SECONDS * self.rate
            or squared(self.turn) > _STEP_TURN
        )
        self._clear_block()
