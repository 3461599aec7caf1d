"""Polynomials and multiple regression."""

from math import sqrt

from calib import FitError
from calib.fits import Accumulator, Result
from calib.numerics import EPSILON, INFINITY
from calib.numerics.power_sums import PowerSums, as_list, features

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from calib.fits.signatures import AddInputs, AddPair


def _length(vector: "list[float]") -> float:
    # Scaled first: the errors of high powers underflow a board's floats when squared.
    size = max(abs(value) for value in vector)
    if not 0 < size < INFINITY:
        return size
    return size * sqrt(sum((value / size) ** 2 for value in vector))


class RegressionResult(Result):
    """`coefficients` are the intercept, then the rising powers of each input in turn.

    `errors` are their standard errors, infinite with no spare samples. Far from zero
    the coefficients cancel each other, so `predict` works from the same model in
    (x - origin) * scale: `centered` are its coefficients, and the squares of the
    rows of `error_terms`, taken as coefficients too, add up to its variance.
    """

    coefficients: "tuple[float, ...]"
    errors: "tuple[float, ...]"
    r_squared: float
    degrees_of_freedom: float
    degree: int
    origin: "tuple[float, ...]"
    scales: "tuple[float, ...]"
    centered: "tuple[float, ...]"
    error_terms: "tuple[tuple[float, ...], ...]"

    def _features(self, x: "Any") -> "list[float]":
        return features(as_list(x), self.origin, self.scales, self.degree)

    def predict(self, x: "Any") -> float:
        """The fitted value at `x`: one number, or a sequence with one for each input."""
        return sum(a * b for a, b in zip(self._features(x), self.centered))

    def predict_error(self, x: "Any") -> float:
        """The standard error of `predict(x)`. A new sample also scatters by `residual_sd`."""
        if self.residual_sd == INFINITY:
            return INFINITY
        row = self._features(x)
        return _length([sum(a * b for a, b in zip(row, term)) for term in self.error_terms])


def _expand(centered: "list[float]", sums: PowerSums) -> "list[float]":
    """Coefficients in (x - origin) * scale, as coefficients in x."""
    expanded, degree = centered[:1], sums.degree
    for index, scale in enumerate(sums.scales):
        powers = expanded[:1] + centered[1 + index * degree : 1 + (index + 1) * degree]
        for done in range(degree):
            for power in range(degree - 1, done - 1, -1):
                powers[power] -= sums.origin[index] * scale * powers[power + 1]
        for power in range(1, degree + 1):
            for _ in range(power):
                powers[power] *= scale
        expanded = powers[:1] + expanded[1:] + powers[1:]
    return expanded


def check_determined(sums: PowerSums) -> None:
    """Raise `FitError` unless the samples fix every coefficient."""
    factor, first = sums.factor, int(sums.through_origin)
    if sums.count < factor.size - 1 - first or not (first or factor.pivot(0) > 0):
        raise FitError(
            "too_few", "This fit needs %d samples or more: add more." % (factor.size - 1 - first)
        )
    for column in range(1, factor.size - 1):
        index, power = divmod(column - 1, sums.degree)
        start = sums.origin[index]
        # A spread in the last digit of a float is rounding.
        blur = EPSILON * start * sums.scales[index] if isinstance(start, float) and not power else 0
        rounding = 4 * blur * blur * factor.pivot(0)
        if factor.determined(column) and factor.pivot(column) > rounding:
            continue
        name = "x" if sums.inputs == 1 else "Input %d" % (index + 1)
        if power:
            raise FitError(
                "partial", name + " takes too few values: add others, or lower the degree."
            )
        own = sum(factor.pivot(i) * factor.row(i)[column] ** 2 for i in range(1, column))
        if own > rounding:
            raise FitError("flat", name + " follows the other inputs: vary it alone, or drop it.")
        raise FitError("still", name + " never changes: add samples at other values of it.")


def describe(sums: PowerSums, noise: float, **fields: "Any") -> "dict[str, Any]":
    """The fields of a `RegressionResult`, for a sample of weight one that scatters by `noise`."""
    factor = sums.factor
    size = factor.size - 1
    centered = factor.coefficients()
    centered[0] += sums.origin[-1]
    columns = [factor.whiten([float(i == j) for j in range(size)]) for i in range(size)]
    known = noise < INFINITY
    terms = [
        [column[i] * noise if known else 0.0 for column in columns]
        for i in range(sums.through_origin, size)
    ]
    expanded = [_expand(term, sums) for term in terms]
    coefficients = _expand(centered, sums)
    if not all(abs(value) < INFINITY for value in coefficients):
        raise FitError("misfit", "The coefficients overflow: use a larger unit or a lower degree.")
    whole = sum(
        factor.pivot(i) * factor.row(i)[size] * factor.row(i)[size] for i in range(1, size + 1)
    )
    fields.update(
        coefficients=tuple(coefficients),
        errors=tuple(_length(list(parts)) if known else INFINITY for parts in zip(*expanded)),
        r_squared=1 - factor.pivot(size) / whole if whole > 0 else 1.0,
        degree=sums.degree,
        origin=tuple(sums.origin[:-1]),
        scales=tuple(sums.scales),
        centered=tuple(centered),
        error_terms=tuple(tuple(term) for term in terms),
    )
    return fields


class _PowerFit(Accumulator):
    model: str

    def solve(self) -> RegressionResult:
        """The fit so far. Raises `FitError` if the samples leave a coefficient open."""
        sums, factor = self.sums, self.sums.factor
        check_determined(sums)
        effective = sums.fading.effective(sums.count) if sums.fading else sums.count
        spare = max(effective - (factor.size - 1), 0)
        noise = sqrt(max(factor.pivot(factor.size - 1), 0) / spare) if spare else INFINITY
        return RegressionResult(
            **describe(
                sums,
                noise,
                model=self.model,
                count=sums.count,
                residual_sd=noise * sqrt(effective / factor.pivot(0)),
                degrees_of_freedom=spare,
            )
        )


def check_size(name: str, value: int, largest: int) -> None:
    if not (isinstance(value, int) and 1 <= value <= largest):
        raise ValueError("%s must be a whole number from 1 to %d" % (name, largest))


class _CurveSums(PowerSums):
    def add_pair(self, x: float, y: float, weight: float = 1.0) -> bool:
        return self.add((x,), y, weight)


class PolynomialFit(_PowerFit):
    """Least squares of y on the powers of x up to `degree`. `add(x, y)`."""

    model = "polynomial"
    width = 2
    add: "AddPair"

    def __init__(self, degree: int, half_life: "float | None" = None) -> None:
        check_size("degree", degree, 20)
        super().__init__(
            lambda fading: _CurveSums(1, degree, fading), 0, degree=degree, half_life=half_life
        )


class RegressionFit(_PowerFit):
    """Least squares of y on `inputs` values and a constant. `add(xs, y)`.

    A row for `extend` is `(xs, y)`, or flat with y last.
    """

    model = "regression"
    add: "AddInputs"

    def __init__(self, inputs: int, half_life: "float | None" = None) -> None:
        check_size("inputs", inputs, 100)
        self.width = inputs + 1
        super().__init__(
            lambda fading: PowerSums(inputs, 1, fading), 0, inputs=inputs, half_life=half_life
        )
