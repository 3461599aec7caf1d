"""Whether a calibration still holds for a later log: what `calib check` does."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from calib.base import FitError, Result
from calib.host import report
from calib.host.calibrate import misses
from calib.host.calibrate.misses import Agreement
from calib.host.check.changes import imu_changes
from calib.host.kinds import LogLike, Notify, is_frame, noting
from calib.host.logs import Columns
from calib.host.logs.columns import ROLES, SENSORS, channel_columns
from calib.host.logs.source import paths_of
from calib.host.logs.source import reading as read
from calib.host.models import MODELS, correction_of
from calib.host.provenance import CalibrationLike, load_calibration
from calib.sensors.results import ImuResult


@dataclass(frozen=True)
class Check:
    """`sensors` has the agreement of each of an IMU's; or else of one, named "".

    `problem` is why an IMU's readings do not fit the calibration's settings, if they do not.
    """

    sensors: dict[str, Agreement]
    unchecked: list[str]  # Those of an IMU that the log says nothing of.
    notes: list[str]
    problem: str | None = None

    @property
    def holds(self) -> bool:
        return not self.problem and all(one.holds for one in self.sensors.values())

    def __bool__(self) -> bool:
        return self.holds

    def report(self) -> str:
        lines = ["The calibration holds." if self.holds else "The calibration does not hold."]
        lines += [f"  {self.problem}"] * bool(self.problem)
        lines += [f"  {label}: {text}" for label, text in misses.as_rows(self.sensors)]
        lines += [
            f"  {name}: not checked, since the log does not show it" for name in self.unchecked
        ]
        return "\n".join(lines) + "\n"

    def to_json(self) -> str:
        verdict = {"holds": self.holds, "unchecked": self.unchecked, "problem": self.problem}
        return report.to_json(verdict | misses.as_facts(self.sensors))


def _widths(result: Result, role: str) -> list[int]:
    """How many columns a log of it may have, the most first."""
    if role in ("curve", "channel", "regression", "drift"):
        return [len(correction_of(result).arguments(result)) + 1]
    return sorted(ROLES[role].widths or (), reverse=True)


def check(
    calibration: CalibrationLike,
    log: LogLike,
    columns: Columns = None,
    tolerance: float | None = None,
    notify: Notify | None = None,
    prefix: str | None = None,
    decimal: str | None = None,
    reading: str | None = None,
    value: str | None = None,
) -> Check:
    """Judge a calibration's file, or a result, by a log's path, a frame or an array.

    `tolerance` is in the corrected unit. Raises `FitError` if the log has nothing to judge by.
    """
    result, provenance = load_calibration(calibration)
    correction_of(result)
    role, notes, problem = MODELS[result.model].role, list[str](), None
    if tolerance and role == "imu":
        raise ValueError("--tolerance is in one sensor's unit, so it does not go with an IMU.")
    widths, columns = _widths(result, role), channel_columns(columns, reading, value)
    if columns is None and provenance and (paths_of(log) or is_frame(log)):
        columns = partial(provenance.find, role=role, counts=widths)
    with read(log, role, noting(notes, notify), columns, prefix, decimal) as source:
        width, rate = len(source.names), source.log.rate
        if width not in widths:
            raise ValueError(
                f"This check reads {widths[0]} of the columns: pass them as --columns."
            )
        rate = rate or getattr(result, "rate", None)
        found = misses.agreements(result, source.samples, width, rate, tolerance)
        if isinstance(result, ImuResult) and rate:
            changes, problem = imu_changes(result, source, rate)
            for name, change in changes.items():
                own = found.setdefault(name, Agreement())
                # An accelerometer's rests show its gains too, which its offset does not.
                if own.holds or name != "accel" or not change.is_harmless:
                    own.change = change
    if not (found or problem):
        raise FitError("too_few", "The log has nothing to judge by: include some rests.")
    if not all(np.isfinite(one.tolerance) for one in found.values()):
        raise FitError("too_few", "The calibration knows no scatter of its own: pass --tolerance.")
    parts = [name for name in SENSORS if getattr(result, name, None)]
    ordered = {name: found[name] for name in ("", *SENSORS) if name in found}
    return Check(ordered, [name for name in parts if name not in found], notes, problem)
