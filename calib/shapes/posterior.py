"""The posterior of a circle or sphere with a bounded radius, from the sums, without a sampler.

The model: each sample's distance from the centre, less the radius, is Gaussian; the
centre has a flat prior, the radius a uniform one, and an unknown noise Jeffreys'.
The centre is integrated on a grid along the cloud's thinnest axis, where the
posterior may be long, skewed and two-peaked; across it the posterior is Gaussian.
Lengths are in spreads until the result is made.
"""

from math import exp, log, sqrt

from calib.base import EPSILON, INFINITY, LARGEST, FitError, const
from calib.numerics import dot
from calib.shapes import gate
from calib.shapes.cloud import Cloud, mean_product
from calib.shapes.marginals import Gaussian, Marginal, Posterior, Truncated
from calib.shapes.quadric import Quadric
from calib.shapes.radial import SMALLEST_RADIUS, SURROUNDED, PrincipalMoments
from calib.shapes.refusal import refusal

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.shapes.monomials import Moments

_NODES = const(40)  # Of the grid, on each side of the cloud.
_MOST_ZOOMS = const(12)
_FILLED_GRID = const(0.7)  # The share of the nodes with probability, at which zooming in stops.
_FINEST_CELL = 64 * EPSILON  # Of the logarithm of the depth.
_NEGLIGIBLE_LOG = const(10)  # A node this far below the best log density is left off the grid,
# and one with this share of the best weight is left out of the result.
_NEGLIGIBLE_WEIGHT = const(1e-9)
_NOISE_ROUNDS = const(3)  # Of taking the noise out of the variances across the grid.
_LEAST_SIGNAL = const(0.25)  # Of such a variance: what is left of it, whatever the noise.
# Only the thinnest axis may be lost in the noise. The next must have this many times its
# variance, and more than rounding.
_SECOND_AXIS_NOISES, _SECOND_AXIS_ROUNDING = 3, 100 * EPSILON
_NOT_A_LINE = const(0.2)  # That next axis's variance, over the widest.
# The scatter may be this many times the best fit's variance, plus this over the count,
_SCATTER_RATIO, _SCATTER_RATIO_SAMPLES = 2, 40
_SCATTER_FLOOR = const(1e-5)  # plus this, for the approximation of the distances.
# The skew of q = |p|² needs sixth moments, so it is guessed from q's variance v, as
# gain * (v - offset) * v^1.5. The guess's error is taken to be this share of v^1.5. All three
# were tuned against the exact posterior, on the short arcs of studies/trials.py.
_SKEW_GAIN, _SKEW_OFFSET, _SKEW_ERROR = 3, 0.3, 0.7
_LARGEST_CORRECTION = const(0.25)  # Of the variance: a first-order term is not trusted further.


def check_prior(radius: "tuple[float, float]", noise: "float | None") -> None:
    if not 0 <= radius[0] < radius[1] < LARGEST:
        raise ValueError("radius must be (low, high), with 0 <= low < high")
    if noise is not None and not 0 < noise < LARGEST:
        raise ValueError("noise must be a positive number")


def no_such_radius() -> FitError:
    return FitError("misfit", "The samples fit no radius in that range: check it, and its unit.")


class Distances(PrincipalMoments):
    """The mean and variance of the samples' distances from any centre, from the sums alone.

    The sums hold the moments of the squared distances. Those of the distances follow exactly
    if they are Gaussian, and to first order in their skew if not.
    """

    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self._count = cloud.effective_count
        # With t along the thinnest axis: the mean of t³, and the covariance of t² with q.
        t = list(zip(cloud.axes, cloud.directions[0]))
        t_squared = [(i + j, a * b) for i, a in t for j, b in t]
        self._ttt = mean_product(t_squared, t, cloud.moments)
        self._ttq = mean_product(t_squared, cloud.squared_length(), cloud.moments)
        self._ttq -= self.variances[0]

    def from_center(self, center: "list[float]") -> "tuple[float, float]":
        """The square of the mean distance, and the distances' variance."""
        mean_square = 1 + dot(center, center)
        square_variance = self.squared_distance_variance(center)
        squared_mean = sqrt(max(mean_square * mean_square - square_variance / 2, EPSILON))
        # This is mean_square - squared_mean, without the cancellation.
        variance = square_variance / 2 / (mean_square + squared_mean)
        change = self._skew_correction(center[0], mean_square, square_variance)
        change -= 3 * change * change / variance  # Skew brings kurtosis, which undoes some of it.
        change = min(change, _LARGEST_CORRECTION * variance)
        change = max(change, -_LARGEST_CORRECTION * min(variance, squared_mean))
        return squared_mean + change, variance - change

    def _skew_correction(self, depth: float, mean_square: float, square_variance: float) -> float:
        """What skew adds to the squared mean. It matters on a short arc.

        The sums hold its leading terms. The rest is a guess, trusted while noise swamps it.
        """
        slope, variance_q = -2 * depth, self.variance_q  # A squared distance is q + slope * t.
        third_moment = slope * slope * (slope * self._ttt + 3 * self._ttq)
        size = variance_q * sqrt(abs(variance_q))
        guess = _SKEW_GAIN * (variance_q - _SKEW_OFFSET) * size
        third_moment += guess * (1 + 3 * slope * self.covariances[0] / max(variance_q, EPSILON))
        guess_error = _SKEW_ERROR * (size + 3 * variance_q * sqrt(square_variance / self._count))
        by_chance = 6 * square_variance**3  # A third moment's variance, times the count.
        trust = by_chance / (by_chance + guess_error**2 * self._count + EPSILON**4)
        if_gaussian = 3 * square_variance * square_variance / (2 * mean_square)
        return trust * (third_moment - if_gaussian) / (8 * mean_square * mean_square)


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
        raise FitError("misfit", "The samples scatter by more than `noise`: raise it, or omit it.")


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
    free, unit, count = Quadric(cloud, "round"), cloud.spread, cloud.effective_count
    least = _SECOND_AXIS_NOISES * free.noise + _SECOND_AXIS_ROUNDING
    # With the noise given, a cloud that is all noise has an answer too: a wide one.
    if noise and cloud.variances[1] > _NOT_A_LINE * cloud.variances[-1]:
        least = 0
    if cloud.variances[1] < least or gate.flickers(cloud):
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
