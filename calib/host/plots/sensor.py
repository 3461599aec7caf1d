"""The picture of one sensor's log, with its fit or calibration."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from calib.host.kinds import Array
from calib.host.plots.canvas import picture
from calib.host.plots.curves import draw_curve
from calib.host.plots.shapes import draw_plane, draw_space
from calib.host.plots.thermal import draw_gyroscope, draw_sweep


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
            draw_gyroscope(figure, rows, names, result)
        elif len(rows) and role == "sweep":
            draw_sweep(figure, rows, names, result)
        elif len(rows) and spatial:
            draw_space(figure, rows, dropped, names, result, rests)
        elif len(rows) and role in ("plane", "compass"):
            draw_plane(figure, rows[:, :2], dropped[:, :2], names, result)
        elif len(rows):
            draw_curve(figure, rows, names, result)
