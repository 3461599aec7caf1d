"""The calibrations of an accelerometer and a gyroscope."""

from calib.numerics import INFINITY
from calib.numerics.linear import transform
from calib.numerics.polynomials import evaluate
from calib.numerics.rotation import IDENTITY
from calib.numerics.scalars import FOREIGN_NUMBERS, clamp, plain
from calib.results.base import Result
from calib.results.columns import takes_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.results.base import Matrix, Vector
    from calib.results.text import Table

_STRAIGHT = ((0.0, 0.0),) * 3
_UNKNOWN = ((INFINITY,) * 3,) * 3


class InertialResult(Result):
    """A calibration that may follow temperature.

    `temperatures` is (low, reference, high) in °C. The correction holds the temperature
    between low and high, and measures it from the reference.
    """

    def __init__(self, count: int, residual_sd: float, temperatures: "Vector") -> None:
        super().__init__(count, residual_sd)
        self.temperatures = temperatures

    @property
    def follows_temperature(self) -> bool:
        low, _, high = self.temperatures
        return low < high

    def covers(self, temperature: float) -> bool:
        low, _, high = self.temperatures
        return low < temperature < high

    def _above_reference(self, temperature: "float | None") -> "float | None":
        """T - reference, or None if there is no usable temperature."""
        if temperature is None or (
            isinstance(temperature, float) and not abs(temperature) < INFINITY
        ):
            return None
        low, reference, high = self.temperatures
        above: float = clamp(temperature, low, high) - reference
        return above

    def _temperature_row(self) -> "Table":
        low, reference, high = self.temperatures
        return [("temperature", "T0 = %.6g, followed from %.4g to %.4g" % (reference, low, high))]


class AccelResult(InertialResult):
    """The correction is `matrix · (raw - center - temperature_slope * (T - reference))`.

    It makes a reading at rest `radius` long. After a sweep of temperature, each axis's offset may
    also have a `temperature_curve`: the coefficients of the second and third powers.
    """

    model = "accelerometer"
    counted = "poses"

    def __init__(
        self,
        count: int,
        residual_sd: float,
        center: "Vector",
        center_error: "Vector",
        radius: float,
        matrix: "Matrix",
        temperature_slope: "Vector",
        temperatures: "Vector",
        temperature_curve: "Matrix" = _STRAIGHT,
    ) -> None:
        super().__init__(count, residual_sd, temperatures)
        self.temperature_curve = temperature_curve
        self.center, self.center_error, self.radius = center, center_error, radius
        self.matrix, self.temperature_slope = matrix, temperature_slope

    @property
    def is_curved(self) -> bool:
        return self.temperature_curve != _STRAIGHT

    @takes_columns
    def correct(self, x: float, y: float, z: float, temperature: "float | None" = None) -> "Vector":
        """The corrected x, y, z. With no temperature, that at the reference."""
        above = None if temperature is None else self._above_reference(temperature)
        if above is not None:
            per_x, per_y, per_z = self.temperature_slope
            if self.is_curved:
                of_x, of_y, of_z = self.temperature_curve
                per_x = per_x + above * evaluate(of_x, above)
                per_y = per_y + above * evaluate(of_y, above)
                per_z = per_z + above * evaluate(of_z, above)
            x, y, z = x - per_x * above, y - per_y * above, z - per_z * above
        return transform(self.matrix, self.center, x, y, z)

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        from calib.results import text

        rows = [("center", text.vector(self.center, self.center_error))] + text.matrix(self.matrix)
        rows.append(("gravity", "%.6g" % self.radius))
        if self.follows_temperature:
            rows += self._temperature_row() + [("per degree", text.vector(self.temperature_slope))]
        for power, terms in enumerate(zip(*self.temperature_curve) if self.is_curved else (), 2):
            rows.append(("(T - T0)^%d" % power, text.vector(terms)))
        return rows + super().table()


class GyroResult(InertialResult):
    """The correction is `matrix · (raw - bias)`, in the readings' unit.

    Each axis has `coefficients` for the rising powers of T - reference. `bias` is the one at
    the latest temperature, and is used when none is given. Until turns have determined it,
    `matrix` is the identity, with infinite errors.
    """

    model = "gyroscope"
    counted = "windows"

    def __init__(
        self,
        count: int,
        residual_sd: float,
        bias: "Vector",
        bias_error: "Vector",
        coefficients: "Matrix",
        temperatures: "Vector",
        matrix: "Matrix" = IDENTITY,
        matrix_error: "Matrix" = _UNKNOWN,
    ) -> None:
        super().__init__(count, residual_sd, temperatures)
        self.bias, self.bias_error, self.coefficients = bias, bias_error, coefficients
        self.matrix, self.matrix_error = matrix, matrix_error

    @property
    def has_gains(self) -> bool:
        return self.matrix != IDENTITY

    def moved_to(
        self, bias: "Sequence[float]", errors: "Sequence[float]", temperature: "float | None"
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
        if FOREIGN_NUMBERS:
            temperature = plain(temperature)
        above = None if temperature is None else self._above_reference(temperature)
        if above is None:
            return self.bias
        of_x, of_y, of_z = self.coefficients
        return evaluate(of_x, above), evaluate(of_y, above), evaluate(of_z, above)

    @takes_columns
    def correct(self, x: float, y: float, z: float, temperature: "float | None" = None) -> "Vector":
        """The corrected x, y, z."""
        bias = self.bias if temperature is None else self.bias_at(temperature)
        if self.matrix is IDENTITY or self.matrix == IDENTITY:
            return x - bias[0], y - bias[1], z - bias[2]
        return transform(self.matrix, bias, x, y, z)

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        from calib.results import text

        rows = [("bias", text.vector(self.bias, self.bias_error))]
        if self.has_gains:
            rows += text.matrix(self.matrix)
        if self.follows_temperature:
            rows += self._temperature_row()
            for power, terms in enumerate(zip(*self.coefficients)):
                rows.append(("(T - T0)^%d" % power, text.vector(terms)))
        return rows + super().table()
