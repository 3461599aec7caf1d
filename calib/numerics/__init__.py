"""Arithmetic that knows nothing of sensors, and the limits of this runtime's floats."""

INFINITY = float("inf")

# The gap between 1 and the next float: 2e-16 on a host, 1e-7 or 5e-7 on a board.
EPSILON = 1.0
while 1 + EPSILON / 2 > 1:
    EPSILON /= 2

SINGLE_PRECISION = EPSILON > 1e-10

# Readings and weights from here up could overflow the sums.
LARGEST = 10.0 ** (18 if SINGLE_PRECISION else 60)

# Options, and the readings of a calibrator, stay below this, so that their squares fit any float.
LARGEST_SETTING = 1e15


def const(value: int) -> int:
    """Marks an integer that MicroPython's compiler writes into the code, in place of its name."""
    return value
