"""The per-sample update of the moment sums in three dimensions, written out for speed."""

from calib.base import const
from calib.shapes.sums import MomentSums

# Where each monomial's sum is, in the order of `monomials.Layout`.
_WEIGHT = const(0)
_X = const(1)
_Y = const(2)
_Z = const(3)
_XX = const(4)
_XY = const(5)
_YY = const(6)
_XZ = const(7)
_YZ = const(8)
_ZZ = const(9)
_XXX = const(10)
_XXY = const(11)
_XYY = const(12)
_YYY = const(13)
_XXZ = const(14)
_XYZ = const(15)
_YYZ = const(16)
_XZZ = const(17)
_YZZ = const(18)
_ZZZ = const(19)
_XXXX = const(20)
_XXXY = const(21)
_XXYY = const(22)
_XYYY = const(23)
_YYYY = const(24)
_XXXZ = const(25)
_XXYZ = const(26)
_XYYZ = const(27)
_YYYZ = const(28)
_XXZZ = const(29)
_XYZZ = const(30)
_YYZZ = const(31)
_XZZZ = const(32)
_YZZZ = const(33)
_ZZZZ = const(34)


def _accumulate(sums: "list[float]", weight: float, x: float, y: float, z: float) -> None:
    """Each monomial is one multiplication from an earlier one."""
    sums[_WEIGHT] = sums[_WEIGHT] + weight
    term = z if weight == 1 else weight * z  # On a board, every product is a new object.
    sums[_Z] = sums[_Z] + term
    term *= z
    sums[_ZZ] = sums[_ZZ] + term
    term *= z
    sums[_ZZZ] = sums[_ZZZ] + term
    term *= z
    sums[_ZZZZ] = sums[_ZZZZ] + term
    row = weight * y
    sums[_Y] = sums[_Y] + row
    term = row * z
    sums[_YZ] = sums[_YZ] + term
    term *= z
    sums[_YZZ] = sums[_YZZ] + term
    term *= z
    sums[_YZZZ] = sums[_YZZZ] + term
    row *= y
    sums[_YY] = sums[_YY] + row
    term = row * z
    sums[_YYZ] = sums[_YYZ] + term
    term *= z
    sums[_YYZZ] = sums[_YYZZ] + term
    row *= y
    sums[_YYY] = sums[_YYY] + row
    term = row * z
    sums[_YYYZ] = sums[_YYYZ] + term
    row *= y
    sums[_YYYY] = sums[_YYYY] + row
    weight = x if weight == 1 else weight * x
    sums[_X] = sums[_X] + weight
    term = weight * z
    sums[_XZ] = sums[_XZ] + term
    term *= z
    sums[_XZZ] = sums[_XZZ] + term
    term *= z
    sums[_XZZZ] = sums[_XZZZ] + term
    row = weight * y
    sums[_XY] = sums[_XY] + row
    term = row * z
    sums[_XYZ] = sums[_XYZ] + term
    term *= z
    sums[_XYZZ] = sums[_XYZZ] + term
    row *= y
    sums[_XYY] = sums[_XYY] + row
    term = row * z
    sums[_XYYZ] = sums[_XYYZ] + term
    row *= y
    sums[_XYYY] = sums[_XYYY] + row
    weight *= x
    sums[_XX] = sums[_XX] + weight
    term = weight * z
    sums[_XXZ] = sums[_XXZ] + term
    term *= z
    sums[_XXZZ] = sums[_XXZZ] + term
    row = weight * y
    sums[_XXY] = sums[_XXY] + row
    term = row * z
    sums[_XXYZ] = sums[_XXYZ] + term
    row *= y
    sums[_XXYY] = sums[_XXYY] + row
    weight *= x
    sums[_XXX] = sums[_XXX] + weight
    term = weight * z
    sums[_XXXZ] = sums[_XXXZ] + term
    row = weight * y
    sums[_XXXY] = sums[_XXXY] + row
    weight *= x
    sums[_XXXX] = sums[_XXXX] + weight


class SpaceSums(MomentSums):
    dimensions = 3

    def squared_step(self, point: "tuple[float, ...]") -> float:
        x, y, z = point
        x -= self.last[0]
        y -= self.last[1]
        z -= self.last[2]
        return x * x + y * y + z * z

    def add(self, x: float, y: float, z: float, weight: float) -> bool:
        weight = self.admit((x, y, z), weight)
        if not weight:
            return False
        x = (x - self.origin[0]) * self.scale
        y = (y - self.origin[1]) * self.scale
        z = (z - self.origin[2]) * self.scale
        _accumulate(self.block, weight, x, y, z)
        return True
