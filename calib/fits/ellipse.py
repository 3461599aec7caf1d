"""What only an ellipse has: an angle, an area and an eccentricity."""

from math import atan2, pi, sqrt

from calib.numerics import EPSILON, INFINITY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.fits.geometry import ShapeResult


def describe(
    result: "ShapeResult",
    values: "list[float]",
    longest: "list[float]",
    shear: float,
    flattening: float,
) -> None:
    """Add them, given the form's eigenvalues and the errors of its shear and log axis ratio."""
    squash = values[0] / values[1]
    result.angle = pi / 2 - (pi / 2 - atan2(longest[1], longest[0])) % pi
    result.area = pi * result.radius * result.radius
    result.area_error = 2 * pi * result.radius * result.radius_error
    result.eccentricity = sqrt(1 - squash)
    result.angle_error = result.eccentricity_error = INFINITY
    if shear < INFINITY:
        result.angle_error = shear / max(values[1] - values[0], shear / pi, EPSILON)
        # Near a circle the eccentricity goes as a square root, and so does its error.
        error = squash * flattening
        result.eccentricity_error = error / max(result.eccentricity, sqrt(error), EPSILON)
