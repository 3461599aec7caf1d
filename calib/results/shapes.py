"""Fitted circles, spheres, ellipses and ellipsoids."""

from math import pi

from calib.numerics.linear import transform
from calib.results.base import Result
from calib.results.columns import takes_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.results.base import Matrix, Vector
    from calib.results.text import Table


class ShapeResult(Result):
    """A circle, ellipse, sphere or ellipsoid, in the samples' unit.

    The correction is `matrix · (raw - center)`. `matrix` is symmetric with determinant
    one, so corrected readings keep their unit and lie at `radius`. `axes` are the
    semi-axes, longest first. `residual_sd` is the scatter across the surface.
    Each `_error` is a standard error: 1.96 of them either way make a 95% interval.
    """

    is_round = False  # Whether the model has one radius, and so no soft iron.

    def __init__(
        self,
        count: int,
        residual_sd: float,
        center: "Vector",
        center_error: "Vector",
        radius: float,
        radius_error: float,
        axes: "Vector",
        axes_error: "Vector",
        matrix: "Matrix",
        matrix_error: "Matrix",
    ) -> None:
        super().__init__(count, residual_sd)
        self.center, self.center_error = center, center_error
        self.radius, self.radius_error = radius, radius_error
        self.axes, self.axes_error = axes, axes_error
        self.matrix, self.matrix_error = matrix, matrix_error

    @takes_columns
    def correct(self, x: float, y: float, z: "Any" = None) -> "Vector":
        """The corrected x, y or x, y, z."""
        if (z is None) != (len(self.center) == 2):
            raise ValueError("expected %d axes, got %d" % (len(self.center), 2 + (z is not None)))
        return transform(self.matrix, self.center, x, y, z)

    def _own_rows(self) -> "Table":
        return []

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        from calib.results import text

        rows = [
            ("center", text.vector(self.center, self.center_error)),
            ("radius", text.with_error(self.radius, self.radius_error)),
        ]
        if self.is_round:
            return rows + [("correction", "raw - center")] + super().table()
        rows.append(("semi-axes", text.vector(self.axes, self.axes_error)))
        rows += self._own_rows() + text.matrix(self.matrix)
        return rows + [("correction", "matrix * (raw - center)")] + super().table()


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

    def __init__(
        self,
        count: int,
        residual_sd: float,
        center: "Vector",
        center_error: "Vector",
        radius: float,
        radius_error: float,
        axes: "Vector",
        axes_error: "Vector",
        matrix: "Matrix",
        matrix_error: "Matrix",
        angle: float,
        angle_error: float,
        area: float,
        area_error: float,
        eccentricity: float,
        eccentricity_error: float,
    ) -> None:
        super().__init__(
            count, residual_sd, center, center_error, radius, radius_error,
            axes, axes_error, matrix, matrix_error,
        )  # fmt: skip
        self.angle, self.angle_error = angle, angle_error
        self.area, self.area_error = area, area_error
        self.eccentricity, self.eccentricity_error = eccentricity, eccentricity_error

    def _own_rows(self) -> "Table":
        from calib.results import text

        degrees = 180 / pi
        angle = text.with_error(self.angle * degrees, self.angle_error * degrees)
        return [
            ("angle", angle + " degrees"),
            ("area", text.with_error(self.area, self.area_error)),
            ("eccentricity", text.with_error(self.eccentricity, self.eccentricity_error)),
        ]
