"""Circles, ellipses, spheres and ellipsoids. Here are their results, which calibrators give too."""

from calib.base import Result, const, takes_columns

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.base import Matrix, Vector


def transform(
    matrix: "Sequence[Sequence[float]]", center: "Sequence[float]", x: float, y: float, z: float
) -> "Vector":
    """matrix · (point - center). In two dimensions, z is left out.

    Every corrected reading passes through here, so it is written out.
    """
    if x is None or y is None or (z is None and len(center) == 3):  # A driver's missing value.
        return (float("nan"),) * len(center)
    x, y = x - center[0], y - center[1]  # Not in place: on a host they may be a user's arrays.
    if len(center) == 2:
        return matrix[0][0] * x + matrix[0][1] * y, matrix[1][0] * x + matrix[1][1] * y
    z = z - center[2]
    a, b, c = matrix
    if not (a[1] or a[2] or b[0] or b[2] or c[0] or c[1]):
        return a[0] * x, b[1] * y, c[2] * z
    return (
        a[0] * x + a[1] * y + a[2] * z,
        b[0] * x + b[1] * y + b[2] * z,
        c[0] * x + c[1] * y + c[2] * z,
    )


class ShapeResult(Result):
    """A circle, ellipse, sphere or ellipsoid, in the samples' unit.

    The correction is `matrix · (raw - center)`. `matrix` is symmetric with determinant
    one, so corrected readings keep their unit and lie at `radius`. `axes` are the
    semi-axes, longest first. `residual_sd` is the scatter across the surface.
    Each `_error` is a standard error: 1.96 of them either way make a 95% interval.
    """

    is_round = False  # Whether the model has one radius, and so no soft iron.

    center: "Vector"
    center_error: "Vector"
    radius: float
    radius_error: float
    axes: "Vector"
    axes_error: "Vector"
    matrix: "Matrix"
    matrix_error: "Matrix"

    @takes_columns
    def correct(self, x: float, y: float, z: "Any" = None) -> "Vector":
        """The corrected x, y or x, y, z."""
        if (z is None) != (len(self.center) == 2):
            raise ValueError("expected %d axes, got %d" % (len(self.center), 2 + (z is not None)))
        return transform(self.matrix, self.center, x, y, z)


class CircleResult(ShapeResult):
    """A circle. Its matrix is the identity."""

    model = "circle"
    is_round = True


class SphereResult(ShapeResult):
    """A sphere: a sensor's offset. Its matrix is the identity."""

    model = "sphere"
    is_round = True


class EllipsoidResult(ShapeResult):
    """An ellipsoid: a sensor's offset, gains and cross-axis terms."""

    model = "ellipsoid"


class EllipseResult(ShapeResult):
    """An ellipse.

    `angle` is in radians from +x towards +y to the longest axis, above -π/2 and up to π/2.
    """

    model = "ellipse"

    angle: float
    angle_error: float
    area: float
    area_error: float
    eccentricity: float
    eccentricity_error: float


WRAPPED = (
    "The readings of %s wrap from one end of their range to the other: read them as signed "
    "integers of the sensor's own width, or choose a wider range."
)
