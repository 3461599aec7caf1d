"""Thermistors and power laws, as regressions on the powers of the reading's logarithm."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from calib.curves.logarithmic import PowerResult, ThermistorResult
from calib.reference.linear import least_squares, polynomial
from calib.reference.samples import Array, clean, nested

_ZERO_CELSIUS = 273.15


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
