"""Which readings of a three-axis sensor are passed over at once."""

from calib.numerics import LARGEST_SETTING

LARGEST_TEMPERATURE = 1e9  # No unit of temperature comes near it.


def is_reading(x: float, y: float, z: float) -> bool:
    """Finite, and not the zeros of a sleeping logger."""
    return (
        abs(x) < LARGEST_SETTING
        and abs(y) < LARGEST_SETTING
        and abs(z) < LARGEST_SETTING
        and bool(x or y or z)
    )


def is_temperature(temperature: "float | None") -> bool:
    """Finite, or not given."""
    return temperature is None or abs(temperature) < LARGEST_TEMPERATURE
