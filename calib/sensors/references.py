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
# The share of a first batch that judges the rest; and times its variance, since it was picked.
_CORE, _CORE_CAUTION = 0.6, 4
_FAR_LEVERAGE = 50  # At such an x, the fit knows next to nothing.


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
        self.is_far = self.leverage > _FAR_LEVERAGE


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


def contradicts(reference: Reference, sums: "PowerSums", noise: Noise, rounding: float) -> bool:
    """Whether a reference is wild even after allowing for how little the fit knows at its x."""
    residual = Residual(sums, reference.inputs, reference.error)
    return residual.value * (residual.value / (1 + residual.leverage)) > noise.wild_square(rounding)


def is_far(reference: Reference, sums: "PowerSums") -> bool:
    return Residual(sums, reference.inputs).is_far


def _core_of(references: "list[Reference]") -> "list[Reference]":
    """The majority that is nearest to the median, in every input and in the error."""
    distances = [0.0] * len(references)
    for column in zip(*[one.inputs + [one.error] for one in references]):
        middle = sorted(column)[len(column) // 2]
        gaps = [abs(value - middle) for value in column]
        usual = sorted(gaps)[int(_CORE * len(gaps))] or max(gaps) or 1
        distances = [total + gap / usual for total, gap in zip(distances, gaps)]
    order = sorted(range(len(references)), key=lambda at: distances[at])
    return [references[at] for at in order[: int(_CORE * len(order)) + 1]]


def consensus(
    references: "list[Reference]", empty: "PowerSums", rounding: float
) -> "tuple[list[Reference], Noise]":
    """Those that agree, with no fit to judge by, and their noise.

    A few wild ones would vouch for each other, so the most central ones judge the rest first.
    """
    kept = references
    if len(references) * _CORE >= empty.factor.size + _LEAST_SPARE:
        core, noise = vouched_for(_core_of(references), empty, None, rounding)
        if core:
            sums, noise.variance = with_references(empty, core), noise.variance * _CORE_CAUTION
            kept = [one for one in references if not contradicts(one, sums, noise, rounding)]
            # The core is too narrow to judge a far x. All the near ones together may do.
            near = [one for one in kept if not is_far(one, sums)]
            near, noise = vouched_for(near, empty, None, rounding)
            if near:
                sums = with_references(empty, near)
                kept = [one for one in kept if not contradicts(one, sums, noise, rounding)]
    return vouched_for(kept, empty, None, rounding)


def far_ones(references: "list[Reference]", empty: "PowerSums") -> "list[Reference]":
    """Those whose x is far from the majority's."""
    core = with_references(empty, _core_of(references))
    return [one for one in references if is_far(one, core)]
