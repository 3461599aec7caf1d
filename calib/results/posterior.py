"""What is known of a circle or sphere, as probability distributions."""

from math import sqrt

from calib.numerics import INFINITY
from calib.numerics.normal import Truncated
from calib.results.base import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.results.text import Table

_SEARCHED = 6  # Standard deviations: a quantile is sought this far from each Gaussian.
_HALVINGS = 40  # Of that range.
_SHOWN = (0.05, 0.95)  # The quantiles that are printed.


class Gaussian:
    """One part of a mixture."""

    def __init__(self, weight: float, mean: float, sd: float) -> None:
        self.weight, self.mean, self.sd = weight, mean, sd


class Marginal:
    """One parameter's posterior: a mixture of Gaussians, cut off at `low` and `high`.

    Raises `ZeroDivisionError` if they have no mass there.
    """

    def __init__(
        self, parts: "Sequence[Gaussian]", low: float = -INFINITY, high: float = INFINITY
    ) -> None:
        self._parts, self._low, self._high = parts, low, high
        kept = [Truncated(part.mean, part.sd, low, high) for part in parts]
        masses = [part.weight * cut.mass for part, cut in zip(parts, kept)]
        self._total = sum(masses)
        start = kept[0].mean  # Measuring from it keeps the digits of a mean far from zero.
        shift = sum(mass * (cut.mean - start) for mass, cut in zip(masses, kept))
        self.mean = start + shift / self._total
        squares = (
            mass * ((cut.mean - self.mean) ** 2 + cut.variance) for mass, cut in zip(masses, kept)
        )
        self.sd = sqrt(sum(squares) / self._total)

    def quantile(self, p: float) -> float:
        """The value that the parameter is below with probability `p`."""
        if not 0 <= p <= 1:
            raise ValueError("p must be from 0 to 1")
        parts = self._parts
        low = max(self._low, min(part.mean - _SEARCHED * part.sd for part in parts))
        high = min(self._high, max(part.mean + _SEARCHED * part.sd for part in parts))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            mass = sum(
                part.weight * Truncated(part.mean, part.sd, self._low, middle).mass
                for part in parts
            )
            if mass < p * self._total:
                low = middle
            else:
                high = middle
        return (low + high) / 2

    def __repr__(self) -> str:
        return "Marginal(mean=%r, sd=%r)" % (self.mean, self.sd)


class Posterior(Result):
    """`radius` and each axis of `center` have `mean`, `sd` and `quantile(p)`.

    `mirror` is the probability that the samples bend the other way. It is part of
    the centre's distribution, which then has two peaks and a mean between them.
    """

    model = "posterior"

    def __init__(
        self,
        count: int,
        residual_sd: float,
        radius: Marginal,
        center: "tuple[Marginal, ...]",
        mirror: float,
    ) -> None:
        super().__init__(count, residual_sd)
        self.radius, self.center, self.mirror = radius, center, mirror

    def table(self, names: "Sequence[str]" = ()) -> "Table":
        from calib.results import text

        rows = []
        labels = ("radius", "center x", "center y", "center z")
        for label, part in zip(labels, (self.radius,) + self.center):
            interval = "   90%% within %.6g to %.6g" % tuple(map(part.quantile, _SHOWN))
            rows.append((label, text.with_error(part.mean, part.sd) + interval))
        rows.append(("mirror", "%.1f%% chance that it bends the other way" % (100 * self.mirror)))
        return rows + super().table()
