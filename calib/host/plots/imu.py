"""One picture of a whole IMU: for each sensor, how its result settled and what it does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from calib import text
from calib.host.kinds import Array
from calib.host.logs.columns import SENSORS, TITLES
from calib.host.plots.canvas import BAD, BAND, FIT, RAW, Axes, Page, band, dots
from calib.sensors.results import ImuResult

_AXIS_COLORS = ("#3b6ea5", "#d98324", "#7a4fa3")
_LENGTHS = {
    "accel": "The force's length, which is 1 g at rest",
    "mag": "The field's length, which also changes from place to place",
}
_HEADROOM = 1.15  # For a legend.
_ROOM = 4  # Last errors, beyond the last values: the first guesses need not be in view.


class Snapshot(NamedTuple):
    seconds: float
    result: ImuResult | None
    disturbed: bool


def _settling(axes: Axes, history: Sequence[Snapshot], sensor: str, unit: str) -> None:
    """Each axis's estimate through the log. The legend gives its last value, with the same band."""
    quantity, field = ("bias", "bias") if sensor == "gyro" else ("offset", "center")
    known = {one.seconds: part for one in history if (part := getattr(one.result, sensor, None))}
    values = np.array([getattr(part, field) for part in known.values()])
    errors = np.array([getattr(part, field + "_error") for part in known.values()])
    for axis, line, sd, color in zip("xyz", values.T, errors.T, _AXIS_COLORS):
        label = f"{axis} = {text.with_error(line[-1], BAND * sd[-1])}"
        axes.plot(list(known), line, "o-", color=color, lw=1.2, label=label, markevery=[-1], ms=3)
        band(axes, list(known), line, sd, color)
    if np.isfinite(room := _ROOM * np.median(errors[-1]) + np.ptp(values[-1]) / 4):
        axes.set_ylim(values[-1].min() - room, values[-1].max() + room)
    title = f"The {TITLES[sensor]}'s {quantity} as it was learnt, with its 95% band"
    axes.set(title=title, ylabel=f"{quantity} ({unit})")
    axes.legend(fontsize="small")


def draw_imu(
    page: Page,
    imu: ImuResult | None,
    history: Sequence[Snapshot],
    rows: Array,
    units: Mapping[str, str],
) -> None:
    """`rows` are some of the log's, evenly spaced. `units` are those of the sensors to draw."""
    seconds = np.linspace(0, history[-1].seconds, len(rows))
    panels = page(2.9 * len(units)).subplots(len(units), 2, sharex=True)
    for sensor, (left, right) in zip(reversed(list(units)), panels):
        result, unit = getattr(imu, sensor, None), units[sensor] or "as logged"
        raw = rows[:, 3 * SENSORS.index(sensor) :][:, :3]
        if result:
            _settling(left, history, sensor, unit)
        else:
            left.set(title=f"The {TITLES[sensor]} has no result", yticks=[])
        if result and sensor in _LENGTHS:
            dots(right, seconds, np.linalg.norm(raw, axis=1), RAW, "as read")
            dots(right, seconds, np.linalg.norm(result.correct(raw), axis=1), FIT, "corrected")
            top = _HEADROOM * right.get_ylim()[1]
            right.set(title=_LENGTHS[sensor], ylabel=f"length ({unit})", ylim=(0, top))
        else:
            is_known = np.isfinite(raw).all(axis=1)
            right.set_prop_cycle(color=_AXIS_COLORS)
            right.plot(seconds[is_known], raw[is_known], linewidth=0.5, label=list("xyz"))
            right.set(title=f"The {TITLES[sensor]}'s readings", ylabel=f"reading ({unit})")
        flagged = [one.seconds for one in history if one.disturbed]
        if result and sensor == "mag" and flagged:
            right.plot(flagged, [0] * len(flagged), "|", color=BAD, label="disturbed")
        right.legend(fontsize="small", markerscale=2, ncols=3, loc="upper right")
    for axes in panels[-1]:
        axes.set(xlabel="seconds", xlim=(0, 1.01 * history[-1].seconds or 1))
