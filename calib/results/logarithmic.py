"""Curves that are polynomials in the logarithm of a reading."""

import math

from calib.numerics import FOREIGN_NUMBERS, const
from calib.numerics.scalars import as_list
from calib.results import takes_columns
from calib.results.curves import RegressionResult, weighted_sum

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable

    from calib.results.curves import Inputs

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
        return super()._terms([log(as_list(x)[0])])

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
