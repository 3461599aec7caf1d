"""Numbers of a host's other types, such as NumPy's, on their way into the core."""

from __future__ import annotations

from typing import Any

_FLOAT_BITS = 1000  # Floats end at 2^1024.


def plain(value: Any) -> Any:
    """A number as Python's own int or float. One NumPy float32 would turn sums into its type."""
    if type(value) is float or value is None:
        return value
    if getattr(value, "ndim", 0):  # A whole column.
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int):
        return float("inf") if abs(value) >> _FLOAT_BITS else value
    return float(value) if hasattr(value, "__float__") else value


def plain_reading(reading: Any) -> Any:
    """Likewise a sensor's x, y and z, or None."""
    if reading is None or type(reading[0]) is type(reading[1]) is type(reading[2]) is float:
        return reading
    return list(map(plain, reading))
