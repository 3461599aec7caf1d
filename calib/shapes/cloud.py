"""The samples as a shape solver sees them: central moments in units of their spread."""

from math import sqrt

from calib.base import EPSILON, INFINITY, FitError, const
from calib.numerics import eigenvalues
from calib.shapes.monomials import HIGHEST_DEGREE, ONE

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.numerics import Matrix
    from calib.shapes.monomials import Moments

    Polynomial = Sequence[tuple[int, float]]  # Pairs of a monomial's key and its coefficient.

_LEAST_SPREAD = 4 * EPSILON  # Of the mean: less is the rounding of one repeated sample.
# True moments keep within these limits, in spreads. Outside them, only rounding is left.
_LEAST_VARIANCE, _LEAST_FOURTH_MOMENTS = -0.001, 0.1
# Student's t at 97.5% over the normal's 1.96 is about 1 + a/n + b/n² + c/n⁴, for n degrees
# of freedom. These are a, b and c, fitted to the table.
_STUDENT = (1.21, 1.44, 2.8)


def identity(size: int) -> "Matrix":
    return [[0.0] * i + [1.0] + [0.0] * (size - 1 - i) for i in range(size)]


def eigen(matrix: "Matrix") -> "tuple[list[float], Matrix]":
    """A symmetric matrix's rising eigenvalues, and their unit vectors."""
    vectors = identity(len(matrix))
    return eigenvalues(matrix, vectors), vectors


def as_tuples(matrix: "Sequence[Sequence[float]]") -> "tuple[tuple[float, ...], ...]":
    """A matrix as a result holds it."""
    return tuple(map(tuple, matrix))


def scaled(factor: float, vector: "Sequence[float]") -> "list[float]":
    return [factor * value for value in vector]


def difference(left: "Sequence[float]", right: "Sequence[float]") -> "list[float]":
    """`left - right`, over the length of the shorter."""
    return [a - b for a, b in zip(left, right)]


def combine(weights: "Sequence[float]", vectors: "Sequence[Sequence[float]]") -> "list[float]":
    """The weighted sum of `vectors`."""
    total: list[float] = []
    for weight, vector in zip(weights, vectors):
        if weight and not total:
            total = [weight * value for value in vector]
        elif weight:
            index = 0
            for value in vector:
                total[index] += weight * value
                index += 1
    return total or [0.0] * len(vectors[0])


def compose(values: "Sequence[float]", vectors: "Matrix", power: float = 1) -> "Matrix":
    """A power of the symmetric matrix with these eigenvalues and eigenvectors."""
    size = len(values)
    matrix = [[0.0] * size for _ in values]
    for value, vector in zip(values, vectors):
        raised = value**power
        for i in range(size):
            for j in range(i + 1):
                matrix[j][i] = matrix[i][j] = matrix[i][j] + vector[i] * vector[j] * raised
    return matrix


def mean_product(left: "Polynomial", right: "Polynomial", moments: "dict[int, float]") -> float:
    """The mean product of two polynomials, given the mean of each monomial."""
    total = 0.0
    for i, a in left:
        for j, b in right:
            total += a * b * moments[i + j]
    return total


class Cloud:
    """Removing offset and unit here is what makes every later verdict independent of them.

    `mean` and `spread` (the RMS distance from the mean) are in the samples' unit, and all else
    in spreads. `axes` are the keys of x, y and perhaps z, and `moments` maps a monomial's key
    to its mean. `variances`, rising, and `directions` are the principal axes.
    """

    def __init__(self, source: "Moments", needed: int) -> None:
        layout = source.layout
        self.count = source.count
        self.effective_count = source.effective_count
        self.axes = layout.axes
        weight = source.sums[layout.places[ONE]]
        if self.count < needed or not weight > 0:
            raise FitError("too_few", "This fit needs at least %d samples: add more." % needed)
        means = scaled(1 / weight, source.sums)
        mean = [means[layout.places[axis]] for axis in self.axes]
        layout.shift(means, mean)
        variance = sum([means[layout.places[2 * axis]] for axis in self.axes])
        self.mean = combine((1, source.unit), (source.origin, mean))
        self.spread = sqrt(max(variance, 0)) * source.unit
        if not _LEAST_SPREAD * max(map(abs, self.mean)) < self.spread < INFINITY:
            raise FitError("still", "The samples are all the same: turn the sensor.")
        layout.rescale(means, 1 / sqrt(variance))
        self.moments = dict(zip(layout.keys, means))
        covariance = [[self.moments[i + j] for j in self.axes] for i in self.axes]
        self.variances, self.directions = eigen(covariance)
        fourth = sum(map(abs, means[layout.places[HIGHEST_DEGREE * self.axes[0]] :]))
        if not (self.variances[0] > _LEAST_VARIANCE and _LEAST_FOURTH_MOMENTS < fourth < INFINITY):
            raise FitError("misfit", "Some samples are far larger than the rest: remove spikes.")
        self.mean_step = source.mean_step / self.spread
        self.tally, self.distinct = source.tally, source.distinct
        # The share of the samples that count as independent. Neighbours share their
        # errors, so no more count than the path is long, in spreads.
        self.independence = min(1, max(self.mean_step, 1 / self.effective_count))
        # Whole counts hide any detail finer than their rounding.
        self.rounding_variance = 1 / (12 * variance) if isinstance(source.origin[0], int) else 0.0

    def squared_length(self) -> "Polynomial":
        """|p|², whose mean is one."""
        return [(2 * axis, 1) for axis in self.axes]

    def squared_length_variance(self) -> float:
        square = self.squared_length()
        return mean_product(square, square, self.moments) - 1

    def in_sample_units(self, point: "Sequence[float]") -> "tuple[float, ...]":
        """A point of this frame, in the samples' own."""
        return tuple(combine((1, self.spread), (self.mean, point)))

    def degrees_of_freedom(self, parameters: int) -> float:
        return max(self.effective_count - parameters, 0)

    def error_scale(self, parameters: int) -> float:
        """What turns a residual's RMS into a standard error.

        Student's t is folded in, so that 1.96 errors make a 95% interval with few samples too.
        """
        spare = self.degrees_of_freedom(parameters)
        if not spare:
            return INFINITY
        a, b, c = _STUDENT
        few = 1 / spare
        return (1 + few * (a + few * (b + c * few * few))) * sqrt(few / self.independence)
