"""Replaying a log through a calibrator, as `calib mag`, `accel`, `gyro`, `drift` and `imu` do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np

import calib
from calib.host import imu_replay, misses
from calib.host.imu_replay import ImuRun, in_command_terms
from calib.host.outcome import Outcome, drawing
from calib.host.outliers import check_wrap, shape_filter
from calib.host.provenance import provenance_of
from calib.host.samples import Array, Samples
from calib.host.source import Notify, Source
from calib.host.sweep import is_sweep, sweep_result
from calib.results.inertial import SAME_AXES
from calib.sensors import check_result

_SHOWN = 8000  # Rows.
_NEAR_STANDARD = 0.15  # Of 1 g.
_SWEPT = (
    "The log is a sweep of temperature in one pose, so only the change with temperature is "
    "calibrated. For offsets and gains, rest the device in many poses."
)


def _rate(source: Source, given: float | None, notify: Notify) -> float:
    rate = given or source.rate()
    if rate is None:
        raise ValueError(
            "The log has no times in a known unit: pass --rate with its samples a second."
        )
    if not given:
        notify(f"The times give a rate of {rate:.4g} Hz.")
    return rate


def _gravity(rows: Array, notify: Notify) -> float:
    """1 g in the log's unit: a standard value if the readings are near it, or else their own."""
    rows = rows[:, :3]
    radius = float(np.median(np.linalg.norm(rows, axis=1))) if len(rows) else 1.0
    sphere = calib.SphereFit()
    sphere.extend(rows[shape_filter(rows)(rows)])
    with suppress(calib.FitError):
        radius = sphere.solve().radius
    standard = (g for g in imu_replay.STANDARD_GRAVITIES if abs(radius / g - 1) < _NEAR_STANDARD)
    gravity = next(standard, radius or 1.0)
    notify(f"Taking 1 g as {gravity:.6g}; --gravity sets it.")
    return gravity


def _judge(outcome: Outcome, source: Source, role: str, rate: float | None) -> None:
    """Add the error over the whole log, and what the result is for."""
    found = misses.agreements(outcome.result, source.samples, len(source.names), rate)
    outcome.rows += misses.as_rows(found)
    outcome.facts |= misses.as_facts(found)
    outcome.provenance = provenance_of(source, role, source.samples.chunks())


def _replay(outcome: Outcome, source: Source, role: str, shown: Array, calibrator: Any) -> None:
    for chunk in source.samples.chunks("Calibrating"):
        calibrator.extend(chunk)
    outcome.learner, outcome.result = calibrator, calibrator.solve()
    status = calibrator.status
    outcome.message, outcome.rows = status.message, [("status", str(status))]
    outcome.facts |= {"skipped": source.skipped + calibrator.skipped, "status": vars(status)}
    if outcome.result is None:
        if role in ("mag", "accel"):
            check_wrap(shown, is_refused=True)
        raise calib.FitError("partial", status.message)
    _judge(outcome, source, role, calibrator.options.get("rate"))


def _shown(outcome: Outcome, source: Source, role: str) -> Array:
    shown = outcome.sample = source.samples.thinned(_SHOWN)
    outcome.draw = drawing(role, outcome, shown, shown[:0])
    if role != "drift":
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
    outcome.rows, outcome.facts["skipped"] = [("status", _SWEPT)], source.skipped
    _judge(outcome, source, "accel", source.rate())


def accel(
    outcome: Outcome,
    source: Source,
    notify: Notify,
    rate: float | None = None,
    gravity: float | None = None,
    start: Any = None,
) -> None:
    check_result(start, calib.AccelResult, "an accelerometer")
    shown = _shown(outcome, source, "accel")
    gravity = gravity or (start.radius if start else _gravity(shown, notify))
    may_be_sweep = not start and is_sweep(shown, gravity)
    if rate or source.rate() or not may_be_sweep:
        calibrator = calib.AccelCalibrator(_rate(source, rate, notify), gravity, start=start)
        rests = misses.rests_of(source.samples, calibrator.window_length, gravity, _SHOWN)
        outcome.draw = drawing("accel", outcome, shown, shown[:0], rests)
        # A log that is mostly one pose may still have enough others.
        try:
            return _replay(outcome, source, "accel", shown, calibrator)
        except calib.FitError:
            if not may_be_sweep:
                raise
            outcome.facts.pop("status")
    _sweep(outcome, source, shown, gravity)
    outcome.learner = calib.AccelCalibrator(rate or source.rate() or 1, start=outcome.result)


def gyro(outcome: Outcome, source: Source, notify: Notify, rate: float | None = None) -> None:
    shown = _shown(outcome, source, "gyro")
    _replay(outcome, source, "gyro", shown, calib.GyroCalibrator(_rate(source, rate, notify)))


def drift(
    outcome: Outcome,
    source: Source,
    notify: Notify,
    degree: int = 1,
    through_origin: bool = False,
    half_life: float | None = None,
) -> None:
    inputs = source.samples.width - 2
    corrector = calib.DriftCorrector(degree, through_origin, half_life, inputs, auto_solve=False)
    _replay(outcome, source, "drift", _shown(outcome, source, "drift"), corrector)


def _timing(source: Source, given: float | None, notify: Notify) -> tuple[float, float | None]:
    """The rate, and the period in the time column's unit if its gaps can be believed."""
    first = next(source.samples.chunks(), np.empty((0, source.samples.width)))
    period = imu_replay.regular_period(first[:, -1]) if source.time_unit else None
    if given or not (period and source.time_unit):
        return _rate(source, given, notify), period
    rate = 1 / (period * source.time_unit)
    notify(f"The times give a rate of {rate:.4g} Hz.")
    return rate, period


def _chunks(
    samples: Samples, width: int, rate: float, period: float | None
) -> Iterator[tuple[Array, Array]]:
    if period:
        for rows, gaps in imu_replay.with_gaps(samples.chunks("Calibrating"), period):
            yield rows, gaps / (period * rate)
    else:
        for chunk in samples.chunks("Calibrating"):
            yield chunk[:, :width], np.full(len(chunk), np.nan)


def _best_run(source: Source, notify: Notify, rows: Array, settings: dict[str, Any]) -> ImuRun:
    """With no unit given or stated, the first common one that the other sensors bear out."""
    rate, period = _timing(source, settings.pop("rate"), notify)
    known, runs = settings.pop("gyro_unit"), []
    if source.layout and not known:
        known = imu_replay.stated_gyro_unit(source.layout, source.places[3])
    for unit in [known] if known else imu_replay.likely_gyro_units(rows[:, 3:6]):
        calibrator = calib.ImuCalibrator(rate, unit, **settings)
        chunks = _chunks(source.samples, len(source.names), rate, period)
        runs.append(imu_replay.replay_imu(calibrator, chunks, source.samples.count))
        if runs[-1].is_sound():
            break
    run = runs[-1] if runs[-1].is_sound() else runs[0]
    if not known:
        unit = run.calibrator.options["gyro_unit"]
        notify(f"Taking the gyroscope to read {unit}; --gyro-unit sets it.")
    return run


def _reworded(status: calib.Status) -> calib.Status:
    twin = copy(status)
    twin.message = in_command_terms(status.message)
    return twin


def imu(
    outcome: Outcome,
    source: Source,
    notify: Notify,
    rate: float | None = None,
    gyro_unit: str | float | None = None,
    mag_axes: str = SAME_AXES,
    gravity: float | None = None,
    field: float | None = None,
) -> None:
    rows = outcome.sample = source.samples.thinned(_SHOWN)
    check_wrap(rows[:, : len(source.names)], is_refused=False)
    gravity = gravity or imu_replay.standard_gravity(rows[:, :3]) or _gravity(rows, notify)
    settings = {"rate": rate, "gyro_unit": gyro_unit, "mag_axes": mag_axes}
    run = _best_run(source, notify, rows, settings | {"gravity": gravity, "field": field})

    def draw(path: str, title: str) -> None:
        from calib.host.plots.imu import plot_imu

        plot_imu(path, run, rows, title, outcome.numbers())

    calibrator, status = run.calibrator, run.calibrator.status
    statuses = {"accel": calibrator.accel.status, "gyro": calibrator.gyro.status}
    statuses |= {"mag": calibrator.mag.status} if calibrator.mag.seen else {}
    status, statuses = _reworded(status), {name: _reworded(one) for name, one in statuses.items()}
    outcome.learner, outcome.draw, outcome.message = calibrator, draw, status.message
    outcome.facts["skipped"] = source.skipped + calibrator.skipped
    outcome.facts["status"] = vars(status) | {name: vars(one) for name, one in statuses.items()}
    if calibrator.is_mistaken() or calibrator.result is None:
        raise calib.FitError("misfit" if calibrator.is_mistaken() else "partial", status.message)
    outcome.result = calibrator.result
    outcome.rows = [(f"{name} status", str(one)) for name, one in statuses.items()]
    _judge(outcome, source, "imu", calibrator.options["rate"])
