"""Noticing that an offset or a bias has moved, from the pattern in the recent residuals."""

from math import sqrt

from calib.numerics.rotation import (
    IDENTITY,
    ZERO,
    apply,
    inner,
    inverse,
    norm,
    plus_times,
    squared,
    times,
)
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.numerics.kalman import Estimate
    from calib.numerics.rotation import Matrix, Vector

# Of the total information: it keeps a direction with none from taking any shift.
_RIDGE_SHARE = 0.002
_RIDGE = [times(_RIDGE_SHARE, row) for row in IDENTITY]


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

    def add(self, residual: "Vector", slopes: "Matrix", variance: float, kept: float) -> None:
        """`variance` is the one expected on each axis. The share `kept` of the past remains."""
        size = sqrt((variance + squared(residual) / 3) / 2)
        old = self.information
        self.information = (
            plus_times(apply(slopes, slopes[0]), kept, old[0]),
            plus_times(apply(slopes, slopes[1]), kept, old[1]),
            plus_times(apply(slopes, slopes[2]), kept, old[2]),
        )
        self.evidence = plus_times(times(1 / size, apply(slopes, residual)), kept, self.evidence)
        self.size, self.count = kept * self.size + size, kept * self.count + 1

    def shift(self) -> "tuple[float, float]":
        """How far the parameters seem to have moved, and the chi-squared that this explains."""
        x, y, z = self.information
        total = x[0] + y[1] + z[2]
        if not total > 0:
            return 0.0, 0.0
        ridged = [plus_times(a, 1 / total, b) for a, b in zip(_RIDGE, self.information)]
        shift = times(1 / total, apply(inverse(ridged), self.evidence))
        return norm(shift) * self.size / self.count, inner(shift, self.evidence)

    def reopen_if_moved(self, estimate: "Estimate", chi_squared: float, least: float) -> bool:
        """Doubt the parameters enough to learn them again, if the shift passes both limits."""
        distance, found = self.shift()
        if found < chi_squared or distance < least:
            return False
        estimate.loosen(self._indices, distance * distance, distance * distance)
        self._clear()
        return True
