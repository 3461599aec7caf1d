"""Replaying a log through `ImuCalibrator`, until its sensors bear out the settings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

import calib
from calib.host.kinds import Array
from calib.host.logs.source import Source
from calib.host.logs.times import Feeder
from calib.host.plots.imu import Snapshot
from calib.sensors.results import SAME_AXES

_TILTED = 0.3  # Radians by which gravity must move, to show the gyroscope's unit.
_MOST_SNAPSHOTS = 2000
_PATIENCE = 60  # Seconds for which a guess may be refuted before its replay is given up.
MAG = slice(6, 9)  # Its columns.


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
        return found

    def shows_unit(self, has_tilted: bool) -> bool:
        return self.imu.mag.wiring.is_cleared or (has_tilted and self.imu.learner.has_turned)


def has_tilted(rows: Array) -> bool:
    """Whether gravity moves in the device's frame, so that it can check the gyroscope."""
    if not len(forces := rows[rows[:, :3].any(axis=1), :3]):
        return False
    ups = forces / np.linalg.norm(forces, axis=1, keepdims=True)
    return bool(np.ptp(np.quantile(ups, (0.02, 0.98), axis=0), axis=0).max() > _TILTED)


def replay(source: Source, settings: Settings, may_give_up: bool = False) -> ImuRun:
    rate, width = settings.rate, len(source.names)
    others = settings.gravity, settings.field, settings.mag_axes
    imu = calib.ImuCalibrator(rate, settings.gyro_unit, *others)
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


def _variants(source: Source, first: ImuRun) -> Iterator[ImuRun]:
    """That run, and then one with no magnetometer.

    Other axes are never tried: turns cannot tell them from their negative, which reverses north.
    """
    yield first
    mag, settings = first.imu.mag, first.settings
    # A field that turns the wrong way, or by the wrong amount, is the gyroscope's fault.
    if mag.seen and mag.status.mistake not in ("gyro_axes", "gyro_unit"):
        alone = replay(source, replace(settings, has_mag=False), may_give_up=True)
        alone.mag_status = mag.status
        yield alone


def best_run(source: Source, guesses: list[Settings], tilted: bool) -> ImuRun:
    """The first that the sensors bear out; or else the first with a rest, or not refuted."""
    runs: list[ImuRun] = []
    for settings in guesses:
        first = replay(source, settings, may_give_up=bool(runs))
        for run in _variants(source, first):
            runs.append(run)
            if run.is_sound():
                if run.shows_unit(tilted) or (run.imu.gyro.rests and not tilted):
                    return run
                break
    sound = [run for run in runs if run.is_sound()]
    return max(sound, key=lambda run: run.imu.gyro.rests > 0 and not tilted, default=runs[0])
