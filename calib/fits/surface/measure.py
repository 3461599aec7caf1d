"""A fitted quadric as a result, in the samples' own unit."""

from math import atan2, pi, sqrt

from calib.fits.surface.geometry import geometry_of
from calib.fits.surface.uncertainty import ShapeCovariance, ShapeErrors
from calib.numerics import EPSILON, INFINITY
from calib.numerics.linear import scaled
from calib.results.shapes import CircleResult, EllipseResult, EllipsoidResult, SphereResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.fits.surface.geometry import Geometry
    from calib.fits.surface.quadric import Quadric
    from calib.numerics.slices import Slices
    from calib.results.shapes import ShapeResult


def round_result(dimensions: int) -> "type[ShapeResult]":
    return CircleResult if dimensions == 2 else SphereResult


def measure(quadric: "Quadric") -> "Slices[ShapeResult | None]":
    """The quadric as a result, or None if it is not a closed surface."""
    yield
    geometry = geometry_of(quadric)
    if geometry is None:
        return None
    covariance = yield from ShapeCovariance(quadric, geometry).find()
    cloud, errors = quadric.cloud, ShapeErrors(quadric, geometry, covariance)
    spare = cloud.degrees_of_freedom(quadric.parameters)
    residual = sqrt(quadric.noise * cloud.effective_count / spare) if spare else INFINITY
    radius, axes = geometry.radius() * cloud.spread, scaled(cloud.spread, geometry.semi_axes())
    fields: dict[str, Any] = {
        "count": cloud.count,
        "residual_sd": residual * cloud.spread,
        "center": cloud.in_sample_units(geometry.center),
        "center_error": tuple(scaled(cloud.spread, errors.center())),
        "radius": radius,
        "radius_error": errors.of(covariance.log_radius) * radius,
        "axes": tuple(axes),
        "axes_error": tuple(error * axis for error, axis in zip(errors.log_axes(), axes)),
        "matrix": geometry.correction(),
        "matrix_error": errors.matrix(),
    }
    if quadric.form == "round":
        return round_result(len(axes))(**fields)
    if len(axes) == 3:
        return EllipsoidResult(**fields)
    return _ellipse(geometry, errors, fields)


def _ellipse(geometry: "Geometry", errors: ShapeErrors, fields: "dict[str, Any]") -> EllipseResult:
    """With what only an ellipse has: an angle, an area and an eccentricity."""
    (small, large), (x, y) = geometry.eigenvalues, geometry.eigenvectors[0]
    eccentricity = sqrt(1 - small / large)
    angle_error = eccentricity_error = INFINITY
    shear = errors.of(errors.covariance.shear[0][1])
    if shear < INFINITY:
        angle_error = shear / max(large - small, shear / pi, EPSILON)
        # Near a circle the eccentricity goes as a square root, and so does its error.
        error = small / large * errors.of(errors.covariance.log_axis_ratio)
        eccentricity_error = error / max(eccentricity, sqrt(error), EPSILON)
    return EllipseResult(
        angle=pi / 2 - (pi / 2 - atan2(y, x)) % pi,
        angle_error=angle_error,
        area=pi * fields["radius"] * fields["radius"],
        area_error=2 * pi * fields["radius"] * fields["radius_error"],
        eccentricity=eccentricity,
        eccentricity_error=eccentricity_error,
        **fields,
    )
