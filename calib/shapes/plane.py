"""The per-sample update of the moment sums in two dimensions, written out for speed."""

from calib.base import const
from calib.shapes.sums import MomentSums

# Where each monomial's sum is, in the order of `monomials.Layout`.
_WEIGHT = const(0)
_X = const(1)
_Y = const(2)
_XX = const(3)
_XY = const(4)
_YY = const(5)
_XXX = const(6)
_XXY = const(7)
_XYY = const(8)
_YYY = const(9)
_XXXX = const(10)
_XXXY = const(11)
_XXYY = const(12)
_XYYY = const(13)
_YYYY = const(14)


def _accumulate(sums: "list[float]", weight: float, x: float, y: float) -> None:
    """Each monomial is one multiplication from an earlier one."""
    sums[_WEIGHT] = sums[_WEIGHT] + weight
    term = y if weight == 1 else weight * y  # On a board, every product is a new object.
    sums[_Y] = sums[_Y] + term
    term *= y
    sums[_YY] = sums[_YY] + term
    term *= y
    sums[_YYY] = sums[_YYY] + term
    term *= y
    sums[_YYYY] = sums[_YYYY] + term
    weight = x if weight == 1 else weight * x
    sums[_X] = sums[_X] + weight
    term = weight * y
    sums[_XY] = sums[_XY] + term
    term *= y
    sums[_XYY] = sums[_XYY] + term
    term *= y
    sums[_XYYY] = sums[_XYYY] + term
    weight *= x
    sums[_XX] = sums[_XX] + weight
    term = weight * y
    sums[_XXY] = sums[_XXY] + term
    term *= y
    sums[_XXYY] = sums[_XXYY] + term
    weight *= x
    sums[_XXX] = sums[_XXX] + weight
    term = weight * y
    sums[_XXXY] = sums[_XXXY] + term
    weight *= x
    sums[_XXXX] = sums[_XXXX] + weight


class PlaneSums(MomentSums):
    dimensions = 2

    def squared_step(self, point: "tuple[float, ...]") -> float:
        x, y = point
        x -= self.last[0]
        y -= self.last[1]
        return x * x + y * y

    def add(self, x: float, y: float, weight: float) -> bool:
        weight = self.admit((x, y), weight)
        if not weight:
            return False
        x = (x - self.origin[0]) * self.scale
        y = (y - self.origin[1]) * self.scale
        _accumulate(self.block, weight, x, y)
        return True
