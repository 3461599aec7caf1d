"""The unknowns that movement determines, and what is assumed of them beforehand."""

from math import exp, sqrt

from calib.numerics import const
from calib.numerics.kalman import Estimate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.numerics.rotation import Matrix

# Their places in the estimate.
OFFSET = (0, 1, 2)  # The magnetometer's hard iron, in its unit.
BIAS = (3, 4, 5)  # The gyroscope's, in rad/s.
SCALE = const(6)  # The share by which the gyroscope reads too little.
LAG = const(7)  # Seconds by which the magnetometer is behind the gyroscope.
GAINS = (8, 9)  # Soft iron: the gains of x and y, less one. That of z cancels them.
SHEARS = (10, 11, 12)  # Soft iron between the two axes other than x, y and z in turn.
TWISTS = (13, 14, 15)  # Radians about each axis between the magnetometer and the gyroscope.
_SOFT_IRON, IRON_AND_TWISTS = GAINS + SHEARS, GAINS + SHEARS + TWISTS
_SHOWN = (OFFSET, BIAS, (LAG,), GAINS, SHEARS)  # The groups whose errors a result gives.
PARAMETERS = const(16)

# Standard deviations before any movement, from phones and common MEMS parts.
BIAS_SD = 0.13  # 7.4 °/s.
SOFT_IRON_SD = 0.03
_LAG_SD, TWIST_SD = 0.08, 0.012
# The scale is nearly always this close to right. The estimate allows for the rest of the time,
# when a clock is off or samples are lost, and `with_likely_scale` weighs the two.
SCALE_SD, _WRONG_SCALE_SD, _WRONG_SCALE_ODDS = 0.015, 0.2, 0.3
_FAR = 50  # An exponent that a board's floats can still take.


def new_estimate() -> Estimate:
    """The offset has no size yet: it is given one when the device first turns."""
    sds = (
        [0.0] * 3 + [BIAS_SD] * 3 + [_WRONG_SCALE_SD, _LAG_SD] + [SOFT_IRON_SD] * 5 + [TWIST_SD] * 3
    )
    estimate = Estimate(sds)
    x, y = GAINS  # This makes z's gain as sure as theirs.
    estimate.covariance[x][y] = estimate.covariance[y][x] = -SOFT_IRON_SD * SOFT_IRON_SD / 2
    return estimate


def with_likely_scale(estimate: Estimate) -> Estimate:
    """A copy that takes the gyroscope's scale to be right, as far as the data allow."""
    scale, variance = estimate.values[SCALE], abs(estimate.variance((SCALE,))) + SCALE_SD**2
    # How much the data have lowered the density at zero (Savage and Dickey's ratio).
    support = _WRONG_SCALE_SD * exp(-min(scale * scale / variance / 2, _FAR)) / sqrt(variance)
    chance = support / (support + _WRONG_SCALE_ODDS)
    return estimate.given_zero(SCALE, SCALE_SD**2, chance, _SHOWN)


def soft_iron(estimate: Estimate) -> "Matrix":
    """The correction of the magnetometer's gains."""
    x, y, yz, zx, xy = estimate.of(_SOFT_IRON)
    return (1 + x, xy, zx), (xy, 1 + y, yz), (zx, yz, 1 - x - y)


def twisted_iron(estimate: Estimate) -> "Matrix":
    """The correction of its gains and of its alignment."""
    x, y, yz, zx, xy, a, b, c = estimate.of(IRON_AND_TWISTS)
    return (1 + x, xy - c, zx + b), (xy + c, 1 + y, yz - a), (zx - b, yz + a, 1 - x - y)
