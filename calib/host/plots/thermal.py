"""Pictures of each axis against temperature, or else against time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from calib.host.kinds import Array
from calib.host.plots.canvas import FIT, dots, residuals
from calib.sensors.results import AccelResult, GyroResult


def draw_sweep(
    figure: Figure, rows: Array, names: Sequence[str], result: AccelResult | None
) -> None:
    panels = figure.subplots(3, 2 if result else 1, squeeze=False, sharex=True)
    for axis, (left, *right) in enumerate(panels):
        dots(left, rows[:, 3], rows[:, axis])
        left.set(ylabel=names[axis], title="" if axis else "Before")
        if result:
            corrected = result.correct(rows)[:, axis]
            order = np.argsort(rows[:, 3])
            curve = rows[:, axis] - corrected + np.median(corrected)
            left.plot(rows[order, 3], curve[order], color=FIT)
            dots(right[0], rows[:, 3], corrected, FIT)
            right[0].set(ylim=left.get_ylim(), title="" if axis else "After")
    for axes in panels[-1]:
        axes.set_xlabel(names[3])


def draw_gyroscope(
    figure: Figure, rows: Array, names: Sequence[str], result: GyroResult | None
) -> None:
    warm = rows.shape[1] == 4
    across = rows[:, 3] if warm else np.linspace(0, 100, len(rows))
    panels = figure.subplots(3, 2 if result else 1, squeeze=False, sharex=True)
    for axis, (left, *right) in enumerate(panels):
        dots(left, across, rows[:, axis])
        left.set(ylabel=names[axis])
        if result:
            order = np.argsort(across)
            bias = np.array([result.bias_at(value if warm else None)[axis] for value in across])
            left.plot(across[order], bias[order], color=FIT)
            band = 1.96 * result.bias_error[axis]
            left.fill_between(
                across[order],
                bias[order] - band,
                bias[order] + band,
                color=FIT,
                alpha=0.3,
                linewidth=0,
            )
            residuals(right[0], across, rows[:, axis] - bias, "", "")
            right[0].set_title("Corrected" if not axis else "")
            # Movement dwarfs a bias, so the view stays near it.
            room = 8 * result.residual_sd + np.ptp(bias) / 2 or 1
            room = max(room, 3 * np.quantile(np.abs(rows[:, axis] - bias), 0.25) + np.ptp(bias) / 2)
            left.set(
                ylim=(bias.min() - room, bias.max() + room),
                title="Readings and bias" if not axis else "",
            )
            right[0].set_ylim(-room, room)
    for axes in panels[-1]:
        axes.set_xlabel(names[3] if warm else "% of the log")
