"""Pictures of a line or a curve, and its residuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from calib.host.judging.residuals import predictions
from calib.host.kinds import Array
from calib.host.plots.canvas import FIT, Page, band, dots, residuals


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
