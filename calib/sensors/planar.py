"""A compass that only turns about z: its result in the plane."""

from math import atan2, pi, sqrt

from calib.shapes import CircleResult, EllipseResult, ShapeResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def in_plane(shape: ShapeResult, is_full: bool) -> ShapeResult:
    """The x and y of a shape whose z was never seen."""
    (xx, xy, _), (_, yy, _), _ = shape.matrix
    unit, half_gap = 1 / sqrt(xx * yy - xy * xy), sqrt((xx - yy) ** 2 / 4 + xy * xy)
    long, short = (shape.radius / ((xx + yy) / 2 + side * half_gap) for side in (-1, 1))
    radius, error = shape.radius * unit, max(shape.matrix_error[0][:2])
    radius_error = max(shape.center_error[:2])
    fields: "dict[str, Any]" = dict(  # noqa: C408
        count=shape.count,
        residual_sd=shape.residual_sd,
        center=shape.center[:2],
        center_error=shape.center_error[:2],
        radius=radius,
        radius_error=radius_error,
        axes=(long, short),
        axes_error=(radius_error + error * radius,) * 2,
        matrix=((xx * unit, xy * unit), (xy * unit, yy * unit)),
        matrix_error=((error, error),) * 2,
    )
    if not is_full:
        return CircleResult(**fields)
    eccentricity = sqrt(abs(1 - short * short / long / long))
    return EllipseResult(
        angle=pi / 2 - (pi / 2 - atan2(-2 * xy, yy - xx) / 2) % pi,
        angle_error=error / max(2 * half_gap, error / pi),
        area=pi * radius * radius,
        area_error=2 * pi * radius * radius_error,
        eccentricity=eccentricity,
        # Near a circle the eccentricity goes as a square root, and so does its error.
        eccentricity_error=2 * error / max(eccentricity, sqrt(2 * error)),
        **fields,
    )
