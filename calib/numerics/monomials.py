"""How moment sums are laid out, and how they move to a new origin.

The monomial x^i y^j z^k has the key i + 5j + 25k, so multiplying monomials adds their keys.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

AXES = (1, 5, 25)


def degree(key: int) -> int:
    return key % 5 + key // 5 % 5 + key // 25


def keys(dimensions: int, order: int = 4) -> bytes:
    """The keys up to degree `order` as they are stored: by degree, then by key."""
    found = []
    for wanted in range(order + 1):
        for key in range(5**dimensions):
            if degree(key) == wanted:
                found.append(key)
    return bytes(found)


def float_sums(dimensions: int, counts: bool = False) -> "Any":
    """The class that sums these monomials in floats; not loaded if `counts` will replace it."""
    if counts:
        return None
    if dimensions == 2:
        from calib.numerics.plane_sums import PlaneSums

        return PlaneSums
    from calib.numerics.space_sums import SpaceSums

    return SpaceSums


def shift(sums: "list[Any]", layout: bytes, offset: "list[Any]") -> None:
    """Turn sums of monomials of p into those of p - offset, in place. Exact for integers."""
    place = dict(zip(layout, range(len(layout))))
    for axis, distance in zip(AXES, offset):
        # Each sweep swaps one more factor p for p - offset.
        for done in range(4 if distance else 0):
            for index in range(len(layout) - 1, 0, -1):
                if layout[index] // axis % 5 > done:
                    sums[index] -= distance * sums[place[layout[index] - axis]]


def rescale(sums: "list[float]", layout: bytes, factor: float) -> None:
    """Turn sums of monomials of p into those of p * factor, in place."""
    for index, key in enumerate(layout):
        # One factor at a time: its fourth power alone may overflow.
        for _ in range(degree(key)):
            sums[index] *= factor
