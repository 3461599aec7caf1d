"""How much of a unit's log is bad data. A calibration can survive what a good unit never does."""

from __future__ import annotations

from collections import Counter

import numpy as np

from calib.host.calibrate.outcome import Outcome
from calib.host.calibrate.outliers import norms
from calib.host.correcting import may_read_zero
from calib.host.kinds import Array
from calib.host.logs.source import Source

KINDS = ("broken", "zeros", "clipped", "spikes")
# Lines that are passed over for these reasons never were samples.
_HARMLESS = ("before the data", "text", "another kind of line", "a summary")
_LEAP = 6  # Times the steps around it: a reading that leaps this far, and back, is a spike.
_FEWEST_LEVELS = 32  # With fewer, a coarse sensor's readings pile up by themselves.
_LEAST_PILE = 5  # Readings at one end of an axis.
_FEWEST_ROWS = 20  # To call an axis dead.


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
    is_new = np.append(True, np.diff(columns).any(axis=0))
    found = np.zeros(columns.shape[1], dtype=bool)
    for axis in np.flatnonzero(is_fine):
        for is_at_end in (columns[axis] == low[axis], columns[axis] == high[axis]):
            if np.count_nonzero(is_at_end & is_new) >= _LEAST_PILE:
                found |= is_at_end
    return found


def _sensors(role: str, width: int) -> list[slice]:
    """The columns of each. A curve has none."""
    if role in ("plane", "compass"):
        return [slice(0, 2)]
    is_spatial = role in ("space", "mag", "accel", "gyro", "imu")
    return [slice(start, start + 3) for start in range(0, width - 2, 3)] * is_spatial


def defects(outcome: Outcome, source: Source, role: str) -> dict[str, float]:
    """The counts of bad rows by their kind, `bad_share` of all rows, and the `dead_axes`."""
    samples, facts, result = source.samples, outcome.facts, outcome.result
    sensors, shown = _sensors(role, len(source.names)), samples.thinned()
    is_fine = np.array([len(np.unique(column)) > _FEWEST_LEVELS for column in shown.T])
    counts = Counter[str]()
    for chunk in samples.chunks() if sensors else ():
        is_bad = np.zeros(len(chunk), dtype=bool)
        for own in sensors:
            rows = np.flatnonzero(np.isfinite(chunk[:, own]).all(axis=1))
            is_zero = ~chunk[rows, own].any(axis=1)
            is_zero &= not may_read_zero(
                getattr(result, "gyro", None) if own.start == 3 else result
            )
            zeros, rows = rows[is_zero], rows[~is_zero]
            columns = chunk[rows, own].T
            found = {"zeros": zeros}
            if len(rows):
                found["clipped"] = rows[
                    _clipped(columns, samples.low[own], samples.high[own], is_fine[own])
                ]
                found["spikes"] = rows[_spikes(columns)]
            for kind, places in found.items():
                counts[kind] += int(np.count_nonzero(~is_bad[places]))
                is_bad[places] = True
    # A fit knows the surface or the curve, and so sees what is off it.
    off = facts.get("outliers", 0) + len(facts.get("suspect_rows", ()))
    counts["spikes"], counts["clipped"] = (
        max(counts["spikes"], off),
        max(counts["clipped"], facts.get("clipped", 0)),
    )
    counts["broken"] = sum(
        one.lines for why, one in source.log.skipped.items() if why not in _HARMLESS
    )
    total = samples.count + counts["broken"]
    axes = [at for own in sensors for at in range(own.start, own.stop)] or range(len(source.names))
    dead = [at for at in axes if samples.low[at] == samples.high[at]] * (
        samples.count >= _FEWEST_ROWS
    )
    numbers: dict[str, float] = {"rows": total, **{kind: counts[kind] for kind in KINDS}}
    return numbers | {"bad_share": min(counts.total() / max(total, 1), 1.0), "dead_axes": len(dead)}
