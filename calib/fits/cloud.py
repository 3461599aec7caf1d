"""The samples as a shape solver sees them: central moments in units of their spread."""

from math import sqrt

from calib import FitError
from calib.numerics import EPSILON, INFINITY
from calib.numerics.linear import combine, eigen
from calib.numerics.monomials import AXES, rescale, shift

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Cloud:
    """Removing offset and unit here is what makes every later verdict independent of them.

    `mean` and `spread` (the RMS distance from the mean) are in the samples' unit.
    `moments` maps a monomial's key to its mean. `variances`, rising, and `directions`
    are the principal axes. `stride` is the mean step between samples, in spreads.
    """

    def __init__(self, sums: "Any", needed: int) -> None:
        self.count, origin, unit, values, step = sums.snapshot()
        if self.count < needed or not values[0] > 0:
            raise FitError("too_few", "This fit needs %d samples or more: add more." % needed)
        self.axes = AXES[: len(origin)]
        self.effective: float = sums.fading.effective(self.count) if sums.fading else self.count
        values = combine((1 / values[0],), (values,))
        mean = values[1 : len(origin) + 1]
        shift(values, sums.layout, mean)
        square = values[3] + values[5] if len(origin) == 2 else values[4] + values[6] + values[9]
        self.mean = combine((1, unit), (origin, mean))
        self.spread = sqrt(max(square, 0)) * unit
        if not 4 * EPSILON * max(map(abs, self.mean)) < self.spread < INFINITY:
            raise FitError("still", "The samples are all the same: turn the sensor.")
        rescale(values, sums.layout, 1 / sqrt(square))
        self.moments = dict(zip(sums.layout, values))
        self.variances, self.directions = eigen(
            [[self.moments[i + j] for j in self.axes] for i in self.axes]
        )
        if not (self.variances[0] > -0.001 and 0.1 < sum(map(abs, values[-15:])) < INFINITY):
            # No samples have such moments: rounding has left nothing of the true ones.
            raise FitError("misfit", "The samples are of wildly different sizes: remove spikes.")
        self.stride: float = step / self.spread
        # The share of the samples that count as independent. Neighbours share their
        # errors, so no more count than the path is long, in spreads.
        self.independence = min(1, max(self.stride, 1 / self.effective))
        # Whole counts hide any detail finer than their rounding.
        self.rounding = 1 / (12 * square) if isinstance(origin[0], int) else 0.0

    def mean_product(self, left: "Any", right: "Any", moments: "dict[int, float]") -> float:
        """The mean product of two polynomials, each a list of (monomial's key, coefficient)."""
        total = 0.0
        for i, a in left:
            for j, b in right:
                total += a * b * moments[i + j]
        return total

    def place(self, point: "list[float]") -> "tuple[float, ...]":
        """A point of this frame, in the samples' own."""
        return tuple(combine((1, self.spread), (self.mean, point)))

    def error_scale(self, parameters: int) -> "tuple[float, float]":
        """The spare degrees of freedom, and what turns a residual's RMS into a standard error.

        Student's t is folded in, so that 1.96 errors make a 95% interval with few samples too.
        """
        spare = self.effective - parameters
        if spare <= 0:
            return 0, INFINITY
        few = 1 / spare
        student = 1 + few * (1.21 + few * (1.44 + 2.8 * few * few))
        return spare, student * sqrt(few / self.independence)
