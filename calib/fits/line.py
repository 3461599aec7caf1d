"""The straight line y = intercept + slope * x."""

from math import sqrt

from calib.errors import FitError
from calib.fits.accumulator import PairAccumulator, check_method
from calib.numerics import EPSILON, INFINITY, const
from calib.results.line import LineResult
from calib.sums import LineSummary, independent_count

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.fits.accumulator import Method


def _through_origin(line: LineSummary) -> LineSummary:
    """The best line through zero, with every moment taken about zero."""
    x, y = line.x0 + line.mean_x, line.y0 + line.mean_y
    slope, residual_variance, xx = line.slope, line.residual_variance, line.variance_x + x * x
    if xx > 0:
        intercept = y - slope * x
        residual_variance += intercept * (line.variance_x / xx) * intercept
        slope += x * intercept / xx
    # What the intercept adds to the residuals is a misfit, and is left to count as noise.
    steps = line.step_variance + 2 * (residual_variance - line.residual_variance)
    return LineSummary(
        line.samples, 0, 0, 0.0, 0.0, xx, slope, residual_variance, line.weight, steps
    )


class LineFit(PairAccumulator):
    """Least squares of y on x. Pass timestamps as integers, to keep every digit."""

    def __init__(
        self,
        through_origin: bool = False,
        half_life: "float | None" = None,
        counts: bool = False,
        unsigned: bool = False,
    ) -> None:
        super().__init__(
            through_origin=through_origin, half_life=half_life, counts=counts, unsigned=unsigned
        )

    def new_sums(self) -> "Any":
        if self.options["counts"]:
            from calib.sums.exact import ExactPlaneSums

            return ExactPlaneSums(2, self.options["unsigned"])
        from calib.sums.line import FadingLineSums, LineSums

        fading = self._fading()
        return FadingLineSums(fading) if fading else LineSums()

    def solve(
        self, method: "Method" = "adjusted", noise_ratio: "float | None" = None
    ) -> LineResult:
        """The line so far. Raises `FitError` if there are too few samples or x never changes.

        The errors allow for noise that is correlated from one sample to the next.
        `method="ols"` gives the same line with the textbook errors. With a `noise_ratio`, y's
        noise over x's as standard deviations, it is Deming's line, which noise in x does not
        flatten.
        """
        check_method(method)
        line, fading = self.sums.line(), self.sums.fading
        through_origin = self.options["through_origin"]
        parameters = 1 if through_origin else 2
        if line.samples < parameters:
            raise FitError("too_few", "There are too few samples for a line: add more.")
        if through_origin:
            line = _through_origin(line)
        x0, slope, xx, rr = line.x0, line.slope, line.variance_x, line.residual_variance
        # A spread in the last digit of a float is rounding.
        rounding = EPSILON * x0 if isinstance(x0, float) else 0
        if not rounding * rounding < xx < INFINITY:
            raise FitError("still", "x never changes: add samples at other values of x.")
        yy, noise, spread = rr + slope * xx * slope, rr, sqrt(xx)
        if noise_ratio is not None:
            from calib.fits.deming import deming

            slope, rr, noise, spread = deming(line, noise_ratio)
        effective = fading.effective(line.samples) if fading else line.samples
        independent, scatter = effective, INFINITY
        if method != "ols":
            independent = independent_count(effective, parameters, line.step_variance, noise)
        spare, error = max(independent - parameters, 0), INFINITY
        if spare:
            error, scatter = sqrt(rr / spare), sqrt(rr * (effective / (effective - parameters)))
        pivot = x0, line.mean_x, line.y0 + line.mean_y, 0.0 if through_origin else error
        result = LineResult(
            count=line.samples,
            residual_sd=scatter,
            slope=slope,
            slope_error=error / spread,
            intercept=0.0,
            intercept_error=0.0,
            r_squared=1 - line.residual_variance / yy if yy > 0 else 1.0,
            degrees_of_freedom=spare,
            pivot=pivot,
        )
        if not through_origin:
            result.intercept, result.intercept_error = result.predict(0), result.predict_error(0)
        return result
