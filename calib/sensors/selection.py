"""Picks poses out of a magnetometer's readings. With integer readings, nothing here allocates."""

from array import array

from calib.base import INFINITY, Stateful, const
from calib.sensors.poses import gap

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.numerics.vectors import Vector

RING_POSES = const(48)
_RING_VALUES = const(3 * RING_POSES)
_MEMORY = const(12)  # A pose counts again only after this many others.
# A spike is this many times further from both its neighbours than they are from each other.
_SPIKE_RATIO = const(3)
_FIRST_SPACINGS = const(10)  # In the widest range seen, until a solve has set the spacing.
# While no poses come, a leg of so many readings is watched in each wait of so many. A device is
# travelling if the way come is under this many times the distance. Noise winds far more.
_LEG = const(24)
_WAIT = const(48)
_FITTED_WAIT = const(400)
_WINDING = const(4)


def part_of(length: "Any", parts: int) -> "Any":
    """`length / parts`, which stays an integer if `length` is one."""
    return length // parts if isinstance(length, int) else length / parts


class Extremes(Stateful):
    """Each axis's lowest and highest reading. Only a clipped axis meets one exactly, again."""

    def __init__(self) -> None:
        self.lowest, self.highest = [INFINITY] * 3, [-INFINITY] * 3

    def is_clipped(self, reading: "Vector", least_range: float) -> bool:
        """Note a reading. An axis that has ranged less than `least_range` is only at rest."""
        is_clipped, axis = False, 0
        for value in reading:
            if self.lowest[axis] == value or self.highest[axis] == value:
                is_clipped = is_clipped or self.highest[axis] - self.lowest[axis] > least_range
            self.lowest[axis] = min(self.lowest[axis], value)
            self.highest[axis] = max(self.highest[axis], value)
            axis += 1
        return is_clipped


class Selection(Stateful):
    """Passes over rests, repeats, spikes and clipped readings.

    A reading is judged one reading late, when its other neighbour, the `latest`, is known. A pose
    is at least `spacing` from the recent ones. `fresh` poses have not been taken yet. It
    `is_fitted` while the spacing comes from a result.
    """

    SAVED = "spacing"

    def __init__(self, counts: bool) -> None:
        self._ring: Any = array("h" if counts else "f", bytes(_RING_VALUES * (2 if counts else 4)))
        zero: Any = 0 if counts else 0.0
        self.latest, self._candidate, self._earlier = [zero] * 3, [zero] * 3, [zero] * 3
        self._anchor, self._path, self.spacing = [zero] * 3, zero, zero
        self._extremes, self.is_fitted = Extremes(), False
        self._low, self._high = [INFINITY] * 3, [-INFINITY] * 3  # About the pose last repeated.
        self.fresh = self.waited = self._head = self._filled = self._seen = 0

    def offer(self, x: float, y: float, z: float) -> bool:
        """True if the reading before this one was kept."""
        latest = self._earlier  # The three lists take turns, so that none is allocated.
        latest[0], latest[1], latest[2] = x, y, z
        self._earlier, self._candidate, self.latest = self._candidate, self.latest, latest
        if self._seen < 2:
            self._seen += 1
        elif self._is_repeat() or self._is_spike() or self._extremes.is_clipped(self._candidate, 0):
            self._watch_for_travel()
        else:
            at = self._head = (self._head + 3) % _RING_VALUES
            self._ring[at], self._ring[at + 1], self._ring[at + 2] = self._candidate
            self._filled = min(self._filled + 1, _MEMORY)
            self.fresh = min(self.fresh + 1, RING_POSES)
            self.waited, self._low[0] = 0, INFINITY
            return True
        return False

    def _is_spike(self) -> bool:
        step = min(gap(self._earlier, self._candidate), gap(self._candidate, self.latest))
        return _SPIKE_RATIO * gap(self._earlier, self.latest) < step

    def _reach(self) -> "Any":
        ends = self._extremes
        return self.spacing or (
            self._filled and part_of(gap(ends.lowest, ends.highest), _FIRST_SPACINGS)
        )

    def _is_repeat(self) -> bool:
        low, high, (x, y, z) = self._low, self._high, self._candidate
        if low[0] <= x <= high[0] and low[1] <= y <= high[1] and low[2] <= z <= high[2]:
            return True  # As at rest, which must cost next to nothing.
        return self._finds_repeat()

    def _finds_repeat(self) -> bool:
        reach, ring, at = self.spacing or self._reach(), self._ring, self._head
        x, y, z = self._candidate
        while at > self._head - 3 * self._filled:  # A negative place counts from the ring's end.
            if (
                abs(ring[at] - x) <= reach >= abs(ring[at + 1] - y)
                and abs(ring[at + 2] - z) <= reach
            ):
                for axis in range(3 if self.is_fitted else 0):
                    self._low[axis], self._high[axis] = (
                        ring[at + axis] - reach,
                        ring[at + axis] + reach,
                    )
                return True
            at -= 3
        return False

    def _watch_for_travel(self) -> None:
        """If the device travels and yet no poses come, the spacing came from something far larger
        than the field, such as a magnet or another unit.
        """
        self.waited = (self.waited + 1) & 0xFFFFF
        left = -self.waited % (_FITTED_WAIT if self.is_fitted else _WAIT)
        if left == _LEG:
            self._anchor[0], self._anchor[1], self._anchor[2] = self.latest
            self._path -= self._path
        elif left < _LEG:
            self._path += gap(self._candidate, self.latest)
            distance = 0 if left else gap(self._anchor, self.latest)
            if _WINDING * distance > self._path:
                self.spacing = part_of(min(2 * self._reach(), distance), 4)
                self.is_fitted, self._low[0] = False, INFINITY

    def take(self) -> "list[Any]":
        """The fresh poses, oldest first."""
        starts = [(self._head - 3 * back) % _RING_VALUES for back in range(self.fresh - 1, -1, -1)]
        self.fresh = 0
        return [self._ring[at : at + 3] for at in starts]
