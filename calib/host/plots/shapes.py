"""Pictures of readings that should lie on a circle or a sphere."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from calib.host.judging.residuals import lengths, norms, robust_sd
from calib.host.kinds import Array
from calib.host.plots.canvas import (
    BAND,
    FAINT,
    FIT,
    RAW,
    SPIKE,
    Axes,
    Page,
    band,
    crosses,
    dots,
    residuals,
)

_HIDDEN = 0.005  # Of the readings, at each end of an axis.
_FEW_POSES = 40  # So few directions are not meant to cover a map.
_HARMLESS = 0.02  # Radii: a pose that is no further off is not drawn as left out.
_VIEWS = ([0, 1], [0, 2], [1, 2])
_RESIDUAL = "corrected length - radius"


def _outline(center: Sequence[float], matrix: Any, radius: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, 361)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(center + circle @ np.linalg.inv(matrix)).T


def _is_posterior(result: Any) -> bool:
    return hasattr(result, "mirror")


def _radius_posterior(axes: Axes, result: Any) -> None:
    levels, title = np.linspace(0.002, 0.998, 41), f"Mirror solution: {result.mirror:.1%}"
    axes.plot([result.radius.quantile(p) for p in levels], levels, color=FIT)
    axes.set(xlabel="radius", ylabel="probability that it is smaller", title=title)


def draw_plane(page: Page, result: Any, rows: Array, dropped: Array, names: Sequence[str]) -> None:
    figure, rows = page(5.5), rows[:, :2]
    panels = figure.subplot_mosaic("ab" if result else "a")
    left = panels["a"]
    dots(left, rows[:, 0], rows[:, 1], label="samples")
    crosses(left, dropped[:, 0], dropped[:, 1], "dropped")
    if _is_posterior(result):
        quantiles = [[axis.quantile(p) for axis in result.center] for p in (0.05, 0.5, 0.95)]
        low, center, high = np.array(quantiles)
        across, up = np.array([center - low, high - center]).T[:, :, None]
        left.errorbar(*center, up, across, "o", color=FIT, label="center, 90%")
        circle = _outline(center, np.eye(2), result.radius.quantile(0.5))
        left.plot(*circle, color=FIT, label="median circle")
        _radius_posterior(panels["b"], result)
    elif result:
        center, radius, sd = result.center, result.radius, result.residual_sd
        left.plot(*_outline(center, result.matrix, radius), color=FIT, label="fit")
        if np.isfinite(sd):
            inner = _outline(center, result.matrix, radius - BAND * sd)
            outer = _outline(center, result.matrix, radius + BAND * sd)
            ring = np.hstack([outer, inner[:, ::-1]])
            left.fill(*ring, color=FIT, alpha=0.15, linewidth=0, label="95% band of a sample")
            across, up = BAND * np.array(result.center_error)
            left.errorbar(*center, up, across, "+", color=FIT, label="center, 95%")
        x, y = (rows - center).T
        errors = lengths(result, rows) - radius
        degrees = np.degrees(np.arctan2(y, x))
        residuals(panels["b"], degrees, errors, "direction (degrees)", _RESIDUAL)
    left.set(xlabel=names[0], ylabel=names[1])
    left.set_aspect("equal", "datalim")
    figure.legend(loc="outside lower center", ncols=5, frameon=False)


def _coverage(axes: Axes, points: Array, result: Any, are_poses: bool) -> None:
    """An equal-area map of the sphere, in 72 cells. Poses that gave a result leave none missing."""
    x, y, z = directions = points.T / np.maximum(norms(points.T), 1e-300)
    are_poses = are_poses or len(np.unique(np.round(5 * directions.T), axis=0)) <= _FEW_POSES
    around = np.degrees(np.arctan2(y, x))
    edges = np.linspace(-180, 180, 13), np.linspace(-1, 1, 7)
    title = "Directions of the poses"
    if not (result and are_poses):
        missing = np.histogram2d(around, z, edges)[0].T == 0
        axes.pcolormesh(*edges, missing, cmap="Reds", vmin=0, vmax=5, edgecolor="#e4e4e4", lw=0.3)
        title = f"Directions: {missing.sum()} of 72 missing (red)"
    dots(axes, around, z, FIT if result and are_poses else RAW)
    axes.set_xticks([-180, -90, 0, 90, 180], ["-x", "-y", "+x", "+y", "-x"])
    axes.set_yticks([-1, 0, 1], ["-z", "level", "+z"])
    title = title if result else "Directions from the mean: no center is known"
    axes.set(xlim=(-185, 185), ylim=(-1.05, 1.05), title=title)


def _views(
    page: Page, result: Any, rows: Array, dropped: Array, names: Sequence[str], is_faint: bool
) -> Any:
    """The panels, with the readings from three sides: a to c before, and d to f after."""
    panels = page(9.5 if result else 6.5).subplot_mosaic("abc;def;ghh" if result else "abc;ghh")
    # A few spikes must not set the scale, unless they are what was dropped.
    ends = np.vstack([np.quantile(rows, (_HIDDEN, 1 - _HIDDEN), axis=0), dropped])[:, :3]
    reach, middle = 0.6 * np.ptp(ends, axis=0).max() or 1, (ends.min(axis=0) + ends.max(axis=0)) / 2
    corrected = result.correct(rows) if result else rows
    for before, after, (i, j) in zip("abc", "def", _VIEWS):
        labels = {"xlabel": names[i], "ylabel": names[j], "aspect": "equal"}
        dots(panels[before], rows[:, i], rows[:, j], FAINT if is_faint else RAW)
        crosses(panels[before], dropped[:, i], dropped[:, j], "dropped")
        xlim, ylim = middle[[i, j], None] + (-reach, reach)
        title = "Before (x: dropped)" if len(dropped) else "Before"
        panels[before].set(**labels, title=title, xlim=xlim, ylim=ylim)
        if result:
            edge = np.clip(reach, 1.25 * result.radius, 2 * result.radius)
            dots(panels[after], corrected[:, i], corrected[:, j], FAINT if is_faint else FIT)
            panels[after].plot(*_outline((0, 0), np.eye(2), result.radius), color=FAINT, lw=1)
            panels[after].set(**labels, title="After", xlim=(-edge, edge), ylim=(-edge, edge))
    return panels


def _over_time(axes: Axes, result: Any, rows: Array, names: Sequence[str], span: str) -> Array:
    """The residuals; or with no result, the readings. Returns the rows from their centre."""
    shares = np.linspace(0, 100, len(rows))
    if not result:
        centred = rows[:, :3] - rows[:, :3].mean(axis=0)
        axes.plot(shares, centred, linewidth=0.7, label=list(names[:3]))
        axes.set(xlabel="% of the log", title="Readings less their mean")
        axes.legend(fontsize="x-small")
        return np.asarray(centred)
    residuals(axes, shares, lengths(result, rows) - result.radius, span, _RESIDUAL)
    if np.isfinite(result.residual_sd):
        band(axes, (0, 100), 0, result.residual_sd)
    return np.asarray(result.correct(rows))


def draw_space(page: Page, result: Any, rows: Array, dropped: Array, names: Sequence[str]) -> None:
    panels = _views(page, None if _is_posterior(result) else result, rows, dropped, names, False)
    if _is_posterior(result):
        centred = rows - [part.quantile(0.5) for part in result.center]
        _radius_posterior(panels["g"], result)
    else:
        centred = _over_time(panels["g"], result, rows, names, "% of the log")
    _coverage(panels["h"], centred, result, False)


def draw_poses(page: Page, result: Any, rows: Array, rests: Array, names: Sequence[str]) -> None:
    """An accelerometer's. The `rests` that the result fits are ringed, and any others crossed."""
    panels, is_used = _views(page, result, rows, rows[:0], names, True), np.ones(len(rests), bool)
    shown, centred = {"abc": rests}, rests[:, :3] - rows[:, :3].mean(axis=0)
    if result and len(rests):
        shown["def"] = centred = _over_time(panels["g"], result, rests, names, "% of the rests")
        as_read = norms(rests.T[:3]) - result.radius
        dots(panels["g"], np.linspace(0, 100, len(rests)), as_read, FAINT)
        panels["g"].set(title="At rest: as read (grey), and corrected", ylabel="length - 1 g")
        errors = np.abs(norms(centred.T) - result.radius)
        is_used = errors < max(SPIKE * robust_sd(errors), _HARMLESS * result.radius)
    else:
        _over_time(panels["g"], None, rows, names, "")
    for letters, points in shown.items():
        for letter, view in zip(letters, _VIEWS):
            x, y = points.T[view]
            panels[letter].scatter(x[is_used], y[is_used], s=30, fc="none", ec=FIT, lw=0.9)
            crosses(panels[letter], x[~is_used], y[~is_used], "left out")
    panels["a"].set_title("Before (o: poses; x: any left out)")
    _coverage(panels["h"], centred, result, True)
