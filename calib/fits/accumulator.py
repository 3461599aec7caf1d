"""What every fit can do."""

from calib import _loaded
from calib.numerics import FOREIGN_NUMBERS, Stateful, const, is_buffer, plain

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal

    from typing_extensions import Self

    from calib.sums.fading import Fading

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
        from calib.sums.fading import Fading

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
        return _loaded("calib.state").to_bytes(self)  # type: ignore[no-any-return]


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
