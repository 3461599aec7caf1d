"""Pictures of a line or a curve, and its residuals."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from calib.host.calibrate.outliers import Curve, predictions
from calib.host.kinds import Array
from calib.host.plots.canvas import FIT, dots, residuals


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
    dots(top, x, y, label="samples")
    top.set(xlabel=xlabel, ylabel=names[-1])
    top.legend()
