"""The straight line y = intercept + slope * x: the fit, its result, and its running sums.

The sums are kept about the best line so far. Summing residuals rather than readings leaves nothing
to cancel at solve time, so the residual survives 32-bit floats however well the line fits.
"""

from collections import namedtuple
from math import sqrt

from calib import _loaded
from calib.accumulator import (
    FloatSums,
    PairAccumulator,
    check_method,
    fold,
    independent_count,
    inverse_error,
    shifted_origin,
)
from calib.base import EPSILON, INFINITY, LARGEST, FitError, Result, Stateful, const, takes_columns

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.accumulator import Method
    from calib.fading import Fading


_CLEAR_SLOPE = const(3)  # Standard errors.
_LONGEST_BLOCK = const(256)  # Samples. A longer block would gather more rounding.
# Of a sample's weight and squares, in units of LARGEST. It leaves room to add up 1e8 of them.
_LARGEST_SIZE = LARGEST / 1e6

# The best line through some samples. `mean_x` and `mean_y` are measured from the origin (x0, y0).
# `residual_variance` is the mean square of the residuals, and `weight` the total weight.
# `step_variance` is the mean squared change from one residual to the next.
LineSummary = namedtuple(
    "LineSummary",
    "samples x0 y0 mean_x mean_y variance_x slope residual_variance weight step_variance",
)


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
        if not self.slope or abs(self.slope) < _CLEAR_SLOPE * self.slope_error < INFINITY:
            raise FitError("flat", "The line is too level to invert: y hardly depends on x.")
        x0, dx, at_pivot, _ = self.pivot
        return x0 + (dx + (y - at_pivot) / self.slope)

    @takes_columns
    def invert_error(self, y: float, readings: float = 1) -> float:
        """The standard error of `invert(y)`, where `y` is the mean of so many new readings."""
        return inverse_error(self, self.invert(y), self.slope, readings)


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
            return _loaded("calib.counts.sums", "counts").ExactPlaneSums(
                2, self.options["unsigned"]
            )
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
            from calib.deming import deming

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


class _Totals(Stateful):
    """The weighted sums of 1, x², r², and the squared steps from one r to the next."""

    SAVED = "weight xx rr steps"
    weight = xx = rr = steps = 0.0


class _Block(_Totals):
    """Those, and the weighted sums of x, r and xr."""

    SAVED = "weight xx rr steps x r xr"
    x = r = xr = 0.0


class LineSums(FloatSums):
    """With x measured from `x0`, and the residual r = y - y0 - slope * x:

    New samples go into `block`. When `count` reaches `fold_at`, the four sums that only grow
    are folded into `totals`; the others stay near zero, and stay in the block. `boost` is the
    share by which forgetting has raised the newest sample's weight since the last fold.
    `last_x` and `last_r` are that sample's, and `first_x` and `first_r` the oldest's.
    """

    SAVED = "count skipped fold_at boost x0 y0 slope first_x first_r last_x last_r totals block"

    def __init__(self, fading: "Fading | None" = None) -> None:
        super().__init__(fading)
        self.fold_at = 0
        self.boost = self.x0 = self.y0 = self.slope = 0.0
        self.first_x = self.first_r = self.last_x = self.last_r = 0.0
        self.totals, self.block = _Totals(), _Block()

    def add(self, x: float, y: float, weight: float) -> bool:
        across = x - self.x0
        if self._add_residual(across, y - self.y0 - self.slope * across, weight):
            return True
        return self._add_by_merging(x, y, weight)

    def _add_residual(self, x: float, r: float, weight: float) -> bool:
        """Add a sample to the block. False if it does not belong there."""
        step = r - self.last_r
        step *= step
        if weight == 1:  # On a board, every product is a new object.
            wx = x
            wr = r
        else:
            step *= weight
            wx = weight * x
            wr = weight * r
        xx = wx * x
        rr = wr * r
        sums: Any = self.totals
        # A sample that outweighs all before it would cancel later. NaN fails here too.
        if (
            self.count < self.fold_at
            and xx <= sums.xx
            and rr <= sums.rr
            and 0 < weight <= sums.weight
        ):
            sums = self.block
            sums.weight = sums.weight + weight
            sums.xx = sums.xx + xx
            sums.rr = sums.rr + rr
            sums.x = sums.x + wx
            sums.r = sums.r + wr
            sums.xr = sums.xr + wx * r
            sums.steps = sums.steps + step
            self.last_x = x
            self.last_r = r
            self.count += 1
            return True
        return False

    def _add_by_merging(self, x: float, y: float, weight: float) -> bool:
        # Integers may be as far from zero as they like; their spread counts from the first.
        size = float(weight)
        for value, origin in ((x, self.x0), (y, self.y0)):
            if self.count or isinstance(value, float) or abs(value) > 10 * LARGEST:
                size += weight * (value - origin) / LARGEST * (value - origin)
        if not (weight > 0 and size < _LARGEST_SIZE):
            self.skipped += 1
            return False
        one = LineSums()
        one.count, one.totals.weight = 1, float(weight)
        one.x0, one.y0 = shifted_origin(x, 0, x), shifted_origin(y, 0, y)
        self.merge(one)
        return True

    def merge(self, other: "LineSums") -> None:
        """Add the samples of `other`, as if they came later. `other` is used up."""
        self.skipped += other.skipped
        if not other.count:
            return
        if self.fading:
            for part in (self, other):
                part._fold(part.boost / (1 + part.boost))
                part.boost = 0.0
            self._fold(self.fading.lost(other.count))
        if not self.totals.weight + self.block.weight:
            self.x0, self.y0 = other.x0, other.y0
        # Moving both parts onto the joint line only adds to their squares, so nothing cancels.
        x0, y0, slope = _joint_line(self.line(), other.line())
        self._move(x0, y0, slope)
        other._move(x0, y0, slope)
        block, more = self.block, other.block
        block.weight += more.weight + other.totals.weight
        block.xx += more.xx + other.totals.xx
        block.rr += more.rr + other.totals.rr
        block.steps += more.steps + other.totals.steps
        if self.count:
            mean_weight = (more.weight + other.totals.weight) / other.count
            block.steps += mean_weight * (other.first_r - self.last_r) ** 2
        else:
            self.first_x, self.first_r = other.first_x, other.first_r
        self.last_x, self.last_r = other.last_x, other.last_r
        block.x += more.x
        block.r += more.r
        block.xr += more.xr
        self._fold(0)
        self.count += other.count
        longest = min(self.fading.half_life, _LONGEST_BLOCK) if self.fading else _LONGEST_BLOCK
        self.fold_at = self.count + int(min(self.count, longest))

    def _fold(self, lost: float) -> None:
        totals, block = self.totals, self.block
        grown = [totals.weight, totals.xx, totals.rr, totals.steps]
        recent = [block.weight, block.xx, block.rr, block.steps, block.x, block.r, block.xr]
        fold(grown, recent, lost)
        totals.weight, totals.xx, totals.rr, totals.steps = grown
        block.weight, block.xx, block.rr, block.steps, block.x, block.r, block.xr = recent
        block.weight = block.weight or 0  # A board adds whole weights to an integer for free.

    def _move(self, x0: float, y0: float, slope: float) -> None:
        """Measure x and the residuals from another line. The whole change goes into the block."""
        block = self.block
        weight = block.weight + self.totals.weight
        # First turn the line about its origin.
        turn = slope - self.slope
        turned_xr = turn * (block.xx + self.totals.xx)
        block.rr += turn * (turned_xr - 2 * block.xr)
        x, r = block.x, block.r - turn * block.x
        # Then move the origin.
        across = x0 - self.x0
        up = (y0 - self.y0) - slope * across
        block.x, block.r = x - across * weight, r - up * weight
        block.xr -= turned_xr + across * r + up * block.x
        block.xx -= across * (x + block.x)
        block.rr -= up * (r + block.r)
        self.first_r -= turn * self.first_x + up
        self.last_r -= turn * self.last_x + up
        self.first_x, self.last_x = self.first_x - across, self.last_x - across
        self.x0, self.y0, self.slope = x0, y0, slope

    def line(self) -> LineSummary:
        totals, block = self.totals, self.block
        weight = block.weight + totals.weight
        divisor = weight if weight > 0 else 1
        x, r = block.x / divisor, block.r / divisor
        xx = (block.xx + totals.xx) / divisor - x * x
        xr = block.xr / divisor - x * r
        turn = xr / xx if xx > 0 else 0.0
        rr = max((block.rr + totals.rr) / divisor - r * r - turn * xr, 0.0)
        y = r + self.slope * x
        slope, steps = self.slope + turn, (block.steps + totals.steps) / divisor
        return LineSummary(self.count, self.x0, self.y0, x, y, xx, slope, rr, weight, steps)


class FadingLineSums(LineSums):
    """With forgetting. It is a class apart so that a line without it pays nothing per sample."""

    fading: "Fading"

    def _add_residual(self, x: float, r: float, weight: float) -> bool:
        boost = self.boost + self.fading.growth * (1 + self.boost)
        if LineSums._add_residual(self, x, r, weight + weight * boost):
            self.boost = boost
            return True
        return False


def _joint_line(first: LineSummary, second: LineSummary) -> "tuple[float, float, float]":
    """The mean x, the mean y and the best slope of two sets of samples together."""
    share = second.weight / ((first.weight + second.weight) or 1)
    across = (second.x0 - first.x0) + (second.mean_x - first.mean_x)
    up = (second.y0 - first.y0) + (second.mean_y - first.mean_y)
    first_xx, second_xx = first.variance_x * (1 - share), second.variance_x * share
    between = (1 - share) * share * across
    xx = first_xx + second_xx + between * across
    xy = first_xx * first.slope + second_xx * second.slope + between * up
    return (
        shifted_origin(first.x0, first.mean_x + share * across, second.x0),
        shifted_origin(first.y0, first.mean_y + share * up, second.y0),
        xy / xx if xx > 0 else 0.0,
    )
