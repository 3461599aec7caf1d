"""What every fit shares: the methods of an accumulator, and the care of its running sums.

Each per-sample function keeps its locals and stack within eleven words: MicroPython puts a larger
frame on the heap, at several times the cost.
"""

from math import sqrt

from calib import _loaded
from calib.base import FOREIGN_NUMBERS, Stateful, check_positive, const, is_buffer, plain

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal

    from typing_extensions import Self

    from calib.fading import Fading

    Method = Literal["adjusted", "ols"]


def check_method(method: str) -> None:
    if method not in ("adjusted", "ols"):
        raise ValueError("unknown method %r" % method)


class Accumulator(Stateful):
    """Takes one sample at a time into fixed-size sums.

    `half_life` is the number of samples over which a sample's weight halves.
    `counts=True` sums 16-bit integers exactly, as signed values unless `unsigned`.
    """

    SAVED = "sums"

    width: int  # The values in one sample.
    sums: "Any"
    # Each fit defines these two, with its own arguments and its own result.
    add: "Any"
    solve: "Any"

    def __init__(self, **options: "Any") -> None:
        if options.get("counts") and options["half_life"] is not None:
            raise ValueError("exact sums cannot forget: leave out half_life or counts")
        self.options = options
        self.sums = self.new_sums()

    def new_sums(self) -> "Any":
        """Empty sums of the kind that the options call for."""
        raise NotImplementedError

    def _fading(self) -> "Fading | None":
        if self.options["half_life"] is None:
            return None

        from calib.fading import Fading

        return Fading(self.options["half_life"])

    @property
    def count(self) -> int:
        """Samples taken in."""
        return int(self.sums.count)

    @property
    def skipped(self) -> int:
        """Samples turned away."""
        return int(self.sums.skipped)

    def extend(self, rows: "Any", weights: "Iterable[float] | None" = None) -> None:
        """Add rows from any iterable, a NumPy array, or a flat `array` of interleaved readings."""
        if is_buffer(rows):
            if len(rows) % self.width:
                raise ValueError("the buffer ends in part of a sample")
            if weights is None:
                self._add_buffer(rows)
            else:
                self._add_rows(self._split(rows), weights)
        elif hasattr(rows, "__array__"):
            # Only a host has such arrays, and only a host has this module.
            __import__("calib.host.arrays.sums", None, None, ("extend",)).extend(
                self, rows, weights
            )
        else:
            self._add_rows(rows, weights)

    def _add_buffer(self, values: "Any") -> None:
        self._add_rows(self._split(values), None)

    def _split(self, values: "Any") -> "Iterable[Any]":
        return (values[at : at + self.width] for at in range(0, len(values), self.width))

    def _add_rows(self, rows: "Iterable[Any]", weights: "Iterable[float] | None") -> None:
        remaining = None if weights is None else iter(weights)
        for row in rows:
            arguments = self._arguments(list(row))
            if remaining is not None:
                try:
                    arguments.append(next(remaining))
                except StopIteration:
                    raise ValueError("there are fewer weights than rows") from None
            self.add(*arguments)

    def _arguments(self, row: "list[Any]") -> "list[Any]":
        """What `add` takes for a row. It is checked, or a spare column would pass for a weight."""
        if len(row) != self.width:
            raise ValueError("each row needs %d values, not %d" % (self.width, len(row)))
        return row

    def merge(self, other: "Self") -> None:
        """Take in the samples of `other`, as if they came after these. `other` is unchanged."""
        if type(other) is not type(self) or other.options != self.options:
            raise ValueError("only fits of one kind, with the same options, can merge")
        self.sums.merge(other.sums.copy())

    def __add__(self, other: "Self") -> "Self":
        joined = self.copy()
        joined.merge(other)
        return joined

    def reset(self) -> None:
        """Forget every sample, and keep the options."""
        if self.options.get("counts"):
            self.sums.reset()
        else:
            self.sums = self.new_sums()

    def to_bytes(self) -> bytes:
        """The whole state, for `calib.from_bytes` on a board or a host."""
        return _loaded("calib.state", "saving").to_bytes(self)  # type: ignore[no-any-return]


class PairAccumulator(Accumulator):
    """A fit whose samples have two values."""

    width = 2

    def add(self, x: float, y: float, weight: float = 1) -> bool:
        """Take one sample. Weights are relative precisions: scaling them all changes nothing.

        Returns False, and counts the sample in `skipped`, if a value is not finite
        or would overflow, or the weight is not positive.
        """
        if FOREIGN_NUMBERS:
            x, y, weight = plain(x), plain(y), plain(weight)
        return self.sums.add(x, y, weight)  # type: ignore[no-any-return]

    def _add_buffer(self, values: "Any") -> None:
        at = 0  # Counted by hand, since an interrupt may not allocate.
        while at < len(values):
            self.add(values[at], values[at + 1])
            at += 2


LARGE_INTEGER = 1 << 20  # From here up, a board's floats keep too few of an integer's last digits.
_SINGLE_WHOLE = 1 << 24  # And from here up, none of a fraction.
_CLEAR_CORRELATION = const(3.5)  # Standard errors. With less, the textbook errors stand.
# A fit hides some correlation: about this, plus this times the correlation, over the count.
_HIDDEN = const(2)
_HIDDEN_SHARE = const(4)


class FloatSums(Stateful):
    """Sums in floats, which can weigh their samples and forget them.

    `count` is the number of samples taken in, and `skipped` the number turned away.
    """

    def __init__(self, fading: "Fading | None") -> None:
        self.fading = fading
        self.count = self.skipped = 0

    def effective_count(self) -> float:
        """How many samples of equal weight would average noise as well as these do."""
        return self.fading.effective(self.count) if self.fading else self.count

    def after_loading(self) -> None:
        if getattr(self, "boost", 0) < 0:
            raise ValueError("boost is negative")


def shifted_origin(origin: float, shift: float, sample: float) -> float:
    """`origin + shift`, as an integer if `sample` is a large one, such as a timestamp.

    Integers then meet the origin before they become floats, and lose no digits.
    """
    if isinstance(sample, float) or abs(sample) < LARGE_INTEGER:
        moved = float(origin + shift)
        # Whole, so that a board can read it back as an integer.
        return moved - moved % 1 if shift and abs(moved) >= _SINGLE_WHOLE else moved
    whole = int(origin)
    return whole + int(origin - whole + shift)


def independent_count(count: float, parameters: int, steps: float, squares: float) -> float:
    """How many of a curve's samples count as independent, when its noise wanders as drift does.

    `steps` is the sum of the squared changes between residuals, and `squares` that of theirs.
    The noise is taken to be a first-order autoregression, whose correlation those two give.
    """
    if not (squares > 0 and count > parameters + 1):
        return count
    correlation = 1 - steps / (2 * squares)
    if correlation * sqrt(count) < _CLEAR_CORRELATION:
        return count
    correlation += (_HIDDEN + _HIDDEN_SHARE * correlation) / count
    return max(count * (1 - correlation) / (1 + correlation), parameters + 1)


def fold(totals: "Any", block: "list[float]", lost: float) -> None:
    """Move the leading entries of `block` into `totals`, and forget the share `lost` of both.

    What a total is too coarse to take stays in the block: Kahan's compensation
    with no third array. A small loss goes through the block too, or it would round away.
    """
    for index in range(len(block)):
        part = block[index] * (1 - lost) if lost else block[index]
        if index < len(totals):
            if lost > 0.5:
                totals[index] *= 1 - lost
            elif lost:
                part -= totals[index] * lost
            old = totals[index]
            totals[index] = old + part
            part -= totals[index] - old
        block[index] = part


def inverse_error(fit: "Any", x: "Any", slope: float, readings: float) -> float:
    """The fit's own error at `x`, and the scatter of the new readings, carried along its slope."""
    check_positive("readings", readings)
    error = fit.predict_error(x)
    in_y: float = (error * error + fit.residual_sd * fit.residual_sd / readings) ** 0.5
    return in_y / abs(slope)
