"""The magnetometer's readings at the two ends of a stretch, as three rows of the regression.

With R the turn between them, W the soft iron and b the offset, R·W(m₁ - b) = W(m₀ - b):
the field has hardly changed in that time, even where it is uneven. The limits were tuned on
half of the recorded walks; lengths are shares of the field's strength.
"""

from math import sqrt

from calib.numerics.rotation import (
    apply,
    columns,
    cross,
    minus,
    norm,
    plus,
    plus_times,
    product,
    rotation,
    squared,
    times,
)
from calib.numerics.stateful import Stateful
from calib.sensors.imu.parameters import (
    BIAS,
    GAINS,
    LAG,
    OFFSET,
    SCALE,
    SCALE_SD,
    SHEARS,
    SOFT_IRON_SD,
    TWISTS,
    soft_iron,
)
from calib.sensors.imu.shift import ShiftDetector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.kalman import Estimate, Slopes
    from calib.numerics.rotation import Matrix, Vector
    from calib.sensors.imu.stretches import FieldSample, Stretch

OFFSET_SD = 2.5  # Before any turn, about the first reading.
_FIRST_NOISE, _LEAST_NOISE = 0.07, 0.003
# A pair's variance is the noise's, times the sum of these: alone, per second and per rad².
_VARIANCE_ALONE, _VARIANCE_PER_SECOND, _VARIANCE_PER_ANGLE = 0.15, 0.35, 3.5
_TAILS = 2  # Student's degrees of freedom.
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


class FieldPair:
    """The `residual` of one pair, and its `slopes`. `field` is their mean, in the first frame."""

    def __init__(
        self, estimate: "Estimate", start: "FieldSample", stretch: "Stretch", end: "FieldSample"
    ) -> None:
        offset, matrix = estimate.of(OFFSET), soft_iron(estimate, twisted=True)
        lag, scale = estimate.values[LAG], estimate.values[SCALE]
        first = rotation(start.turn_with(lag))
        last = product(stretch.rotation, rotation(end.turn_with(lag)))
        before = apply(first, apply(matrix, minus(start.reading, offset)))
        after = apply(last, apply(matrix, minus(end.reading, offset)))
        # The slopes use the mean, which unlike either reading shares no noise with the residual.
        field = self.field = times(0.5, plus(before, after))
        slopes: Slopes = {SCALE: cross(field, stretch.turn)}
        self.residual = plus_times(minus(after, before), -scale, slopes[SCALE])
        speeding = minus(apply(stretch.rotation, end.rate_with(lag)), start.rate_with(lag))
        slopes[LAG] = cross(speeding, field)
        change = product(list(map(minus, last, first)), matrix)
        for index, column in zip(OFFSET, columns(change)):
            slopes[index] = column
        for index, column in zip(BIAS, columns(stretch.exposure)):
            slopes[index] = cross(column, field)
        _add_matrix_slopes(slopes, field, columns(first), columns(last))
        self.slopes = slopes


def _add_matrix_slopes(slopes: "Slopes", field: "Vector", first: "Matrix", last: "Matrix") -> None:
    """`first` and `last` are the sensor's axes at the two ends, in the first frame."""
    before, after = apply(first, field), apply(last, field)
    # The slope for each entry of the matrix.
    entry = [
        [plus_times(times(before[j], first[i]), -after[j], last[i]) for j in range(3)]
        for i in range(3)
    ]
    for axis, index in enumerate(GAINS):
        slopes[index] = minus(entry[axis][axis], entry[2][2])
    for axis in range(3):
        i, j = (axis + 1) % 3, (axis + 2) % 3
        slopes[SHEARS[axis]] = plus(entry[j][i], entry[i][j])
        slopes[TWISTS[axis]] = minus(entry[j][i], entry[i][j])


class FieldPairs(Stateful):
    """Weighs each pair by how steady the field has lately been.

    `strength` is the field's, in the readings' unit, and zero until learning begins. `variance`
    is the usual noise and `last_variance` the last pair's, both over the strength squared.
    `count` is the pairs that turned, and `information` what one of them says of each axis's
    offset, on average: one over a variance.
    """

    def __init__(self) -> None:
        self.strength = 0.0
        self.variance = self.last_variance = _FIRST_NOISE * _FIRST_NOISE
        self.count = 0
        self.information = [0.0] * 3
        self.shifts = ShiftDetector(OFFSET)

    def wander(self, estimate: "Estimate", seconds: float) -> None:
        most = (OFFSET_SD * self.strength) ** 2
        estimate.loosen(OFFSET, (_OFFSET_WANDER * self.strength) ** 2 * seconds, most)
        estimate.loosen(GAINS + SHEARS + TWISTS, _SOFT_IRON_WANDER**2 * seconds, SCALE_SD**2)
        estimate.loosen((SCALE, LAG), _SCALE_WANDER**2 * seconds, SCALE_SD**2)

    def learn(self, estimate: "Estimate", pair: FieldPair, stretch: "Stretch") -> bool:
        """True if the offset seems to have jumped. It is then learnt again."""
        seconds, squared_angle = stretch.seconds, stretch.squared_angle()
        offset_variance = estimate.variance(OFFSET)
        size = (
            _VARIANCE_ALONE + _VARIANCE_PER_SECOND * seconds + _VARIANCE_PER_ANGLE * squared_angle
        )
        expected = self.variance + _LAST_PAIR_SHARE * (self.last_variance - self.variance)
        expected += _LEAST_NOISE * _LEAST_NOISE
        # The slopes are only as good as the offset. What that leaves out counts as noise.
        turn_variance = estimate.variance(BIAS) / 3 * seconds * seconds
        turn_variance += (SOFT_IRON_SD * SOFT_IRON_SD + SCALE_SD * SCALE_SD) * squared_angle
        noise = expected * size * self.strength**2 + offset_variance * turn_variance / 3
        surprise = estimate.update(pair.residual, pair.slopes, noise, _TAILS)
        self.last_variance = expected * surprise / 3
        if squared_angle < TURNING * TURNING:
            return False
        self._note_noise()
        weight = (_TAILS + 3) / (_TAILS + surprise) / noise
        for axis, index in enumerate(OFFSET):
            change = weight * squared(pair.slopes[index]) - self.information[axis]
            self.information[axis] += change / min(self.count, REMEMBERED_PAIRS)
        if offset_variance < (_KNOWN_OFFSET * self.strength) ** 2:
            strength = min(norm(pair.field), _STRENGTH_CAP * self.strength)
            self.strength += (strength - self.strength) / min(self.count + 1, _STRENGTH_MEMORY)
        kept = 1 / (1 + seconds / _SHIFT_MEMORY)
        self.shifts.add(pair.residual, pair.slopes, noise, kept)
        return self.shifts.reopen_if_moved(
            estimate, _SHIFT_CHI_SQUARED, _LEAST_SHIFT * self.strength
        )

    def _note_noise(self) -> None:
        self.count += 1
        seen = min(self.last_variance, _NOISE_CAP * self.variance + _LEAST_NOISE**2)
        self.variance += (seen * _NOISE_CAP_MAKEUP - self.variance) / min(
            self.count + 2, _NOISE_MEMORY
        )

    def residual_sd(self) -> float:
        """How far the field changes over a usual pair, on each axis."""
        return sqrt(self.variance) * self.strength
