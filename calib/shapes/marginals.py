"""What is known of a circle or sphere, as probability distributions."""

from math import exp, pi, sqrt

from calib.base import INFINITY, Result, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.base import Table

_SEARCHED = const(6)  # Standard deviations: a quantile is sought this far from each Gaussian.
_HALVINGS = const(40)  # Of that range.
_SHOWN = (0.05, 0.95)  # The quantiles that are printed.

_PEAK = 1 / sqrt(2 * pi)
# Boards may lack `erf`. Abramowitz and Stegun's formula 26.2.17 for the tail is good to 7.5e-8.
# Its highest power is first.
_TAIL_SCALE = const(0.2316419)
_TAIL_SERIES = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153)
_FARTHEST = const(12)  # Standard deviations: the density beyond would underflow a board's floats.
_UNBOUNDED = const(99)  # Standard deviations that stand in for an infinite limit.
_NARROW = const(0.01)  # Standard deviations: between limits this close, the density counts as even.
_LEAST_MASS = const(1e-30)  # A board's floats cannot divide by much less.


def density(z: float) -> float:
    return _PEAK * exp(-z * z / 2) if abs(z) < _FARTHEST else 0.0


def probability_below(z: float) -> float:
    t = 1 / (1 + _TAIL_SCALE * abs(z))
    series = 0.0
    for coefficient in _TAIL_SERIES:
        series = t * (coefficient + series)
    tail = density(z) * series
    return tail if z < 0 else 1 - tail


class Truncated:
    """The `mass`, `mean` and `variance` of the part of a Gaussian between two limits."""

    def __init__(self, mean: float, sd: float, low: float, high: float) -> None:
        a, b = max((low - mean) / sd, -_UNBOUNDED), min((high - mean) / sd, _UNBOUNDED)
        if b - a < _NARROW:
            self.mass, self.mean = (b - a) * density(a), (low + high) / 2
            self.variance = (high - low) ** 2 / 12
            return
        below = probability_below
        self.mass = mass = below(-a) - below(-b) if a > 0 else below(b) - below(a)
        if mass < _LEAST_MASS:
            self.mass, self.mean, self.variance = 0.0, low if a > 0 else high, 0.0
            return
        at_a, at_b = density(a), density(b)
        shift = (at_a - at_b) / mass
        self.mean = min(max(mean + sd * shift, low), high)
        self.variance = max(1 + (a * at_a - b * at_b) / mass - shift * shift, 0) * sd * sd


class Gaussian:
    """One part of a mixture."""

    def __init__(self, weight: float, mean: float, sd: float) -> None:
        self.weight, self.mean, self.sd = weight, mean, sd


class Marginal:
    """One parameter's posterior: a mixture of Gaussians, cut off at `low` and `high`.

    Raises `ZeroDivisionError` if they have no mass there.
    """

    def __init__(
        self, parts: "Sequence[Gaussian]", low: float = -INFINITY, high: float = INFINITY
    ) -> None:
        self._parts, self._low, self._high = parts, low, high
        kept = [Truncated(part.mean, part.sd, low, high) for part in parts]
        masses = [part.weight * cut.mass for part, cut in zip(parts, kept)]
        self._total = sum(masses)
        start = kept[0].mean  # Measuring from it keeps the digits of a mean far from zero.
        shift = sum(mass * (cut.mean - start) for mass, cut in zip(masses, kept))
        self.mean = start + shift / self._total
        squares = (
            mass * ((cut.mean - self.mean) ** 2 + cut.variance) for mass, cut in zip(masses, kept)
        )
        self.sd = sqrt(sum(squares) / self._total)

    def quantile(self, p: float) -> float:
        """The value that the parameter is below with probability `p`."""
        if not 0 <= p <= 1:
            raise ValueError("p must be from 0 to 1")
        parts = self._parts
        low = max(self._low, min(part.mean - _SEARCHED * part.sd for part in parts))
        high = min(self._high, max(part.mean + _SEARCHED * part.sd for part in parts))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            mass = sum(
                part.weight * Truncated(part.mean, part.sd, self._low, middle).mass
                for part in parts
            )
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

    model = "posterior"

    radius: Marginal
    center: "tuple[Marginal, ...]"
    mirror: float

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        from calib import text

        rows = []
        labels = ("radius", "center x", "center y", "center z")
        for label, part in zip(labels, (self.radius,) + self.center):
            interval = "   90%% within %.6g to %.6g" % tuple(map(part.quantile, _SHOWN))
            rows.append((label, text.with_error(part.mean, part.sd) + interval))
        rows.append(("mirror", "%.1f%% chance that it bends the other way" % (100 * self.mirror)))
        return rows
