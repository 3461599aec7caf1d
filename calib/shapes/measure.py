"""From a fitted quadric to a result: its centre, axes and correction, each with its error.

The equation's covariance is carried through to each, one independent perturbation at a time.
"""

from math import atan2, pi, sqrt

from calib.base import EPSILON, INFINITY, const
from calib.numerics import dot
from calib.shapes import CircleResult, EllipseResult, EllipsoidResult, ShapeResult, SphereResult
from calib.shapes.cloud import as_tuples, combine, compose, eigen, identity, mean_product, scaled
from calib.shapes.monomials import ONE

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics import Matrix
    from calib.shapes.quadric import Equation, Quadric

_LEAST_EIGENVALUE = 16 * EPSILON  # Of the largest: a smaller one is rounding, on an open surface.
_SUM_ROUNDING = 4 * EPSILON  # Of each moment: what rounding in the sums leaves uncertain.
# A loose fit of few samples looks surest when chance has made it too small. Its errors grow by
# this gain times the centre's squared error in radii, over the degrees of freedom plus this
# many. Tuned until the 95% intervals of simulated arcs and caps held, in studies/trials.py.
_LOOSE_GAIN = const(1800)
_LOOSE_SAMPLES = const(10)


def _turned(matrix: "Matrix", axes: "Sequence[Sequence[float]]") -> "Matrix":
    """A symmetric matrix, as it is along other axes."""
    halves = [combine(axis, matrix) for axis in axes]
    return [[dot(half, axis) for axis in axes] for half in halves]


def _add_squares(totals: "Any", changes: "list[float]") -> None:
    for at, change in enumerate(changes):
        totals[at] += change * change


class _Geometry:
    """The surface (p - center)' A (p - center) = level, in the cloud's frame.

    A has the rising eigenvalues `values`, with their unit `vectors`; `mean_value` is their
    geometric mean. The variances are for an equation whose residual is one.
    """

    def __init__(self, equation: "Equation", values: "list[float]", vectors: "Matrix") -> None:
        self.values, self.vectors = values, vectors
        self.inverse = compose(values, vectors, -1)
        self.center = scaled(-0.5, combine(equation.linear, self.inverse))
        self.level = -equation.constant - dot(equation.linear, self.center) / 2
        determinant, size = 1.0, len(values)
        for value in values:
            determinant *= value
        self.mean_value: float = determinant ** (1 / size)
        self.center_variances = [0.0] * size
        # Of the logarithms of the semi-axes, the radius, and the two longest's ratio.
        self.log_variances = [0.0] * (size + 2)
        # Of the entries of A along its own eigenvectors, and of the correction's.
        self.shear_variances = [[0.0] * size for _ in values]
        self.matrix_variances = [[0.0] * size for _ in values]

    def perturb(self, change: "Equation", is_round: bool) -> None:
        """Add what one change of the equation does to every variance."""
        center, values, vectors = self.center, self.values, self.vectors
        half_gradient = [
            b / 2 + dot(row, center) for b, row in zip(change.linear, change.quadratic)
        ]
        _add_squares(self.center_variances, combine(half_gradient, self.inverse))
        at_center = change.constant + dot(change.linear, center) / 2 + dot(half_gradient, center)
        shear = _turned(change.quadratic, vectors)
        log_axes = [
            -(at_center / self.level + row[i] / values[i]) / 2 for i, row in enumerate(shear)
        ]
        log_radius = sum(log_axes) / len(values)
        _add_squares(self.log_variances, log_axes + [log_radius, log_axes[0] - log_axes[1]])
        if is_round:
            return
        # The correction's gain along each eigenvector is the radius over that semi-axis.
        gains = [sqrt(value / self.mean_value) for value in values]
        for i, row in enumerate(shear):  # The shear becomes the correction's own.
            _add_squares(self.shear_variances[i], row)
            for j, gain in enumerate(gains):
                row[j] /= self.mean_value * (gains[i] + gain)
            row[i] = gains[i] * (log_radius - log_axes[i])
        for totals, row in zip(self.matrix_variances, _turned(shear, list(zip(*vectors)))):
            _add_squares(totals, row)


class _Errors:
    """Standard errors, in the cloud's frame. They are infinite with no spare samples."""

    def __init__(self, quadric: "Quadric", equation: "Equation", geometry: _Geometry) -> None:
        cloud, axes, sensitivity = quadric.cloud, quadric.cloud.axes, 0.0
        for change in quadric.perturbations():
            geometry.perturb(quadric.equation(change), quadric.form == "round")
            sensitivity += dot(change, change)
        spare, self._scale = cloud.degrees_of_freedom(quadric.parameters), INFINITY
        if spare:
            # Rounding in the sums hides a small residual, and does not average out.
            rounding = _SUM_ROUNDING * dot(quadric.coefficients, quadric.coefficients)
            variance = cloud.error_scale(quadric.parameters) ** 2
            variance *= max(quadric.algebraic_variance, rounding)
            variance += _SUM_ROUNDING * rounding * sensitivity
            loose = variance * cloud.independence * max(geometry.center_variances)
            loose *= geometry.mean_value / geometry.level * (not quadric.textbook)
            self._scale = sqrt(variance) * (1 + _LOOSE_GAIN * loose / (spare + _LOOSE_SAMPLES))
        # The polynomial |Ap + b/2|² is how much noise at p disturbs the equation.
        noise = [(ONE, dot(equation.linear, equation.linear) / 4)]
        for i, row in zip(axes, equation.quadratic):
            noise.append((i, dot(row, equation.linear)))
            noise += [(i + j, dot(row, other)) for j, other in zip(axes, equation.quadratic)]
        # The cloud's second moments with each sample weighed by that, and with all by its mean.
        moments = cloud.moments
        mean_noise = mean_product(((ONE, 1),), noise, moments)
        self._noisy = [[mean_product(((i + j, 1),), noise, moments) for i in axes] for j in axes]
        self._even = [[mean_noise * moments[i + j] for i in axes] for j in axes]

    def of(self, variance: float) -> float:
        return self._scale * sqrt(variance) if self._scale < INFINITY else INFINITY

    def along(self, variance: float, direction: "list[float]") -> float:
        """On a long ellipse the same noise disturbs the equation most on the flat sides."""
        noisy, even = (_turned(one, [direction])[0][0] for one in (self._noisy, self._even))
        return self.of(variance) * sqrt(abs(noisy / (even or 1)))


def _axis_error(geometry: _Geometry, errors: _Errors, i: int) -> float:
    """As a share of that semi-axis."""
    values = geometry.values
    variance = errors.along(geometry.log_variances[i], geometry.vectors[i]) ** 2
    # Sorting pushes axes of nearly equal length apart.
    for j, shear in enumerate(map(errors.of, geometry.shear_variances[i])):
        if j != i and 0 < shear < INFINITY:
            variance += (
                shear * shear / max(2 * shear, abs(values[i] - values[j])) / values[i]
            ) ** 2
    return sqrt(variance)


def round_result(dimensions: int) -> "type[ShapeResult]":
    return CircleResult if dimensions == 2 else SphereResult


def measure(quadric: "Quadric") -> "ShapeResult | None":
    """The quadric as a result, or None if it is not a closed surface."""
    if not quadric.coefficients:
        return None
    equation = quadric.equation(quadric.coefficients)
    values, vectors = eigen(equation.quadratic)
    if not values[0] > _LEAST_EIGENVALUE * values[-1]:
        return None
    geometry = _Geometry(equation, values, vectors)
    if not 0 < geometry.level < INFINITY:
        return None
    cloud, errors, size = quadric.cloud, _Errors(quadric, equation, geometry), len(values)
    spare = cloud.degrees_of_freedom(quadric.parameters)
    residual = sqrt(quadric.noise * cloud.effective_count / spare) if spare else INFINITY
    radius = sqrt(geometry.level / geometry.mean_value) * cloud.spread  # Of the same volume.
    axes = [sqrt(geometry.level / value) * cloud.spread for value in values]
    center_error = list(map(errors.along, geometry.center_variances, identity(size)))
    fields: dict[str, Any] = {
        "count": cloud.count,
        "residual_sd": residual * cloud.spread,
        "center": cloud.in_sample_units(geometry.center),
        "center_error": tuple(scaled(cloud.spread, center_error)),
        "radius": radius,
        "radius_error": errors.of(geometry.log_variances[size]) * radius,
        "axes": tuple(axes),
        "axes_error": tuple([axes[i] * _axis_error(geometry, errors, i) for i in range(size)]),
        "matrix": as_tuples(compose(scaled(1 / geometry.mean_value, values), vectors, 0.5)),
        "matrix_error": tuple([tuple(map(errors.of, row)) for row in geometry.matrix_variances]),
    }
    if quadric.form == "round":
        return round_result(size)(**fields)
    return EllipsoidResult(**fields) if size == 3 else _ellipse(geometry, errors, fields)


def _ellipse(geometry: _Geometry, errors: _Errors, fields: "dict[str, Any]") -> EllipseResult:
    """With what only an ellipse has: an angle, an area and an eccentricity."""
    (small, large), (x, y) = geometry.values, geometry.vectors[0]
    eccentricity = sqrt(1 - small / large)
    angle_error = eccentricity_error = INFINITY
    shear = errors.of(geometry.shear_variances[0][1])
    if shear < INFINITY:
        angle_error = shear / max(large - small, shear / pi, EPSILON)
        # Near a circle the eccentricity goes as a square root, and so does its error.
        error = small / large * errors.of(geometry.log_variances[-1])
        eccentricity_error = error / max(eccentricity, sqrt(error), EPSILON)
    return EllipseResult(
        angle=pi / 2 - (pi / 2 - atan2(y, x)) % pi,
        angle_error=angle_error,
        area=pi * fields["radius"] * fields["radius"],
        area_error=2 * pi * fields["radius"] * fields["radius_error"],
        eccentricity=eccentricity,
        eccentricity_error=eccentricity_error,
        **fields,
    )
