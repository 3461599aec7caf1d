"""The field in two steps, one after the other, as a measurement for the filter.

With γ the turn between them, h₁ - h₀ + γ × (h₀ + h₁)/2 = 0, where h = W(m - b) for the soft iron W
and the offset b. The field has hardly changed in that time, even where it is uneven. Lengths here
are shares of its strength.
"""

from math import sqrt

from calib.base import Stateful, const
from calib.imu.movement import TURNING
from calib.numerics.regression import student_weight
from calib.numerics.vectors import cross, crossed_with_axes, joined, minus, plus, squared, times
from calib.sensors.sphere import DISTURBANCE, ROOT_THIRD, soft_iron_matrix
from calib.shapes import transform

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.imu.steps import Steps
    from calib.numerics.regression import Estimate, Sums
    from calib.numerics.vectors import Vector

# The state vector's indices, after the five terms of the soft iron.
MISALIGNMENT = const(5)  # Radians about each axis between the magnetometer and the gyroscope.
LAG = const(8)  # Seconds by which the magnetometer is behind the gyroscope.
SCALE = const(9)  # The share by which the gyroscope reads too little.
BIAS = const(10)  # The gyroscope's, in rad/s.
OFFSET = const(13)  # The hard iron, in the magnetometer's unit.
PARAMETERS = const(16)

# Measurement noise. Tuned on the phone walks.
# A pair's variance is the noise's, times the sum of these: alone, per second and per rad².
_VARIANCE_ALONE = const(0.14)
_VARIANCE_PER_SECOND = const(0.23)
_VARIANCE_PER_ANGLE = const(1.7)
# The Jacobian is only as good as the offset. These shares of what that leaves out count as noise.
_BIAS_COUPLING = const(1.9)
_IRON_COUPLING = const(0.0084)
_FIRST_NOISE = const(0.087)
_LEAST_NOISE = const(0.003)
_TAILS = const(1.3)  # Student's degrees of freedom.
_NOISE_MEMORY = const(45)  # Rows.
_NOISE_CAP = const(4)  # Variances: the most that one row counts as.
_NOISE_MAKEUP = const(1.15)  # What makes up for that cap in the mean.
_OLDEST_ANCHOR = const(1.5)  # Seconds.

# The strength, a running median.
_LEVEL_SPEED = const(0.0082)  # How far it moves in a second of movement.
_LEVEL_SETTLING = const(0.95)  # At first, it moves by this over the pairs so far.
_HOLD = const(0.7)  # Seconds that a disturbance outlasts its cause.


class Noise(Stateful):
    """A running variance of vectors, which gives each its Student-t weight."""

    SAVED = "usual last count"

    def __init__(self, sd: float, least: float, tails: float) -> None:
        self.usual = self.last = sd * sd
        self.least, self.tails, self.count = least * least, tails, 0

    def expected(self) -> float:
        return (self.usual + self.last) / 2 + self.least  # Disturbances come in runs.

    def weight(self, chi_square: float) -> float:
        return student_weight(chi_square, 3, self.tails)

    def note(self, chi_square: float) -> None:
        self.last, self.count = self.expected() * chi_square / 3, self.count + 1
        seen = _NOISE_MAKEUP * min(self.last, _NOISE_CAP * self.usual + self.least)
        self.usual += (seen - self.usual) / min(self.count + 2, _NOISE_MEMORY)


class Sample(Stateful):
    """A step's mean `reading`, `seconds` after a boundary between steps, and the `turn` to there.

    `drift` is how that turn changes with the lag.
    """

    def __init__(self, steps: "Steps", reading: "Vector", speeding: "Vector", lag: float) -> None:
        """`speeding` is the change of the rate over the step."""
        seconds = steps.length / steps.rate
        rate = times(1 / seconds, steps.turn)
        self.reading, self.seconds = reading, steps.times / steps.fields / steps.rate
        self.drift = plus(rate, speeding, -lag / seconds)
        turn = plus(times(1 / steps.fields, steps.poses), plus(rate, self.drift, 1), -lag / 2)
        # The poses lie on each block's chord, which cuts a swing short.
        self.turn = plus(turn, speeding, -steps.cubes / steps.length**2 / steps.rate / 12)


def _soft_iron_jacobian(vector: "Vector") -> "list[Vector]":
    """How a corrected vector changes with each term of soft iron, and then of misalignment."""
    x, y, z = vector
    along = times(ROOT_THIRD, (x, y, -2 * z))
    return [(x, -y, 0), along, (0, z, y), (z, 0, x), (y, x, 0), (0, -z, y), (z, 0, -x), (-y, x, 0)]


class Field(Stateful):
    """`strength` is a running median of the corrected readings' length, and zero until the device
    first turns. A reading far from it is a disturbance, which lasts for `uneven_for` more seconds.
    The strength `is_stale` after the offset has moved along an unobservable direction.
    """

    SAVED = "strength noise"

    def __init__(self) -> None:
        self.strength = self.uneven_for = 0.0
        self.is_stale = False
        self.noise = Noise(_FIRST_NOISE, _LEAST_NOISE, _TAILS)
        self.anchor: Sample | None = None

    def use(self, estimate: "Estimate") -> None:
        values, errors = estimate.values, estimate.errors
        misalignments = crossed_with_axes(values[MISALIGNMENT:LAG])
        self._soft_iron = list(map(minus, soft_iron_matrix(values), misalignments))
        self.offset = tuple(values[OFFSET:])
        self._offset_variance = squared(errors[OFFSET:]) / 3
        self.bias_variance = squared(errors[BIAS:OFFSET]) / 3

    def correct(self, reading: "Vector") -> "Vector":
        return transform(self._soft_iron, self.offset, reading[0], reading[1], reading[2])

    def pair_with(self, sample: "Sample | None", steps: "Steps") -> "Sample | None":
        """The sample before this one, if any. A slow magnetometer's waits through empty steps."""
        start, kept = self.anchor, sample or self.anchor
        self.anchor = None
        if not steps.is_whole:
            return None
        if kept and kept.seconds > -_OLDEST_ANCHOR and squared(kept.turn) < 1:
            kept = self.anchor = kept.copy()
            kept.turn = joined(times(-1, steps.turn), kept.turn)
            kept.seconds -= steps.length / steps.rate
        return start

    def watch(self, reading: "Vector", seconds: float, is_moving: bool) -> None:
        strength = self.strength
        residual = sqrt(squared(self.correct(reading))) - strength
        if self.is_stale:
            self.strength, self.is_stale = strength + residual, False
            return
        is_far = abs(residual) > DISTURBANCE * strength
        self.uneven_for = _HOLD if is_far else self.uneven_for - seconds
        if is_moving:  # A magnet that the device lies beside is not the room's field.
            most = strength * max(_LEVEL_SPEED * seconds, _LEVEL_SETTLING / (self.noise.count + 2))
            self.strength += max(-most, min(most, residual))

    def add(self, sums: "Sums", start: Sample, end: Sample, turn: "Vector") -> None:
        """Add a pair's measurement."""
        before, after = self.correct(start.reading), self.correct(end.reading)
        # The Jacobian uses the mean, which unlike either reading shares no noise with the residual.
        field, angle2 = times(0.5, plus(before, after, 1)), squared(turn)
        moved, seconds = cross(turn, field), end.seconds - start.seconds
        residual, strength2 = plus(minus(after, before), moved, 1), self.strength * self.strength
        offset2, drift2 = self._offset_variance, self.bias_variance * seconds * seconds
        noise = _VARIANCE_ALONE + _VARIANCE_PER_SECOND * seconds + _VARIANCE_PER_ANGLE * angle2
        noise *= self.noise.expected() * strength2
        noise += offset2 * (_BIAS_COUPLING * drift2 + _IRON_COUPLING * angle2)
        chi_square = squared(residual) / (noise + (offset2 * angle2 + drift2 * strength2) * 2 / 3)
        jacobian: list[Vector] = [
            minus(cross(turn, a), b)
            for a, b in zip(_soft_iron_jacobian(field), _soft_iron_jacobian(moved))
        ]
        jacobian += [cross(field, minus(end.drift, start.drift)), moved]
        jacobian += crossed_with_axes(times(seconds, field)) + crossed_with_axes(times(-1, turn))
        sums.add(0, jacobian, residual, self.noise.weight(chi_square) / noise)
        if angle2 > TURNING:
            self.noise.note(chi_square)
