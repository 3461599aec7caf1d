"""The posterior of a circle or sphere with a bounded radius, from the sums, without a sampler.

The model: each sample's distance from the centre, less the radius, is Gaussian; the
centre has a flat prior, the radius a uniform one, and an unknown noise Jeffreys'.
The centre is integrated on a grid along the cloud's thinnest axis, where the
posterior may be long, skewed and two-peaked; across it the posterior is Gaussian.
Lengths are in spreads until the result is made.
"""

from math import exp, log, sqrt

from calib.errors import FitError
from calib.fits.surface import quality
from calib.fits.surface.cloud import Cloud
from calib.fits.surface.distances import Distances
from calib.fits.surface.quadric import Quadric
from calib.fits.surface.radial import SMALLEST_RADIUS, SURROUNDED
from calib.fits.surface.refusal import refusal
from calib.numerics import EPSILON, INFINITY, LARGEST
from calib.numerics.linear import dot
from calib.numerics.normal import Truncated
from calib.numerics.slices import finish
from calib.results.posterior import Gaussian, Marginal, Posterior

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.sums.base import Moments

_NODES = 40  # Of the grid, on each side of the cloud.
_MOST_ZOOMS = 12
_FILLED_GRID = 0.7  # The share of the nodes with probability, at which zooming in stops.
_FINEST_CELL = 64 * EPSILON  # Of the logarithm of the depth.
_NEGLIGIBLE_LOG = 10  # A node this far below the best log density is left off the grid,
_NEGLIGIBLE_WEIGHT = 1e-9  # and one with this share of the best weight is left out of the result.
_NOISE_ROUNDS = 3  # Of taking the noise out of the variances across the grid.
_LEAST_SIGNAL = 0.25  # Of such a variance: what is left of it, whatever the noise.
# Only the thinnest axis may be lost in the noise. The next must have this many times its
# variance, and more than rounding.
_SECOND_AXIS_NOISES, _SECOND_AXIS_ROUNDING = 3, 100 * EPSILON
_NOT_A_LINE = 0.2  # That next axis's variance, over the widest.
# The scatter may be this many times the best fit's variance, plus this over the count,
_SCATTER_RATIO, _SCATTER_RATIO_SAMPLES = 2, 40
_SCATTER_FLOOR = 1e-5  # plus this, for the approximation of the distances.


def check_prior(radius: "tuple[float, float]", noise: "float | None") -> None:
    if not 0 <= radius[0] < radius[1] < LARGEST:
        raise ValueError("radius must be (low, high), with 0 <= low < high")
    if noise is not None and not 0 < noise < LARGEST:
        raise ValueError("noise must be a positive number")


def no_such_radius() -> FitError:
    return FitError("misfit", "The samples fit no radius in that range: check it, and its unit.")


class _Slice:
    """The posterior with the centre in one cell of the thinnest axis.

    `log_weight`, `radius` and `radius_sd` are before the prior's limits on the radius, and
    `limited` is the part of the radius within them. `variance` is that of the distances.
    """

    def __init__(self, grid: "_Grid", depth: float, width: float) -> None:
        distances, count, noise = grid.distances, grid.count, grid.noise
        across, covariances = distances.variances[1:], distances.covariances[1:]
        variance = 0.0
        for _ in range(_NOISE_ROUNDS):
            signals = [max(total - variance, _LEAST_SIGNAL * total) for total in across]
            center = [depth] + [c / (2 * signal) for c, signal in zip(covariances, signals)]
            squared_radius, variance = distances.from_center(center)
        if noise is None:
            spare = max(count - len(center), 1)
            log_density, noise = -spare / 2 * log(variance), sqrt(variance * count / spare)
        else:
            log_density = -count * variance / (2 * noise * noise)
        log_density += sum(log(squared_radius / signal) for signal in signals) / 2
        self.center, self.variance = center, variance
        self.log_weight = log_density + log(width)
        # Half a cell of blur joins the slices into a smooth curve.
        self.center_sd = [width / 2] + [
            noise * sqrt(squared_radius / (count * signal)) for signal in signals
        ]
        from_center = sum((value * sd) ** 2 for value, sd in zip(center, self.center_sd))
        self.radius = sqrt(squared_radius)
        self.radius_sd = sqrt(noise * noise / count + from_center / squared_radius)
        self.limited = Truncated(self.radius, self.radius_sd, grid.low, grid.high)
        mass = self.limited.mass
        self.log_limited_weight = self.log_weight + log(mass) if mass else -INFINITY

    def limited_center(self) -> "list[float]":
        """The limits on the radius pull the centre with them."""
        pull = (self.limited.mean - self.radius) / (self.radius_sd**2 * self.radius)
        return [value * (1 + sd * sd * pull) for value, sd in zip(self.center, self.center_sd)]


class _Grid:
    """The radius is between `low` and `high`. `noise` is None if it is not known."""

    def __init__(self, cloud: Cloud, low: float, high: float, noise: "float | None") -> None:
        self.distances, self.count = Distances(cloud), cloud.effective_count
        self.low, self.high, self.noise = low, high, noise

    def side(self, sign: int) -> "list[_Slice]":
        """Slices on one side of the cloud, closing in on where the probability is."""
        # Even in log(1 + depth), so that a wide prior cannot hide a narrow peak.
        start, end = 0.0, log(self.high + 2)
        for _ in range(_MOST_ZOOMS):
            step, slices = (end - start) / _NODES, []
            for node in range(_NODES):
                beyond = exp(start + (node + 0.5) * step)
                slices.append(_Slice(self, sign * (beyond - 1), beyond * step))
            floor = max(part.log_limited_weight for part in slices) - _NEGLIGIBLE_LOG
            kept = [node for node in range(_NODES) if slices[node].log_limited_weight >= floor]
            first, last = max(kept[0] - 1, 0), min(kept[-1] + 2, _NODES)
            if last - first > _FILLED_GRID * _NODES or step < _FINEST_CELL * (1 + end):
                break
            start, end = start + first * step, start + last * step
        return [slices[node] for node in kept if slices[node].limited.mass]

    def weighted_slices(self) -> "list[tuple[float, _Slice]]":
        slices = self.side(1) + self.side(-1)
        if not slices:
            raise no_such_radius()
        best = max(part.log_limited_weight for part in slices)
        weighted = [(exp(part.log_limited_weight - best), part) for part in slices]
        return [(weight, part) for weight, part in weighted if weight >= _NEGLIGIBLE_WEIGHT]


def _check_scatter(variance: float, free: Quadric, noise: "float | None") -> None:
    count = free.cloud.effective_count
    ratio = _SCATTER_RATIO + _SCATTER_RATIO_SAMPLES / count
    if variance > ratio * free.noise + _SCATTER_FLOOR and count > free.parameters + 2:
        raise no_such_radius()
    if noise and variance > 2 * ratio * noise * noise + EPSILON:
        raise FitError(
            "misfit", "The samples scatter by more than that noise: raise it, or leave it out."
        )


def _center(cloud: Cloud, slices: "list[tuple[float, _Slice]]") -> "tuple[Marginal, ...]":
    marginals = []
    for mean, axis in zip(cloud.mean, zip(*cloud.directions)):
        parts = []
        for weight, part in slices:
            sd = sqrt(sum((a * b) ** 2 for a, b in zip(axis, part.center_sd)))
            offset = dot(axis, part.limited_center())
            parts.append(Gaussian(weight, mean + offset * cloud.spread, sd * cloud.spread))
        marginals.append(Marginal(parts))
    return tuple(marginals)


def posterior(
    moments: "Moments", radius: "tuple[float, float]", noise: "float | None"
) -> Posterior:
    check_prior(radius, noise)
    cloud = Cloud(moments, len(moments.origin) + (1 if noise else 3))
    free, unit, count = finish(Quadric(cloud, "round").fit()), cloud.spread, cloud.effective_count
    least = _SECOND_AXIS_NOISES * free.noise + _SECOND_AXIS_ROUNDING
    # With the noise given, a cloud that is all noise has an answer too: a wide one.
    if noise and cloud.variances[1] > _NOT_A_LINE * cloud.variances[-1]:
        least = 0
    if cloud.variances[1] < least or quality.flickers(cloud):
        raise refusal(free)
    low, high = radius[0] / unit, min(radius[1] / unit, 1 / sqrt(EPSILON))
    if low >= high or high < SMALLEST_RADIUS:
        raise no_such_radius()
    grid = _Grid(cloud, low, high, max(noise / unit, EPSILON) if noise else None)
    slices = grid.weighted_slices()
    total = sum(weight for weight, _ in slices)
    variance = sum(weight * part.variance for weight, part in slices) / total
    _check_scatter(variance, free, grid.noise)
    radii = [
        Gaussian(weight / part.limited.mass, part.radius * unit, part.radius_sd * unit)
        for weight, part in slices
    ]
    try:
        radius_marginal = Marginal(radii, radius[0], radius[1])
    except ZeroDivisionError:
        raise no_such_radius() from None
    sides = [
        sum(weight for weight, part in slices if sign * part.center[0] > SURROUNDED)
        for sign in (1, -1)
    ]
    return Posterior(
        count=cloud.count,
        residual_sd=sqrt(variance * count / max(count - free.parameters, 1)) * unit,
        radius=radius_marginal,
        center=_center(cloud, slices),
        mirror=min(sides) / total,
    )
