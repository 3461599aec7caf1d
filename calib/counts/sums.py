"""Exact moment sums of 16-bit readings, added without allocating: what `counts=True` does."""

from array import array

from calib import _loaded
from calib.base import Stateful, const
from calib.counts import kernel
from calib.counts.kernel import BIAS, CELL, LIMB_BITS, LIMB_MASK, LIMBS
from calib.shapes.monomials import End, Moments, Tally, degree, layout_of

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from typing_extensions import Self

_kernel: "Any"
try:
    from calib.counts import kernel_viper as _kernel
except (ImportError, SyntaxError, ValueError, MemoryError):
    # No MicroPython, no native emitter, an .mpy for another processor, or no room for native code.
    _kernel = kernel
USES_VIPER = _kernel is not kernel

_SPARE_BITS = const(60)  # Kept through an integer division, before it becomes a float.

_empty_of_kind: "dict[tuple[int, int], array[int]]" = {}  # So that a reset is a plain copy.


class ExactTotals(Stateful):
    """Exact sums as ordinary integers.

    `first` and `last` are the path's ends, as signed x, y and z. `path` is its length in
    fifths of a count. `monomials` are the sums, starting with the count. A line
    also has `lags`, as the kernel describes them, and a shape a `tally` of the signed readings.
    """

    SAVED = "skipped first last path monomials lags tally"

    def __init__(
        self,
        skipped: int,
        first: "list[int]",
        last: "list[int]",
        path: int,
        monomials: "list[int]",
        lags: "list[int]",
        tally: Tally,
    ) -> None:
        self.skipped, self.first, self.last = skipped, first, last
        self.path, self.monomials, self.lags, self.tally = path, monomials, lags, tally

    @property
    def count(self) -> int:
        return self.monomials[0]

    def merge(self, later: "ExactTotals", is_line: bool) -> None:
        self.tally.merge(later.tally)
        self.lags = [a + b for a, b in zip(self.lags, later.lags)]
        if self.count and later.count:
            if is_line:
                self.lags = [a + b for a, b in zip(self.lags, _lagged(later.first, self.last))]
            elif self.last == later.first:
                self.tally.retract_repeat(later.first)
            self.path += kernel.path_step(*(abs(a - b) for a, b in zip(self.last, later.first)))
        if not self.count:
            self.first = later.first
        if later.count:
            self.last = later.last
        self.skipped += later.skipped
        self.path += later.path
        self.monomials = [a + b for a, b in zip(self.monomials, later.monomials)]


def _new_words(dimensions: int, order: int) -> "array[int]":
    """Empty sums, with each cell told where its factors are."""
    layout = layout_of(dimensions, order)

    def cell_of_degree(wanted: int) -> int:
        return kernel.COUNT_CELL + CELL * layout.first_of_degree(wanted)

    words = array("i", bytes(4 * cell_of_degree(order + 1)))
    for wanted, word in enumerate((kernel.SQUARES, kernel.CUBES, kernel.FOURTHS, kernel.END), 2):
        words[word] = cell_of_degree(wanted)
    linear, squares = layout.first_of_degree(2), layout.first_of_degree(3)
    factors = {
        key: kernel.FACTOR_ONE + 2 * place
        if place < linear
        else kernel.FACTOR_PRODUCTS + 2 * (place - linear)
        for place, key in enumerate(layout.keys[:squares])
    }
    for place, key in enumerate(layout.keys):
        for left in factors:
            if degree(left) == degree(key) // 2 and key - left in factors:
                words[kernel.COUNT_CELL + CELL * place] = factors[left] | factors[key - left] << 8
    _write_tally(words, Tally(dimensions))
    return words


def _read_tally(words: "array[int]", dimensions: int) -> Tally:
    tally = Tally(dimensions)
    tally.repeats = words[kernel.REPEATS]
    for axis in range(dimensions):
        at = kernel.ENDS + kernel.WORDS_PER_AXIS * axis
        if words[at + 1]:
            tally.lowest[axis] = End(words[at] - BIAS, words[at + 1])
            tally.highest[axis] = End(words[at + 2] - BIAS, words[at + 3])
    return tally


def _write_tally(words: "array[int]", tally: Tally) -> None:
    words[kernel.REPEATS] = min(int(tally.repeats), kernel.MOST_TALLIED)
    for axis in range(3):
        at = kernel.ENDS + kernel.WORDS_PER_AXIS * axis
        # Empty ends that any reading passes; or for a plane's z, ends that none reaches.
        ends = [End(BIAS), End(-BIAS)] if axis < len(tally.lowest) else [End(-BIAS), End(BIAS)]
        if axis < len(tally.lowest) and tally.lowest[axis].hits:
            ends = [tally.lowest[axis], tally.highest[axis]]
        for end in ends:
            words[at] = int(end.value) + BIAS
            words[at + 1] = min(int(end.hits), kernel.MOST_TALLIED)
            at += 2


def _lagged(point: "list[int]", before: "list[int]") -> "list[int]":
    (x, y), (last_x, last_y) = point[:2], before[:2]
    return [x * last_x, x * last_y + last_x * y, y * last_y]


def _cell_value(words: "array[int]", cell: int) -> int:
    value = 0
    for limb in range(LIMBS, 0, -1):
        value = (value << LIMB_BITS) + words[cell + limb]
    return value


def _skipped(words: "array[int]") -> int:
    return words[kernel.SKIPPED] + (words[kernel.SKIPPED + 1] << LIMB_BITS)


def _count(words: "array[int]") -> int:
    return _cell_value(words, kernel.COUNT_CELL)


def _read_totals(words: "array[int]", dimensions: int) -> ExactTotals:
    return ExactTotals(
        _skipped(words),
        [words[kernel.FIRST + axis] - BIAS for axis in range(3)],
        [words[kernel.LAST + axis] - BIAS for axis in range(3)],
        _cell_value(words, kernel.PATH_CELL),
        [_cell_value(words, cell) for cell in range(kernel.COUNT_CELL, len(words), CELL)],
        [_cell_value(words, cell) for cell in range(kernel.LAG_CELL, kernel.COUNT_CELL, CELL)],
        _read_tally(words, dimensions),
    )


def _write_totals(words: "array[int]", totals: ExactTotals) -> None:
    words[kernel.HAS_FIRST] = totals.count > 0
    for axis in range(3):
        words[kernel.FIRST + axis] = totals.first[axis] + BIAS if totals.count else 0
        words[kernel.LAST + axis] = totals.last[axis] + BIAS if totals.count else 0
    words[kernel.SKIPPED + 1], words[kernel.SKIPPED] = divmod(totals.skipped, LIMB_MASK + 1)
    _write_tally(words, totals.tally)
    cell = kernel.PATH_CELL
    for value in [totals.path] + totals.lags + totals.monomials:
        for limb in range(1, LIMBS):
            words[cell + limb] = value & LIMB_MASK
            value >>= LIMB_BITS
        words[cell + LIMBS] = value
        cell += CELL


class ExactSums(Stateful):
    """Sums of signed readings. Unsigned ones have `zero`, the middle of their range, taken off.

    An interrupt may add to `words` at any moment, so nothing else writes to them. They are only
    ever replaced, by one assignment. What a merge brings in is kept beside them.
    """

    SAVED = "totals"

    fading = None
    dimensions: int
    add: "Any"

    def __init__(self, order: int, unsigned: bool) -> None:
        self.layout = layout_of(self.dimensions, order)
        self.is_line = order == 2
        self.zero = BIAS if unsigned else 0
        self.bias = BIAS - self.zero  # What brings a reading into the range 0 to 65535.
        self._order = order
        self.reset()

    def _empty_words(self) -> "array[int]":
        kind = self.dimensions, self._order
        if kind not in _empty_of_kind:
            _empty_of_kind[kind] = _new_words(*kind)
        return _empty_of_kind[kind][:]

    def reset(self) -> None:
        self.words = self._empty_words()
        self._earlier: list[array[int]] = []  # The sums from before `words`, oldest first.

    def add_slowly(self, x: int, y: int, z: int, weight: int) -> bool:
        """For biased readings that `add` turns away: take whole floats, and skip the rest."""
        if weight != 1:
            raise ValueError("counts=True takes no weights")
        words = self.words
        if min(x, y, z) >= 0 and max(x, y, z) < 2 * BIAS and x % 1 == y % 1 == z % 1 == 0:
            bias = self.bias
            return bool(_kernel.add(self, int(x) - bias, int(y) - bias, int(z) - bias, 1))
        words[kernel.SKIPPED + 1] += (words[kernel.SKIPPED] + 1) >> LIMB_BITS
        words[kernel.SKIPPED] = (words[kernel.SKIPPED] + 1) & LIMB_MASK
        return False

    def _steady_words(self) -> "array[int]":
        """A copy at one instant. An interrupt that adds meanwhile changes the turn."""
        words = self.words[:]
        while words != self.words:
            words = self.words[:]
        return words

    def copy(self) -> "Self":
        twin = super().copy()
        twin.words = self._steady_words()
        return twin

    def _total(self, read: "Callable[[array[int]], int]") -> int:
        """One of the counts, read again if an interrupt added to it meanwhile."""
        total = read(self.words)
        while total != read(self.words):
            total = read(self.words)
        for words in self._earlier:
            total += read(words)
        return total

    @property
    def count(self) -> int:
        return self._total(_count)

    @property
    def skipped(self) -> int:
        return self._total(_skipped)

    def effective_count(self) -> float:
        return self.count

    def _joined(self, parts: "list[array[int]]") -> ExactTotals:
        totals = _read_totals(parts[0], self.dimensions)
        for words in parts[1:]:
            totals.merge(_read_totals(words, self.dimensions), self.is_line)
        return totals

    @property
    def totals(self) -> ExactTotals:
        return self._joined(self._earlier + [self._steady_words()])

    @totals.setter
    def totals(self, totals: ExactTotals) -> None:
        if totals.count < 0:
            raise ValueError("count is negative")
        self.words, self._earlier = self._as_words(totals), []

    def _as_words(self, totals: ExactTotals) -> "array[int]":
        words = self._empty_words()
        _write_totals(words, totals)
        return words

    def merge(self, other: "ExactSums") -> None:
        """Add the samples of `other`, as if they came later."""
        later, empty = other.totals, self._empty_words()
        # Samples that arrive from here on go into the empty words, and come after those of `other`.
        self._earlier.append(self.words)
        self.words = empty
        totals = self._joined(self._earlier)
        totals.merge(later, self.is_line)
        self._earlier = [self._as_words(totals)]

    def moments(self) -> Moments:
        return self._moments(self.totals)

    def _moments(self, totals: ExactTotals) -> Moments:
        count, sums, tally = totals.count, totals.monomials[:], totals.tally
        for end in tally.lowest + tally.highest:
            end.value += self.zero
        n = count or 1
        # Centred as big integers, before any float can round them.
        mean = [(2 * sums[self.layout.places[axis]] + n) // (2 * n) for axis in self.layout.axes]
        self.layout.shift(sums, mean)
        origin = [value + self.zero for value in mean]
        return Moments(count, count, origin, 1.0, self.layout, sums, totals.path / 5, n, tally)

    def line(self) -> "Any":
        totals = self.totals
        moments: Any = self._moments(totals)
        (x0, y0), (_, x, y, xx, xy, yy) = moments.origin, moments.sums
        n = moments.count or 1
        xx, xy, yy = n * xx - x * x, n * xy - x * y, n * yy - y * y
        # Divided as integers: the products overflow a board's floats.
        rr = yy / (n * n)
        if xx:
            rr = ((xx * yy - xy * xy) << _SPARE_BITS) // (xx * n * n) / 2**_SPARE_BITS
        slope = xy / (xx or 1)
        steps = _squared_steps(totals, xy, xx or 1) / n
        return _loaded("calib.line", "line").LineSummary(
            moments.count, x0, y0, x / n, y / n, xx / (n * n), slope, rr, n, steps
        )


def _squared_steps(totals: ExactTotals, rise: int, run: int) -> float:
    """The sum of the squared changes between residuals, for the slope rise / run."""
    _, _, _, xx, xy, yy = totals.monomials
    ends = zip(_lagged(totals.first, totals.first), _lagged(totals.last, totals.last))
    xx, twice_xy, yy = [
        2 * (square - lag) - sum(end)
        for square, lag, end in zip((xx, 2 * xy, yy), totals.lags, ends)
    ]
    squares = yy * run * run - twice_xy * rise * run + xx * rise * rise
    steps: float = (squares << _SPARE_BITS) // (run * run) / 2**_SPARE_BITS
    return steps


# Each `add` is the kernel's own, with no call between, since an interrupt may be waiting.


class ExactPlaneSums(ExactSums):
    dimensions = 2
    add = _kernel.add_pair


class ExactSpaceSums(ExactSums):
    dimensions = 3
    add = _kernel.add
