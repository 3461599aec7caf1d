"""Pictures of a curve and its residuals, and of a drift corrector's curve and level."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from calib.drift.result import DriftResult
from calib.host.judging.residuals import predictions
from calib.host.kinds import Array
from calib.host.plots.canvas import FIT, Axes, Page, band, crosses, dots, residuals, usual_range


def draw_curve(page: Page, curve: Any, rows: Array, names: Sequence[str], kind: Any) -> None:
    """`kind` is its row in the table of models."""
    panels = page(5.5).subplot_mosaic("a;a;b" if curve else "a", sharex=True)
    top, x, y, xlabel = panels["a"], rows[:, 0], rows[:, -1], names[0]
    if curve:
        fitted = predictions(curve, rows[:, :-1])
        if rows.shape[1] == 2:
            shares = np.linspace(0, 1, 200)
            inputs = grid = np.union1d(x.min() + shares * np.ptp(x), np.quantile(x, shares))
        else:
            order = np.argsort(fitted)[:: max(1, len(rows) // 200)]
            x, xlabel, inputs, grid = fitted, "fitted " + names[-1], rows[order, :-1], fitted[order]
        line = curve.predict(inputs)
        top.plot(grid, line, color=FIT, label="fit")
        if np.isfinite(curve.residual_sd):
            error = curve.predict_error(inputs) if hasattr(curve, "predict_error") else 0
            scatter = curve.residual_sd * (line if kind.is_relative else 1)
            band(top, grid, line, np.hypot(error, scatter), label="95% band of a new point")
        residuals(panels["b"], x, fitted - y, xlabel, "the fit, less " + names[-1])
    dots(top, x, y, label="points")
    top.set(xlabel="" if curve else xlabel, ylabel=names[-1])
    if kind.is_logarithmic and np.any(x > 0):
        top.set_xscale("log")
        top.xaxis.set_major_formatter("{x:g}")  # Its own labels would be formulas.
        top.xaxis.set_minor_formatter("{x:g}" if x.max() < 10 * x[x > 0].min() else "")
    top.legend()


class Track(NamedTuple):
    """Some `rows`, the `errors` that a device left in them, and their `times` in this `unit`."""

    rows: Array
    errors: Array
    times: Array
    unit: str


def _dots_without_spikes(axes: Axes, x: Array, y: Array, label: str) -> None:
    """A corrector rejects spikes, so they are marked at the edge and set no scale."""
    across, up = usual_range(x), usual_range(y)
    held = np.clip(x, *across), np.clip(y, *up)
    is_out = (held[0] != x) | (held[1] != y)
    dots(axes, x[~is_out], y[~is_out], label=label)
    crosses(axes, held[0][is_out], held[1][is_out], f"{is_out.sum()} far off, drawn at the edge")


def draw_drift(page: Page, result: DriftResult | None, track: Track, names: Sequence[str]) -> None:
    if not result:
        return
    over_time, over_x = page(6.5).subplots(2)
    rows = track.rows
    errors = rows[:, -2] - rows[:, -1]
    label, usual = f"{names[-2]} - {names[-1]}", np.median(rows[:, :-2], axis=0).tolist()
    at_usual = result.correct(usual, 0.0)
    from_inputs = at_usual - result.correct(rows[:, :-2], np.zeros(len(rows)))
    is_timed = np.isfinite(track.times)
    times, at_level = track.times[is_timed], errors - from_inputs
    _dots_without_spikes(over_time, times, at_level[is_timed], "references")
    over_time.plot(times, (at_level - track.errors)[is_timed], color=FIT, label="as it was learnt")
    where = ", ".join(f"{name} = {value:.4g}" for name, value in zip(names, usual))
    over_time.set(xlabel=track.unit, ylabel=label, title=f"The level: the error at {where}")
    over_time.legend()

    # With the level's changes and the other inputs taken out, the first input's curve is left.
    x, grid = rows[:, 0], np.linspace(*usual_range(rows[:, 0]), 200)

    def curve(values: Array) -> Array:
        inputs = np.column_stack(np.broadcast_arrays(values, *usual[1:]))
        return -result.correct(inputs, np.zeros(len(values)))

    _dots_without_spikes(over_x, x, curve(x) + track.errors, "references, moved to the last level")
    over_x.plot(grid, curve(grid), color=FIT, label="correction")
    over_x.set(xlabel=names[0], ylabel=label, title="The curve")
    over_x.legend()
