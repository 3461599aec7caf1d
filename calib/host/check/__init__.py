"""Whether a calibration still holds for a later log: what `calib check` does."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from calib.base import FitError
from calib.host import report
from calib.host.judging.agreement import Agreement, as_facts
from calib.host.kinds import LogLike, Notify, is_frame, noting
from calib.host.logs import Columns
from calib.host.logs.columns import ROLES, SENSORS, channel_columns
from calib.host.logs.source import paths_of
from calib.host.logs.source import reading as read
from calib.host.models import model_for
from calib.host.provenance import CalibrationLike, load_calibration
from calib.host.screening.defects import dead_axes, dead_message


@dataclass(frozen=True, repr=False)
class Check:
    """It prints as its report, and is true if the calibration `holds`.

    `sensors` has the agreement of each of an IMU's; or else of one, named "". `problem` is any
    fault of the whole log, such as a dead axis or other settings.
    """

    sensors: dict[str, Agreement]
    unchecked: list[str]  # Those of an IMU that the log says nothing of.
    notes: list[str]
    problem: str | None
    units: dict[str, str]

    @property
    def holds(self) -> bool:
        return not self.problem and all(one.holds for one in self.sensors.values())

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return self.report().rstrip()

    def report(self) -> str:
        lines = [
            f"  {name + ': ' if name else ''}{one.described(self.units[name])}"
            for name, one in self.sensors.items()
        ]
        lines += [f"  {name}: not checked, as the log does not show it" for name in self.unchecked]
        if self.holds:
            return "\n".join(["The calibration holds.", *lines, ""])
        advice = self.problem or "Unless this log is at fault, calibrate again."
        shown = [] if self.problem else lines
        return "\n".join(["The calibration does not hold.", *shown, f"Next: {advice}", ""])

    def to_json(self) -> str:
        verdict = {"holds": self.holds, "unchecked": self.unchecked, "problem": self.problem}
        return report.to_json(verdict | as_facts(self.sensors))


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
    """Judge a calibration's file, a result or an outcome by a log's path, a frame or an array.

    `tolerance` is in the corrected unit. Raises `FitError` if the log has nothing to judge by.
    """
    result, provenance = load_calibration(calibration)
    model, notes, columns = model_for(result), list[str](), channel_columns(columns, reading, value)
    widths = sorted(ROLES[model.role].widths or [len(model.arguments(result)) + 1], reverse=True)
    if columns is None and provenance and (paths_of(log) or is_frame(log)):
        columns = partial(provenance.find, role=model.role, counts=widths)
    with read(log, model.role, noting(notes, notify), columns, prefix, decimal) as source:
        if len(source.names) not in widths:
            raise ValueError(f"This check reads {widths[0]} columns: pass them as `columns`.")
        found, problem = model.check(result, source, tolerance)
        parts = [name for name in SENSORS if getattr(result, name, None)]
        # A sensor of an IMU that has no calibration may as well be absent.
        if dead := [at for at in dead_axes(source) if not parts or SENSORS[at // 3] in parts]:
            problem = dead_message(source, dead)
    if not (found or problem):
        raise FitError("too_few", "The log has nothing to judge by: include some rests.")
    if not all(np.isfinite(one.tolerance) for one in found.values()):
        raise FitError("too_few", "The calibration knows no scatter of its own: pass `tolerance`.")
    units = model.units(result, source)
    return Check(found, [name for name in parts if name not in found], notes, problem, units)
