"""The picture of a drift corrector's log: the error against x, and its level against time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from calib.drift.result import DriftResult
from calib.host.calibrate.outliers import robust_sd
from calib.host.kinds import Array
from calib.host.plots.canvas import BAD, FIT, SPIKE, dots, picture


class Track(NamedTuple):
    """For each row, its time in this `unit`, and the error expected then at the `usual` inputs."""

    times: Array
    unit: str
    levels: Array
    usual: list[float]


def _limits(values: Array) -> tuple[float, float]:
    """Around all but the spikes."""
    gaps = np.abs(values - np.median(values))
    kept = values[gaps <= SPIKE * (max(robust_sd(values), np.quantile(gaps, 0.9)) or gaps.max())]
    room = 0.08 * np.ptp(kept) or 1
    return kept.min() - room, kept.max() + room


def _dots_without_spikes(axes: Axes, x: Array, y: Array, label: str) -> None:
    """A corrector rejects spikes, so they are marked at the edge and set no scale."""
    across, up = _limits(x), _limits(y)
    edge = np.clip(x, *across), np.clip(y, *up)
    is_out = (edge[0] != x) | (edge[1] != y)
    dots(axes, x[~is_out], y[~is_out], label=label)
    if is_out.any():
        label = f"{np.count_nonzero(is_out)} far off, drawn at the edge"
        axes.scatter(
            edge[0][is_out],
            edge[1][is_out],
            s=18,
            color=BAD,
            marker="x",
            label=label,
            clip_on=False,
        )
    axes.set(xlim=across, ylim=up)


def plot(
    path: str,
    rows: Array,
    names: Sequence[str],
    result: DriftResult | None,
    track: Track,
    title: str,
    numbers: str,
) -> None:
    with picture(path, title, 6.5, result is None, numbers) as figure:
        if not (len(rows) and result):
            return
        over_time, over_x = figure.subplots(2)
        errors = rows[:, -2] - rows[:, -1]
        label, usual = f"{names[-2]} - {names[-1]}", track.usual
        at_usual = result.correct(usual, 0.0)
        from_inputs = at_usual - result.correct(rows[:, :-2], np.zeros(len(rows)))
        is_timed = np.isfinite(track.times)
        times, at_level = track.times[is_timed], errors - from_inputs
        _dots_without_spikes(over_time, times, at_level[is_timed], "references")
        over_time.plot(times, track.levels[is_timed], color=FIT, label="as it was learnt")
        where = ", ".join(f"{name} = {value:.4g}" for name, value in zip(names, usual))
        over_time.set(xlabel=track.unit, ylabel=label, title=f"The level: the error at {where}")
        over_time.legend()

        # With the level's changes and the other inputs taken out, the first input's curve is left.
        x, grid = rows[:, 0], np.linspace(*_limits(rows[:, 0]), 200)

        def curve(values: Array) -> Array:
            inputs = np.column_stack(np.broadcast_arrays(values, *usual[1:]))
            return -result.correct(inputs, np.zeros(len(values)))

        left = at_level - track.levels
        _dots_without_spikes(over_x, x, curve(x) + left, "references, moved to the last level")
        over_x.plot(grid, curve(grid), color=FIT, label="correction")
        over_x.set(xlabel=names[0], ylabel=label, title="The curve")
        over_x.legend()
