"""Deming's line, for noise in x as well as in y, from the moments of the ordinary line.

The slope's error is that of Fuller, Measurement Error Models, section 1.3.
"""

from math import sqrt

from calib.base import FitError, check_positive, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

_CLEAR_SLOPE = const(9)  # Variances.


def deming(line: "Any", noise_ratio: float) -> "tuple[float, float, float, float]":
    """From a `LineSummary`: the slope; the variance of y about that line; the part of the ordinary
    residuals' variance that is noise; and the standard deviation of x, as far as it fixes that.
    """
    check_positive("noise_ratio", noise_ratio)
    slope, xx, rr = line.slope, line.variance_x, line.residual_variance
    if not slope * xx * slope * max(line.samples - 2, 1) > _CLEAR_SLOPE * rr:
        raise FitError("flat", "y hardly follows x, beside their noise: cover a wider range.")
    # As a change to the ordinary slope, so that nothing cancels in a board's floats.
    ratio2, unexplained = noise_ratio * noise_ratio, rr / xx
    half = (slope * slope + ratio2 - unexplained) / 2
    change = unexplained * slope / (half + sqrt(half * half + unexplained * slope * slope))
    steeper, about = slope + change, rr + change * xx * change
    true_xx = xx * slope / steeper
    # The slope's variance grows with the share of x's spread that is noise.
    growth = 1 + (xx / true_xx - 1) * ratio2 / (ratio2 + steeper * steeper)
    return steeper, about, rr - change * true_xx * change, sqrt(true_xx / growth)
