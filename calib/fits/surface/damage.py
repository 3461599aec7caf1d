"""Readings that were damaged on their way from the sensor: wrapped round, or clipped.

Either can lie close to some surface, so the gate alone would let them through.
"""

from math import sqrt

from calib.errors import FitError
from calib.numerics.wrapping import NARROWEST_WORD, NEAR_SEAM, WRAPPED, is_below_power_of_two

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.surface.cloud import Cloud
    from calib.results.shapes import ShapeResult

# An axis's variance, over the most that its range and mean allow. It is a third on a sphere, a
# half on a circle, and one if every reading is at an end. These are suspect, and beyond doubt.
_SPLIT, _WHOLLY_SPLIT, _IMPOSSIBLE = 0.55, 0.9, 1.01
_DOMINANT = 0.7  # Of the cloud's variance.

FEWEST_CLIPPED, _CLIPPED_SHARE = 4, 0.03  # Readings at one end, and their share of all.
_CLIPPED_DEPTH = 0.04  # Radii that the surface reaches past that end.
# Clipped readings lie inside the surface, and so leave a residual of at least this times the
# depth times the root of their share. A ring of good readings at the edge of a cap does not.
_CLIPPED_RESIDUAL = 0.2
# A coarse sensor's last count holds a share anyway. A pile must be this many times that, where the
# readings span more than this many whole counts. In any unit, a count is under this many residuals.
_OVER_ROUNDING, _FEWEST_COUNTS, _COUNT_PER_RESIDUAL = 3, 4, 4
_COARSEST = 0.07  # But it is taken to hold no more than this share: clipping raises the residual.


def wrap(cloud: "Cloud", is_refused: bool = False) -> "FitError | None":
    """The refusal for wrapped readings. Less proof is needed if the cloud `is_refused` anyway."""
    if cloud.count <= 2 ** len(cloud.axes):
        return None
    for name, key, mean, low, high in zip(
        "xyz", cloud.axes, cloud.mean, cloud.tally.lowest, cloud.tally.highest
    ):
        span, share = high.value - low.value, cloud.moments[2 * key]
        most = (mean - low.value) / cloud.spread * (high.value - mean) / cloud.spread
        if not (span > 0 and _SPLIT * most < share < _IMPOSSIBLE * most):
            continue
        from_zero = 0 <= low.value < NEAR_SEAM * span and span > NARROWEST_WORD
        about_zero = abs(low.value + high.value) < NEAR_SEAM * span and share > _DOMINANT
        is_plain = share > _WHOLLY_SPLIT * most or is_below_power_of_two(high.value)
        if (from_zero and is_plain) or (about_zero and is_refused):
            return FitError("misfit", WRAPPED % name)
    return None


def clipped_ends(cloud: "Cloud", shape: "ShapeResult") -> "list[tuple[int, float]]":
    """The axis and the value of each end where readings pile up, short of the surface."""
    tally, found = cloud.tally, []
    for axis, (low, high) in enumerate(zip(tally.lowest, tally.highest)):
        reach = shape.radius / sqrt(sum([value * value for value in shape.matrix[axis]]))
        span = abs(high.value - low.value) or 1
        least = max(_CLIPPED_SHARE, min(_COUNT_PER_RESIDUAL * shape.residual_sd / span, _COARSEST))
        if not (low.value % 1 or high.value % 1) and span > _FEWEST_COUNTS:
            least = max(least, _OVER_ROUNDING / span)
        for end, sign in ((low, -1), (high, 1)):
            share = end.hits / cloud.distinct
            depth = reach - sign * (end.value - shape.center[axis])
            if (
                end.hits >= FEWEST_CLIPPED
                and share > least
                and depth > _CLIPPED_DEPTH * shape.radius
                and shape.residual_sd > _CLIPPED_RESIDUAL * depth * sqrt(share)
            ):
                found.append((axis, end.value))
    return found


def clipping(cloud: "Cloud", shape: "ShapeResult") -> "FitError | None":
    """The refusal for clipped readings."""
    for axis, value in clipped_ends(cloud, shape):
        return FitError(
            "misfit",
            "The readings of %s are clipped at %.6g: leave those out, or choose a wider range."
            % ("xyz"[axis], value),
        )
    return None
