"""A triangular factor over the powers of one or more inputs, about a moving origin."""

from math import frexp, ldexp

from calib.numerics import LARGEST, moved
from calib.numerics.factor import Factor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics.fading import Fading


def as_list(x: "Any") -> "list[float]":
    """The inputs in a sequence, or in one number."""
    try:
        return list(x)
    except TypeError:
        return [x]


def features(
    xs: "Sequence[float]", origin: "Sequence[float]", scales: "Sequence[float]", degree: int
) -> "list[float]":
    """1, then the powers 1 to `degree` of each (x - origin) * scale."""
    if len(xs) != len(scales):
        raise ValueError("expected %d inputs, got %d" % (len(scales), len(xs)))
    row = [1.0]
    for x, start, scale in zip(xs, origin, scales):
        value = float(x - start) * scale
        power = 1.0
        for _ in range(degree):
            power *= value
            row.append(power)
    return row


class PowerSums:
    """Rows of `features` followed by y - origin[-1].

    With `through_origin` the constant column is zero and the origin stays at zero.
    """

    STATE = "count skipped origin scales factor"

    def __init__(
        self, inputs: int, degree: int, fading: "Fading | None", through_origin: bool = False
    ) -> None:
        self.inputs, self.degree, self.through_origin = inputs, degree, through_origin
        self.fading = fading
        self._loss = fading and fading.lost(1)
        self.count = self.skipped = 0
        self.origin = [0.0] * (inputs + 1)
        self.scales = [ldexp(1, 60)] * inputs
        self.factor = Factor(inputs * degree + 2)

    def features(self, xs: "Sequence[float]") -> "list[float]":
        row = features(xs, self.origin, self.scales, self.degree)
        row[0] = float(not self.through_origin)
        return row

    def add(self, xs: "Sequence[float]", y: float, weight: float = 1.0) -> bool:
        sample = list(xs) + [y]
        if len(xs) != self.inputs:
            raise ValueError("expected %d inputs, got %d" % (self.inputs, len(xs)))
        # Integers may be as far from zero as they like; their spread counts from the first.
        size = y - self.origin[-1] if self.count or isinstance(y, float) else 0
        finite = 0 < weight < LARGEST and all(abs(value) < LARGEST * 10 for value in sample)
        if not (finite and weight * size / LARGEST * size < LARGEST / 1e6):
            self.skipped += 1
            return False
        if not (self.count or self.through_origin):
            self.origin = [moved(value, 0, value) for value in sample]
        elif not self.count & (self.count - 1) or not self.count % 64:
            self._recenter(sample)
        for index in range(self.inputs):
            self._reach(index, abs(sample[index] - self.origin[index]))
        if self._loss:
            self.factor.forget(self._loss)
        self.factor.update(self.features(xs) + [float(y - self.origin[-1])], weight)
        self.count += 1
        return True

    def _reach(self, index: int, distance: float) -> None:
        """Enlarge an input's unit, if need be, so that no power of `distance` can overflow."""
        if distance * self.scales[index] > 2:
            self._rescale(index, ldexp(1, -frexp(distance)[1]))

    def _rescale(self, index: int, scale: float) -> None:
        ratio = scale / self.scales[index]
        self.scales[index] = scale
        factor, first = self.factor, index * self.degree
        powers = [0] * factor.size
        powers[first + 1 : first + self.degree + 1] = list(range(1, self.degree + 1))
        # Rebuilt rather than scaled in place, where an underflowed pivot would overflow its row.
        self.factor = Factor(factor.size)
        for i in range(factor.size):
            root = max(factor.pivot(i), 0) ** 0.5
            row = [root * value for value in factor.row(i)]
            for j in range(i, factor.size):
                for _ in range(powers[j]):
                    row[j] *= ratio
            self.factor.update(row, 1.0)

    def _recenter(self, sample: "Sequence[float]") -> None:
        if self.through_origin:
            return
        factor, origin = self.factor, self.origin[:]
        for index in range(self.inputs + 1):
            column = index * self.degree + 1
            mean = factor.cells[column]
            if mean * mean * factor.pivot(0) > factor.pivot(column):
                scale = self.scales[index] if index < self.inputs else 1
                origin[index] = moved(origin[index], mean / scale, sample[index])
        self._move(origin)

    def _move(self, origin: "list[float]") -> None:
        """Shift the powers in each row. U stays a unit triangle, and D does not change."""
        factor, degree = self.factor, self.degree
        factor.nudge(factor.size - 1, self.origin[-1] - origin[-1])
        for index in range(self.inputs):
            distance = (origin[index] - self.origin[index]) * self.scales[index]
            first = index * degree
            for i in range(first + degree if distance else 0):
                row = factor.row(i)
                powers = row[:1] + row[first + 1 : first + degree + 1]
                for done in range(degree):
                    for power in range(degree, done, -1):
                        powers[power] -= distance * powers[power - 1]
                for j in range(max(i, first) + 1, first + degree + 1):
                    factor.cells[factor.place(i, j)] = powers[j - first]
        self.origin = origin

    def merge(self, other: "PowerSums") -> None:
        """Add the samples of `other`, which has some and is used up."""
        if self.fading:
            self.factor.forget(self.fading.lost(other.count))
        if not self.count:
            self.origin = other.origin[:]
        origin = (self if self.factor.pivot(0) > other.factor.pivot(0) else other).origin
        for index in range(self.inputs):
            self._reach(index, abs(other.origin[index] - self.origin[index]))
            scale = min(self.scales[index], other.scales[index])
            for part in (self, other):
                if part.scales[index] != scale:
                    part._rescale(index, scale)
        self._move(origin)
        other._move(origin)
        self.factor.absorb(other.factor)
        self.count += other.count
