"""A fitted straight line."""

from math import sqrt

from calib.numerics import INFINITY
from calib.numerics.scalars import FOREIGN_NUMBERS, plain
from calib.results.base import Result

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

    def predict(self, x: float) -> float:
        """The fitted value at `x`."""
        if FOREIGN_NUMBERS:
            x = plain(x)
        x0, dx, y, _ = self.pivot
        return y + self.slope * ((x - x0) - dx)

    def predict_error(self, x: float) -> float:
        """The standard error of `predict(x)`. A new sample also scatters by `residual_sd`."""
        if self.slope_error == INFINITY:
            return INFINITY
        if FOREIGN_NUMBERS:
            x = plain(x)
        x0, dx, _, error = self.pivot
        from_slope = self.slope_error * ((x - x0) - dx)
        return sqrt(error * error + from_slope * from_slope)

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        from calib.results import text

        rows = [
            ("slope", text.in_full(self.slope, self.slope_error)),
            ("intercept", text.in_full(self.intercept, self.intercept_error)),
        ]
        return rows + super().table() + [("r squared", "%.6f" % self.r_squared)]
