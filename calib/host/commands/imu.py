"""`calib imu`: every sensor of a log, in one command."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import click
import numpy as np

import calib
from calib.host import imu_replay
from calib.host.commands.replay import gravity_of, rate_of, rate_option
from calib.host.commands.shared import POSITIVE, Job, log_options, say, stack
from calib.host.imu_replay import ImuRun
from calib.host.logs import Log
from calib.host.samples import Array, Samples


def _gyro_unit(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text in (None, "deg/s", "rad/s"):
        return text
    try:
        return POSITIVE(text, option, context)
    except click.BadParameter:
        raise click.BadParameter("give deg/s, rad/s, or the degrees a second of a count.") from None


imu_options = stack(
    rate_option,
    click.option(
        "--gyro-unit",
        callback=_gyro_unit,
        help="deg/s, rad/s, or the degrees a second of one count. Default: from the log.",
    ),
    click.option(
        "--mag-axes",
        default="x,y,z",
        help="Which magnetometer axis lies along each of the gyroscope's, such as y,x,-z.",
    ),
)


def in_command_terms(message: str) -> str:
    """A calibrator's message, with its arguments named as options."""
    message = message.replace('mag_axes="', '--mag-axes="').replace(", and pass dt if", ", or if")
    message = message.replace("gyro_unit and rate", "gyro_unit and --rate")
    return re.sub(r"`?\b(gyro_unit|mag_axes|(?<=`)gravity|(?<=`)field)\b`?", _as_option, message)


def _as_option(found: re.Match[str]) -> str:
    return "--" + found[1].replace("_", "-")


def _timing(log: Log, samples: Samples, given: float | None) -> tuple[float, float | None]:
    """The rate, and the period in the time column's unit if its gaps can be believed."""
    first = next(samples.chunks(), np.empty((0, samples.width)))
    period = imu_replay.regular_period(first[:, -1]) if log.time_unit else None
    if given or not (period and log.time_unit):
        return rate_of(log, given), period
    rate = 1 / (period * log.time_unit)
    say(f"The times give a rate of {rate:.4g} Hz.")
    return rate, period


def _chunks(
    log: Log, samples: Samples, rate: float, period: float | None
) -> Iterator[tuple[Array, Array]]:
    if period:
        for rows, gaps in imu_replay.with_gaps(samples.chunks(), period):
            yield rows, gaps / (period * rate)
    else:
        for chunk in samples.chunks():
            yield chunk[:, : len(log.names)], np.full(len(chunk), np.nan)


def _best_run(log: Log, samples: Samples, rows: Array, settings: dict[str, Any]) -> ImuRun:
    """With no unit given or stated, the first common one that the other sensors bear out."""
    rate, period = _timing(log, samples, settings.pop("rate"))
    known = settings.pop("gyro_unit") or imu_replay.stated_gyro_unit(log.layout, log.columns[3])
    runs = []
    for unit in [known] if known else imu_replay.likely_gyro_units(rows[:, 3:6]):
        calibrator = calib.ImuCalibrator(rate, unit, **settings)
        chunks = _chunks(log, samples, rate, period)
        runs.append(imu_replay.replay_imu(calibrator, chunks, samples.count))
        if runs[-1].is_sound():
            break
    run = runs[-1] if runs[-1].is_sound() else runs[0]
    unit = run.calibrator.options["gyro_unit"]
    if not known:
        say(f"Taking the gyroscope to read {unit}; --gyro-unit sets it.")
    return run


@click.command()
@log_options
@imu_options
@click.option(
    "--gravity", type=POSITIVE, help="Roughly 1 g in the readings' unit. Default: from the log."
)
@click.option("--field", type=POSITIVE, help="The rough field strength, in the readings' unit.")
def imu(**options: Any) -> None:
    """Calibrate the accelerometer, the gyroscope and any magnetometer of a log."""
    job = Job(**{name: options.pop(name) for name in Job.__dataclass_fields__})
    with job.reading("imu", timed=True) as (log, samples):
        rows = samples.thinned(8000)
        job.refuse_wrapped(log, rows[:, : len(log.names)])
        options["gravity"] = (
            options["gravity"] or imu_replay.standard_gravity(rows[:, :3]) or gravity_of(samples)
        )
        run = _best_run(log, samples, rows, options)
    calibrator = run.calibrator
    status = calibrator.status
    statuses = {"accel": calibrator.accel.status, "gyro": calibrator.gyro.status}
    statuses |= {"mag": calibrator.mag.status} if calibrator.mag.seen else {}
    for one in (status, *statuses.values()):
        one.message = in_command_terms(one.message)
    facts = {
        "rows": log.rows,
        "skipped": log.skipped_lines + calibrator.skipped,
        "status": vars(status) | {name: vars(one) for name, one in statuses.items()},
    }
    job.keep_state(calibrator)
    if job.plot:
        from calib.host.plots.imu import plot_imu

        plot_imu(job.plot, run, rows, job.title(status.message))
    if calibrator.is_mistaken() or calibrator.result is None:
        raise job.refuse("misfit" if calibrator.is_mistaken() else "partial", status.message, facts)
    extra = [(f"{name} status", str(one)) for name, one in statuses.items()]
    job.deliver(calibrator.result, facts, extra=extra)
