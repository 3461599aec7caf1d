"""Replaying a log through `ImuCalibrator`, and working out the settings that it does not state."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from calib.host import motioncal
from calib.host.layout import Layout
from calib.host.samples import Array

if TYPE_CHECKING:
    from calib import ImuCalibrator, ImuResult

_FASTEST_RADIANS = 25  # A second. Readings that range further than this are in degrees.
STANDARD_GRAVITIES = (1.0, 9.80665)
# Movement lengthens readings more than it shortens them.
_LEAST_LENGTH, _MOST_LENGTH = 0.75, 1.8
# Times are regular if this share of their steps are within this share of the usual one.
_REGULAR_SHARE, _REGULAR_STEP = 0.6, 0.3
_LATE_STEP = 1.5  # Periods.
_MOST_SNAPSHOTS = 2000


@dataclass(frozen=True)
class Snapshot:
    seconds: float
    result: ImuResult | None
    disturbed: bool


@dataclass
class ImuRun:
    """A calibrator, and its `history` at even times through the log."""

    calibrator: ImuCalibrator
    history: list[Snapshot] = field(default_factory=list)

    def is_sound(self) -> bool:
        return self.calibrator.gyro.result is not None and not self.calibrator.is_mistaken()


def in_command_terms(message: str) -> str:
    """A calibrator's message, with its arguments named as options."""
    message = message.replace('mag_axes="', '--mag-axes="').replace(", and pass dt if", ", or if")
    message = message.replace("gyro_unit and rate", "gyro_unit and --rate")
    return re.sub(r"`?\b(gyro_unit|mag_axes|(?<=`)gravity|(?<=`)field)\b`?", _as_option, message)


def _as_option(found: re.Match[str]) -> str:
    return "--" + found[1].replace("_", "-")


def stated_gyro_unit(layout: Layout, column: int) -> str | float | None:
    """The unit that a gyroscope's column is named with, or that its format has."""
    if motioncal.is_raw(layout):
        return motioncal.COUNTS["g"][0]
    name = layout.names[column].lower() if layout.names else ""
    if "Uni" in (layout.words.get(0), layout.shape[0]) or "rad" in name:
        return "rad/s"
    return "deg/s" if re.search("deg|dps|°", name) else None


def likely_gyro_units(rates: Array) -> list[str | float]:
    """Both common units, the likelier first."""
    fastest = np.abs(rates - np.median(rates, axis=0)).max() if len(rates) else 0
    return ["deg/s", "rad/s"] if fastest > _FASTEST_RADIANS else ["rad/s", "deg/s"]


def standard_gravity(forces: Array) -> float | None:
    """1 g, if the readings are in g or in m/s²."""
    length = np.median(np.linalg.norm(forces, axis=1)) if len(forces) else 1
    fitting = (one for one in STANDARD_GRAVITIES if _LEAST_LENGTH < length / one < _MOST_LENGTH)
    return next(fitting, None)


def regular_period(seconds: Array) -> float | None:
    """The sample period, if the times show one. Those of a logger that stamps in bursts do not."""
    steps = np.diff(seconds)
    usual = np.median(steps) if len(steps) else 0
    regular = np.abs(steps - usual) < _REGULAR_STEP * usual
    return float(steps[regular].mean()) if usual > 0 and regular.mean() > _REGULAR_SHARE else None


def with_gaps(chunks: Iterable[Array], period: float) -> Iterator[tuple[Array, Array]]:
    """Rows whose last column is the time, as rows and the time since the last: NaN if on time."""
    last = None
    for chunk in chunks:
        steps = np.diff(chunk[:, -1], prepend=chunk[0, -1] - period if last is None else last)
        is_given = (steps > _LATE_STEP * period) | (steps < 0)
        is_given[0] |= last is None  # That tells the calibrator that the rate is a clock's.
        last = chunk[-1, -1]
        yield chunk[:, :-1], np.where(is_given, steps, np.nan)


def replay_imu(imu: ImuCalibrator, chunks: Iterable[tuple[Array, Array]], count: int) -> ImuRun:
    """`chunks` are flat rows, as `extend` takes them, with the time since the last or NaN."""
    run, rate = ImuRun(imu), imu.options["rate"]
    every, done = max(round(rate), count // _MOST_SNAPSHOTS), 0
    for rows, gaps in chunks:
        for row, gap in zip(rows.tolist(), gaps.tolist(), strict=True):
            imu.update_flat(row, gap if gap == gap else None)
            done += 1
            if not done % every:
                run.history.append(Snapshot(done / rate, imu.result, imu.mag.status.disturbed))
    run.history.append(Snapshot(done / rate, imu.solve(), imu.mag.status.disturbed))
    return run
