"""Finding the rows of a log that do not belong to its fit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

import calib
from calib import FitError

Array = NDArray[Any]

DEVIATIONS = 6  # Robust standard deviations from the surface,
GROSS = 0.05  # and radii: an outlier is beyond both.
LARGEST_SHARE = 0.1  # More than this are not outliers: the shape does not fit.


def lengths(result: Any, rows: Array) -> Array:
    """The length of each row after correction."""
    return np.asarray(np.linalg.norm(result.correct(*rows.T), axis=0))


def predictions(result: Any, inputs: Array) -> Array:
    """What `result.predict` gives for each row of inputs."""
    return np.asarray(result.predict(inputs[:, 0] if result.model == "line" else inputs.T))


def robust_sd(values: Array) -> float:
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def _surface(rows: Array, oval: bool) -> Any:
    """A surface to measure from. The textbook regression is biased, but spikes sway it less."""
    kinds = (
        (calib.EllipseFit, calib.CircleFit)
        if rows.shape[1] == 2
        else (calib.EllipsoidFit, calib.SphereFit)
    )
    fit = kinds[0 if oval else 1]()
    fit.extend(rows)
    return fit.solve(method="ols", check=False)


def keep_all(rows: Array) -> Array:
    return np.ones(len(rows), dtype=bool)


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
    for oval in (False, False, True, True, True, True):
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


def suspects(result: Any, rows: Array, scatter: float) -> Array:
    """The places of rows that lie far off a line or curve."""
    fitted = predictions(result, rows[:, :-1])
    return np.flatnonzero(np.abs(rows[:, -1] - fitted) > scatter + 1e-9 * np.abs(fitted).max())


def suspect_limit(result: Any, sample: Array) -> float:
    """The residual that makes a row suspect."""
    misses = sample[:, -1] - predictions(result, sample[:, :-1])
    if len(sample) < 8:
        return np.inf
    # Readings with few distinct values have no robust scatter to speak of.
    scatter = max(robust_sd(misses), float(np.quantile(np.abs(misses), 0.8)) / 1.28)
    return float(4 + np.log10(result.count) / 2) * scatter
