"""`calib drift`: what a device would have got, each row corrected before its reference."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import calib
from calib.drift.corrector import HIGHEST_DEGREE
from calib.host.calibrate import misses
from calib.host.calibrate.outcome import Outcome
from calib.host.calibrate.outliers import DEVIATIONS, robust_sd
from calib.host.calibrate.replays import SHOWN, note_status
from calib.host.kinds import Array, Notify
from calib.host.logs import Log
from calib.host.logs.source import Source
from calib.host.provenance import provenance_of
from calib.host.report import rough

_TIME_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))
_FEWEST_UNITS = 3  # A log is drawn in the longest unit of which it has this many.
_CLEARLY_LESS = 0.7  # Of an RMS error.
_NEARLY_AS_GOOD = 1.2  # Likewise.
_ROWS_FOR_A_TERM = 5  # With fewer, a higher degree would fit the noise.
_HIGHER_DEGREES = 2  # That are tried: an odd curve gains nothing from a square.


class Replayed(NamedTuple):
    """Each row's error: `raw`, less the `last` reference's offset, and `corrected` as a device
    would have. `levels` is the error that it then expected at the `usual` inputs, at each place.
    `shown` are the log's rows at some evenly spaced `places`, and `times` theirs, or else numbers.
    """

    raw: Array
    last: Array
    corrected: Array
    usual: list[float]
    levels: Array
    places: Array
    shown: Array
    times: Array


def _replayed(source: Source, corrector: calib.DriftCorrector, every: int) -> Replayed:
    samples, width = source.samples, len(source.names)
    some = samples.thinned(SHOWN)
    usual = np.quantile(some[:, : width - 2], 0.5, 0, method="lower").tolist() if len(some) else []
    raw, corrected = np.empty((2, samples.count))
    stride, at, levels, picked = samples.count // SHOWN + 1, 0, [], [some[:0]]
    for chunk in samples.chunks("Calibrating"):
        raw[at : at + len(chunk)] = chunk[:, width - 2] - chunk[:, width - 1]
        picked.append(chunk[-at % stride :: stride].copy())
        for *xs, measured, reference in chunk[:, :width].tolist():
            corrected[at] = corrector.correct(xs, measured) - reference
            if not at % every:
                corrector.learn(xs, measured, reference)
            if not at % stride:
                levels.append(-corrector.correct(usual, 0.0))
            at += 1
    last = raw - np.append(0, raw[np.arange(len(raw) - 1) // every * every])[: len(raw)]
    places, shown = np.arange(0, samples.count, stride), np.vstack(picked)
    times = shown[:, width] if source.log.timeline else places + 1
    return Replayed(raw, last, corrected, usual, np.array(levels), places, shown[:, :width], times)


def _times(log: Log, periods: Array) -> tuple[Array, str]:
    """For the picture's axis, with its label."""
    clock = log.timeline
    if not clock:
        return periods, "data row"
    if clock.is_guessed or not np.isfinite(periods).any():
        return periods * clock.period, log.table.name(clock.place)
    seconds = (periods - np.nanmin(periods)) * clock.period * clock.unit
    for unit, length in _TIME_UNITS:
        if np.nanmax(seconds) >= _FEWEST_UNITS * length:
            return seconds / length, unit
    return seconds, "seconds"


def _rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors * errors)))


def _comparison(replayed: Replayed) -> list[tuple[str, str]]:
    """From the second row on, since nothing can correct the first."""
    ways = (
        ("uncorrected", replayed.raw),
        ("last offset", replayed.last),
        ("corrected", replayed.corrected),
    )
    rows = [("on a device", "the error of each row, before its own reference is known:")]
    for name, errors in ways:
        errors = errors[1:] if len(errors) > 1 else errors
        sizes = f"{rough(_rms(errors), 3)} RMS, median {rough(np.median(np.abs(errors)), 3)}"
        rows.append(("  " + name, sizes))
    return rows


def _left_by(rows: Array, degree: int) -> float:
    """The scatter about one fixed polynomial."""
    inputs = rows[:, :-2] - rows[:, :-2].mean(axis=0)
    inputs /= np.maximum(np.abs(inputs).max(axis=0), np.finfo(float).tiny)
    terms = np.hstack([np.ones((len(rows), 1)), *(inputs ** (n + 1) for n in range(degree))])
    errors = rows[:, -2] - rows[:, -1]
    errors -= errors.mean()
    left = errors - terms @ np.linalg.lstsq(terms, errors, rcond=None)[0]
    return float(np.sqrt(left @ left / (len(rows) - terms.shape[1])))


def _curving(replayed: Replayed, degree: int) -> tuple[int, float] | None:
    """A higher degree and what it would leave, if the error curves.

    A level that wanders can pass for a curve, but not one that does as well as the tracker did.
    """
    rows = replayed.shown
    tracked = replayed.corrected[replayed.places]
    is_usual = np.abs(tracked) <= DEVIATIONS * robust_sd(tracked)
    rows, tracked = rows[is_usual], tracked[is_usual]
    for higher in range(degree + 1, min(degree + _HIGHER_DEGREES, HIGHEST_DEGREE) + 1):
        if len(rows) < _ROWS_FOR_A_TERM * (1 + higher * (rows.shape[1] - 2)):
            break
        left = _left_by(rows, higher)
        if left < min(_CLEARLY_LESS * _left_by(rows, degree), _NEARLY_AS_GOOD * _rms(tracked)):
            return higher, left
    return None


def _advice(
    outcome: Outcome, source: Source, replayed: Replayed, degree: int
) -> list[tuple[str, str]]:
    """Why the result, kept as one fixed curve, would do worse than the tracker did."""
    if curving := _curving(replayed, degree):
        outcome.facts["better_degree"], left = curving
        text = f"The error curves: degree {curving[0]} would leave {rough(left)}."
        return [("advice", f"{text} Pass --degree {curving[0]}.")]
    fixed = misses.agreements(outcome.required(), source.samples, len(source.names), None)[""]
    if _CLEARLY_LESS * fixed.median_after > np.median(np.abs(replayed.corrected)) > 0:
        text = f"The level moved. Kept fixed, this last curve leaves {rough(fixed.after, 3)} RMS"
        return [("advice", text + ": run DriftCorrector on the device.")]
    return []


def drift(
    outcome: Outcome,
    source: Source,
    notify: Notify,
    degree: int = 1,
    through_origin: bool = False,
    half_life: float | None = None,
    every: int = 1,
) -> None:
    """The corrector learns from one row in `every`."""
    if not (isinstance(every, int) and every > 0):
        raise ValueError("every must be a whole number from 1 up")
    corrector = calib.DriftCorrector(degree, through_origin, half_life, len(source.names) - 2)
    replayed = _replayed(source, corrector, every)
    outcome.sample = replayed.shown
    names, (times, unit) = source.names, _times(source.log, replayed.times)

    def draw(path: str, title: str) -> None:
        from calib.host.plots.drift import Track, plot

        track = Track(times, unit, replayed.levels, replayed.usual)
        plot(path, replayed.shown, names, outcome.result, track, title, outcome.numbers())

    outcome.draw = draw
    note_status(outcome, source, corrector)
    result = outcome.required()
    outcome.rows += _comparison(replayed) + _advice(outcome, source, replayed, degree)
    tracked = misses.tracked(result, replayed.raw, replayed.corrected)
    outcome.facts |= misses.as_facts({"": tracked})
    outcome.facts["error"]["last_offset"] = _rms(replayed.last[1:]) if tracked.count > 1 else None
    outcome.provenance = provenance_of(source, "drift")
