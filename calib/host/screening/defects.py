"""Dead axes and bad readings. A calibration can survive what a good unit never does."""

from collections.abc import Sequence

import numpy as np

from calib.host.judging.residuals import norms
from calib.host.kinds import Array
from calib.host.logs.source import Source

_LEAP = 6  # Times the steps around it: a reading that leaps this far, and back, is a spike.
_FEWEST_LEVELS = 32  # With fewer, a coarse sensor's readings pile up by themselves.
_LEAST_PILE = 5  # Readings at one end of an axis.
_FEWEST_ROWS = 20  # To call an axis dead.
_FLICKER = 3  # Levels. A coarse sensor at rest shows no more, and on some axes only one.


def _spikes(columns: Array) -> Array:
    found = np.zeros(columns.shape[1], dtype=bool)
    steps, across = norms(np.diff(columns)), norms(columns[:, 2:] - columns[:, :-2])
    if len(steps) > 3 and steps.any():
        around = np.maximum(across[1:-1], np.minimum(steps[:-3], steps[3:]))
        limit = _LEAP * np.maximum(around, np.quantile(steps[steps > 0], 0.25))
        found[2:-2] = np.minimum(steps[1:-2], steps[2:-1]) > limit
    return found


def _clipped(columns: Array, low: Array, high: Array, is_fine: Array) -> Array:
    """At an end of an axis, while the others change."""
    is_new = np.diff(columns, prepend=np.nan).any(axis=0)
    found = np.zeros(columns.shape[1], dtype=bool)
    for axis in np.flatnonzero(is_fine):
        for is_at_end in (columns[axis] == low[axis], columns[axis] == high[axis]):
            if np.count_nonzero(is_at_end & is_new) >= _LEAST_PILE:
                found |= is_at_end
    return found


def dead_axes(source: Source) -> list[int]:
    """The indices of the sensors' columns that never change."""
    samples, found = source.samples, []
    is_constant = (samples.low == samples.high) & (samples.count >= _FEWEST_ROWS)
    for own in source.sensors() if is_constant.any() else ():
        if not 1 < max(len(np.unique(column)) for column in samples.thinned().T[own]) <= _FLICKER:
            found += (own.start + np.flatnonzero(is_constant[own])).tolist()
    return found


def dead_message(source: Source, axes: Sequence[int]) -> str:
    names, verb = ", ".join(source.names[at] for at in axes), "change" if axes[1:] else "changes"
    return f"{names} never {verb}: check the sensor and its driver."


def bad_rows(source: Source, may_read_zero: Sequence[bool]) -> dict[str, int]:
    """The rows of `zeros`, `clipped` readings and `spikes`. Each counts once, as the first."""
    samples, counts = source.samples, {"zeros": 0, "clipped": 0, "spikes": 0}
    is_fine = np.array([len(np.unique(one)) > _FEWEST_LEVELS for one in samples.thinned().T])
    for chunk in samples.chunks():
        is_bad = np.zeros(len(chunk), dtype=bool)
        for own, is_zero_true in zip(source.sensors(), may_read_zero):
            rows = np.flatnonzero(np.isfinite(chunk[:, own]).all(axis=1))
            is_zero = ~(chunk[rows, own].any(axis=1) | is_zero_true)
            zeros, rows = rows[is_zero], rows[~is_zero]
            columns, ends = chunk[rows, own].T, (samples.low[own], samples.high[own])
            found = zeros, rows[_clipped(columns, *ends, is_fine[own])], rows[_spikes(columns)]
            for kind, places in zip(counts, found):
                counts[kind] += int(np.count_nonzero(~is_bad[places]))
                is_bad[places] = True
    return counts
