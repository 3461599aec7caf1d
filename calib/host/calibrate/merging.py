"""Merging saved sums, if they describe one and the same sensor: what `calib merge` does."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

import calib
from calib.accumulator import Accumulator
from calib.host.calibrate.outcome import Outcome
from calib.host.kinds import FilePath, Notify, noting
from calib.host.models import role_of

Curve = calib.LineResult | calib.RegressionResult
Solved = calib.ShapeResult | Curve

# A part's centre disagrees beyond this many radii and standard errors.
_HARMLESS_GAP, _CLEAR_GAP = 0.03, 4
_WELL_COVERED = 0.02  # Radii. A part with a looser centre is judged only by its scatter.
# The parts disagree if together they scatter this many times more than apart, in variance; if
# chance would do that less often than this; and for shapes, if it adds this many radii.
_SCATTER_GROWTH, _CHANCE, _HARMLESS_SCATTER = 1.5, 1e-4, 0.025
_ROUNDING = 1e-6  # Of a curve's standard deviation in y.


def _solved(fit: Accumulator, **options: object) -> Solved | None:
    with suppress(calib.FitError):
        result: Solved = fit.solve(**options)
        return result
    return None


def _free(fit: Accumulator, is_shape: bool) -> Solved | None:
    """A result for its scatter, however little the samples determine."""
    result = _solved(fit, check=False) if is_shape else _solved(fit, method="ols")
    return result if result and result.residual_sd < np.inf else None


def _center_gap(part: Accumulator, whole: calib.ShapeResult) -> float:
    """Over one if a part that stands alone clearly puts the centre elsewhere."""
    own = _solved(part)
    if not isinstance(own, calib.ShapeResult) or max(own.center_error) > _WELL_COVERED * own.radius:
        return 0.0
    limits = np.maximum(_HARMLESS_GAP * own.radius, _CLEAR_GAP * np.array(own.center_error))
    return float(np.max(np.abs(np.subtract(own.center, whole.center)) / limits))


def _curve_gap(own: Curve, whole: Curve) -> float:
    """Only to rank the parts by."""
    ours, theirs = (
        (curve.intercept, curve.slope)
        if isinstance(curve, calib.LineResult)
        else curve.coefficients
        for curve in (own, whole)
    )
    return float(np.linalg.norm(np.subtract(ours, theirs)))


def _scatters_more(whole: Solved, squares: float, count: int) -> bool:
    """Than the parts do apart, where `count` samples leave these `squares`."""
    apart, together = squares / count, whole.residual_sd**2
    if isinstance(whole, calib.ShapeResult):
        harmless = (_HARMLESS_SCATTER * whole.radius) ** 2
    else:
        harmless = _ROUNDING**2 * together / max(1 - whole.r_squared, 1e-300)
    if together <= _SCATTER_GROWTH * apart + harmless:
        return False
    from scipy.special import fdtrc  # Slow to import, and seldom needed.

    # Each part has lost about half of its samples' freedom, at worst, to its own parameters.
    return not apart or bool(fdtrc(whole.count, count / 2, together / apart) < _CHANCE)


def _worst_disagreement(total: Accumulator, parts: Iterable[tuple[str, Accumulator]]) -> str | None:
    """The name of the part that is furthest from `total`, if the parts clearly disagree."""
    is_shape = role_of(total) in ("plane", "space")
    whole = _free(total, is_shape)
    if whole is None:
        return None
    squares, count, widest, furthest = 0.0, 0, -1.0, ""
    for name, part in parts:
        if own := _free(part, is_shape):
            squares, count = squares + own.residual_sd**2 * own.count, count + own.count
            if isinstance(whole, calib.ShapeResult):
                gap = _center_gap(part, whole)
            else:
                assert isinstance(own, Curve)
                gap = _curve_gap(own, whole)
            widest, furthest = max((widest, furthest), (gap, name))
    disagree = (is_shape and widest > 1) or (count and _scatters_more(whole, squares, count))
    return furthest if disagree else None


def _parts(paths: Iterable[str]) -> Iterator[tuple[str, Accumulator]]:
    for path in paths:
        try:
            part = calib.load(path)
        except ValueError as problem:
            raise ValueError(f"{path}: {problem}") from None
        if not isinstance(part, Accumulator):
            raise ValueError(
                f"{path}: This is not a fit's sums: write those with calib fit --state."
            )
        yield path, part


def _summed(paths: Sequence[str], notify: Notify) -> tuple[Accumulator, list[str]]:
    """The total, and the paths that went into it. The same samples count only once."""
    total, distinct = None, dict[bytes, str]()
    for path, part in _parts(paths):
        digest = hashlib.sha256(part.to_bytes()).digest()
        if digest in distinct:
            if os.path.samefile(path, distinct[digest]):
                raise ValueError(f"{path} is named twice: the same samples cannot count twice.")
            notify(f"{path} has the same samples as {distinct[digest]}, so they count once.")
            continue
        distinct[digest] = path
        try:
            total = part if total is None else total + part
        except ValueError as problem:
            raise ValueError(f"{path}: {problem}") from None
    if total is None:
        raise ValueError("There is nothing to merge.")
    return total, list(distinct.values())


def merge(
    states: Iterable[FilePath], no_check: bool = False, notify: Notify | None = None
) -> Outcome:
    """Add up the sums in these files, and solve them. Parts that disagree give no result."""
    outcome = Outcome(inputs=[os.fspath(path) for path in states])
    note = noting(outcome.notes, notify)
    total, paths = _summed(outcome.inputs, note)
    try:
        if total.options["half_life"] and len(paths) > 1:
            note(
                "These sums forget old samples. Each file is taken to be later than the one before."
            )
        elif not no_check and len(paths) > 1 and (odd := _worst_disagreement(total, _parts(paths))):
            raise calib.FitError(
                "misfit",
                f"{odd} does not agree with the other parts: they may be from unlike devices, or "
                "the offset changed between them. Fit each alone, or pass --no-check.",
            )
        outcome.learner = total
        outcome.result, outcome.facts["skipped"] = total.solve(), total.skipped
    except calib.FitError as problem:
        outcome.refuse(problem.reason, str(problem))
        outcome.facts["count"] = total.count
    return outcome
