"""Replaying a log through a calibrator, as `calib mag`, `accel` and `gyro` do."""

from __future__ import annotations

from typing import TYPE_CHECKING

import calib
from calib.calibrator import check_result
from calib.host.calibrate import misses
from calib.host.calibrate.outcome import Outcome, drawing
from calib.host.calibrate.outliers import check_wrap
from calib.host.calibrate.settings import gravity_of, rate_of
from calib.host.calibrate.sweep import is_sweep, sweep_result
from calib.host.kinds import Array, Notify
from calib.host.logs.source import Source
from calib.host.provenance import provenance_of

if TYPE_CHECKING:
    Single = (
        calib.MagCalibrator | calib.AccelCalibrator | calib.GyroCalibrator | calib.DriftCorrector
    )

SHOWN = 8000  # Rows.
_SWEPT = (
    "The log is a sweep of temperature in one pose, so only the change with temperature is "
    "calibrated. For offsets and gains, rest the device in many poses."
)


def judge(outcome: Outcome, source: Source, role: str, rate: float | None) -> None:
    """Add the error over the whole log, and what the result is for."""
    found = misses.agreements(outcome.required(), source.samples, len(source.names), rate)
    outcome.rows += misses.as_rows(found)
    outcome.facts |= misses.as_facts(found)
    outcome.provenance = provenance_of(source, role)


def note_status(outcome: Outcome, source: Source, calibrator: Single) -> None:
    """Take the result of a calibrator that has had the whole log. Raises `FitError` if none."""
    outcome.learner, outcome.result = calibrator, calibrator.solve()
    status = calibrator.status
    outcome.message, outcome.rows = status.message, [("status", str(status))]
    outcome.facts |= {
        "skipped": source.log.skipped_lines + calibrator.skipped,
        "status": vars(status),
    }
    if outcome.result is None:
        raise calib.FitError("partial", status.message)


def _replay(outcome: Outcome, source: Source, role: str, shown: Array, calibrator: Single) -> None:
    for chunk in source.samples.chunks("Calibrating"):
        calibrator.extend(chunk)
    try:
        note_status(outcome, source, calibrator)
    except calib.FitError:
        if role in ("mag", "accel"):
            check_wrap(shown, is_refused=True)
        raise
    judge(outcome, source, role, calibrator.options.get("rate"))


def _shown(outcome: Outcome, source: Source, role: str) -> Array:
    shown = outcome.sample = source.samples.thinned(SHOWN)
    outcome.draw = drawing(role, outcome, shown, shown[:0])
    check_wrap(shown, is_refused=False)
    return shown


def mag(
    outcome: Outcome,
    source: Source,
    notify: Notify,
    field: float | None = None,
    planar: bool = False,
) -> None:
    role = "compass" if planar else "mag"
    shown = _shown(outcome, source, role)
    _replay(outcome, source, role, shown, calib.MagCalibrator(field, planar))


def _sweep(outcome: Outcome, source: Source, shown: Array, gravity: float) -> None:
    outcome.draw = drawing("sweep", outcome, shown, shown[:0])
    outcome.result, outcome.message = sweep_result(source.samples, gravity), _SWEPT
    outcome.rows, outcome.facts["skipped"] = [("status", _SWEPT)], source.log.skipped_lines
    judge(outcome, source, "accel", source.log.rate)


def accel(
    outcome: Outcome,
    source: Source,
    notify: Notify,
    rate: float | None = None,
    gravity: float | None = None,
    start: calib.AccelResult | None = None,
) -> None:
    check_result(start, calib.AccelResult, "an accelerometer")
    shown = _shown(outcome, source, "accel")
    gravity = gravity or (start.radius if start else gravity_of(source.log, shown, notify))
    may_be_sweep = not start and is_sweep(shown, gravity)
    if rate or source.log.rate or not may_be_sweep:
        calibrator = calib.AccelCalibrator(rate_of(source.log, rate, notify), gravity, start=start)
        rests = misses.rests_of(source.samples, calibrator.window_length, gravity, SHOWN)
        outcome.draw = drawing("accel", outcome, shown, shown[:0], rests)
        # A log that is mostly one pose may still have enough others.
        try:
            return _replay(outcome, source, "accel", shown, calibrator)
        except calib.FitError:
            if not may_be_sweep:
                raise
            outcome.facts.pop("status")
    _sweep(outcome, source, shown, gravity)
    outcome.learner = calib.AccelCalibrator(rate or source.log.rate or 1, start=outcome.result)


def gyro(outcome: Outcome, source: Source, notify: Notify, rate: float | None = None) -> None:
    shown = _shown(outcome, source, "gyro")
    calibrator = calib.GyroCalibrator(rate_of(source.log, rate, notify))
    calibrator.vouch_for_rest()  # Whoever gives a log for its bias knows that the device rested.
    _replay(outcome, source, "gyro", shown, calibrator)
