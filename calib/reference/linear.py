"""Lines and curves, by the singular value decomposition of the whole design matrix."""

from __future__ import annotations

from math import comb
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from calib.base import FitError
from calib.curves import PolynomialResult, RegressionResult
from calib.curves.logarithmic import PowerResult, ThermistorResult
from calib.line import LineResult
from calib.reference.samples import Array, clean, nested, require

Curve = TypeVar("Curve", bound=RegressionResult)
_ZERO_CELSIUS = 273.15


def least_squares(
    design: Array, y: Array, weights: Array, baseline: float
) -> tuple[Array, Array, dict[str, Any]]:
    """Coefficients, rows whose outer products sum to their covariance, and the fit's quality."""
    count, size = design.shape
    require(count, size)
    root = np.sqrt(weights)
    left, singular, right = np.linalg.svd(design * root[:, None], full_matrices=False)
    if singular[-1] <= 1e-14 * singular[0]:
        raise FitError("flat", "The inputs do not vary independently: add other values of them.")
    coefficients = right.T @ (left.T @ (y * root) / singular)
    squares = float(weights @ (y - design @ coefficients) ** 2)
    whole = float(weights @ (y - baseline) ** 2)
    spare = count - size
    noise = (squares / spare) ** 0.5 if spare else np.inf
    quality = {
        "count": count,
        "residual_sd": noise,
        "r_squared": 1 - squares / whole if whole else 1.0,
        "degrees_of_freedom": spare,
    }
    return coefficients, right / singular[:, None] * (noise if spare else 0), quality


def power_basis(inputs: Array, origin: Array, degree: int) -> tuple[Array, Array, Array]:
    """The columns 1 and the powers of each (x - origin) * scale; those scales; and the matrix that
    turns their coefficients into those of the powers of x.
    """
    reach = np.abs(inputs - origin).max(axis=0)
    scales = 1 / np.where(reach > 0, reach, 1)
    columns = [np.ones(len(inputs))]
    expand = np.zeros((1 + len(origin) * degree,) * 2)
    expand[0, 0] = 1
    for index, (start, scale) in enumerate(zip(origin, scales, strict=True)):
        for power in range(1, degree + 1):
            for lower in range(power + 1):
                expand[index * degree + lower if lower else 0, len(columns)] = (
                    comb(power, lower) * (-start) ** (power - lower) * scale**power
                )
            columns.append(((inputs[:, index] - start) * scale) ** power)
    return np.column_stack(columns), scales, expand


def _powers(kind: type[Curve], rows: Array, weights: Array, degree: int) -> Curve:
    means = np.average(rows, axis=0, weights=weights)
    origin, level = means[:-1], means[-1]
    if len(rows) > 1 and not np.ptp(rows[:, :-1], axis=0).all():
        raise FitError("still", "An input never changes: add samples at other values of it.")
    columns, scales, expand = power_basis(rows[:, :-1], origin, degree)
    centered, terms, quality = least_squares(columns, rows[:, -1] - level, weights, 0)
    centered[0] += level
    errors = np.linalg.norm(terms @ expand.T, axis=0)
    return kind(
        coefficients=nested(expand @ centered),
        errors=nested(errors if quality["degrees_of_freedom"] else errors + np.inf),
        degree=degree,
        origin=nested(origin),
        scales=nested(scales),
        centered=nested(centered),
        error_terms=nested(terms),
        **quality,
    )


def polynomial(
    points: ArrayLike, degree: int, weights: ArrayLike | None = None
) -> PolynomialResult:
    """A polynomial through rows of x, y."""
    return _powers(PolynomialResult, *clean(points, weights, 2), degree)


def regression(points: ArrayLike, weights: ArrayLike | None = None) -> RegressionResult:
    """The last column, regressed on the others and a constant."""
    return _powers(RegressionResult, *clean(points, weights, None), 1)


def _deming(rows: Array, share: Array, through_origin: bool, noise_ratio: float) -> LineResult:
    """Total least squares, once y is scaled to x's noise. The errors are Fuller's."""
    middle = np.zeros(2) if through_origin else np.average(rows, axis=0, weights=share)
    x, y = (rows - middle).T * np.sqrt(share)
    along = np.linalg.svd(np.column_stack([x, y / noise_ratio]), full_matrices=False)[2][0]
    slope, spare = float(noise_ratio * along[1] / along[0]), len(rows) - 2 + through_origin
    require(spare, 1)
    squares = np.sum((y - slope * x) ** 2)
    noise = squares / (noise_ratio**2 + slope**2)
    true = x @ x - noise
    scatter = float(np.sqrt(squares / spare))
    slope_error = float(np.sqrt((true * squares + noise * squares - (slope * noise) ** 2) / spare))
    level_error = 0.0 if through_origin else scatter / len(rows) ** 0.5
    return LineResult(
        count=len(rows),
        residual_sd=scatter,
        slope=slope,
        slope_error=slope_error / true,
        intercept=float(middle[1] - slope * middle[0]),
        intercept_error=float(np.hypot(level_error, middle[0] * slope_error / true)),
        r_squared=float((x @ y) ** 2 / (x @ x) / (y @ y)),
        degrees_of_freedom=spare,
        pivot=(float(middle[0]), 0.0, float(middle[1]), level_error),
    )


def line(
    points: ArrayLike,
    through_origin: bool = False,
    weights: ArrayLike | None = None,
    noise_ratio: float | None = None,
) -> LineResult:
    """A line through rows of x, y. With y's noise over x's as `noise_ratio`, it is Deming's."""
    rows, share = clean(points, weights, 2)
    if noise_ratio is not None:
        return _deming(rows, share, through_origin, noise_ratio)
    if through_origin:
        (slope,), terms, quality = least_squares(rows[:, :1], rows[:, 1], share, 0)
        error = abs(terms.item()) if quality["degrees_of_freedom"] else np.inf
        coefficients, errors, pivot = (0.0, float(slope)), (0.0, error), (0.0, 0.0, 0.0, 0.0)
    else:
        fit = _powers(RegressionResult, rows, share, 1)
        quality = {
            name: getattr(fit, name)
            for name in ("count", "residual_sd", "r_squared", "degrees_of_freedom")
        }
        coefficients, errors = nested(fit.coefficients), nested(fit.errors)
        pivot = (fit.origin[0], 0.0, fit.centered[0], fit.predict_error(fit.origin[0]))
    return LineResult(
        intercept=coefficients[0],
        slope=coefficients[1],
        intercept_error=errors[0],
        slope_error=errors[1],
        pivot=pivot,
        **quality,
    )


def _above(points: ArrayLike, weights: ArrayLike | None, least: float) -> tuple[Array, Array]:
    rows = np.asarray(points, dtype=float).reshape(-1, 2)
    return clean(np.where(rows > (0, least), rows, np.nan), weights, 2)


def power(points: ArrayLike, weights: ArrayLike | None = None) -> PowerResult:
    """A power law through rows of reading, value."""
    rows, share = _above(points, weights, 0)
    line = polynomial(np.log(rows), 1, share)
    factor = float(np.exp(line.coefficients[0]))
    return PowerResult(
        factor=factor,
        factor_error=factor * line.errors[0],
        exponent=line.coefficients[1],
        exponent_error=line.errors[1],
        **{name: value for name, value in vars(line).items() if name != "model"},
    )


def thermistor(
    points: ArrayLike, weights: ArrayLike | None = None, square: bool = False
) -> ThermistorResult:
    """Steinhart and Hart's equation through rows of resistance, °C; with a `square` if asked."""
    rows, share = _above(points, weights, -_ZERO_CELSIUS)
    inverse, powers = 1 / (rows[:, 1] + _ZERO_CELSIUS), np.arange(4)
    share = share / inverse**4 / np.mean(share / inverse**4)
    chosen, mean = np.eye(4)[(powers != 2) | square], float(np.average(inverse, weights=share))
    design = np.log(rows[:, :1]) ** powers @ chosen.T
    coefficients, terms, quality = least_squares(design, inverse, share, mean)
    quality["residual_sd"] /= mean**2
    errors = np.linalg.norm(terms @ chosen, axis=0)
    return ThermistorResult(
        coefficients=nested(coefficients @ chosen),
        errors=nested(errors if quality["degrees_of_freedom"] else errors + np.inf),
        degree=3,
        origin=(0.0,),
        scales=(1.0,),
        centered=nested(coefficients @ chosen),
        error_terms=nested(terms @ chosen),
        **quality,
    )
