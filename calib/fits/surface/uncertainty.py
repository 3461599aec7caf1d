"""The standard errors of a shape: its equation's covariance, carried through to its geometry."""

from math import sqrt

from calib.fits.surface.cloud import mean_product
from calib.numerics import EPSILON, INFINITY
from calib.numerics.linear import combine, dot, identity, transposed
from calib.numerics.monomials import ONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.surface.geometry import Geometry
    from calib.fits.surface.quadric import Equation, Quadric
    from calib.numerics.linear import Matrix

_SUM_ROUNDING = 4 * EPSILON  # Of each moment: what rounding in the sums leaves uncertain.
# A loose fit of few samples looks surest when chance has made it too small. Its errors grow by
# this gain times the centre's squared error in radii, over the degrees of freedom plus this
# many. Tuned until the 95% intervals of simulated arcs and caps held, in bench/trials.py.
_LOOSE_GAIN, _LOOSE_SAMPLES = 1800, 10


def _add_squares(totals: "list[float]", changes: "list[float]") -> None:
    for index, change in enumerate(changes):
        totals[index] += change * change


class ShapeCovariance:
    """The variance of each parameter of a shape, for an equation whose residual is one.

    `log_axes`, `log_radius` and `log_axis_ratio` (of the two longest) are relative. `shear` is
    for the entries of the quadratic form along its own eigenvectors, and `matrix` for those
    of the correction. `coefficients` is the total over the equation's own coefficients.
    """

    def __init__(self, quadric: "Quadric", geometry: "Geometry") -> None:
        size = len(geometry.center)
        self.center, self.log_axes = [0.0] * size, [0.0] * size
        self.log_radius = self.log_axis_ratio = self.coefficients = 0.0
        self.shear = [[0.0] * size for _ in range(size)]
        self.matrix = [[0.0] * size for _ in range(size)]
        self._geometry, self._columns = geometry, transposed(geometry.eigenvectors)
        # The correction's gain along each eigenvector.
        self._gains = [sqrt(value / geometry.mean_eigenvalue) for value in geometry.eigenvalues]
        for perturbation in quadric.perturbations():
            self.coefficients += dot(perturbation, perturbation)
            self._add(quadric.equation(perturbation))

    def _add(self, change: "Equation") -> None:
        """Add the squares of what this small change of the equation does to each parameter."""
        geometry = self._geometry
        center = geometry.center
        half_gradient = combine(center, change.quadratic)
        at_center = change.constant + dot(center, change.linear) + dot(center, half_gradient)
        log_level = -at_center / geometry.level
        half_gradient = combine((1, 0.5), (half_gradient, change.linear))
        _add_squares(self.center, combine(half_gradient, geometry.inverse))

        shear, log_axes = [], []
        for i, vector in enumerate(geometry.eigenvectors):
            shear.append(combine(combine(vector, change.quadratic), self._columns))
            log_axes.append((log_level - shear[i][i] / geometry.eigenvalues[i]) / 2)
            _add_squares(self.shear[i], shear[i])
        log_radius = sum(log_axes) / len(log_axes)
        _add_squares(self.log_axes, log_axes)
        self.log_radius += log_radius * log_radius
        self.log_axis_ratio += (log_axes[0] - log_axes[1]) ** 2
        self._add_correction(shear, log_radius - log_level / 2)

    def _add_correction(self, shear: "Matrix", log_gain: float) -> None:
        """The change of a matrix's square root, plus the gain that keeps its determinant one."""
        geometry, gains = self._geometry, self._gains
        rows: Matrix = []
        for gain, row_shear in zip(gains, shear):
            row = [
                value / (geometry.mean_eigenvalue * (gain + other))
                for value, other in zip(row_shear, gains)
            ]
            row[len(rows)] += gain * log_gain
            rows.append(combine(row, geometry.eigenvectors))
        for totals, column in zip(self.matrix, self._columns):
            _add_squares(totals, combine(column, rows))


class ShapeErrors:
    """Standard errors, in the cloud's frame. They are infinite with no spare samples."""

    def __init__(self, quadric: "Quadric", geometry: "Geometry") -> None:
        self._quadric, self._geometry = quadric, geometry
        self.covariance = ShapeCovariance(quadric, geometry)
        self._scale = self._residual_scale()
        self._squared_gradient = _squared_gradient(geometry.equation, quadric.cloud.axes)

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
        axes, moments = self._quadric.cloud.axes, self._quadric.cloud.moments
        squared_distance = [
            (i + j, a * b * (1 + (j < i)))
            for i, a in zip(axes, direction)
            for j, b in zip(axes, direction)
            if j <= i and a and b
        ]
        one, gradient = ((ONE, 1),), self._squared_gradient
        apart = mean_product(gradient, one, moments) * mean_product(squared_distance, one, moments)
        return sqrt(abs(mean_product(gradient, squared_distance, moments) / (apart or 1)))


def _squared_gradient(equation: "Equation", axes: "tuple[int, ...]") -> "list[tuple[int, float]]":
    """The polynomial |Ap + b/2|², which is how much noise at p disturbs the equation."""
    terms = [(ONE, dot(equation.linear, equation.linear) / 4)]
    for i, row in zip(axes, equation.quadratic):
        terms.append((i, dot(row, equation.linear)))
        for j, other in zip(axes, equation.quadratic):
            if j <= i:
                terms.append((i + j, dot(row, other) * (1 + (j < i))))
    return terms
