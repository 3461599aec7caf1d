"""Arithmetic that several jobs use. Here is small dense linear algebra, on lists of rows.

A lower triangle is a list of ever longer rows. An index is counted by hand: on a board, that beats
`range` and `zip`.
"""

from math import sqrt

from calib.base import EPSILON, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Matrix = list[list[float]]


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


_TINY = const(1e-18)  # The root of the pivot of a parameter that nothing has touched.
LEAST_PIVOT = 8 * EPSILON  # Of its diagonal entry: a smaller pivot is rounding.
_NEGLIGIBLE = EPSILON / 8  # Of two diagonal entries: the entry between them.
_JACOBI_SWEEPS = const(8)  # Three or four settle a 3 by 3 matrix; the rest find nothing to do.


def cholesky(matrix: "Sequence[Any]", ridge: float = 0, as_row: "Any" = list) -> "list[Any]":
    """The Cholesky factor of a lower triangle, with its diagonal raised by the share `ridge`.

    A pivot that is lost in rounding is given that rounding's size, so there always is a factor.
    """
    factor: list[Any] = []
    for source in matrix:
        row = forward(factor, source)
        own = source[len(row)]
        pivot = own * (1 + ridge) - dot(row, row) if ridge else own - dot(row, row)
        row.append(sqrt(max(pivot, LEAST_PIVOT * abs(own))) or _TINY)
        factor.append(as_row(row))
    return factor


def eigenvalues(matrix: "Sequence[Sequence[float]]", vectors: "Any" = ()) -> "list[float]":
    """Those of a symmetric matrix, rising, by Jacobi's rotations.

    If `vectors` is given as the identity, its rows become their unit eigenvectors.
    """
    size, work = len(matrix), list(map(list, matrix))
    for _ in range(_JACOBI_SWEEPS):
        settled = True
        for i in range(size):
            for j in range(i):
                first, second = work[i], work[j]
                off = first[j]
                if abs(off) <= _NEGLIGIBLE * (abs(first[i]) + abs(second[j])):
                    continue
                settled = False
                ratio = (second[j] - first[i]) / (2 * off)
                tangent = (1 if ratio >= 0 else -1) / (abs(ratio) + sqrt(ratio * ratio + 1))
                cosine = 1 / sqrt(tangent * tangent + 1)
                sine = tangent * cosine
                for k in range(size):
                    if vectors:
                        a, b = vectors[i][k], vectors[j][k]
                        vectors[i][k], vectors[j][k] = cosine * a - sine * b, sine * a + cosine * b
                    if k != i and k != j:
                        a, b = first[k], second[k]
                        first[k] = work[k][i] = cosine * a - sine * b
                        second[k] = work[k][j] = sine * a + cosine * b
                first[i] -= tangent * off
                second[j] += tangent * off
                first[j] = second[i] = 0.0
        if settled:
            break
    values = [work[i][i] for i in range(size)]
    if vectors:
        vectors[:] = [vector for _, vector in sorted(zip(values, vectors))]
    return sorted(values)
