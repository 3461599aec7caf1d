"""Single numbers, and the options that are one."""

from calib.numerics import EPSILON, FOREIGN_NUMBERS, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

_STEPS_IN_ONE = const((1, 2, 4, 5, 8, 10, 16, 20, 100, 200, 1000))
_LARGEST_SLACK = const(0.05)  # Of a step, to tell it at all.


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


def resolution(value: float, rounding: float = 0.0) -> float:
    """The coarsest usual step, up to one, of which `value` is a whole number; or else zero."""
    for steps in _STEPS_IN_ONE:
        scaled, slack = value * steps, (rounding + 4 * EPSILON * abs(value)) * steps
        if slack < _LARGEST_SLACK and abs(scaled - round(scaled)) <= slack:
            return 1 / steps
    return 0.0


def check_whole(name: str, value: int, largest: int) -> None:
    if not (isinstance(value, int) and 1 <= value <= largest):
        raise ValueError("%s must be a whole number from 1 to %d" % (name, largest))
