"""Least squares on running sums. Every calibrator's model only makes rows for these.

A row is a residual, and its Jacobian: how it changes with each parameter.
"""

from array import array
from math import sqrt

from calib.base import EPSILON, INFINITY, Stateful, const, float_array
from calib.numerics import backward, cholesky, dot, forward

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.base import Slices
    from calib.numerics.vectors import Matrix, Vector

_ROWS_IN_SLICE = const(12)  # More than these take a slice for each stage of a solve.
_WORD = const(32767)


def student_weight(squared_error: float, dimensions: int, freedom: float) -> float:
    """A measurement's weight, if its noise is Student's t with so many degrees of `freedom`.

    `squared_error` is its normalised innovation squared, over its so many `dimensions`.
    """
    return (freedom + dimensions) / (freedom + squared_error)


class Sums(Stateful):
    """The lower triangle of Σ w·JᵀJ, which is the `information`, and the `gradient` Σ w·Jᵀr."""

    def __init__(self, size: int) -> None:
        self.gradient = float_array([0] * size)
        self.information = [self.gradient[: i + 1] for i in range(size)]

    def add(self, first: int, jacobian: "Matrix", residual: "Vector", weight: float) -> None:
        """Three rows: a vector's residual, and its Jacobian from the `first` parameter on."""
        gradient, information, i = self.gradient, self.information, first
        for x, y, z in jacobian:
            x, y, z = x * weight, y * weight, z * weight
            gradient[i] += x * residual[0] + y * residual[1] + z * residual[2]
            row, j = information[i], first
            for a, b, c in jacobian:
                row[j] += x * a + y * b + z * c
                if j == i:
                    break
                j += 1
            i += 1

    def add_row(self, jacobian: "Sequence[float]", residual: float, weight: float) -> None:
        for i, row in enumerate(self.information):
            weighted = jacobian[i] * weight
            if weighted:
                self.gradient[i] += weighted * residual
                for j in range(i + 1):
                    row[j] += weighted * jacobian[j]

    def merge(self, other: "Sums", share: float = 1) -> None:
        """Take in a share of the sums of as many of the last parameters as both have."""
        size = min(len(self.gradient), len(other.gradient))
        for i in range(-size, 0):
            self.gradient[i] += share * other.gradient[i]
            row, more = self.information[i], other.information[i]
            for j in range(-size - i - 1, 0):
                row[j] += share * more[j]

    def factor(self, ridge: float = 0) -> "list[Any]":
        """The information's Cholesky factor, with its diagonal raised by the share `ridge`."""
        return cholesky(self.information, ridge, float_array)

    def packed(self) -> "list[Any]":
        """The sums in half the bytes: their factor's rows as 16-bit words, each with a scale.

        Any rounded factor still gives sound sums, whereas rounded sums may have no factor.
        """
        scales, words = array("f"), array("h")
        for row in self.factor(32 * EPSILON):  # Too few rows leave the sums singular.
            scales.append(max(map(abs, row)) / _WORD)
            for value in row:
                words.append(round(value / scales[-1]))
            words[-1] = words[-1] or 1
        return [scales, words, self.gradient if any(self.gradient) else None]

    def unpack(self, *packed: "Any") -> None:
        self._multiply_out(*packed)

    def _multiply_out(self, scales: "Any", words: "Any", gradient: "Any") -> "list[Any]":
        """Undo `packed`. Returns the factor."""
        size, root = len(self.gradient), []
        if not len(scales) == len(gradient or scales) == size or 2 * len(words) != size * (
            size + 1
        ):
            raise ValueError("some sums have the wrong size")
        for i, row in enumerate(self.information):
            first = i * (i + 1) // 2
            root.append(float_array([scales[i] * word for word in words[first : first + i + 1]]))
            for j in range(i + 1):
                row[j] = dot(root[j], root[i])
            self.gradient[i] = gradient[i] if gradient else 0
            if not abs(self.gradient[i]) + row[i] < INFINITY:
                raise ValueError("some sums are too large for these floats")
        return root

    def add_process_noise(self, first: int, variance: float, way: "Sequence[float]" = (1,)) -> None:
        """Allow a parameter to have moved by this variance. It is all the forgetting there is.

        With a `way`, those from the `first` on have moved together, in those proportions.
        """
        rows, column = self.information, [0.0] * len(self.gradient)
        for index, part in enumerate(way, first):
            for i, row in enumerate(rows):
                column[i] += part * (row[index] if i > index else rows[index][i])
        kept = 1 / (dot(way, column[first:]) * variance + 1)
        self.add_row(column, dot(way, self.gradient[first:]), -variance * kept)
        if len(way) == 1:
            rows[first][first] = column[first] * kept  # The same, with no cancellation.


class Estimate(Sums):
    """Sums that start from a prior. `values` and `errors` are as of the last solve."""

    SAVED = "values"

    def __init__(self, sds: "Sequence[float]") -> None:
        super().__init__(len(sds))
        self.values, self.errors = self.gradient[:], array("f", sds)
        self.put(0, self.values, sds)

    def put(self, first: int, values: "Sequence[float]", sds: "Sequence[float]") -> None:
        """Replace the prior of some parameters, before there are any rows of them."""
        for value, sd in zip(values, sds):
            self.values[first], self.errors[first] = value, sd
            self.information[first][first] = 1 / sd / sd
            first += 1

    def solve(self) -> "Slices[list[Any]]":
        """Move to the least squares. Returns the `factor`."""
        root = self.factor()
        changes = float_array(backward(root, forward(root, self.gradient)))
        if len(root) > _ROWS_IN_SLICE:
            yield
        for i, change in enumerate(changes):
            self.values[i] -= change
            self.gradient[i] = 0
        self.note_errors(root)
        return root

    def unpack(self, *packed: "Any") -> None:
        self.note_errors(self._multiply_out(*packed))

    def note_errors(self, root: "list[Any]") -> None:
        """From the `factor`."""
        for i in range(len(root)):
            column = _inverse_column(root, i, i)
            self.errors[i] = sqrt(dot(column, column))


def _inverse_column(root: "list[Any]", index: int, first: int) -> "list[float]":
    return forward(root, [0] * (index - first) + [1] + [0] * (len(root) - index), first)


def covariance(root: "list[Any]", first: int) -> "Matrix":
    """That of three parameters, from the factor that `Estimate.solve` gives."""
    columns = [_inverse_column(root, first + i, first) for i in range(3)]
    return [[dot(left, right) for right in columns] for left in columns]
