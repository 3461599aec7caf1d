"""Small dense linear algebra on lists of rows."""

from math import sqrt

from calib.numerics import EPSILON, const
from calib.numerics.triangular import dot, forward

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    Matrix = list[list[float]]

_LEAST_PIVOT = 8 * EPSILON  # Of its diagonal entry: a smaller pivot is rounding.
_JACOBI_SWEEPS = const(8)  # Three or four settle a 3 by 3 matrix; the rest find nothing to do.


def identity(size: int) -> "Matrix":
    return [[0.0] * i + [1.0] + [0.0] * (size - 1 - i) for i in range(size)]


def as_tuples(matrix: "Sequence[Sequence[float]]") -> "tuple[tuple[float, ...], ...]":
    """A matrix as a result holds it."""
    return tuple(map(tuple, matrix))


def scaled(factor: float, vector: "Sequence[float]") -> "list[float]":
    return [factor * value for value in vector]


def difference(left: "Sequence[float]", right: "Sequence[float]") -> "list[float]":
    """`left - right`, over the length of the shorter."""
    return [a - b for a, b in zip(left, right)]


def cholesky(matrix: "Matrix") -> "Matrix":
    """The lower Cholesky factor of a lower triangle whose entries are of order one.

    It stops at the first pivot that is not clearly positive. The last row of the
    result ends in its pivot, not the square root, so that row always comes back.
    """
    factor: Matrix = []
    for source in matrix:
        row = forward(factor, source)
        pivot = source[len(row)] - dot(row, row)
        factor.append(row)
        if len(factor) == len(matrix) or not pivot > _LEAST_PIVOT * (1 + source[len(row)]):
            row.append(pivot)
            break
        row.append(sqrt(pivot))
    return factor


def eigen(matrix: "Matrix") -> "tuple[list[float], Matrix]":
    """Rising eigenvalues and their unit vectors for a symmetric matrix, by Jacobi rotations."""
    size = len(matrix)
    work, vectors = list(map(list, matrix)), identity(size)
    for _ in range(_JACOBI_SWEEPS):
        settled = True
        for i in range(size):
            for j in range(i):
                off = work[i][j]
                if abs(off) <= EPSILON * (abs(work[i][i]) + abs(work[j][j])) / 8:
                    continue
                settled = False
                ratio = (work[j][j] - work[i][i]) / (2 * off)
                tangent = (1 if ratio >= 0 else -1) / (abs(ratio) + sqrt(ratio * ratio + 1))
                cosine = 1 / sqrt(tangent * tangent + 1)
                sine = tangent * cosine
                for k in range(size):
                    a, b = vectors[i][k], vectors[j][k]
                    vectors[i][k], vectors[j][k] = cosine * a - sine * b, sine * a + cosine * b
                    if k != i and k != j:
                        a, b = work[i][k], work[j][k]
                        work[i][k] = work[k][i] = cosine * a - sine * b
                        work[j][k] = work[k][j] = sine * a + cosine * b
                work[i][i] -= tangent * off
                work[j][j] += tangent * off
                work[i][j] = work[j][i] = 0.0
        if settled:
            break
    pairs = sorted((work[i][i], vectors[i]) for i in range(size))
    return [value for value, _ in pairs], [vector for _, vector in pairs]


def combine(weights: "Sequence[float]", vectors: "Sequence[Sequence[float]]") -> "list[float]":
    """The weighted sum of `vectors`."""
    total: list[float] = []
    for weight, vector in zip(weights, vectors):
        if weight and not total:
            total = [weight * value for value in vector]
        elif weight:
            index = 0
            for value in vector:
                total[index] += weight * value
                index += 1
    return total or [0.0] * len(vectors[0])


def compose(values: "Sequence[float]", vectors: "Matrix", power: float = 1) -> "Matrix":
    """A power of the symmetric matrix with these eigenvalues and eigenvectors."""
    size = len(values)
    matrix = [[0.0] * size for _ in values]
    for value, vector in zip(values, vectors):
        raised = value**power
        for i in range(size):
            for j in range(i + 1):
                matrix[j][i] = matrix[i][j] = matrix[i][j] + vector[i] * vector[j] * raised
    return matrix
