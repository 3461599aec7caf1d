"""The per-sample update of the moment sums in two dimensions, written out for speed."""

from calib.numerics.moment_sums import MomentSums


def _accumulate(sums: "list[float]", weight: float, x: float, y: float) -> None:
    """Each monomial is one multiplication from an earlier one. `monomials` gives their places."""
    sums[0] = sums[0] + weight
    term = weight * y
    sums[2] = sums[2] + term
    term *= y
    sums[5] = sums[5] + term
    term *= y
    sums[9] = sums[9] + term
    term *= y
    sums[14] = sums[14] + term
    weight *= x
    sums[1] = sums[1] + weight
    term = weight * y
    sums[4] = sums[4] + term
    term *= y
    sums[8] = sums[8] + term
    term *= y
    sums[13] = sums[13] + term
    weight *= x
    sums[3] = sums[3] + weight
    term = weight * y
    sums[7] = sums[7] + term
    term *= y
    sums[12] = sums[12] + term
    weight *= x
    sums[6] = sums[6] + weight
    term = weight * y
    sums[11] = sums[11] + term
    weight *= x
    sums[10] = sums[10] + weight


class PlaneSums(MomentSums):
    dimensions = 2

    def squared_step(self, point: "tuple[float, ...]") -> float:
        x, y = point
        x -= self.last[0]
        y -= self.last[1]
        return x * x + y * y

    def add(self, x: float, y: float, weight: float = 1.0) -> bool:
        weight = self.admit((x, y), weight)
        if not weight:
            return False
        x = (x - self.origin[0]) * self.scale
        y = (y - self.origin[1]) * self.scale
        _accumulate(self.block, weight, x, y)
        return True
