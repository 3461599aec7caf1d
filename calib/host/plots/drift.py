"""The picture of a drift corrector's log: the error against x, and its level against time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from calib.drift.result import DriftResult
from calib.host.kinds import Array
from calib.host.plots.canvas import FIT, Axes, Page, crosses, dots, usual_range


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
