"""The mean and variance of the samples' distances from any centre, from the sums alone.

The sums hold the moments of the squared distances. Those of the distances follow exactly
if they are Gaussian, and to first order in their skew if not.
"""

from math import sqrt

from calib.fits.surface.cloud import mean_product
from calib.fits.surface.principal import PrincipalMoments
from calib.numerics import EPSILON
from calib.numerics.linear import dot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.surface.cloud import Cloud

# The skew of q = |p|² needs sixth moments, so it is guessed from q's variance v, as
# gain * (v - offset) * v^1.5. The guess's error is taken to be this share of v^1.5. All three
# were tuned against the exact posterior, on the short arcs of bench/trials.py.
_SKEW_GAIN, _SKEW_OFFSET, _SKEW_ERROR = 3, 0.3, 0.7
_LARGEST_CORRECTION = 0.25  # Of the variance: a first-order term is not trusted further.


class Distances(PrincipalMoments):
    def __init__(self, cloud: "Cloud") -> None:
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
