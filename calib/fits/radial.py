"""The other estimators for circles and spheres: a known radius, Pratt's and Taubin's.

Along the cloud's principal axes each has the centre g / 2(S - k), where S is the
variance and g the mean of p|p|², so each is a search for the one number k.
"""

from math import sqrt

from calib import FitError
from calib.fits import gate
from calib.fits.adequacy import compare_with_general
from calib.fits.cloud import Cloud
from calib.fits.geometry import ShapeResult
from calib.fits.quadric import Quadric
from calib.fits.refusal import refusal
from calib.numerics import EPSILON, INFINITY, LARGEST
from calib.numerics.linear import combine, compose, dot, eigen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_WRONG_RADIUS = "The samples do not lie at that radius: check it, and its unit."


class Arc:
    """A cloud along its principal axes, thinnest first."""

    def __init__(self, cloud: Cloud) -> None:
        self.variances = cloud.variances
        # For q = |p|², whose mean is one: the variance of q, and the mean of p * q.
        square = [(2 * axis, 1) for axis in cloud.axes]
        self.scatter = cloud.mean_product(square, square, cloud.moments) - 1
        pulls = [cloud.mean_product([(axis, 1)], square, cloud.moments) for axis in cloud.axes]
        self.pulls = [dot(way, pulls) for way in cloud.directions]

    def center(self, gap: float) -> "list[float]":
        """The centre for k = `gap` below the thinnest variance."""
        thin = self.variances[0]
        return [g / (2 * (s - thin + gap)) for g, s in zip(self.pulls, self.variances)]

    def misses(self, center: "list[float]") -> float:
        """The variance of the squared distances from `center`."""
        parts = zip(center, self.pulls, self.variances)
        return max(self.scatter + 4 * sum(c * (c * s - g) for c, g, s in parts), 4 * EPSILON)


def _gap_where(rising: "Callable[[float], float]", high: float) -> float:
    """The root of a rising function, by bisection of its logarithm."""
    low = EPSILON * EPSILON
    for _ in range(60):
        middle = sqrt(low) * sqrt(high)
        if rising(middle) > 0:
            high = middle
        else:
            low = middle
    return high


def _set_radius(result: ShapeResult, radius: float) -> ShapeResult:
    result.radius, result.axes = radius, (radius,) * len(result.center)
    return result


def classic(sums: "Any", method: str, check: bool) -> ShapeResult:
    """Pratt's or Taubin's fit, with the default's errors, which are theirs to first order."""
    result = gate.solve_shape(sums, "round", "adjusted", check)
    cloud = Cloud(sums, 0)
    arc, thin, pratt = Arc(cloud), cloud.variances[0], method == "pratt"

    def excess(gap: float) -> float:
        k = thin - gap
        return arc.scatter - 4 * k - 4 * k * k * pratt - 2 * dot(arc.pulls, arc.center(gap))

    gap = _gap_where(excess, thin)
    center = arc.center(gap)
    result.center = cloud.place(combine(center, cloud.directions))
    return _set_radius(
        result, sqrt(1 + dot(center, center) + 2 * (thin - gap) * pratt) * cloud.spread
    )


def known_radius(sums: "Any", radius: float, check: bool) -> ShapeResult:
    """Least noise-corrected squares of |p - centre|² - radius²."""
    if not 0 < radius < LARGEST:
        raise ValueError("radius must be a positive number")
    size = sums.dimensions
    cloud = Cloud(sums, size + 1)
    quadric = Quadric(cloud, "round")
    arc, thin, noise = Arc(cloud), cloud.variances[0], quadric.noise
    if not quadric.weights or radius > cloud.spread / sqrt(EPSILON):
        raise refusal(quadric)
    if radius < cloud.spread / 10:
        raise FitError("misfit", _WRONG_RADIUS)
    square = (radius / cloud.spread) ** 2
    wanted: float = square - 1 + size * noise  # The centre's squared distance from the mean.

    def excess(gap: float) -> float:
        center = arc.center(gap)
        return wanted - dot(center, center) + 2 * (noise - thin + gap)

    gap = _gap_where(excess, 10 + abs(arc.scatter))
    center = arc.center(gap)
    if gap < EPSILON:
        # No curvature picks a side, so the radius alone sets the distance.
        center[0] = sqrt(center[0] ** 2 + max(excess(gap), 0))
    misses = arc.misses(center) + (dot(center, center) - wanted) ** 2
    spare, scale = cloud.error_scale(size)

    span = range(size)
    signal = [
        [center[i] * center[j] + (i == j) * (arc.variances[i] - noise) for j in span] for i in span
    ]
    values, vectors = eigen(signal)
    variances = [abs(value + noise) / max(value, EPSILON) ** 2 for value in values]
    covariance = compose(variances, [combine(vector, cloud.directions) for vector in vectors])
    residual = sqrt(misses / (4 * square) * cloud.effective / spare) if spare else INFINITY
    result = ShapeResult(
        model="circle" if size == 2 else "sphere",
        count=cloud.count,
        center=cloud.place(combine(center, cloud.directions)),
        center_error=tuple(
            scale * sqrt(misses * covariance[i][i]) / 2 * cloud.spread for i in span
        ),
        radius_error=0.0,
        axes_error=(0.0,) * size,
        matrix=tuple(tuple(float(i == j) for j in span) for i in span),
        matrix_error=((0.0,) * size,) * size,
        residual_sd=residual * cloud.spread,
    )
    _set_radius(result, float(radius))
    if check:
        _check_known(quadric, arc, center, misses, result)
    return result


def _check_known(
    free: Quadric, arc: Arc, center: "list[float]", misses: float, result: ShapeResult
) -> None:
    cloud, radius = free.cloud, result.radius
    if gate.is_flat(cloud, free.noise) or gate.flickers(cloud) or free.noise > 0.08:
        raise refusal(free)
    spare, scale = cloud.error_scale(len(center))
    if not spare:
        raise refusal(free)
    # How much of the scatter the radius adds, beside that of the best radius.
    extra = result.residual_sd**2 - free.noise * cloud.spread**2 * cloud.effective / spare
    if result.residual_sd > gate.LARGEST_RESIDUAL * radius or (
        extra > 20 * (scale * result.residual_sd) ** 2 + 0.5 * free.noise * cloud.spread**2
        and extra > min(0.003 * radius, 0.01 * cloud.spread) ** 2
    ):
        raise FitError("misfit", _WRONG_RADIUS)
    # Twice the log odds against the centre's mirror image across the cloud.
    odds = 8 * center[0] * arc.pulls[0] / (misses * scale * scale)
    if center[0] ** 2 > 0.25 and (odds < 16 or cloud.variances[0] < 1.3 * free.noise):
        raise FitError(
            "partial",
            "The samples could bend either way: turn the sensor further, or ask for the posterior.",
        )
    if max(result.center_error) > gate.LARGEST_ERROR * radius:
        raise refusal(free)
    compare_with_general(cloud, result)
