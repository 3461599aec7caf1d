"""From the sums of powers to a curve's coefficients and their errors."""

from calib.errors import FitError
from calib.numerics import EPSILON, INFINITY, const
from calib.results.curves import expanded, length
from calib.sums import independent_count
from calib.sums.powers import CONSTANT

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from calib.sums.powers import PowerSums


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
