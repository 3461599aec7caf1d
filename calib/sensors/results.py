"""The calibrations of an accelerometer, a gyroscope and a whole IMU."""

from calib.base import FOREIGN_NUMBERS, INFINITY, Result, const, evaluate, plain, takes_columns
from calib.shapes import transform

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.base import Matrix, Vector
    from calib.shapes import ShapeResult

    Reading = Sequence[float]
    Corrected = tuple[Vector, Vector | None, Vector | None]

IDENTITY = const(((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)))
SAME_AXES = const("x,y,z")
_STRAIGHT = const(((0.0, 0.0), (0.0, 0.0), (0.0, 0.0)))

_PARSED: "dict[str, Any]" = {}  # `correct` needs the axes for every reading.


def parse_axes(text: str) -> "list[tuple[int, int]]":
    """For text such as "y,x,-z": the place and the sign of the sensor's axis along x, y and z."""
    words = [word.strip() for word in str(text).lower().split(",")]
    axes = [("xyz".find(word[-1:]), -1 if "-" in word else 1) for word in words]
    if sorted(word.lstrip("+-") for word in words) != ["x", "y", "z"]:
        raise ValueError('mag_axes must name each of x, y and z once, as in "y,x,-z"')
    return axes


def axes_text(axes: "Sequence[tuple[int, int]]") -> str:
    return ",".join("-" * (sign < 0) + "xyz"[place] for place, sign in axes)


def arrangement(index: int) -> "list[tuple[int, int]]":
    """One of the 24 ways that right-handed axes can lie. The first leaves them as they are."""
    first, step = index // 4 % 3, 1 + index // 12
    x, y = 1 - (index & 2), 1 - 2 * (index & 1)
    return [(first, x), ((first + step) % 3, y), ((first - step) % 3, x * y * (3 - 2 * step))]


def arranged(axes: "Sequence[tuple[int, int]]", reading: "Reading") -> "Vector":
    """A sensor's reading, in the frame that `axes` describe."""
    (i, x), (j, y), (k, z) = axes
    return reading[i] * x, reading[j] * y, reading[k] * z


def correct_by_result(
    self: "Any", x: float, y: float, z: float, temperature: "float | None" = None
) -> "Vector":
    """The corrected x, y, z; unchanged while there is no result."""
    return self.result.correct(x, y, z, temperature) if self.result else (x, y, z)


class InertialResult(Result):
    """A calibration that may follow temperature.

    `temperatures` is (low, reference, high) in °C. The correction holds the temperature
    between low and high, and measures it from the reference.
    """

    temperatures: "Vector"

    @property
    def follows_temperature(self) -> bool:
        return self.temperatures[0] < self.temperatures[2]

    def _above_reference(self, temperature: "Any") -> "Any":
        """T - reference, or None if there is no usable temperature."""
        low, reference, high = self.temperatures
        if FOREIGN_NUMBERS and hasattr(temperature, "clip"):  # A whole column.
            return temperature.clip(low, high) - reference
        if temperature is None or not -INFINITY < temperature < INFINITY:
            return None
        return min(max(temperature, low), high) - reference


class AccelResult(InertialResult):
    """The correction is `matrix · (raw - center - temperature_slope * (T - reference))`.

    It makes a reading at rest `radius` long. After a sweep of temperature, each axis's offset may
    also have a `temperature_curve`: the coefficients of the second and third powers.
    """

    model = "accelerometer"
    counted = "poses"
    optional = "temperature_curve"

    center: "Vector"
    center_error: "Vector"
    radius: float
    matrix: "Matrix"
    temperature_slope: "Vector"
    temperature_curve: "Matrix" = _STRAIGHT

    @property
    def is_curved(self) -> bool:
        return self.temperature_curve != _STRAIGHT

    def _at_reference(self, reading: "Reading", temperature: float) -> "Reading":
        above = self._above_reference(temperature)
        if above is None:
            return reading
        slopes: Reading = self.temperature_slope
        if self.is_curved:
            curves = zip(slopes, self.temperature_curve)
            slopes = [slope + above * evaluate(curve, above) for slope, curve in curves]
        x, y, z = reading
        return x - slopes[0] * above, y - slopes[1] * above, z - slopes[2] * above

    @takes_columns
    def correct(self, x: float, y: float, z: float, temperature: "float | None" = None) -> "Vector":
        """The corrected x, y, z. With no temperature, that at the reference."""
        if not (temperature is None or x is None or y is None or z is None):
            x, y, z = self._at_reference((x, y, z), temperature)
        return transform(self.matrix, self.center, x, y, z)


class GyroResult(InertialResult):
    """The correction is `matrix · (raw - bias)`, in the readings' unit.

    Each axis has `coefficients` for the rising powers of T - reference. `bias` is the one at
    the latest temperature, and is used when none is given. Until turns have determined it,
    `matrix` is the identity, with infinite errors.
    """

    model = "gyroscope"
    counted = "windows"
    optional = "matrix matrix_error"

    bias: "Vector"
    bias_error: "Vector"
    coefficients: "Matrix"
    matrix: "Matrix" = IDENTITY
    matrix_error: "Matrix" = ((INFINITY,) * 3,) * 3

    @property
    def has_gains(self) -> bool:
        return self.matrix != IDENTITY

    def moved_to(
        self, bias: "Reading", errors: "Reading", temperature: "float | None"
    ) -> "GyroResult":
        """The same curve, moved so that it has this bias at this temperature."""
        coefficients = [
            (axis[0] + new - old,) + axis[1:]
            for axis, new, old in zip(self.coefficients, bias, self.bias_at(temperature))
        ]
        return self.replaced(
            bias=tuple(bias), bias_error=tuple(errors), coefficients=tuple(coefficients)
        )

    def bias_at(self, temperature: "float | None") -> "Vector":
        above = self._above_reference(plain(temperature))
        if above is None:
            return self.bias
        of_x, of_y, of_z = self.coefficients
        return evaluate(of_x, above), evaluate(of_y, above), evaluate(of_z, above)

    @takes_columns
    def correct(self, x: float, y: float, z: float, temperature: "float | None" = None) -> "Vector":
        """The corrected x, y, z."""
        bias = self.bias if temperature is None else self.bias_at(temperature)
        if self.matrix != IDENTITY or x is None or y is None or z is None:
            return transform(self.matrix, bias, x, y, z)
        return x - bias[0], y - bias[1], z - bias[2]


class ImuResult(Result):
    """Each sensor's own result, in its own axes and unit, or None where it has none.

    `mag_axes` says which magnetometer axis lies along each of the gyroscope's. `gyro_unit` is
    the degrees a second of one unit of its readings, or None if a log did not show that. `rate`
    is the true one in Hz, as far as turns have shown it. `residual_sd` is infinite, since the
    sensors share no unit: each part has its own.
    """

    model = "imu"
    counted = "readings"
    optional = "accel gyro mag mag_axes gyro_unit rate"

    count: int = 0
    residual_sd: float = INFINITY
    accel: "AccelResult | None" = None
    gyro: "GyroResult | None" = None
    mag: "ShapeResult | None" = None
    mag_axes: str = SAME_AXES
    gyro_unit: "float | None" = 1.0
    rate: "float | None" = None

    @staticmethod
    def checked_axes(text: str) -> str:
        """`mag_axes` in its one spelling. Raises `ValueError` if it is not three axes."""
        return axes_text(parse_axes(text))

    @takes_columns
    def correct(
        self,
        accel: "Reading",
        gyro: "Reading | None",
        mag: "Reading | None" = None,
        temperature: "float | None" = None,
    ) -> "Corrected":
        """The three corrected readings, all in the gyroscope's frame. Each keeps its unit."""
        x, y, z = accel
        accel = self.accel.correct(x, y, z, temperature) if self.accel else (x, y, z)
        if gyro is not None:
            x, y, z = gyro
            gyro = self.gyro.correct(x, y, z, temperature) if self.gyro else (x, y, z)
        if mag is None:
            return accel, gyro, None
        x, y, z = mag
        mag = transform(self.mag.matrix, self.mag.center, x, y, z) if self.mag else (x, y, z)
        if self.mag_axes != SAME_AXES:
            if self.mag_axes not in _PARSED:
                _PARSED[self.mag_axes] = parse_axes(self.mag_axes)
            mag = arranged(_PARSED[self.mag_axes], mag)
        return accel, gyro, mag
