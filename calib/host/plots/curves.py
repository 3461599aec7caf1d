"""Pictures of a line or a curve, and its residuals."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from calib.host.calibrate.outliers import Curve, predictions, robust_sd
from calib.host.kinds import Array
from calib.host.plots.canvas import BAD, FIT, SPIKE, dots, residuals


def draw_curve(figure: Figure, rows: Array, names: Sequence[str], result: Curve | None) -> None:
    panels = figure.subplot_mosaic("a;a;b" if result else "a")
    top = panels["a"]
    x, y, xlabel = rows[:, 0], rows[:, -1], names[0]
    if result:
        fitted = predictions(result, rows[:, :-1])
        if rows.shape[1] == 2:
            grid = np.linspace(x.min(), x.max(), 200)
            grid = np.union1d(grid, np.quantile(x, np.linspace(0, 1, 200)))
            line, inputs = predictions(result, grid[:, None]), grid.tolist()
        else:
            order = np.argsort(fitted)[:: max(1, len(rows) // 200)]
            x, xlabel, inputs = fitted, "fitted " + names[-1], rows[order, :-1].tolist()
            grid = line = fitted[order]
        top.plot(grid, line, color=FIT, label="fit")
        if np.isfinite(result.residual_sd):
            error = np.array([result.predict_error(value) for value in inputs])
            scatter = result.residual_sd * (line if result.model == "power" else 1)
            for width, alpha, label in (
                (error, 0.35, "the fit"),
                (np.hypot(error, scatter), 0.12, "a sample"),
            ):
                top.fill_between(
                    grid,
                    line - 1.96 * width,
                    line + 1.96 * width,
                    color=FIT,
                    alpha=alpha,
                    linewidth=0,
                    label="95% band of " + label,
                )
        residuals(panels["b"], x, y - fitted, xlabel, names[-1] + ", less the fit")
        if result.model == "drift":
            _view_without_spikes(panels, x, y, y - fitted)
    dots(top, x, y, label="samples")
    top.set(xlabel=xlabel, ylabel=names[-1])
    top.legend()


def _view_without_spikes(panels: dict[str, Axes], x: Array, y: Array, misses: Array) -> None:
    """A drift corrector rejects spikes, so they are marked at the edge and set no scale."""
    is_kept = np.abs(misses) <= SPIKE * max(robust_sd(misses), np.quantile(np.abs(misses), 0.8))
    gaps = np.abs(x - np.median(x))
    is_kept &= gaps <= SPIKE * (np.quantile(gaps, 0.9) or gaps.max())
    for axes, values in ((panels["a"], y), (panels["b"], misses)):
        limits = []
        for column in (x[is_kept], values[is_kept]):
            room = 0.08 * np.ptp(column) or 1
            limits.append((column.min() - room, column.max() + room))
        axes.set(xlim=limits[0], ylim=limits[1])
        if not is_kept.all():
            edge = np.clip(x[~is_kept], *limits[0]), np.clip(values[~is_kept], *limits[1])
            label = f"{np.count_nonzero(~is_kept)} far off, drawn at the edge"
            axes.scatter(*edge, marker="x", s=18, color=BAD, label=label, clip_on=False)
