"""Signed counts that were read as unsigned, or that ran past the end of their word."""

from math import frexp

NEAR_SEAM = 0.03  # Of the range.
NARROWEST_WORD = 128  # Counts.

WRAPPED = (
    "The readings of %s wrap from one end of their range to the other: read them as signed "
    "integers of the sensor's own width, or choose a wider range."
)


def is_below_power_of_two(value: float) -> bool:
    """As a small negative count is, when it is printed unsigned."""
    return value > NARROWEST_WORD and frexp(value)[0] > 1 - NEAR_SEAM
