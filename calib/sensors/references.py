"""The references that a drift corrector learns from, and which of them vouch for each other.

A reference is its inputs, and then its error: measured less reference. Work here yields after each
one, so that the caller can cut it into slices.
"""

from calib.numerics import EPSILON, Stateful, const
from calib.numerics.scalars import resolution

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from calib.numerics import Slices
    from calib.sums.powers import PowerSums

    Reference = list[float]

# A residual is wild beyond this many variances, about 4.5 standard deviations. While the noise
# is unsure the deviations grow, by this over its degrees of freedom.
_WILD_VARIANCES = const(20)
_WILD_WHEN_FEW = const(4)
_UNCHECKED_LEVERAGE = const(0.95)  # The fit must pass through a reference with more.
_LEAST_SPARE = const(1.5)  # Degrees of freedom: one for the worst reference, and some to judge by.
_CORE = const(0.6)  # The share of a first batch that judges the rest;
_CORE_CAUTION = const(4)  # and times its variance, since it was picked.
FAR_LEVERAGE = const(50)  # At such an x, the fit knows next to nothing.
_PLATEAU = const(3)  # Errors in a row that stay the same while x moves. Only coarse ones do.
_COARSEST = const(0.05)  # Of the values: a larger step is no rounding.


class Source(Stateful):
    """What the raw values say of their source: how coarse it is, and whether it is stuck.

    `last` is the last reference value, `same` how many in a row have had it, and `varied` whether
    there have been others. Every error so far is a whole number of `resolution`. For steps of any
    other size there are the `last_error`, its `plateau`, and the `least_step` between two errors.
    """

    SAVED = "last same varied resolution last_error plateau least_step"

    def __init__(self) -> None:
        self.last, self.same, self.varied, self.resolution = 0.0, 0, False, 1.0
        self.last_error, self.plateau, self.least_step = 0.0, 0, 0.0

    def note(self, measured: float, reference: float, has_moved: bool) -> float:
        """Take one comparison, and return the variance of its error's rounding."""
        floats, error = 0.0, measured - reference
        for value in (measured, reference):  # Integers are subtracted exactly.
            floats += 8 * EPSILON * abs(value) * isinstance(value, float)
        if self.resolution:
            self.resolution = min(self.resolution, resolution(error, floats))
        step = abs(error - self.last_error)
        if self.same and step > floats:
            if step < _COARSEST * min(abs(measured), abs(reference)):
                self.least_step = min(self.least_step or step, step)
            self.plateau *= self.plateau == _PLATEAU
        elif self.same and has_moved:
            self.plateau = min(self.plateau + 1, _PLATEAU)
        self.varied = self.varied or (self.same > 0 and reference != self.last)
        self.same = self.same + 1 if reference == self.last else 1
        self.last, self.last_error = reference, error
        return floats * floats + self.whole_steps()

    def whole_steps(self) -> float:
        """The variance that rounding to whole steps adds."""
        step = max(self.resolution, self.least_step * (self.plateau == _PLATEAU))
        return step * step / 12


class Fit(Stateful):
    """The `sums` of some references, the `variance` of one, and the `spare` ones behind that."""

    SAVED = "sums variance spare"

    def __init__(self, sums: "PowerSums", variance: float = 0.0, spare: float = 0.0) -> None:
        self.sums, self.variance, self.spare = sums, variance, spare
        self._coefficients: list[float] = []

    def add(self, reference: "Reference") -> None:
        self.sums.add(reference[:-1], reference[-1])
        self._coefficients = []

    def residual(self, reference: "Reference") -> "tuple[float, float]":
        """How far its error is from the fit, and the fit's leverage at its inputs."""
        sums, miss = self.sums, reference[-1] - self.sums.y_origin
        self._coefficients = self._coefficients or sums.factor.coefficients()
        features = sums.features(reference[:-1])
        for feature, coefficient in zip(features, self._coefficients):
            miss -= feature * coefficient
        return miss, sums.factor.leverage(features)

    def wild_square(self, rounding: float) -> float:
        """The squared residual that is wild. `rounding` is the least variance to believe."""
        unsure = 1 + _WILD_WHEN_FEW / (self.spare or 1)
        return _WILD_VARIANCES * unsure * unsure * max(self.variance, rounding)

    def unrefuted(
        self, references: "list[Reference]", rounding: float
    ) -> "Slices[tuple[list[Reference], list[Reference]]]":
        """Those that are not wild, allowing for how little it knows at their x: near, and far."""
        near, far = [], []  # type: list[Reference], list[Reference]
        for reference in references:
            miss, leverage = self.residual(reference)
            if not miss * (miss / (1 + leverage)) > self.wild_square(rounding):
                (near if leverage < FAR_LEVERAGE else far).append(reference)
            yield
        return near, far

    def vouching(
        self, references: "list[Reference]", rounding: float
    ) -> "Slices[tuple[list[Reference], Fit]]":
        """Those that agree with this fit and with each other, and a copy that has them too.

        They are judged by its noise, or if it is empty, by their own.
        """
        kept = references[:]
        while kept:
            fit, added, squares, spare = self.copy(), [], 0.0, float(len(kept))
            for reference in kept:
                fit.add(reference)
                yield
            for reference in kept:
                miss, leverage = fit.residual(reference)
                squares, spare = squares + miss * miss, spare - leverage
                # What it adds to the squares; negative if nothing checks it.
                added.append(miss * miss / (1 - leverage) if leverage < _UNCHECKED_LEVERAGE else -1)
                yield
            if not self.sums.count:
                if spare <= _LEAST_SPARE:
                    break
                fit.variance, fit.spare = (squares - max(added)) / (spare - 1), spare - 1
            is_wild = max(added) > fit.wild_square(rounding)
            if not is_wild and min(added) >= 0:
                if not self.sums.count:
                    fit.variance, fit.spare = squares / spare, spare
                return kept, fit
            kept.pop(added.index(max(added) if is_wild else min(added)))
        return [], self

    def consensus(
        self, references: "list[Reference]", rounding: float
    ) -> "Slices[tuple[list[Reference], Fit]]":
        """As `vouching`, for an empty fit. A few wild references would vouch for each other, so the
        most central ones judge the rest first, and those at a far x are left out.
        """
        if len(references) * _CORE >= self.sums.factor.size + _LEAST_SPARE:
            distances = [0.0] * len(references)
            for column in zip(*references):
                middle = sorted(column)[len(column) // 2]
                gaps = [abs(value - middle) for value in column]
                usual = sorted(gaps)[int(_CORE * len(gaps))] or max(gaps) or 1
                distances = [total + gap / usual for total, gap in zip(distances, gaps)]
                yield
            order = sorted(zip(distances, references))[: int(_CORE * len(references)) + 1]
            core, fit = yield from self.vouching([reference for _, reference in order], rounding)
            if core:
                fit.variance *= _CORE_CAUTION
                references, _ = yield from fit.unrefuted(references, rounding)
        return (yield from self.vouching(references, rounding))
