"""A fitted polynomial with its errors, as the curves and the drift corrector give it."""

from math import sqrt

from calib.base import FOREIGN_NUMBERS, INFINITY, Result, const, takes_columns
from calib.polynomial import as_list, powers, weighted_sum

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    from calib.base import Matrix, Vector
    from calib.polynomial import Inputs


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
