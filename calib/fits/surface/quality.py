"""The gate: whether a cloud of samples determines a shape.

No one number can tell, so several must agree. Every test is a ratio of lengths, so none
depends on unit or offset. The limits were tuned on the simulated sweeps in bench/trials.py.
"""

from math import sqrt

from calib.fits.surface.damage import wrap
from calib.numerics import EPSILON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.surface.cloud import Cloud
    from calib.fits.surface.quadric import Quadric
    from calib.results.shapes import ShapeResult

LARGEST_RESIDUAL = 0.15  # Of the radius.
LARGEST_ERROR = 0.15  # Of the radius, for the centre along any axis.
THINNEST = 0.22  # In 3-D: the cloud's narrowest spread over its widest.
_EXACT_THICKNESS = 100  # Times the noise: a cloud this thick is curved, however thin it looks.

_FACES_THINNEST, _FACES_SPREAD = 0.5, 0.97  # Of the widest variance, and of the radius.

_LEAST_HOP = 0.1  # Spreads between samples. A flickering bit jumps; movement does not.
_LEAST_FLICKER = 0.02  # Of the whole variance: an axis with less does not shape the fit.
_TWO_VALUED = 300 * EPSILON  # Of the fourth moment: rounding, where two values leave zero.

# Any quite different surface must fit this many times worse, in variance. The margin grows
# with the residual in radii, and with one over the degrees of freedom and over their root.
_MARGIN, _MARGIN_PER_RESIDUAL, _MARGIN_OVER_ROOT, _MARGIN_OVER_SPARE = 1.3, 20, 5, 10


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
    return (
        residual < LARGEST_RESIDUAL
        and error < LARGEST_ERROR
        and bool(quadric.factor_without(margin * noise))
    )
