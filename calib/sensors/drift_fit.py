"""From a drift corrector's sums to its result, and the range over which that is followed."""

from math import sqrt

from calib.errors import FitError
from calib.fits.curve import check_determined, curve_fields, independent_samples
from calib.numerics import INFINITY, LARGEST, LARGEST_SETTING, const
from calib.results.curves import DriftResult
from calib.sums.powers import CONSTANT

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.sensors.references import Fit

_MARGIN = const(0.1)  # Of the range seen: how far past it a curve is followed.
_SURE_SLOPE = const(4)  # Standard errors. A straight line with such a slope is followed anywhere.
_LEVEL_SCATTER = const(3)  # Times the noise: the most that errors at one level may scatter.
_ANYWHERE = 10 * LARGEST  # No input is further out.


def has_slope(result: DriftResult) -> bool:
    """False for a level alone."""
    return result.errors[1] < INFINITY


def is_bounded(result: DriftResult, index: int) -> bool:
    return result.high[index] - result.low[index] < LARGEST_SETTING


def range_of(result: DriftResult) -> "tuple[list[float], list[float]]":
    """About the range that each input had. A line that is followed anywhere has only its scale."""
    low, high = [], []
    for index, (origin, scale) in enumerate(zip(result.origin, result.scales)):
        least, most = result.low[index], result.high[index]
        margin = _MARGIN * (most - least)
        low.append(least + margin if is_bounded(result, index) else origin - 0.5 / scale)
        high.append(most - margin if is_bounded(result, index) else origin + 0.5 / scale)
    return low, high


def drift_result(
    fit: "Fit",
    rounding: float,
    recent: bool,
    low: "list[float]",
    high: "list[float]",
) -> "DriftResult | None":
    """The curve for inputs seen from `low` to `high`; or the level, if that is all they show.

    `rounding` is the least variance to believe. With `recent`, the scatter is that of `fit`,
    and not of every reference.
    """
    sums = fit.sums
    spare = sums.count - (sums.factor.size - 1)
    scatter = fit.variance if recent or spare < 1 else sums.factor.residual_squares() / spare
    variance = max(scatter, fit.variance, rounding)
    try:
        check_determined(sums)
        dependence = sums.count / independent_samples(sums)
        fields = curve_fields(sums, sqrt(variance * dependence))
    except FitError:
        return _level(fit, rounding, low, high)
    lowest, highest = [], []
    for least, most, slope, error in zip(
        low, high, fields["coefficients"][1:], fields["errors"][1:]
    ):
        if sums.through_origin:
            least, most = min(least, 0), max(most, 0)
        is_sure_line = sums.degree == 1 and abs(slope) > _SURE_SLOPE * error
        margin = _ANYWHERE if is_sure_line else _MARGIN * (most - least)
        lowest.append(least - margin)
        highest.append(most + margin)
    return DriftResult(
        residual_sd=sqrt(abs(scatter)),
        degrees_of_freedom=fit.spare,
        low=tuple(lowest),
        high=tuple(highest),
        **fields,
    )


def _level(
    fit: "Fit", rounding: float, low: "list[float]", high: "list[float]"
) -> "DriftResult | None":
    """The mean error, with unknown slopes, if the inputs have kept to one place."""
    sums = fit.sums
    if sums.through_origin:
        return None
    level, size = sums.factor.subset([CONSTANT]), sums.factor.size - 1
    scatter = level.residual_squares() / max(sums.count - 1, 1)
    if scatter > _LEVEL_SCATTER * max(fit.variance, rounding):
        return None  # The inputs matter, though they do not yet determine the curve.
    error = sqrt(max(scatter, rounding) / level.pivot(CONSTANT)) if fit.spare else INFINITY
    zeros = (0.0,) * (size - 1)
    coefficients = (level.coefficients()[0] + sums.y_origin,) + zeros
    return DriftResult(
        count=sums.count,
        residual_sd=sqrt(scatter) if fit.spare else INFINITY,
        coefficients=coefficients,
        errors=(error,) + (INFINITY,) * (size - 1),
        degrees_of_freedom=fit.spare,
        degree=sums.degree,
        origin=tuple(sums.origin),
        scales=(1.0,) * sums.inputs,
        centered=coefficients,
        error_terms=((error,) + zeros,) + ((0.0,) * size,) * (size - 1),
        low=tuple(low),
        high=tuple(high),
    )
