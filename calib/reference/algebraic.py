"""Algebraic surface fits, point by point. Points are centred and have an RMS length of one."""

from itertools import combinations

import numpy as np
from scipy.linalg import eigvals

from calib.base import FitError
from calib.reference.samples import Array


def symmetric_basis(size: int, kind: str) -> Array:
    """Matrices that span those a "round", "aligned" or "general" shape may have."""
    unit = np.eye(size)
    if kind == "round":
        return unit[None]
    basis = [np.outer(axis, axis) for axis in unit]
    if kind == "general":
        basis += [np.outer(a, b) + np.outer(b, a) for a, b in combinations(unit, 2)]
    return np.array(basis)


def _noise_series(points: Array, weights: Array, forms: Array) -> list[Array]:
    """The matrices M0, M1, M2 such that M0 - s M1 + s² M2 is unbiased at noise variance s."""
    count, size = points.shape
    values = np.column_stack(
        [np.einsum("ni,kij,nj->nk", points, forms, points), points, np.ones(count)]
    )
    slopes = np.concatenate(
        [
            2 * np.einsum("kij,nj->nki", forms, points),
            np.broadcast_to(np.eye(size), (count, size, size)),
            np.zeros((count, 1, size)),
        ],
        axis=1,
    )
    padded = np.concatenate([forms, np.zeros((size + 1, size, size))])
    traces = np.trace(padded, axis1=1, axis2=2)
    share = weights / count
    lifted = np.outer(share @ values, traces)
    return [
        values.T @ (values * share[:, None]),
        np.einsum("n,nki,nli->kl", share, slopes, slopes, optimize=True) + lifted + lifted.T,
        np.outer(traces, traces) + 2 * np.einsum("kij,lij->kl", padded, padded),
    ]


def _smallest_root(constant: Array, linear: Array, square: Array) -> float:
    """The smallest s, not below zero, that makes constant - s linear + s² square singular."""
    unit, zero = np.eye(len(constant)), np.zeros_like(constant)
    roots = eigvals(
        np.block([[zero, unit], [-constant, linear]]), np.block([[unit, zero], [zero, square]])
    )
    real = roots[np.isfinite(roots) & (np.abs(roots.imag) < 1e-9)].real
    return max(float(real[real > -1e-9].min(initial=1.0)), 0.0)


def algebraic(points: Array, weights: Array, kind: str, method: str) -> tuple[Array, Array]:
    """The centre c and the matrix Q of the fitted surface (p - c)'Q(p - c) = 1."""
    size = points.shape[1]
    forms = symmetric_basis(size, kind)
    plain, first, second = _noise_series(points, weights, forms)
    if np.linalg.eigvalsh(plain)[1] < 1e-14:
        raise FitError("flat", "The samples fit many such shapes: add other directions.")
    constraint = np.zeros_like(plain)
    if method == "adjusted":
        noise = _smallest_root(plain, first, second)
        matrix = plain - noise * first + noise**2 * second
    elif method == "ols":
        fixed = np.zeros(len(plain))
        fixed[: len(forms)] = np.trace(forms, axis1=1, axis2=2)
        if kind == "aligned":
            fixed[1:] = 0
        constraint = np.outer(fixed, fixed)
    elif method in ("pratt", "taubin") and kind == "round":
        constraint[1:-1, 1:-1] = np.eye(size)
        if method == "pratt":
            constraint[0, -1] = constraint[-1, 0] = -2
        else:
            constraint[0, 0] = 4
    else:
        raise ValueError(f"unknown method {method!r}")
    if method != "adjusted":
        roots = eigvals(plain, constraint)
        real = np.asarray(roots[np.isfinite(roots)].real, dtype=float)
        matrix = plain - real[real > -1e-9].min() * constraint
    solution = np.linalg.svd(matrix)[2][-1]
    form = np.tensordot(solution[: len(forms)], forms, 1)
    center = -np.linalg.lstsq(form, solution[len(forms) : -1], rcond=None)[0] / 2
    form = form / (center @ form @ center - solution[-1])
    if not np.linalg.eigvalsh(form)[0] > 0:
        raise FitError("partial", "The best surface is not closed: add more directions.")
    return center, form
