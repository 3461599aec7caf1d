"""One Kalman filter of a sensor's error, whose first coefficient, the level, is a random walk.

A sample is a list: the terms that the coefficients multiply, and then the error. Variances are in
units of the measurement noise's, which each filter estimates for itself.
"""

from math import log

from calib.base import EPSILON, INFINITY, Stateful, const

_ROUNDING = 1000 * EPSILON  # Of a term near one: what rounding leaves of it, if others explain it.
_LEAST_INFORMATION = const(1e-20)  # With less, a coefficient is unknown.

# A slope is forgotten only as fast as new references can replace it, so that a day at one speed
# leaves it alone: by at most this many times what a reference tells of it,
_MOST_REPLACED = const(4)
# and never below the information of this many references at the end of the range.
_ALWAYS_KEPT = const(2)

_TAILS = const(4)  # Degrees of freedom of the Student's t that innovations are scored by.
_NOISE_CLIP = const(9)  # Variances: the most that one innovation adds to the noise's estimate.
_HALF_APPLIED = const(2)  # The squared t value at which a slope is applied by half.


class Filter(Stateful):
    """A square-root information filter, in Gentleman's form, which needs no square roots.

    The information matrix is U'DU. `information` is D, and is zero for a coefficient that no
    sample has shown. `rows[i]` is U's row beyond its diagonal of one, and then its right side.
    With the level first, process noise changes only `information[0]`.

    `wander` is that process noise, for each reference; and `forgetting` is the share of a slope's
    information that each reference may replace. `noise` is the measurement's variance, in the
    error's unit squared, and `likelihood` the logarithm of that of the recent innovations.
    """

    SAVED = "information rows noise likelihood"

    def __init__(self, size: int, wander: float, forgetting: float) -> None:
        self.wander, self.forgetting = wander, forgetting
        self.information = [0.0] * size
        self.rows = [[0.0] * (size - index) for index in range(size)]
        self.noise = self.likelihood = 0.0

    def take_over(self, other: "Filter") -> None:
        """Start again from what another filter knows."""
        self.information, self.rows = other.information[:], [row[:] for row in other.rows]
        self.noise = other.noise

    def add_process_noise(self, variance: float) -> None:
        self.information[0] /= 1 + variance * self.information[0]

    def forget_level(self) -> None:
        self.information[0] = 0.0

    def update(self, sample: "list[float]", weight: float) -> "tuple[float, float]":
        """Rotate a sample in. With a weight of zero, only predict it.

        Returns its innovation, and the variance of that prediction. The variance is infinite if the
        sample depends on a coefficient that was unknown.
        """
        information, rest, variance, index = self.information, sample[:], 0.0, 0
        for row in self.rows:
            term, known = rest[index], information[index]
            square = term * term
            if known:
                variance += square / known
            elif abs(term) > _ROUNDING * (1 + abs(sample[index])):
                variance = INFINITY
            else:
                square = 0.0
            gain, added = 0.0, weight * square
            if added > _LEAST_INFORMATION:
                if index and self.forgetting and known > _ALWAYS_KEPT:
                    known -= min(self.forgetting * (known - _ALWAYS_KEPT), _MOST_REPLACED * added)
                total = information[index] = known + added
                weight /= total
                gain, weight = weight * term, weight * known
            index += 1
            column = 0
            for cell in row:
                left = rest[index + column] = rest[index + column] - term * cell
                row[column] = cell + gain * left
                column += 1
        return rest[-1], variance

    def log_likelihood(self, square: float, variance: float, rounding: float) -> float:
        """That of an innovation, whose `square` is over one plus the `variance` of its prediction.

        Within the `rounding`, which is a square too, all predictions are equally good.
        """
        noise = self.noise if self.noise > rounding else rounding
        tail = 1 + (square if square > rounding else rounding) / (_TAILS * noise)
        return -0.5 * (log(noise * (1 + variance)) + (_TAILS + 1) * log(tail))

    def learn_noise(self, square: float, rounding: float, memory: int) -> None:
        """Add that `square` to a running mean over `memory` references."""
        noise = self.noise
        if square > _NOISE_CLIP * noise and memory > 1:
            square = min(square, _NOISE_CLIP * max(noise, rounding))
        self.noise = noise + (square - noise) / memory

    def solve(self, noise: float) -> "tuple[list[float], list[float]]":
        """The coefficients, each slope shrunk unless it stands out of this `noise`; and their
        squared t values. With no noise, they are the plain least squares.
        """
        index = len(self.rows)
        coefficients, significance = [0.0] * index, [0.0] * index
        while index:
            index -= 1
            row = self.rows[index]
            value, later = row[-1], len(row) - 1
            while later:
                value -= row[later - 1] * coefficients[index + later]
                later -= 1
            if noise:
                significance[index] = squared_t = value * value * self.information[index] / noise
                if index:
                    clarity = squared_t / _HALF_APPLIED
                    value -= value / (1 + clarity * clarity)
            coefficients[index] = value
        return coefficients, significance

    def rescale(self, factors: "list[float]") -> None:
        """From now on, each value of a sample is multiplied by its factor, which is at most one."""
        for index, row in enumerate(self.rows):
            own = factors[index]
            self.information[index] *= own * own
            if self.information[index] < _LEAST_INFORMATION:
                self.information[index], own = 0.0, INFINITY
            for column in range(len(row)):
                row[column] *= factors[index + 1 + column] / own
