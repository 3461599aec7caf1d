"""Where a magnetometer's good readings lie."""

from math import sqrt

from calib.numerics import const
from calib.numerics.linear import transform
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
        is_square = all(len(row) == len(center) == len(matrix) for row in matrix)
        if not (is_square and radius > 0 and radius * radius > 0):
            raise ValueError("the surface is malformed")
        self.center, self.radius, self.matrix, self.tolerance = center, radius, matrix, tolerance
        self._squared_radius = radius * radius
        self._inner = self._squared_radius * (1 - tolerance) ** 2
        self._outer = self._squared_radius * (1 + tolerance) ** 2

    def _square(self, x: float, y: float, z: float = 0) -> float:
        point = transform(self.matrix, self.center, x, y, z)
        square = point[0] * point[0] + point[1] * point[1]
        return square + point[2] * point[2] if len(point) > 2 else square

    def distance(self, point: "Sequence[float]") -> float:
        """How far a point is from the centre, in radii."""
        return sqrt(self._square(*point)) / self.radius

    def miss(self, point: "Sequence[float]") -> float:
        """How far a point is from the surface, in radii."""
        return abs(self.distance(point) - 1)

    def level(self, x: float, y: float, z: float) -> int:
        """The square of `distance`, as a whole number."""
        level = self._square(x, y, z) / self._squared_radius * ON_SURFACE
        return int(level) if level < HIGHEST_LEVEL else HIGHEST_LEVEL

    def holds(self, x: float, y: float, z: float) -> bool:
        return self._inner < self._square(x, y, z) < self._outer


def surface_of(shape: "ShapeResult", tolerance: float = WIDEST_TOLERANCE) -> Surface:
    return Surface(shape.center, shape.radius, shape.matrix, tolerance)
