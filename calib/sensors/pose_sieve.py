"""The reduce half of the magnetometer: picking poses out of its readings.

With integer readings, nothing here allocates.
"""

from array import array

from calib.numerics import const
from calib.numerics.stateful import Stateful
from calib.sensors.readings import Extremes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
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
_DOZE = const(240)  # Readings after such a leg of noise, before the next is watched.
_LONGEST_WAIT = const(1_000_001)  # Readings.


def _gap(values: "Any", at: int, point: "list[Any]") -> "Any":
    """The largest difference on any axis between `point` and the one at `values[at]`."""
    return max(
        abs(values[at] - point[0]), abs(values[at + 1] - point[1]), abs(values[at + 2] - point[2])
    )


def part_of(length: "Any", parts: int) -> "Any":
    """`length / parts`, which stays an integer if `length` is one."""
    return length // parts if isinstance(length, int) else length / parts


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
        self.last_step = zero  # From the candidate to the latest.
        # While only noise is seen: readings that need no watching, and the usual step between them.
        self.dozes, self.noise_step = 0, zero
        # Readings since the last pose, and `_PACE_MEMORY` times their running mean.
        self.waited = self.pace = 0
        self.anchor, self.path = self.ring[:3], zero  # A recent reading, and the way come since.

    def offer(self, x: float, y: float, z: float) -> bool:
        """True if the reading before this one was kept; it is then the `candidate`."""
        # The three lists take turns, so that none is allocated.
        latest = self._incoming
        latest[0], latest[1], latest[2] = x, y, z
        self._incoming, self.candidate, self.latest = self.candidate, self.latest, latest
        step_before, self.last_step = self.last_step, _gap(latest, 0, self.candidate)
        if self.seen < 2:
            self.seen += 1
            return False
        is_spike = self._is_spike(min(step_before, self.last_step))
        if is_spike or self.extremes.repeated(self.candidate) >= 0 or self._is_repeat():
            self.waited = min(self.waited + 1, _LONGEST_WAIT)
            return False
        self._keep()
        self.path -= self.path
        self.pace, self.waited = self.pace - self.pace // _PACE_MEMORY + self.waited + 1, 0
        return True

    def has_outgrown(self) -> bool:
        """Whether the device is travelling, and yet poses have stopped coming.

        Their spacing then came from something far larger than the field, such as a magnet.
        Call it after each reading that is passed over.
        """
        self.path += self.last_step
        if self.waited % _LEG:
            return False
        is_travelling = _WINDING * _gap(self.anchor, 0, self.latest) > self.path
        for axis in range(3):
            self.anchor[axis] = self.latest[axis]
        self.dozes, self.noise_step = 0 if is_travelling else _DOZE, part_of(self.path, _LEG)
        self.path -= self.path
        return is_travelling and self.waited > max(_LEG, _STALLED * self.pace // _PACE_MEMORY)

    def _is_spike(self, shorter_step: float) -> bool:
        earlier, latest = self._incoming, self.latest
        # Here and below, the first axis alone rules out most.
        return bool(
            _SPIKE_RATIO * abs(earlier[0] - latest[0]) < shorter_step
            and _SPIKE_RATIO * _gap(earlier, 0, latest) < shorter_step
        )

    def _is_repeat(self) -> bool:
        reach, ring, at = self.spacing, self.ring, self.head
        if not reach:
            widest = _gap(self.extremes.lowest, 0, self.extremes.highest)
            reach = part_of(widest, _FIRST_SPACINGS)
        low, high = self.candidate[0] - reach, self.candidate[0] + reach
        end = at - 3 * min(self.filled, _MEMORY)
        while at > end:  # A negative place counts from the ring's end.
            if low <= ring[at] <= high and _gap(ring, at, self.candidate) <= reach:
                return True
            at -= 3
        return False

    def _keep(self) -> None:
        ring = self.ring
        at = self.head = (self.head + 3) % _RING_VALUES
        ring[at], ring[at + 1], ring[at + 2] = self.candidate
        self.anchor[0], self.anchor[1], self.anchor[2] = self.latest
        self.filled = min(self.filled + 1, RING_POSES)

    def poses(self, dimensions: int, most: int = RING_POSES) -> "list[Sequence[float]]":
        """The latest poses' first axes, oldest first."""
        count = min(self.filled, most)
        starts = ((self.head - 3 * back) % _RING_VALUES for back in range(count - 1, -1, -1))
        return [self.ring[at : at + dimensions] for at in starts]

    def restore(self, saved: "dict[str, Any]") -> None:
        super().restore(saved)
        if self.head % 3 or not (0 <= self.head < _RING_VALUES and self.filled <= RING_POSES):
            raise ValueError("the ring of poses is out of range")
