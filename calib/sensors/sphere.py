"""Readings that lie on a sphere once they are corrected: gravity at rest, or the Earth's field.

With S the stretch, c the centre and k its slope with temperature, a row is |S(p - c - k·t)| - r.
All is in the readings' own unit.
"""

from calib.numerics import Stateful, const
from calib.numerics.regression import Estimate
from calib.numerics.triangular import dot, forward
from calib.numerics.vectors import apply, minus, plus, unit
from calib.sensors.iron import ROOT_THIRD, stretch_matrix

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics import Slices
    from calib.numerics.vectors import Vector

# The parameters' places, after the five of the stretch. A magnetometer has no slope.
RADIUS = const(5)
CENTER = const(6)
SLOPE = const(9)


class Sphere(Stateful):
    """`older` has the prior, and the rows that are past recall. Every row is measured from its
    values. `values` and `errors` are the whole estimate, with any rows that are still on trial.
    """

    SAVED = "older values errors"

    def __init__(self, sds: "Sequence[float]") -> None:
        self.older = Estimate(sds)
        self.values, self.errors = self.older.values[:], self.older.errors[:]
        self.after_loading()

    def after_loading(self) -> None:
        self.matrix = stretch_matrix(self.values)
        self._root: list[Any] = []

    def put(self, first: int, values: "Sequence[float]", sds: "Sequence[float]") -> None:
        """Replace the prior of some parameters, before there are any rows."""
        self.older.put(first, values, sds)
        self.values, self.errors = self.older.values[:], self.older.errors[:]
        self.after_loading()

    def row(
        self, point: "Vector", warmth: float, way: "Vector | None" = None
    ) -> "tuple[list[float], float]":
        """The slopes, and the point's distance outside the sphere: along a unit `way`, if given.

        `warmth` is t, in °C.
        """
        values = self.values
        point = minus(point, values[CENTER:])
        if warmth:
            point = plus(point, values[SLOPE:], -warmth)
        corrected = apply(self.matrix, point)
        (x, y, z), (a, b, c) = point, way or unit(corrected)
        length = dot(corrected, (a, b, c))
        xx, yy = a * x, b * y
        slopes = [xx - yy, (xx + yy - 2 * c * z) * ROOT_THIRD, b * z + c * y, c * x + a * z]
        slopes += [a * y + b * x, -1.0, -a, -b, -c, -warmth * a, -warmth * b, -warmth * c]
        return slopes, length - values[RADIUS]

    def moved(self) -> "list[float]":
        """From the older values to today's. A row's miss less this, times its slopes, is theirs."""
        return [new - old for new, old in zip(self.values, self.older.values)]

    def doubt(self, slopes: "Sequence[float]") -> float:
        """The variance of a row's prediction."""
        if self._root:
            parts = forward(self._root, slopes)
        else:  # Near enough, until the next solve.
            parts = [slope * error for slope, error in zip(slopes, self.errors)]
        return dot(parts, parts)

    def evidence(self, change: "Sequence[float]") -> float:
        """The χ² of a change in the parameters, just after a solve."""
        parts = [0.0] * len(change)
        for row, value in zip(self._root, change):
            for at, entry in enumerate(row):
                parts[at] += entry * value
        return dot(parts, parts)

    def solve(self, estimate: Estimate) -> "Slices[None]":
        """Take the answer of a copy of `older`, to which the rows on trial have been added."""
        root = yield from estimate.solve()
        self.values, self.errors = estimate.values, estimate.errors
        self.after_loading()
        self._root = root
