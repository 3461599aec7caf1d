"""The standard errors of a shape: its equation's covariance, carried through to its geometry."""

from math import sqrt

from calib.fits.surface.cloud import mean_product
from calib.numerics import EPSILON, INFINITY
from calib.numerics.linear import combine, difference, dot, identity, scaled, transposed
from calib.numerics.monomials import ONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from calib.fits.surface.geometry import Geometry
    from calib.fits.surface.quadric import Equation, Quadric
    from calib.numerics.linear import Matrix
    from calib.numerics.slices import Slices

_SUM_ROUNDING = 4 * EPSILON  # Of each moment: what rounding in the sums leaves uncertain.
# A loose fit of few samples looks surest when chance has made it too small. Its errors grow by
# this gain times the centre's squared error in radii, over the degrees of freedom plus this
# many. Tuned until the 95% intervals of simulated arcs and caps held, in bench/trials.py.
_LOOSE_GAIN, _LOOSE_SAMPLES = 1800, 10


def _variance(changes: "list[float]") -> float:
    total = 0.0
    for change in changes:
        total += change * change
    return total


def _pairs(size: int) -> "list[tuple[int, int]]":
    """The row and column of each entry in the lower triangle of a symmetric matrix."""
    return [(i, j) for i in range(size) for j in range(i + 1)]


def _place(i: int, j: int) -> int:
    """Where an entry is among `_pairs`."""
    return i * (i + 1) // 2 + j if j <= i else _place(j, i)


def _symmetric(size: int, lower: "Iterable[float]") -> "Matrix":
    matrix = [[0.0] * size for _ in range(size)]
    for (i, j), value in zip(_pairs(size), lower):
        matrix[i][j] = matrix[j][i] = value
    return matrix


def _between(left: "Sequence[float]", right: "Sequence[float]") -> "list[float]":
    """The weight in left' A right of each entry in the lower triangle of a symmetric A."""
    weights = []
    for i in range(len(left)):
        for j in range(i):
            weights.append(left[i] * right[j] + left[j] * right[i])
        weights.append(left[i] * right[i])
    return weights


class ShapeCovariance:
    """The variance of each parameter of a shape, for an equation whose residual is one.

    `log_axes`, `log_radius` and `log_axis_ratio` (of the two longest) are relative. `shear` is
    for the entries of the quadratic form along its own eigenvectors, and `matrix` for those
    of the correction. `coefficients` is the total over the equation's own coefficients.

    While they are worked out, each quantity is a list: its change under each of the equation's
    perturbations. Sums of quantities are then sums of lists.
    """

    def __init__(self, quadric: "Quadric", geometry: "Geometry") -> None:
        self._quadric, self._geometry = quadric, geometry

    def find(self) -> "Slices[ShapeCovariance]":
        changes = self._equation_changes()
        yield from self._quadric.pause()
        shear, at_center = self._center_and_shear(*changes)
        changes = [], [], []  # A board is short of room here.
        geometry, size = self._geometry, len(self._geometry.center)
        log_axes = [
            combine((-0.5 / geometry.level, -0.5 / value), (at_center, shear[_place(i, i)]))
            for i, value in enumerate(geometry.eigenvalues)
        ]
        log_radius = combine([1 / size] * size, log_axes)
        self.log_axes, self.log_radius = list(map(_variance, log_axes)), _variance(log_radius)
        self.log_axis_ratio = _variance(difference(log_axes[0], log_axes[1]))
        yield from self._quadric.pause()
        self.matrix = self._correction(shear, log_axes, log_radius)
        return self

    def _center_and_shear(
        self, constant: "list[float]", linear: "Matrix", quadratic: "Matrix"
    ) -> "tuple[Matrix, list[float]]":
        """Set their variances. Returns the changes of the shear, and of the equation's least."""
        geometry, size = self._geometry, len(linear)
        center, vectors = geometry.center, geometry.eigenvectors
        half_gradient = [
            combine([0.5] + center, [linear[i]] + [quadratic[_place(i, j)] for j in range(size)])
            for i in range(size)
        ]
        self.center = [_variance(combine(row, half_gradient)) for row in geometry.inverse]
        at_center = combine(
            [1.0] + scaled(0.5, center) + center, [constant] + linear + half_gradient
        )
        shear = [combine(_between(vectors[i], vectors[j]), quadratic) for i, j in _pairs(size)]
        self.shear = _symmetric(size, map(_variance, shear))
        return shear, at_center

    def _equation_changes(self) -> "tuple[list[float], Matrix, Matrix]":
        """Those of c, of b, and of the lower triangle of A."""
        quadric, axes = self._quadric, self._quadric.cloud.axes
        by_term = transposed(quadric.perturbations())
        self.coefficients = sum(map(_variance, by_term))
        weights = {axes[i] + axes[j]: [0.0] * len(by_term) for i, j in _pairs(len(axes))}
        for index in range(len(axes) + 1, len(by_term)):
            for key, sign in quadric.terms[index]:
                # A cross term's coefficient is shared between two entries of A.
                weights[key][index] = sign if key / 2 in axes else sign / 2
        quadratic = [combine(weights[axes[i] + axes[j]], by_term) for i, j in _pairs(len(axes))]
        return by_term[0], by_term[1 : len(axes) + 1], quadratic

    def _correction(
        self, shear: "Matrix", log_axes: "Matrix", log_radius: "list[float]"
    ) -> "Matrix":
        """The variances of the square root of A, scaled to keep its determinant one."""
        geometry, size = self._geometry, len(log_axes)
        if self._quadric.form == "round":
            return [[0.0] * size for _ in range(size)]
        # The correction's gain along each eigenvector is the radius over that semi-axis.
        gains = [sqrt(value / geometry.mean_eigenvalue) for value in geometry.eigenvalues]
        for at, (i, j) in enumerate(_pairs(size)):  # The shear becomes the correction's own.
            if i == j:
                shear[at] = scaled(gains[i], difference(log_radius, log_axes[i]))
            else:
                shear[at] = scaled(
                    1 / (geometry.mean_eigenvalue * (gains[i] + gains[j])), shear[at]
                )
        columns = transposed(geometry.eigenvectors)
        changes = (combine(_between(columns[i], columns[j]), shear) for i, j in _pairs(size))
        return _symmetric(size, map(_variance, changes))


class ShapeErrors:
    """Standard errors, in the cloud's frame. They are infinite with no spare samples."""

    def __init__(
        self, quadric: "Quadric", geometry: "Geometry", covariance: ShapeCovariance
    ) -> None:
        self._quadric, self._geometry, self.covariance = quadric, geometry, covariance
        self._scale = self._residual_scale()
        axes, moments = quadric.cloud.axes, quadric.cloud.moments
        gradient = _squared_gradient(geometry.equation, axes)
        keys = [axes[i] + axes[j] for i, j in _pairs(len(axes))]
        # The cloud's second moments with each sample weighed by the equation's noise there,
        # and with all weighed by the mean of that.
        self._noisy_moments = [mean_product(((key, 1),), gradient, moments) for key in keys]
        mean_noise = mean_product(((ONE, 1),), gradient, moments)
        self._even_moments = [mean_noise * moments[key] for key in keys]

    def _residual_scale(self) -> float:
        quadric, cloud, covariance = self._quadric, self._quadric.cloud, self.covariance
        spare = cloud.degrees_of_freedom(quadric.parameters)
        if not spare:
            return INFINITY
        # Rounding in the sums hides a small residual, and does not average out.
        rounding = _SUM_ROUNDING * dot(quadric.coefficients, quadric.coefficients)
        variance = cloud.error_scale(quadric.parameters) ** 2
        variance *= max(quadric.algebraic_variance, rounding)
        variance += _SUM_ROUNDING * rounding * covariance.coefficients
        if quadric.textbook:
            return sqrt(variance)
        loose = (
            variance * cloud.independence * max(covariance.center) / self._geometry.radius() ** 2
        )
        return sqrt(variance) * (1 + _LOOSE_GAIN * loose / (spare + _LOOSE_SAMPLES))

    def of(self, variance: float) -> float:
        """The standard error for an entry of `covariance`."""
        return self._scale * sqrt(variance) if self._scale < INFINITY else INFINITY

    def center(self) -> "list[float]":
        variances = self.covariance.center
        return [
            self.of(variance) * self._noise_ratio(direction)
            for variance, direction in zip(variances, identity(len(variances)))
        ]

    def log_axes(self) -> "list[float]":
        values, errors = self._geometry.eigenvalues, []
        for i, direction in enumerate(self._geometry.eigenvectors):
            variance = (self.of(self.covariance.log_axes[i]) * self._noise_ratio(direction)) ** 2
            # Sorting pushes axes of nearly equal length apart.
            for j, shear in enumerate(map(self.of, self.covariance.shear[i])):
                if j != i and 0 < shear < INFINITY:
                    gap = max(2 * shear, abs(values[i] - values[j]))
                    variance += (shear * shear / gap / values[i]) ** 2
            errors.append(sqrt(variance))
        return errors

    def matrix(self) -> "tuple[tuple[float, ...], ...]":
        return tuple(tuple(map(self.of, row)) for row in self.covariance.matrix)

    def _noise_ratio(self, direction: "list[float]") -> float:
        """How much noisier than average the equation is at the samples far along `direction`.

        On a long ellipse the same noise disturbs the equation most on the flat sides.
        """
        weights = _between(direction, direction)
        even = dot(weights, self._even_moments)
        return sqrt(abs(dot(weights, self._noisy_moments) / (even or 1)))


def _squared_gradient(equation: "Equation", axes: "tuple[int, ...]") -> "list[tuple[int, float]]":
    """The polynomial |Ap + b/2|², which is how much noise at p disturbs the equation."""
    terms = [(ONE, dot(equation.linear, equation.linear) / 4)]
    for i, row in zip(axes, equation.quadratic):
        terms.append((i, dot(row, equation.linear)))
        for j, other in zip(axes, equation.quadratic):
            if j <= i:
                terms.append((i + j, dot(row, other) * (1 + (j < i))))
    return terms
