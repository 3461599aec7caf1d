"""The normal distribution, whole and truncated. Boards may lack `erf`."""

from math import exp, pi, sqrt

_PEAK = 1 / sqrt(2 * pi)
# Abramowitz and Stegun's formula 26.2.17 for the tail, good to 7.5e-8. Highest power first.
_TAIL_SCALE = 0.2316419
_TAIL_SERIES = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153)
_FARTHEST = 12  # Standard deviations: the density beyond would underflow a board's floats.
_UNBOUNDED = 99  # Standard deviations that stand in for an infinite limit.
_NARROW = 0.01  # Standard deviations: between limits this close, the density counts as even.
_LEAST_MASS = 1e-30  # A board's floats cannot divide by much less.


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
