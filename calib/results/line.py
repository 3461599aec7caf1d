"""A fitted straight line."""

from calib.numerics import INFINITY
from calib.results import Result, takes_columns


class LineResult(Result):
    """A least-squares line with standard errors, which are infinite with no spare samples.

    `pivot` is (x0, dx, y, error): the line is best known at x0 + dx, where it is y ± error.
    `r_squared` is measured about zero for a line through the origin, and otherwise about the mean.
    """

    model = "line"

    slope: float
    slope_error: float
    intercept: float
    intercept_error: float
    r_squared: float
    degrees_of_freedom: float
    pivot: "tuple[float, float, float, float]"
    input_names: "tuple[str, ...]" = ()  # On a host, the column that it was fitted on.

    @takes_columns
    def predict(self, x: float) -> float:
        """The fitted value at `x`."""
        x0, dx, y, _ = self.pivot
        return y + self.slope * ((x - x0) - dx)

    @takes_columns
    def correct(self, reading: float) -> float:
        """The value, where the fit was of values on readings. It is `predict`."""
        return self.predict(reading)

    @takes_columns
    def predict_error(self, x: float) -> float:
        """The standard error of `predict(x)`. A new sample also scatters by `residual_sd`."""
        if self.slope_error == INFINITY:
            return INFINITY
        x0, dx, _, error = self.pivot
        from_slope = self.slope_error * ((x - x0) - dx)
        return (error * error + from_slope * from_slope) ** 0.5  # type: ignore[no-any-return]

    @takes_columns
    def invert(self, y: float) -> float:
        """The x at which the line is `y`. Raises `FitError` if its slope may well be zero."""
        from calib.results.inverse import line_inverse

        return line_inverse(self, y)

    @takes_columns
    def invert_error(self, y: float, readings: float = 1) -> float:
        """The standard error of `invert(y)`, where `y` is the mean of so many new readings."""
        from calib.results.inverse import inverse_error

        return inverse_error(self, self.invert(y), self.slope, readings)
