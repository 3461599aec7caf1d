"""Streaming least squares through a triangular factor (Gentleman's rotations, no square roots).

Power sums square the condition number; the factor does not, and it holds the
residual without cancellation.
"""

from math import sqrt

from calib.base import EPSILON, LARGEST, Stateful, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

_TINY = 1 / (LARGEST * LARGEST)  # A pivot below this has underflowed.
_ROUNDING = 32 * EPSILON  # Of a column's length: what rounding leaves of one that others explain.


class Factor(Stateful):
    """X'WX = U'DU for rows of `size` columns, the response last.

    `cells` is the packed upper triangle, row by row: D on the diagonal and U,
    whose own diagonal is one, beside it. `carry` is what each cell has lost to rounding.
    """

    SAVED = "cells carry"

    def __init__(self, size: int) -> None:
        self.size = size
        self.cells = [0.0] * (size * (size + 1) // 2)
        self.carry = self.cells[:]

    def place(self, row: int, column: int) -> int:
        return row * (2 * self.size - row - 1) // 2 + column

    def pivot(self, row: int) -> float:
        return self.cells[self.place(row, row)]

    def residual_squares(self) -> float:
        """The weighted sum of the squared residuals."""
        return self.pivot(self.size - 1)

    def explained_squares(self, column: int) -> float:
        """How much of the response's squares a column explains, after the earlier columns."""
        coefficient = self.cells[self.place(column, self.size - 1)]
        return self.pivot(column) * coefficient * coefficient

    def row(self, index: int) -> "list[float]":
        """A row of U. Updating with it, weighted by its pivot, repeats what it holds."""
        start = self.place(index, index)
        return [0.0] * index + [1.0] + list(self.cells[start + 1 : start + self.size - index])

    def nudge(self, place: int, change: float) -> None:
        old = self.cells[place]
        change += self.carry[place]
        new = self.cells[place] = old + change
        self.carry[place] = change - (new - old)

    def update(self, row: "list[float]", weight: float) -> float:
        """Take in one row, which is used up: its last value becomes the innovation.

        Returns the weight with which the square of that innovation has joined the residual.
        """
        cells, carry, size = self.cells, self.carry, self.size
        for i in range(size):
            x = row[i]
            start = i * (2 * size - i - 1) // 2
            old = cells[start + i]
            added = weight * x * x
            if not added or old + added < _TINY:
                continue
            gain, kept = weight * x / (old + added), old / (old + added)
            self.nudge(start + i, added)
            if i == size - 1:
                break
            gentle = kept > 0.5
            for j in range(i + 1, size):
                place, value = start + j, row[j]
                old = cells[place]
                row[j] = rest = value - x * old
                if gentle:  # This is `nudge`, without the cost of a call.
                    change = gain * rest + carry[place]
                    cells[place] = new = old + change
                    carry[place] = change - (new - old)
                else:
                    # As an increment this would cancel: the row outweighs all before it.
                    cells[place] = kept * old + gain * value
                    carry[place] *= kept
            weight *= kept
        return weight

    def absorb(self, other: "Factor") -> None:
        """Take in all the rows of `other`."""
        for index in range(other.size):
            self.update(other.row(index), other.pivot(index))

    def forget(self, lost: float) -> None:
        for index in range(self.size):
            place = self.place(index, index)
            if lost > 0.5:
                self.cells[place] *= 1 - lost
                self.carry[place] = 0.0
            else:
                self.nudge(place, -lost * self.cells[place])

    def determined(self, column: int) -> bool:
        """Whether a column is more than rounding away from a mix of the earlier ones."""
        whole = self.pivot(column)
        for index in range(column):
            value = self.cells[self.place(index, column)]
            whole += self.pivot(index) * value * value
        return self.pivot(column) > whole * _ROUNDING**2

    def coefficients(self) -> "list[float]":
        """The least-squares solution; zero for a column that no row has touched."""
        last = self.size - 1
        solution = [0.0] * last
        for i in range(last - 1, -1, -1):
            row = self.row(i)
            solution[i] = row[last] - sum(row[j] * solution[j] for j in range(i + 1, last))
        return solution

    def whiten(self, features: "Sequence[float]") -> "list[float]":
        """A vector whose squared length is the leverage f'(X'WX)^-1 f."""
        rest = list(features[: self.size - 1])
        for i in range(len(rest)):
            start = self.place(i, 0)
            for j in range(i + 1, len(rest)):
                rest[j] -= rest[i] * self.cells[start + j]
            rest[i] /= sqrt(max(self.pivot(i), _TINY))
        return rest

    def leverage(self, features: "Sequence[float]") -> float:
        """The variance of the prediction at `features`, over that of a sample of weight one."""
        return sum(value * value for value in self.whiten(features))
