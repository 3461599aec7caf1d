"""Running sums of fixed size. Each kind owns its layout, its update and its merge.

Each per-sample function keeps its locals and stack within eleven words: MicroPython
puts a larger frame on the heap, at several times the cost.

Here is what all sums share.
"""

from collections import namedtuple
from math import sqrt

from calib.numerics import Stateful, const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.sums.fading import Fading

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


# The best line through some samples. `mean_x` and `mean_y` are measured from the origin (x0, y0).
# `residual_variance` is the mean square of the residuals, and `weight` the total weight.
# `step_variance` is the mean squared change from one residual to the next.
LineSummary = namedtuple(
    "LineSummary",
    "samples x0 y0 mean_x mean_y variance_x slope residual_variance weight step_variance",
)
