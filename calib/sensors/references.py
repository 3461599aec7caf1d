"""The references that a drift corrector learns from, and which of them vouch for each other."""

from calib.numerics.linear import dot
from calib.numerics.stateful import Stateful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.sums.powers import PowerSums

# A residual is wild beyond this many variances, about 4.5 standard deviations. While the noise
# is unsure the deviations grow, by this over its degrees of freedom.
_WILD_VARIANCES, _WILD_WHEN_FEW = 20, 4
_UNCHECKED_LEVERAGE = 0.95  # The fit must pass through a reference with more.
_LEAST_SPARE = 1.5  # Degrees of freedom: one for the worst reference, and some to judge it by.


class Reference(Stateful):
    """One comparison, reduced: the `inputs`, and the `error`, measured less reference."""

    def __init__(self, inputs: "list[float]", error: float) -> None:
        self.inputs, self.error = inputs, error


class Residual:
    """How far an error is from the fit, and the `leverage` of the fit at those inputs."""

    def __init__(self, sums: "PowerSums", inputs: "Sequence[float]", error: float = 0.0) -> None:
        self.features = sums.features(inputs)
        self.fitted = dot(self.features, sums.factor.coefficients())  # From the sums' `y_origin`.
        self.value = (error - sums.y_origin) - self.fitted
        self.leverage = sums.factor.leverage(self.features)


class Noise(Stateful):
    """The `variance` of a reference, and the `degrees_of_freedom` behind it."""

    def __init__(self, variance: float = 0.0, degrees_of_freedom: float = 0.0) -> None:
        self.variance, self.degrees_of_freedom = variance, degrees_of_freedom

    def wild_square(self, rounding: float) -> float:
        """The squared residual that is wild. `rounding` is the least variance to believe."""
        unsure = 1 + _WILD_WHEN_FEW / self.degrees_of_freedom
        return _WILD_VARIANCES * unsure**2 * max(self.variance, rounding)


def with_references(sums: "PowerSums", references: "list[Reference]") -> "PowerSums":
    """A copy of `sums` with these added."""
    sums = sums.copy()
    for reference in references:
        sums.add(reference.inputs, reference.error)
    return sums


def vouched_for(
    references: "list[Reference]", base: "PowerSums", known: "Noise | None", rounding: float
) -> "tuple[list[Reference], Noise]":
    """Those that agree with `base` and with each other, and their noise.

    They are judged by the `known` noise, or with none by their own.
    """
    kept = references[:]
    while kept:
        sums = with_references(base, kept)
        residuals = [Residual(sums, one.inputs, one.error) for one in kept]
        # What each adds to the squares; negative if nothing checks it.
        added = [
            one.value * one.value / (1 - one.leverage) if one.leverage < _UNCHECKED_LEVERAGE else -1
            for one in residuals
        ]
        squares = sum(one.value * one.value for one in residuals)
        spare = len(kept) - sum(one.leverage for one in residuals)
        if known is None and spare <= _LEAST_SPARE:
            break
        noise = known or Noise((squares - max(added)) / (spare - 1), spare - 1)
        is_wild = max(added) > noise.wild_square(rounding)
        if not is_wild and min(added) >= 0:
            return kept, Noise(squares / max(spare, 1), spare)
        kept.pop(added.index(max(added) if is_wild else min(added)))
    return [], Noise()
