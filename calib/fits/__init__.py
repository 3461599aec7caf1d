"""Accumulators, their solvers and their results. What they all share is here."""

import sys
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FLAT = (array, memoryview)

if TYPE_CHECKING or sys.implementation.name == "cpython":
    from calib.fits.operations import Operations, lenient
else:
    lenient = None

    class Operations:
        """Stands in for `operations.Operations`, which a board loads on first use."""

        def __getattr__(self, name):
            if name in ("count", "skipped"):
                return getattr(self.sums, name)
            from calib.fits import operations

            method = getattr(operations.Operations, name)
            return lambda *values, **named: method(self, *values, **named)

        def __add__(self, other):
            return self.__getattr__("__add__")(other)


class Result:
    """Named numbers. `model` says which fit or calibrator made them."""

    model: str
    count: int
    residual_sd: float

    def __init__(self, **fields: "Any") -> None:
        for name in fields:
            setattr(self, name, fields[name])

    def __repr__(self) -> str:
        return repr(self.__dict__)


class Accumulator(Operations):
    """Takes one sample at a time into fixed-size sums.

    `add(..., weight=1)` returns False, and counts the sample in `skipped`, if a value
    is not finite or would overflow, or the weight is not positive. Weights are
    relative precisions: scaling them all changes nothing.

    `half_life` is the number of samples over which a sample's weight halves.
    `counts=True` sums 16-bit integers exactly, as signed values unless `unsigned`.
    """

    def __init__(self, sums: "Any", order: int, **options: "Any") -> None:
        """`sums(half_life)` makes float sums; exact ones go up to degree `order`."""
        self.options = options
        half_life = options["half_life"]
        if half_life is not None and (options.get("counts") or not 1 <= half_life < 1e15):
            raise ValueError("half_life must be 1 or more, and cannot go with counts")
        if options.get("counts"):
            from calib.numerics.exact_sums import ExactSums

            self.sums = ExactSums(self.width, order, options["unsigned"])
        else:
            self.sums = sums(half_life)
        # Bound once, so that a call goes straight to the update and allocates nothing.
        add = getattr(self.sums, "add_pair", self.sums.add) if self.width == 2 else self.sums.add
        self.add = add if lenient is None else lenient(add)

    def extend(self, rows: "Any", weights: "Any" = None) -> None:
        """Add rows from any iterable, a NumPy array, or a flat `array` of interleaved readings."""
        if isinstance(rows, _FLAT) and weights is None and self.options.get("counts"):
            self.sums.extend(rows)
        else:
            self.add_rows(rows, weights)
