"""A gyroscope's gains and cross-axis terms, from gravity at rest before and after a turn."""

from calib.numerics.kalman import Estimate
from calib.numerics.linear import combine, difference
from calib.numerics.rotation import (
    IDENTITY,
    apply,
    cross,
    minus,
    norm,
    plus,
    rotation,
    squared,
    times,
)
from calib.numerics.stateful import Stateful
from calib.sensors.imu.turns import ENTRIES, Turn, TurnFollower

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.kalman import Slopes
    from calib.numerics.rotation import Matrix, Vector
    from calib.numerics.slices import Slices
    from calib.results.inertial import AccelResult
    from calib.sensors.imu.motion import Motion

_DIAGONAL = (0, 4, 8)  # Among the entries.
_GAIN_SD, _CROSS_SD = 0.05, 0.03  # Before any turn.
_TAILS = 4  # Student's degrees of freedom.
# Radians that a turn is off by: from the accelerometer's calibration, with and without its
# cross-axis terms; for each radian turned; and for each second, from the bias.
_FULL_ACCEL_SD, _PLAIN_ACCEL_SD, _SD_PER_RADIAN, _SD_PER_SECOND = 0.003, 0.012, 0.001, 0.0005
_CURVATURE = 0.3  # Of a correction's squared angle.
_WANDER = 1e-4  # Of each entry, for each turn.
_MOST_WAITING = 16  # Turns: about as many as it takes to calibrate the accelerometer.
_DETERMINED = 0.006  # The largest standard error of a matrix that is offered.
_LARGEST_GAIN_ERROR = 0.15  # No working gyroscope is further off: its unit or rate is wrong.


class TurnGains(Stateful):
    """`estimate` is the matrix less the identity. Turns are `waiting` until gravity is known."""

    def __init__(self) -> None:
        self.estimate = Estimate([_GAIN_SD if at in _DIAGONAL else _CROSS_SD for at in ENTRIES])
        self.follower = TurnFollower()
        self.waiting: list[Turn] = []

    def add(self, motion: "Motion", still: bool) -> None:
        turn = self.follower.add(motion, still)
        if turn:
            self.waiting = self.waiting[1 - _MOST_WAITING :] + [turn]

    def matrix(self) -> "Matrix":
        xx, xy, xz, yx, yy, yz, zx, zy, zz = self.estimate.values
        return (1 + xx, xy, xz), (yx, 1 + yy, yz), (zx, zy, 1 + zz)

    def corrected(self, vector: "Vector") -> "Vector":
        return apply(self.matrix(), vector) if any(self.estimate.values) else vector

    def errors(self) -> "Matrix":
        errors = self.estimate.errors(ENTRIES)
        return errors[:3], errors[3:6], errors[6:]

    def put(self, matrix: "Matrix", errors: "Matrix") -> None:
        """Start from a known matrix."""
        values = [value for row in map(minus, matrix, IDENTITY) for value in row]
        sds = [min(error, _DETERMINED / 2) for row in errors for error in row]
        self.estimate.put(ENTRIES, values, sds)

    def mean_gain(self) -> float:
        return 1 + sum(self.estimate.of(_DIAGONAL)) / 3

    def is_absurd(self) -> bool:
        return abs(self.mean_gain() - 1) > _LARGEST_GAIN_ERROR

    def is_determined(self) -> bool:
        return max(self.estimate.errors(ENTRIES)) < _DETERMINED and not self.is_absurd()

    def learn(
        self, accel: "AccelResult", has_cross_terms: bool, celsius: "float | None"
    ) -> "Slices[list[bool]]":
        """Learn from the waiting turns. For each, whether gravity was about where expected."""
        used, verdicts = self.estimate.values[:], []
        for turn in self.waiting:
            yield
            before, after = (
                times(1 / accel.radius, accel.correct(x, y, z, celsius))
                for x, y, z in (turn.start, turn.end)
            )
            turned, slopes = turn.matrices()
            # Turns that have waited were followed with a matrix that has changed since.
            change = combine(difference(self.estimate.values, used), slopes)
            after = apply(rotation(change), apply(turned, after))
            mean = times(0.5, plus(before, after))
            variance = (_FULL_ACCEL_SD if has_cross_terms else _PLAIN_ACCEL_SD) ** 2
            variance += (_SD_PER_RADIAN * turn.radians) ** 2 + (_SD_PER_SECOND * turn.seconds) ** 2
            # The slopes are good to first order, so a large correction is itself in doubt.
            variance += (_CURVATURE * (squared(change) + squared(minus(after, before)))) ** 2
            self.estimate.loosen(ENTRIES, _WANDER * _WANDER, _CROSS_SD * _CROSS_SD)
            by_entry: Slopes = {entry: cross(mean, slopes[entry]) for entry in ENTRIES}
            self.estimate.update(minus(after, before), by_entry, variance, _TAILS)
            verdicts.append(norm(minus(after, before)) < 2 * _LARGEST_GAIN_ERROR * turn.radians)
        self.waiting = []
        return verdicts

    def restore(self, saved: "dict[str, Any]") -> None:
        saved["waiting"] = [Turn(**turn) for turn in saved["waiting"]]
        super().restore(saved)
