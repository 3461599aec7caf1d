"""A level that is a random walk, and slopes that are fixed, from a whole log at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve_banded, cholesky_banded

from calib.drift.result import DriftResult
from calib.reference.linear import power_basis
from calib.reference.samples import Array, clean, nested, require

_WANDERS = np.geomspace(1e-8, 100, 21)  # Between two references, over the noise's variance.
_CLEAR_WANDER = 2  # In log likelihood: with less, the level is taken to be steady.
_WILD = 6  # Robust standard deviations.
_ROUNDS = 3  # Of leaving wild references out.


class _Fit(NamedTuple):
    """`coefficients` start with the last level. `covariance` is over the `noise`'s variance."""

    likelihood: float
    wander: float
    coefficients: Array
    covariance: Array
    noise: float
    residuals: Array


def _smoothed(terms: Array, errors: Array, kept: Array, wander: float) -> _Fit:
    """Least squares with a level for each row, and its restricted likelihood.

    The levels' information matrix is tridiagonal, so they are eliminated first.
    """
    count, size = terms.shape
    own, others = terms[:, 0] * kept, np.column_stack([terms[:, 1:], errors]) * kept[:, None]
    bands = np.array([np.full(count, -1 / wander), own * own + 2 / wander])
    bands[1, [0, -1]] -= 1 / wander
    root = cholesky_banded(bands)
    last = np.arange(count) == count - 1
    solved = cho_solve_banded((root, False), np.column_stack([own[:, None] * others, last]))
    levels, variance = solved[:, :-1], solved[-1, -1]
    left, steps = others - own[:, None] * levels, np.diff(levels, axis=0)
    normal = left.T @ left + steps.T @ steps / wander
    inverse = np.linalg.pinv(normal[:-1, :-1], hermitian=True)
    slopes = inverse @ normal[:-1, -1]
    mix, spare = np.append(-slopes, 1), kept.sum() - size
    squares = np.sum((left @ mix) ** 2) + np.sum((steps @ mix) ** 2) / wander
    noise = max(float(squares / spare), np.finfo(float).tiny)
    volumes = np.linalg.eigvalsh(normal[:-1, :-1])
    determinant = 2 * np.log(root[1]).sum() + np.log(volumes[volumes > 0]).sum()
    likelihood = -(spare * np.log(noise) + determinant + (count - 1) * np.log(wander)) / 2
    # The last level moves against the slopes.
    carried = np.vstack([-levels[-1, :-1], np.eye(size - 1)])
    covariance = carried @ inverse @ carried.T
    covariance[0, 0] += variance
    level = levels @ mix
    residuals = errors - terms[:, 0] * level - terms[:, 1:] @ slopes
    return _Fit(likelihood, wander, np.append(level[-1], slopes), covariance, noise, residuals)


def _likeliest(terms: Array, errors: Array, kept: Array, least_wander: float) -> _Fit:
    wanders = np.unique(np.maximum(_WANDERS, least_wander))
    fits = [_smoothed(terms, errors, kept, wander) for wander in wanders]
    best = max(fits, key=lambda fit: fit.likelihood)
    return best if best.likelihood > fits[0].likelihood + _CLEAR_WANDER else fits[0]


def drift(
    points: ArrayLike, degree: int = 1, through_origin: bool = False, half_life: float | None = None
) -> DriftResult:
    """The error at the last of the rows of x, ..., measured, reference.

    The level's wander is the likeliest for the whole log, and wild references are left out.
    """
    rows = clean(points, None, None)[0]
    inputs, errors = rows[:, :-2], rows[:, -2] - rows[:, -1]
    origin = np.zeros(inputs.shape[1]) if through_origin else inputs[0]
    offset = 0.0 if through_origin else float(np.median(errors))
    terms, scales, expand = power_basis(inputs, origin, degree)
    terms, kept = terms[:, int(through_origin) :], np.ones(len(rows), dtype=bool)
    require(len(rows), terms.shape[1] + 1)
    lost = 1 - 0.5 ** (1 / half_life) if half_life else 0
    for _ in range(_ROUNDS):
        fit = _likeliest(terms, errors - offset, kept, lost * lost / (1 - lost))
        usual = 1.4826 * np.median(np.abs(fit.residuals))
        kept = np.abs(fit.residuals) <= _WILD * usual + 1e-9 * np.abs(errors).max()
    variances, axes = np.linalg.eigh(fit.covariance * fit.noise)
    padding = (int(through_origin), 0)
    error_terms = np.pad((axes * np.sqrt(np.abs(variances))).T, ((0, 0), padding))
    centered = np.pad(fit.coefficients, padding)
    centered[0] += offset
    return DriftResult(
        count=int(kept.sum()),
        residual_sd=float(np.sqrt(fit.noise * (1 + fit.wander))),
        coefficients=nested(expand @ centered),
        errors=nested(np.linalg.norm(error_terms @ expand.T, axis=0)),
        degrees_of_freedom=int(kept.sum()) - terms.shape[1],
        degree=degree,
        origin=nested(origin),
        scales=nested(scales),
        centered=nested(centered),
        error_terms=nested(error_terms),
        low=nested(inputs.min(axis=0)),
        high=nested(inputs.max(axis=0)),
    )
