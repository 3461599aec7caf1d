"""Solving with a lower triangle L, given as a list of ever longer rows.

An index is counted by hand here: on a board, that beats `range` and `zip`.
"""

from calib.numerics import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence


def dot(left: "Sequence[float]", right: "Sequence[float]") -> float:
    """The dot product over the length of `left`."""
    total, index = 0.0, 0
    for value in left:
        total += value * right[index]
        index += 1
    return total


def forward(factor: "list[list[float]]", right: "Sequence[float]", first: int = 0) -> "list[float]":
    """Solve L x = right. Entries before `first` are zero, and left out."""
    solution: list[float] = []
    known = 0
    for row in factor[first:] if first else factor:
        rest, index = right[known], first
        for value in solution:
            rest -= value * row[index]
            index += 1
        solution.append(rest / row[index])
        known += 1
    return solution


def backward(factor: "list[list[float]]", right: "Sequence[float]") -> "list[float]":
    """Solve L' x = right."""
    solution = list(right[: len(factor)])
    for index in range(len(factor) - 1, -1, -1):
        row = factor[index]
        value = solution[index] = solution[index] / row[index]
        for earlier in range(index):
            solution[earlier] -= row[earlier] * value
    return solution
