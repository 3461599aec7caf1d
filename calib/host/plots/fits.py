"""Pictures of one sensor's log, with its fit or calibration."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.typing import NDArray

from calib.host.outliers import lengths, predictions, robust_sd
from calib.host.plots.canvas import BAD, FAINT, FIT, RAW, dots, picture

Array = NDArray[Any]

_SPIKE = 6  # Times the usual miss.
_FEW_POSES = 40  # So few directions are not meant to cover a map.


def _residuals(axes: Axes, x: Any, misses: Array, xlabel: str, ylabel: str) -> None:
    dots(axes, x, misses)
    axes.axhline(0, color=FIT, linewidth=1)
    axes.set(xlabel=xlabel, ylabel=ylabel, title="Residuals")


def _curve(figure: Figure, rows: Array, names: Sequence[str], result: Any) -> None:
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
            for width, alpha, label in (
                (error, 0.35, "the fit"),
                (np.hypot(error, result.residual_sd), 0.12, "a sample"),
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
        _residuals(panels["b"], x, y - fitted, xlabel, names[-1])
        if result.model == "drift":
            _view_without_spikes(panels, x, y, y - fitted)
    dots(top, x, y, label="samples")
    top.set(xlabel=xlabel, ylabel=names[-1])
    top.legend()


def _view_without_spikes(panels: dict[str, Axes], x: Array, y: Array, misses: Array) -> None:
    """A drift corrector rejects spikes, so they are marked at the edge and set no scale."""
    is_kept = np.abs(misses) <= _SPIKE * max(robust_sd(misses), np.quantile(np.abs(misses), 0.8))
    gaps = np.abs(x - np.median(x))
    is_kept &= gaps <= _SPIKE * (np.quantile(gaps, 0.9) or gaps.max())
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


def _outline(center: Sequence[float], matrix: Any, radius: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, 361)
    return np.asarray(
        center + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ np.linalg.inv(matrix)
    )


def _dropped(axes: Axes, points: Array) -> None:
    if len(points):
        x, y = points.T
        axes.scatter(x, y, marker="x", s=18, color=BAD, linewidths=0.9, label="dropped")


def _plane(figure: Figure, rows: Array, dropped: Array, names: Sequence[str], result: Any) -> None:
    posterior = result and result.model == "posterior"
    panels = figure.subplot_mosaic("ab" if result else "a")
    left = panels["a"]
    dots(left, rows[:, 0], rows[:, 1], label="samples")
    _dropped(left, dropped)
    if posterior:
        center = [part.quantile(0.5) for part in result.center]
        bars = [
            [[c - part.quantile(0.05)], [part.quantile(0.95) - c]]
            for c, part in zip(center, result.center, strict=True)
        ]
        left.errorbar(
            center[0],
            center[1],
            xerr=bars[0],
            yerr=bars[1],
            color=FIT,
            marker="o",
            label="center, 90%",
        )
        left.plot(
            *_outline(center, np.eye(2), result.radius.quantile(0.5)).T,
            color=FIT,
            label="median circle",
        )
        _radius_posterior(panels["b"], result)
    elif result:
        left.plot(*_outline(result.center, result.matrix, result.radius).T, color=FIT, label="fit")
        if np.isfinite(result.residual_sd):
            inner, outer = (
                _outline(result.center, result.matrix, result.radius + side * result.residual_sd)
                for side in (-1.96, 1.96)
            )
            left.fill(
                *np.vstack([outer, inner[::-1]]).T,
                color=FIT,
                alpha=0.15,
                linewidth=0,
                label="95% band of a sample",
            )
            bars = 1.96 * np.array(result.center_error)
            left.errorbar(
                result.center[0],
                result.center[1],
                xerr=bars[0],
                yerr=bars[1],
                color=FIT,
                marker="+",
                linestyle="",
                label="center, 95%",
            )
        x, y = (rows - result.center).T
        _residuals(
            panels["b"],
            np.degrees(np.arctan2(y, x)),
            lengths(result, rows) - result.radius,
            "direction (degrees)",
            "corrected length - radius",
        )
    left.set(xlabel=names[0], ylabel=names[1])
    left.set_aspect("equal", "datalim")
    figure.legend(loc="outside lower center", ncols=5, frameon=False)


def _radius_posterior(axes: Axes, result: Any) -> None:
    levels = np.linspace(0.002, 0.998, 41)
    axes.plot([result.radius.quantile(p) for p in levels], levels, color=FIT)
    axes.set(
        xlabel="radius",
        ylabel="probability that it is smaller",
        title=f"Mirror solution: {result.mirror:.1%}",
    )


def _coverage(axes: Axes, directions: Array, known: bool, are_poses: bool = False) -> None:
    """An equal-area map of the sphere, in 72 cells. Poses that gave a result leave none missing."""
    around = np.degrees(np.arctan2(directions[:, 1], directions[:, 0]))
    height = directions[:, 2] / np.maximum(np.linalg.norm(directions, axis=1), 1e-300)
    edges = np.linspace(-180, 180, 13), np.linspace(-1, 1, 7)
    missing = np.histogram2d(around, height, edges)[0].T == 0
    missing &= not are_poses
    axes.pcolormesh(
        *edges,
        missing,
        cmap=ListedColormap(["white", "#f3c9c2"]),
        vmin=0,
        vmax=1,
        edgecolor="#e4e4e4",
        linewidth=0.3,
    )
    dots(axes, around, height, FIT if are_poses else RAW)
    axes.set_xticks([-180, -90, 0, 90, 180], ["-x", "-y", "+x", "+y", "-x"])
    axes.set_yticks([-1, 0, 1], ["-z", "level", "+z"])
    title = (
        "Directions of the poses"
        if are_poses
        else f"Directions: {missing.sum()} of 72 missing (red)"
    )
    axes.set_title(title if known else "Directions from the mean: no center is known")
    axes.set(xlim=(-185, 185), ylim=(-1.05, 1.05))


def _mark_poses(panels: dict[str, Axes], rests: Array, result: Any, middle: Array) -> Array:
    """Ring the rests that the result fits, and cross any others. Returns them all, corrected."""
    corrected = result.correct(rests) if result else rests[:, :3] - middle
    is_used = np.ones(len(rests), dtype=bool)
    if result:
        misses = np.abs(np.linalg.norm(corrected, axis=1) - result.radius)
        is_used = (
            misses < max(_SPIKE * robust_sd(misses), 0.02 * result.radius)
            if len(rests)
            else is_used
        )
    for before, after, pair in zip("abc", "def", ([0, 1], [0, 2], [1, 2]), strict=True):
        for name, points in ((before, rests), (after, corrected))[: 1 + bool(result)]:
            x, y = points[is_used][:, pair].T
            panels[name].scatter(x, y, s=30, facecolor="none", edgecolor=FIT, linewidths=0.9)
            _dropped(panels[name], points[~is_used][:, pair])
        panels[before].set_title("Before (o: poses" + ", x: left out" * (not is_used.all()) + ")")
    return np.asarray(corrected)


def _sweep(figure: Figure, rows: Array, names: Sequence[str], result: Any) -> None:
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


def _space(
    figure: Figure,
    rows: Array,
    dropped: Array,
    names: Sequence[str],
    result: Any,
    rests: Array | None,
) -> None:
    """`rests` are an accelerometer's still moments."""
    fitted = result and result.model != "posterior"
    panels = figure.subplot_mosaic("abc;def;ghh" if fitted else "abc;ghh")
    points = rows[:, :3]
    corrected = np.column_stack(result.correct(*rows.T)) if fitted else points - points.mean(axis=0)
    reach = 0.55 * float(np.ptp(np.vstack([points, dropped[:, :3]]), axis=0).max()) or 1
    middle = (
        np.vstack([points, dropped[:, :3]]).min(axis=0)
        + np.vstack([points, dropped[:, :3]]).max(axis=0)
    ) / 2
    for before, after, (i, j) in zip("abc", "def", ((0, 1), (0, 2), (1, 2)), strict=True):
        dots(panels[before], points[:, i], points[:, j], RAW if rests is None else FAINT)
        _dropped(panels[before], dropped[:, [i, j]])
        panels[before].set(
            xlabel=names[i], ylabel=names[j], aspect="equal",
            title="Before" + " (x: dropped)" * bool(len(dropped)),
            xlim=(middle[i] - reach, middle[i] + reach),
            ylim=(middle[j] - reach, middle[j] + reach),
        )  # fmt: skip
        if fitted:
            dots(panels[after], corrected[:, i], corrected[:, j], FIT if rests is None else FAINT)
            panels[after].add_patch(Circle((0, 0), result.radius, fill=False, color=FAINT))
            panels[after].set(xlabel=names[i], ylabel=names[j], aspect="equal", title="After")
            edge = max(1.25 * result.radius, min(reach, 2 * result.radius))
            panels[after].set(xlim=(-edge, edge), ylim=(-edge, edge))
    if rests is not None:
        corrected = _mark_poses(panels, rests, result, points.mean(axis=0))
    if fitted:
        _residuals(
            panels["g"],
            np.linspace(0, 100, len(corrected)),
            np.linalg.norm(corrected, axis=1) - result.radius,
            "% of the log" if rests is None else "% of the time at rest",
            "corrected length - radius",
        )
        if np.isfinite(result.residual_sd):
            panels["g"].axhspan(
                -1.96 * result.residual_sd,
                1.96 * result.residual_sd,
                color=FIT,
                alpha=0.2,
                linewidth=0,
            )
    elif result:
        corrected = points - [part.quantile(0.5) for part in result.center]
        _radius_posterior(panels["g"], result)
    else:
        panels["g"].plot(
            np.linspace(0, 100, len(rows)),
            points - points.mean(axis=0),
            linewidth=0.7,
            label=list(names[:3]),
        )
        panels["g"].set(xlabel="% of the log", title="Readings less their mean")
        panels["g"].legend(fontsize="x-small")
    directions = corrected / np.maximum(np.linalg.norm(corrected, axis=1, keepdims=True), 1e-300)
    is_few = len(np.unique(np.round(5 * directions), axis=0)) <= _FEW_POSES
    _coverage(panels["h"], corrected, bool(result), bool(fitted) and (rests is not None or is_few))


def _gyroscope(figure: Figure, rows: Array, names: Sequence[str], result: Any) -> None:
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
            _residuals(right[0], across, rows[:, axis] - bias, "", "")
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


def plot(
    path: str,
    role: str,
    rows: Array,
    dropped: Array,
    names: Sequence[str],
    result: Any,
    title: str,
    numbers: str,
    rests: Array | None = None,
) -> None:
    """Draw a log's rows. `result` is None for a refusal, which `title` explains.

    `numbers` is the report of the result.
    """
    spatial = role in ("space", "mag", "accel")
    height = 9.5 if spatial and result else 6.5 if spatial or role in ("gyro", "sweep") else 5.5
    with picture(path, title, height, result is None, numbers) as figure:
        if len(rows) and role == "gyro":
            _gyroscope(figure, rows, names, result)
        elif len(rows) and role == "sweep":
            _sweep(figure, rows, names, result)
        elif len(rows) and spatial:
            _space(figure, rows, dropped, names, result, rests)
        elif len(rows) and role in ("plane", "compass"):
            _plane(figure, rows[:, :2], dropped[:, :2], names, result)
        elif len(rows) and role == "drift":
            errors = np.column_stack([rows[:, :-2], rows[:, -2] - rows[:, -1]])
            _curve(figure, errors, [*names[:-2], "measured - reference"], result)
        elif len(rows):
            _curve(figure, rows, names, result)
