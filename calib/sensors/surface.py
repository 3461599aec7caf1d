"""Where a magnetometer's good readings lie."""

from math import sqrt

from calib.numerics import const
from calib.numerics.linear import dot, transform
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.results.shapes import ShapeResult

WIDEST_TOLERANCE = 0.25  # Radii: it allows for the soft iron that a sphere leaves out.
ON_SURFACE = const(1024)  # The `level` of a reading on the surface,
HIGHEST_LEVEL = const(16384)  # and the most that any has.


class Surface(Stateful):
    """The points within `tolerance`, in radii, of |matrix · (p - center)| = radius."""

    def __init__(
        self,
        center: "Sequence[float]",
        radius: float,
        matrix: "Sequence[Sequence[float]]",
        tolerance: float = WIDEST_TOLERANCE,
    ) -> None:
        if not (radius > 0 and all(len(row) == len(center) == len(matrix) for row in matrix)):
            raise ValueError("the surface is malformed")
        self.center, self.radius, self.matrix, self.tolerance = center, radius, matrix, tolerance

    def distance(self, point: "Sequence[float]") -> float:
        """How far a point is from the centre, in radii."""
        corrected = transform(self.matrix, point, self.center)
        return sqrt(dot(corrected, corrected)) / self.radius

    def miss(self, point: "Sequence[float]") -> float:
        """How far a point is from the surface, in radii."""
        return abs(self.distance(point) - 1)

    def level(self, x: float, y: float, z: float) -> int:
        """The square of `distance`, as a whole number."""
        distance = min(self.distance((x, y, z)), HIGHEST_LEVEL)
        return min(int(distance * distance * ON_SURFACE), HIGHEST_LEVEL)

    def holds(self, x: float, y: float, z: float) -> bool:
        return self.miss((x, y, z)) < self.tolerance


def surface_of(shape: "ShapeResult", tolerance: float = WIDEST_TOLERANCE) -> Surface:
    return Surface(shape.center, shape.radius, shape.matrix, tolerance)
