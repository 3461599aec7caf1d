"""A cloud along its principal axes, where the sums give the distances to any centre."""

from calib.fits.surface.cloud import mean_product
from calib.numerics import EPSILON
from calib.numerics.linear import dot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.surface.cloud import Cloud

_LEAST_VARIANCE = 4 * EPSILON  # What rounding in the sums can resolve.


class PrincipalMoments:
    """Every vector here is along the principal axes, thinnest first, in spreads.

    For q = |p|², whose mean is one: `variance_q` is its variance, and `covariances`
    are those of q with each coordinate.
    """

    def __init__(self, cloud: "Cloud") -> None:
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
