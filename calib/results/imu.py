"""The calibration of a whole IMU."""

from calib.numerics import INFINITY
from calib.numerics.axes import SAME, parse_axes
from calib.results.base import Result
from calib.results.columns import takes_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.numerics.axes import Axes
    from calib.results.base import Vector
    from calib.results.inertial import AccelResult, GyroResult
    from calib.results.shapes import ShapeResult
    from calib.results.text import Table

    Reading = Sequence[float]

_PARSED: "dict[str, Axes]" = {}  # There are 48 at most, and `correct` needs one for every reading.


class ImuResult(Result):
    """Each sensor's own result, in its own axes and unit, or None where it has none.

    `mag_axes` says which magnetometer axis lies along each of the gyroscope's. `gyro_unit` is
    the degrees a second of one unit of its readings. `residual_sd` is infinite, since the
    sensors share no unit: each part has its own.
    """

    model = "imu"
    counted = "readings"

    def __init__(
        self,
        count: int = 0,
        residual_sd: float = INFINITY,
        accel: "AccelResult | None" = None,
        gyro: "GyroResult | None" = None,
        mag: "ShapeResult | None" = None,
        mag_axes: str = SAME,
        gyro_unit: float = 1.0,
    ) -> None:
        super().__init__(count, residual_sd)
        self.accel, self.gyro, self.mag = accel, gyro, mag
        self.mag_axes, self.gyro_unit = mag_axes, gyro_unit
        if mag_axes not in _PARSED:
            axes = parse_axes(mag_axes)
            self.mag_axes = str(axes)
            _PARSED[self.mag_axes] = axes

    @takes_columns
    def correct(
        self,
        accel: "Reading",
        gyro: "Reading",
        mag: "Reading | None" = None,
        temperature: "float | None" = None,
    ) -> "tuple[Vector, Vector, Vector | None]":
        """The three corrected readings, all in the gyroscope's frame. Each keeps its unit."""
        x, y, z = accel
        accel = self.accel.correct(x, y, z, temperature) if self.accel else (x, y, z)
        x, y, z = gyro
        gyro = self.gyro.correct(x, y, z, temperature) if self.gyro else (x, y, z)
        if mag is None:
            return accel, gyro, None
        x, y, z = mag
        mag = self.mag.correct(x, y, z) if self.mag else (x, y, z)
        if self.mag_axes != SAME:
            mag = (_PARSED.get(self.mag_axes) or parse_axes(self.mag_axes)).apply(mag)
        return accel, gyro, mag

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        rows = []
        for name, part in (("accel", self.accel), ("gyro", self.gyro), ("mag", self.mag)):
            rows.append((name, "from %d %s" % (part.count, part.counted) if part else "no result"))
            rows += [("  " + label, text) for label, text in part.table()] if part else []
        return rows + [("mag_axes", self.mag_axes)] * (self.mag_axes != SAME)
