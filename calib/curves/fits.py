"""Polynomials and multiple regression: from the sums of powers to coefficients and their errors."""

from math import sqrt

from calib.accumulator import Accumulator, PairAccumulator, check_method, independent_count
from calib.base import EPSILON, FOREIGN_NUMBERS, INFINITY, FitError, const, plain
from calib.curve_result import expanded, length
from calib.curves import PolynomialResult, RegressionResult
from calib.curves.sums import CONSTANT, CurveSums, PowerSums
from calib.polynomial import as_list, check_whole

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from calib.accumulator import Method
    from calib.curves.sums import PowerSums


def check_determined(sums: "PowerSums", held: int = 0) -> None:
    """Raise `FitError` unless the samples fix every coefficient, but for the last `held`."""
    factor = sums.factor
    parameters = factor.size - 1 - sums.through_origin - held
    if sums.count < parameters or not (sums.through_origin or factor.pivot(CONSTANT) > 0):
        raise FitError("too_few", "This fit needs at least %d samples: add more." % parameters)
    for column in range(1, factor.size - 1 - held):
        index, extra_powers = divmod(column - 1, sums.degree)
        start, rounding = sums.origin[index], 0.0
        if isinstance(start, float) and not extra_powers:
            # A spread in the last digit of a float is rounding.
            rounding = (2 * EPSILON * start * sums.scales[index]) ** 2 * factor.pivot(CONSTANT)
        if factor.determined(column) and factor.pivot(column) > rounding:
            continue
        name = "x" if sums.inputs == 1 else "Input %d" % (index + 1)
        if extra_powers:
            raise FitError(
                "partial",
                name + " takes too few different values: add others, or lower the degree.",
            )
        shared = sum(factor.pivot(i) * factor.row(i)[column] ** 2 for i in range(1, column))
        if shared > rounding:
            raise FitError(
                "flat",
                name + " changes only with the other inputs: vary it alone, or leave it out.",
            )
        raise FitError("still", name + " never changes: add samples at other values of it.")


def independent_samples(sums: "PowerSums", held: int = 0) -> float:
    parameters, squares = sums.factor.size - 1 - held, sums.factor.residual_squares()
    return independent_count(sums.effective_count(), parameters, sums.squared_steps(), squares)


def curve_fields(sums: "PowerSums", noise: float) -> "dict[str, Any]":
    """What a `CurveResult` says of its curve, if a sample of weight one scatters by `noise`."""
    factor, size = sums.factor, sums.factor.size - 1
    centered = factor.coefficients()
    centered[CONSTANT] += sums.y_origin
    coefficients = expanded(centered, sums.origin, sums.scales, sums.degree)
    if not all(abs(value) < INFINITY for value in coefficients):
        raise FitError("misfit", "The coefficients overflow: use a larger unit or a lower degree.")
    # The rows of this square root of the covariance vary independently.
    known = noise < INFINITY
    columns = [factor.whiten([i == j for i in range(size)]) for j in range(size)]
    error_terms = [
        [column[i] * noise if known else 0.0 for column in columns]
        for i in range(sums.through_origin, size)
    ]
    in_x = [expanded(row, sums.origin, sums.scales, sums.degree) for row in error_terms]
    return {
        "count": sums.count,
        "coefficients": tuple(coefficients),
        "errors": tuple(map(length, zip(*in_x))) if known else (INFINITY,) * size,
        "degree": sums.degree,
        "origin": tuple(sums.origin),
        "scales": tuple(sums.scales),
        "centered": tuple(centered),
        "error_terms": tuple(map(tuple, error_terms)),
    }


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
