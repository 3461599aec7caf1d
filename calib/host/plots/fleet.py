"""One picture of a batch: how each parameter is spread over the units, and its limits."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from calib.host.kinds import Array
from calib.host.plots.canvas import BAD, FIT, picture

_MOST_PANELS, _ACROSS, _BINS = 16, 4, 30
_SECOND_RATE = ("matrix", "axes", "count", "rows", "r_squared", "coefficients", "temperature")


def _histogram(axes: Axes, values: Array, passes: Array, limits: list[float]) -> None:
    low, high = min(values.min(), *limits, np.inf), max(values.max(), *limits, -np.inf)
    room = (high - low) / 20 or abs(low) / 20 or 0.5
    edges = np.linspace(low - room, high + room, _BINS + 1).tolist()
    groups = [values[passes], values[~passes]]
    axes.hist(groups, edges, stacked=True, color=[FIT, BAD], label=["passes", "does not pass"])
    for limit in limits:
        axes.axvline(limit, color="black", linestyle="--", linewidth=1, label="limit")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_locator(MaxNLocator(4))


def plot_fleet(
    path: Path,
    table: polars.LazyFrame,
    limits: Mapping[str, tuple[float | None, float | None]],
    columns: list[str],
    title: str,
) -> None:
    """Of the `columns`, those with limits come first."""
    columns = sorted(
        dict.fromkeys(columns),
        key=lambda name: (name not in limits, any(word in name for word in _SECOND_RATE)),
    )
    frame = table.select("verdict", *columns[:_MOST_PANELS]).collect()
    passes, names = (frame["verdict"] == "pass").to_numpy(), frame.columns[1:]
    down = max(-(-len(names) // _ACROSS), 1)
    with picture(str(path), title, 0.6 + 1.9 * down, not names) as figure:
        legend: dict[str, Artist] = {}
        for at, name in enumerate(names):
            axes, values = (
                figure.add_subplot(down, _ACROSS, at + 1),
                frame[name].cast(float).to_numpy(),
            )
            is_known = np.isfinite(values)
            if is_known.any():
                ends = [end for end in limits.get(name, ()) if end is not None]
                _histogram(axes, values[is_known], passes[is_known], ends)
            axes.set(title=name, ylabel="" if at % _ACROSS else "units")
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles))
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
