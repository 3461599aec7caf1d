"""Polynomials in several inputs, with no products between the inputs.

The terms are in one order everywhere: the constant, then each input's rising powers in turn.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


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


def expanded(
    centered: "Sequence[float]", origin: "Sequence[float]", scales: "Sequence[float]", degree: int
) -> "list[float]":
    """Coefficients of the powers of (x - origin) * scale, as coefficients of the powers of x."""
    constant, others = centered[0], []
    for index, scale in enumerate(scales):
        by_power = [constant] + list(centered[1 + index * degree : 1 + (index + 1) * degree])
        shift = origin[index] * scale
        for done in range(degree):
            for power in range(degree - 1, done - 1, -1):
                by_power[power] -= shift * by_power[power + 1]
        for power in range(1, degree + 1):
            for _ in range(power):
                by_power[power] *= scale
        constant = by_power[0]
        others += by_power[1:]
    return [constant] + others


def evaluate(coefficients: "Sequence[float]", x: "Any") -> "Any":
    """A polynomial in one input, from the coefficients of its rising powers."""
    value = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        value = coefficients[power] + x * value
    return value


def derivative(coefficients: "Sequence[float]") -> "list[float]":
    return [power * coefficients[power] for power in range(1, len(coefficients))]
