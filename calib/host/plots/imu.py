"""One picture of a whole IMU: for each sensor, how its result settled and what it does."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from calib import text
from calib.host.kinds import Array
from calib.host.plots.canvas import BAD, FAINT, FIT, RAW, dots, picture

if TYPE_CHECKING:
    from calib.host.calibrate.imu_run import ImuRun, Snapshot

_AXIS_COLORS = ("#3b6ea5", "#d98324", "#7a4fa3")
# Each sensor's name, what is learnt of it, the field that holds that, and where its readings are.
_SENSORS = {
    "mag": ("Magnetometer", "offset", "center", slice(6, 9)),
    "gyro": ("Gyroscope", "bias", "bias", slice(3, 6)),
    "accel": ("Accelerometer", "offset", "center", slice(0, 3)),
}
_HEADROOM = 1.15  # For a legend.
_ROOM = 4  # Last errors, beyond the last values: the first guesses need not be in view.


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit or 'as logged'})"


def _settling(axes: Axes, history: Sequence[Snapshot], sensor: str, unit: str) -> None:
    """Each axis's estimate through the log, with its 95% band."""
    name, quantity, field, _ = _SENSORS[sensor]
    known = [(one.seconds, part) for one in history if (part := getattr(one.result, sensor, None))]
    seconds = [time for time, _ in known]
    values, errors = (
        np.array([getattr(part, one) for _, part in known]) for one in (field, field + "_error")
    )
    for axis, color in enumerate(_AXIS_COLORS):
        line, band = values[:, axis], 1.96 * errors[:, axis]
        label = f"{'xyz'[axis]} = {text.with_error(values[-1, axis], errors[-1, axis])}"
        axes.plot(
            seconds,
            line,
            color=color,
            linewidth=1.2,
            label=label,
            marker="o",
            markevery=[-1],
            markersize=3,
        )
        axes.fill_between(seconds, line - band, line + band, color=color, alpha=0.12, linewidth=0)
    room = _ROOM * np.median(errors[-1]) + np.ptp(values[-1]) / 4
    if np.isfinite(room):
        axes.set_ylim(values[-1].min() - room, values[-1].max() + room)
    title = f"{name}: the {quantity} as it was learnt, with its 95% band"
    axes.set(title=title, ylabel=_with_unit(quantity, unit))
    axes.legend(fontsize="small")


def _lengths(
    axes: Axes, seconds: Array, raw: Array, corrected: Array, title: str, unit: str
) -> None:
    for color, label, rows in ((RAW, "as read", raw), (FIT, "corrected", corrected)):
        dots(axes, seconds, np.linalg.norm(rows, axis=1), color, label)
    axes.set(
        title=title, ylabel=_with_unit("length", unit), ylim=(0, _HEADROOM * axes.get_ylim()[1])
    )


def _readings(axes: Axes, seconds: Array, raw: Array, name: str, unit: str) -> None:
    is_known = np.isfinite(raw).all(axis=1)
    for axis, color in enumerate(_AXIS_COLORS):
        axes.plot(
            seconds[is_known], raw[is_known, axis], color=color, linewidth=0.5, label="xyz"[axis]
        )
    axes.set(title=f"{name}: the readings", ylabel=_with_unit("reading", unit))


def _headline(run: ImuRun) -> str:
    names = {key: _SENSORS[key][0].lower() for key in _SENSORS if key in run.statuses()}
    done = [name for key, name in names.items() if getattr(run.imu, key).result]
    others = [name for name in names.values() if name not in done]
    return f"calibrated the {', '.join(done)}" + f"; not the {', '.join(others)}" * bool(others)


def plot_imu(
    path: str, run: ImuRun, rows: Array, units: dict[str, str], file: str, refusal: str
) -> None:
    """`rows` are some of the log's, evenly spaced. `refusal` is empty if there is a result."""
    history, statuses = run.history, run.statuses()
    seconds, sensors = (
        np.linspace(0, history[-1].seconds, len(rows)),
        [one for one in _SENSORS if one in statuses],
    )
    advice = [f"{_SENSORS[one][0] + ':':<15}{statuses[one].message}" for one in sensors]
    title = file + (refusal or _headline(run))
    with picture(
        path, title, 2.9 * len(sensors), bool(refusal), "" if refusal else "\n".join(advice)
    ) as figure:
        panels = figure.subplots(len(sensors), 2, sharex=True)
        for sensor, (left, right) in zip(sensors, panels):
            name, _, _, columns = _SENSORS[sensor]
            result, raw, unit = (
                None if refusal else getattr(run.imu, sensor).result,
                rows[:, columns],
                units[sensor],
            )
            if result:
                _settling(left, history, sensor, unit)
            else:
                left.set(title=f"{name}: no result", yticks=[])
                message = textwrap.fill("" if refusal else statuses[sensor].message, 60)
                left.text(
                    0.5,
                    0.5,
                    message,
                    ha="center",
                    va="center",
                    color=FAINT,
                    transform=left.transAxes,
                )
            if not result or sensor == "gyro":
                _readings(right, seconds, raw, name, unit)
            else:
                about = (
                    "The field's length, which also changes from place to place"
                    if sensor == "mag"
                    else "The force's length, which is 1 g at rest"
                )
                _lengths(right, seconds, raw, result.correct(raw), about, unit)
                flagged = [one.seconds for one in history if one.disturbed and sensor == "mag"]
                if flagged:
                    right.plot(flagged, [0] * len(flagged), "|", color=BAD, label="disturbed")
            right.legend(fontsize="small", markerscale=2, ncols=3, loc="upper right")
        for axes in panels[-1]:
            axes.set(xlabel="seconds", xlim=(0, 1.01 * history[-1].seconds or 1))
