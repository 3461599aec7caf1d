"""Fitted polynomials in one input or several, with no products between the inputs.

The terms are in one order everywhere: the constant, then each input's rising powers in turn.
"""

from math import sqrt

from calib.numerics import FOREIGN_NUMBERS, INFINITY, const
from calib.numerics.scalars import as_list
from calib.results import Result, takes_columns

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.results import Matrix, Vector

    Inputs = float | Sequence[float]


def powers(
    xs: "Sequence[float]", origin: "Sequence[float]", scales: "Sequence[float]", degree: int
) -> "list[float]":
    """1, then the powers 1 to `degree` of each (x - origin) * scale."""
    if len(xs) != len(scales):
        raise ValueError("expected %d inputs, got %d" % (len(scales), len(xs)))
    row = [1.0]
    for index in range(len(xs)):
        value = (xs[index] - origin[index]) * scales[index]
        row.append(value)
        for _ in range(degree - 1):
            row.append(row[-1] * value)
    return row


def expanded(
    centered: "Sequence[float]", origin: "Sequence[float]", scales: "Sequence[float]", degree: int
) -> "list[float]":
    """Coefficients of the powers of (x - origin) * scale, as coefficients of the powers of x."""
    constant, others = centered[0], []
    for index, scale in enumerate(scales):
        by_power = [constant] + list(centered[1 + index * degree : 1 + (index + 1) * degree])
        shift = origin[index] * scale
        for done in range(degree):
            for power in range(degree - 1, done - 1, -1):
                by_power[power] -= shift * by_power[power + 1]
        for power in range(1, degree + 1):
            for _ in range(power):
                by_power[power] *= scale
        constant = by_power[0]
        others += by_power[1:]
    return [constant] + others


def length(vector: "Sequence[float]") -> float:
    """Scaled first: the errors of high powers underflow a board's floats when squared."""
    size = max(map(abs, vector))
    if not 0 < size < INFINITY:
        return size
    return size * sqrt(sum([(value / size) ** 2 for value in vector]))


def weighted_sum(coefficients: "Sequence[float]", terms: "list[float]") -> float:
    total = coefficients[0]  # Its term is 1.
    for index in range(1, len(terms)):
        total = total + coefficients[index] * terms[index]
    return total


class CurveResult(Result):
    """`coefficients` are the intercept, then the rising powers of each input in turn.

    `errors` are their standard errors, infinite with no spare samples. Far from zero
    the coefficients cancel each other, so `predict` works from the same model in
    (x - origin) * scale: `centered` are its coefficients, and the squares of the
    rows of `error_terms`, taken as coefficients too, add up to its variance.
    """

    coefficients: "Vector"
    errors: "Vector"
    degrees_of_freedom: float
    degree: int
    origin: "Vector"
    scales: "Vector"
    centered: "Vector"
    error_terms: "Matrix"
    input_names: "Sequence[str]" = ()  # On a host, the columns that it was fitted on.

    def _terms(self, x: "Inputs") -> "list[float]":
        return powers(as_list(x), self.origin, self.scales, self.degree)

    @takes_columns
    def predict(self, x: "Inputs") -> float:
        """The fitted value at `x`: one number, or a sequence with one for each input."""
        return weighted_sum(self.centered, self._terms(x))

    @takes_columns
    def predict_error(self, x: "Inputs") -> float:
        """The standard error of `predict(x)`. A new sample also scatters by `residual_sd`."""
        if self.residual_sd == INFINITY:
            return INFINITY
        terms = self._terms(x)
        parts = [weighted_sum(row, terms) for row in self.error_terms]
        for error, term in zip(self.errors, terms):
            if error == INFINITY:  # An input that never changed is harmless until it does.
                parts.append(INFINITY ** (term != 0) - 1)
        if FOREIGN_NUMBERS:  # They may be whole columns.
            return sum([part * part for part in parts]) ** 0.5  # type: ignore[no-any-return]
        return length(parts)


class RegressionResult(CurveResult):
    """A regression on several inputs. `r_squared` is the share of y's variance that it explains."""

    model = "regression"

    r_squared: float


class PolynomialResult(RegressionResult):
    """A regression on the powers of one input."""

    model = "polynomial"

    @takes_columns
    def correct(self, reading: float) -> float:
        """The value, where the fit was of values on readings. It is `predict`."""
        return self.predict(reading)

    @takes_columns
    def invert(self, y: float) -> float:
        """The x at which the curve is `y`; NaN if that is far beyond the samples.

        Raises `FitError` unless the curve only rises, or only falls, over the samples.
        """
        from calib.results.inverse import curve_inverse

        return curve_inverse(self, y)[0]

    @takes_columns
    def invert_error(self, y: float, readings: float = 1) -> float:
        """The standard error of `invert(y)`, where `y` is the mean of so many new readings."""
        from calib.results.inverse import curve_inverse, inverse_error

        x, slope = curve_inverse(self, y)
        return inverse_error(self, x, slope, readings)
