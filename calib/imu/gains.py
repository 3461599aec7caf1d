"""A gyroscope's gains and cross-axis terms, from gravity at rest before and after a turn.

It is loaded once rests have calibrated the accelerometer.
"""

from math import sqrt

from calib.base import Stateful, const
from calib.numerics.regression import Estimate, student_weight
from calib.numerics.vectors import ZERO, apply, cross, minus, plus, squared, times
from calib.sensors.results import IDENTITY

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.base import Slices
    from calib.imu.learner import Learner
    from calib.numerics.vectors import Matrix, Vector
    from calib.sensors.results import GyroResult

_GAIN_SD = const(0.03)  # Before any turn.
_CLOCK_SD = const(0.08)  # Of what all three share, as from a wrong rate.
_CROSS_SD = const(0.03)
_TAILS = const(30)  # Student's degrees of freedom.
# Radians that a turn is off by: from the accelerometer's calibration, with and without its
# cross-axis terms; for each radian turned; and for each second, from the bias.
_FULL_ACCEL_SD = const(0.003)
_PLAIN_ACCEL_SD = const(0.008)
_SD_PER_RADIAN = const(0.001)
_SD_PER_SECOND = const(0.0005)
_CURVATURE = const(0.3)  # Of a residual's square: the Jacobian is good only to first order.
_RANDOM_WALK = const(1e-4)  # Of each entry, for each turn.
_LONGEST_TURN = const(30)  # Seconds. After more, the bias would matter as much as the gains.
_LEAST_TURN = const(0.5)  # Radians.
_DETERMINED = const(0.006)  # The largest standard error of a matrix that is offered.
_COMMON_GAIN = const(0.035)  # The mean of a sensor's three gains is seldom further from one.
_LARGEST_GAIN_ERROR = const(0.15)  # No working gyroscope is further off: its unit or rate is wrong.


class Gains(Stateful):
    """`estimate` is the matrix less the identity, row by row.

    A turn is followed from the rest with gravity `_up`. `_jacobian` is how each entry turns it.
    """

    SAVED = "estimate"

    def __init__(self, known: "GyroResult | None", clock: float) -> None:
        self.estimate = Estimate([_CROSS_SD if at % 4 else _GAIN_SD for at in range(9)])
        if known and known.has_gains:
            for i in range(3):
                sds = [min(error or 1, _DETERMINED / 2) for error in known.matrix_error[i]]
                self.estimate.put(3 * i, minus(times(clock, known.matrix[i]), IDENTITY[i]), sds)
        self.estimate.add_process_noise(
            0, _CLOCK_SD * _CLOCK_SD, IDENTITY[0] + IDENTITY[1] + IDENTITY[2]
        )
        for _ in self.estimate.solve():
            pass
        self.is_due = False
        self.start_from(None)

    def start_from(self, up: "Vector | None") -> None:
        self._up, self._jacobian, self._seconds, self._radians = up, [ZERO] * 9, 0.0, 0.0

    def matrix(self) -> "tuple[tuple[float, ...], ...]":
        return tuple([plus(IDENTITY[i], self.estimate.values[3 * i :], 1) for i in range(3)])

    def is_following(self) -> bool:
        return self._up is not None and self._seconds < _LONGEST_TURN

    def follow(self, before: "Matrix", after: "Matrix", turn: "Vector", seconds: float) -> None:
        """Take a step, and the frames at its two ends."""
        self._seconds += seconds
        if self.is_following():
            axes = list(map(plus, zip(*before), zip(*after), (1, 1, 1)))
            self._jacobian = [
                plus(old, axes[at // 3], turn[at % 3] / 2) for at, old in enumerate(self._jacobian)
            ]
            self._radians += sqrt(squared(turn))

    def rest(self, force: "Vector", imu: "Learner") -> None:
        """End any turn, with the accelerometer's mean reading at rest."""
        accel, frame, (x, y, z) = imu.accel, imu.gravity.frame, force
        up = times(1 / accel.gravity, accel.correct(x, y, z, imu.temperature))
        if self._up and self._radians > _LEAST_TURN and self._seconds < _LONGEST_TURN:
            after, estimate = apply(frame, up), self.estimate
            residual, mean = minus(after, self._up), times(0.5, plus(after, self._up, 1))
            jacobian = [cross(column, mean) for column in self._jacobian]
            variance = (_FULL_ACCEL_SD if accel.has_cross_terms() else _PLAIN_ACCEL_SD) ** 2
            variance += (_SD_PER_RADIAN * self._radians) ** 2
            variance += (_SD_PER_SECOND * self._seconds) ** 2
            variance += (_CURVATURE * squared(residual)) ** 2
            columns = zip(jacobian, estimate.errors)
            predicted = sum([squared(column) * error * error for column, error in columns])
            weight = student_weight(squared(residual) / (variance + predicted / 2), 2, _TAILS)
            estimate.add(0, jacobian, residual, min(weight, 1) / variance)
            self.is_due = True
        self.start_from(up)

    def solve(self) -> "Slices[None]":
        self.is_due = False
        for index in range(9):
            self.estimate.add_process_noise(index, _RANDOM_WALK * _RANDOM_WALK)
        yield
        yield from self.estimate.solve()

    def _mean_gain(self) -> float:
        return 1 + sum(list(self.estimate.values)[::4]) / 3

    def is_absurd(self) -> bool:
        return abs(self._mean_gain() - 1) > _LARGEST_GAIN_ERROR

    def put_into(self, result: "GyroResult", is_timed: bool) -> "float | None":
        """Untimed readings cannot tell a common gain from a wrong rate. A large one is the rate.

        Returns the gain that is left out for that reason, or None if the gains are not yet known.
        """
        errors = self.estimate.errors
        if self.is_absurd() or errors[0] + errors[4] + errors[8] > 3 * _DETERMINED:
            return None
        gain = self._mean_gain()
        clock = 1.0 if is_timed or abs(gain - 1) < _COMMON_GAIN else gain
        if max(errors) < _DETERMINED:
            if not is_timed:  # What is left of the common gain may still be the rate's.
                errors = errors[:]
                for at in (0, 4, 8):
                    errors[at] += abs(gain / clock - 1)
            result.matrix = tuple([times(1 / clock, row) for row in self.matrix()])
            result.matrix_error = tuple([tuple(errors[at : at + 3]) for at in (0, 3, 6)])
        return clock
