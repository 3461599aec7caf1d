"""One picture of a whole IMU: for each sensor, how its result settled and what it does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from calib.host.imu_replay import ImuRun, Snapshot
from calib.host.plots.canvas import BAD, FAINT, FIT, RAW, dots, picture
from calib.host.samples import Array
from calib.results import text

_AXIS_COLORS = ("#3b6ea5", "#d98324", "#7a4fa3")


def _no_result(axes: Axes, title: str, status: Any) -> None:
    axes.set(title=title + ": no result", xticks=[], yticks=[])
    axes.text(0.5, 0.5, status.message, ha="center", va="center", wrap=True, color=FAINT)


def _settling(axes: Axes, history: Sequence[Snapshot], sensor: str, field: str, name: str) -> None:
    """Each axis's estimate less its last one, with its 95% band."""
    known = [(one.seconds, getattr(one.result, sensor)) for one in history if one.result]
    seconds = [time for time, result in known if result]
    values, errors = (
        np.array([getattr(result, attribute) for _, result in known if result])
        for attribute in (field, field + "_error")
    )
    for axis, color in enumerate(_AXIS_COLORS):
        line, band = values[:, axis] - values[-1, axis], 1.96 * errors[:, axis]
        label = f"{'xyz'[axis]} = {text.with_error(values[-1, axis], errors[-1, axis])}"
        axes.plot(seconds, line, color=color, linewidth=1, label=label)
        axes.fill_between(seconds, line - band, line + band, color=color, alpha=0.12, linewidth=0)
    axes.set(title=f"{name}, less its last value", xlabel="seconds", xlim=(0, history[-1].seconds))
    axes.legend(fontsize="small")


def _lengths(axes: Axes, seconds: Array, raw: Array, result: Any, name: str) -> None:
    for color, label, rows in ((RAW, "raw", raw.T), (FIT, "corrected", result.correct(*raw.T))):
        dots(axes, seconds, np.linalg.norm(rows, axis=0), color, label)
    axes.set(title=f"Length of the {name}", xlabel="seconds", ylim=(0, None))


def plot_imu(path: str, run: ImuRun, rows: Array, title: str, numbers: str) -> None:
    """`rows` are some of the log's, evenly spaced."""
    imu, history = run.calibrator, run.history
    seconds = np.linspace(0, history[-1].seconds, len(rows))
    with picture(path, title, 9.5 if imu.mag.seen else 6.5, imu.result is None, numbers) as figure:
        panels = figure.subplot_mosaic("ab;cd;ef" if imu.mag.seen else "cd;ef")
        if imu.mag.result and imu.mag.seen:
            _settling(panels["a"], history, "mag", "center", "Magnetometer offset")
            _lengths(panels["b"], seconds, rows[:, 6:9], imu.mag.result, "field")
            flagged = [one.seconds for one in history if one.disturbed]
            panels["b"].plot(flagged, [0] * len(flagged), "|", color=BAD, label="disturbed")
            panels["b"].legend(fontsize="small", markerscale=2)
        elif imu.mag.seen:
            _no_result(panels["a"], "Magnetometer", imu.mag.status)
            panels["b"].plot(seconds, rows[:, 6:9], linewidth=0.5)
            panels["b"].set(title="Magnetometer readings", xlabel="seconds")
        if imu.gyro.result:
            _settling(panels["c"], history, "gyro", "bias", "Gyroscope bias")
        else:
            _no_result(panels["c"], "Gyroscope", imu.gyro.status)
        for axis, color in enumerate(_AXIS_COLORS):
            panels["d"].plot(seconds, rows[:, 3 + axis], color=color, linewidth=0.4)
            if not imu.accel.result:
                panels["f"].plot(seconds, rows[:, axis], color=color, linewidth=0.4)
        panels["d"].set(title="Gyroscope readings", xlabel="seconds")
        if imu.accel.result:
            _settling(panels["e"], history, "accel", "center", "Accelerometer offset")
            _lengths(panels["f"], seconds, rows[:, :3], imu.accel.result, "acceleration")
            panels["f"].legend(fontsize="small", markerscale=2)
        else:
            _no_result(panels["e"], "Accelerometer", imu.accel.status)
            panels["f"].set(title="Accelerometer readings", xlabel="seconds")
