"""Pictures of each axis against temperature, or else against time."""

from collections.abc import Sequence

import numpy as np

from calib.host.kinds import Array
from calib.host.plots.canvas import FIT, Page, band, dots, residuals
from calib.sensors.results import AccelResult, GyroResult


def draw_sweep(page: Page, result: AccelResult | None, rows: Array, names: Sequence[str]) -> None:
    panels = page(6.5).subplots(3, 2 if result else 1, squeeze=False, sharex=True)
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
        axes.set_xlabel("temperature (°C)")


def draw_gyroscope(
    page: Page, result: GyroResult | None, rows: Array, names: Sequence[str]
) -> None:
    has_celsius = rows.shape[1] == 4
    rows = rows[np.argsort(rows[:, 3])] if has_celsius else rows
    across = rows[:, 3] if has_celsius else np.linspace(0, 100, len(rows))
    panels = page(6.5).subplots(3, 2 if result else 1, squeeze=False, sharex=True)
    for axis, (left, *right) in enumerate(panels):
        dots(left, across, rows[:, axis])
        left.set(ylabel=names[axis])
        if result:
            bias = np.array([result.bias_at(one if has_celsius else None)[axis] for one in across])
            left.plot(across, bias, color=FIT)
            band(left, across, bias, result.bias_error[axis])
            residuals(right[0], across, rows[:, axis] - bias, "", "")
            # Movement dwarfs a bias, so the view stays near it.
            room = max(8 * result.residual_sd, 3 * np.quantile(np.abs(rows[:, axis] - bias), 0.25))
            room = room + np.ptp(bias) / 2 or 1
            title = "" if axis else "Readings, and the bias with its 95% band"
            left.set(ylim=(bias.min() - room, bias.max() + room), title=title)
            right[0].set(ylim=(-room, room), title="" if axis else "Corrected")
    for axes in panels[-1]:
        axes.set_xlabel("temperature (°C)" if has_celsius else "% of the log")
