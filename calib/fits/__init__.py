"""Accumulators, their solvers and their results. What they all share is here."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

if TYPE_CHECKING or sys.implementation.name == "cpython":
    from calib.fits.operations import Operations, lenient
else:
    lenient = None

    class Operations:
        """Stands in for `operations.Operations`, which a board loads on first use."""

        def __getattr__(self, name: str) -> "Any":
            if name in ("count", "skipped"):
                return getattr(self.sums, name)
            from calib.fits import operations

            method = getattr(operations.Operations, name)
            return lambda *values, **named: method(self, *values, **named)

        def __add__(self, other: "Any") -> "Any":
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
        """`sums(fading)` makes float sums; exact ones go up to degree `order`."""
        self.options = options
        fading = options["half_life"]
        if options.get("counts"):
            from calib.fits.counts import use_exact_sums

            add = use_exact_sums(self, order)
        else:
            if fading is not None:
                from calib.numerics.fading import Fading

                fading = Fading(fading)
            self.sums = sums(fading)
            add = getattr(self.sums, "add_pair", self.sums.add)
        # Bound once, so that a call goes straight to the update and allocates nothing.
        self.add = add if lenient is None else lenient(add)
