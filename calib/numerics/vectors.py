"""Vectors in three dimensions, and turns as Gibbs vectors: the axis times 2·tan(angle / 2)."""

from math import sqrt

from calib.base import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    Vector = Sequence[float]
    Matrix = Sequence[Vector]
    Triple = tuple[float, float, float]

ZERO: "tuple[float, ...]" = (0.0, 0.0, 0.0)


def plus(a: "Vector", b: "Vector", factor: float) -> "Triple":
    """a + factor * b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


def minus(a: "Vector", b: "Vector") -> "Triple":
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def times(factor: float, a: "Vector") -> "Triple":
    return factor * a[0], factor * a[1], factor * a[2]


def squared(a: "Vector") -> float:
    """The squared length."""
    x, y, z = a
    return x * x + y * y + z * z


def unit(a: "Vector") -> "Triple":
    return times(1 / (sqrt(squared(a)) or 1), a)


def cross(a: "Vector", b: "Vector") -> "Triple":
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def crossed_with_axes(a: "Vector") -> "list[Vector]":
    x, y, z = a
    return [(0, z, -y), (-z, 0, x), (y, -x, 0)]


def apply(matrix: "Matrix", a: "Vector") -> "Triple":
    """matrix · a."""
    x, y, z = a
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix
    return xx * x + xy * y + xz * z, yx * x + yy * y + yz * z, zx * x + zy * y + zz * z


def joined(first: "Vector", then: "Vector") -> "Triple":
    """One turn after another."""
    (a, b, c), (x, y, z) = first, then
    grow = 4 / (4 - a * x - b * y - c * z)
    return (
        (a + x + (b * z - c * y) / 2) * grow,
        (b + y + (c * x - a * z) / 2) * grow,
        (c + z + (a * y - b * x) / 2) * grow,
    )


def carried(fixed: "Vector", turn: "Vector") -> "Triple":
    """A vector that is fixed in the world, as the device sees it after a turn."""
    once = cross(fixed, turn)
    return plus(fixed, plus(once, cross(once, turn), 0.5), 4 / (4 + squared(turn)))


def split_row(row: "Vector") -> "tuple[Vector, Vector, Vector | None, float | None]":
    """An IMU's flat row, as accel, gyro, and mag and temperature where it has them."""
    if len(row) not in (6, 7, 9, 10):
        raise ValueError("a flat row needs 6, 7, 9 or 10 values, not %d" % len(row))
    return row[:3], row[3:6], row[6:9] if len(row) >= 9 else None, row[-1] if len(row) % 3 else None
