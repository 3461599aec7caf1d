"""Thermistors and power laws, which are polynomials in the logarithm of the reading."""

import math

from calib.accumulator import PairAccumulator
from calib.base import FOREIGN_NUMBERS, LARGEST, FitError, const, plain, takes_columns
from calib.curves import RegressionResult
from calib.curves.fits import solved_fields
from calib.curves.sums import CONSTANT, CurveSums
from calib.polynomial import as_list, weighted_sum

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from calib.accumulator import Method
    from calib.polynomial import Inputs

ZERO_CELSIUS = 273.15  # Kelvin.


def _log(reading: float) -> float:
    """NaN for a reading of zero or less, as from a short circuit."""
    return math.log(reading) if reading > 0 else float("nan")


log: "Callable[[float], float]" = _log
exp: "Callable[[float], float]" = math.exp
if FOREIGN_NUMBERS:
    from calib.host.arrays.dispatch import itemwise

    log, exp = itemwise(log, "log"), itemwise(exp, "exp")


class LogarithmicResult(RegressionResult):
    """`coefficients` are those of the rising powers of ln(reading)."""

    first_format = 3

    def _terms(self, x: "Inputs") -> "list[float]":
        return super()._terms([log(value) for value in as_list(x)])

    def _value(self, fitted: float) -> float:
        raise NotImplementedError

    def _slope(self, value: float) -> float:
        """How far the value moves with the polynomial."""
        raise NotImplementedError

    @takes_columns
    def predict(self, x: "Inputs") -> float:
        """The value at the reading `x`; NaN unless that is positive."""
        return self._value(weighted_sum(self.centered, self._terms(x)))

    @takes_columns
    def predict_error(self, x: "Inputs") -> float:
        """The standard error of `predict(x)`, in the value's unit."""
        return super().predict_error(x) * self._slope(self.predict(x))

    @takes_columns
    def correct(self, reading: float) -> float:
        """The value. It is `predict`."""
        return self._value(weighted_sum(self.centered, self._terms(reading)))


class ThermistorResult(LogarithmicResult):
    """1/T = A + B ln R + D (ln R)² + C (ln R)³, with T in kelvin. Values are in °C.

    `coefficients` are A, B, D and C. For readings in ohms, D is zero unless it is clearly needed.
    """

    model = "thermistor"

    def _value(self, fitted: float) -> float:
        return 1 / fitted - ZERO_CELSIUS

    def _slope(self, value: float) -> float:
        return (value + ZERO_CELSIUS) ** 2


class PowerResult(LogarithmicResult):
    """value = `factor` * reading ** `exponent`. `residual_sd` is a share of the value."""

    model = "power"

    factor: float
    factor_error: float
    exponent: float
    exponent_error: float

    def _value(self, fitted: float) -> float:
        return exp(fitted)

    def _slope(self, value: float) -> float:
        return value


# Steinhart and Hart use three of the four powers of ln R. The fourth joins only if three err by
# this many °C, and by this many times more than with it.
_CLOSE_ENOUGH = const(0.02)
_CLEARLY_WORSE = const(1.5)
_FEWEST_FOR_FOUR = const(6)  # Samples: two to spare.
_SQUARE = const(2)
_CUBE = const(3)
# Their equation is for ohms. Where ln R is under this, as for kΩ or a ratio, the square does
# better.
_LEAST_FOR_OHMS = const(4)
_LARGEST_LOGARITHM = math.log(LARGEST) * 2


class LogarithmicFit(PairAccumulator):
    """The sums of a polynomial of this `degree`, over samples as `transformed` gives them."""

    first_format = 3
    degree: int
    least_value: float
    # From a reading, a value, a weight and a logarithm, to x, y and a weight. The host passes
    # whole columns and their logarithm.
    transformed: "Callable[..., Any]"

    def __init__(self, half_life: "float | None" = None) -> None:
        super().__init__(half_life=half_life)

    def new_sums(self) -> CurveSums:
        return CurveSums(1, self.degree, self._fading())

    def add(self, reading: float, value: float, weight: float = 1) -> bool:
        """Take one sample. Weights are relative precisions: scaling them all changes nothing.

        Returns False, and counts the sample in `skipped`, if it is not finite or is outside the
        model, as a reading of zero or less is.
        """
        if FOREIGN_NUMBERS:
            reading, value, weight = plain(reading), plain(value), plain(weight)
        if 0 < reading < LARGEST and self.least_value < value < LARGEST:
            return self.sums.add(*self.transformed(reading, value, weight, math.log))  # type: ignore[no-any-return]
        self.sums.skipped += 1
        return False


def _thermistor(sums: CurveSums, method: "Method", left_out: int = 0) -> ThermistorResult:
    """With all four powers of ln R, or all but one."""
    # With no square, the second derivative is zero where ln R is.
    square = [0.0, 0.0, 1.0, -3 * sums.origin[0] * sums.scales[0]]
    zero = square if left_out == _SQUARE else [0.0, 0.0, 0.0, 1.0] if left_out else []
    fields = solved_fields(sums, method, zero)
    for name in ("coefficients", "errors") if left_out else ():
        fields[name] = fields[name][:left_out] + (0.0,) + fields[name][left_out + 1 :]
    mean = sums.y_origin + sums.factor.row(CONSTANT)[-1]
    fields["residual_sd"] /= mean * mean
    return ThermistorResult(**fields)


class ThermistorFit(LogarithmicFit):
    """Steinhart and Hart's equation. A reading is a resistance, and its value is in °C."""

    degree, least_value = 3, -ZERO_CELSIUS

    def transformed(self, ohms: "Any", celsius: "Any", weight: "Any", log: "Any") -> "Any":
        kelvin = celsius + ZERO_CELSIUS
        # An error in 1/T is one in °C over T², so this weight makes every °C count alike.
        return log(ohms), 1 / kelvin, weight * (kelvin / ZERO_CELSIUS) ** 4

    def solve(self, method: "Method" = "adjusted") -> ThermistorResult:
        """The curve so far. Raises `FitError` with fewer than three different readings.

        `method` is as for `LineFit.solve`.
        """
        is_ohms = self.sums.origin[0] > _LEAST_FOR_OHMS
        usual = _thermistor(self.sums, method, _SQUARE if is_ohms else _CUBE)
        if self.count >= _FEWEST_FOR_FOUR and usual.residual_sd > _CLOSE_ENOUGH:
            try:
                full = _thermistor(self.sums, method)
            except FitError:  # The readings take only three values.
                return usual
            if _CLEARLY_WORSE * full.residual_sd < usual.residual_sd:
                return full
        return usual


class PowerFit(LogarithmicFit):
    """value = factor * reading ** exponent, where both are positive. Errors are relative."""

    degree, least_value = 1, 0

    def transformed(self, reading: "Any", value: "Any", weight: "Any", log: "Any") -> "Any":
        return log(reading), log(value), weight

    def solve(self, method: "Method" = "adjusted") -> PowerResult:
        """The curve so far. Raises `FitError` with fewer than two different readings.

        `method` is as for `LineFit.solve`.
        """
        fields = solved_fields(self.sums, method)
        (level, exponent), (level_error, exponent_error) = fields["coefficients"], fields["errors"]
        if abs(level) > _LARGEST_LOGARITHM:
            raise FitError("misfit", "The factor overflows: the readings follow no power law.")
        return PowerResult(
            factor=exp(level),
            factor_error=exp(level) * level_error,
            exponent=exponent,
            exponent_error=exponent_error,
            **fields,
        )
