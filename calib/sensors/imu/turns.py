"""Following the device from one rest to the next."""

from array import array

from calib.numerics.rotation import (
    IDENTITY,
    ZERO,
    apply,
    columns,
    norm,
    plus,
    plus_times,
    product,
    rotation,
    times,
)
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from calib.numerics.rotation import Matrix, Vector
    from calib.sensors.imu.motion import Motion

ENTRIES = range(9)  # Of the gyroscope's matrix, row by row.
_REST = 1.0  # Seconds that give gravity's direction.
_LONGEST_TURN = 30  # Seconds. After more, the bias would matter as much as the gains.
_LEAST_TURN = 0.5  # Radians.


def _flat(rows: "Matrix") -> "list[float]":
    return [value for row in rows for value in row]


def _rows(values: "array[float]") -> "Matrix":
    return [values[at : at + 3] for at in range(0, len(values), 3)]


class Turn(Stateful):
    """The accelerometer read `start` at one rest, and `end` at the next.

    `rotation` takes the second frame to the first, by the gyroscope, and `slopes` is how that
    turns with each entry of its matrix. They are flat arrays, since many turns may wait.
    """

    def __init__(
        self,
        start: "Vector",
        end: "Vector",
        rotation: "Iterable[float]",
        slopes: "Iterable[float]",
        seconds: float,
        radians: float,
    ) -> None:
        self.start, self.end, self.seconds, self.radians = start, end, seconds, radians
        self.rotation, self.slopes = array("f", rotation), array("f", slopes)
        if (len(self.rotation), len(self.slopes)) != (9, 3 * len(ENTRIES)):
            raise ValueError("a turn has the wrong size")

    def matrices(self) -> "tuple[Matrix, Matrix]":
        """`rotation` and `slopes`, as rows of three."""
        return _rows(self.rotation), _rows(self.slopes)


class TurnFollower(Stateful):
    """The turn since the last rest, where the accelerometer read `start`, in that rest's frame.

    `rest_force` and `rest_turn` are integrals over the `rest_seconds` of a new rest.
    """

    def __init__(self) -> None:
        self._start_from(None)
        self._start_rest()

    def _start_from(self, start: "Vector | None") -> None:
        self.start = start
        self.rotation: Matrix = IDENTITY
        self.exposure: Matrix = (ZERO,) * 3
        self.slopes: Matrix = [ZERO] * len(ENTRIES)
        self.seconds = self.radians = 0.0

    def _start_rest(self) -> None:
        self.rest_force: Vector = ZERO
        self.rest_turn, self.rest_seconds = self.rest_force, 0.0

    def add(self, motion: "Motion", still: bool) -> "Turn | None":
        """Follow one step, and return any turn that it completes."""
        if self.start and (not motion.is_whole or self.seconds > _LONGEST_TURN):
            self._start_from(None)
        if self.start and (self.seconds or not still):
            self._follow(motion)
        if not (still and motion.raw_force):
            self._start_rest()
            return None
        self.rest_force = plus_times(self.rest_force, motion.seconds, motion.raw_force)
        self.rest_turn = plus(self.rest_turn, motion.turn)
        self.rest_seconds += motion.seconds
        return self._end_rest() if self.rest_seconds > _REST else None

    def _follow(self, motion: "Motion") -> None:
        middle = product(self.rotation, rotation(plus_times(motion.lead, 0.5, motion.turn)))
        exposure, rate = [times(motion.seconds, row) for row in middle], motion.rate
        axes = columns(exposure)
        self.slopes = [
            plus_times(slope, rate[entry % 3], axes[entry // 3])
            for entry, slope in enumerate(self.slopes)
        ]
        self.exposure = list(map(plus, self.exposure, exposure))
        self.rotation = product(self.rotation, motion.rotation)
        self.seconds += motion.seconds
        self.radians += norm(rate) * motion.seconds

    def _end_rest(self) -> "Turn | None":
        end, turn = times(1 / self.rest_seconds, self.rest_force), None
        if self.start and self.radians > _LEAST_TURN:
            # A bias changes a little with the pose. On average, the turn had half of the change.
            drift = apply(self.exposure, times(-0.5 / self.rest_seconds, self.rest_turn))
            turned = product(rotation(drift), self.rotation)
            turn = Turn(
                self.start, end, _flat(turned), _flat(self.slopes), self.seconds, self.radians
            )
        self._start_from(end)
        self._start_rest()
        return turn
