"""Whether the parts of a merge describe one and the same sensor."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

import calib

# A part's centre disagrees beyond this many radii and standard errors.
_HARMLESS_GAP, _CLEAR_GAP = 0.03, 4
# The parts disagree if together they scatter this many times more than apart, in variance; if
# chance would do that less often than this; and for shapes, if it adds this many radii.
_SCATTER_GROWTH, _CHANCE, _HARMLESS_SCATTER = 1.5, 1e-4, 0.015
_ROUNDING = 1e-6  # Of a curve's standard deviation in y.


def _solved(fit: Any, **options: Any) -> Any:
    with suppress(calib.FitError):
        return fit.solve(**options)
    return None


def _free(fit: Any) -> Any:
    """A result for its scatter, however little the samples determine."""
    is_shape = isinstance(
        fit, (calib.CircleFit, calib.SphereFit, calib.EllipseFit, calib.EllipsoidFit)
    )
    result = _solved(fit, check=False) if is_shape else _solved(fit, method="ols")
    return result if result and result.residual_sd < np.inf else None


def _gap_in_limits(part: Any, whole: Any) -> float:
    gaps = np.abs(np.subtract(part.center, whole.center))
    limits = np.maximum(_HARMLESS_GAP * part.radius, _CLEAR_GAP * np.array(part.center_error))
    return float(np.max(gaps / limits))


def worst_disagreement(total: Any, parts: Iterable[tuple[str, Any]]) -> str | None:
    """The name of the part that is furthest from `total`, if the parts clearly disagree."""
    whole = _free(total)
    if whole is None:
        return None
    is_shape = isinstance(whole, calib.ShapeResult)
    squares = count = judged = 0.0
    worst = (-1.0, "")
    for name, part in parts:
        free, gap = _free(part), 0.0
        if free:
            squares, count, judged = (
                squares + free.residual_sd**2 * free.count,
                count + free.count,
                judged + 1,
            )
        if is_shape and (own := _solved(part)):
            gap = _gap_in_limits(own, whole)
        elif free and not is_shape:
            gap = 1 - 1 / (1 + np.linalg.norm(np.subtract(_terms(free), _terms(whole))))
        worst = max(worst, (float(gap), name))
    if worst[0] > 1:
        return worst[1]
    if not judged:
        return None
    apart, together = squares / count, whole.residual_sd**2
    if is_shape:
        harmless = (_HARMLESS_SCATTER * whole.radius) ** 2
    else:
        harmless = _ROUNDING**2 * together / max(1 - whole.r_squared, 1e-300)
    if together <= _SCATTER_GROWTH * apart + harmless:
        return None
    from scipy.special import fdtrc  # Slow to import, and seldom needed.

    # Each part has lost about half of its samples' freedom, at worst, to its own parameters.
    is_clear = not apart or fdtrc(whole.count, count / 2, together / apart) < _CHANCE
    return worst[1] if is_clear else None


def _terms(curve: Any) -> Any:
    return (curve.intercept, curve.slope) if curve.model == "line" else curve.coefficients
