"""What all sums share, and the summaries that they hand to a solver."""

from collections import namedtuple

from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.numerics.fading import Fading
    from calib.numerics.monomials import Layout
    from calib.sums.tally import Tally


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

    def restore(self, saved: "dict[str, Any]") -> None:
        super().restore(saved)
        if saved.get("boost", 0) < 0:
            raise ValueError("boost is negative")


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
    (
        "samples",
        "x0",
        "y0",
        "mean_x",
        "mean_y",
        "variance_x",
        "slope",
        "residual_variance",
        "weight",
        "step_variance",
    ),
)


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
        layout: "Layout",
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
