"""Whether a calibration still holds, by a later log."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from calib.errors import FitError
from calib.host import misses, report
from calib.host.columns import ROLES
from calib.host.logs import Columns
from calib.host.misses import Agreement
from calib.host.models import MODELS, correction_of
from calib.host.provenance import load_calibration
from calib.host.source import Notify, reading


@dataclass(frozen=True)
class Check:
    """`sensors` has the agreement of each of an IMU's; or else of one, named ""."""

    sensors: dict[str, Agreement]
    unchecked: list[str]  # Those of an IMU that the log says nothing of.
    notes: list[str]

    @property
    def holds(self) -> bool:
        return all(one.holds for one in self.sensors.values())

    def __bool__(self) -> bool:
        return self.holds

    def report(self) -> str:
        lines = ["The calibration holds." if self.holds else "The calibration does not hold."]
        lines += [f"  {label}  {text}" for label, text in misses.as_rows(self.sensors)]
        lines += [f"  {name} is not checked: the log has no rest of it" for name in self.unchecked]
        return "\n".join(lines) + "\n"

    def to_json(self) -> str:
        verdict = {"holds": self.holds, "unchecked": self.unchecked}
        return report.to_json(verdict | misses.as_facts(self.sensors))


def _widths(result: Any, role: str) -> list[int]:
    """How many columns a log of it may have, the most first."""
    if role in ("curve", "regression", "drift"):
        return [len(correction_of(result).arguments(result)) + 1]
    return sorted(ROLES[role].widths or (), reverse=True)


def check(
    calibration: Any,
    log: Any,
    columns: Columns = None,
    tolerance: float | None = None,
    notify: Notify | None = None,
    **layout: Any,
) -> Check:
    """Judge a calibration's file, or a result, by a log's path, a frame or an array.

    `tolerance` is in the readings' unit. Raises `FitError` if the log has nothing to judge by.
    """
    result, provenance = load_calibration(calibration)
    correction_of(result)
    role, notes = MODELS[result.model].role, list[str]()
    if tolerance and result.model == "imu":
        raise ValueError("--tolerance is in one sensor's unit, so it does not go with an IMU.")
    widths = _widths(result, role)
    if columns is None and provenance and (not hasattr(log, "shape") or hasattr(log, "columns")):
        columns = partial(provenance.find, role=role, counts=widths)
    with reading(log, role, notes.append, columns, **layout) as source:
        width = len(source.names)
        if width not in widths:
            raise ValueError(
                f"This check reads {widths[0]} of the columns: pass them as --columns."
            )
        found = misses.agreements(result, source.samples, width, source.rate(), tolerance)
    for note in notes if notify else ():
        notify(note)  # type: ignore[misc]
    if not found:
        raise FitError("too_few", "The log has nothing to judge by: include some rests.")
    if not all(one.tolerance < float("inf") for one in found.values()):
        raise FitError("too_few", "The calibration knows no scatter of its own: pass --tolerance.")
    parts = [name for name in ("accel", "gyro", "mag") if getattr(result, name, None)]
    return Check(found, [name for name in parts if name not in found], notes)
