"""A triangular factor over the powers of one or more inputs, about a moving origin."""

from math import frexp, ldexp, sqrt

from calib.accumulator import FloatSums, shifted_origin
from calib.base import LARGEST, const
from calib.curves.factor import Factor
from calib.polynomial import powers

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.fading import Fading

CONSTANT = const(0)  # The column of ones. Its pivot is the total weight.
# An input's first unit is 2 to the minus this; any spread then enlarges it.
_FINEST_UNIT = const(60)
_RECENTER_EVERY = const(64)  # Samples; before that, at each power of two.
# Of a sample's weighted square, in units of LARGEST. It leaves room to add up 1e8 of them.
_LARGEST_SIZE = LARGEST / 1e6


class PowerSums(FloatSums):
    """Rows of 1, the powers of each (x - origin) * scale, and y - y_origin.

    With `through_origin` the constant column is zero and the origins stay at zero.
    `step_variance` is the mean squared change from one weighted residual to the next.
    """

    SAVED = "count skipped origin y_origin scales factor step_variance last_residual"

    def __init__(
        self, inputs: int, degree: int, fading: "Fading | None", through_origin: bool = False
    ) -> None:
        super().__init__(fading)
        self.inputs, self.degree, self.through_origin = inputs, degree, through_origin
        self._loss = fading.lost(1) if fading else 0
        self.origin = [0.0] * inputs
        self.y_origin = 0.0
        self.scales = [ldexp(1, _FINEST_UNIT)] * inputs
        self.factor = Factor(inputs * degree + 2)
        self.step_variance = self.last_residual = 0.0

    def features(self, xs: "Sequence[float]") -> "list[float]":
        row = powers(xs, self.origin, self.scales, self.degree)
        if self.through_origin:
            row[CONSTANT] = 0.0
        return row

    def add(self, xs: "Sequence[float]", y: float, weight: float = 1) -> bool:
        if len(xs) != self.inputs:
            raise ValueError("expected %d inputs, got %d" % (self.inputs, len(xs)))
        if not self._can_hold(xs, y, weight):
            self.skipped += 1
            return False
        if not self.through_origin:
            if not self.count:
                self.origin = [shifted_origin(x, 0, x) for x in xs]
                self.y_origin = shifted_origin(y, 0, y)
            elif not self.count & (self.count - 1) or not self.count % _RECENTER_EVERY:
                self._recenter(xs, y)
        for index in range(self.inputs):
            self._widen(index, abs(xs[index] - self.origin[index]))
        if self._loss:
            self.factor.forget(self._loss)
        row = self.features(xs)
        row.append(float(y - self.y_origin))
        weight = self.factor.update(row, weight)
        residual = row[-1] * sqrt(weight)
        step, self.last_residual = residual - self.last_residual, residual
        self.count += 1
        self.step_variance += (step * step - self.step_variance) / self.faded(self.count)
        return True

    def faded(self, count: int) -> float:
        """The total weight of this many samples of weight one."""
        return self.fading.lost(count) / self._loss if self.fading else count

    def squared_steps(self) -> float:
        return self.step_variance * self.faded(self.count)

    def _can_hold(self, xs: "Sequence[float]", y: float, weight: float) -> bool:
        # Integers may be as far from zero as they like; their spread counts from the first.
        limit = LARGEST * 10
        for x in xs:
            if not abs(x) < limit:
                return False
        if not (0 < weight < LARGEST and abs(y) < limit):
            return False
        y = y - self.y_origin if self.count or isinstance(y, float) else 0
        return weight * y / LARGEST * y < _LARGEST_SIZE

    def _widen(self, index: int, distance: float) -> None:
        """Enlarge an input's unit, if need be, so that no power of `distance` can overflow."""
        if distance * self.scales[index] > 2:
            self._rescale(index, ldexp(1, -frexp(distance)[1]))

    def _rescale(self, index: int, scale: float) -> None:
        ratio = scale / self.scales[index]
        self.scales[index] = scale
        factor, before = self.factor, index * self.degree
        # Rebuilt rather than scaled in place, where an underflowed pivot would overflow its row.
        self.factor = Factor(factor.size)
        for i in range(factor.size):
            root = max(factor.pivot(i), 0) ** 0.5
            row = [root * value for value in factor.row(i)]
            for power in range(1, self.degree + 1):
                for _ in range(power):
                    row[before + power] *= ratio
            self.factor.update(row, 1.0)

    def _recenter(self, xs: "Sequence[float]", y: float) -> None:
        origin = [
            self._centered(self.origin[index], index * self.degree + 1, self.scales[index], x)
            for index, x in enumerate(xs)
        ]
        self._move(origin, self._centered(self.y_origin, self.factor.size - 1, 1, y))

    def _centered(self, origin: float, column: int, scale: float, sample: float) -> float:
        """A column's origin, moved to its mean once that is further off than its spread."""
        factor = self.factor
        mean = factor.cells[factor.place(CONSTANT, column)]
        if mean * mean * factor.pivot(CONSTANT) > factor.pivot(column):
            return shifted_origin(origin, mean / scale, sample)
        return origin

    def _move(self, origin: "list[float]", y_origin: float) -> None:
        """Shift the powers in each row. U stays a unit triangle, and D does not change."""
        factor, degree = self.factor, self.degree
        factor.nudge(factor.place(CONSTANT, factor.size - 1), self.y_origin - y_origin)
        for index in range(self.inputs):
            distance = (origin[index] - self.origin[index]) * self.scales[index]
            before = index * degree
            for i in range(before + degree if distance else 0):
                row = factor.row(i)
                by_power = [row[CONSTANT]] + row[before + 1 : before + degree + 1]
                for done in range(degree):
                    for power in range(degree, done, -1):
                        by_power[power] -= distance * by_power[power - 1]
                for j in range(max(i, before) + 1, before + degree + 1):
                    factor.cells[factor.place(i, j)] = by_power[j - before]
        self.origin, self.y_origin = origin, y_origin

    def merge(self, other: "PowerSums") -> None:
        """Add the samples of `other`, as if they came later. `other` is used up."""
        self.skipped += other.skipped
        if not other.count:
            return
        if self.fading:
            self.factor.forget(self.fading.lost(other.count))
        if not self.count:
            self.origin, self.y_origin = other.origin[:], other.y_origin
        heavier = self if self.factor.pivot(CONSTANT) > other.factor.pivot(CONSTANT) else other
        origin, y_origin = heavier.origin, heavier.y_origin
        for index in range(self.inputs):
            self._widen(index, abs(other.origin[index] - self.origin[index]))
            scale = min(self.scales[index], other.scales[index])
            for part in (self, other):
                if part.scales[index] != scale:
                    part._rescale(index, scale)
        self._move(origin, y_origin)
        other._move(origin, y_origin)
        kept = 1 - self.fading.lost(other.count) if self.fading else 1
        steps = kept * self.squared_steps() + other.squared_steps()
        apart = self.factor.residual_squares() + other.factor.residual_squares()
        self.factor.absorb(other.factor)
        self.count += other.count
        # Each part's steps leave out the samples that fixed its own curve.
        free = self.faded(self.count) - 2 * (self.factor.size - 1)
        missing = 2 * (self.factor.residual_squares() - apart)
        steps += min(missing, steps * self.factor.size / free) if free > 0 and steps else missing
        self.step_variance, self.last_residual = steps / self.faded(self.count), other.last_residual


class CurveSums(PowerSums):
    """The sums of a polynomial in one input, which `add` takes as a number."""

    def add(self, x: float, y: float, weight: float = 1) -> bool:  # type: ignore[override]
        return PowerSums.add(self, (x,), y, weight)
