"""Choosing a magnetometer's samples. With integer readings, nothing here allocates."""

from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SIZE = 48
_MEMORY = 12  # A pose counts again only after this many others.


def _gap(values: "Any", at: int, x: float, y: float, z: float) -> "Any":
    return max(abs(values[at] - x), abs(values[at + 1] - y), abs(values[at + 2] - z))


class Sieve:
    """Keeps the last `SIZE` poses, passing over rests, repeats, spikes and clipped readings.

    A reading is judged one reading late, when its other neighbour is known.
    """

    STATE = "ring recent extremes spacing head filled seen"

    def __init__(self, counts: bool) -> None:
        self.ring: Any = array("h" if counts else "f", bytes(SIZE * (6 if counts else 12)))
        zero = 0 if counts else 0.0
        self.recent: list[Any] = [zero] * 6  # The last reading, and the one before.
        self.extremes: list[Any] = [zero] * 6  # Each axis's lowest reading, then its highest.
        self.spacing: Any = zero
        self.head = self.filled = self.seen = 0

    def offer(self, x: float, y: float, z: float) -> bool:
        """True if the reading before this one was kept; it is then at `ring[head]`."""
        recent = self.recent
        a, b, c = recent[0], recent[1], recent[2]
        across = _gap(recent, 3, x, y, z)
        spike = 3 * across < min(_gap(recent, 0, x, y, z), _gap(recent, 3, a, b, c))
        recent[0], recent[1], recent[2] = x, y, z
        recent[3], recent[4], recent[5] = a, b, c
        if self.seen < 2:
            self.seen += 1
            return False
        if spike or self._clipped():
            return False
        ring, at = self.ring, self.head
        # Until a solve has set the spacing, it is a tenth of the widest range seen.
        ends = self.extremes
        limit = 10 * self.spacing or _gap(ends, 0, ends[3], ends[4], ends[5])
        for _ in range(min(self.filled, _MEMORY)):
            if 10 * _gap(ring, at, a, b, c) <= limit:
                return False
            at = (at - 3) % (3 * SIZE)
        at = self.head = (self.head + 3) % (3 * SIZE)
        ring[at], ring[at + 1], ring[at + 2] = a, b, c
        self.filled = min(self.filled + 1, SIZE)
        return True

    def _clipped(self) -> bool:
        """Whether an axis is at exactly its extreme again, as it is at the end of its range."""
        extremes, clipped = self.extremes, False
        for axis in range(3):
            value, low, high = self.recent[3 + axis], extremes[axis], extremes[axis + 3]
            if not self.filled:
                low = high = value
            clipped = clipped or (low < high and (value == low or value == high))
            extremes[axis], extremes[axis + 3] = min(low, value), max(high, value)
        return clipped

    def poses(self, size: int) -> "list[list[float]]":
        """The kept poses' first `size` axes, oldest first."""
        poses = []
        for back in range(self.filled - 1, -1, -1):
            at = (self.head - 3 * back) % (3 * SIZE)
            poses.append(list(self.ring[at : at + size]))
        return poses

    def restored(self) -> None:
        if self.head % 3 or not (0 <= self.head < 3 * SIZE and 0 <= self.filled <= SIZE):
            raise ValueError("its ring is out of range")
