"""The magnetometer's readings in two steps, one after the other, as three rows of the regression.

With R the turn between them, W the soft iron and b the offset, R·W(m₁ - b) = W(m₀ - b):
the field has hardly changed in that time, even where it is uneven. The limits were tuned on
half of the recorded walks; lengths are shares of the field's strength.
"""

from array import array
from math import sqrt

from calib.numerics import SINGLE_PRECISION
from calib.numerics.rotation import (
    IDENTITY,
    ZERO,
    apply,
    apply_back,
    cross,
    inner,
    minus,
    norm,
    plus,
    plus_times,
    rotation,
    squared,
    times,
)
from calib.numerics.stateful import Stateful
from calib.sensors.imu.parameters import (
    BIAS,
    IRON_AND_TWISTS,
    LAG,
    OFFSET,
    PARAMETERS,
    SCALE,
    SCALE_SD,
    SOFT_IRON_SD,
    twisted_iron,
)
from calib.sensors.imu.shift import ShiftDetector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.kalman import Estimate, Slopes
    from calib.numerics.rotation import Vector
    from calib.numerics.slices import Slices
    from calib.sensors.imu.motion import FieldSample

OFFSET_SD = 2.5  # Before any turn, about the first reading.
_FIRST_NOISE, _LEAST_NOISE = 0.07, 0.003
# A pair's variance is the noise's, times the sum of these: alone, per second and per rad².
_VARIANCE_ALONE, _VARIANCE_PER_SECOND, _VARIANCE_PER_ANGLE = 0.15, 0.35, 3.5
_TAILS = 1.3  # Student's degrees of freedom.
_LAST_PAIR_SHARE = 0.5  # Of the expected variance: disturbances come in runs.
_NOISE_MEMORY = 50  # Pairs.
# One pair counts in the noise as this many variances at most, and the mean is raised to match.
_NOISE_CAP, _NOISE_CAP_MAKEUP = 4, 1.15
TURNING = 0.03  # Radians: a pair that turns less says next to nothing of the offset.
_KNOWN_OFFSET = 0.7  # With a larger error, a pair says nothing of the strength.
_STRENGTH_MEMORY = 30  # Pairs.
_STRENGTH_CAP = 1.25  # Times the strength: the most that one pair counts as.

# How far each may wander in the root of a second. Offsets move by about 1 µT in an hour.
_OFFSET_WANDER, _SOFT_IRON_WANDER, _SCALE_WANDER = 4.5e-4, 1e-5, 3e-5
REMEMBERED_PAIRS = 2000  # About how many the estimate remembers, given that wander.
_SHIFT_MEMORY = 12  # Seconds.
_SHIFT_CHI_SQUARED, _LEAST_SHIFT = 26, 0.08
_WANDER_SECONDS = 2.995  # It is added at this interval.

# A pair whose leverage is usually under this is learnt from by its gradient alone. Those of
# several are added first, while their leverage together is under it too, up to this many.
_LOW_LEVERAGE, _MOST_POOLED = 0.4, 6
_SURPRISING_LEVERAGE = 1.5  # Of such a pool: the device has begun to move in a new way.
_LEVERAGE_MEMORY = 6  # Updates.


class FieldPair:
    """The `residual` of one pair, in the frame at the boundary between its two steps.

    `field` is the mean of the two readings there, and `turn` and `seconds` lie between them.
    """

    def __init__(self, estimate: "Estimate", start: "FieldSample", end: "FieldSample") -> None:
        offset, lag = estimate.of(OFFSET), estimate.values[LAG]
        iron = self._iron = twisted_iron(estimate)
        to_start, to_end = start.turn_with(lag), end.turn_with(lag)
        self._first, self._last = rotation(to_start), rotation(to_end)
        before = apply(self._first, apply(iron, minus(start.reading, offset)))
        after = apply(self._last, apply(iron, minus(end.reading, offset)))
        self.turn, self.seconds = minus(to_end, to_start), end.seconds - start.seconds
        # The slopes use the mean, which unlike either reading shares no noise with the residual.
        field = self.field = times(0.5, plus(before, after))
        scale = estimate.values[SCALE]
        self.residual = plus_times(minus(after, before), scale, cross(self.turn, field))
        self._speeding = plus_times(
            minus(end.rate, start.rate), lag, minus(start.acceleration, end.acceleration)
        )

    def slopes_along(self, direction: "Vector") -> "list[float]":
        """How the residual's part along `direction` changes with each parameter, in their order."""
        first, last, field = self._first, self._last, self.field
        at_start, at_end = apply_back(first, direction), apply_back(last, direction)
        per_turn = cross(field, direction)
        slopes = list(apply_back(self._iron, minus(at_end, at_start)))
        slopes.extend(times(self.seconds, per_turn))
        slopes.extend((-inner(self.turn, per_turn), inner(self._speeding, per_turn)))
        # Those of each entry of the matrix, from the field in the sensor's own two frames.
        before, after = apply_back(first, field), apply_back(last, field)
        xx, xy, xz = plus_times(times(at_start[0], before), -at_end[0], after)
        yx, yy, yz = plus_times(times(at_start[1], before), -at_end[1], after)
        zx, zy, zz = plus_times(times(at_start[2], before), -at_end[2], after)
        slopes.extend((xx - zz, yy - zz, zy + yz, xz + zx, yx + xy, zy - yz, xz - zx, yx - xy))
        return slopes

    def offset_slopes(self) -> "tuple[Vector, ...]":
        """Near enough, how the residual changes with the offset on each axis."""
        x, y, z = self.turn
        return (0, z, -y), (-z, 0, x), (y, -x, 0)


class Pool(Stateful):
    """The `gradient` of the log likelihood of `count` pairs."""

    def __init__(self) -> None:
        self.gradient = array("f" if SINGLE_PRECISION else "d", [0.0] * PARAMETERS)
        self.count = 0

    def add(self, pair: FieldPair, precision: float) -> None:
        gradient, index = self.gradient, 0
        for slope in pair.slopes_along(times(precision, pair.residual)):
            gradient[index] += slope
            index += 1
        self.count += 1


class FieldPairs(Stateful):
    """Weighs each pair by how steady the field has lately been.

    `strength` is the field's, in the readings' unit, and zero until learning begins. `variance`
    is the usual noise and `last_variance` the last pair's, both over the strength squared.
    `count` is the pairs that turned, and `information` what one of them says of each axis's
    offset, on average: one over a variance. `leverage` is that of a usual pair: how much it can
    move the estimate, beside its own noise.
    """

    def __init__(self) -> None:
        self.strength = 0.0
        self.variance = self.last_variance = _FIRST_NOISE * _FIRST_NOISE
        self.count = 0
        self.information: Vector = ZERO
        self.shifts = ShiftDetector(OFFSET)
        self.pool, self.leverage = Pool(), _SURPRISING_LEVERAGE
        self.axis = 0
        self.unwandered = 0.0  # Seconds.

    def wander(self, estimate: "Estimate", seconds: float) -> None:
        self.unwandered += seconds
        if self.unwandered < _WANDER_SECONDS:
            return
        seconds, self.unwandered, most = self.unwandered, 0.0, (OFFSET_SD * self.strength) ** 2
        estimate.loosen(OFFSET, (_OFFSET_WANDER * self.strength) ** 2 * seconds, most)
        estimate.loosen(IRON_AND_TWISTS, _SOFT_IRON_WANDER**2 * seconds, SCALE_SD**2)
        estimate.loosen((SCALE, LAG), _SCALE_WANDER**2 * seconds, SCALE_SD**2)

    def start_afresh(self) -> None:
        """The estimate has been changed from outside, so what was pooled no longer fits it."""
        self.pool, self.leverage = Pool(), _SURPRISING_LEVERAGE

    def learn(self, estimate: "Estimate", pair: FieldPair) -> "Slices[bool]":
        """True if the offset seems to have jumped. It is then learnt again."""
        seconds, squared_angle = pair.seconds, squared(pair.turn)
        offset_variance, squared_strength = estimate.variance(OFFSET), self.strength * self.strength
        size = (
            _VARIANCE_ALONE + _VARIANCE_PER_SECOND * seconds + _VARIANCE_PER_ANGLE * squared_angle
        )
        expected = self.variance + _LAST_PAIR_SHARE * (self.last_variance - self.variance)
        expected += _LEAST_NOISE * _LEAST_NOISE
        # The slopes are only as good as the offset. What that leaves out counts as noise.
        turn_variance = estimate.variance(BIAS) / 3 * seconds * seconds
        turn_variance += (SOFT_IRON_SD * SOFT_IRON_SD + SCALE_SD * SCALE_SD) * squared_angle
        noise = expected * size * squared_strength + offset_variance * turn_variance / 3
        surprise = squared(pair.residual) / noise
        if not (yield from self._pools(estimate, pair, (_TAILS + 3) / (_TAILS + surprise) / noise)):
            slopes: Slopes = dict(enumerate(zip(*map(pair.slopes_along, IDENTITY))))
            yield
            surprise, leverage = estimate.update(pair.residual, slopes, noise, _TAILS)
            self._note_leverage(leverage)
            yield
        self.last_variance = expected * surprise / 3
        if squared_angle < TURNING * TURNING:
            return False
        self._note_noise()
        self._note_information(pair.turn, (_TAILS + 3) / (_TAILS + surprise) / noise)
        if offset_variance < _KNOWN_OFFSET * _KNOWN_OFFSET * squared_strength:
            strength = min(norm(pair.field), _STRENGTH_CAP * self.strength)
            self.strength += (strength - self.strength) / min(self.count + 1, _STRENGTH_MEMORY)
        kept = 1 / (1 + seconds / _SHIFT_MEMORY)
        self.shifts.add(pair.residual, pair.offset_slopes(), noise, kept)
        least = _LEAST_SHIFT * self.strength
        if self.pool.count or not self.shifts.reopen_if_moved(estimate, _SHIFT_CHI_SQUARED, least):
            return False
        self.start_afresh()
        return True

    def _pools(self, estimate: "Estimate", pair: FieldPair, precision: float) -> "Slices[bool]":
        """Learn from a pair cheaply, if it has little leverage. False if it has more."""
        if self.leverage > _LOW_LEVERAGE:
            return False
        pool = self.pool
        pool.add(pair, precision)
        if pool.count < _MOST_POOLED and (pool.count + 1) * self.leverage < _LOW_LEVERAGE:
            return True
        # One axis of this pair stands for all three of every pair in the pool. They take turns.
        self.pool, self.axis = Pool(), (self.axis + 1) % 3
        slopes, values = pair.slopes_along(IDENTITY[self.axis]), 3 * pool.count
        yield
        leverage = estimate.narrow(slopes, values * precision, _SURPRISING_LEVERAGE)
        self._note_leverage(leverage / pool.count)
        if leverage > _SURPRISING_LEVERAGE:
            return False
        estimate.follow(list(pool.gradient))
        return True

    def _note_leverage(self, leverage: float) -> None:
        self.leverage += (min(leverage, _SURPRISING_LEVERAGE) - self.leverage) / _LEVERAGE_MEMORY

    def _note_information(self, turn: "Vector", precision: float) -> None:
        x, y, z = turn[0] * turn[0], turn[1] * turn[1], turn[2] * turn[2]
        change = minus(times(precision, (y + z, x + z, x + y)), self.information)
        share = 1 / min(self.count, REMEMBERED_PAIRS)
        self.information = plus_times(self.information, share, change)

    def _note_noise(self) -> None:
        self.count += 1
        seen = min(self.last_variance, _NOISE_CAP * self.variance + _LEAST_NOISE**2)
        self.variance += (seen * _NOISE_CAP_MAKEUP - self.variance) / min(
            self.count + 2, _NOISE_MEMORY
        )

    def residual_sd(self) -> float:
        """How far the field changes over a usual pair, on each axis."""
        return sqrt(self.variance) * self.strength
