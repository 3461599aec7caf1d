"""Polynomials and multiple regression."""

from math import sqrt

from calib.fits.accumulator import Accumulator, PairAccumulator, check_method
from calib.fits.curve import check_determined, curve_fields, independent_samples
from calib.numerics import FOREIGN_NUMBERS, INFINITY, const, plain
from calib.numerics.scalars import as_list, check_whole
from calib.results.curves import PolynomialResult, RegressionResult
from calib.sums.powers import CONSTANT, CurveSums, PowerSums

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.fits.accumulator import Method

HIGHEST_DEGREE = 20
MOST_INPUTS = 100
_HEAVY = const(1e8)  # Times the weight of all the samples.


def solved_fields(
    sums: PowerSums, method: "Method", zero: "Sequence[float]" = ()
) -> "dict[str, Any]":
    """`zero` is a mix of the terms that is held to zero, by one heavy row."""
    check_method(method)
    held = 1 if zero else 0
    check_determined(sums, held)
    if zero:
        sums = sums.copy()
        sums.factor.update(list(zero) + [0.0], _HEAVY * sums.factor.pivot(CONSTANT))
    factor, effective = sums.factor, sums.effective_count()
    parameters, squares = factor.size - 1 - held, factor.residual_squares()
    independent = effective if method == "ols" else independent_samples(sums, held)
    spare = max(independent - parameters, 0)
    noise = sqrt(max(squares, 0) / (effective - parameters)) if spare else INFINITY
    widening = sqrt((effective - parameters) / spare) if spare else 1
    total = sum(map(factor.explained_squares, range(1, factor.size - 1))) + squares
    fields = curve_fields(sums, noise * widening)
    fields["residual_sd"] = noise * sqrt(effective / factor.pivot(CONSTANT))
    fields["degrees_of_freedom"] = spare
    fields["r_squared"] = 1 - squares / total if total > 0 else 1.0
    return fields


class PolynomialFit(PairAccumulator):
    """Least squares of y on the powers of x up to `degree`."""

    def __init__(self, degree: int, half_life: "float | None" = None) -> None:
        check_whole("degree", degree, HIGHEST_DEGREE)
        super().__init__(degree=degree, half_life=half_life)

    def new_sums(self) -> PowerSums:
        return CurveSums(1, self.options["degree"], self._fading())

    def solve(self, method: "Method" = "adjusted") -> PolynomialResult:
        """The fit so far. Raises `FitError` if the samples leave a coefficient open.

        `method` is as for `LineFit.solve`.
        """
        return PolynomialResult(**solved_fields(self.sums, method))


class RegressionFit(Accumulator):
    """Least squares of y on `inputs` values and a constant.

    A row for `extend` is `(xs, y)`, or flat with y last.
    """

    input_names: "Sequence[str]" = ()  # Those of a frame that it has been given.

    def __init__(self, inputs: int, half_life: "float | None" = None) -> None:
        check_whole("inputs", inputs, MOST_INPUTS)
        self.width = inputs + 1
        super().__init__(inputs=inputs, half_life=half_life)

    def new_sums(self) -> PowerSums:
        return PowerSums(self.options["inputs"], 1, self._fading())

    def add(self, xs: "Sequence[float]", y: float, weight: float = 1) -> bool:
        """Take one sample. Weights are relative precisions: scaling them all changes nothing.

        Returns False, and counts the sample in `skipped`, if a value is not finite
        or would overflow, or the weight is not positive.
        """
        if FOREIGN_NUMBERS:
            xs, y, weight = list(map(plain, xs)), plain(y), plain(weight)
        return self.sums.add(xs, y, weight)  # type: ignore[no-any-return]

    def _arguments(self, row: "list[Any]") -> "list[Any]":
        if len(row) == 2:
            row = as_list(row[0]) + row[1:]
        row = super()._arguments(row)
        return [row[:-1], row[-1]]

    def solve(self, method: "Method" = "adjusted") -> RegressionResult:
        """The fit so far. Raises `FitError` if the samples leave a coefficient open.

        `method` is as for `LineFit.solve`.
        """
        result = RegressionResult(**solved_fields(self.sums, method))
        if self.input_names:
            result.input_names = self.input_names
        return result
