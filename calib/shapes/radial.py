"""The other estimators for circles and spheres: a known radius, Pratt's and Taubin's.

Each has a centre of the form `PrincipalMoments.center`, so each is a search for one number.
"""

from math import sqrt

from calib.base import EPSILON, INFINITY, LARGEST, FitError, const
from calib.numerics import dot
from calib.shapes import gate
from calib.shapes.cloud import Cloud, as_tuples, combine, compose, eigen, identity, mean_product
from calib.shapes.gate import clipping, wrap
from calib.shapes.measure import round_result
from calib.shapes.quadric import Quadric
from calib.shapes.refusal import refusal
from calib.shapes.soft_iron import compare_with_general
from calib.shapes.solver import solve_shape

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable

    from calib.shapes import ShapeResult
    from calib.shapes.monomials import Moments

_LEAST_VARIANCE = 4 * EPSILON  # What rounding in the sums can resolve.
_HALVINGS = const(60)  # Of a logarithm's range: enough for every digit of a host's floats.
_WIDEST_GAP = const(10)  # Squared spreads, beyond the variance of |p|²: no root lies further.
SMALLEST_RADIUS = 0.1  # Spreads. No circle this small can hold the samples.

# The gate for a known radius, tuned on the simulated sweeps in studies/trials.py.
_LARGEST_NOISE = const(0.08)  # Of the cloud's variance: with more, it may be only noise.
# The radius is wrong if it adds more variance to the best radius's than this many times what
# chance would, plus this share of the noise,
_CHANCE_VARIANCES, _NOISE_SHARE = 20, 0.5
# unless its effect is under this share of the radius or of the spread.
_HARMLESS_RADII, _HARMLESS_SPREADS = 0.003, 0.01
SURROUNDED = 0.5  # Spreads from the mean: a centre any nearer is inside the cloud, with no mirror.
_MIRROR_LOG_ODDS = const(8)  # The fit must beat its mirror image by about 3,000 to 1,
# and the cloud's thinnest variance must be this many times the noise.
_LEAST_THICKNESS = const(1.3)

_WRONG_RADIUS = "The samples do not lie at that radius: check it, and its unit."


class PrincipalMoments:
    """A cloud along its principal axes, where the sums give the distances to any centre.

    Every vector here is along the principal axes, thinnest first, in spreads.
    For q = |p|², whose mean is one: `variance_q` is its variance, and `covariances`
    are those of q with each coordinate.
    """

    def __init__(self, cloud: Cloud) -> None:
        self.variances = cloud.variances
        self.variance_q = cloud.squared_length_variance()
        q = cloud.squared_length()
        with_axes = [mean_product([(axis, 1)], q, cloud.moments) for axis in cloud.axes]
        self.covariances = [dot(direction, with_axes) for direction in cloud.directions]

    def center(self, gap: float) -> "list[float]":
        """The centre covariance / 2(variance - k), for k this far below the thinnest variance."""
        thinnest = self.variances[0]
        return [
            covariance / (2 * (variance - thinnest + gap))
            for covariance, variance in zip(self.covariances, self.variances)
        ]

    def squared_distance_variance(self, center: "list[float]") -> float:
        """The variance of the samples' squared distances from `center`."""
        total = 0.0
        for value, covariance, variance in zip(center, self.covariances, self.variances):
            total += value * (value * variance - covariance)
        return max(self.variance_q + 4 * total, _LEAST_VARIANCE)


def _root(rising: "Callable[[float], float]", high: float) -> float:
    """The root of a rising function, by bisection of its logarithm."""
    low = EPSILON * EPSILON
    for _ in range(_HALVINGS):
        middle = sqrt(low) * sqrt(high)
        if rising(middle) > 0:
            high = middle
        else:
            low = middle
    return high


def solve_pratt_or_taubin(moments: "Moments", pratt: bool, check: bool) -> "ShapeResult":
    """With the default method's errors, which are theirs to first order."""
    result = solve_shape(moments, "round", "adjusted", check)
    cloud = Cloud(moments, 0)
    principal, thinnest = PrincipalMoments(cloud), cloud.variances[0]

    def characteristic(gap: float) -> float:
        k = thinnest - gap
        explained = 2 * dot(principal.covariances, principal.center(gap))
        return principal.variance_q - 4 * k - 4 * k * k * pratt - explained

    gap = _root(characteristic, thinnest)
    center = principal.center(gap)
    result.center = cloud.in_sample_units(combine(center, cloud.directions))
    result.radius = sqrt(1 + dot(center, center) + 2 * (thinnest - gap) * pratt) * cloud.spread
    result.axes = (result.radius,) * len(center)
    return result


class _KnownRadius:
    """Least noise-corrected squares of |p - centre|² - radius², beside the `free` fit.

    `center` is along the principal axes, and `algebraic_variance` is those squares' mean.
    """

    def __init__(self, free: Quadric, radius: float) -> None:
        self.free, self.cloud, self.radius = free, free.cloud, radius
        principal = self.principal = PrincipalMoments(free.cloud)
        noise, thinnest = free.noise, principal.variances[0]
        # The centre's squared distance from the mean, if the radius is right.
        wanted: float = (radius / self.cloud.spread) ** 2 - 1 + len(self.cloud.axes) * noise

        def shortfall(gap: float) -> float:
            center = principal.center(gap)
            return wanted - dot(center, center) + 2 * (noise - thinnest + gap)

        gap = _root(shortfall, _WIDEST_GAP + abs(principal.variance_q))
        center = self.center = principal.center(gap)
        if gap < EPSILON:
            # No curvature picks a side, so the radius alone sets the distance.
            center[0] = sqrt(center[0] ** 2 + max(shortfall(gap), 0))
        self.algebraic_variance = principal.squared_distance_variance(center)
        self.algebraic_variance += (dot(center, center) - wanted) ** 2
        self.spare = self.cloud.degrees_of_freedom(len(center))
        self.error_scale = self.cloud.error_scale(len(center))

    def _center_error(self) -> "tuple[float, ...]":
        cloud, center, noise = self.cloud, self.center, self.free.noise
        information = [[a * b for b in center] for a in center]
        for i, variance in enumerate(cloud.variances):
            information[i][i] += variance - noise
        values, vectors = eigen(information)
        covariance = compose(
            [abs(value + noise) / max(value, EPSILON) ** 2 for value in values],
            [combine(vector, cloud.directions) for vector in vectors],
        )
        return tuple(
            self.error_scale * sqrt(self.algebraic_variance * row[i]) / 2 * cloud.spread
            for i, row in enumerate(covariance)
        )

    def result(self) -> "ShapeResult":
        cloud, size, residual = self.cloud, len(self.center), INFINITY
        if self.spare:
            # The equation's residual is the distance times twice the radius.
            residual = sqrt(self.algebraic_variance * cloud.effective_count / self.spare)
            residual *= cloud.spread / (2 * self.radius) * cloud.spread
        return round_result(size)(
            count=cloud.count,
            residual_sd=residual,
            center=cloud.in_sample_units(combine(self.center, cloud.directions)),
            center_error=self._center_error(),
            radius=self.radius,
            radius_error=0.0,
            axes=(self.radius,) * size,
            axes_error=(0.0,) * size,
            matrix=as_tuples(identity(size)),
            matrix_error=((0.0,) * size,) * size,
        )

    def _is_wrong_radius(self, residual_sd: float) -> bool:
        cloud, radius = self.cloud, self.radius
        noise = self.free.noise * cloud.spread**2
        added = residual_sd**2 - noise * cloud.effective_count / self.spare
        by_chance = _CHANCE_VARIANCES * (self.error_scale * residual_sd) ** 2 + _NOISE_SHARE * noise
        harmless = min(_HARMLESS_RADII * radius, _HARMLESS_SPREADS * cloud.spread) ** 2
        return residual_sd > gate.LARGEST_RESIDUAL * radius or added > max(by_chance, harmless)

    def _may_be_mirrored(self) -> bool:
        """Whether the centre's image across the cloud fits nearly as well."""
        depth, thinnest = self.center[0], self.cloud.variances[0]
        log_odds = 4 * depth * self.principal.covariances[0]
        log_odds /= self.algebraic_variance * self.error_scale**2
        is_undecided = log_odds < _MIRROR_LOG_ODDS or thinnest < _LEAST_THICKNESS * self.free.noise
        return abs(depth) > SURROUNDED and is_undecided

    def check(self, result: "ShapeResult") -> None:
        cloud, free = self.cloud, self.free
        shapeless = gate.is_flat(cloud, free.noise) or gate.flickers(cloud) or wrap(cloud)
        problem = clipping(cloud, result)
        if shapeless or free.noise > _LARGEST_NOISE or not self.spare:
            raise refusal(free)
        if problem:
            raise problem
        if self._is_wrong_radius(result.residual_sd):
            raise FitError("misfit", _WRONG_RADIUS)
        if self._may_be_mirrored():
            advice = "turn the sensor further, or ask for the posterior."
            raise FitError("partial", "The samples could bend either way: " + advice)
        if max(result.center_error) > gate.LARGEST_ERROR * self.radius:
            raise refusal(free)
        compare_with_general(cloud, result, None)


def solve_known_radius(moments: "Moments", radius: float, check: bool) -> "ShapeResult":
    if not 0 < radius < LARGEST:
        raise ValueError("radius must be a positive number")
    cloud = Cloud(moments, len(moments.origin) + 1)
    free = Quadric(cloud, "round")
    if not free.coefficients or radius > cloud.spread / sqrt(EPSILON):
        raise refusal(free)
    if radius < SMALLEST_RADIUS * cloud.spread:
        raise FitError("misfit", _WRONG_RADIUS)
    fit = _KnownRadius(free, float(radius))
    result = fit.result()
    if check:
        fit.check(result)
    return result
