"""The straight line y = intercept + slope * x."""

from math import sqrt

from calib import FitError
from calib.fits import Accumulator, Result
from calib.numerics import EPSILON, INFINITY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.fits.signatures import AddPair


class LineResult(Result):
    """A least-squares line with standard errors, which are infinite with no spare samples.

    `pivot` is (x0, x, y, error): the line is best known at x0 + x, where it is y ± error.
    `r_squared` is about zero for a line through the origin, and about the mean otherwise.
    """

    slope: float
    intercept: float
    slope_error: float
    intercept_error: float
    r_squared: float
    degrees_of_freedom: float
    pivot: "tuple[float, float, float, float]"

    def predict(self, x: float) -> float:
        return self.pivot[2] + self.slope * ((x - self.pivot[0]) - self.pivot[1])

    def predict_error(self, x: float) -> float:
        """The standard error of `predict(x)`. A new sample also scatters by `residual_sd`."""
        if self.slope_error == INFINITY:
            return INFINITY
        swing = self.slope_error * ((x - self.pivot[0]) - self.pivot[1])
        return sqrt(self.pivot[3] * self.pivot[3] + swing * swing)


class LineFit(Accumulator):
    """Least squares of y on x. `add(x, y)`; pass timestamps as integers to keep every digit."""

    width = 2
    add: "AddPair"

    def __init__(
        self,
        through_origin: bool = False,
        half_life: "float | None" = None,
        counts: bool = False,
        unsigned: bool = False,
    ) -> None:
        sums: Any = None
        if half_life:
            from calib.numerics.fading_line_sums import FadingLineSums as sums  # noqa: N813
        elif not counts:
            from calib.numerics.line_sums import LineSums as sums  # noqa: N813
        super().__init__(
            sums,
            2,
            through_origin=through_origin,
            half_life=half_life,
            counts=counts,
            unsigned=unsigned,
        )

    def solve(self) -> LineResult:
        """The line so far. Raises `FitError` if there are too few samples or x never changes."""
        through_origin = self.options["through_origin"]
        count, x0, y0, x, y, xx, slope, rr, _ = self.sums.line()
        parameters = 1 if through_origin else 2
        if count < parameters:
            raise FitError("too_few", "Too few samples for a line: add more.")
        y += y0
        yy = rr + slope * xx * slope
        if through_origin:
            x += x0
            whole = xx + x * x
            if whole > 0:
                miss = y - slope * x
                rr += miss * (xx / whole) * miss
                slope += x * miss / whole
            yy += y * y
            xx, x0, x, y = whole, 0, 0.0, 0.0
        # A spread in the last digit of a float is rounding.
        blur = EPSILON * x0 if isinstance(x0, float) else 0
        if not blur * blur < xx < INFINITY:
            raise FitError("still", "x never changes: add samples at other values of x.")
        effective = self.sums.fading.effective(count) if self.sums.fading else count
        spare = max(effective - parameters, 0)
        error = sqrt(rr / spare) if spare else INFINITY
        line = LineResult(
            model="line",
            count=count,
            slope=slope,
            slope_error=error / sqrt(xx),
            residual_sd=error * sqrt(effective),
            r_squared=1 - rr / yy if yy > 0 else 1.0,
            degrees_of_freedom=spare,
            pivot=(x0, x, y, 0.0 if through_origin else error),
        )
        line.intercept = line.predict(0)
        line.intercept_error = 0.0 if through_origin else line.predict_error(0)
        return line
