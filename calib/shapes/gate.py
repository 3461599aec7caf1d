"""The gate: whether a cloud of samples determines a shape.

No one number can tell, so several must agree. Every test is a ratio of lengths, so none
depends on unit or offset. The limits were tuned on the simulated sweeps in studies/trials.py.
Readings that were wrapped round or clipped can lie close to some surface, so each has its own test.
"""

from math import frexp, sqrt

from calib.base import EPSILON, FitError, const
from calib.shapes import WRAPPED

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.shapes import ShapeResult
    from calib.shapes.cloud import Cloud
    from calib.shapes.quadric import Quadric

LARGEST_RESIDUAL = 0.15  # Of the radius.
LARGEST_ERROR = 0.15  # Of the radius, for the centre along any axis.
THINNEST = 0.22  # In 3-D: the cloud's narrowest spread over its widest.
# Times the noise: a cloud this thick is curved, however thin it looks.
_EXACT_THICKNESS = const(100)

_FACES_THINNEST, _FACES_SPREAD = 0.5, 0.97  # Of the widest variance, and of the radius.

_LEAST_HOP = const(0.1)  # Spreads between samples. A flickering bit jumps; movement does not.
_LEAST_FLICKER = const(0.02)  # Of the whole variance: an axis with less does not shape the fit.
_TWO_VALUED = 300 * EPSILON  # Of the fourth moment: rounding, where two values leave zero.

# Any quite different surface must fit this many times worse, in variance. The margin grows
# with the residual in radii, and with one over the degrees of freedom and over their root.
_MARGIN, _MARGIN_PER_RESIDUAL, _MARGIN_OVER_ROOT, _MARGIN_OVER_SPARE = 1.3, 20, 5, 10


_NEAR_SEAM = const(0.03)  # Of a wrapped axis's range.
_NARROWEST_WORD = const(128)  # Counts.
# An axis's variance, over the most that its range and mean allow. It is a third on a sphere, a
# half on a circle, and one if every reading is at an end. These are suspect, and beyond doubt.
_SPLIT, _WHOLLY_SPLIT, _IMPOSSIBLE = 0.55, 0.9, 1.01
_DOMINANT = const(0.7)  # Of the cloud's variance.

FEWEST_CLIPPED, _CLIPPED_SHARE = 4, 0.03  # Readings at one end, and their share of all.
_CLIPPED_DEPTH = const(0.04)  # Radii that the surface reaches past that end.
# Clipped readings lie inside the surface, and so leave a residual of at least this times the
# depth times the root of their share. A ring of good readings at the edge of a cap does not.
_CLIPPED_RESIDUAL = const(0.2)
# A coarse sensor's last count holds a share anyway. A pile must be this many times that, where the
# readings span more than this many whole counts. In any unit, a count is under this many residuals.
_OVER_ROUNDING, _FEWEST_COUNTS, _COUNT_PER_RESIDUAL = 3, 4, 4
# But it is taken to hold no more than this share: clipping raises the residual.
_COARSEST = const(0.07)


def wrap(cloud: "Cloud", is_refused: bool = False) -> "FitError | None":
    """The refusal for wrapped readings. Less proof is needed if the cloud `is_refused` anyway."""
    if cloud.count <= 2 ** len(cloud.axes):
        return None
    ends = cloud.tally.lowest, cloud.tally.highest
    for name, key, mean, low, high in zip("xyz", cloud.axes, cloud.mean, *ends):
        span, share = high.value - low.value, cloud.moments[2 * key]
        most = (mean - low.value) / cloud.spread * (high.value - mean) / cloud.spread
        if not (span > 0 and _SPLIT * most < share < _IMPOSSIBLE * most):
            continue
        from_zero = 0 <= low.value < _NEAR_SEAM * span and span > _NARROWEST_WORD
        about_zero = abs(low.value + high.value) < _NEAR_SEAM * span and share > _DOMINANT
        # A small negative count, printed unsigned, is just under a power of two.
        is_plain = share > _WHOLLY_SPLIT * most or frexp(high.value)[0] > 1 - _NEAR_SEAM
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
        message = "The readings of %s are clipped at %.6g: leave them out, or choose a wider range."
        return FitError("misfit", message % ("xyz"[axis], value))
    return None


def is_flat(cloud: "Cloud", noise: float) -> bool:
    """Drift thickens a ring, and a fit takes that for curvature, unless it is next to exact."""
    if len(cloud.axes) < 3:
        return False
    thinnest, _, widest = cloud.variances
    return thinnest < THINNEST**2 * widest and thinnest < _EXACT_THICKNESS**2 * noise


def flickers(cloud: "Cloud") -> bool:
    """Whether an axis hops between two values, as the last bit of a still sensor does.

    Such readings are the corners of a box, and lie exactly on a sphere.
    """
    if cloud.count <= 2 ** len(cloud.axes) or cloud.mean_step < _LEAST_HOP:
        return False
    for axis in cloud.axes:
        second, third = cloud.moments[2 * axis], cloud.moments[3 * axis]
        fourth = cloud.moments[4 * axis]
        # Pearson's inequality between these moments is an equality only for two values.
        if (
            second > _LEAST_FLICKER
            and fourth - third * third / second - second * second < _TWO_VALUED * fourth
        ):
            return True
    return False


def passes(quadric: "Quadric", result: "ShapeResult", textbook: bool = False) -> bool:
    """Whether `result` can be trusted. `textbook` takes every sample as independent."""
    cloud = quadric.cloud
    if is_flat(cloud, quadric.noise) or flickers(cloud) or wrap(cloud):
        return False
    if cloud.count == 3:
        # The circle through three points is a question of geometry. Its errors are infinite.
        return True
    if quadric.form == "aligned" and cloud.effective_count == quadric.parameters:
        # So is the shape through a sensor's faces, if the samples lie all round it.
        is_even = cloud.variances[0] > _FACES_THINNEST * cloud.variances[-1]
        return is_even and cloud.spread > _FACES_SPREAD * result.radius
    noise = max(quadric.noise, cloud.rounding_variance)
    residual = max(result.residual_sd, sqrt(noise) * cloud.spread) / result.radius
    error = max(result.center_error) / result.radius * sqrt(cloud.independence if textbook else 1)
    spare = max(cloud.degrees_of_freedom(quadric.parameters), 1)
    margin = _MARGIN + _MARGIN_PER_RESIDUAL * residual
    margin += _MARGIN_OVER_ROOT / sqrt(spare) + _MARGIN_OVER_SPARE / spare
    is_close = residual < LARGEST_RESIDUAL and error < LARGEST_ERROR
    return is_close and bool(quadric.factor_without(margin * noise))
