"""Whether a cloud of samples determines a shape. No one number can tell, so several must agree.

Every test is a ratio of lengths, so none depends on unit or offset.
"""

from math import sqrt

from calib.fits.cloud import Cloud
from calib.fits.geometry import ShapeResult, measure
from calib.fits.quadric import Quadric
from calib.numerics import EPSILON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST_RESIDUAL = 0.15  # Of the radius.
LARGEST_ERROR = 0.15  # Of the radius, for the centre along any axis.
THINNEST = 0.22  # In 3-D: the cloud's narrowest spread over its widest.


def is_flat(cloud: Cloud, noise: float) -> bool:
    """Drift thickens a ring, and a fit takes that for curvature, unless it is next to exact."""
    thin = cloud.variances[0]
    return len(cloud.axes) == 3 and thin < THINNEST**2 * cloud.variances[2] and thin < 1e4 * noise


def flickers(cloud: Cloud) -> bool:
    """Whether an axis hops between two values, as the last bit of a still sensor does.

    Such readings are the corners of a box, and lie exactly on a sphere.
    """
    if cloud.count <= 2 ** len(cloud.axes) or cloud.stride < 0.1:
        return False
    for axis in cloud.axes:
        second, third, fourth = (
            cloud.moments[2 * axis],
            cloud.moments[3 * axis],
            cloud.moments[4 * axis],
        )
        if (
            second > 0.02
            and fourth - third * third / second - second * second < 300 * EPSILON * fourth
        ):
            return True
    return False


def passes(quadric: Quadric, result: "ShapeResult | None", textbook: bool = False) -> bool:
    """Whether `result` can be trusted. `textbook` takes every sample as independent."""
    cloud = quadric.cloud
    if result is None or is_flat(cloud, quadric.noise) or flickers(cloud):
        return False
    if cloud.count == 3:
        # The circle through three points is a question of geometry. Its errors are infinite.
        return True
    noise = max(quadric.noise, cloud.rounding)
    residual = max(result.residual_sd, sqrt(noise) * cloud.spread) / result.radius
    error = max(result.center_error) / result.radius * sqrt(cloud.independence if textbook else 1)
    spare = max(cloud.effective - len(quadric.terms) + 1, 1)
    # Any quite different surface must fit this many times worse.
    margin = 1.3 + 20 * residual + 5 / sqrt(spare) + 10 / spare
    return (
        residual < LARGEST_RESIDUAL
        and error < LARGEST_ERROR
        and bool(quadric.factor_at(margin * noise))
    )


def solve_shape(sums: "Any", kind: str, method: str, check: bool) -> ShapeResult:
    """Solve moment sums as a "round", "aligned" or "general" surface."""
    if method not in ("adjusted", "ols"):
        raise ValueError("unknown method %r" % method)
    size = sums.dimensions
    cloud = Cloud(sums, size + {"round": 1, "aligned": size, "general": 3 * size - 3}[kind])
    quadric = Quadric(cloud, kind)
    result = measure(Quadric(cloud, kind, True) if method == "ols" else quadric)
    # The corrected fit judges the data for either method: a biased one makes bad data look good.
    if result is None or (check and not passes(quadric, result, method == "ols")):
        from calib.fits.refusal import refusal

        raise refusal(quadric)
    if check and kind != "general":
        from calib.fits.adequacy import compare_with_general

        compare_with_general(cloud, result)
    return result
