"""Float sums of every monomial up to degree four: all that a shape fit needs.

The sums are taken about an origin that follows the samples' mean, in a unit that
follows their spread, and in short blocks that are folded into compensated totals.
`plane_sums` and `space_sums` supply the per-sample update.
"""

from array import array
from math import frexp, ldexp, sqrt

from calib.numerics import EPSILON, LARGEST, fold
from calib.numerics.monomials import keys, rescale, shift

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class MomentSums:
    """`block` and `totals` hold the monomials of (p - origin) * scale, then the path length.

    The path is the sum of the steps between samples, in the samples' own unit. `boost` is the
    share by which forgetting has raised the newest sample's weight since the last fold.
    """

    STATE = "count skipped fold_at boost scale origin first last totals block"
    dimensions: int
    add: "Any"
    squared_step: "Any"

    def __init__(self, fading: "Any") -> None:
        self.fading = fading
        self.growth = fading and fading.growth
        self.layout = keys(self.dimensions)
        self.count = self.skipped = self.fold_at = 0
        self.boost = 0.0
        self.scale = ldexp(1, 60)
        self.origin: Any = (0.0,) * self.dimensions
        self.first = self.last = self.origin
        self.block = [0.0] * (len(self.layout) + 1)
        # An array is a quarter of a list's size, but slower; the block is read far more often.
        self.totals: Any = array("f" if EPSILON > 1e-10 else "d", self.block)

    def admit(self, point: "tuple[float, ...]", weight: float) -> float:
        """Count a sample and return its weight: zero if it is skipped."""
        step = sqrt(self.squared_step(point))
        # NaN and infinity fail the test of the step.
        if not (self.count < self.fold_at and step * self.scale < 16.0 and 0.0 < weight < LARGEST):
            if not self._make_room(point, weight):
                self.skipped += 1
                return 0
            if not self.count:
                step = 0.0
        self.last = point
        self.count += 1
        if self.growth:
            self.boost += self.growth * (1 + self.boost)
            weight += weight * self.boost
            step += step * self.boost
        self.block[-1] += step
        return weight

    def _make_room(self, point: "tuple[float, ...]", weight: float) -> bool:
        reach = 0.0
        for value, start in zip(point, self.origin):
            if not (0 < weight < LARGEST and abs(value) < LARGEST):
                return False
            reach = max(reach, abs(value - start))
        if not self.count:
            self.origin = self.first = tuple(map(float, point))
        self.settle(reach if self.count else 0)
        return True

    def settle(self, reach: float) -> None:
        """End the block, and pick a frame that can also hold a sample `reach` from the origin."""
        fold(self.totals, self.block, self.boost / (1 + self.boost))
        self.boost = 0.0
        # Short blocks at first, while the origin may still sit on a stray sample.
        longest = self.fading.half_life if self.fading else 100
        self.fold_at = self.count + int(min(self.count + 1, longest, 100))
        totals, scale = self.totals, self.scale
        if totals[0] > 0:
            origin, square, strayed = [], 0.0, 0.0
            for axis, start in enumerate(self.origin):
                mean = totals[1 + axis] / totals[0]
                origin.append(start + mean / scale)
                strayed += mean * mean
                square += abs(totals[self.dimensions + (1, 3, 6)[axis]] / totals[0])
            # The fourth powers are the first to overflow, and the first to underflow.
            fourth = sqrt(max(map(abs, totals[10 * self.dimensions - 10 : -1])) / totals[0])
            reach = max(reach, sqrt(max(square, fourth)) / scale)
            if reach and not 0.06 < reach * scale < 16:
                scale = ldexp(1, min(60, -frexp(reach)[1]))
            # Moving rounds every sum once, so it waits until the mean has strayed.
            self.move(origin if 16 * strayed > square else self.origin, scale)

    def move(self, origin: "Any", scale: float) -> None:
        offset = [(new - old) * scale for new, old in zip(origin, self.origin)]
        for sums in (self.totals, self.block):
            if scale != self.scale:
                rescale(sums, self.layout, scale / self.scale)
            shift(sums, self.layout, offset)
        self.origin, self.scale = origin, scale

    def snapshot(self) -> "tuple[int, Any, float, list[float], float]":
        """Count, origin, unit, the monomials' sums in that frame, and the mean step."""
        sums = self.block[:]
        for index, total in enumerate(self.totals):
            sums[index] += total
        steps: float = self.count
        if self.growth:
            steps = (1 + self.boost) * self.fading.lost(self.count) * (1 / self.growth + 1)
        return self.count, self.origin, 1 / self.scale, sums[:-1], sums[-1] / (steps or 1)
