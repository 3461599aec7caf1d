"""The per-sample update of the moment sums in three dimensions, written out for speed."""

from calib.numerics.moment_sums import MomentSums


def _accumulate(sums: "list[float]", weight: float, x: float, y: float, z: float) -> None:
    """Each monomial is one multiplication from an earlier one. `monomials` gives their places."""
    sums[0] = sums[0] + weight
    term = weight * z
    sums[3] = sums[3] + term
    term *= z
    sums[9] = sums[9] + term
    term *= z
    sums[19] = sums[19] + term
    term *= z
    sums[34] = sums[34] + term
    row = weight * y
    sums[2] = sums[2] + row
    term = row * z
    sums[8] = sums[8] + term
    term *= z
    sums[18] = sums[18] + term
    term *= z
    sums[33] = sums[33] + term
    row *= y
    sums[6] = sums[6] + row
    term = row * z
    sums[16] = sums[16] + term
    term *= z
    sums[31] = sums[31] + term
    row *= y
    sums[13] = sums[13] + row
    term = row * z
    sums[28] = sums[28] + term
    row *= y
    sums[24] = sums[24] + row
    weight *= x
    sums[1] = sums[1] + weight
    term = weight * z
    sums[7] = sums[7] + term
    term *= z
    sums[17] = sums[17] + term
    term *= z
    sums[32] = sums[32] + term
    row = weight * y
    sums[5] = sums[5] + row
    term = row * z
    sums[15] = sums[15] + term
    term *= z
    sums[30] = sums[30] + term
    row *= y
    sums[12] = sums[12] + row
    term = row * z
    sums[27] = sums[27] + term
    row *= y
    sums[23] = sums[23] + row
    weight *= x
    sums[4] = sums[4] + weight
    term = weight * z
    sums[14] = sums[14] + term
    term *= z
    sums[29] = sums[29] + term
    row = weight * y
    sums[11] = sums[11] + row
    term = row * z
    sums[26] = sums[26] + term
    row *= y
    sums[22] = sums[22] + row
    weight *= x
    sums[10] = sums[10] + weight
    term = weight * z
    sums[25] = sums[25] + term
    row = weight * y
    sums[21] = sums[21] + row
    weight *= x
    sums[20] = sums[20] + weight


class SpaceSums(MomentSums):
    dimensions = 3

    def squared_step(self, point: "tuple[float, ...]") -> float:
        x, y, z = point
        x -= self.last[0]
        y -= self.last[1]
        z -= self.last[2]
        return x * x + y * y + z * z

    def add(self, x: float, y: float, z: float, weight: float = 1.0) -> bool:
        weight = self.admit((x, y, z), weight)
        if not weight:
            return False
        x = (x - self.origin[0]) * self.scale
        y = (y - self.origin[1]) * self.scale
        z = (z - self.origin[2]) * self.scale
        _accumulate(self.block, weight, x, y, z)
        return True
