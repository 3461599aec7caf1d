"""What `counts=True` changes in an accumulator."""

from array import array

from calib.numerics.exact_sums import ExactSums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FLAT = (array, memoryview)


def use_exact_sums(fit: "Any", order: int) -> None:
    """Give `fit` exact sums, and an `extend` that takes a FIFO's buffer without allocating."""
    if fit.options["half_life"] is not None:
        raise ValueError("exact sums cannot forget: drop half_life or counts")
    width = fit.width
    sums = fit.sums = ExactSums(width, order, fit.options["unsigned"])

    def extend(rows: "Any", weights: "Any" = None) -> None:
        if not (isinstance(rows, _FLAT) and weights is None) or len(rows) % width:
            from calib.fits.operations import Operations

            Operations.extend(fit, rows, weights)
            return
        at = 0
        while at < len(rows):
            sums.add(rows[at], rows[at + 1], rows[at + 2] if width == 3 else 0)
            at += width

    fit.extend = extend
