"""Readings that lie on a sphere once they are corrected: gravity at rest, or the Earth's field.

A sensor's gains and cross-axis terms, such as soft iron, are five parameters: x against y, z
against both, and the shears yz, zx and xy. None changes the mean gain, and one prior for all five
favours no direction. With S their matrix, c the centre and k its slope with temperature, a
measurement is |S(p - c - k·t)| = r. All is in the readings' own unit.
"""

from math import sqrt

from calib.base import Stateful, const
from calib.numerics import dot, eigenvalues, forward
from calib.numerics.regression import Estimate
from calib.numerics.vectors import apply, minus, plus, times, unit
from calib.shapes import EllipsoidResult

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Matrix, Vector


ROOT_THIRD = const(0.57735027)
SOFT_IRON_SD = const(0.04)  # Of each term of a magnetometer's, in phones and common parts.
_CHANCE = const(8)  # The χ² that a few terms reach by their errors alone.

DISTURBANCE = const(0.14)  # Of the field as it lately is. Indoors, it varies nearly this much.
WRONG_FIELD = "The readings are far from the size of `field`: check its unit."
DISTURBED = "The field is disturbed: move away from magnets and steel, and keep turning."


def soft_iron_matrix(soft_iron: "Vector") -> "tuple[tuple[float, ...], ...]":
    """The correction, from the first five of some parameters."""
    across, along, yz, zx, xy = soft_iron[:5]
    along *= ROOT_THIRD
    return (1 + along + across, xy, zx), (xy, 1 + along - across, yz), (zx, yz, 1 - 2 * along)


def soft_iron_of(matrix: "Matrix") -> "list[float]":
    (xx, xy, zx), (_, yy, yz), (_, _, zz) = matrix
    unit = 3 / (xx + yy + zz)
    return [
        unit * part for part in ((xx - yy) / 2, (xx + yy - 2 * zz) * ROOT_THIRD / 2, yz, zx, xy)
    ]


def ellipsoid_result(
    count: int,
    residual_sd: float,
    radius: float,
    center: "Vector",
    center_error: "Vector",
    soft_iron: "Vector",
    soft_iron_error: "Vector",
) -> EllipsoidResult:
    """`radius` is the readings' length once the soft iron is corrected."""
    matrix = soft_iron_matrix(soft_iron)
    gains = eigenvalues(matrix)
    unit = (gains[0] * gains[1] * gains[2]) ** (-1 / 3)
    across, along, yz, zx, xy = soft_iron_error[:5]
    gain = sqrt(across * across + along * along / 3)
    radius_error = min(max(center_error), radius)
    return EllipsoidResult(
        count=count,
        residual_sd=residual_sd,
        center=tuple(center),
        center_error=tuple(center_error),
        radius=radius * unit,
        radius_error=radius_error,
        axes=tuple([radius / gain for gain in gains]),
        axes_error=(radius_error + gain * radius,) * 3,
        matrix=tuple([times(unit, row) for row in matrix]),
        matrix_error=((gain, xy, zx), (xy, gain, yz), (zx, yz, 2 * ROOT_THIRD * along)),
    )


def clear_share(evidence: float) -> float:
    """How much of a correction to apply, given its χ². A sensor that is good must stay so."""
    return max(1 - (_CHANCE / (evidence or 1)) ** 3, 0)


def fits_field(radius: float, field: "float | None") -> bool:
    """Whether it is within a factor of two of the strength that the user expects."""
    return not field or field / 2 < radius < field * 2


# The parameters' indices, after five of soft iron. A magnetometer has no slope.
RADIUS = const(5)
CENTER = const(6)
SLOPE = const(9)


class Sphere(Stateful):
    """`older` has the prior, and the rows that are past recall. Every row is measured from its
    values. `values` and `errors` are the whole estimate, with any rows that are still at the gate.
    """

    SAVED = "older values errors"

    def __init__(self, sds: "Sequence[float]") -> None:
        self.older = Estimate(sds)
        self.values, self.errors = self.older.values[:], self.older.errors[:]
        self.after_loading()

    def after_loading(self) -> None:
        self.matrix = soft_iron_matrix(self.values)
        self._root: list[Any] = []

    def put(self, first: int, values: "Sequence[float]", sds: "Sequence[float]") -> None:
        """Replace the prior of some parameters, before there are any rows."""
        self.older.put(first, values, sds)
        self.values, self.errors = self.older.values[:], self.older.errors[:]
        self.after_loading()

    def row(
        self, point: "Vector", temperature: float, way: "Vector | None" = None
    ) -> "tuple[list[float], float]":
        """The Jacobian, and the point's distance outside the sphere: along a unit `way`, if given.

        `temperature` is t, in °C.
        """
        values = self.values
        point = minus(point, values[CENTER:])
        if temperature:
            point = plus(point, values[SLOPE:], -temperature)
        corrected = apply(self.matrix, point)
        (x, y, z), (a, b, c) = point, way or unit(corrected)
        length = dot(corrected, (a, b, c))
        xx, yy = a * x, b * y
        jacobian = [xx - yy, (xx + yy - 2 * c * z) * ROOT_THIRD, b * z + c * y, c * x + a * z]
        jacobian += [a * y + b * x, -1.0, -a, -b, -c]
        jacobian += [-temperature * a, -temperature * b, -temperature * c]
        return jacobian, length - values[RADIUS]

    def moved(self) -> "list[float]":
        """From the older values to today's, which turns today's residuals into theirs."""
        return [new - old for new, old in zip(self.values, self.older.values)]

    def prediction_variance(self, jacobian: "Sequence[float]") -> float:
        """The variance of a row's prediction."""
        if self._root:
            parts = forward(self._root, jacobian)
        else:  # Near enough, until the next solve.
            parts = [slope * error for slope, error in zip(jacobian, self.errors)]
        return dot(parts, parts)

    def evidence(self, change: "Sequence[float]") -> float:
        """The χ² of a change in the parameters, just after a solve."""
        parts = [0.0] * len(change)
        for row, value in zip(self._root, change):
            for at, entry in enumerate(row):
                parts[at] += entry * value
        return dot(parts, parts)

    def solve(self, estimate: Estimate) -> "Slices[None]":
        """Take the answer of a copy of `older`, to which the rows at the gate have been added."""
        root = yield from estimate.solve()
        self.values, self.errors = estimate.values, estimate.errors
        self.after_loading()
        self._root = root
