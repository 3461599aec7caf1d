"""How sums of monomials are ordered, and how they move to a new origin or unit.

The monomial x^i y^j z^k has the key i + 5j + 25k, so multiplying monomials adds their keys.
"""

from calib.base import LARGEST, Stateful, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

HIGHEST_DEGREE = const(4)
_BASE = const(5)  # One more than the highest power.
ONE = const(0)  # The key of the constant monomial.
AXES = (1, _BASE, _BASE * _BASE)  # The keys of x, y and z.


def power(key: int, axis: int) -> int:
    """The power of one of `AXES` in a monomial."""
    return key // axis % _BASE


def degree(key: int) -> int:
    return key % _BASE + key // _BASE % _BASE + key // (_BASE * _BASE)


class Layout:
    """The monomials up to degree `order`, as they are stored: by degree, then by key."""

    def __init__(self, dimensions: int, order: int) -> None:
        self.axes = AXES[:dimensions]
        every_key = range(_BASE**dimensions)
        self.keys = bytes(
            key for wanted in range(order + 1) for key in every_key if degree(key) == wanted
        )
        self.degrees = bytes(map(degree, self.keys))
        self.places = bytearray(max(self.keys) + 1)  # Where the sum of each key is.
        for place, key in enumerate(self.keys):
            self.places[key] = place
        self._sweeps = [bytes(self._sweep(axis)) for axis in self.axes]

    def _sweep(self, axis: int) -> "Iterator[int]":
        """The steps of a shift along one axis: each sum's place, then that of one factor fewer."""
        # Each round swaps one more factor p for p - offset.
        for done in range(HIGHEST_DEGREE):
            for place in range(len(self.keys) - 1, 0, -1):
                if power(self.keys[place], axis) > done:
                    yield place
                    yield self.places[self.keys[place] - axis]

    def first_of_degree(self, wanted: int) -> int:
        """The place at which the monomials of this degree start, or would start."""
        return sum(found < wanted for found in self.degrees)

    def shift(self, sums: "Any", offset: "Sequence[float]") -> None:
        """Turn sums of monomials of p into those of p - offset, in place. Exact for integers."""
        for sweep, distance in zip(self._sweeps, offset):
            if distance:
                for at in range(0, len(sweep), 2):
                    sums[sweep[at]] -= distance * sums[sweep[at + 1]]

    def rescale(self, sums: "Any", factor: float) -> None:
        """Turn sums of monomials of p into those of p * factor, in place."""
        for place, count in enumerate(self.degrees):
            # One factor at a time: its fourth power alone may overflow.
            for _ in range(count):
                sums[place] *= factor


_LAYOUTS: "dict[tuple[int, int], Layout]" = {}


def layout_of(dimensions: int, order: int = HIGHEST_DEGREE) -> Layout:
    """The one `Layout` that all sums of this size share."""
    if (dimensions, order) not in _LAYOUTS:
        _LAYOUTS[dimensions, order] = Layout(dimensions, order)
    return _LAYOUTS[dimensions, order]


class Moments:
    """The sums of the monomials of (p - origin) / unit, at one instant.

    `sums` are in the order of `layout`. `path` is the sum of the distances from one sample to
    the next, in the samples' own unit, over `steps` of them. With forgetting, those two and the
    `tally` fade alike, and `effective_count` allows for it.
    """

    def __init__(
        self,
        count: int,
        effective_count: float,
        origin: "Sequence[float]",
        unit: float,
        layout: Layout,
        sums: "Sequence[float]",
        path: float,
        steps: float,
        tally: "Tally",
    ) -> None:
        # A repeat is no spare sample.
        self.distinct = max(steps - tally.repeats, 1)
        self.count, self.effective_count = count, effective_count
        if tally.repeats:
            self.effective_count = effective_count * self.distinct / steps
        self.origin, self.unit = origin, unit
        self.layout, self.sums, self.tally = layout, sums, tally
        self.mean_step = path / self.distinct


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
