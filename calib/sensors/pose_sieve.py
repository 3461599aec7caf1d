"""The reduce half of the magnetometer: picking poses out of its readings.

With integer readings, nothing here allocates.
"""

from array import array

from calib.numerics import const
from calib.numerics.stateful import Stateful
from calib.sensors.readings import Extremes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RING_POSES = const(48)
_RING_VALUES = const(3 * RING_POSES)
_MEMORY = const(12)  # A pose counts again only after this many others.
# A spike is this many times further from both its neighbours than they are from each other.
_SPIKE_RATIO = const(3)
_FIRST_SPACINGS = const(10)  # In the widest range seen, until a solve has set the spacing.
_PACE_MEMORY = const(8)  # Poses.
_STALLED = const(8)  # Times the usual wait for a pose.
# Over this many readings, the way come is under this many times the distance. Noise winds far more.
_LEG = const(24)
_WINDING = const(4)
_LONGEST_WAIT = const(1_000_001)  # Readings.


def _gap(values: "Any", at: int, point: "list[Any]") -> "Any":
    """The largest difference on any axis between `point` and the one at `values[at]`."""
    return max(
        abs(values[at] - point[0]), abs(values[at + 1] - point[1]), abs(values[at + 2] - point[2])
    )


class PoseSieve(Stateful):
    """Keeps the last `RING_POSES` poses, passing over rests, repeats, spikes and clipped readings.

    A reading is judged one reading late, as the `candidate`, when its other neighbour, the
    `latest`, is known. A pose is at least
    `spacing` from the recent ones. `ring` holds `filled` poses as x, y, z, the newest at `head`.
    """

    def __init__(self, counts: bool) -> None:
        self.ring: Any = array("h" if counts else "f", bytes(_RING_VALUES * (2 if counts else 4)))
        zero: Any = 0 if counts else 0.0
        self.latest, self.candidate = [zero] * 3, [zero] * 3
        self.extremes = Extremes()
        self._incoming = [zero] * 3
        self.spacing = zero
        self.head = self.filled = self.seen = 0
        # Readings since the last pose, and `_PACE_MEMORY` times their running mean.
        self.waited = self.pace = 0
        self.anchor, self.path = self.ring[:3], zero  # A recent reading, and the way come since.

    def offer(self, x: float, y: float, z: float) -> bool:
        """True if the reading before this one was kept; it is then the `candidate`."""
        # The three lists take turns, so that none is allocated.
        latest = self._incoming
        latest[0], latest[1], latest[2] = x, y, z
        self._incoming, self.candidate, self.latest = self.candidate, self.latest, latest
        if self.seen < 2:
            self.seen += 1
            return False
        if self._is_spike() or self.extremes.repeated(self.candidate) >= 0 or self._is_repeat():
            self.waited = min(self.waited + 1, _LONGEST_WAIT)
            return False
        self._keep()
        self.pace, self.waited = self.pace - self.pace // _PACE_MEMORY + self.waited + 1, 0
        return True

    def has_outgrown(self) -> bool:
        """Whether the device is travelling, and yet poses have stopped coming.

        Their spacing then came from something far larger than the field, such as a magnet.
        Call it after each reading that is passed over.
        """
        self.path += _gap(self.latest, 0, self.candidate)
        if self.waited % _LEG:
            return False
        is_travelling = _WINDING * _gap(self.anchor, 0, self.latest) > self.path
        for axis in range(3):
            self.anchor[axis] = self.latest[axis]
        self.path -= self.path
        return is_travelling and self.waited > max(_LEG, _STALLED * self.pace // _PACE_MEMORY)

    def _is_spike(self) -> bool:
        earlier = self._incoming
        across = _SPIKE_RATIO * _gap(earlier, 0, self.latest)
        return bool(
            across < _gap(self.latest, 0, self.candidate)
            and across < _gap(earlier, 0, self.candidate)
        )

    def _is_repeat(self) -> bool:
        limit = _FIRST_SPACINGS * self.spacing or _gap(
            self.extremes.lowest, 0, self.extremes.highest
        )
        at = self.head
        for _ in range(min(self.filled, _MEMORY)):
            if _FIRST_SPACINGS * _gap(self.ring, at, self.candidate) <= limit:
                return True
            at = (at - 3) % _RING_VALUES
        return False

    def _keep(self) -> None:
        self.head = (self.head + 3) % _RING_VALUES
        for axis in range(3):
            self.ring[self.head + axis] = self.candidate[axis]
        self.filled = min(self.filled + 1, RING_POSES)

    def poses(self, dimensions: int) -> "list[list[float]]":
        """The kept poses' first axes, oldest first."""
        starts = ((self.head - 3 * back) % _RING_VALUES for back in range(self.filled - 1, -1, -1))
        return [list(self.ring[at : at + dimensions]) for at in starts]

    def restore(self, saved: "dict[str, Any]") -> None:
        super().restore(saved)
        if self.head % 3 or not (0 <= self.head < _RING_VALUES and self.filled <= RING_POSES):
            raise ValueError("the ring of poses is out of range")
