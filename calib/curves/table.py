"""A lookup table: straight lines between known points."""

from calib.base import FOREIGN_NUMBERS, Result, const, takes_columns

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.base import Vector


def interpolate(reading: float, readings: "Vector", values: "Vector") -> float:
    """Level beyond the ends. NaN fails every comparison, and so stays NaN."""
    low, high = 0, len(readings) - 1
    if reading <= readings[low]:
        return values[low]
    if reading >= readings[high]:
        return values[high]
    while high - low > 1:
        middle = (low + high) // 2
        if reading < readings[middle]:
            high = middle
        else:
            low = middle
    share = (reading - readings[low]) / (readings[high] - readings[low])
    return values[low] + share * (values[high] - values[low])


if FOREIGN_NUMBERS:
    from calib.host.arrays.dispatch import itemwise

    interpolate = itemwise(interpolate, "interp")


class TableResult(Result):
    """The `values` at rising `readings`. `residual_sd` is its RMS error between the points."""

    model = "table"
    first_format = 4

    readings: "Vector"
    values: "Vector"
    input_names: "Sequence[str]" = ()  # On a host, the column that it was made from.

    @takes_columns
    def correct(self, reading: float) -> float:
        """The value. Beyond the ends it is that of the nearest point."""
        return interpolate(reading, self.readings, self.values)

    @takes_columns
    def predict(self, x: float) -> float:
        """It is `correct`."""
        return interpolate(x, self.readings, self.values)
