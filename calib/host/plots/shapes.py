"""Pictures of readings that should lie on a circle or a sphere."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from calib.host.calibrate.outliers import lengths, robust_sd
from calib.host.kinds import Array
from calib.host.plots.canvas import BAD, FAINT, FIT, RAW, SPIKE, dots, residuals

_HIDDEN = 0.005  # Of the readings, at each end of an axis.
_FEW_POSES = 40  # So few directions are not meant to cover a map.


def _outline(center: Sequence[float], matrix: Any, radius: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, 361)
    return np.asarray(
        center + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ np.linalg.inv(matrix)
    )


def _dropped(axes: Axes, points: Array) -> None:
    if len(points):
        x, y = points.T
        axes.scatter(x, y, marker="x", s=18, color=BAD, linewidths=0.9, label="dropped")


def draw_plane(
    figure: Figure, rows: Array, dropped: Array, names: Sequence[str], result: Any
) -> None:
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
        residuals(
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
            misses < max(SPIKE * robust_sd(misses), 0.02 * result.radius) if len(rests) else is_used
        )
    for before, after, pair in zip("abc", "def", ([0, 1], [0, 2], [1, 2]), strict=True):
        for name, points in ((before, rests), (after, corrected))[: 1 + bool(result)]:
            x, y = points[is_used][:, pair].T
            panels[name].scatter(x, y, s=30, facecolor="none", edgecolor=FIT, linewidths=0.9)
            _dropped(panels[name], points[~is_used][:, pair])
        panels[before].set_title("Before (o: poses" + ", x: left out" * (not is_used.all()) + ")")
    return np.asarray(corrected)


def draw_space(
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
    # A few spikes must not set the scale, unless they are what was dropped.
    ends = np.vstack([np.quantile(points, (_HIDDEN, 1 - _HIDDEN), axis=0), dropped[:, :3]])
    low, high = ends.min(axis=0), ends.max(axis=0)
    reach, middle = 0.6 * float(max(high - low)) or 1, (low + high) / 2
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
        residuals(
            panels["g"],
            np.linspace(0, 100, len(corrected)),
            np.linalg.norm(corrected, axis=1) - result.radius,
            "% of the log" if rests is None else "% of the time at rest",
            "corrected length - radius",
        )
        if rests is not None:
            lengths_read = np.linalg.norm(rests[:, :3], axis=1) - result.radius
            dots(panels["g"], np.linspace(0, 100, len(rests)), lengths_read, FAINT)
            panels["g"].set(title="At rest: as read (grey), and corrected", ylabel="length - 1 g")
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
