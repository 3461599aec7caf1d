"""Fitting a line or a curve to a table, and saying how well it does in the value's own unit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

import calib
from calib.accumulator import Accumulator
from calib.host.calibrate import fitting, outliers
from calib.host.calibrate.misses import worst_point
from calib.host.calibrate.outcome import Outcome, drawing
from calib.host.calibrate.outliers import Curve
from calib.host.kinds import Array, Notify
from calib.host.logs.columns import unit_at
from calib.host.logs.names import plain_unit
from calib.host.logs.source import Source
from calib.host.provenance import provenance_of
from calib.host.report import rough

_MOST_SUSPECTS, _MOST_LISTED = 100, 10
_STEPS_FOR_A_TURN = 3  # A table that turns more often than once in so many is in no order.
_HIGHEST_SUGGESTED = 5  # Degree.
# Another model does better if it leaves under this share of the scatter, by this ratio of
# variances. Of those within this many times the best one's scatter, the simplest is named.
_LESS_SCATTER, _SIGNIFICANT, _AS_GOOD = 0.9, 15, 1.3
_ROUNDING = 1e-9  # Of the values' range.
_WIDENED = 1.2  # Times.


class Rival(NamedTuple):
    """Another model, as the command takes it, and its scatter in the value's unit."""

    parameters: int
    scatter: float
    model: str


def _misses(curve: Curve, rows: Array) -> Array:
    return np.asarray(outliers.predictions(curve, rows[:, :-1]) - rows[:, -1])


def _parameters(curve: Curve) -> int:
    return 2 if isinstance(curve, calib.LineResult) else int(np.count_nonzero(curve.coefficients))


def _as_rival(model: str, curve: Curve, rows: Array) -> Rival:
    misses, parameters = _misses(curve, rows), _parameters(curve)
    return Rival(
        parameters, float(np.sqrt(misses @ misses / max(len(rows) - parameters, 1))), model
    )


def _rivals(curve: Curve, rows: Array) -> Iterator[Rival]:
    degree = curve.degree if isinstance(curve, calib.PolynomialResult) else 1
    fits: dict[str, Accumulator] = {
        f"polynomial --degree {higher}": calib.PolynomialFit(higher)
        for higher in range(degree + 1, min(degree + 2, _HIGHEST_SUGGESTED) + 1)
    }
    fits["power"] = calib.PowerFit()
    if np.corrcoef(rows.T)[0, 1] < 0:  # Its resistance falls as it warms.
        fits["thermistor"] = calib.ThermistorFit()
    for model, fit in fits.items():
        fit.extend(rows)
        with suppress(calib.FitError):
            if not fit.skipped and len(rows) > _parameters(other := fit.solve()) + 1:
                yield _as_rival(model, other, rows)


def better_model(curve: Curve, rows: Array) -> Rival | None:
    """The simplest that clearly fits these rows of x and y better."""
    own = _as_rival(curve.model, curve, rows)
    if not own.scatter > _ROUNDING * np.ptp(rows[:, 1]) > 0:
        return None

    def is_better(rival: Rival) -> bool:
        ours, theirs = (one.scatter**2 * (len(rows) - one.parameters) for one in (own, rival))
        is_clear = (
            ours - theirs
            > _SIGNIFICANT * max(rival.parameters - own.parameters, 1) * rival.scatter**2
        )
        return is_clear and rival.scatter < _LESS_SCATTER * own.scatter

    better = list(filter(is_better, _rivals(curve, rows)))
    best = min((one.scatter for one in better), default=0) + _ROUNDING * np.ptp(rows[:, 1])
    return min((one for one in better if one.scatter <= _AS_GOOD * best), default=None)


def hysteresis(known: Array, misses: Array) -> float | None:
    """The widest gap between the misses going up and going down, if the `known` values do both."""
    steps = np.sign(np.diff(known))
    moves = np.flatnonzero(steps)
    if not 0 < np.count_nonzero(np.diff(steps[moves])) <= len(moves) / _STEPS_FOR_A_TURN:
        return None
    # Each row goes the way of the last step before it.
    ways = steps[moves][np.maximum(np.searchsorted(moves, np.arange(len(known))) - 1, 0)]
    branches = []
    for way in (1, -1):
        levels, level = np.unique(known[ways == way], return_inverse=True)
        branches.append((levels, np.bincount(level, misses[ways == way]) / np.bincount(level)))
    (up, rising), (down, falling) = branches
    shared = np.union1d(up, down)
    shared = shared[(shared >= max(up[0], down[0])) & (shared <= min(up[-1], down[-1]))]
    gaps = np.interp(shared, up, rising) - np.interp(shared, down, falling)
    return float(np.abs(gaps).max()) if len(shared) else None


def _suspect_rows(fit: Accumulator, curve: Curve, source: Source, notify: Notify) -> list[int]:
    curve, shown = outliers.without_wild_inputs(fit, curve, source.samples.thinned())
    limit, start, count, found = outliers.suspect_limit(curve, shown), 1, 0, list[int]()
    for chunk in source.samples.chunks():
        places = outliers.suspects(curve, chunk, limit) + start
        found += places[: _MOST_SUSPECTS - len(found)].tolist()
        start, count = start + len(chunk), count + len(places)
    if found:
        listed = ", ".join(map(str, found[:_MOST_LISTED])) + ", ..." * (count > _MOST_LISTED)
        rows = f"{count} data row{'s are' if count > 1 else ' is'}"
        notify(f"{rows} far off the fit, but not left out of it: {listed}.")
    return found


def _check_celsius(unit: str) -> None:
    if plain_unit(unit).lower() in ("k", "kelvin", "f", "degf"):
        raise ValueError(f"A thermistor's values must be in °C, not in {unit}.")


def _describe_errors(outcome: Outcome, curve: Curve, source: Source, role: str, unit: str) -> None:
    span, facts = float(source.samples.high[-1] - source.samples.low[-1]), outcome.facts

    def sized(error: float) -> str:
        return (
            f"{rough(error)} {unit}".strip()
            + f", {rough(100 * error / span)}% of the range" * bool(span)
        )

    if not np.isfinite(curve.residual_sd):
        outcome.rows.append(("worst error", "unknown: with no point to spare, any curve fits"))
        return
    worst = worst_point(curve, source.samples)
    facts["worst"] = asdict(worst) | {"share": abs(worst.error) / span if span else None}
    outcome.rows.append(("worst error", f"{sized(abs(worst.error))}, at {worst.place()}"))
    if source.samples.width > 2:
        return
    misses = _misses(curve, outcome.sample)
    is_taken = np.isfinite(misses)
    rows = outcome.sample[is_taken]
    facts["hysteresis"] = hysteresis(rows[:, int(role == "channel")], misses[is_taken])
    if facts["hysteresis"] is not None:
        outcome.rows.append(("hysteresis", sized(facts["hysteresis"])))
    better = better_model(curve, rows)
    facts["better_model"] = better and better.model
    if better:
        left = f"{rough(better.scatter)} {unit}".strip()
        outcome.rows.append(
            ("residuals", f"they curve: `{better.model}` would leave an sd of {left}")
        )


def _describe_doubts(outcome: Outcome, curve: Curve, options: fitting.Options) -> None:
    spare = curve.count - _parameters(curve)
    if "half_life" not in options and 0 < curve.degrees_of_freedom < spare / _WIDENED**2:
        times = (spare / curve.degrees_of_freedom) ** 0.5
        text = f"widened {rough(times)} times, since the residuals follow a pattern from row to row"
        outcome.rows.append(("errors", text))
    if isinstance(curve, calib.LineResult) and "noise_ratio" not in options and curve.r_squared:
        steepest = curve.slope / curve.r_squared  # If all the noise were in x.
        if abs(steepest - curve.slope) > curve.slope_error and not outcome.facts.get(
            "better_model"
        ):
            text = (
                f"would flatten the slope, from as much as {rough(steepest, 3)}: see --noise-ratio"
            )
            outcome.rows.append((f"noise in {outcome.names[0]}", text))


def fit(
    model: str, role: str, outcome: Outcome, source: Source, notify: Notify, **options: Any
) -> None:
    unit = unit_at(source.log.table, source.log.columns[-1]) or ""
    if model == "thermistor":
        _check_celsius(unit)
    sums = outcome.learner = fitting.new_fit(model, source.samples.width, options)
    fitting.feed(sums, source.samples.chunks(), notify)
    shown = outcome.sample = source.samples.thinned()
    outcome.draw = drawing("curve", outcome, shown, shown[:0])
    outcome.facts["skipped"] = source.log.skipped_lines + sums.skipped
    curve = outcome.result = fitting.solved(sums, options)
    assert isinstance(curve, Curve)
    curve.input_names = tuple(source.names[:-1])
    outcome.provenance = provenance_of(source, role)
    outcome.facts["suspect_rows"] = _suspect_rows(sums, curve, source, notify)
    if source.log.table.names:
        outcome.lead = [("gives", f"{source.names[-1]} from {', '.join(source.names[:-1])}")]
    _describe_errors(outcome, curve, source, role, unit or "°C" * (model == "thermistor"))
    _describe_doubts(outcome, curve, options)
