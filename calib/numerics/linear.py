"""Small dense linear algebra on lists of rows."""

from math import sqrt

from calib.numerics import EPSILON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Matrix = list[list[float]]


def dot(left: "Sequence[float]", right: "Sequence[float]") -> float:
    """The dot product over the length of `left`."""
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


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
        if len(factor) == len(matrix) or not pivot > 8 * EPSILON * (1 + source[len(row)]):
            row.append(pivot)
            break
        row.append(sqrt(pivot))
    return factor


def forward(factor: "Matrix", right: "Sequence[float]") -> "list[float]":
    """Solve L x = right for a lower triangle L."""
    solution: list[float] = []
    for row in factor:
        solution.append((right[len(solution)] - dot(solution, row)) / row[-1])
    return solution


def backward(factor: "Matrix", right: "Sequence[float]") -> "list[float]":
    """Solve L' x = right for a lower triangle L."""
    solution = list(right[: len(factor)])
    for index in range(len(factor) - 1, -1, -1):
        row = factor[index]
        value = solution[index] = solution[index] / row[index]
        for earlier in range(index):
            solution[earlier] -= row[earlier] * value
    return solution


def eigen(matrix: "Matrix") -> "tuple[list[float], Matrix]":
    """Rising eigenvalues and their unit vectors for a symmetric matrix, by Jacobi rotations."""
    size = len(matrix)
    work, vectors = list(map(list, matrix)), []
    for i in range(size):
        vectors.append([0.0] * i + [1.0] + [0.0] * (size - 1 - i))
    for _ in range(8):
        for i in range(size):
            for j in range(i):
                off = work[i][j]
                if abs(off) <= EPSILON * (abs(work[i][i]) + abs(work[j][j])) / 8:
                    continue
                ratio = (work[j][j] - work[i][i]) / (2 * off)
                tangent = (1 if ratio >= 0 else -1) / (abs(ratio) + sqrt(ratio * ratio + 1))
                cosine = 1 / sqrt(tangent * tangent + 1)
                sine = tangent * cosine
                for rows in (work, vectors):
                    for k in range(size):
                        a, b = rows[i][k], rows[j][k]
                        rows[i][k], rows[j][k] = cosine * a - sine * b, sine * a + cosine * b
                for row in work:
                    a, b = row[i], row[j]
                    row[i], row[j] = cosine * a - sine * b, sine * a + cosine * b
                work[i][j] = work[j][i] = 0.0
    for i in range(size):
        vectors[i].insert(0, work[i][i])
    vectors.sort()
    return [vector.pop(0) for vector in vectors], vectors


def combine(weights: "Sequence[float]", vectors: "Sequence[Sequence[float]]") -> "list[float]":
    """The weighted sum of `vectors`."""
    total = [0.0] * len(vectors[0])
    for weight, vector in zip(weights, vectors):
        for index, value in enumerate(vector if weight else ()):
            total[index] += weight * value
    return total


def compose(values: "Sequence[float]", vectors: "Matrix", power: float = 1) -> "Matrix":
    """A power of the symmetric matrix with these eigenvalues and eigenvectors."""
    span = range(len(values))
    matrix = []
    for i in span:
        matrix.append([0.0] * len(values))
        for j in span:
            for value, vector in zip(values, vectors):
                matrix[i][j] += vector[i] * vector[j] * value**power
    return matrix
