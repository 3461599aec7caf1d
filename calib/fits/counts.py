"""Taking raw counts into exact sums, without allocating: what `counts=True` does."""

from array import array

from calib.numerics.exact_sums import ExactSums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

accumulate: "Any"
try:
    from calib.numerics.kernel_viper import accumulate
except (ImportError, SyntaxError, ValueError):
    # No MicroPython, no native emitter, or an .mpy built for another processor.
    from calib.numerics.kernel import accumulate

_FLAT = (array, memoryview)
_ONE = 1


def _add_slowly(words: "Any", x: int, y: int, z: int, weight: int) -> "Any":
    """Take whole floats, and count anything else as skipped."""
    if weight != 1:
        raise ValueError("counts=True takes no weights")
    if min(x, y, z) >= -32768 and max(x, y, z) < 32768 and x % 1 == y % 1 == z % 1 == 0:
        return accumulate(words, int(x), int(y), int(z))
    words[12] += (words[11] + 1) >> 15
    words[11] = (words[11] + 1) & 32767
    return False


def use_exact_sums(fit: "Any", order: int) -> "Any":
    """Give `fit` exact sums and an `extend` for a FIFO's buffer, and return its `add`."""
    if fit.options["half_life"] is not None:
        raise ValueError("exact sums cannot forget: drop half_life or counts")
    width = fit.width
    sums = fit.sums = ExactSums(width, order, fit.options["unsigned"])

    # The state rides in default arguments, which are faster than attributes or a closure.
    def signed(x: int, y: int, z: int, weight: int = 1, _words: "Any" = sums.words) -> "Any":
        # Only integers give the very object one. A `try` or `isinstance` costs five times as much.
        if (x + y + z) * 0 + weight is _ONE and not (x + 32768 | y + 32768 | z + 32768) >> 16:
            return accumulate(_words, x, y, z)
        return _add_slowly(_words, x, y, z, weight)

    def unsigned(x: int, y: int, z: int, weight: int = 1, _add: "Any" = signed) -> "Any":
        return _add(x - 32768, y - 32768, z - 32768, weight)

    def pair(
        x: int, y: int, weight: int = 1, _add: "Any" = signed, _zero: int = sums.zero
    ) -> "Any":
        return _add(x - _zero, y - _zero, 0, weight)

    add: Any = pair if width == 2 else unsigned if sums.zero else signed

    def extend(rows: "Any", weights: "Any" = None) -> None:
        if not (isinstance(rows, _FLAT) and weights is None) or len(rows) % width:
            from calib.fits.operations import Operations

            Operations.extend(fit, rows, weights)
            return
        at = 0
        while at < len(rows):
            if width == 2:
                add(rows[at], rows[at + 1])
            else:
                add(rows[at], rows[at + 1], rows[at + 2])
            at += width

    fit.extend = extend
    return add
