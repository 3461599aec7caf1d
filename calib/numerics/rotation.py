"""Vectors and rotations in three dimensions, written out for speed."""

from math import cos, sin, sqrt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Vector = Sequence[float]
    Matrix = Sequence[Vector]

ZERO: "Vector" = (0.0, 0.0, 0.0)
IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_TINY_ANGLE = 1e-9  # Radians: too small to have an axis in a board's floats.


def plus(a: "Vector", b: "Vector") -> "Vector":
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def minus(a: "Vector", b: "Vector") -> "Vector":
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def times(factor: float, a: "Vector") -> "Vector":
    return factor * a[0], factor * a[1], factor * a[2]


def plus_times(a: "Vector", factor: float, b: "Vector") -> "Vector":
    """a + factor * b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


def inner(a: "Vector", b: "Vector") -> float:
    """The dot product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def squared(a: "Vector") -> float:
    """The squared length."""
    return a[0] * a[0] + a[1] * a[1] + a[2] * a[2]


def norm(a: "Vector") -> float:
    return sqrt(squared(a))


def cross(a: "Vector", b: "Vector") -> "Vector":
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def apply(matrix: "Matrix", a: "Vector") -> "Vector":
    """matrix · a."""
    x, y, z = a
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix
    return xx * x + xy * y + xz * z, yx * x + yy * y + yz * z, zx * x + zy * y + zz * z


def columns(matrix: "Matrix") -> "Matrix":
    """The transpose, which for a rotation is its inverse."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix
    return (xx, yx, zx), (xy, yy, zy), (xz, yz, zz)


def apply_back(matrix: "Matrix", a: "Vector") -> "Vector":
    """The transpose of `matrix`, times a."""
    x, y, z = a
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix
    return xx * x + yx * y + zx * z, xy * x + yy * y + zy * z, xz * x + yz * y + zz * z


def product(left: "Matrix", right: "Matrix") -> "Matrix":
    return apply_back(right, left[0]), apply_back(right, left[1]), apply_back(right, left[2])


def inverse(matrix: "Matrix") -> "Matrix":
    a, b, c = matrix
    adjugate = cross(b, c), cross(c, a), cross(a, b)
    factor = 1 / inner(a, adjugate[0])
    return columns([times(factor, row) for row in adjugate])


def rotation(turn: "Vector") -> "Matrix":
    """The matrix of a turn about this vector, by its length in radians (Rodrigues)."""
    angle = norm(turn)
    if angle < _TINY_ANGLE:
        return IDENTITY
    # Through the quaternion, whose half angle keeps a small turn's digits.
    w, (x, y, z) = cos(angle / 2), times(sin(angle / 2) / angle, turn)
    x2, y2, z2 = x + x, y + y, z + z
    xx, yy, zz, xy, xz, yz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2
    wx, wy, wz = w * x2, w * y2, w * z2
    return (
        (1 - yy - zz, xy - wz, xz + wy),
        (xy + wz, 1 - xx - zz, yz - wx),
        (xz - wy, yz + wx, 1 - xx - yy),
    )
