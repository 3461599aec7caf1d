"""Polynomials, regressions, thermistors and power laws.

`fits` and `logarithmic` have the fits. Their `sums` are a triangular `factor`.
"""

from calib.base import takes_columns
from calib.curve_result import CurveResult


class RegressionResult(CurveResult):
    """A regression on several inputs. `r_squared` is the share of y's variance that it explains."""

    model = "regression"

    r_squared: float


class PolynomialResult(RegressionResult):
    """A regression on the powers of one input."""

    model = "polynomial"

    @takes_columns
    def correct(self, reading: float) -> float:
        """The value, where the fit was of values on readings. It is `predict`."""
        return self.predict(reading)

    @takes_columns
    def invert(self, y: float) -> float:
        """The x at which the curve is `y`; NaN if that is far beyond the samples.

        Raises `FitError` unless the curve only rises, or only falls, over the samples.
        """
        from calib.curves.inverse import curve_inverse

        return curve_inverse(self, y)[0]

    @takes_columns
    def invert_error(self, y: float, readings: float = 1) -> float:
        """The standard error of `invert(y)`, where `y` is the mean of so many new readings."""
        from calib.accumulator import inverse_error
        from calib.curves.inverse import curve_inverse

        x, slope = curve_inverse(self, y)
        return inverse_error(self, x, slope, readings)
