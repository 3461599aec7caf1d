"""The methods of an accumulator that a sampling loop can do without."""

from array import array

from calib.numerics import INFINITY
from calib.numerics.state import get_state, set_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self


def _plain(value: "Any") -> "Any":
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, int):
        return INFINITY if abs(value) >> 1000 else value
    return float(value) if hasattr(value, "__float__") else value


def lenient(add: "Any") -> "Any":
    """`add` for a host's other numbers: one NumPy float32 would turn the sums into its type."""

    def converting(*values: "Any", **named: "Any") -> "Any":
        for value in values:
            if named or type(value) is not float:
                return add(*_plain(values), **{name: _plain(named[name]) for name in named})
        return add(*values)

    return converting


class Operations:
    width: int
    options: "dict[str, Any]"
    sums: "Any"
    add: "Any"
    solve: "Any"

    @property
    def count(self) -> int:
        """Samples taken in."""
        return int(self.sums.count)

    @property
    def skipped(self) -> int:
        """Samples turned away."""
        return int(self.sums.skipped)

    def merge(self, other: "Self") -> None:
        """Take in the samples of `other`, as if they came after these. `other` is unchanged."""
        from calib.numerics.merging import merge

        if type(other) is not type(self) or other.options != self.options:
            raise ValueError("only fits of one kind, with the same options, can merge")
        merge(self.sums, other.copy().sums)

    def __add__(self, other: "Self") -> "Self":
        joined = self.copy()
        joined.merge(other)
        return joined

    def copy(self) -> "Self":
        twin = type(self)(**self.options)
        set_state(twin.sums, get_state(self.sums))
        return twin

    def reset(self) -> None:
        """Forget every sample, and keep the options."""
        set_state(self.sums, get_state(type(self)(**self.options).sums))

    def to_bytes(self) -> bytes:
        """The whole state, for `calib.from_bytes` on a board or a host."""
        from calib.codec import to_bytes

        return to_bytes(self)

    def __reduce__(self) -> "Any":
        import calib

        return calib.from_bytes, (self.to_bytes(),)

    def extend(self, rows: "Any", weights: "Any" = None) -> None:
        """Add rows from any iterable, a NumPy array, or a flat `array` of interleaved readings."""
        width = self.width
        if hasattr(rows, "__array__"):
            # Only a host has such arrays, and only a host has this module.
            __import__("calib.host.arrays", None, None, ("extend",)).extend(self, rows, weights)
            return
        if isinstance(rows, (array, memoryview)):
            flat = rows
            if len(flat) % width:
                raise ValueError("the buffer ends in part of a sample")
            rows = (flat[at : at + width] for at in range(0, len(flat), width))
        weights = None if weights is None else iter(weights)
        nested = "inputs" in self.options
        if nested:
            from calib.numerics.power_sums import as_list
        for given in rows:
            row = list(given)
            if nested and len(row) == 2:
                row = as_list(row[0]) + row[1:]
            # Checked here, or a spare column would pass for a weight.
            if len(row) != width:
                raise ValueError("each row needs %d values, not %d" % (width, len(row)))
            if nested:
                row = [row[:-1], row[-1]]
            if weights is not None:
                try:
                    row.append(next(weights))
                except StopIteration:
                    raise ValueError("there are fewer weights than rows") from None
            self.add(*row)
