"""One replay of a log through `ImuCalibrator`."""

from __future__ import annotations

import re
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

import calib
from calib.host.arrays.imu import Feeder
from calib.host.logs.source import Source
from calib.sensors.results import SAME_AXES

_MOST_SNAPSHOTS = 2000
_PATIENCE = 60  # Seconds for which a guess may be refuted before its replay is given up.
MAG = slice(6, 9)  # Its columns.


class Snapshot(NamedTuple):
    seconds: float
    result: calib.ImuResult | None
    disturbed: bool


@dataclass(frozen=True)
class Settings:
    """Those of `ImuCalibrator`. Without `has_mag`, the log's magnetometer is left out."""

    rate: float
    gyro_unit: str | float
    gravity: float
    field: float | None = None
    mag_axes: str = SAME_AXES
    has_mag: bool = True


@dataclass
class ImuRun:
    """A calibrator, and its `history` at even times through the log.

    `mag_status` is that of a magnetometer that was left out.
    """

    settings: Settings
    imu: calib.ImuCalibrator
    history: list[Snapshot] = field(default_factory=list)
    mag_status: calib.Status | None = None

    def is_sound(self) -> bool:
        return self.imu.gyro.result is not None and not self.imu.is_mistaken()

    def statuses(self) -> dict[str, calib.Status]:
        found = {"accel": self.imu.accel.status, "gyro": self.imu.gyro.status}
        if self.imu.mag.seen or self.mag_status:
            found["mag"] = self.mag_status or self.imu.mag.status
        return {name: _reworded(status) for name, status in found.items()}

    def status(self) -> calib.Status:
        status = _reworded(self.mag_status or self.imu.status)
        status.state = "partial" if self.mag_status else status.state
        return status


def in_command_terms(message: str) -> str:
    """A calibrator's message, with its arguments named as options."""
    return re.sub(r"`(\w+)([^`]*)`", lambda one: "--" + one[1].replace("_", "-") + one[2], message)


def _reworded(status: calib.Status) -> calib.Status:
    twin = copy(status)
    twin.message = in_command_terms(status.message)
    return twin


def replay(source: Source, settings: Settings, may_give_up: bool = False) -> ImuRun:
    rate, width = settings.rate, len(source.names)
    imu = calib.ImuCalibrator(
        rate, settings.gyro_unit, settings.gravity, settings.field, settings.mag_axes
    )
    run, feeder = ImuRun(settings, imu), Feeder(imu, width)
    every, done, borne_out = max(round(rate), source.samples.count // _MOST_SNAPSHOTS), 0, 0
    for chunk in source.samples.chunks("Calibrating"):
        if not settings.has_mag:
            chunk = chunk.copy()
            chunk[:, MAG] = np.nan
        for start in range(0, len(chunk), every):
            feeder.feed(rows := chunk[start : start + every])
            done += len(rows)
            run.history.append(Snapshot(done / rate, imu.result, imu.mag.status.disturbed))
            borne_out = borne_out if imu.is_mistaken() else done
            if may_give_up and done - borne_out > _PATIENCE * rate:
                return run
    run.history.append(Snapshot(done / rate, imu.solve(), imu.mag.status.disturbed))
    return run
