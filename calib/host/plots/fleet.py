"""One picture of a batch: how each parameter is spread over the units, and its limits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from calib.host.kinds import Array
from calib.host.plots.canvas import BAD, FIT, Axes, Page, usual_range

_MOST_PANELS, _ACROSS, _BINS = 16, 4, 30
_SECOND_RATE = ("matrix", "axes", "count", "rows", "r_squared", "coefficients", "temperature")


def _histogram(axes: Axes, values: Array, passes: Array, limits: list[float]) -> None:
    """Units that are far out are counted in the last bar, so that they do not set the scale."""
    ends = [*usual_range(values), *limits]
    edges = np.linspace(min(ends), max(ends), _BINS + 1)
    held = np.clip(values, edges[0], edges[-1])
    labels = ["passes", "does not pass"]
    groups = [held[passes], held[~passes]]
    axes.hist(groups, edges.tolist(), stacked=True, color=[FIT, BAD], label=labels)
    for limit in limits:
        axes.axvline(limit, color="black", linestyle="--", linewidth=1, label="limit")
    if far := np.count_nonzero(held != values):
        axes.set_title(f"{axes.get_title()} ({far} beyond the edge)")
    axes.locator_params(nbins=4)
    axes.locator_params("y", integer=True)


def draw_fleet(page: Page, table: Any, limits: Mapping[str, Any], columns: list[str]) -> None:
    """Of the `columns` of a Polars table, those with limits come first."""

    def rank(name: str) -> tuple[bool, bool]:
        return name not in limits, any(word in name for word in _SECOND_RATE)

    names = sorted(dict.fromkeys(columns), key=rank)[:_MOST_PANELS]
    frame, down = table.select("verdict", *names).collect(), max(-(-len(names) // _ACROSS), 1)
    legend: dict[str, Any] = {}
    figure, passes = page(0.6 + 1.9 * down), (frame["verdict"] == "pass").to_numpy()
    for at, name in enumerate(names):
        axes, values = figure.add_subplot(down, _ACROSS, at + 1), frame[name].cast(float).to_numpy()
        axes.set(title=name, ylabel="" if at % _ACROSS else "units")
        if (is_known := np.isfinite(values)).any():
            ends = [end for end in limits.get(name, ()) if end is not None]
            _histogram(axes, values[is_known], passes[is_known], ends)
        legend |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels())}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
