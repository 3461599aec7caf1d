"""Polynomials in one input or several, with no products between the inputs.

The terms are in one order everywhere: the constant, then each input's rising powers in turn.
"""

from calib.base import FOREIGN_NUMBERS, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Inputs = float | Sequence[float]


def powers(
    xs: "Sequence[float]", origin: "Sequence[float]", scales: "Sequence[float]", degree: int
) -> "list[float]":
    """1, then the powers 1 to `degree` of each (x - origin) * scale."""
    if len(xs) != len(scales):
        raise ValueError("expected %d inputs, got %d" % (len(scales), len(xs)))
    row = [1.0]
    for index in range(len(xs)):
        value = (xs[index] - origin[index]) * scales[index]
        row.append(value)
        for _ in range(degree - 1):
            row.append(row[-1] * value)
    return row


def weighted_sum(coefficients: "Sequence[float]", terms: "list[float]") -> float:
    total = coefficients[0]  # Its term is 1.
    for index in range(1, len(terms)):
        total = total + coefficients[index] * terms[index]
    return total


def as_list(x: "Any") -> "list[Any]":
    """The inputs in a sequence, or in one number."""
    try:
        return list(x)
    except TypeError:
        return [x]


def clamp(value: "Any", low: float, high: float) -> "Any":
    """`value` held between two limits. A whole column, which has `clip`, is held item by item."""
    if FOREIGN_NUMBERS and hasattr(value, "clip"):
        return value.clip(low, high)
    return low if value < low else high if value > high else value


def check_whole(name: str, value: int, largest: int) -> None:
    if not (isinstance(value, int) and 1 <= value <= largest):
        raise ValueError("%s must be a whole number from 1 to %d" % (name, largest))
