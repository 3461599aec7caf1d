"""Single numbers, of whatever type the caller has."""

import sys

from calib.numerics import EPSILON, INFINITY, LARGEST_SETTING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Only a host has numbers of other types, such as NumPy's. A board is spared the test for them.
FOREIGN_NUMBERS = sys.implementation.name not in ("micropython", "circuitpython")

LARGE_INTEGER = 1 << 20  # From here up, a board's floats keep too few of an integer's last digits.
SINGLE_WHOLE = 1 << 24  # And from here up, none of a fraction.
_STEPS_IN_ONE = (1, 2, 4, 5, 8, 10, 16, 20, 100, 200, 1000)
_FEW_ULPS, _LARGEST_SLACK = 4 * EPSILON, 0.05  # Of a value; and of a step, to tell it at all.
_FLOAT_BITS = 1000  # A host's floats end at 2^1024.
_NAN = float("nan")


def plain(value: "Any") -> "Any":
    """A number as Python's own int or float. One NumPy float32 would turn sums into its type."""
    if type(value) is float or value is None:
        return value
    if getattr(value, "ndim", 0):  # A whole column.
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int):
        return INFINITY if abs(value) >> _FLOAT_BITS else value
    return float(value) if hasattr(value, "__float__") else value


def only_where(condition: "Any", value: "Any") -> "Any":
    """`value`, or NaN unless `condition` holds. Whole columns are judged item by item."""
    if FOREIGN_NUMBERS and hasattr(condition, "choose"):
        return condition.choose((_NAN, value))
    return value if condition else _NAN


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


def shifted_origin(origin: float, shift: float, sample: float) -> float:
    """`origin + shift`, as an integer if `sample` is a large one, such as a timestamp.

    Integers then meet the origin before they become floats, and lose no digits.
    """
    if isinstance(sample, float) or abs(sample) < LARGE_INTEGER:
        moved = float(origin + shift)
        # Whole, so that a board can read it back as an integer.
        return moved - moved % 1 if shift and abs(moved) >= SINGLE_WHOLE else moved
    whole = int(origin)
    return whole + int(origin - whole + shift)


def resolution(value: float, rounding: float = 0.0) -> float:
    """The coarsest usual step, up to one, of which `value` is a whole number; or else zero."""
    for steps in _STEPS_IN_ONE:
        scaled, slack = value * steps, (rounding + _FEW_ULPS * abs(value)) * steps
        if slack < _LARGEST_SLACK and abs(scaled - round(scaled)) <= slack:
            return 1 / steps
    return 0.0


def check_positive(name: str, value: float) -> None:
    if not 0 < value < LARGEST_SETTING:
        raise ValueError(name + " must be a positive number")


def check_whole(name: str, value: int, largest: int) -> None:
    if not (isinstance(value, int) and 1 <= value <= largest):
        raise ValueError("%s must be a whole number from 1 to %d" % (name, largest))
