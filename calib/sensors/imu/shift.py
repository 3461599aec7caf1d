"""Noticing that an offset or a bias has moved, from the pattern in the recent residuals."""

from math import sqrt

from calib.numerics.linear import backward, cholesky
from calib.numerics.rotation import ZERO, apply, norm, plus_times, squared, times
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.numerics.kalman import Estimate, Slopes
    from calib.numerics.rotation import Matrix, Vector

_RIDGE = 0.002  # Of the total information: it keeps a direction with none from taking any shift.


class ShiftDetector(Stateful):
    """A small regression, with a short memory, of the residuals on a shift of three parameters.

    Each residual is first divided by its own size, so that neither one outlier nor the calm before
    a shift can outweigh the rest. `information` and `evidence` are the normal equations, and
    `size` is the total of what was divided out, over `count` residuals.
    """

    def __init__(self, indices: "Sequence[int]") -> None:
        self._indices = indices
        self._clear()

    def _clear(self) -> None:
        self.information: Matrix = (ZERO,) * 3
        self.evidence: Vector = ZERO
        self.size = self.count = 0.0

    def add(self, residual: "Vector", slopes: "Slopes", variance: float, kept: float) -> None:
        """`variance` is the one expected on each axis. The share `kept` of the past remains."""
        own = [slopes[index] for index in self._indices]
        size = sqrt((variance + squared(residual) / 3) / 2)
        self.information = [
            plus_times(apply(own, slope), kept, old) for old, slope in zip(self.information, own)
        ]
        self.evidence = plus_times(times(1 / size, apply(own, residual)), kept, self.evidence)
        self.size, self.count = kept * self.size + size, kept * self.count + 1

    def shift(self) -> "tuple[float, float]":
        """How far the parameters seem to have moved, and the chi-squared that this explains."""
        (xx, _, _), (xy, yy, _), (xz, yz, zz) = self.information
        total = xx + yy + zz
        if not total > 0:
            return 0.0, 0.0
        lower = [[xx], [xy, yy], [xz, yz, zz], list(self.evidence) + [0.0]]
        lower = [[value / total for value in row] for row in lower]
        for row in lower[:-1]:
            row[-1] += _RIDGE
        factor = cholesky(lower)
        if len(factor) < len(lower):
            return 0.0, 0.0
        distance = norm(backward(factor[:-1], factor[-1])) * self.size / self.count
        return distance, -factor[-1][-1] * total

    def reopen_if_moved(self, estimate: "Estimate", chi_squared: float, least: float) -> bool:
        """Doubt the parameters enough to learn them again, if the shift passes both limits."""
        distance, found = self.shift()
        if found < chi_squared or distance < least:
            return False
        estimate.loosen(self._indices, distance * distance, distance * distance)
        self._clear()
        return True
