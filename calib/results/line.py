"""A fitted straight line."""

from calib.errors import FitError
from calib.numerics import INFINITY
from calib.results.base import Result
from calib.results.columns import takes_columns
from calib.results.inverse import CLEAR_SLOPE, inverse_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.results.text import Table


class LineResult(Result):
    """A least-squares line with standard errors, which are infinite with no spare samples.

    `pivot` is (x0, dx, y, error): the line is best known at x0 + dx, where it is y ± error.
    `r_squared` is measured about zero for a line through the origin, and otherwise about the mean.
    """

    model = "line"

    def __init__(
        self,
        count: int,
        residual_sd: float,
        slope: float,
        slope_error: float,
        intercept: float,
        intercept_error: float,
        r_squared: float,
        degrees_of_freedom: float,
        pivot: "tuple[float, float, float, float]",
    ) -> None:
        super().__init__(count, residual_sd)
        self.slope, self.slope_error = slope, slope_error
        self.intercept, self.intercept_error = intercept, intercept_error
        self.r_squared, self.degrees_of_freedom = r_squared, degrees_of_freedom
        self.pivot = pivot

    @takes_columns
    def predict(self, x: float) -> float:
        """The fitted value at `x`."""
        x0, dx, y, _ = self.pivot
        return y + self.slope * ((x - x0) - dx)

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
        if not self.slope or abs(self.slope) < CLEAR_SLOPE * self.slope_error < INFINITY:
            raise FitError("flat", "The line is too level to invert: y hardly depends on x.")
        x0, dx, at_pivot, _ = self.pivot
        return x0 + (dx + (y - at_pivot) / self.slope)

    @takes_columns
    def invert_error(self, y: float, readings: float = 1) -> float:
        """The standard error of `invert(y)`, where `y` is the mean of so many new readings."""
        return inverse_error(self, self.invert(y), self.slope, readings)

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        from calib.results import text

        rows = [
            ("slope", text.in_full(self.slope, self.slope_error)),
            ("intercept", text.in_full(self.intercept, self.intercept_error)),
        ]
        return rows + super().table() + [("r squared", "%.6f" % self.r_squared)]
