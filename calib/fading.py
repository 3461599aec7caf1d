"""Exponential forgetting, for a fit with a `half_life`."""

from math import exp, log

from calib.base import check_half_life

LOG_OF_TWO = log(2)


class Fading:
    """A sample's weight halves while `half_life` more arrive.

    Rather than shrink every sum at every sample, the sums give each sample `growth`
    more weight than the last, and scale back at the end of a block.
    """

    def __init__(self, half_life: float) -> None:
        check_half_life(half_life)
        self.half_life = half_life
        self.growth = -self.lost(-1)

    def lost(self, samples: int) -> float:
        """The share of its weight that a sample loses while `samples` more arrive."""
        power = -LOG_OF_TWO * samples / self.half_life
        kept = exp(power)
        if kept < 0.5:
            return 1 - kept
        # Kahan's form of expm1, which some boards lack.
        return (1 - kept) * power / log(kept) if kept != 1 else -power

    def effective(self, samples: int) -> float:
        """How many equal samples would average noise as well as these fading ones do."""
        lost, first = self.lost(samples), self.lost(1)
        return lost / (2 - lost) * (2 - first) / first
