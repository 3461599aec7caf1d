"""The posterior of a circle or sphere with a bounded radius, from the sums, without a sampler.

The model: each sample's distance from the centre, less the radius, is Gaussian; the
centre has a flat prior, the radius a uniform one, and an unknown noise Jeffreys'.
For any centre the mean and variance of the distances follow from those of their
squares. The centre is integrated on a grid along the cloud's thinnest axis, where the
posterior may be long, skewed and two-peaked; across it the posterior is Gaussian.
"""

from math import exp, log, sqrt

from calib import FitError
from calib.fits import Result, gate
from calib.fits.cloud import Cloud
from calib.fits.quadric import Quadric
from calib.fits.radial import Arc
from calib.fits.refusal import refusal
from calib.numerics import EPSILON, INFINITY, LARGEST
from calib.numerics.linear import dot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Log density, the centre and its standard deviations, the radius and its.
    Slice = tuple[float, list[float], list[float], float, float]

_NODES = 40  # On each side of the cloud.


def _below(z: float) -> float:
    """The normal distribution function (Abramowitz and Stegun 26.2.17): boards may lack erf."""
    t = 1 / (1 + 0.2316419 * abs(z))
    series = t * (
        0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)))
    )
    tail = _density(z) * series
    return tail if z < 0 else 1 - tail


def _density(z: float) -> float:
    return 0.3989422804 * exp(-z * z / 2) if abs(z) < 12 else 0.0


def _clip(mean: float, sd: float, low: float, high: float) -> "tuple[float, float, float]":
    """Mass, mean and variance of the part of a Gaussian between two limits."""
    a, b = max((low - mean) / sd, -99), min((high - mean) / sd, 99)
    mass = _below(-a) - _below(-b) if a > 0 else _below(b) - _below(a)
    if b - a < 0.01:
        return (b - a) * _density(a), (low + high) / 2, (high - low) ** 2 / 12
    if mass < 1e-30:
        return 0.0, low if a > 0 else high, 0.0
    shift = (_density(a) - _density(b)) / mass
    variance = 1 + (a * _density(a) - b * _density(b)) / mass - shift * shift
    return mass, min(max(mean + sd * shift, low), high), max(variance, 0) * sd * sd


class Marginal:
    """One parameter's posterior: a mixture of Gaussians, cut off at `low` and `high`."""

    def __init__(
        self,
        parts: "list[tuple[float, float, float]]",
        low: float = -INFINITY,
        high: float = INFINITY,
    ) -> None:
        self._parts, self._low, self._high = parts, low, high
        cut = [(weight,) + _clip(mean, sd, low, high) for weight, mean, sd in parts]
        self._total = sum(part[0] * part[1] for part in cut)
        if not self._total > 0:
            raise _conflict()
        start = cut[0][2]
        self.mean = start + sum(w * mass * (mean - start) for w, mass, mean, _ in cut) / self._total
        square = sum(w * mass * ((mean - self.mean) ** 2 + var) for w, mass, mean, var in cut)
        self.sd = sqrt(square / self._total)

    def quantile(self, p: float) -> float:
        """The value that the parameter is below with probability `p`."""
        if not 0 <= p <= 1:
            raise ValueError("p must be from 0 to 1")
        low = max(self._low, min(mean - 6 * sd for _, mean, sd in self._parts))
        high = min(self._high, max(mean + 6 * sd for _, mean, sd in self._parts))
        for _ in range(40):
            middle = (low + high) / 2
            mass = sum(w * _clip(mean, sd, self._low, middle)[0] for w, mean, sd in self._parts)
            if mass < p * self._total:
                low = middle
            else:
                high = middle
        return (low + high) / 2

    def __repr__(self) -> str:
        return "Marginal(mean=%r, sd=%r)" % (self.mean, self.sd)


class Posterior(Result):
    """`radius` and each axis of `center` have `mean`, `sd` and `quantile(p)`.

    `mirror` is the probability that the samples bend the other way. It is part of
    the centre's distribution, which then has two peaks and a mean between them.
    """

    radius: Marginal
    center: "tuple[Marginal, ...]"
    mirror: float


class _Distances(Arc):
    """The mean and variance of the samples' distances from any centre."""

    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        moments, axes = cloud.moments, cloud.axes
        thin = list(zip(axes, cloud.directions[0]))
        pairs = [(i + j, a * b) for i, a in thin for j, b in thin]
        self._count = cloud.effective
        # With t along the thinnest axis and q = |p|² - 1: the means of t³ and t²q.
        self._ttt = sum(a * b * moments[i + j] for i, a in pairs for j, b in thin)
        self._ttq = sum(a * moments[i + 2 * j] for i, a in pairs for j in axes) - self.variances[0]

    def at(self, center: "list[float]") -> "tuple[float, float]":
        """The squared mean and the variance, from those of the squared distances."""
        mean, misses = 1 + dot(center, center), self.misses(center)
        # Exact if the distances are Gaussian; the second line is mean - square, without cancelling.
        square = sqrt(max(mean * mean - misses / 2, EPSILON))
        variance = misses / 2 / (mean + square)
        # Their skew matters on a short arc. The sums hold its leading terms; the rest needs
        # the skew of q, guessed from its variance and trusted while noise swamps the guess.
        lever, unknown = -2 * center[0], self.scatter * sqrt(abs(self.scatter))
        skew = lever * lever * (lever * self._ttt + 3 * self._ttq)
        guess = 2 * (self.scatter - 0.4) * unknown
        skew += guess * (1 + 3 * lever * self.pulls[0] / max(self.scatter, EPSILON))
        doubt = (unknown + 3 * self.scatter * sqrt(misses / self._count)) ** 2
        trust = 6 * misses**3 / (6 * misses**3 + doubt * self._count / 25 + EPSILON**4)
        change = trust * (skew - 1.5 * misses * misses / mean) / (8 * mean * mean)
        change -= 3 * change * change / variance  # Skew brings kurtosis, which undoes some of it.
        change = max(min(change, variance / 4), -min(variance, square) / 4)
        return square + change, variance - change


def _slice(arc: _Distances, count: float, noise: "float | None", depth: float) -> "Slice":
    """The posterior with the centre `depth` along the thinnest axis, and no limit on radius."""
    center, variance = [depth] + [0.0] * (len(arc.pulls) - 1), 0.0
    for _ in range(3):
        signals = [max(s - variance, s / 4) for s in arc.variances[1:]]
        center[1:] = [g / (2 * signal) for g, signal in zip(arc.pulls[1:], signals)]
        square, variance = arc.at(center)
    if noise is None:
        spare = max(count - len(center), 1)
        level, noise = -spare / 2 * log(variance), sqrt(variance * count / spare)
    else:
        level = -count * variance / (2 * noise * noise)
    sds = [0.0] + [noise * sqrt(square / (count * signal)) for signal in signals]
    level += sum(log(square / signal) for signal in signals) / 2
    spread = noise * noise / count + sum((c * sd) ** 2 for c, sd in zip(center, sds)) / square
    return level, center, sds, sqrt(square), sqrt(spread)


def _side(
    arc: _Distances, count: float, noise: "float | None", low: float, high: float, sign: int
) -> "list[Slice]":
    """Slices on one side of the cloud, closing in on where the probability is."""
    start, end = 0.0, log(high + 2)
    for _ in range(12):
        # Even in the logarithm, so that a wide prior cannot hide a narrow peak.
        width, slices, levels = (end - start) / _NODES, [], []
        for node in range(_NODES):
            reach = exp(start + (node + 0.5) * width)
            level, center, sds, radius, sd = _slice(arc, count, noise, sign * (reach - 1))
            # Half a cell of blur joins the slices into a smooth curve.
            sds[0] = reach * width / 2
            sd = sqrt(sd * sd + (sds[0] * center[0] / radius) ** 2)
            slices.append((level + log(sds[0]), center, sds, radius, sd))
            mass = _clip(radius, sd, low, high)[0]
            levels.append(slices[-1][0] + log(mass) if mass else -INFINITY)
        floor = max(levels) - 10
        kept = [node for node in range(_NODES) if levels[node] >= floor]
        first, last = max(kept[0] - 1, 0), min(kept[-1] + 2, _NODES)
        if last - first > 0.7 * _NODES or width < 64 * EPSILON * (1 + end):
            break
        start, end = start + first * width, start + last * width
    return [slices[node] for node in kept if levels[node] > -INFINITY]


def check_prior(radius: "tuple[float, float]", noise: "float | None") -> None:
    if not 0 <= radius[0] < radius[1] < LARGEST:
        raise ValueError("radius must be (low, high), with 0 <= low < high")
    if noise is not None and not 0 < noise < LARGEST:
        raise ValueError("noise must be a positive number")


def posterior(sums: "Any", radius: "tuple[float, float]", noise: "float | None") -> Posterior:
    check_prior(radius, noise)
    size = sums.dimensions
    cloud = Cloud(sums, size + (1 if noise else 3))
    free = Quadric(cloud, "round")
    unit, count, arc = cloud.spread, cloud.effective, _Distances(cloud)
    # Only the thinnest axis may be lost in the noise.
    if cloud.variances[1] < 3 * free.noise + 100 * EPSILON or gate.flickers(cloud):
        raise refusal(free)
    low, high = radius[0] / unit, min(radius[1] / unit, 1 / sqrt(EPSILON))
    scaled = max(noise / unit, EPSILON) if noise else None
    if low >= high or high < 0.1:
        raise _conflict()
    slices = _side(arc, count, scaled, low, high, 1) + _side(arc, count, scaled, low, high, -1)
    if not slices:
        raise _conflict()

    top = max(part[0] + log(_clip(part[3], part[4], low, high)[0]) for part in slices)
    radii: list[tuple[float, float, float]] = []
    centers: list[list[tuple[float, float, float]]] = [[] for _ in range(size)]
    sides, total, scatter = [0.0, 0.0], 0.0, 0.0
    for level, center, sds, mean, sd in slices:
        mass, cut_mean, _ = _clip(mean, sd, low, high)
        weight = exp(level + log(mass) - top)
        if weight < 1e-9:
            continue
        radii.append((weight / mass, mean * unit, sd * unit))
        total += weight
        scatter += weight * arc.at(center)[1]
        if abs(center[0]) > 0.5:  # Any nearer, and the samples surround the centre.
            sides[center[0] > 0] += weight
        # The limits on the radius pull the centre with them.
        pull = (cut_mean - mean) / (sd * sd * mean)
        center = [c * (1 + s * s * pull) for c, s in zip(center, sds)]
        for parts, origin, way in zip(centers, cloud.mean, zip(*cloud.directions)):
            blur = sqrt(sum((a * b) ** 2 for a, b in zip(way, sds)))
            parts.append((weight, origin + dot(way, center) * unit, blur * unit))
    scatter /= total
    allowance = 2 + 40 / count
    if scatter > allowance * free.noise + 1e-5 and count > size + 3:
        raise _conflict()
    if scaled and scatter > 2 * allowance * scaled * scaled + EPSILON:
        raise FitError(
            "misfit", "The samples scatter more than that noise: raise it, or leave it out."
        )
    return Posterior(
        model="posterior",
        count=cloud.count,
        radius=Marginal(radii, radius[0], radius[1]),
        center=tuple(Marginal(parts) for parts in centers),
        mirror=min(sides) / total,
        residual_sd=sqrt(scatter * count / max(count - size - 1, 1)) * unit,
    )


def _conflict() -> FitError:
    return FitError("misfit", "The samples fit no radius in that range: check it, and its unit.")
