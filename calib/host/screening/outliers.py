"""Finding the rows of a log that do not belong to its fit."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

import calib
from calib import FitError
from calib.accumulator import Accumulator
from calib.host.judging.residuals import lengths, rms, robust_sd
from calib.host.kinds import Array
from calib.shapes.cloud import Cloud
from calib.shapes.gate import FEWEST_CLIPPED, clipped_ends, wrap

DEVIATIONS = 6  # Robust standard deviations from the surface,
GROSS = 0.05  # and radii: an outlier is beyond both.
LARGEST_SHARE = 0.1  # More than this are not outliers: the shape does not fit.
_FEWEST_FOR_AN_AXIS = 8  # Rows, to tell outliers by.
_CELLS, _FEWEST_PLACES = 25, 100  # Across half of the movement; and that must be occupied.
_FIRST_CUT = 1.6  # Times the distance from the middle that most rows are within.
_AS_GOOD = 1.2  # A later surface is preferred unless it scatters this many times more.


def _summed(rows: Array, oval: bool) -> Accumulator:
    ovals, rounds = (calib.EllipseFit, calib.EllipsoidFit), (calib.CircleFit, calib.SphereFit)
    fit = (ovals if oval else rounds)[rows.shape[1] - 2]()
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
            residuals = lengths(surface, sample) - surface.radius
            surface.residual_sd = rms(np.minimum(residuals, 0))
            # One clipped end shows that the range is too narrow for the other piles too.
            if clipped_ends(cloud, surface):
                return _away_from(piles)
    return keep_all


def shape_filter(sample: Array) -> Callable[[Array], Array]:
    """A test that is true for rows that are not gross outliers, learnt from a sample of the log."""
    if len(sample) < _FEWEST_FOR_AN_AXIS * sample.shape[1]:
        return keep_all
    # Each place counts once, or a long rest would make all movement look wild.
    cell = np.quantile(np.abs(sample - np.median(sample, axis=0)).max(axis=1), 0.99) / _CELLS
    places = sample
    if cell > 0:
        distinct = sample[np.unique(np.floor(sample / cell), axis=0, return_index=True)[1]]
        places = distinct if len(distinct) >= _FEWEST_PLACES else sample
    distances = np.linalg.norm(places - np.median(places, axis=0), axis=1)
    kept, found, tried = distances <= _FIRST_CUT * np.quantile(distances, 0.8), None, None
    for oval in (False, False, True, True, True, True):
        if tried == (oval, kept.tobytes()):
            continue
        tried = oval, kept.tobytes()
        with suppress(FitError):
            surface = _surface(places[kept], oval)
            residuals = lengths(surface, places) / surface.radius - 1
            middle, scatter = float(np.median(residuals)), robust_sd(residuals)
            kept = np.abs(residuals - middle) <= max(3 * scatter, GROSS / 2)
            if found is None or scatter * surface.radius <= _AS_GOOD * found[2] * found[0].radius:
                found = surface, middle, scatter
    if found is None:
        return keep_all
    surface, middle, scatter = found

    def keep(rows: Array) -> Array:
        residuals = np.abs(lengths(surface, rows) / surface.radius - 1 - middle)
        return np.asarray(residuals <= max(DEVIATIONS * scatter, GROSS))

    return keep if np.mean(~keep(sample)) <= LARGEST_SHARE else keep_all
