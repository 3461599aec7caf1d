"""What a shape's sums cannot show of their readings: repeats, and a pile at the end of a range."""

from calib.numerics import LARGEST, Stateful, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence


class End(Stateful):
    """An axis's furthest `value` in one direction, and the `hits`: readings exactly there."""

    def __init__(self, value: float, hits: float = 0) -> None:
        self.value, self.hits = value, hits

    def meet(self, value: float, hits: float) -> None:
        """Note readings that are at this end, or beyond it."""
        self.hits = self.hits + hits if value == self.value else hits
        self.value = value


class Tally(Stateful):
    """Each axis's `lowest` and `highest` end, and the `repeats`: readings equal to the one before.

    Repeats are not hits, since a reading that is held says nothing new.
    """

    SAVED = "values hits repeats"

    def __init__(self, dimensions: int) -> None:
        self.lowest = [End(LARGEST) for _ in range(dimensions)]
        self.highest = [End(-LARGEST) for _ in range(dimensions)]
        self.repeats: float = 0.0

    def note(self, point: "Sequence[float]") -> None:
        """Take a reading that is not a repeat."""
        axis = 0
        for value in point:
            if value <= self.lowest[axis].value:
                self.lowest[axis].meet(value, 1)
            if value >= self.highest[axis].value:
                self.highest[axis].meet(value, 1)
            axis += 1

    def merge(self, other: "Tally") -> None:
        self.repeats += other.repeats
        for ends, others, sign in (
            (self.lowest, other.lowest, -1),
            (self.highest, other.highest, 1),
        ):
            for end, more in zip(ends, others):
                if more.hits and (not end.hits or sign * more.value >= sign * end.value):
                    end.meet(more.value, more.hits)

    def retract_repeat(self, point: "Sequence[float]") -> None:
        """A merged part's first reading has turned out to repeat the last one before it."""
        self.repeats += 1
        for ends in (self.lowest, self.highest):
            for end, value in zip(ends, point):
                end.hits -= end.value == value

    def forget(self, lost: float) -> None:
        self.repeats *= 1 - lost
        for end in self.lowest + self.highest:
            end.hits = end.hits and max(round(end.hits * (1 - lost)), 1)

    @property
    def values(self) -> "list[float]":
        """Of the lowest ends and then the highest, as they are saved."""
        return [end.value if end.hits else 0 for end in self.lowest + self.highest]

    @values.setter
    def values(self, values: "list[float]") -> None:
        for end, value in zip(self.lowest + self.highest, values):
            end.value = value

    @property
    def hits(self) -> "list[float]":
        return [end.hits for end in self.lowest + self.highest]

    @hits.setter
    def hits(self, hits: "list[float]") -> None:
        for at, end in enumerate(self.lowest + self.highest):
            end.hits = hits[at]
            if not end.hits:
                end.value = LARGEST if at < len(self.lowest) else -LARGEST
