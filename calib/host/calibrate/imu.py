"""What `calib imu` does: a log is replayed until its sensors bear out the settings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import calib
from calib.host.calibrate import settings as implied
from calib.host.calibrate.imu_run import MAG, ImuRun, Settings, replay
from calib.host.calibrate.outcome import Outcome
from calib.host.calibrate.outliers import check_wrap
from calib.host.calibrate.replays import SHOWN, judge
from calib.host.kinds import Array, Notify
from calib.host.logs import Log
from calib.host.logs.columns import GRAVITY, SENSORS, lacks_gravity, unit_at, vectors_of
from calib.host.logs.fields import printable
from calib.host.logs.source import Source
from calib.sensors.results import SAME_AXES

_TILTED = 0.3  # Radians by which gravity must move, to show the gyroscope's unit.
_MOST_NAMED = 6
_WEAKEST_FIELD, _STRONGEST_FIELD = 22, 67  # The Earth's, in µT.
_NO_GRAVITY = (
    "The accelerometer's readings seem to have gravity taken out. Log the total acceleration, "
    "which a phone may call raw, uncalibrated or with g."
)


def _has_tilted(rows: Array) -> bool:
    """Whether gravity moves in the device's frame, so that it can check the gyroscope."""
    forces = rows[rows[:, :3].any(axis=1), :3]
    ups = forces / np.linalg.norm(forces, axis=1, keepdims=True)
    return len(ups) > 0 and bool(
        np.ptp(np.quantile(ups, (0.02, 0.98), axis=0), axis=0).max() > _TILTED
    )


def _shows_unit(run: ImuRun, has_tilted: bool) -> bool:
    return run.imu.mag.wiring.is_cleared or (has_tilted and run.imu.learner.has_turned)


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


def _best_run(source: Source, guesses: list[Settings], has_tilted: bool) -> ImuRun:
    """The first that the sensors bear out; or else the first with a rest, or not refuted."""
    runs: list[ImuRun] = []
    for settings in guesses:
        first = replay(source, settings, may_give_up=bool(runs))
        for run in _variants(source, first):
            runs.append(run)
            if run.is_sound():
                if _shows_unit(run, has_tilted) or (run.imu.gyro.rests and not has_tilted):
                    return run
                break
    sound = [run for run in runs if run.is_sound()]
    return max(sound, key=lambda run: run.imu.gyro.rests > 0 and not has_tilted, default=runs[0])


def _note_unused(source: Source, notify: Notify) -> None:
    table, used = source.log.table, source.log.columns
    unused = [one for one in vectors_of(table, size=2) if one.places[0] not in used]
    # With no magnetometer found, any vector may be one under a name that is not known.
    names = [table.name(one.places[0]) for one in unused if one.sensor or len(used) < MAG.stop]
    if names:
        listed = ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
        notify(f"Not used: {listed}, and the axes that go with them. --columns picks others.")


def _unit_names(log: Log, used: Settings, result: calib.ImuResult | None) -> dict[str, str]:
    """Each sensor's as the log names it; or else as its readings show it, if they do."""
    shown = {"accel": {1: "g", GRAVITY: "m/s²"}.get(used.gravity, ""), "gyro": "", "mag": ""}
    if result and result.gyro_unit and isinstance(used.gyro_unit, str):
        shown["gyro"] = used.gyro_unit
    if result and result.mag and _WEAKEST_FIELD < result.mag.radius < _STRONGEST_FIELD:
        shown["mag"] = "probably µT"
    named = {name: unit_at(log.table, at) for name, at in zip(SENSORS, log.columns[::3])}
    return {name: named.get(name) or shown[name] for name in SENSORS}


def imu(
    outcome: Outcome,
    source: Source,
    notify: Notify,
    rate: float | None = None,
    gyro_unit: str | float | None = None,
    mag_axes: str | None = None,
    gravity: float | None = None,
    field: float | None = None,
) -> None:
    log, rows = source.log, source.samples.thinned(SHOWN)[:, : len(source.names)]
    outcome.sample, has_tilted = rows, _has_tilted(rows)
    _note_unused(source, notify)
    check_wrap(rows, is_refused=False)

    gravity = gravity or implied.gravity_of(log, rows, notify)
    rates = [implied.rate_of(log, rate, notify)]
    if not rate and log.clock and log.clock.is_guessed and log.clock.unit == 1e-3:
        rates.append(10 * rates[0])  # Some clocks tick in tenths of a millisecond.
    known = gyro_unit or implied.stated_gyro_unit(log)
    units = [known] if known else implied.likely_gyro_units(rows[:, 3:6])
    guesses = [
        Settings(hertz, unit, gravity, field, mag_axes or SAME_AXES)
        for hertz in rates
        for unit in units
    ]
    run = _best_run(source, guesses, has_tilted)
    used, result, status = run.settings, run.imu.result, run.status()
    if used.rate != rates[0]:
        notify(f"The turns show that the rate is {used.rate:.4g} Hz; --rate sets it.")
    if result and not known and not (run.imu.is_mistaken() or _shows_unit(run, has_tilted)):
        result = result.replaced(gyro_unit=None)
        notify("The log does not show the gyroscope's unit, so none is saved; --gyro-unit sets it.")
    elif not known:
        notify(f"Taking the gyroscope to read {used.gyro_unit}; --gyro-unit sets it.")
    unit_names = _unit_names(log, used, result)

    def draw(path: str, _: str) -> None:
        from calib.host.plots.imu import plot_imu

        refusal = "" if outcome.result else f"refused. {outcome.message}"
        plot_imu(
            path,
            run,
            rows,
            unit_names,
            f"{printable(outcome.file)}: " if outcome.file else "",
            refusal,
        )

    statuses = run.statuses()
    outcome.learner, outcome.draw, outcome.message = run.imu, draw, status.message
    outcome.facts["skipped"] = log.skipped_lines + run.imu.skipped
    outcome.facts["status"] = vars(status) | {name: vars(one) for name, one in statuses.items()}
    if run.imu.is_mistaken() or result is None:
        if lacks_gravity(log.table, log.columns[:3]) and not run.imu.is_mistaken():
            raise calib.FitError("misfit", _NO_GRAVITY)
        raise calib.FitError("misfit" if run.imu.is_mistaken() else "partial", status.message)
    outcome.result = result
    outcome.rows = [(f"{name} status", str(one)) for name, one in statuses.items()]
    outcome.lead = [
        ("units", ", ".join(f"{name} {unit_names.get(name) or 'as logged'}" for name in statuses))
    ]
    judge(outcome, source, "imu", used.rate)
