"""Float sums for a straight line, kept about the best line so far.

Summing residuals rather than readings leaves nothing to cancel at solve time,
so the residual survives 32-bit floats however well the line fits.
"""

from calib.numerics import LARGEST, Stateful, const
from calib.sums import FloatSums, LineSummary, fold, shifted_origin

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.sums.fading import Fading

_LONGEST_BLOCK = const(256)  # Samples. A longer block would gather more rounding.
# Of a sample's weight and squares, in units of LARGEST. It leaves room to add up 1e8 of them.
_LARGEST_SIZE = LARGEST / 1e6


class _Totals(Stateful):
    """The weighted sums of 1, x², r², and the squared steps from one r to the next."""

    SAVED = "weight xx rr steps"
    weight = xx = rr = steps = 0.0


class _Block(_Totals):
    """Those, and the weighted sums of x, r and xr."""

    SAVED = "weight xx rr steps x r xr"
    x = r = xr = 0.0


class LineSums(FloatSums):
    """With x measured from `x0`, and the residual r = y - y0 - slope * x:

    New samples go into `block`. When `count` reaches `fold_at`, the four sums that only grow
    are folded into `totals`; the others stay near zero, and stay in the block. `boost` is the
    share by which forgetting has raised the newest sample's weight since the last fold.
    `last_x` and `last_r` are that sample's, and `first_x` and `first_r` the oldest's.
    """

    SAVED = "count skipped fold_at boost x0 y0 slope first_x first_r last_x last_r totals block"

    def __init__(self, fading: "Fading | None" = None) -> None:
        super().__init__(fading)
        self.fold_at = 0
        self.boost = self.x0 = self.y0 = self.slope = 0.0
        self.first_x = self.first_r = self.last_x = self.last_r = 0.0
        self.totals, self.block = _Totals(), _Block()

    def add(self, x: float, y: float, weight: float) -> bool:
        across = x - self.x0
        if self._add_residual(across, y - self.y0 - self.slope * across, weight):
            return True
        return self._add_by_merging(x, y, weight)

    def _add_residual(self, x: float, r: float, weight: float) -> bool:
        """Add a sample to the block. False if it does not belong there."""
        step = r - self.last_r
        step *= step
        if weight == 1:  # On a board, every product is a new object.
            wx = x
            wr = r
        else:
            step *= weight
            wx = weight * x
            wr = weight * r
        xx = wx * x
        rr = wr * r
        sums: Any = self.totals
        # A sample that outweighs all before it would cancel later. NaN fails here too.
        if (
            self.count < self.fold_at
            and xx <= sums.xx
            and rr <= sums.rr
            and 0 < weight <= sums.weight
        ):
            sums = self.block
            sums.weight = sums.weight + weight
            sums.xx = sums.xx + xx
            sums.rr = sums.rr + rr
            sums.x = sums.x + wx
            sums.r = sums.r + wr
            sums.xr = sums.xr + wx * r
            sums.steps = sums.steps + step
            self.last_x = x
            self.last_r = r
            self.count += 1
            return True
        return False

    def _add_by_merging(self, x: float, y: float, weight: float) -> bool:
        # Integers may be as far from zero as they like; their spread counts from the first.
        size = float(weight)
        for value, origin in ((x, self.x0), (y, self.y0)):
            if self.count or isinstance(value, float) or abs(value) > 10 * LARGEST:
                size += weight * (value - origin) / LARGEST * (value - origin)
        if not (weight > 0 and size < _LARGEST_SIZE):
            self.skipped += 1
            return False
        one = LineSums()
        one.count, one.totals.weight = 1, float(weight)
        one.x0, one.y0 = shifted_origin(x, 0, x), shifted_origin(y, 0, y)
        self.merge(one)
        return True

    def merge(self, other: "LineSums") -> None:
        """Add the samples of `other`, as if they came later. `other` is used up."""
        self.skipped += other.skipped
        if not other.count:
            return
        if self.fading:
            for part in (self, other):
                part._fold(part.boost / (1 + part.boost))
                part.boost = 0.0
            self._fold(self.fading.lost(other.count))
        if not self.totals.weight + self.block.weight:
            self.x0, self.y0 = other.x0, other.y0
        # Moving both parts onto the joint line only adds to their squares, so nothing cancels.
        x0, y0, slope = _joint_line(self.line(), other.line())
        self._move(x0, y0, slope)
        other._move(x0, y0, slope)
        block, more = self.block, other.block
        block.weight += more.weight + other.totals.weight
        block.xx += more.xx + other.totals.xx
        block.rr += more.rr + other.totals.rr
        block.steps += more.steps + other.totals.steps
        if self.count:
            mean_weight = (more.weight + other.totals.weight) / other.count
            block.steps += mean_weight * (other.first_r - self.last_r) ** 2
        else:
            self.first_x, self.first_r = other.first_x, other.first_r
        self.last_x, self.last_r = other.last_x, other.last_r
        block.x += more.x
        block.r += more.r
        block.xr += more.xr
        self._fold(0)
        self.count += other.count
        longest = min(self.fading.half_life, _LONGEST_BLOCK) if self.fading else _LONGEST_BLOCK
        self.fold_at = self.count + int(min(self.count, longest))

    def _fold(self, lost: float) -> None:
        totals, block = self.totals, self.block
        grown = [totals.weight, totals.xx, totals.rr, totals.steps]
        recent = [block.weight, block.xx, block.rr, block.steps, block.x, block.r, block.xr]
        fold(grown, recent, lost)
        totals.weight, totals.xx, totals.rr, totals.steps = grown
        block.weight, block.xx, block.rr, block.steps, block.x, block.r, block.xr = recent
        block.weight = block.weight or 0  # A board adds whole weights to an integer for free.

    def _move(self, x0: float, y0: float, slope: float) -> None:
        """Measure x and the residuals from another line. The whole change goes into the block."""
        block = self.block
        weight = block.weight + self.totals.weight
        # First turn the line about its origin.
        turn = slope - self.slope
        turned_xr = turn * (block.xx + self.totals.xx)
        block.rr += turn * (turned_xr - 2 * block.xr)
        x, r = block.x, block.r - turn * block.x
        # Then move the origin.
        across = x0 - self.x0
        up = (y0 - self.y0) - slope * across
        block.x, block.r = x - across * weight, r - up * weight
        block.xr -= turned_xr + across * r + up * block.x
        block.xx -= across * (x + block.x)
        block.rr -= up * (r + block.r)
        self.first_r -= turn * self.first_x + up
        self.last_r -= turn * self.last_x + up
        self.first_x, self.last_x = self.first_x - across, self.last_x - across
        self.x0, self.y0, self.slope = x0, y0, slope

    def line(self) -> LineSummary:
        totals, block = self.totals, self.block
        weight = block.weight + totals.weight
        divisor = weight if weight > 0 else 1
        x, r = block.x / divisor, block.r / divisor
        xx = (block.xx + totals.xx) / divisor - x * x
        xr = block.xr / divisor - x * r
        turn = xr / xx if xx > 0 else 0.0
        rr = max((block.rr + totals.rr) / divisor - r * r - turn * xr, 0.0)
        y = r + self.slope * x
        slope, steps = self.slope + turn, (block.steps + totals.steps) / divisor
        return LineSummary(self.count, self.x0, self.y0, x, y, xx, slope, rr, weight, steps)


class FadingLineSums(LineSums):
    """With forgetting. It is a class apart so that a line without it pays nothing per sample."""

    fading: "Fading"

    def _add_residual(self, x: float, r: float, weight: float) -> bool:
        boost = self.boost + self.fading.growth * (1 + self.boost)
        if LineSums._add_residual(self, x, r, weight + weight * boost):
            self.boost = boost
            return True
        return False


def _joint_line(first: LineSummary, second: LineSummary) -> "tuple[float, float, float]":
    """The mean x, the mean y and the best slope of two sets of samples together."""
    share = second.weight / ((first.weight + second.weight) or 1)
    across = (second.x0 - first.x0) + (second.mean_x - first.mean_x)
    up = (second.y0 - first.y0) + (second.mean_y - first.mean_y)
    first_xx, second_xx = first.variance_x * (1 - share), second.variance_x * share
    between = (1 - share) * share * across
    xx = first_xx + second_xx + between * across
    xy = first_xx * first.slope + second_xx * second.slope + between * up
    return (
        shifted_origin(first.x0, first.mean_x + share * across, second.x0),
        shifted_origin(first.y0, first.mean_y + share * up, second.y0),
        xy / xx if xx > 0 else 0.0,
    )
