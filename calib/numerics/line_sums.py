"""Float sums for a straight line, kept about the best line so far.

Summing residuals rather than readings leaves nothing to cancel at solve time,
so the residual survives 32-bit floats however well the line fits.
"""

from calib.numerics import LARGEST, fold, moved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class LineSums:
    """With x measured from `x0`, and r = y - y0 - slope * x:

    `block` holds the weighted sums of 1, xx, rr, x, r and xr since the last fold,
    and `totals` the first three of them before it. `boost` is the share by which
    forgetting has raised the newest sample's weight since then.
    """

    STATE = "count skipped fold_at boost x0 y0 slope totals block"

    def __init__(self, fading: "Any") -> None:
        self.fading = fading
        self.count = self.skipped = self.fold_at = 0
        self.boost = self.x0 = self.y0 = self.slope = 0.0
        self.totals = [0.0] * 3
        self.block = [0.0] * 6

    def add(self, x: float, y: float, weight: float = 1.0) -> bool:
        across = x - self.x0
        if self._add(across, y - self.y0 - self.slope * across, weight):
            return True
        return self._add_slowly(x, y, weight)

    def _add(self, x: float, r: float, weight: float) -> bool:
        wx = weight * x
        wr = weight * r
        xr = wx * r
        x *= wx
        r *= wr
        sums = self.totals
        # A sample that outweighs all before it would cancel later. NaN fails here too.
        if self.count < self.fold_at and x <= sums[1] and r <= sums[2] and 0.0 < weight <= sums[0]:
            sums = self.block
            sums[0] = sums[0] + weight
            sums[1] = sums[1] + x
            sums[2] = sums[2] + r
            sums[3] = sums[3] + wx
            sums[4] = sums[4] + wr
            sums[5] = sums[5] + xr
            self.count += 1
            return True
        return False

    def _add_slowly(self, x: float, y: float, weight: float) -> bool:
        # Integers may be as far from zero as they like; their spread counts from the first.
        size = float(weight)
        for value, origin in ((x, self.x0), (y, self.y0)):
            if self.count or isinstance(value, float) or abs(value) > 10 * LARGEST:
                size += weight * (value - origin) / LARGEST * (value - origin)
        # The limit leaves room to add up a hundred million such squares.
        if not (weight > 0 and size < LARGEST / 1e6):
            self.skipped += 1
            return False
        one = LineSums(None)
        one.count, one.totals[0] = 1, float(weight)
        one.x0, one.y0 = moved(x, 0, x), moved(y, 0, y)
        self.merge(one)
        return True

    def merge(self, other: "LineSums") -> None:
        """Add the samples of `other`, which has some and is used up."""
        for part in (self, other):
            fold(part.totals, part.block, part.boost / (1 + part.boost))
            part.boost = 0.0
        fold(self.totals, self.block, self.fading.lost(other.count) if self.fading else 0)
        if not self.totals[0]:
            self.x0, self.y0 = other.x0, other.y0
        # Find the joint line first and move both parts onto it: that only adds to the squares.
        _, _, _, x, y, xx, slope, _, weight = self.line()
        _, x0, y0, other_x, other_y, other_xx, other_slope, _, more = other.line()
        share = more / ((weight + more) or 1)
        across = (x0 - self.x0) + (other_x - x)
        up = (y0 - self.y0) + (other_y - y)
        xx, other_xx, pull = xx * (1 - share), other_xx * share, (1 - share) * share * across
        joint = xx + other_xx + pull * across
        slope = (xx * slope + other_xx * other_slope + pull * up) / joint if joint > 0 else 0.0
        x0, y0 = moved(self.x0, x + share * across, x0), moved(self.y0, y + share * up, y0)
        for part in (self, other):
            weight, xx, rr, x, r, xr = part.block
            total = weight + part.totals[0]
            tilt = slope - part.slope
            turned = tilt * (xx + part.totals[1])
            rr += tilt * (turned - 2 * xr)
            r -= tilt * x
            across = x0 - part.x0
            up = (y0 - part.y0) - slope * across
            new_x, new_r = x - across * total, r - up * total
            xr -= turned + across * r + up * new_x
            part.block = [
                weight,
                xx - across * (x + new_x),
                rr - up * (r + new_r),
                new_x,
                new_r,
                xr,
            ]
        self.x0, self.y0, self.slope = x0, y0, slope
        for index in range(6):
            self.block[index] += other.block[index] + (other.totals[index] if index < 3 else 0)
        fold(self.totals, self.block, 0)
        self.count += other.count
        self.fold_at = self.count + int(
            min(self.count, self.fading.half_life if self.fading else 256, 256)
        )

    def line(self) -> "tuple[float, ...]":
        """Count, origin, the means from it, variance of x, slope, mean squared residual, weight."""
        weight, xx, rr, x, r, xr = self.block
        weight += self.totals[0]
        total = weight if weight > 0 else 1
        x, r = x / total, r / total
        xx = (xx + self.totals[1]) / total - x * x
        xr = xr / total - x * r
        tilt = xr / xx if xx > 0 else 0.0
        rr = max((rr + self.totals[2]) / total - r * r - tilt * xr, 0.0)
        return (
            self.count,
            self.x0,
            self.y0,
            x,
            r + self.slope * x,
            xx,
            self.slope + tilt,
            rr,
            weight,
        )
