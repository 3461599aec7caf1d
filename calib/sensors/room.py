"""How a magnetometer's poses have lately compared with its result.

A reading's level is its squared length once corrected, as a whole number that is `ON_SURFACE` at
the result's radius. Integers let a board judge raw counts without allocating.
"""

from math import sqrt

from calib.numerics import const
from calib.numerics.stateful import Stateful
from calib.sensors.surface import ON_SURFACE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from calib.results.shapes import ShapeResult

DISTURBANCE = 0.14  # Of the field as it lately is. Indoors, it varies nearly this much anyway.
_WEAKEST = round(ON_SURFACE * (1 - DISTURBANCE) ** 2)
_STRONGEST = round(ON_SURFACE * (1 + DISTURBANCE) ** 2)
_STEP = const(16)  # How far the running median moves for a pose: 0.8% of the field,
_LOWEST, _HIGHEST = ON_SURFACE // 2, 2 * ON_SURFACE  # within these limits.
_MEMORY = const(24)  # Poses.
_LARGEST_MISS = const(200)  # A tenth of the field: the most that a pose counts for.
# The poses disagree beyond this many of the result's residuals, and this many radii.
_CLEAR_MISS, _HARMLESS_MISS = 2.2, 0.018
_SHIFT_PER_MISS = 2  # An offset moves by about this many times the miss that it causes.
_NOTICEABLE = 0.2  # The share by which the doubt must change for the result to be replaced.


class Room(Stateful):
    """The usual `level` differs from room to room. `misses` is the fading sum of the poses'
    squared distances from `ON_SURFACE`. `doubt` is what that has added to the centre's errors, in
    radii; they were `earned_error` before.
    """

    def __init__(self) -> None:
        self.level, self.misses, self.doubt = ON_SURFACE, 0, 0.0
        self.earned_error: list[float] = []

    def holds(self, level: int) -> bool:
        """Whether a reading is near the field as it lately is."""
        return _WEAKEST * self.level < level * ON_SURFACE < _STRONGEST * self.level

    def note(self, level: int) -> None:
        """Take a pose."""
        step = max(-_STEP, min(_STEP, level - self.level))
        self.level = max(_LOWEST, min(_HIGHEST, self.level + step))
        miss = min(abs(level - ON_SURFACE), _LARGEST_MISS)
        self.misses += miss * miss - self.misses // _MEMORY

    def doubt_of(self, result: "ShapeResult") -> float:
        """How far the offset may have moved, in radii; zero while the poses agree with it."""
        miss = sqrt(self.misses / _MEMORY) / (2 * ON_SURFACE)
        limit = max(_CLEAR_MISS * result.residual_sd / result.radius, _HARMLESS_MISS)
        return _SHIFT_PER_MISS * miss if miss > limit else 0.0

    def as_earned(self, result: "ShapeResult") -> "ShapeResult":
        return result.replaced(center_error=tuple(self.earned_error)) if self.doubt else result

    def with_doubt(self, result: "ShapeResult") -> "ShapeResult":
        """The result, with errors that allow for an offset that the poses cannot rule out."""
        doubt = self.doubt_of(result)
        if abs(doubt - self.doubt) <= _NOTICEABLE * self.doubt:
            return result
        self.earned_error, self.doubt = list(self.as_earned(result).center_error), doubt
        added = doubt * result.radius
        errors = [sqrt(error * error + added * added) for error in self.earned_error]
        return result.replaced(center_error=tuple(errors))
