"""Float sums of every monomial up to degree four: all that a shape fit needs.

The sums are taken about an origin that follows the samples' mean, in a unit that
follows their spread, and in short blocks that are folded into compensated totals.
`plane` and `space` supply the per-sample update.
"""

from math import frexp, ldexp, sqrt

from calib.accumulator import FloatSums, fold
from calib.base import LARGEST, const, float_array
from calib.shapes.monomials import HIGHEST_DEGREE, Moments, Tally, layout_of

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.fading import Fading

_WEIGHT = const(0)  # The place of the total weight, which is the sum of the monomial 1.
_PATH = const(-1)  # The place of the path's length, after the monomials.
_LONGEST_BLOCK = const(100)  # Samples. A longer block would gather more rounding.
# The unit is at least 2 to the minus this, so that its square fits any float.
_FINEST_UNIT = const(60)
# The spread, in units of the sums. Outside these limits, fourth powers need a new unit.
_LEAST_SPREAD, _MOST_SPREAD = 0.06, 16.0
_MOST_STRAYED = 1 / 16  # Of the mean square: how large the squared mean grows before a move.


class MomentSums(FloatSums):
    """`block` and `totals` hold the monomials of (p - origin) * scale, then the path's length.

    The path is the sum of the steps between samples, in the samples' own unit; `first` and
    `last` are its ends. The block ends when `count` reaches `fold_at`. `boost` is the share
    by which forgetting has raised the newest sample's weight since the last fold.
    """

    SAVED = "count skipped fold_at boost scale origin first last totals block tally"

    dimensions: int
    add: "Any"
    squared_step: "Any"

    def __init__(self, fading: "Fading | None") -> None:
        super().__init__(fading)
        self.layout = layout_of(self.dimensions)
        self.fold_at = 0
        self.boost = 0.0
        self._growth = fading and fading.growth
        self._set_scale(ldexp(1, _FINEST_UNIT))
        self.origin: Sequence[float] = (0.0,) * self.dimensions
        self.first = self.last = self.origin
        self.tally = Tally(self.dimensions)
        self.block = [0.0] * (len(self.layout.keys) + 1)
        # An array is a quarter of a list's size, but slower; the block is read far more often.
        self.totals = float_array(self.block)

    def _set_scale(self, scale: float) -> None:
        self.scale = scale
        self._longest_step = _MOST_SPREAD / scale

    def admit(self, point: "tuple[float, ...]", weight: float) -> float:
        """Count a sample and return its weight: zero if it is skipped."""
        step = sqrt(self.squared_step(point))
        # NaN and infinity fail the test of the step.
        if not (self.count < self.fold_at and step < self._longest_step and 0 < weight < LARGEST):
            if not self._make_room(point, weight):
                self.skipped += 1
                return 0
            if not self.count:
                step = 0.0
        if self._growth:
            self.boost += self._growth * (1 + self.boost)
            weight += weight * self.boost
            step += step * self.boost
        if step or not self.count:
            self.tally.note(point)
            self.block[_PATH] += step
        else:
            self.tally.repeats += 1 + self.boost
        self.last = point
        self.count += 1
        return weight

    def _make_room(self, point: "tuple[float, ...]", weight: float) -> bool:
        distance = 0.0
        for value, start in zip(point, self.origin):
            if not (0 < weight < LARGEST and abs(value) < LARGEST):
                return False
            distance = max(distance, abs(value - start))
        if not self.count:
            self.origin = self.first = tuple(map(float, point))
        self._end_block(distance if self.count else 0)
        return True

    def _fold(self, lost: float) -> None:
        fold(self.totals, self.block, lost)
        if lost:
            self.tally.forget(lost)

    def _end_block(self, distance: float) -> None:
        """Fold, and pick an origin and unit that can also hold a sample `distance` away."""
        self._fold(self.boost / (1 + self.boost))
        self.boost = 0.0
        # Short blocks at first, while the origin may still sit on a stray sample.
        longest = min(self.fading.half_life, _LONGEST_BLOCK) if self.fading else _LONGEST_BLOCK
        self.fold_at = self.count + int(min(self.count + 1, longest))
        totals, scale, layout = self.totals, self.scale, self.layout
        weight = totals[_WEIGHT]
        if not weight > 0:
            return
        origin, mean_square, squared_mean = [], 0.0, 0.0
        for axis, start in zip(layout.axes, self.origin):
            mean = totals[layout.places[axis]] / weight
            origin.append(start + mean / scale)
            squared_mean += mean * mean
            mean_square += abs(totals[layout.places[2 * axis]] / weight)
        # The fourth powers are the first to overflow, and the first to underflow.
        fourth_powers = totals[layout.places[HIGHEST_DEGREE * layout.axes[0]] : _PATH]
        fourth = sqrt(max(map(abs, fourth_powers)) / weight)
        distance = max(distance, sqrt(max(mean_square, fourth)) / scale)
        if distance and not _LEAST_SPREAD < distance * scale < _MOST_SPREAD:
            scale = ldexp(1, min(_FINEST_UNIT, -frexp(distance)[1]))
        # Moving rounds every sum once, so it waits until the mean has strayed.
        self._move(origin if squared_mean > _MOST_STRAYED * mean_square else self.origin, scale)

    def _move(self, origin: "Sequence[float]", scale: float) -> None:
        offset = [(new - old) * scale for new, old in zip(origin, self.origin)]
        for sums in (self.totals, self.block):
            if scale != self.scale:
                self.layout.rescale(sums, scale / self.scale)
            self.layout.shift(sums, offset)
        self.origin = origin
        self._set_scale(scale)

    def merge(self, other: "MomentSums") -> None:
        """Add the samples of `other`, as if they came later. `other` is used up."""
        self.skipped += other.skipped
        if not other.count:
            return
        if not self.count:
            self.origin = other.origin
            self.first = self.last = other.first
        gap = max(abs(b - a) for a, b in zip(self.origin, other.origin))
        self._end_block(gap)
        other._end_block(gap)
        if self.fading:
            self._fold(self.fading.lost(other.count))
        share = other.totals[_WEIGHT] / ((self.totals[_WEIGHT] + other.totals[_WEIGHT]) or 1)
        origin = [a + share * (b - a) for a, b in zip(self.origin, other.origin)]
        scale = min(self.scale, other.scale)
        self._move(origin, scale)
        other._move(origin, scale)
        for place in range(len(self.block)):
            self.block[place] += other.block[place] + other.totals[place]
        step = sqrt(self.squared_step(other.first))
        self.block[_PATH] += step * (1 - self.fading.lost(other.count - 1) if self.fading else 1)
        self.tally.merge(other.tally)
        if self.count and not step:
            self.tally.retract_repeat(other.first)
        self.last = other.last
        self.count += other.count
        self._end_block(0)

    def fill(
        self, count: int, origin: "Sequence[float]", monomials: "Sequence[float]", path: float
    ) -> None:
        """Fill empty sums with ones that were taken elsewhere, about `origin` and unscaled."""
        self.count, self.origin = count, origin
        self.block = list(monomials) + [path]
        self._set_scale(1.0)

    def moments(self) -> Moments:
        sums = self.block[:]
        for place, total in enumerate(self.totals):
            sums[place] += total
        steps: float = self.count
        if self.fading:
            steps = (1 + self.boost) * self.fading.lost(self.count) * (1 / self.fading.growth + 1)
        return Moments(
            self.count,
            self.effective_count(),
            self.origin,
            1 / self.scale,
            self.layout,
            sums[:_PATH],
            sums[_PATH],
            steps,
            self.tally,
        )

    def after_loading(self) -> None:
        super().after_loading()
        if not self.scale * LARGEST * 100 >= 1:
            raise ValueError("scale is too small for these floats")
        self._set_scale(self.scale)
