"""Finding the rows of a log that do not belong to its fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

import calib
from calib import FitError
from calib.accumulator import Accumulator
from calib.curve_result import CurveResult
from calib.host.kinds import Array
from calib.line import LineResult
from calib.shapes.cloud import Cloud
from calib.shapes.gate import FEWEST_CLIPPED, clipped_ends, wrap

Curve = LineResult | CurveResult

DEVIATIONS = 6  # Robust standard deviations from the surface,
GROSS = 0.05  # and radii: an outlier is beyond both.
LARGEST_SHARE = 0.1  # More than this are not outliers: the shape does not fit.
_USUAL_SHARE, _WILD_INPUT = 0.75, 4  # An input is wild this many times further out than this share.


def norms(columns: Iterable[Array]) -> Array:
    """The length of each row, from its columns."""
    return np.sqrt(sum(column * column for column in columns))


def lengths(result: calib.ShapeResult | calib.AccelResult | calib.GyroResult, rows: Array) -> Array:
    """The length of each row after correction."""
    return norms(result.correct(*rows.T))


def predictions(result: Curve, inputs: Array) -> Array:
    """What `result.predict` gives for each row of inputs."""
    return np.asarray(result.predict(inputs[:, 0] if result.model == "line" else inputs))


def robust_sd(values: Array) -> float:
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def _summed(rows: Array, oval: bool) -> Accumulator:
    kinds = (
        (calib.EllipseFit, calib.CircleFit)
        if rows.shape[1] == 2
        else (calib.EllipsoidFit, calib.SphereFit)
    )
    fit = kinds[0 if oval else 1]()
    fit.extend(rows)
    return fit


def _surface(rows: Array, oval: bool) -> calib.ShapeResult:
    """A surface to measure from. The textbook regression is biased, but spikes sway it less."""
    surface: calib.ShapeResult = _summed(rows, oval).solve(method="ols", check=False)
    return surface


def keep_all(rows: Array) -> Array:
    return np.ones(len(rows), dtype=bool)


def check_wrap(sample: Array, is_refused: bool) -> None:
    """Raise `FitError` if any sensor's three columns wrap, as a fit would."""
    for start in range(0, sample.shape[1] - 2, 3):
        problem = None
        with suppress(FitError):
            fit = _summed(sample[:, start : start + 3], oval=False)
            problem = wrap(Cloud(fit.sums.moments(), 1), is_refused)
        if problem:
            raise problem


def _away_from(ends: list[tuple[int, float]]) -> Callable[[Array], Array]:
    axes, values = [axis for axis, _ in ends], [value for _, value in ends]
    return lambda rows: np.asarray(np.all(rows[:, axes] != values, axis=1))


def clip_filter(sample: Array) -> Callable[[Array], Array]:
    """A test that is true for rows that are not clipped, by the rule that a fit refuses them by."""
    with suppress(FitError):
        cloud = Cloud(_summed(sample, oval=True).sums.moments(), FEWEST_CLIPPED)
        piles = [
            (axis, end.value)
            for ends in (cloud.tally.lowest, cloud.tally.highest)
            for axis, end in enumerate(ends)
            if end.hits >= FEWEST_CLIPPED
        ]
        if piles:
            others = sample[_away_from(piles)(sample)]
            surface = _surface(others[shape_filter(others)(others)], oval=True)
            misses = lengths(surface, sample) - surface.radius
            surface.residual_sd = float(np.sqrt(np.mean(np.minimum(misses, 0) ** 2)))
            # One clipped end shows that the range is too narrow for the other piles too.
            if clipped_ends(cloud, surface):
                return _away_from(piles)
    return keep_all


def shape_filter(sample: Array) -> Callable[[Array], Array]:
    """A test that is true for rows that are not gross outliers, learnt from a sample of the log."""
    if len(sample) < 8 * sample.shape[1]:
        return keep_all
    # Each place counts once, or a long rest would make all movement look wild.
    cell = np.quantile(np.abs(sample - np.median(sample, axis=0)).max(axis=1), 0.99) / 25
    places = sample
    if cell > 0:
        distinct = sample[np.unique(np.floor(sample / cell), axis=0, return_index=True)[1]]
        places = distinct if len(distinct) >= 100 else sample
    distances = np.linalg.norm(places - np.median(places, axis=0), axis=1)
    kept, found = distances <= 1.6 * np.quantile(distances, 0.8), None
    tried = None
    for oval in (False, False, True, True, True, True):
        if tried == (oval, kept.tobytes()):
            continue
        tried = oval, kept.tobytes()
        with suppress(FitError):
            surface = _surface(places[kept], oval)
            misses = lengths(surface, places) / surface.radius - 1
            middle, scatter = float(np.median(misses)), robust_sd(misses)
            kept = np.abs(misses - middle) <= max(3 * scatter, GROSS / 2)
            if found is None or scatter * surface.radius <= 1.2 * found[2] * found[0].radius:
                found = surface, middle, scatter
    if found is None:
        return keep_all
    surface, middle, scatter = found

    def keep(rows: Array) -> Array:
        misses = np.abs(lengths(surface, rows) / surface.radius - 1 - middle)
        return np.asarray(misses <= max(DEVIATIONS * scatter, GROSS))

    return keep if np.mean(~keep(sample)) <= LARGEST_SHARE else keep_all


def _misses(result: Curve, rows: Array) -> Array:
    """In the terms of its `residual_sd`, and zero for a row that is outside the model."""
    fitted = predictions(result, rows[:, :-1])
    misses: Array = (rows[:, -1] - fitted) / (fitted if result.model == "power" else 1)
    return np.nan_to_num(misses)


def suspects(result: Curve, rows: Array, scatter: float) -> Array:
    """The places of rows that lie far off a line or curve."""
    rounding = 1e-9 * (1 if result.model == "power" else np.abs(rows[:, -1]).max())
    return np.flatnonzero(np.abs(_misses(result, rows)) > scatter + rounding)


def without_wild_inputs(fit: Accumulator, result: Curve, sample: Array) -> tuple[Curve, Array]:
    """The curve and the rows without any spike in x, which would pull the curve through itself."""
    distances = np.abs(sample[:, :-1] - np.median(sample[:, :-1], axis=0))
    usual = np.quantile(distances, _USUAL_SHARE, axis=0) if len(sample) else 0
    is_usual = np.all((distances <= _WILD_INPUT * usual) | (usual == 0), axis=1)
    if not is_usual.all():
        others = type(fit)(**fit.options)
        others.extend(sample[is_usual])
        with suppress(FitError):
            curve = others.solve()
            # A far input may be sound, as with a calibration in decades. The curve then fits.
            if result.residual_sd > DEVIATIONS * curve.residual_sd:
                return curve, sample[is_usual]
    return result, sample


def suspect_limit(result: Curve, sample: Array) -> float:
    """The residual that makes a row suspect."""
    misses = _misses(result, sample)
    # Readings with few distinct values have no robust scatter to speak of.
    scatter = max(robust_sd(misses), float(np.quantile(np.abs(misses), 0.8)) / 1.28)
    return float(4 + np.log10(result.count) / 2) * max(
        scatter, result.residual_sd * (len(sample) < 8)
    )
